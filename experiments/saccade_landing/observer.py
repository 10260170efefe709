"""A participant whose saccades land as the paper's mixture model says."""

from cmath import phase, rect
from dataclasses import asdict
from math import radians
from typing import Any

import numpy as np

from ...analysis.models.mixture.generative import LandingModel
from ...runner.engine.ways import Way
from ...runner.observers import GeneralObserver, View

REPORT_ERROR = 2.0  # deg
SHORT_SACCADES = 0.01


class LandingObserver(GeneralObserver):
    def __init__(self, rng: np.random.Generator, lapses: float = 0.08, **population: float) -> None:
        super().__init__(rng, lapses=lapses)
        self.model = LandingModel(**population).draw_participant(rng)

    def describe(self) -> dict[str, Any]:
        return asdict(self.model) | {"lapses": self.lapses}

    def make_saccade(self, view: View) -> None:
        rng, values, target = self.rng, view.values, view.with_role("target")[0].at
        latency = float(self.model.latency(rng, values["separation"], values["contrast"]))
        landing = float(self.model.landing(rng, values["task"], values["separation"], latency))
        gain = rng.uniform(0.25, 0.45) if rng.random() < SHORT_SACCADES else rng.normal(0.95, 0.06)
        direction = phase(target) + radians(values["side"] * landing)
        self.look_at(view.time + self.lapsed(latency), rect(gain * abs(target), direction), scatter=0)

    def answer(self, view: View, ways: list[Way], since: float) -> None:
        values = view.values
        goal = values["angle"] + (values["side"] * values["separation"] / 2 if values["task"] == "STM" else 0)
        pointed = rect(7, radians(self.rng.normal(goal, REPORT_ERROR)))
        time = since + 300 + self.rng.gamma(4, 100)
        self.move(time - 150, pointed)
        self.click(time, pointed)
