"""Which class an answer in words names."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

NO_CLASS = "<no class>"
"""The prediction for an answer that names no class, or several. It is wrong whatever the truth."""
NEGATIONS = {"no", "not", "non", "never", "neither", "nor", "without", "cannot"}
_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+(?:(?<=n)['’]t\b)?")  # noqa: RUF001
_CLAUSE_END = re.compile(r"[,.;:!?()\n]")


class ClassNames:
    def __init__(self, classes: Sequence[str]) -> None:
        self._whole = {_folded(name): name for name in classes} | {name: name for name in classes}
        self._by_words: dict[tuple[str, ...], list[str]] = {}
        for name in classes:
            self._by_words.setdefault(tuple(_WORD.findall(_folded(name))), []).append(name)
        self._lengths = sorted({len(words) for words in self._by_words} - {0}, reverse=True)

    def named_by(self, answer: str) -> str:
        """The one class that the answer is, or holds as whole words, or else NO_CLASS."""
        text = _folded(answer)
        if name := self._whole.get(answer) or self._whole.get(text):
            return name
        named = set(self._mentions(text)) if text != NO_CLASS else set()
        return named.pop() if len(named) == 1 else NO_CLASS

    def _mentions(self, text: str) -> Iterator[str]:
        """The longest name wins, so "slightly rough" is not also "rough". A negation voids the rest of its clause."""
        words, gaps = tuple(_WORD.findall(text)), _WORD.split(text)
        place, is_negated = 0, False
        while place < len(words):
            word = words[place]
            is_negated &= word != "but" and not _CLAUSE_END.search(gaps[place])
            starts = (words[place : place + length] for length in self._lengths)
            if found := next((start for start in starts if start in self._by_words), None):
                yield from () if is_negated else self._by_words[found]
                place += len(found)
            else:
                is_negated |= word in NEGATIONS or word.endswith(("'t", "’t"))  # noqa: RUF001
                place += 1


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()
