"""What English words say about hardness and roughness, each on a scale from -1 to 1."""

import re
from collections.abc import Mapping

SCALES: Mapping[str, Mapping[str, float]] = {
    "hardness": {
        **dict.fromkeys(["hard", "hardness", "solid", "rigid", "stiff", "sturdy", "unyielding"], 1.0),
        **dict.fromkeys(["firm", "firmness"], 0.5),
        **dict.fromkeys(["soft", "softness", "yielding", "squishy", "spongy", "compressible", "plush"], -1.0),
    },
    "roughness": {
        **dict.fromkeys(["rough", "roughness", "coarse", "gritty", "grainy", "abrasive", "scratchy"], 1.0),
        **dict.fromkeys(["smooth", "smoothness", "polished", "slick", "silky", "sleek", "glossy"], -1.0),
    },
}
HEDGES = {"slight", "slightly", "subtle", "somewhat", "moderate", "moderately", "relatively", "fairly", "medium"}
NEGATIONS = {"no", "not", "lack", "lacks", "lacking", "without"}
PLAIN_WORDS = (("soft", "moderately hard", "hard"), ("smooth", "slightly rough", "rough"))

MATERIALS: Mapping[str, tuple[float, float]] = {
    **dict.fromkeys(["glass", "metal", "tile", "plastic", "ceramic"], (1.0, -1.0)),
    **dict.fromkeys(["concrete", "brick", "rock", "stone", "gravel", "tree"], (1.0, 1.0)),
    "wood": (1.0, 0.0),
    **dict.fromkeys(["rubber", "silicone", "leather", "paper"], (0.0, -1.0)),
    **dict.fromkeys(["food", "plants"], (0.0, 0.0)),
    **dict.fromkeys(["soil", "sand"], (0.0, 1.0)),
    **dict.fromkeys(["fabric", "cloth", "foam"], (-1.0, 0.0)),
    "grass": (-1.0, 1.0),
}
"""A material's usual hardness and roughness: model-labelled from common knowledge, not measured."""


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def stated_levels(text: str) -> list[float | None]:
    """One level for each scale, or None where the text is silent.

    Within a clause, a hedge ("slightly") makes a level 0 and a negation reverses it.
    """
    found: dict[str, list[float]] = {scale: [] for scale in SCALES}
    for clause in re.split(r"[,;.:]|\b(?:and|but)\b", text.lower()):
        factor = 1.0
        for word in words(clause):
            factor *= 0 if word in HEDGES else -1 if word in NEGATIONS else 1
            for scale, levels in SCALES.items():
                if word in levels:
                    found[scale].append(factor * levels[word])
    return [sum(levels) / len(levels) if levels else None for levels in found.values()]


def plain_words(text: str) -> list[str]:
    """What a text says of each scale, in the commonest words: "lacks any roughness" is "smooth"."""
    return [
        names[1 + (level > 0.5) - (level < -0.5)]
        for names, level in zip(PLAIN_WORDS, stated_levels(text), strict=True)
        if level is not None
    ]
