"""Any text as LaTeX that prints it, and that compiles with no package under pdfLaTeX, XeLaTeX and LuaLaTeX."""

import re
import unicodedata

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau upsilon phi "
    "chi psi omega"
)
_MATH = {
    **{chr(0x3B1 + place): name for place, name in enumerate(_GREEK.split()) if name != "-"},
    **{
        chr(0x391 + place): name.title()
        for place, name in enumerate(_GREEK.split())
        if name in ("gamma", "delta", "theta", "lambda", "xi", "pi", "sigma", "phi", "psi", "omega")
    },
    "±": "pm",
    "\u00d7": "times",
    "≤": "leq",
    "≥": "geq",
    "≈": "approx",
    "≠": "neq",
    "∞": "infty",
    "·": "cdot",
    "→": "rightarrow",
    "←": "leftarrow",
    "↑": "uparrow",
    "↓": "downarrow",
    "\u00b5": "mu",
}
_WORDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "|": "textbar",
    "<": "textless",
    ">": "textgreater",
    "`": "textasciigrave",
    "\u2013": "textendash",
    "\u2014": "textemdash",
    "…": "dots",
    "\u2018": "textquoteleft",
    "\u2019": "textquoteright",
    "“": "textquotedblleft",
    "”": "textquotedblright",
    "\u2212": "textminus",
    "°": "textdegree",
    "²": "texttwosuperior",
    "³": "textthreesuperior",
    "†": "dag",
    "ß": "ss",
    "æ": "ae",
    "Æ": "AE",
    "œ": "oe",
    "Œ": "OE",
    "ø": "o",
    "Ø": "O",
    "ł": "l",
    "Ł": "L",
    "\u0131": "i",
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327", "`'^~=u.\"rHvdc", strict=True)
)
_KNOWN = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {character: f"\\{name}{{}}" for character, name in _WORDS.items()}
    | {character: f"\\ensuremath{{\\{name}}}" for character, name in _MATH.items()}
    | {'"': r"\texttt{\char34}", "\u00a0": "~"}
)


def latex_text(text: str) -> str:
    escaped = "".join(map(_character, unicodedata.normalize("NFC", text)))
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)  # Two of these would join into another sign.


def _character(character: str) -> str:
    if character in _KNOWN or character.isascii():
        return _KNOWN.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and all(mark in _ACCENTS for mark in marks):
        for mark in marks:
            letter = f"\\{_ACCENTS[mark]}{{{letter}}}"
        return letter
    # pdfLaTeX stops at a character that it lacks, and the others drop it in silence. Its number shows instead.
    number = rf"{{[}}U+{ord(character):04X}{{]}}"
    if not character.isprintable():
        return number
    return rf"{{\ifnum0\ifdefined\Umathchar\iffontchar\font{ord(character)} 1\fi\fi>0 {character}\else{number}\fi}}"
