"""How a participant learns and searches: the equations that the simulated observer and the fit share.

Q-learning with a rate for each kind of feedback, after Jahfari and Theeuwes (2017). NumPy only.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

OPTIONS = "ABCDEF"
REWARD_CHANCES = (0.8, 0.2, 0.7, 0.3, 0.6, 0.4)
DISTRACTORS = ("high", "low", "none")
START_VALUE = 0.5
LARGEST_BETA = 100.0

_NORMAL = NormalDist()


def updated_value(value: Any, reward: Any, alpha_high: Any, alpha_low: Any) -> Any:
    """The chosen option's value after a high (1) or low (0) reward. Takes numbers or arrays."""
    return value + (alpha_low + reward * (alpha_high - alpha_low)) * (reward - value)


def choice_probability(value: Any, other_value: Any, beta: Any) -> Any:
    """The softmax chance of choosing the option with `value` over the other. Takes numbers or arrays."""
    return 1 / (1 + np.exp(beta * (other_value - value)))


def simulate_choices(
    rng: np.random.Generator, learners: np.ndarray, offers: np.ndarray, chances: Any = REWARD_CHANCES
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each learner takes the first option of each offer, and the reward that follows.

    `learners` is (people, 3): alpha_high, alpha_low and beta. `offers` is (people, trials, 2), of options
    numbered from 0 for A. Both results are (people, trials).
    """
    alpha_high, alpha_low, beta = learners.T
    people = np.arange(len(learners))
    values = np.full((len(learners), len(OPTIONS)), START_VALUE)
    took_first, rewards = np.empty((2, *offers.shape[:2]), dtype=bool)
    for trial, (first, second) in enumerate(offers.transpose(1, 2, 0)):
        chance = choice_probability(values[people, first], values[people, second], beta)
        took_first[:, trial] = rng.random(len(people)) < chance
        chosen = np.where(took_first[:, trial], first, second)
        rewards[:, trial] = rng.random(len(people)) < np.take(chances, chosen)
        values[people, chosen] = updated_value(values[people, chosen], rewards[:, trial], alpha_high, alpha_low)
    return took_first, rewards


class Person(NamedTuple):
    """One simulated participant. Times are in ms."""

    alpha_high: float
    alpha_low: float
    beta: float
    search_time: float
    high_slowing: float
    low_slowing: float

    def slowing(self, distractor: str) -> float:
        return {"high": self.high_slowing, "low": self.low_slowing, "none": 0.0}[distractor]

    def search_times(self, rng: np.random.Generator, distractor: str, count: int) -> np.ndarray:
        """Ex-Gaussian response times with an SD of 94 ms."""
        mean = self.search_time + self.slowing(distractor)
        return rng.normal(mean - 80, 50, count) + rng.exponential(80, count)


@dataclass(frozen=True)
class Population:
    """Where simulated participants come from. The first three are medians, and their SDs are in probits."""

    alpha_high: float = 0.2
    alpha_low: float = 0.07
    beta: float = 5.0
    alpha_high_sd: float = 0.6
    alpha_low_sd: float = 0.4
    beta_sd: float = 0.12
    search_time: float = 720.0
    search_time_sd: float = 70.0
    search_errors: float = 0.09
    high_slowing: float = 25.0
    low_slowing: float = 12.0
    slope: float = 200.0  # ms more slowing by the high-value colour per unit of alpha_high

    def draw(self, rng: np.random.Generator) -> Person:
        alpha_high = _around(rng, self.alpha_high, self.alpha_high_sd)
        # Centred on the population's mean rate, so that the slope leaves the mean slowing as it is set.
        mean_rate = _NORMAL.cdf(_NORMAL.inv_cdf(self.alpha_high) / np.hypot(1, self.alpha_high_sd))
        return Person(
            alpha_high,
            _around(rng, self.alpha_low, self.alpha_low_sd),
            LARGEST_BETA * _around(rng, self.beta / LARGEST_BETA, self.beta_sd),
            rng.normal(self.search_time, self.search_time_sd),
            self.high_slowing + self.slope * (alpha_high - mean_rate),
            self.low_slowing,
        )


def _around(rng: np.random.Generator, median: float, probit_sd: float) -> float:
    return _NORMAL.cdf(rng.normal(_NORMAL.inv_cdf(median), probit_sd))
