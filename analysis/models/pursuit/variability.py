"""How single trials scatter around the model's response, for the simulated observer and for power."""

import numpy as np

GAIN_SD = 0.04
LATENCY_SD = 6.0
WANDER, WANDER_TIME = 0.4, 60.0


def single_trials(
    rng: np.random.Generator, time: np.ndarray, velocity: np.ndarray, trials: int, wander: float = WANDER
) -> np.ndarray:
    """Trials by time, as vx + i vy like `velocity`: each with its own gain and latency, and a slow wander.

    `wander` is the SD (deg/s) on each axis of noise whose correlation fades in 60 ms.
    """
    delays, gains = rng.normal(0, LATENCY_SD, (trials, 1)), rng.normal(1, GAIN_SD, (trials, 1))
    kept = np.exp(-(time[1] - time[0]) / WANDER_TIME)
    kicks = rng.standard_normal((trials, len(time), 2)).view(complex)[..., 0]
    kicks[:, 1:] *= np.sqrt(1 - kept**2)
    for lag in 2 ** np.arange(len(time).bit_length()):  # A first-order filter, by doubling: SciPy is slow to load.
        kicks[:, lag:] += kept**lag * kicks[:, :-lag]
    return gains * np.interp(time - delays, time, velocity) + wander * kicks
