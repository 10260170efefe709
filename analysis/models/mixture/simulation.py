"""Whole studies drawn at the level of trials, and the weights that a fit to them should give back."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from .fits import WEIGHTS
from .generative import REFERENCE_CONTRAST, LandingModel
from .trials import TASKS

SEPARATIONS = (15, 30, 45, 60, 75)


def simulate_trials(
    rng: np.random.Generator,
    people: Mapping[str, LandingModel],
    trials: int,
    separations: Sequence[float] = SEPARATIONS,
    contrasts: Sequence[float] = (REFERENCE_CONTRAST,),
) -> pd.DataFrame:
    """`trials` for each person, spread evenly over the cells. `true_w_...` are each trial's weights."""
    cell = np.arange(trials)
    task = np.array(TASKS)[cell % 2]
    separation = np.array(separations, float)[cell // 2 % len(separations)]
    contrast = np.array(contrasts, float)[cell // (2 * len(separations)) % len(contrasts)]
    tables = []
    for name, person in people.items():
        latency = person.latency(rng, separation, contrast)
        columns = {"participant": name, "task": task, "separation": separation, "contrast": contrast}
        columns |= {"latency": latency, "landing": person.landing(rng, task, separation, latency)}
        truth = zip(WEIGHTS, person.weights(task, separation, latency))
        tables.append(pd.DataFrame(columns | {f"true_{weight}": values for weight, values in truth}))
    return pd.concat(tables, ignore_index=True)


def draw_people(
    rng: np.random.Generator, participants: int, population: LandingModel | None = None
) -> dict[str, LandingModel]:
    population = population or LandingModel()
    return {f"{number + 1:02}": population.draw_participant(rng) for number in range(participants)}
