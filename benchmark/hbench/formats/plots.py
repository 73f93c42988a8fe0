"""The kinds of plot that the reports use. Values are fractions, and are drawn as percentages."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len

from hbench._util.errors import UnavailableError
from hbench.formats.labels import shortened, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#777777"
COLOURS = {"PS": BLUE, "SR": ORANGE}
MOST_GROUPS = 30
"""More classes or conditions than this cannot be read in one plot."""
MOST_DOTS = 200
NARROW = 3.6
"""The inches of a panel that a phone shows whole. Names run down the side, so more of them make it taller."""
LINE_CELLS, LINE_INCHES = 18, 0.16
STYLE = {
    "text.parse_math": False,  # A label with dollar signs stays text.
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.wspace": 0.06,
    "svg.fonttype": "none",
    "svg.hashsalt": "hbench",
}


@dataclass(frozen=True)
class Panel:
    draw: Callable[[Axes], None]
    size: tuple[float, float] = (NARROW, 3.0)
    """In inches."""


@dataclass(frozen=True)
class Plot:
    title: str
    panels: Sequence[Panel]

    def render(self, kind: str) -> bytes:
        """`kind` is png, pdf or svg. The first two hold their letters, so a font must have them all."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        widths, heights = zip(*(panel.size for panel in self.panels), strict=True)
        size = (
            (max(5.5, sum(widths) + 0.6 * len(widths)), max(heights) + 0.4) if self.title else (sum(widths), heights[0])
        )
        buffer = BytesIO()
        with rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
            # An SVG file leaves the letters to its viewer, and the marks of direction have no shape.
            warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from")
            figure = Figure(size, layout="constrained")
            if self.title:
                figure.suptitle(_printable(self.title, int(11 * size[0])), fontsize=10)
            row = figure.subplots(1, len(widths), squeeze=False, width_ratios=widths)[0]
            for panel, axes in zip(self.panels, row, strict=True):
                panel.draw(axes)
            if kind != "svg":
                _choose_fonts(figure)
            figure.savefig(buffer, format=kind, dpi=150, metadata={"Date": None} if kind == "svg" else None)
        return buffer.getvalue()


def _choose_fonts(figure: Figure) -> None:
    from matplotlib.text import Text

    from hbench.formats.fonts import families_for

    texts = figure.findobj(Text)
    families, lacking = families_for("".join(text.get_text() for text in texts))
    if lacking:
        raise UnavailableError(f"No installed font has {lacking[:5]}. Install one that does, such as a Noto font.")
    for text in texts:
        text.set_fontfamily(families)


def heat(
    shares: NDArray[np.float64],
    rows: Sequence[str],
    columns: Sequence[str],
    counts: NDArray[np.float64] | None = None,
    **names: str,
) -> Panel:
    """`names` are the title, xlabel and ylabel. A row of NaN is left blank."""
    across, down = labels_of(columns), labels_of(rows)
    width = max(NARROW, 0.5 + _inches_across(down) + max(0.46, LINE_INCHES * _lines(across)) * len(columns))
    upright = len(columns) * (_inches_across(across) + 0.05) > width - 0.5 - _inches_across(down)
    below = _inches_across(across) if upright else LINE_INCHES * _lines(across)

    def draw(axes: Axes) -> None:
        axes.pcolormesh(np.ma.masked_invalid(shares), cmap="Blues", vmin=0, vmax=1, edgecolors="white", lw=0.5)
        for (row, column), share in np.ndenumerate(shares):
            if share >= (0.005 if len(columns) > 10 else 0):
                text = f"{100 * share:.0f}%" if counts is None else f"{counts[row, column]:,.0f}\n{100 * share:.0f}%"
                ink = "white" if share > 0.6 else "black"
                axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", c=ink, in_layout=False)
        axes.set_xticks(np.arange(len(columns)) + 0.5, across, rotation=90 if upright else 0)
        axes.set_yticks(np.arange(len(rows)) + 0.5, down)
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        axes.set(**names)

    return Panel(draw, (width, height_of_rows(rows, 0.42) + below))


def boxes(
    groups: Sequence[str], series: Mapping[str, Sequence[NDArray[np.float64]]], marks: Sequence[str] = (), **names: str
) -> Panel:
    """For each group, one box of subjects from each series, with the subjects as dots, and perhaps a mark."""
    thickness = 0.8 / len(series)

    def draw(axes: Axes) -> None:
        for number, (label, samples) in enumerate(series.items()):
            colour = COLOURS.get(label, BLUE)
            places = np.arange(len(groups)) + (number - (len(series) - 1) / 2) * thickness
            values = [100 * sample[~np.isnan(sample)] for sample in samples]
            drawn = axes.boxplot(
                values,
                positions=places,
                widths=0.8 * thickness,
                orientation="horizontal",
                showfliers=False,
                showcaps=False,
                patch_artist=True,
                boxprops={"facecolor": f"{colour}30", "edgecolor": colour},
                medianprops={"color": colour, "linewidth": 2},
                whiskerprops={"color": colour},
            )
            drawn["boxes"][0].set_label(label)
            for place, sample in zip(places, values, strict=True):
                if len(sample) <= MOST_DOTS:
                    spread = np.random.default_rng(0).uniform(-0.3, 0.3, len(sample)) * thickness
                    dots: dict[str, Any] = (
                        {"markersize": 4, "alpha": 0.6} if len(sample) < 60 else {"markersize": 2, "alpha": 0.3}
                    )
                    axes.plot(sample, place + spread, ".", color=colour, **dots)
        for place, mark in enumerate(marks):
            axes.text(104, place, mark, va="center")
        name_rows(axes, groups)
        axes.set(xlim=(-3, 118 if any(marks) else 103), xticks=range(0, 101, 25), **names)
        if len(series) > 1:
            legend_above(axes)

    return Panel(draw, (NARROW, height_of_rows(groups, 0.15 + 0.25 * len(series))))


def legend_above(axes: Axes, columns: int = 2) -> None:
    axes.legend(ncols=columns, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, columnspacing=1)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """The first is at the top."""
    axes.set_yticks(range(len(names)), labels_of(names))
    axes.set_ylim(len(names) - 0.4, -0.6)


def height_of_rows(names: Sequence[str], least: float) -> float:
    """Of a panel with a row of at least `least` inches for each name."""
    return 0.9 + len(names) * max(least, LINE_INCHES * _lines(labels_of(names)) + 0.06)


def labels_of(names: Sequence[str]) -> list[str]:
    """On a few short lines. No two are alike."""
    return [_printable(label, LINE_CELLS) for label in shortened(names, 2 * LINE_CELLS)]


def _printable(text: str, cells: int) -> str:
    """A control character would make an SVG file invalid."""
    return wrapped(re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text), cells)


def _lines(labels: Sequence[str]) -> int:
    return 1 + max(label.count("\n") for label in labels)


def _inches_across(labels: Sequence[str]) -> float:
    return 0.075 * max(cell_len(line) for label in labels for line in label.split("\n"))
