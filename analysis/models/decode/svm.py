"""scikit-learn's linear SVM on z-scored features: one class against the rest, squared hinge, C = 1."""

import warnings
from typing import Any

import numpy as np

from .classifiers import conditioned, safe_sd
from .design import members

# When a forecast of leaving a trial out is too close to call. A stress test checks these against refitting all.
_MOST_LEVERAGE = 0.2
_FORECAST_ERROR = 0.25
_SOLVER_ERROR = 0.002
_CONTENDING = 3  # A class contends if its forecast is within this many errors of the best.


def svm(features: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each trial's prediction from the trials outside its fold, called like the other classifiers."""
    x, groups, predicted = conditioned(features), members(folds), np.empty_like(labels)
    for row, labelling in enumerate(labels):
        contenders = np.ones((len(x), labelling.max() + 1), bool)
        if len(groups) == len(x):
            contenders = _forecast_leaving_one_out(x, labelling)
        for held_out in groups:
            predicted[row, held_out] = _refit(x, labelling, held_out, np.flatnonzero(contenders[held_out[0]]))
    return predicted


def support_vector_share(features: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The share of trials on or inside a margin: of any class's machine, and on average a machine."""
    x = conditioned(features)
    _, decisions, sides = _fit_all(x - x.mean(axis=0), labels)
    supports = sides * decisions <= 1
    return float(supports.any(axis=1).mean()), float(supports.mean())


def _fit(x: np.ndarray, labels: np.ndarray) -> Any:
    from sklearn import config_context
    from sklearn.svm import LinearSVC

    with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
        warnings.filterwarnings("ignore", "The number of unique classes")
        return LinearSVC(dual=False, random_state=0).fit(x, labels)


def _refit(x: np.ndarray, labels: np.ndarray, held_out: np.ndarray, contenders: np.ndarray) -> np.ndarray:
    """The best of these classes. Each has a machine of its own, so the others can be merged into one, -1."""
    if len(contenders) == 1:
        return contenders
    training, known = np.delete(x, held_out, axis=0), np.delete(labels, held_out)
    if known.min() == known.max():
        return known[:1]
    centre, sd = training.mean(axis=0), safe_sd(training.var(axis=0))
    machine = _fit((training - centre) / sd, np.where(np.isin(known, contenders), known, -1))
    decisions = _decisions(machine, (x[held_out] - centre) / sd)
    return machine.classes_[np.where(machine.classes_ < 0, -np.inf, decisions).argmax(axis=1)]


def _decisions(machine: Any, z: np.ndarray) -> np.ndarray:
    decisions = z @ machine.coef_.T + machine.intercept_
    return np.hstack([-decisions, decisions]) if decisions.shape[1] == 1 else decisions


def _fit_all(z: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The classes, each class's decision on each trial, and the side (1 or -1) on which it should be."""
    machine = _fit(z, labels)
    return machine.classes_, _decisions(machine, z), np.where(labels[:, None] == machine.classes_, 1, -1)


def _forecast_leaving_one_out(x: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each trial, from one fit, the classes that may win without it. Where the call is clear, there is one.

    A machine is a ridge regression on its support vectors. While they stay the same, leaving one out
    moves its decision by a known amount, which follows from its leverage.
    """
    z = x - x.mean(axis=0)
    classes, decisions, sides = _fit_all(z, labels)
    points, supports = np.column_stack([z, np.ones(len(z))]), sides * decisions < 1
    leverage, penalty_weight = np.empty_like(decisions), 0.0
    for place, support in enumerate(supports.T):
        inverse = np.linalg.inv(points[support].T @ points[support] + np.eye(points.shape[1]) / 2)
        leverage[:, place] = (points @ inverse * points).sum(axis=1)
        penalty_weight = max(penalty_weight, np.linalg.eigvalsh(inverse)[-1] / 2)
    leverage *= supports
    shift = (decisions - sides) * leverage / (1 - leverage)
    second, best = np.sort(decisions + shift, axis=1)[:, -2:].T
    # Leaving a trial out also changes the z-scores, which matters as far as the penalty does.
    rescaling = (points**2).sum(axis=1) / len(z) * penalty_weight * (1 + abs(best) + abs(second))
    # Another support vector may drop out too, and the more leverage it has, the further the decision moves.
    slack = _FORECAST_ERROR + leverage.max(axis=0) / (1 - leverage.max(axis=0))
    error = (slack * abs(shift)).max(axis=1) + _FORECAST_ERROR * rescaling + _SOLVER_ERROR
    behind, influential = best[:, None] - decisions - shift, leverage > _MOST_LEVERAGE
    doubtful = (best - second < error) | influential.any(axis=1)
    contenders = np.zeros((len(x), labels.max() + 1), bool)
    near = (behind <= np.maximum(_CONTENDING * error, best - second)[:, None] + _SOLVER_ERROR) | influential
    contenders[:, classes] = np.where(
        doubtful[:, None], near, np.arange(len(classes)) == behind.argmin(axis=1)[:, None]
    )
    # Nothing is forecast for an outlier, or for the only trial of its class.
    contenders[((z**2).max(axis=1) > _MOST_LEVERAGE * len(z)) | (np.bincount(labels)[labels] == 1)] = True
    return contenders
