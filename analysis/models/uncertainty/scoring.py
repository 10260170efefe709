"""Scores recorded fixations against each strategy. Arrays go in, and tidy tables come out."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.path import Path as Polygon

from . import outline as geometry
from .maps import Map
from .strategies import PREDICTED_FIXATIONS, Shape, View, predicted_fixations
from .viewer import MAPPED, intended

SHORTEST_DWELL = 50.0
SHORTEST_INFORMATIVE_DWELL = 100.0
ON_MARKER = 1.5
NEAR_SHAPE = 2.0

CENTROID = "local + centroid"
PAPERS_WEIGHT = 0.25
WEIGHTS = np.arange(13) / 20
BASELINES = ("random", "smart_random")
# Each way of predicting a fixation: a strategy, and the centroid weight that is taken off first.
PREDICTORS = [(strategy, 0.0) for strategy in MAPPED] + [(CENTROID, float(weight)) for weight in WEIGHTS[1:]]
PREDICTED = (*MAPPED, CENTROID, *BASELINES)
PEAK, CENTRE_OF_MASS = ["local_peak_x", "local_peak_y"], ["centroid_x", "centroid_y"]


class Viewing(NamedTuple):
    """One trial, in degrees: the shape as shown, the marker, and each fixation with its dwell time in ms."""

    outline: np.ndarray
    marker: np.ndarray
    fixations: np.ndarray
    dwells: np.ndarray


def score_viewings(viewings: Mapping[int, Viewing], rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """One person's trials, by their number. Positions come back from the shape's centre, marker to the right.

    `viewings` says which trials were excluded; `fixations` has those of the rest; `scores` each map's value
    at an exploring fixation and at both baselines; `predictions` each strategy's five fixations; and
    `errors` each exploring fixation's distance to the nearest of those.
    """
    viewings = {attempt: aligned(viewing) for attempt, viewing in viewings.items()}
    excluded = {attempt: exclusion(viewing) for attempt, viewing in viewings.items()}
    kept = {attempt: viewing for attempt, viewing in viewings.items() if not excluded[attempt]}
    exploring = [viewing.fixations[2:] for viewing in kept.values()]
    baseline = SmartRandom(exploring)
    columns: dict[str, list[dict]] = {name: [] for name in _COLUMNS}
    for index, (attempt, viewing) in enumerate(kept.items()):
        smart = baseline.draw(rng, np.full(len(exploring[index]) + PREDICTED_FIXATIONS, index))
        for name, part in _score_trial(rng, viewing, smart).items():
            size = len(next(iter(part.values())))
            columns[name].append({"attempt": np.full(size, attempt), **part})
    tables = {name: _joined(parts, _COLUMNS[name]) for name, parts in columns.items()}
    verdicts = pd.DataFrame({"attempt": list(excluded), "excluded": list(excluded.values())})
    return {"viewings": verdicts.astype({"attempt": int, "excluded": "str"}), **tables}


def exclusion(viewing: Viewing) -> str:
    """Why the trial does not run from the marker to the shape, or an empty text if it does."""
    outline, marker, fixations, _ = viewing
    if not len(fixations) or np.hypot(*(fixations[0] - marker)) > ON_MARKER:
        return "did not start at the marker"
    if len(fixations) < 2:
        return "did not leave the marker"
    edge = geometry.resampled(outline, 0.1)
    if np.hypot(*(edge - fixations[1]).T).min() > NEAR_SHAPE and not Polygon(edge).contains_point(fixations[1]):
        return "second fixation not near the shape"
    return ""


class SmartRandom:
    """Draws a person's own exploring fixations from their other trials."""

    def __init__(self, trials: Sequence[np.ndarray]) -> None:
        self._all = np.concatenate([np.empty((0, 2)), *trials])
        self._starts = np.cumsum([0, *map(len, trials)])

    def draw(self, rng: np.random.Generator, trial: np.ndarray) -> np.ndarray:
        """A fixation for each of these trial indices."""
        start, own = self._starts[trial], self._starts[trial + 1] - self._starts[trial]
        if (own == len(self._all)).any():
            return np.full((len(trial), 2), np.nan)
        picks = rng.integers(len(self._all) - own)
        return self._all[picks + own * (picks >= start)]


def score_positions(
    maps: Mapping[str, Map], centroid: np.ndarray, positions: np.ndarray, weights: np.ndarray = WEIGHTS[1:]
) -> np.ndarray:
    """The value at each position for each strategy, and then for local uncertainty with each weight."""
    aims = intended(positions, centroid, weights.reshape(-1, *[1] * positions.ndim))
    return np.array([*(maps[strategy].score(positions) for strategy in MAPPED), *maps["local"].score(aims)])


def aligned(viewing: Viewing) -> Viewing:
    """From the shape's centre, with the marker on the right, and without fixations under 50 ms."""
    outline, marker = geometry.checked(viewing.outline), np.asarray(viewing.marker, dtype=float)
    fixations, dwells = np.reshape(viewing.fixations, (-1, 2)), np.asarray(viewing.dwells, dtype=float)
    middle = geometry.centre(outline)
    mirror = np.array([1 if marker[0] >= middle[0] else -1, 1])
    real = (dwells >= SHORTEST_DWELL) & np.isfinite(fixations).all(axis=1)
    outline, marker, fixations = ((points - middle) * mirror for points in (outline, marker, fixations[real]))
    return Viewing(outline, marker, fixations, dwells[real])


def _score_trial(rng: np.random.Generator, viewing: Viewing, smart: np.ndarray) -> dict[str, dict]:
    outline, marker, fixations, dwells = viewing
    shape, order = Shape(outline), np.arange(len(fixations))
    random = shape.random_fixations(rng, len(smart))

    view, scores, peaks = shape.seen_from(fixations[0]), [], np.full(fixations.shape, np.nan)
    for index in order[1:]:
        if index >= 2:
            positions = np.array([fixations[index], random[index - 2], smart[index - 2]])
            maps = maps_of(view)
            scores.append(score_positions(maps, shape.centroid, positions))
            peaks[index] = maps["local"].peak()
        if dwells[index] > SHORTEST_INFORMATIVE_DWELL and index < order[-1]:
            view = view.after(fixations[index])
    values = np.reshape(scores, (-1, 3))

    start = shape.seen_from(marker)
    paths = [predicted_fixations(start, strategy) for strategy in MAPPED]
    paths += [predicted_fixations(start, "local", PAPERS_WEIGHT)]
    predicted = np.array([*paths, random[-PREDICTED_FIXATIONS:], smart[-PREDICTED_FIXATIONS:]])
    errors = np.linalg.norm(fixations[2:, None, None] - predicted, axis=-1).min(axis=-1)

    strategies, weights = zip(*PREDICTORS)
    return {
        "fixations": {
            "fixation": order,
            "role": np.array(["preview", "localising", "exploring"])[np.minimum(order, 2)],
            "x": fixations[:, 0],
            "y": fixations[:, 1],
            "dwell": dwells,
            "amplitude": _steps(fixations),
            "outside": ~Polygon(outline).contains_points(fixations),
            **dict(zip(PEAK, peaks.T)),
            **dict(zip(CENTRE_OF_MASS, np.tile(shape.centroid, (len(order), 1)).T)),
        },
        "scores": {
            "fixation": np.repeat(order[2:], len(PREDICTORS)),
            "strategy": np.tile(strategies, len(scores)),
            "weight": np.tile(weights, len(scores)),
            **dict(zip(["fixated", *BASELINES], values.T)),
        },
        "predictions": {
            "strategy": np.repeat(PREDICTED, PREDICTED_FIXATIONS),
            "order": np.tile(np.arange(PREDICTED_FIXATIONS) + 1, len(PREDICTED)),
            "x": predicted[..., 0].ravel(),
            "y": predicted[..., 1].ravel(),
            "amplitude": np.concatenate([_steps(path) for path in predicted]),
        },
        "errors": {
            "fixation": np.repeat(order[2:], len(PREDICTED)),
            "strategy": np.tile(PREDICTED, len(errors)),
            "error": errors.ravel(),
        },
    }


def maps_of(view: View) -> dict[str, Map]:
    return {strategy: view.map(strategy) for strategy in MAPPED}


def _steps(path: np.ndarray) -> np.ndarray:
    """The length of the saccade to each fixation; the first has none."""
    return np.append(np.nan, np.hypot(*np.diff(path, axis=0).T))


def _joined(parts: list[dict], types: Mapping[str, object]) -> pd.DataFrame:
    types = {"attempt": int, **types}
    columns = {name: np.concatenate([part[name] for part in parts] or [[]]) for name in types}
    return pd.DataFrame(columns).astype(types)


_PLACE = {"x": float, "y": float}
_COLUMNS = {
    "fixations": {
        "fixation": int,
        "role": "str",
        **_PLACE,
        "dwell": float,
        "amplitude": float,
        "outside": bool,
        **dict.fromkeys(PEAK + CENTRE_OF_MASS, float),
    },
    "scores": {"fixation": int, "strategy": "str", **dict.fromkeys(["weight", "fixated", *BASELINES], float)},
    "predictions": {"strategy": "str", "order": int, **_PLACE, "amplitude": float},
    "errors": {"fixation": int, "strategy": "str", "error": float},
}
