"""Which line of a text each fixation was on, when the tracker's vertical error rivals the lines' spacing."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..errors import DataError
from .line_search import Lines, line_support

EDGES = ("left", "right", "top", "bottom")
RIVAL = 0.01  # The model is surer than it should be, so an assignment that is this likely beside the best is a rival.
DOUBTFUL_SHARE, FEWEST_DOUBTFUL = 0.1, 3
IN_DOUBT = "has many fixations that fit another line of the text about as well, so its words' measures are in doubt"


def assign_lines(x: ArrayLike, y: ArrayLike, areas: pd.DataFrame | Mapping[str, ArrayLike]) -> np.ndarray:
    """The line of text that each fixation was on, allowing for the tracker's vertical drift.

    Parameters
    ----------
    x, y
        One trial's fixations in order, in deg with y up.
    areas
        The words' `left`, `right`, `top` and `bottom`, in reading order, in deg. The text may run either way.

    Returns
    -------
    Each fixation's line, counted from 0. It is -1 where the position is NaN.

    Warns
    -----
    UserWarning
        If a tenth of the fixations fit other lines about as well.

    Examples
    --------
    The third fixation is nearer the second line, but no return sweep led to it.

    >>> lines = {"left": [-9, -9], "right": [9, 9], "top": [1, 0], "bottom": [0, -1]}
    >>> assign_lines([-8, 0, 7, -8, 0, 7], [0.4, 0.2, -0.1, -0.6, -0.8, -1.1], lines).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    x, y = np.asarray(x, float), np.asarray(y, float)
    if x.ndim != 1 or x.shape != y.shape:
        raise DataError(f"x and y must be equally long, and have shapes {x.shape} and {y.shape}")
    assigned, doubt = lines_with_doubt(x, y, text_lines(areas))
    if are_in_doubt(doubt):
        warnings.warn(f"This trial {IN_DOUBT}.", stacklevel=2)
    return assigned


def lines_with_doubt(x: np.ndarray, y: np.ndarray, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
    """Each fixation's line, and how likely the best assignment that puts it on another is beside this, from 0 to 1."""
    is_known = np.isfinite(x) & np.isfinite(y)
    assigned, doubt = np.where(is_known, 0, -1), np.where(is_known, 0, np.nan)
    if len(lines.middle) > 1 and is_known.any():
        support = line_support(x[is_known], y[is_known], lines)
        assigned[is_known], doubt[is_known] = support.argmax(axis=1), np.sort(support)[:, -2]
    return assigned, doubt


def are_in_doubt(doubt: np.ndarray) -> bool:
    """Whether a trial may be a line off for a stretch, and not only in a stray fixation or two."""
    return bool((doubt > RIVAL).sum() >= max(FEWEST_DOUBTFUL, DOUBTFUL_SHARE * np.isfinite(doubt).sum()))


def text_lines(areas: pd.DataFrame | Mapping[str, ArrayLike]) -> Lines:
    """The lines that words in reading order stand on. A word begins one if it is not level with the word before."""
    if missing := [edge for edge in EDGES if edge not in areas]:
        raise DataError(f"areas must have {', '.join(EDGES)}, and lack {', '.join(missing)}")
    left, right, top, bottom = boxes = np.array([areas[edge] for edge in EDGES], float)
    if not boxes.size:
        raise DataError("there are no areas, so there is no line to assign a fixation to")
    if not (is_box := np.isfinite(boxes).all(axis=0) & (left < right) & (bottom < top)).all():
        place = int(np.argmin(is_box))
        found = ", ".join(f"{edge} {value:g}" for edge, value in zip(EDGES, boxes[:, place]))
        raise DataError(f"area {place + 1} has {found}. Areas must be in degrees, with y up")
    middle, height = (top + bottom) / 2, top - bottom
    is_level = abs(np.diff(middle)) <= np.maximum(height[1:], height[:-1]) / 2
    firsts = np.flatnonzero(np.append(True, ~is_level))
    direction = -1.0 if np.sign(np.diff(left + right)[is_level]).sum() < 0 else 1.0
    middles = np.add.reduceat(middle, firsts) / np.diff(firsts, append=len(middle))
    return Lines(np.minimum.reduceat(left, firsts), np.maximum.reduceat(right, firsts), middles, direction)
