"""The papers on offer."""

import re
from collections.abc import Mapping, Sequence

from hbench.sdk import unknown_name
from hbench_baselines.papers import hapticcap, ps_vs_sr, tlv
from hbench_baselines.papers.declaration import Exhibit

PAPERS = {"hapticcap": hapticcap.exhibits, "tlv": tlv.exhibits, "ps-vs-sr": ps_vs_sr.exhibits}
SUITES = ("demo", "core", "papers")


def choose_exhibits(paper: str, suite: str, numbers: Sequence[str], changes: Mapping[str, object]) -> list[Exhibit]:
    """No paper gives a table and a figure the same number, so `7`, `fig7` and `Figure 7` are one."""
    if paper not in PAPERS:
        raise unknown_name("paper", paper, PAPERS)
    if suite not in SUITES:
        raise unknown_name("suite", suite, SUITES)
    known = {exhibit.number: exhibit for exhibit in PAPERS[paper](suite, changes)}
    asked = [re.sub(r"(?i)^(table|fig(ure)?)[ .-]*", "", number) for number in numbers]
    for number in asked:
        if number not in known:
            raise unknown_name(f"{paper} table or figure", number, known)
    return [exhibit for number, exhibit in known.items() if number in asked or not asked]
