"""Simulated studies for `oculab power`, at the level of fixations.

Maps are the slow part, so a viewer with the given effects makes a bank of them once. Each study then
draws its trials from the bank, lands fresh fixations on their maps, and scores those as the analysis does.
"""

from collections.abc import Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from ...report import TooLittleData
from . import roc
from .bias import FEWEST_FIXATIONS, centroid_weight
from .maps import Map
from .roc import PAPERS_PREDICTORS
from .scoring import PAPERS_WEIGHT, SmartRandom, maps_of, score_positions
from .silhouettes import random_shape
from .strategies import Shape
from .viewer import Viewer

EFFECTS = {"adherence": 0.5, "centroid_weight": 0.25}
TRIALS = 500
PARTICIPANTS = 4

BANK = 200
EXPLORING_FIXATIONS = 3
MARKER = (10.0, 0.0)


def simulate_study(
    rng: np.random.Generator, participants: int, trials: int, effects: Mapping[str, float]
) -> tuple[dict[str, float], list[dict[str, Any]]]:
    """People who follow local uncertainty on a share `adherence` of fixations, with a `centroid_weight`.

    Gives the group tests' p values, and the first participant's fitted weight.
    """
    if trials * EXPLORING_FIXATIONS < FEWEST_FIXATIONS:
        raise TooLittleData(f"a participant needs {FEWEST_FIXATIONS // EXPLORING_FIXATIONS} trials or more")
    viewer = Viewer("local", **{**EFFECTS, **effects})
    bank = _bank(viewer)
    trial = np.repeat(np.arange(trials), EXPLORING_FIXATIONS)
    # For each participant and fixation: its moment in the bank.
    moments = rng.integers(BANK, size=(participants, trials))[:, trial] * EXPLORING_FIXATIONS
    moments += np.tile(np.arange(EXPLORING_FIXATIONS), trials)
    order = moments.argsort(axis=None, kind="stable")
    used, starts = np.unique(moments.flat[order], return_index=True)
    occasions = [(bank[moment], rows) for moment, rows in zip(used, np.split(order, starts[1:]))]

    fixated = np.empty((moments.size, 2))
    for (shape, _, peak), rows in occasions:
        fixated[rows] = viewer.landings(rng, shape, peak, len(rows))
    people = fixated.reshape(participants, trials, EXPLORING_FIXATIONS, 2)
    smart = np.concatenate([SmartRandom(list(person)).draw(rng, trial) for person in people])

    scores = np.empty((len(PAPERS_PREDICTORS), 2, moments.size))
    for (shape, maps, _), rows in occasions:
        positions = np.array([fixated[rows], smart[rows]])
        scores[..., rows] = score_positions(maps, shape.centroid, positions, np.array([PAPERS_WEIGHT]))
    areas = [
        {key: roc.roc_area(*values) for key, values in zip(PAPERS_PREDICTORS, person)}
        for person in np.split(scores, participants, axis=-1)
    ]
    p_values = {test["test"]: float(test["p"]) for test in roc.group_tests(areas)}
    if viewer.adherence == 0:  # No fixation carries a weight to recover.
        return p_values, []

    first = [bank[moment] for moment in moments[0]]
    peaks, centroids = np.array([(peak, shape.centroid) for shape, _, peak in first]).swapaxes(0, 1)
    weight = centroid_weight(fixated[: len(trial)], peaks, centroids, roc.resamples(rng, trial))
    row = {"parameter": "centroid_weight", "true": viewer.centroid_weight}
    return p_values, [row | dict(zip(["estimate", "low", "high"], roc.interval(weight)))]


@lru_cache(maxsize=1)
def _bank(viewer: Viewer) -> list[tuple[Shape, dict[str, Map], np.ndarray]]:
    """The moment before each exploring fixation of each trial: the shape, its maps and the local peak."""
    rng, bank = np.random.default_rng(0), []
    for _ in range(BANK):
        outline = random_shape(rng)
        view = Shape(outline).seen_from(MARKER)
        shape = Shape(outline)  # The one that is kept never builds the global maps' large tables.
        for fixation in islice(viewer.scan(rng, shape, MARKER), EXPLORING_FIXATIONS):
            view = view.after(fixation)
            maps = maps_of(view)
            bank.append((shape, maps, maps["local"].peak()))
    return bank
