"""Whole studies simulated at trial level, for `oculab power`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...report import TooLittleData
from ...stats import mean_estimate
from . import behaviour
from .fit import fit_qlearning
from .generative import OPTIONS, Person, Population, simulate_choices
from .group_tests import capture_and_learning, condition_tests, spearman

# Slowing by each colour in ms, and the ms of high-value slowing that a unit of alpha_high adds.
EFFECTS: dict[str, float] = {name: getattr(Population, name) for name in ("high_slowing", "low_slowing", "slope")}
TRIALS = 300  # Of learning. Search trials keep the paper's proportion.
PARTICIPANTS = 20
SEARCH_SHARES = {"high": 0.1, "low": 0.1, "none": 0.2}


def simulate_learning(rng: np.random.Generator, people: list[Person], trials: int) -> pd.DataFrame:
    """A table of choices, with the three pairs equally often and in random order."""
    better = 2 * rng.permuted(np.tile(np.arange(trials) % 3, (len(people), 1)), axis=1)
    learners = np.array([person[:3] for person in people])
    took_better, rewards = simulate_choices(rng, learners, np.stack([better, better + 1], axis=-1))
    letters = np.array(list(OPTIONS))
    return pd.DataFrame(
        {
            "participant": np.arange(len(people)).repeat(trials),
            "chosen": letters[better + ~took_better].ravel(),
            "unchosen": letters[better + took_better].ravel(),
            "reward": rewards.ravel().astype(int),
        }
    )


def simulate_search(rng: np.random.Generator, people: list[Person], trials: int, errors: float) -> pd.DataFrame:
    """The search trials that go with this many learning trials."""
    counts = {distractor: max(1, round(trials * share)) for distractor, share in SEARCH_SHARES.items()}
    times = np.concatenate([person.search_times(rng, *cell) for person in people for cell in counts.items()])
    return pd.DataFrame(
        {
            "participant": np.arange(len(people)).repeat(sum(counts.values())),
            "distractor": np.tile(np.repeat(list(counts), list(counts.values())), len(people)),
            "rt": times,
            "correct": rng.random(len(times)) >= errors,
        }
    )


def simulate_study(
    rng: np.random.Generator, participants: int, trials: int, effects: Mapping[str, float]
) -> tuple[dict[str, float], list[dict]]:
    """The p values of one study's main tests, and its estimates. The fit is the paper's main one, on AB only."""
    population = Population(**effects)
    people = [population.draw(rng) for _ in range(participants)]
    learning = simulate_learning(rng, people, trials)
    search = simulate_search(rng, people, trials, population.search_errors)
    excluded = behaviour.chance_levels(learning, search).query("at_chance").participant
    learning, search = (table[~table.participant.isin(excluded)] for table in (learning, search))
    times = behaviour.search_times(search)
    (anova, trend), slowing = condition_tests(times)[0].p, times.sub(times.none, axis=0).dropna()
    p_values = {"distractor ANOVA": anova, "linear trend": trend}
    estimates = [
        mean_estimate(f"{value}_slowing", getattr(population, f"{value}_slowing"), slowing[value])
        for value in ("high", "low")
    ]
    relations = {
        "alpha_high and slowing": ("alpha_high", "slowing_high", "alpha_low"),
        "difference of rates and of slowing": ("alpha_difference", "slowing_difference"),
    }
    try:
        # A short run: its Monte Carlo error is small beside the differences between studies.
        on_ab = learning[learning.chosen.isin(["A", "B"])]
        fit = fit_qlearning(on_ab, draws=400, chains=2, persist=False, seed=int(rng.integers(2**31)), cores=1)
    except TooLittleData:
        return p_values | dict.fromkeys(relations, np.nan), estimates
    related = capture_and_learning(fit, times, behaviour.pair_accuracy(learning), "median")
    p_values |= {name: spearman(related, *columns)["p"] for name, columns in relations.items()}
    estimates += [
        {"parameter": name, "true": getattr(population, name), "estimate": median, "low": low, "high": high}
        for name, median, low, high in fit.group[["parameter", "median", "low", "high"]].to_numpy()
    ]
    return p_values, estimates
