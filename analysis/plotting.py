"""The style of a report's figures, and their files: vectors at a journal's column width, with editable text."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import typst
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.collections import QuadMesh
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import AutoLocator, FixedLocator, LogFormatter, LogLocator
from numpy.typing import ArrayLike

from .report import COLOURS

COLUMNS = {4.6: 85, 7.2: 130, float("inf"): 180}  # By the widest figure on the page, in inches, that each takes: mm.
MOST_MARKS = 2000  # More points than this become a picture, or no drawing program would open the file.
MOST_PIXELS_KEPT = 800  # A picture up to this size goes in as it is, and is not enlarged to 300 dpi.

_AS_PAGE = b"""
#set document(date: none)
#set page(width: auto, height: auto, margin: 0pt)
#image(bytes(sys.inputs.svg), format: "svg")
"""
_STYLE: Any = {
    "axes.linewidth": 0.6,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 8,
    "axes.titley": 1.0,  # Else Matplotlib measures the whole panel to place its title, five times a figure.
    "figure.labelsize": 7,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 7,
    "image.interpolation": "antialiased",
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 4.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "",  # The same figure gives the same file.
    "text.parse_math": False,  # A user's label with dollar signs stays text.
    **{f"{axis}tick.major.{key}": value for axis in "xy" for key, value in {"size": 2.5, "width": 0.6}.items()},
}


class Drawn(NamedTuple):
    svg: bytes
    pdf: bytes


@contextmanager
def styled_figure(width: float, height: float) -> Iterator[Figure]:
    """It has these proportions, at the column width that suits `width`."""
    inches = next(column for widest, column in COLUMNS.items() if width <= widest) / 25.4
    with matplotlib.rc_context(_STYLE):
        yield Figure(figsize=(inches, height * inches / width), dpi=300, layout="constrained")


def panels(figure: Figure, count: int, columns: int, *, sharex: bool = True) -> list[Axes]:
    """So many axes in rows, with one vertical scale. The lowest of each column has its ticks' labels."""
    grid = list(figure.subplots(-(-count // columns), columns, sharex=sharex, sharey=True, squeeze=False).flat)
    for place in range(count, len(grid)):
        grid[place].remove()
        grid[place - columns].tick_params(labelbottom=True)
    return grid[:count]


def ramp(count: int, name: str) -> list[str]:
    """Colours for levels in an order, from dark to light. Each stands out from black lines and from a white page."""
    return [to_hex(colour) for colour in matplotlib.colormaps[name](np.linspace(0.12, 0.75, count))]


def heat_map(
    x: ArrayLike, y: ArrayLike, duration: ArrayLike, view: Sequence[float], blur: float, cells: tuple[int, int]
) -> np.ndarray:
    """Time at each place as a share of the most, with the lowest row first. `view` is left, right, bottom, top."""

    def spread(values: ArrayLike, low: float, high: float, count: int) -> np.ndarray:
        middles = low + (np.arange(count) + 0.5) * (high - low) / count
        # The tails are cut, because subnormal numbers slow a matrix product many times over.
        return np.exp(-np.minimum(((middles[:, None] - np.asarray(values)) / blur) ** 2 / 2, 100))

    left, right, bottom, top = view
    heat = (spread(y, bottom, top, cells[1]) * np.asarray(duration)) @ spread(x, left, right, cells[0]).T
    return heat / max(heat.max(), 1e-12)


def drawn(figure: Figure) -> Drawn:
    file = io.StringIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The text stays text, and whatever shows it finds a font that has the letter.
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing|Matplotlib currently does not support")
        _plain_log_labels(figure)
        for axes in figure.axes:
            _keep_small(axes)
            _settle_ticks(axes)
        FigureCanvasSVG(figure).print_svg(file, metadata={"Date": None, "Creator": None})  # `savefig` draws twice.
    svg = file.getvalue()
    # Matplotlib would draw it all again, which takes thirty times as long.
    return Drawn(svg.encode(), typst.compile(_AS_PAGE, font_paths=fonts(), sys_inputs={"svg": svg}))


@cache
def fonts() -> typst.Fonts:
    return typst.Fonts(font_paths=[f"{matplotlib.get_data_path()}/fonts/ttf"], include_embedded_fonts=False)


def _keep_small(axes: Axes) -> None:
    for marks in axes.collections:
        if (
            isinstance(marks, QuadMesh)
            or max(len(np.asarray(marks.get_offsets())), len(marks.get_paths())) > MOST_MARKS
        ):
            marks.set_rasterized(True)
    for image in axes.images:
        if max(image.get_size()) <= MOST_PIXELS_KEPT and image.get_interpolation() == _STYLE["image.interpolation"]:
            image.set_interpolation("none")


def _settle_ticks(axes: Axes) -> None:
    """Else Matplotlib chooses them anew for each of the ten times that it measures an axis."""
    has_final_limits = axes.axison and axes.get_adjustable() == "box"
    for axis in (axes.xaxis, axes.yaxis):
        if has_final_limits and isinstance(choose := axis.get_major_locator(), AutoLocator):
            low, high = sorted(axis.get_view_interval())
            rounding = 1e-9 * (high - low)
            axis.set_major_locator(FixedLocator([at for at in choose() if low - rounding <= at <= high + rounding]))


def _plain_log_labels(figure: Figure) -> None:
    """Matplotlib labels a logarithmic axis in maths, which is switched off here."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatter):
            axis.set_major_locator(LogLocator(subs=(1, 3)))
            axis.set_major_formatter("{x:g}")
        if isinstance(axis.get_minor_formatter(), LogFormatter):
            axis.set_minor_formatter("")
