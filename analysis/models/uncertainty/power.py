"""Simulated studies for `oculab power`, at the level of fixations.

Maps are the slow part, so a viewer with the given effects makes a bank of them once, on the design's shapes and
markers. Each study then draws its trials from the bank, lands fresh fixations on their maps, and scores those as the
analysis does.
"""

from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...errors import DataError
from ...report import TooLittleData
from ..contract import SimulatedStudy
from ..design import Design, PlannedTrial
from ..tracking import GAIN_SD, OFFSET_SD
from . import outline as geometry
from . import roc
from .bias import FEWEST_FIXATIONS, centroid_weight
from .claims import Person, group_tests
from .contour import contour_points, fit_choices, padded
from .maps import Map
from .predictors import MAPPED, PAPERS_PREDICTORS, PAPERS_WEIGHT, Pooling
from .scoring import SmartRandom, contour_ranks, maps_of, score_positions
from .setting import study_time
from .silhouettes import random_shape
from .strategies import Shape
from .viewer import Viewer

BANK = 600  # Exploring fixations.
_TRIALS_A_CALIBRATION = 100
_FEWEST_SHAPES = 40
_FIRST_SACCADE, _SACCADE_INTERVAL, _SELF_PACED, _LONGEST = 180.0, 290.0, 2000.0, 10_000.0  # ms
_CONCENTRATION = 12.0  # Of the beta distributions from which people's adherence and weight come.


class _Setting(NamedTuple):
    marker: tuple[float, float]
    """From the shape's centre."""
    size: float
    fixations: int


class _Moment(NamedTuple):
    """Just before an exploring fixation. All but `target` is as the analysis sees it, from measured gaze."""

    shape: Shape
    target: np.ndarray
    maps: dict[str, Map]


class _Bank(NamedTuple):
    """Its arrays have a row for each moment, but `contours`, which has one for each shape."""

    moments: list[_Moment]
    shape: np.ndarray
    contours: np.ndarray
    before: np.ndarray
    ranks: np.ndarray
    places: np.ndarray
    """The local map's peak, the edge nearest to it, and the centroid."""


class _Scan(NamedTuple):
    """One person's exploring fixations."""

    moments: np.ndarray
    """Each one's place in the bank."""
    positions: np.ndarray
    """The measured ones, and then their smart-random baselines."""
    resamples: np.ndarray


def simulate_study(
    rng: np.random.Generator, design: Design, participants: int, trials: int, viewer: Viewer, pooling: Pooling
) -> SimulatedStudy:
    """People who differ around `viewer`. Gives the group tests' p values, and the first participant's fitted weight."""
    bank = _bank(_settings(design), viewer, pooling)
    viewers = [_someone_like(rng, viewer) for _ in range(participants)]
    scans = [_scan(rng, bank, one, trials, roc.BOOTSTRAPS if one is viewers[0] else 0) for one in viewers]
    people = [_person(bank, scan, scores) for scan, scores in zip(scans, _scores(bank, scans))]
    p_values = {test["test"]: float(test["p"]) for test in group_tests(people)}
    if viewer.adherence == 0 or people[0].weight is None:  # No fixation carries a weight to recover.
        return SimulatedStudy(p_values, [])
    row = {"parameter": "centroid_weight", "true": viewers[0].centroid_weight}
    return SimulatedStudy(p_values, [row | dict(zip(["estimate", "low", "high"], roc.interval(people[0].weight)))])


def _someone_like(rng: np.random.Generator, viewer: Viewer) -> Viewer:
    def around(mean: float) -> float:
        return rng.beta(_CONCENTRATION * mean, _CONCENTRATION * (1 - mean)) if 0 < mean < 1 else mean

    return replace(viewer, adherence=around(viewer.adherence), centroid_weight=around(viewer.centroid_weight))


def _scan(rng: np.random.Generator, bank: _Bank, viewer: Viewer, trials: int, bootstraps: int) -> _Scan:
    shapes, starts = rng.integers(len(bank.contours), size=trials), np.flatnonzero(np.diff(bank.shape, prepend=-1))
    counts = np.bincount(bank.shape)[shapes]
    trial = np.repeat(np.arange(trials), counts)
    if len(trial) < FEWEST_FIXATIONS:
        raise TooLittleData(f"a participant needs {FEWEST_FIXATIONS} exploring fixations, and so more trials")
    moments = starts[shapes][trial] + np.arange(len(trial)) - (counts.cumsum() - counts)[trial]
    fixated, targets = np.empty((len(trial), 2)), np.array([moment.target for moment in bank.moments])[moments]
    for shape, rows in _occasions(shapes[trial]):
        fixated[rows] = viewer.landings(rng, bank.moments[starts[shape]].shape, targets[rows])
    # Drawn anew: the few offsets in the bank would bias every simulated person alike.
    gains, offsets = rng.normal(1, GAIN_SD, (trials, 2)), rng.normal(0, OFFSET_SD, (trials, 2))
    fixated = gains[trial // _TRIALS_A_CALIBRATION] * fixated + offsets[trial]
    sizes = np.array([bank.moments[start].shape.diagonal for start in starts])[shapes]
    smart = SmartRandom(np.split(fixated, counts.cumsum()[:-1]), sizes).draw(rng, trial)
    return _Scan(moments, np.array([fixated, smart]), roc.resamples(rng, trial, bootstraps))


def _occasions(numbers: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Each number that occurs, and where."""
    order = numbers.argsort(kind="stable")
    used, firsts = np.unique(numbers[order], return_index=True)
    return list(zip(used.tolist(), np.split(order, firsts[1:])))


def _scores(bank: _Bank, scans: list[_Scan]) -> list[np.ndarray]:
    """For each scan, each predictor's score of its positions. A map scores all people's in one call."""
    moments, positions = np.hstack([scan.moments for scan in scans]), np.hstack([scan.positions for scan in scans])
    scores = np.empty((len(PAPERS_PREDICTORS), 2, len(moments)))
    for moment, rows in _occasions(moments):
        shape, _, maps = bank.moments[moment]
        scores[..., rows] = score_positions(maps, shape.centroid, positions[:, rows], [PAPERS_WEIGHT])
    return np.split(scores, np.cumsum([len(scan.moments) for scan in scans])[:-1], axis=-1)


def _person(bank: _Bank, scan: _Scan, scores: np.ndarray) -> Person:
    moments, fixated = scan.moments, scan.positions[0]
    peaks, edges, centroids = bank.places[moments].swapaxes(0, 1)
    choices = fit_choices((fixated - centroids) @ [1, 1j], bank.contours, bank.shape[moments], bank.before[moments])
    along = [choices.areas(ranks).mean(keepdims=True) for ranks in bank.ranks[moments].swapaxes(0, 1)]
    areas = {
        "smart_random": {key: roc.roc_area(*values) for key, values in zip(PAPERS_PREDICTORS, scores)},
        "contour": {(strategy, 0.0): area for strategy, area in zip(MAPPED, along)},
    }
    return Person(areas, {}, centroid_weight(fixated, peaks, edges, centroids, scan.resamples))


@lru_cache(maxsize=1)
def _settings(design: Design) -> tuple[_Setting, ...]:
    """Those of enough of the design's trials to fill the bank, with each setting as frequent as it is there."""
    picks = np.random.default_rng(0).permutation(len(design.trials))[:BANK]
    settings = sorted(_setting(design, design.trials[pick]) for pick in picks)
    count = max(_FEWEST_SHAPES, round(BANK / np.mean([setting.fixations for setting in settings])))
    return tuple(settings[int((step + 0.5) * len(settings) / count)] for step in range(count))


def _setting(design: Design, trial: PlannedTrial) -> _Setting:
    size = trial.values.get("shape_size", design.description.parameters.get("shape_size"))
    if size is None:
        raise DataError("Power needs the shape's diagonal as a parameter or factor called shape_size.")
    marker = trial.arrangement.stimuli["marker"].at - trial.arrangement.stimuli["shape"].at
    time = study_time(design.description.phases[trial.phase], trial.arrangement)
    time = _SELF_PACED if time == np.inf else min(time, _LONGEST)
    across, up = sorted([abs(marker.real), abs(marker.imag)], reverse=True)  # As the analysis turns each trial.
    return _Setting((across, up), size, max(1, int((time - _FIRST_SACCADE) / _SACCADE_INTERVAL)))


@lru_cache(maxsize=1)
def _bank(settings: tuple[_Setting, ...], viewer: Viewer, pooling: Pooling) -> _Bank:
    rng, moments, contours, before, ranks, places = np.random.default_rng(0), [], [], [], [], []
    for marker, size, fixations in settings:
        outline, offset = geometry.scaled(random_shape(rng), size), rng.normal(0, OFFSET_SD, 2)
        shape = Shape(outline, pooling)  # The one that is kept never builds the global maps' large tables.
        true, measured = shape.seen_from(marker), Shape(outline, pooling).seen_from(marker)
        contour = contour_points(outline)
        contours.append((contour - shape.centroid) @ [1, 1j])
        for fixation in islice(viewer.scan(rng, shape, marker), fixations):
            true, measured = true.after(fixation), measured.after(fixation + offset)
            maps = maps_of(measured)
            peak = maps["local"].peak()
            moments.append(_Moment(shape, true.map("local").peak(), maps))
            before.append((measured.fixations[1:] - shape.centroid) @ [1, 1j])
            ranks.append(contour_ranks(maps, contour))
            places.append([peak, shape.nearest_edge(peak), shape.centroid])
    shapes = np.repeat(np.arange(len(settings)), [setting.fixations for setting in settings])
    return _Bank(moments, shapes, np.array(contours), padded(before), np.array(ranks), np.array(places))
