"""A participant with known parameters: when a saccade starts, and where it lands. Needs NumPy only."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ...errors import DataError

STRAY_MARGIN = 45.0  # deg outside the arc from target to distractor
REFERENCE_CONTRAST = 0.33
REFERENCE_SEPARATION = 15.0
MIDDLE_SEPARATION = 45.0

_LIMITS = {
    **dict.fromkeys(["stray_rate", "goal_at_200_ms", "global_share"], (0, 1)),
    **dict.fromkeys(["goal_rise", "global_fall"], (-1, 1)),
    **dict.fromkeys(["alpha", "beta", "median_latency", "latency_spread", "latency_floor"], (0, 1000)),
}


@dataclass(frozen=True)
class LandingModel:
    """A saccade follows the task's goal, or is captured: by the midpoint, or by either stimulus alike.

    The defaults follow the size and direction of the effects in Aagten-Murphy and Bays (2017). Every
    method broadcasts its arguments, and a separation of None or NaN means that there is no distractor.
    """

    alpha: float = 6.0  # deg
    beta: float = 0.2
    stray_rate: float = 0.01

    median_latency: float = 185.0  # ms, at the reference separation and contrast
    latency_spread: float = 0.28  # SD of the log of the time above `latency_floor`
    latency_floor: float = 70.0
    latency_per_degree: float = 0.25
    latency_per_log_contrast: float = -9.0

    goal_at_200_ms: float = 0.55
    goal_rise: float = 0.022  # log odds per ms
    global_share: float = 0.55  # of captured saccades, at the middle separation
    global_fall: float = 0.05  # log odds per deg of separation

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            low, high = _LIMITS.get(name, (-1000, 1000))
            if not (isinstance(value, Real) and low <= float(value) <= high):
                raise DataError(f"{name} must be a plain number from {low} to {high}, and is {value!r}")

    def draw_participant(self, rng: np.random.Generator) -> Self:
        """One person from a population centred on this model. An effect of zero stays zero."""
        z = rng.standard_normal(9).clip(-2.5, 2.5).tolist()
        return replace(
            self,
            alpha=self.alpha * (1 + 0.08 * z[0]),
            beta=self.beta * (1 + 0.08 * z[1]),
            median_latency=self.median_latency + 12 * z[2],
            latency_per_degree=self.latency_per_degree * (1 + 0.25 * z[3]),
            latency_per_log_contrast=self.latency_per_log_contrast * (1 + 0.25 * z[4]),
            goal_at_200_ms=float(_shift_odds(self.goal_at_200_ms, 0.3 * z[5])),
            goal_rise=self.goal_rise * (1 + 0.15 * z[6]),
            global_share=float(_shift_odds(self.global_share, 0.3 * z[7])),
            global_fall=self.global_fall * (1 + 0.15 * z[8]),
        )

    def influences(self, separation: ArrayLike | None, latency: ArrayLike) -> tuple[Any, Any, Any]:
        """The goal, global and stimulus weights, which sum to 1."""
        goal = _shift_odds(self.goal_at_200_ms, self.goal_rise * (np.asarray(latency) - 200))
        wider = np.asarray(separation, dtype=float) - MIDDLE_SEPARATION
        share = _shift_odds(self.global_share, -self.global_fall * wider)
        return goal, (1 - goal) * share, (1 - goal) * (1 - share)

    def weights(self, task: ArrayLike, separation: ArrayLike | None, latency: ArrayLike) -> tuple[Any, Any, Any]:
        """The weights of the target, intermediate and distractor components in task STT or STM."""
        goal, averaged, stimulus = self.influences(separation, latency)
        to_middle = np.asarray(task) == "STM"
        target = stimulus / 2 + goal * ~to_middle
        intermediate = averaged + goal * to_middle
        alone = np.isnan(target)
        return (
            np.where(alone, 1.0, target)[()],
            np.where(alone, 0.0, intermediate)[()],
            np.where(alone, 0.0, stimulus / 2)[()],
        )

    def latency(
        self, rng: np.random.Generator, separation: ArrayLike | None, contrast: ArrayLike = REFERENCE_CONTRAST
    ) -> Any:
        """Latencies in ms, from a shifted log-normal. A lone target is as quick as the reference pair."""
        wider = np.nan_to_num(np.asarray(separation, dtype=float) - REFERENCE_SEPARATION)
        stronger = np.log(np.maximum(contrast, 0.01) / REFERENCE_CONTRAST)
        shift = self.latency_per_degree * wider + self.latency_per_log_contrast * stronger
        spread = np.exp(self.latency_spread * rng.standard_normal(np.shape(shift)))
        return self.latency_floor + shift + (self.median_latency - self.latency_floor) * spread

    def landing(
        self, rng: np.random.Generator, task: ArrayLike, separation: ArrayLike | None, latency: ArrayLike
    ) -> Any:
        """Landing directions in deg from the target, positive toward the distractor, from -180 to 180."""
        target, intermediate, _ = self.weights(task, separation, latency)
        arc = np.nan_to_num(np.asarray(separation, dtype=float))
        choice, strays, stray_place = rng.random((3, *np.shape(target)))
        half_arcs = (choice >= target).astype(int) + (choice >= target + intermediate)
        width = np.where(half_arcs == 1, self.beta * arc, self.alpha)
        aimed = half_arcs * arc / 2 + width * rng.standard_normal(np.shape(target))
        astray = arc + STRAY_MARGIN + stray_place * (360 - arc - 2 * STRAY_MARGIN)
        return wrap(np.where(strays < self.stray_rate, astray, aimed))


def wrap(angle: Any) -> Any:
    """The same direction, from -180 to 180 deg."""
    return (angle + 180) % 360 - 180


def _shift_odds(probability: float, log_odds: Any) -> Any:
    scaled = probability * np.exp(np.clip(log_odds, -50, 50))
    return scaled / (scaled + (1 - probability))
