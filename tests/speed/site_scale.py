"""How the site's build grows with the submissions: python tests/speed/site_scale.py

Each submission is made up, and has a result on the ten tracks of three core tasks. Builds run in this process
after a first one, so that Python's start and the imports do not flatter the ratio. Exits with 1 above the limit.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1]))

from leaderboard.invented import build_site, invent

SIZES = (50, 500)
REPEATS = 3
LIMIT = 12


def measure(folder: Path) -> dict[int, float]:
    """The least processor time at each size."""
    for size in SIZES:
        for number in range(size):
            invent(folder / str(size), f"model {number}", 0.6 * number / size, seconds=1.0 + number * 37 % 500)
    build_site(folder / "warm", folder / str(SIZES[0]))
    times: dict[int, list[float]] = {size: [] for size in SIZES}
    for size in SIZES * REPEATS:
        start = time.process_time()
        build_site(folder / f"site-{size}", folder / str(size))
        times[size].append(time.process_time() - start)
    for size in SIZES:
        megabytes = sum(path.stat().st_size for path in (folder / f"site-{size}").rglob("*")) / 1e6
        print(f"{size:4} submissions: {min(times[size]):5.2f} s, {megabytes:.0f} MB")
    return {size: min(seconds) for size, seconds in times.items()}


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        few, many = measure(Path(scratch)).values()
    print(f"Ratio {many / few:.1f}, and the limit is {LIMIT}")
    sys.exit(many / few > LIMIT)
