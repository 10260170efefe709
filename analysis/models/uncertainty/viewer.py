"""A viewer who follows a strategy, with a bias toward the centroid. Making one loads no compiled code."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ...errors import DataError
from .predictors import MAPPED, toward_centroid

if TYPE_CHECKING:
    from .strategies import Shape

STRATEGIES = (*MAPPED, "random")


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

    def scan(self, rng: np.random.Generator, shape: "Shape", marker: ArrayLike) -> Iterator[np.ndarray]:
        """Fixations without end. The first only finds the shape: a little short of its centroid."""
        view = shape.seen_from(marker)
        place = toward_centroid(view.fixations[0], shape.centroid, 0.9) + rng.normal(0, self.scatter, 2)
        while True:
            yield place
            view = view.after(place)
            if self.strategy == "random":
                place = shape.random_fixations(rng, 1)[0]
            else:
                place = self.landings(rng, shape, view.map(self.strategy).peak()[None])[0]

    def landings(self, rng: np.random.Generator, shape: "Shape", targets: np.ndarray) -> np.ndarray:
        """Where the eye goes, for each of the strategy's choices."""
        aim, count = toward_centroid(targets, shape.centroid, self.centroid_weight), len(targets)
        guided = rng.random((count, 1)) < self.adherence
        return np.where(
            guided, aim + self.scatter * rng.standard_normal((count, 2)), shape.random_fixations(rng, count)
        )
