"""A participant who explores each shape by one of the paper's strategies."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ...analysis.models.uncertainty.viewer import Viewer
from ...runner.engine.trial import Trial
from ...runner.observers import GeneralObserver, View
from ...runner.schedule import Schedule

# From one saccade's start to the next. Even the shortest leaves over 100 ms, so every fixation informs.
SHORTEST_INTERVAL = 155.0


class ShapeObserver(GeneralObserver):
    def __init__(self, rng: np.random.Generator, lapses: float = 0.08, **habits: Any) -> None:
        super().__init__(rng, lapses=lapses)
        self.viewer = Viewer(**habits)
        self.interval = rng.uniform(240, 340)
        """The mean time from one saccade to the next, in ms."""
        self._scan: list[tuple[float, complex]] = []

    def describe(self) -> dict[str, Any]:
        return asdict(self.viewer) | {"interval": self.interval, "lapses": self.lapses}

    def before_trial(self, trial: Trial, schedule: Schedule) -> None:
        """The maps take too long for one refresh, so the whole scan is planned now."""
        from ...analysis.models.uncertainty.strategies import Shape  # Slow to load, and `check` needs no scan.

        super().before_trial(trial, schedule)
        values, self._scan = trial.scope, []
        shape = Shape(values["studied"] + np.array([values["shape_x"], 0]))
        places = self.viewer.scan(self.rng, shape, (values["marker_x"], 0))
        start = 100 + self.rng.gamma(4, 20)
        while start < values["study_duration"]:
            self._scan.append((start, complex(*next(places))))
            start += SHORTEST_INTERVAL + self.rng.gamma(3, (self.interval - SHORTEST_INTERVAL) / 3)

    def watch(self, view: View) -> None:
        if view.state == "study":
            for start, place in self._scan:
                self.look_at(view.time + start, place, scatter=0)
        elif view.state == "test":
            for turn, item in enumerate(sorted(view.scene.items, key=lambda item: abs(item.at - self.aim))):
                self.look_at(view.time + 180 + 250 * turn, item.at)
        else:
            super().watch(view)
