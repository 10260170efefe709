"""One simulated study of blanks in steady pursuit, for `oculab power`.

Trials are velocity traces in 10 ms steps, about as many independent samples as the 40 Hz filter leaves.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...stats import mean_estimate, t_test
from .fit import fit_participant
from .measures import CONDITION, Traces, blank_measures, trace_sums
from .model import Bar, Pursuer, respond
from .statistics import drop_and_bias, participant_correlation, vertical_table
from .variability import single_trials

# bias: the share of the model's vertical response to the bar's return. c_spread: the SD of log10 c.
EFFECTS = {"bias": 1.0, "anticipation": 0.3, "c_spread": 0.6}
TRIALS = 1200
PARTICIPANTS = 6

LOG_C, GAIN, LATENCY = 2.3, 0.95, 90.0
ANTICIPATION_SD, GAIN_SD, LATENCY_SD = 0.1, 0.05, 8.0
TRACKER_NOISE = 1.0
TIME = np.arange(0, 1501, 10.0)
# A sixth of the trials turn the bar without a blank, and are not analysed.
BARS = [Bar(expected_blank=400)] + [
    Bar(1500, 600, length, rotation, expected_blank=400) for length in (200, 400) for rotation in (0, 90)
]


def simulate_study(
    rng: np.random.Generator, participants: int, trials: int, effects: Mapping[str, float]
) -> tuple[dict[str, float], list[dict[str, Any]]]:
    """The p value of each group test, and each parameter's group mean with its 95% interval."""
    effects = {**EFFECTS, **effects}
    truth = {"log10 c": LOG_C, "anticipation": effects["anticipation"], "gain": GAIN, "latency": LATENCY}
    spread = [abs(effects["c_spread"]), ANTICIPATION_SD, GAIN_SD, LATENCY_SD]
    repeats = max(trials // (len(BARS) + 1), 1)
    conditions = [(bar.duration, bar.blank_start, bar.blank_duration, bool(bar.rotation)) for bar in BARS]
    design = pd.DataFrame([row for row in conditions for _ in range(repeats)], columns=CONDITION)
    design["attempt"] = design.index

    measured, fitted = [], []
    for participant in range(participants):
        log_c, *others = rng.normal(list(truth.values()), spread)
        traces = _traces(rng, Pursuer(10**log_c, *others), repeats, effects["bias"])
        measured.append(blank_measures(design, traces).assign(participant=participant))
        fitted.append(fit_participant(trace_sums(design, traces), intervals=False).tail(1))
    measures, fits = pd.concat(measured, ignore_index=True), pd.concat(fitted)
    fits["log10 c"] = np.log10(fits["c"])

    points = drop_and_bias(measures, vertical_table(measures))
    p_values = {
        "bias after the blank": t_test("", points.groupby("participant")["bias"].mean())["p"],
        "anticipation": t_test("", fits["anticipation"])["p"],
        "drop with bias": participant_correlation(points)["p"],
    }
    return p_values, [mean_estimate(name, true, fits[name]) for name, true in truth.items()]


def _traces(rng: np.random.Generator, pursuer: Pursuer, repeats: int, bias: float) -> Traces:
    responses = [respond(bar, pursuer, TIME) for bar in BARS]
    unblanked = responses[0].vy
    means = [response.vx + 1j * (unblanked + bias * (response.vy - unblanked)) for response in responses]
    velocity = np.vstack([single_trials(rng, TIME, mean, repeats) for mean in means])
    vx, vy = rng.normal([np.real(velocity), np.imag(velocity)], TRACKER_NOISE)
    return Traces(TIME, vx, vy, np.zeros(vx.shape, bool))
