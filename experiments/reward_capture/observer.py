"""A Q-learner, whose attention is captured the more, the faster it learns from high rewards."""

from typing import Any

import numpy as np

from ...analysis.models.qlearning.generative import START_VALUE, Population, choice_probability, updated_value
from ...runner.observers import GeneralObserver, View

TIMEOUTS = 0.01
STRAY_LOOKS = 0.1  # The share of first saccades that go to a white square.
CAPTURE_COST = 250.0  # ms of mean slowing that would mean a first saccade to the distractor on every trial


class RewardObserver(GeneralObserver):
    def __init__(self, rng: np.random.Generator, lapses: float = TIMEOUTS, **population: float) -> None:
        super().__init__(rng, lapses=0)
        self.timeouts = lapses
        self.population = Population(**population)
        self.person = self.population.draw(rng)

    def describe(self) -> dict[str, Any]:
        return self.person._asdict() | {"lapses": self.timeouts}

    def see(self, view: View) -> None:
        if view.state == "choose":
            self.pick_colour(view)
        elif view.state in ("high_reward", "low_reward"):
            self.learn(view)
        elif view.state == "search":
            self.search(view)
        elif view.state == "fixate":
            self.look_at(view.time + 100, 0j)
        elif view.state in ("right_answer", "wrong_answer"):
            self.look_at(view.time + self.reaction_time(view), 0j)

    def value(self, view: View, option: str) -> float:
        return self.memory.get(_name(view, option), START_VALUE)

    def pick_colour(self, view: View) -> None:
        values = view.values
        chance = choice_probability(
            self.value(view, values["better"]), self.value(view, values["worse"]), self.person.beta
        )
        side = values["better_side"] * (1 if self.rng.random() < chance else -1)
        self.respond(view.time + 300 + self.rng.gamma(6, 45), "left" if side < 0 else "right")

    def learn(self, view: View) -> None:
        chosen, reward = view.values["chosen"], view.values["reward"]
        rates = self.person.alpha_high, self.person.alpha_low
        self.memory[_name(view, chosen)] = updated_value(self.value(view, chosen), reward, *rates)

    def search(self, view: View) -> None:
        rng, values = self.rng, view.values
        distractor = "none" if values["practice"] else values["distractor"] or "none"  # Practice never paid.
        start, lures = view.time + self.reaction_time(view), []
        if rng.random() < self.person.slowing(distractor) / CAPTURE_COST:
            lures = view.with_role("distractor")
        elif rng.random() < STRAY_LOOKS:
            lures = view.with_role("other") + view.with_role("distractor")
        if lures:
            self.look_at(start, lures[rng.integers(len(lures))].at, 0.06)
            start += 150
        self.look_at(start, view.with_role("target")[0].at, 0.06)
        vertical = (values["line"] == "vertical") != (rng.random() < self.population.search_errors)
        self.respond(view.time + self.person.search_times(rng, distractor, 1).item(), "z" if vertical else "m")

    def respond(self, time: float, key: str) -> None:
        if self.rng.random() >= self.timeouts:
            self.press(time, key)


def _name(view: View, option: str) -> str:
    return f"practice {option}" if view.values["practice"] else option
