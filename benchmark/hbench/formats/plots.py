"""The kinds of plot that the reports use. Values are fractions, and are drawn as percentages."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#777777"
COLOURS = {"PS": BLUE, "SR": ORANGE}
MOST_GROUPS = 30
"""More classes or conditions than this cannot be read in one plot."""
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
Panel = Callable[["Axes"], None]


@dataclass(frozen=True)
class Plot:
    title: str
    panels: Sequence[Panel]
    size: tuple[float, float] = (4.4, 3.4)
    """Of one panel, in inches."""

    def render(self, kind: str) -> bytes:
        """`kind` is png, pdf or svg."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        width = max(5.5, self.size[0] * len(self.panels))
        with rc_context(STYLE):  # type: ignore[arg-type]
            figure = Figure((width, self.size[1]), layout="constrained")
            figure.suptitle(textwrap.fill(_printable(self.title), int(12 * width)), fontsize=10)
            for panel, axes in zip(self.panels, figure.subplots(1, len(self.panels), squeeze=False)[0], strict=True):
                panel(axes)
            buffer = BytesIO()
            figure.savefig(buffer, format=kind, dpi=150)
        return buffer.getvalue()


def heat(axes: Axes, shares: NDArray[np.float64], rows: Sequence[str], columns: Sequence[str], **names: str) -> None:
    """`names` are the title, xlabel and ylabel. A row of NaN is left blank."""
    axes.pcolormesh(np.ma.masked_invalid(shares), cmap="Blues", vmin=0, vmax=1, edgecolors="white", lw=0.5)
    crowded = len(columns) > 10
    for (row, column), share in np.ndenumerate(shares):
        if share >= (0.005 if crowded else 0):
            ink, size = "white" if share > 0.55 else "black", 7 if crowded else 9
            axes.text(column + 0.5, row + 0.5, f"{100 * share:.0f}", ha="center", va="center", c=ink, size=size)
    name_groups(axes, columns, offset=0.5)
    axes.set_yticks(np.arange(len(rows)) + 0.5, [short(name) for name in rows])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set(**names)


def boxes(axes: Axes, groups: Sequence[str], series: Mapping[str, Sequence[NDArray[np.float64]]], **names: str) -> None:
    """For each group, one box of subjects from each series, with the subjects as dots."""
    width = 0.7 / len(series)
    for number, (label, samples) in enumerate(series.items()):
        colour = COLOURS.get(label, BLUE)
        places = np.arange(len(groups)) + (number - (len(series) - 1) / 2) * width
        values = [100 * sample[~np.isnan(sample)] for sample in samples]
        drawn = axes.boxplot(
            values,
            positions=places,
            widths=0.8 * width,
            showfliers=False,
            showcaps=False,
            patch_artist=True,
            boxprops={"facecolor": f"{colour}30", "edgecolor": colour},
            medianprops={"color": colour, "linewidth": 2},
            whiskerprops={"color": colour},
        )
        drawn["boxes"][0].set_label(label)
        for place, sample in zip(places, values, strict=True):
            spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(sample)) * width
            axes.plot(place + spread, sample, ".", color=colour, markersize=3.5, alpha=0.7)
    name_groups(axes, groups)
    axes.set(xlim=(-0.6, len(groups) - 0.4), ylim=(-3, 110), yticks=range(0, 101, 20), **names)
    if len(series) > 1:
        legend_above(axes)


def legend_above(axes: Axes) -> None:
    axes.legend(ncols=4, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)


def name_groups(axes: Axes, names: Sequence[str], offset: float = 0.0) -> None:
    labels = [short(name) for name in names]
    slanted = len(labels) * max(map(len, labels)) > 44
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(np.arange(len(labels)) + offset, labels, **slant)


def short(name: str, longest: int = 22) -> str:
    return _printable(name if len(name) <= longest else f"{name[: longest - 1]}…")


def _printable(text: str) -> str:
    """A control character would make an SVG file invalid."""
    return "".join(character if character.isprintable() else " " for character in text)
