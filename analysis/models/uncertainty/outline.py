"""A shape's outline: its corners in order, as (n, 2) degrees. The last corner joins the first."""

import numpy as np
from numpy.typing import ArrayLike

from ...errors import DataError

LARGEST_DIAGONAL = 50.0
LONGEST_PERIMETER = 400.0


def checked(outline: ArrayLike) -> np.ndarray:
    """The outline as an array, if it is one that the model can take."""
    try:
        corners = np.asarray(outline, dtype=float, order="F")  # Quicker to reduce along.
    except (TypeError, ValueError) as error:
        raise DataError(f"An outline must be numbers, as (n, 2) degrees: {error}") from None
    if corners.ndim != 2 or corners.shape[1] != 2 or len(corners) < 3:
        raise DataError(f"An outline needs three or more corners as (n, 2) degrees, not {corners.shape}")
    if not np.isfinite(corners).all():
        raise DataError("An outline has a corner that is missing or infinite")
    if diagonal(corners) > LARGEST_DIAGONAL or perimeter(corners) > LONGEST_PERIMETER:
        raise DataError(
            f"An outline measures {diagonal(corners):.0f} deg across and {perimeter(corners):.0f} deg "
            f"around; the limits are {LARGEST_DIAGONAL:.0f} and {LONGEST_PERIMETER:.0f}. Is it in pixels?"
        )
    if area(corners) < 1e-6:
        raise DataError("An outline encloses no area")
    return corners


def centre(outline: np.ndarray) -> np.ndarray:
    """The middle of the bounding rectangle."""
    return (outline.min(axis=0) + outline.max(axis=0)) / 2


def diagonal(outline: np.ndarray) -> float:
    """The diagonal of the bounding rectangle, which is the paper's measure of size."""
    return float(np.hypot(*np.ptp(outline, axis=0)))


def scaled(outline: np.ndarray, size: float) -> np.ndarray:
    """Centred on the origin, with a diagonal of `size`."""
    return (outline - centre(outline)) * (size / diagonal(outline))


def perimeter(outline: np.ndarray) -> float:
    return float(_lengths(outline).sum())


def area(outline: np.ndarray) -> float:
    return abs(float(_triangles(outline).sum()))


def centroid(outline: np.ndarray) -> np.ndarray:
    """The centre of mass of the filled shape."""
    triangles = _triangles(outline)
    return triangles @ (2 * outline + sides(outline)) / (3 * triangles.sum())


def sides(outline: np.ndarray) -> np.ndarray:
    """The step from each corner to the next."""
    return np.concatenate([outline[1:], outline[:1]]) - outline


def resampled(outline: np.ndarray, spacing: float) -> np.ndarray:
    """Corners at equal steps along the outline, as near to `spacing` as divides it."""
    along = np.append(0, _lengths(outline).cumsum())
    count, closed = max(3, round(along[-1] / spacing)), np.concatenate([outline, outline[:1]])
    return np.array([np.interp(np.arange(count) * (along[-1] / count), along, axis) for axis in closed.T]).T


def _lengths(outline: np.ndarray) -> np.ndarray:
    x, y = sides(outline).T
    return np.sqrt(x * x + y * y)


def _triangles(outline: np.ndarray) -> np.ndarray:
    """The signed area between each side and the origin."""
    step = sides(outline)
    return (outline[:, 0] * step[:, 1] - outline[:, 1] * step[:, 0]) / 2
