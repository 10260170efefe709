"""Participants who view, rate and judge as the generative model in analysis/ says."""

from typing import Any

import numpy as np

from ...analysis.models.decode import viewing
from ...hardware.scene import Item
from ...runner.engine.ways import Way
from ...runner.observers import GeneralObserver, View

BLINK_INTERVAL = 12_000.0  # ms, on average
_SLIDER_MARGIN = 1.0  # deg by which a slider's item is wider than its scale


def _place_on(slider: Item, rating: float) -> complex:
    low, high = viewing.SCALE
    return slider.at + (slider.shape.width - _SLIDER_MARGIN) * ((rating - low) / (high - low) - 0.5)


class ViewingObserver(GeneralObserver):
    def __init__(self, rng: np.random.Generator, task_effect: float = 0.0, lapses: float = 0.08) -> None:
        super().__init__(rng, lapses=lapses)
        self.viewer, self.task_effect = viewing.Viewer.draw(rng), float(task_effect)

    def describe(self) -> dict[str, Any]:
        return vars(self.viewer) | {"task_effect": self.task_effect, "lapses": self.lapses}

    def see(self, view: View) -> None:
        if view.state != "view":
            return super().see(view)
        values = view.values
        size, duration = (values["width"], values["height"]), values["viewing"]
        path = self.viewer.scan(self.rng, values["boxes"], size, values["task"], duration, self.task_effect)
        for leaves, (x, y) in zip(path[:, 1], path[1:, 2:]):
            self.look_at(view.time + leaves, complex(x, y), scatter=0)
        blinks = self.rng.poisson(duration / BLINK_INTERVAL) if self.lapses else 0
        for time in self.rng.uniform(0, duration, blinks):
            self.eye.blink(view.time + time)

    def answer(self, view: View, ways: list[Way], since: float) -> None:
        rating = viewing.rate(self.rng, view.values["image"], view.values["task"])
        time = since + 300 + self.rng.gamma(4, 100)
        self.click(time, _place_on(view.with_role("slider")[0], rating))
        self.click(time + 300, view.values["next.at"])


class RatingObserver(GeneralObserver):
    def answer(self, view: View, ways: list[Way], since: float) -> None:
        time, image = since, view.values["image"]
        for slider, unsure in zip(view.with_role("slider"), view.with_role("unsure")):
            task = slider.name.removesuffix("_scale")
            time += 150 + self.rng.gamma(4, 50)
            rated = _place_on(slider, viewing.rate(self.rng, image, task))
            self.click(time, unsure.at if viewing.cannot_tell(self.rng, image, task) else rated)
        self.click(time + 300, view.values["next.at"])


class JudgingObserver(GeneralObserver):
    def __init__(self, rng: np.random.Generator, insight: float = 0.0, lapses: float = 0.08) -> None:
        super().__init__(rng, lapses=lapses)
        if not 0 <= insight <= 1:
            raise ValueError("insight is a probability, from 0 to 1")
        self.insight = insight

    def describe(self) -> dict[str, Any]:
        return {"insight": self.insight}

    def answer(self, view: View, ways: list[Way], since: float) -> None:
        button = f"{viewing.judge(self.rng, view.values['task'], self.insight)}_button"
        place = next(item.at for item in view.scene.items if item.name.startswith(button))
        self.click(since + 500 + self.rng.gamma(4, 200), place)
