"""Catch-up saccades by joint thresholds on velocity and acceleration, after Krauzlis and Miles (1996)."""

import numpy as np
from numpy.typing import ArrayLike

from .kinematics import as_trace, running_median, runs, slope

PURSUIT_WINDOW = 200.0  # ms


def velocity_acceleration(
    time: ArrayLike, x: ArrayLike, y: ArrayLike, *, speed: float = 20, acceleration: float = 3000, window: float = 10
) -> np.ndarray:
    """The first and last sample of each saccade, as rows of indices.

    A saccade is a run of samples that depart by over `speed` deg/s from the ongoing pursuit (the running
    median of velocity), with an acceleration of over `acceleration` deg/s² somewhere in it. Both
    derivatives are taken over `window` ms. Give it gaze that has not been filtered.
    """
    trace = as_trace(time, x, y)
    stretches, reach = trace.stretches(), trace.samples(window / 2)
    velocity = trace.velocity(window)
    departure = [v - running_median(v, stretches, trace.samples(PURSUIT_WINDOW / 2)) for v in velocity]
    ax, ay = (slope(trace.time, v, stretches, reach) for v in velocity)
    found = runs(departure[0] ** 2 + departure[1] ** 2 > speed**2, trace.time, trace.interval)
    abrupt = np.concatenate([[0], np.cumsum(ax**2 + ay**2 > acceleration**2)])
    return found[abrupt[found[:, 1] + 1] > abrupt[found[:, 0]]]
