"""The size, style and export formats that all report figures share."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO, StringIO
from typing import Any

import matplotlib as mpl
from markupsafe import Markup
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from hdlss.report.labels import abbreviate_labels
from hdlss.report.style import GREY, SeriesStyle, get_class_style, use_report_style
from hdlss.utils.arrays import Ints

WIDTH = 3.5  # inches, or 89 mm
REFERENCE_LINE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 0.8}
COLUMN_RC_PARAMS: dict[Any, Any] = {
    **dict.fromkeys(["font.size", "axes.titlesize", "xtick.labelsize", "ytick.labelsize"], 8),
    "legend.fontsize": 8,
    "font.sans-serif": ["DejaVu Sans"],  # bundled with matplotlib
    "axes.titleweight": "normal",  # a second font would double the time to write a PDF
    "axes.grid": False,
    "figure.constrained_layout.use": False,  # or savefig would compute the layout again
    "svg.fonttype": "none",  # keeps the text editable
    "svg.hashsalt": "hdlss",  # makes the file reproducible
}


@contextmanager
def use_column_style() -> Iterator[None]:
    """Apply the style of a journal column to the figures that are drawn or saved in this block."""
    with use_report_style(), mpl.rc_context(COLUMN_RC_PARAMS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a browser has fonts for the other scripts
        yield


class ColumnFigure(Figure):
    """A figure that keeps its style when saved, and that a notebook displays without pyplot."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with use_column_style():
            super().savefig(*args, **kwargs)

    def _repr_svg_(self) -> str:
        stream = StringIO()
        self.savefig(stream, format="svg", metadata={"Date": None})
        return stream.getvalue()


@dataclass
class Drawing:
    """A figure with its SVG, and the sample that each of its points represents."""

    figure: ColumnFigure
    points: list[Ints] = field(default_factory=list)  # of each series, in drawing order

    def __post_init__(self) -> None:
        self.svg = self.figure._repr_svg_()
        self.figure.set_layout_engine(None)  # later exports reuse the layout

    def to_pdf(self) -> bytes:
        """Export the figure as a PDF with an embedded font."""
        stream = BytesIO()
        self.figure.savefig(stream, format="pdf", metadata={"CreationDate": None})
        return stream.getvalue()

    def to_inline_svg(self, name: str) -> Markup:
        """Export the SVG for embedding: prefix its ids with `name`, and turn roles into classes.

        Matplotlib has escaped all text, so the patterns match only its own tags.
        """

        def rewrite_ids(tag: re.Match[str]) -> str:
            text = re.sub(r'^<g id="(\w+)--\d+"', r'<g class="\1"', tag[0])
            text = re.sub(r'^<g id="[^"]*"', "<g", text)
            return re.sub(r'( id="|href="#|url\(#)', rf"\1{name}-", text)

        svg = self.svg[self.svg.index("<svg") :]
        svg = re.sub(r"<metadata>.*?</defs>", "", svg, count=1, flags=re.DOTALL)  # and its CSS
        return Markup(re.sub(r"<\w[^>]*>", rewrite_ids, svg))


def set_role(role: str, artists: Sequence[Artist]) -> None:
    """Tag `artists`, so that a page's script can select them by the CSS class `role`."""
    for index, artist in enumerate(artists):
        artist.set_gid(f"{role}--{index}")


def create_figure(height: float) -> ColumnFigure:
    """Create a column-wide figure of `height` inches."""
    return ColumnFigure(figsize=(WIDTH, height), layout="constrained")


def create_axes(height: float) -> tuple[ColumnFigure, Axes]:
    """Create a column-wide figure of `height` inches with one pair of axes."""
    figure = create_figure(height)
    return figure, figure.subplots()


def create_row_axes(names: Sequence[str], height: float) -> tuple[ColumnFigure, Axes]:
    """Create axes with a row of `height` inches for each of `names`, the first at the top."""
    figure, ax = create_axes(0.75 + height * len(names))
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_yticks(range(len(names)), abbreviate_labels(names))
    ax.tick_params(axis="y", length=0, pad=6)
    ax.grid(True, axis="x")
    return figure, ax


def plot_placeholder(message: str) -> Drawing:
    """Plot `message` in place of a declared figure for which there is no data."""
    figure = create_figure(0.6)
    figure.text(0.5, 0.5, message, ha="center", va="center", color=GREY)
    return Drawing(figure)


def draw_reference_line(ax: Axes, x: float, text: str, **line_style: Any) -> None:
    """Draw a vertical line at `x`, with the label `text` above the axes."""
    ax.axvline(x, **(REFERENCE_LINE | line_style))
    ax.text(x, 1.01, text, transform=ax.get_xaxis_transform(), ha="center", va="bottom")


def draw_unit_square(ax: Axes, ticks: Sequence[float] = (0, 0.25, 0.5, 0.75, 1)) -> None:
    """Set both axes to the range from 0 to 1 with `ticks`, and draw the diagonal."""
    ax.plot([0, 1], [0, 1], **REFERENCE_LINE)
    ax.set(xlim=(0, 1.03), ylim=(0, 1.03))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])


def set_percent_ticks(axis: Axis) -> None:
    """Label `axis`, whose values are fractions, with whole percentages."""
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(PercentFormatter(1, decimals=0))


def add_legend(figure: Figure, handles: Sequence[Artist], names: Sequence[str]) -> None:
    """Add a legend below the axes, in as many columns as fit, and enlarge `figure` to hold it."""
    column_count = max(1, min(len(names), 54 // (6 + max(map(len, names)))))
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.17 * -(-len(names) // column_count))
    spacing: dict[str, Any] = {"handlelength": 1, "handletextpad": 0.4, "columnspacing": 1.2}
    legend = figure.legend(
        handles, names, loc="outside lower center", ncols=column_count, **spacing
    )
    set_role("legend", [legend])


def get_group_styles(names: Sequence[str]) -> list[SeriesStyle]:
    """Return a label, colour and marker for each group of samples in `names`."""
    return [get_class_style(name, index) for index, name in enumerate(abbreviate_labels(names))]
