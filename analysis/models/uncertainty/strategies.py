"""Where each strategy would look next, and a viewer who follows one."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ...errors import DataError
from . import outline as geometry
from .edgelets import edgelets_of, entropy, flat_prior, posterior
from .maps import GLOBAL_STEP, LOCAL_STEP, GlobalMaps, Map, grid, local_map
from .saliency import inhibited, saliency_map

MAPPED = ("global", "local", "saliency")
STRATEGIES = (*MAPPED, "random")
PREDICTED_FIXATIONS = 5


class Shape:
    """An outline, with whatever every viewing of it can share."""

    def __init__(self, outline: ArrayLike) -> None:
        self.outline = geometry.checked(outline)
        self.centroid = geometry.centroid(self.outline)
        self.edgelets = edgelets_of(self.outline)
        self.local_grid = grid(self.outline, LOCAL_STEP)

    @cached_property
    def global_maps(self) -> GlobalMaps:
        return GlobalMaps(self.edgelets, *grid(self.outline, GLOBAL_STEP))

    @cached_property
    def saliency(self) -> Map:
        return saliency_map(self.outline)

    def seen_from(self, fixation: ArrayLike) -> "View":
        """What is known after a first fixation."""
        return View(self, flat_prior(self.edgelets), []).after(fixation)

    def random_fixations(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Evenly over the square that has the shape's diagonal: nothing else about the shape matters."""
        half = geometry.diagonal(self.outline) / np.sqrt(8)
        return geometry.centre(self.outline) + rng.uniform(-half, half, (count, 2))


@dataclass(frozen=True, eq=False)
class View:
    """What is known of a shape after some fixations."""

    shape: Shape
    known: np.ndarray
    fixations: list[np.ndarray] = field(repr=False)

    def after(self, fixation: ArrayLike) -> "View":
        fixation = np.asarray(fixation, dtype=float)
        if fixation.shape != (2,) or not np.isfinite(fixation).all():
            raise DataError(f"A fixation is an x and a y in degrees, not {fixation}")
        known = posterior(self.shape.edgelets, self.known, fixation)
        return View(self.shape, known, [*self.fixations, fixation])

    def uncertainty(self) -> float:
        """The bits still unknown along the whole contour (eq. A6)."""
        return float(entropy(self.known).sum())

    def map(self, strategy: str) -> Map:
        """How much the strategy wants each place as the next fixation."""
        match strategy:
            case "global":
                return self.shape.global_maps(self.known)
            case "local":
                return local_map(self.shape.edgelets, self.known, self.fixations[-1], *self.shape.local_grid)
            case "saliency":
                return inhibited(self.shape.saliency, self.fixations)
        raise DataError(f"There is no map for the strategy {strategy!r}; there is for: {', '.join(MAPPED)}")


def toward_centroid(target: np.ndarray, centroid: np.ndarray, weight: float) -> np.ndarray:
    """Eq. 2: where the eye lands."""
    return weight * centroid + (1 - weight) * target


def intended(fixation: np.ndarray, centroid: np.ndarray, weight: float | np.ndarray) -> np.ndarray:
    """Eq. 2 inverted: where the eye was aimed."""
    return (fixation - weight * centroid) / (1 - weight)


def predicted_fixations(view: View, strategy: str, centroid_weight: float = 0.0) -> np.ndarray:
    """The five places that a flawless follower of the strategy would look at next."""
    places = []
    while len(places) < PREDICTED_FIXATIONS:
        if places and strategy == "saliency":  # It ignores what is known, which takes time to update.
            view = replace(view, fixations=[*view.fixations, places[-1]])
        elif places:
            view = view.after(places[-1])
        places.append(toward_centroid(view.map(strategy).peak(), view.shape.centroid, centroid_weight))
    return np.array(places)


@dataclass(frozen=True)
class Viewer:
    """Follows `strategy` on a share `adherence` of its fixations, and looks at random on the others."""

    strategy: str = "local"
    centroid_weight: float = 0.0
    adherence: float = 1.0
    scatter: float = 0.4  # The SD of a landing on each axis, in degrees.

    def __post_init__(self) -> None:
        if self.strategy not in STRATEGIES:
            raise DataError(f"strategy must be one of {', '.join(STRATEGIES)}, not {self.strategy!r}")
        for name in ("centroid_weight", "adherence"):
            if not 0 <= getattr(self, name) <= 1:
                raise DataError(f"{name} must be from 0 to 1, not {getattr(self, name)}")
        if not 0 <= self.scatter < np.inf:
            raise DataError(f"scatter must be 0 deg or more, not {self.scatter}")

    def scan(self, rng: np.random.Generator, shape: Shape, marker: ArrayLike) -> Iterator[np.ndarray]:
        """Fixations without end. The first only finds the shape: a little short of its centroid."""
        view = shape.seen_from(marker)
        place = toward_centroid(view.fixations[0], shape.centroid, 0.9) + rng.normal(0, self.scatter, 2)
        while True:
            yield place
            view = view.after(place)
            if self.strategy == "random":
                place = shape.random_fixations(rng, 1)[0]
            else:
                place = self.landings(rng, shape, view.map(self.strategy).peak(), 1)[0]

    def landings(self, rng: np.random.Generator, shape: Shape, target: np.ndarray, count: int) -> np.ndarray:
        """Where the eye goes, on `count` occasions on which the strategy's choice is `target`."""
        aim = toward_centroid(target, shape.centroid, self.centroid_weight)
        guided = rng.random((count, 1)) < self.adherence
        return np.where(guided, rng.normal(aim, self.scatter, (count, 2)), shape.random_fixations(rng, count))
