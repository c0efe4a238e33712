"""The shared figure style, with one label, colour and marker for each method."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib.axis import Axis
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, NullFormatter

from hdlss.utils.method_names import get_display_name

INK, GREY, FAINT, ACCENT = "#1f2328", "#6b7280", "#e5e7eb", "#0072B2"


@dataclass(frozen=True)
class SeriesStyle:
    name: str
    color: str
    marker: str


# Okabe and Ito's colours, then Tol's. No palette keeps this many distinct for all, so each method
# has a marker of its own too.
METHOD_STYLES = {
    "dwd": ("#0072B2", "o"),
    "dwd_standardized": ("#003F63", "8"),
    "sparse_dwd": ("#56B4E9", "h"),
    "svm": ("#D55E00", "s"),
    "svm_unscaled": ("#E69F00", "D"),
    "svm_hard": ("#8C510A", "d"),
    "mdp": ("#009E73", "^"),
    "lasso_logistic": ("#CC79A7", "v"),
    "adaboost": ("#333333", "X"),
    "mean_difference": ("#44AA99", "<"),
    "ridge_logistic": ("#882255", ">"),
    "shrunken_centroids": ("#117733", "P"),
    "diagonal_lda": ("#999933", "p"),
    "rda": ("#332288", "*"),
    "margin_tree": ("#AA4499", "H"),
    "bayes": (GREY, "."),
    "best": (INK, "8"),
}
SPARE_COLORS = ["#CC6677", "#6699CC", "#997700", "#661100", "#777777", "#225555", "#EE3377"]
SPARE_MARKERS = ["+", "x", "1", "2", "3"]

# For classes of samples, in figures that show no methods.
CLASS_COLORS = [
    *["#332288", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"],
    *["#999933", GREY, "#882255", "#000000", "#0072B2", "#8C510A"],
]
CLASS_MARKERS = ["o", "^", "s", "D", "v", "P", "X"]

RC_PARAMS: dict[Any, Any] = {
    "text.parse_math": False,  # a class may be called $x$
    "font.size": 10,
    "text.color": INK,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.prop_cycle": cycler("color", CLASS_COLORS),
    "grid.color": FAINT,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "lines.linewidth": 1.5,
    "lines.markersize": 5,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "figure.figsize": (7, 4),
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}


def get_method_style(method: str) -> SeriesStyle:
    """Return the style of `method`. An unlisted method gets one derived from its name."""
    checksum = zlib.crc32(method.encode())
    fallback = (
        SPARE_COLORS[checksum % len(SPARE_COLORS)],
        SPARE_MARKERS[checksum % len(SPARE_MARKERS)],
    )
    return SeriesStyle(get_display_name(method), *METHOD_STYLES.get(method, fallback))


def get_class_style(name: str, index: int) -> SeriesStyle:
    """Return the style of the class at `index`. The first 84 are distinct."""
    color, marker = index % len(CLASS_COLORS), index % len(CLASS_MARKERS)
    return SeriesStyle(name, CLASS_COLORS[color], CLASS_MARKERS[marker])


@contextmanager
def use_report_style() -> Iterator[None]:
    """Apply `RC_PARAMS`, and no matplotlibrc, to the figures drawn or saved in this block."""
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(RC_PARAMS)
        yield


def set_plain_ticks(axis: Axis) -> None:
    """Label a logarithmic axis with plain numbers, since its usual labels need mathtext."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: format_number(value)))
    axis.set_minor_formatter(NullFormatter())


def format_number(value: float) -> str:
    """Format `value` for a reader: 0.01, 1,600, 2×10⁻⁵."""
    if value == 0 or 1e-3 <= abs(value) < 1e6:
        return f"{value:,.5g}" if abs(value) < 1e4 else f"{value:,.0f}"
    mantissa, exponent = f"{value:.2e}".split("e")
    power = "10" + str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return power if float(mantissa) == 1 else f"{float(mantissa):g}×{power}"
