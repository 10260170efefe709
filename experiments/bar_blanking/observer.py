"""A participant who pursues as the paper's Bayesian model says, and catches up with saccades."""

from functools import lru_cache
from typing import Any

import numpy as np

from ...analysis.models.pursuit.model import Bar, Pursuer, respond
from ...analysis.models.pursuit.variability import single_trials
from ...runner.engine.trial import Trial
from ...runner.observers import GeneralObserver, View
from ...runner.schedule import Schedule

TOLERATED_ERROR = (0.6, 1.2)  # deg; drawn for each trial
SACCADE_DELAY = (90, 220)  # ms; drawn for each saccade
FIRST_SACCADE, REFRACTORY_TIME = 150, 100  # ms
SACCADE_GAIN_SD = 0.1
STOPPING_TIME = 200  # ms


class PursuitObserver(GeneralObserver):
    """The options are the population's means. `c_spread` is the SD of log10 c between participants."""

    def __init__(
        self,
        rng: np.random.Generator,
        c: float = 200.0,
        c_spread: float = 0.5,
        anticipation: float = 0.3,
        gain: float = 0.95,
        latency: float = 85.0,
        lapses: float = 0.08,
    ) -> None:
        super().__init__(rng, lapses=lapses)
        if not c > 0:
            raise ValueError("c must be above 0")
        self.pursuer = Pursuer(
            c * 10 ** rng.normal(0, c_spread),
            anticipation * rng.lognormal(0, 0.2),
            gain * rng.normal(1, 0.03),
            latency * rng.normal(1, 0.06),
        )

    def describe(self) -> dict[str, Any]:
        return self.pursuer._asdict() | {"lapses": self.lapses}

    def before_trial(self, trial: Trial, schedule: Schedule) -> None:
        super().before_trial(trial, schedule)
        values, block = trial.scope, schedule.block
        longest_blank = max((block.values | planned)["blank_duration"] for planned in block.trials)
        sign = 1 if values["direction"] == "right" else -1
        bar = Bar(
            values["duration"],
            values["before_blank"],
            values["in_blank"],
            values["rotation"],
            values["tilt"],
            1000 * sign * values["speed"],
            longest_blank,
        )
        time, mean_velocity = _mean_pursuit(bar, self.pursuer)
        self._velocity = single_trials(self.rng, time, mean_velocity, 1)[0]
        self._velocity[-STOPPING_TIME // 2 :] *= np.linspace(1, 0, STOPPING_TIME // 2)
        # What the bar gains on smooth pursuit alone, where the bar can be seen.
        self._lead = (bar.speed * time - self._velocity.cumsum()) / 1000 - sign * values["step"]
        in_blank = (time >= bar.blank_start) & (time < bar.blank_start + bar.blank_duration)
        self._seen = (time >= FIRST_SACCADE) & (time < bar.duration) & ~in_blank

    def see(self, view: View) -> None:
        if view.state == "motion":
            self.eye.pursue(view.time, self._velocity)
            self._catch_up(view.time)
            if self.lapse == "blink":
                self.eye.blink(view.time + self.rng.uniform(0, view.values["duration"]))
        elif view.state == "end":
            self.eye.cancel()
            self.eye.pursue(view.time, [])
        elif view.state == "fixate" or self.lapse != "blink":
            super().see(view)

    def _catch_up(self, onset: float) -> None:
        """Whenever the eye is seen to be too far from the bar's centre, a saccade soon makes up for it."""
        error, tolerated = self._lead - self.eye.position, self.rng.uniform(*TOLERATED_ERROR)
        ready = 0
        while len(due := np.flatnonzero((self._seen & (np.abs(error) > tolerated))[ready:])):
            noticed = ready + int(due[0])
            start = noticed + int(self.rng.integers(*SACCADE_DELAY))
            jump = error[noticed] * self.rng.normal(1, SACCADE_GAIN_SD)
            self.eye.saccade(onset + start, lambda jump=complex(jump): self.eye.position + jump)
            error, ready = error - jump, start + REFRACTORY_TIME


@lru_cache(maxsize=256)
def _mean_pursuit(bar: Bar, pursuer: Pursuer) -> tuple[np.ndarray, np.ndarray]:
    """Times and velocities. A session has few conditions, so it need not wait for Numba."""
    response = respond(bar, pursuer, np.arange(bar.duration + STOPPING_TIME), compiled=False)
    return response.time, response.vx + 1j * response.vy
