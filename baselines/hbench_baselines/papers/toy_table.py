"""A synthetic training table in the shape of the TLV data, so that all three losses can run at toy size."""

from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from hbench.sdk import encode_png, home, write_atomically

SIZE, COPIES = 64, 6
CONTRASTS = {"soft": 20, "hard": 60}
GRAINS = {"smooth": 4, "rough": 32}


def toy_table() -> Path:
    return home() / "toy-tlv" / "table.csv"


def write_toy_table() -> None:
    """Blotches whose contrast and grain follow the text. The camera sees the same blotches in other colours."""
    random, lines = np.random.RandomState(0), ["touch,vision,text"]
    for number, (hardness, roughness, _) in enumerate(product(CONTRASTS, GRAINS, range(COPIES))):
        pattern = CONTRASTS[hardness] * random.uniform(-1, 1, (GRAINS[roughness], GRAINS[roughness], 1))
        names = [f"{sense}-{number}.png" for sense in ("touch", "vision")]
        for name in names:
            image = Image.fromarray((random.uniform(80, 170, 3) + pattern).astype(np.uint8)).resize((SIZE, SIZE))
            write_atomically(toy_table().with_name(name), encode_png(image))
        lines.append(",".join([*names, f"It feels {hardness} and {roughness}."]))
    write_atomically(toy_table(), "\n".join(lines))
