import csv
import io
import re

import pytest
from hypothesis import given, strategies as st

from hbench.formats.rendering import Format, Table

HOSTILE = "<b>[red]x[/red] a|b & 50% $y_1$ \\input{z} [l](u)\n\x1b[2J"


def one_cell(cell):
    return Table("Title", ["name", "score"], [[cell, -0.5]])


def test_text_stays_text_in_every_format(capsys):
    table = one_cell(HOSTILE)
    assert "&lt;b&gt;" in table.html() and "<b>" not in table.html()
    assert r"\<b\>" in table.markdown() and r"a\|b" in table.markdown() and r"[l\](u)" in table.markdown()
    assert r"\& 50\% \$y\_1\$ \textbackslash{}input\{z\}" in table.latex()
    table.show(Format.terminal)
    printed = capsys.readouterr().out
    assert "[red]x[/red]" in printed and "\x1b[2J" not in printed


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "-1 to cmd|x", "-1 (A1)", "@SUM(A1)", "\t=1", " =1"])
def test_a_formula_stays_text_in_csv_and_a_number_stays_a_number(text):
    [_, (name, score)] = csv.reader(io.StringIO(one_cell(text).csv()))
    assert name.startswith("'") and score == "-0.5"


@pytest.mark.parametrize(
    "text",
    ["-1.2 to +3.4", "+2.1 (-0.5 to 4.7)", "-0.5 [-1, 2]", "-1e-05", "-1,234.5", "-5%", "-3 ± 1", "-2 (too few units)"],
)
def test_a_signed_figure_gets_no_apostrophe_in_csv(text):
    assert list(csv.reader(io.StringIO(one_cell(text).csv())))[1][0] == text


@given(st.text())
def test_no_text_adds_a_row_or_a_column(text):
    table = one_cell(text)
    assert [len(row) for row in csv.reader(io.StringIO(table.csv()))] == [2, 2]
    assert re.sub(r"\\.", "", table.markdown().split("\n")[4]).count("|") == 3
    assert re.sub(r"\\.", "", table.latex()).count("&") == 2
