"""A reason that many rows share is written once, under a number."""


class Footnotes:
    def __init__(self) -> None:
        self._marks: dict[str, str] = {}

    def mark(self, text: str) -> str:
        return self._marks.setdefault(text, f"[{len(self._marks) + 1}]") if text else ""

    def lines(self) -> list[str]:
        return [f"{mark} {text}" for text, mark in self._marks.items()]
