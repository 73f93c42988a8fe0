"""Installed fonts for the scripts that Matplotlib's own font lacks."""

import unicodedata
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

FIRST_CHOICE = "DejaVu Sans"
"""It comes with Matplotlib, and has Latin, Greek, Cyrillic, Arabic and Hebrew."""


def families_for(text: str) -> tuple[list[str], str]:
    """The font families that draw the text, and its characters that no installed font has."""
    font = font_manager.get_font(font_manager.findfont(FIRST_CHOICE))
    visible = {character for character in text if unicodedata.category(character)[0] not in "CZ"}
    others, lacking = _covering(frozenset(c for c in visible if not font.get_char_index(ord(c))))
    return [FIRST_CHOICE, *others], lacking


@cache
def _covering(characters: frozenset[str]) -> tuple[list[str], str]:
    """The system is asked anew, because Matplotlib's list misses a font that was installed after it."""
    families: list[str] = []
    for path in sorted(font_manager.findSystemFonts(), key=_plainest_first) if characters else ():
        # Matplotlib cannot read every font, such as one of coloured pictures.
        with suppress(RuntimeError, OSError):
            font = FT2Font(path)
            found = {character for character in characters if font.get_char_index(ord(character))}
            if found and "lastresort" not in font.family_name.lower().replace(" ", ""):
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                characters -= found
        if not characters:
            break
    return families, "".join(sorted(characters))


def _plainest_first(path: str) -> tuple[bool, bool, str]:
    return "Sans" not in path, "Regular" not in path, path
