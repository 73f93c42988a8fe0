"""Whose epochs a file holds: by a stated pattern, its metadata, or its BIDS name."""

import re
from collections.abc import Iterable, Iterator, Sequence
from os.path import commonprefix

import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench.kinds.eeg.own.epochs import EpochsFile, metadata_column
from hbench.kinds.eeg.own.lines import line
from hbench.kinds.eeg.own.spec import EegSpec
from hbench.kinds.reading.labels import folded

SUBJECT = "{subject}"
MOST_STARS = 5


def subjects_of(spec: EegSpec, files: Sequence[EpochsFile], notes: list[str]) -> pl.Series:
    """Of each epoch."""
    if not spec.subject_pattern:
        column = spec.columns.get("subject", "subject").strip().lower()
        has_table = bool(spec.folder and spec.table)
        if cells := metadata_column(files, column, "subject" in spec.columns and not has_table):
            return pl.Series("subject", cells, pl.String)
        if has_table and (cells := metadata_column(files, "subject", required=False)):
            return pl.Series("subject", cells, pl.String)
    subjects = subjects_named([file.name for file in files], spec.subject_pattern)
    notes.append(f"The subjects come from the files' names: {some_of(dict.fromkeys(subjects))}.")
    cells = [subject for subject, file in zip(subjects, files, strict=True) for _ in file.events]
    return pl.Series("subject", cells, pl.String)


def subjects_named(paths: list[str], pattern: str) -> list[str]:
    if pattern and (pattern.count(SUBJECT) != 1 or pattern.count("*") > MOST_STARS):
        raise HbenchError(f'`subject_pattern` takes {SUBJECT} once and up to {MOST_STARS} of *, as in "{SUBJECT}_*".')
    subjects = [_matched(pattern, path) if pattern else entity("sub", path) for path in paths]
    if all(subjects):
        return subjects
    unknown = some_of((path for path, subject in zip(paths, subjects, strict=True) if not subject), 3)
    cause = "`subject_pattern` does not match" if pattern else "There is no `subject` in the metadata, or sub-XX in"
    options = "".join(f"\n{option}" for option in _options(paths)) or "\n" + line("subject_pattern", f"{SUBJECT}_*")
    raise HbenchError(
        f"{cause} the path of {unknown}. Say which part of a path names the person, and not a session, with one "
        f"such line at the top of task.toml:{options}"
    )


def entity(key: str, path: str) -> str:
    """A part of a BIDS name, such as "ses-pre", from anywhere in the path. Empty if there is none."""
    found: list[str] = re.findall(rf"(?<![^\W_]){key}-[^\W_]+", path, re.IGNORECASE)
    if len({plain(name, key) for name in found}) > 1:
        raise HbenchError(f"{path} names both {' and '.join(dict.fromkeys(found))}. Rename or move it.")
    return found[0] if found else ""


def plain(name: str, key: str) -> str:
    """The same for "sub-01" and "1"."""
    return re.sub(r"^0+(?=\d)", "", folded(name).removeprefix(f"{key}-"))


def require_distinct(subjects: Iterable[str]) -> None:
    """One person under two names would be on both sides of a split."""
    first: dict[str, str] = {}
    for subject in subjects:
        person = re.sub(r"[-_ ](ses|run)-[^\W_]+", "", subject, flags=re.IGNORECASE)
        if (other := first.setdefault(plain(person, "sub"), subject)) != subject:
            raise HbenchError(
                f"The subjects {other} and {subject} seem to be one person, who would be on both sides of a split. "
                "Give each person one name, and different people clearly different names."
            )


def _matched(pattern: str, path: str) -> str:
    """The pattern may leave out the first folders."""
    parts = re.split(r"(\*|\{subject\})", pattern.replace("\\", "/"))
    expression = "".join({"*": ".*?", SUBJECT: "([^/]+?)"}.get(part, re.escape(part)) for part in parts)
    found = re.fullmatch(f"(?:.*?/)??{expression}", path, re.IGNORECASE)
    return found[1] if found else ""


def _options(paths: list[str]) -> Iterator[str]:
    """A line for each word that differs between the paths, with the subjects that it would give."""
    split = [re.split(r"([-_/. ])", path) for path in paths]
    columns = list(zip(*split, strict=False))
    words = [column[0] if len(set(column)) == 1 else "*" for column in columns]
    options: dict[tuple[str, ...], str] = {}
    for at in (at for at in range(0, len(words) - 2, 2) if words[at] == "*"):
        shapes = [[*words[:at], SUBJECT, words[at + 1]]]
        if at and split[0][at].isdigit() and words[at - 2].isalpha() and words[at - 1] != "/":
            # A number keeps the word before it, as in "subject_01".
            shapes.insert(0, [*words[: at - 2], SUBJECT, words[at + 1], commonprefix(columns[at + 2])])  # noqa: RUF071 (words)
        for shape in shapes:
            pattern = re.sub(r"\*+", "*", "".join([*shape, "*"]))
            subjects = tuple(_matched(pattern, path) for path in paths) if pattern.count("*") <= MOST_STARS else ()
            if all(subjects) and len(set(subjects)) == len(set(columns[at])):
                options.setdefault(subjects, pattern)
                break
    for subjects in sorted(options, key=lambda subjects: -len(set(subjects))):
        people = dict.fromkeys(subjects)
        yield f"{line('subject_pattern', options[subjects])}  # {len(people)} subjects: {some_of(people, 4)}"
