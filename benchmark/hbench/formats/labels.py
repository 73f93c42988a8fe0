"""Users' names as a page or a plot shows them: in their own direction, and still different when shortened."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from os.path import commonprefix
from pathlib import PureWindowsPath

from rich.cells import cell_len

RIGHT_TO_LEFT, END_OF_ISOLATE = "\u2067", "\u2069"
_ISOLATED = re.compile(f"{RIGHT_TO_LEFT}.*?({END_OF_ISOLATE}|$)")


def _reads_right_to_left(text: str) -> bool:
    """By its first letter or by most of them, since an Arabic sentence may begin with a Latin word."""
    if text.isascii():
        return False
    kinds = [kind for kind in map(unicodedata.bidirectional, _ISOLATED.sub("", text)) if kind in ("L", "R", "AL")]
    return bool(kinds) and (kinds[0] != "L" or 2 * kinds.count("L") < len(kinds))


def isolated(text: str) -> str:
    """Between invisible marks that keep its words in order inside English text, if it needs them."""
    return f"{RIGHT_TO_LEFT}{text}{END_OF_ISOLATE}" if _reads_right_to_left(text) else text


def wrapped(text: str, cells: int) -> str:
    """In lines of about so many cells, each with its own marks of direction. A Chinese character takes two cells."""
    width = max(1, cells * len(text) // max(cell_len(text), len(text), 1))
    lines, carried = [], ""
    for part in textwrap.wrap(isolated(text), width):
        line = carried + part
        carried = RIGHT_TO_LEFT if line.count(RIGHT_TO_LEFT) > line.count(END_OF_ISOLATE) else ""
        lines.append(line + END_OF_ISOLATE if carried else line)
    return "\n".join(lines)


def without_folders(names: Sequence[str]) -> list[str]:
    """Names that are absolute paths of files keep only as many of their last parts as tell them apart."""
    files = (name for name in names if re.search(r"[\\/].*\.[A-Za-z]\w*$", name))
    paths = {name: path.parts[1:] for name in files if (path := PureWindowsPath(name)).root}
    depth, most = 1, len(set(paths.values()))
    while len({parts[-depth:] for parts in paths.values()}) < most:
        depth += 1
    return ["/".join(paths[name][-depth:]) if paths.get(name) else name for name in names]


def shortened(names: Sequence[str], longest: int) -> list[str]:
    """A long name keeps its start, and the stretch where it parts from the name most like it."""
    shared = dict.fromkeys(names, 0)
    for pair in pairwise(sorted(shared)):
        shared |= {name: max(shared[name], len(commonprefix(pair))) for name in pair}  # noqa: RUF071 (no paths)
    labels = [_elided(name, shared[name], longest) for name in names]
    counts = Counter(labels)
    return [label if counts[label] == 1 else f"{label} ({place})" for place, label in enumerate(labels, start=1)]


def _elided(name: str, parting: int, longest: int) -> str:
    if len(name) <= longest:
        return name
    head = longest // 3
    room = longest - head - 2
    if parting < longest - room // 2:
        return f"{name[: longest - 1]}…"
    start = min(parting - room // 2, len(name) - room)
    return f"{name[:head]}…{name[start : start + room]}{'…' if start + room < len(name) else ''}"
