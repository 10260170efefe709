"""Simulated studies for `oculab power`: experiment 1's design, drawn trial by trial and fitted as usual."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ...stats import line, mean_estimate, t_test
from .behaviour import latency_by_separation
from .fits import INFLUENCES, decompose, fit_time_bins, fit_weights, shared_bins
from .generative import LandingModel
from .inference import slopes
from .simulation import SEPARATIONS, draw_people, simulate_trials

EFFECTS: dict[str, float] = {
    name: getattr(LandingModel, name) for name in ("goal_at_200_ms", "goal_rise", "global_fall", "latency_per_degree")
}
TRIALS = 1200  # with a distractor, over both tasks
PARTICIPANTS = 8

_TESTS = {
    "task changes the landing": "w_goal",
    "goal weight changes with latency": "w_goal per ms",
    "global effect changes with separation": "w_global per deg",
    "latency changes with separation": "latency per deg",
}


def simulate_study(
    rng: np.random.Generator, participants: int, trials: int, effects: Mapping[str, float]
) -> tuple[dict[str, float], list[dict[str, Any]]]:
    """One study's p values, and its estimates of the population's means with their 95% intervals."""
    population = replace(LandingModel(), **effects)
    table = simulate_trials(rng, draw_people(rng, participants, population), trials)
    fits = fit_weights(table)
    influences = decompose(fits)
    course = shared_bins(decompose(fit_time_bins(table, overall=fits)), participants)
    each = {
        **dict(fits.groupby("participant")[["alpha", "beta"]].first().items()),
        **dict(influences.groupby("participant")[INFLUENCES].mean().items()),
        "w_global per deg": slopes(influences, "separation", "w_global"),
        "w_goal per ms": slopes(course, "latency", "w_goal", within=["separation"]),
        "latency per deg": slopes(latency_by_separation(table), "separation", "latency", within=["task"]),
    }
    estimates = [mean_estimate(name, true, each[name]) for name, true in _population_means(population).items()]
    return {test: float(t_test(name, each[name])["p"]) for test, name in _TESTS.items()}, estimates


@lru_cache(maxsize=64)
def _population_means(population: LandingModel) -> dict[str, float]:
    """The weights have no closed form over people and latencies, so they come from a large fixed sample."""
    rng, separation = np.random.default_rng(0), np.repeat(SEPARATIONS, 20).reshape(-1, 20)
    people = draw_people(rng, 3000, population).values()
    drawn = [person.influences(separation, person.latency(rng, separation)) for person in people]
    weights = pd.DataFrame(np.mean(drawn, axis=(0, 3)).T, columns=INFLUENCES)
    return {
        "alpha": population.alpha,
        "beta": population.beta,
        **weights.mean().to_dict(),
        "w_global per deg": line(SEPARATIONS, weights["w_global"])[0],
        "latency per deg": population.latency_per_degree,
    }
