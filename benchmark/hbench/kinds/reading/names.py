"""The names of columns and channels."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from hbench._util.errors import unknown_name


def words_of(name: str) -> str:
    """The same for "trialNumber", "trial_number2" and "Trial number"."""
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def listed(patterns: Sequence[str], names: Sequence[str], what: str) -> list[str]:
    """The names that match, in the patterns' order. A pattern may hold * and ?, and letter case is ignored."""
    chosen = []
    for pattern in patterns:
        glob = pattern.casefold().replace("[", "[[]")
        if not (matches := [name for name in names if fnmatchcase(name.casefold(), glob)]):
            raise unknown_name(what, pattern, names)
        chosen += matches
    return list(dict.fromkeys(chosen))
