from pathlib import Path

import pytest

from hbench._util.errors import HbenchError
from hbench.data.store import load_key
from hbench.kinds import find_kind
from hbench.own.loading import find_task

RUN = "q1 Q0 d1 1 2.5 mine\nq1 Q0 d2 2 -1 mine\n"


def read(text):
    Path("a.run").write_text(text)
    translator = find_kind("retrieval").translator(load_key(find_task("demo-retrieval")))
    return translator.read(Path("a.run"))["query", "document", "score"].rows()


@pytest.mark.parametrize(
    "text",
    [
        "# first try\n\n" + RUN + "  #q1 Q0 d3 3 9 mine\n",
        RUN.replace("mine", "mine 0.25 # good", 1),
        RUN.replace("Q0", "iter1").replace(" ", "\t"),
    ],
)
def test_comments_and_further_fields_change_nothing(text):
    assert read(text) == [("q1", "d1", "2.5"), ("q1", "d2", "-1")]


def test_a_line_that_was_cut_short_is_named():
    with pytest.raises(HbenchError, match="Line 4"):
        read("# note\n" + RUN + "q1 Q0 d3 3 0.")
