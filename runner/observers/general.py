"""An observer for any paradigm. It reads each state's ways out as its instructions."""

from cmath import rect
from collections.abc import Hashable
from dataclasses import dataclass, replace
from math import exp, inf, tau
from typing import Any

import numpy as np

from ...hardware.display.keys import BACKSPACE
from ...hardware.scene.shapes import Item, Picture
from ..design.schedule import Schedule
from ..engine.exits import LiveExit
from ..engine.trial import Trial
from ..language.kinds import Key
from . import tours
from .aiming import place_in, place_on, with_regions
from .filling import keys_for
from .following import Following
from .habits import LOOKS, Habits
from .observer import Observer, View

# The ms before a saccade at which its goal is chosen. Once it is, the eye makes no microsaccade.
PLANNED_AHEAD, LOOKS_AHEAD = 120.0, 40.0
QUICKEST_HAND = 250.0  # ms


class GeneralObserver(Observer):
    """Fixates, makes saccades to the `goal`, looks around pictures, answers, and now and then misbehaves.

    Each habit is a method, so that a study's observer overrides only what its model is about.
    """

    def __init__(
        self,
        rng: np.random.Generator,
        latency: float = 190.0,
        gap_effect: float = 40.0,
        distractor_cost: float = 70.0,
        capture: float = 0.2,
        lapses: float = 0.08,
    ) -> None:
        super().__init__(rng)
        self.latency = latency + 12 * rng.standard_normal()
        """The median, in ms, with the fixation point still on."""
        self.gap_effect, self.distractor_cost = gap_effect, distractor_cost
        self.capture = capture
        """The share of saccades that go to a `distractor`."""
        self.lapses = lapses
        """The share of attempts with a blink, a glance, an early or a late response."""
        self.lapse: str | None = None
        self.aim = 0j
        """Where it last meant to look."""

    def describe(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("latency", "gap_effect", "distractor_cost", "capture", "lapses")}

    def before_trial(self, trial: Trial, schedule: Schedule) -> None:
        super().before_trial(trial, schedule)
        lapses = ["blink", "glance", "early", "late"]
        self.lapse = lapses[self.rng.integers(len(lapses))] if self.rng.random() < self.lapses else None
        self._remembered: list[Item] = []
        self.aim, self._looking_around, self._has_chosen = self.eye.position, False, False
        self._trial, self.habits = trial, Habits(trial)
        self._tour: _Touring | None = None
        self._following: Following | None = None

    def refreshed(self, trial: Trial, time: float, new_state: bool) -> None:
        super().refreshed(trial, time, new_state)
        if new_state:
            self.habits.react(self.eye, trial.visit.name, time)
        if trial.playback.plays:
            self.habits.listen(self.eye)
        if self._tour and time >= self._tour.due - (LOOKS_AHEAD if self._tour.subject == LOOKS else PLANNED_AHEAD):
            self._go_on(self._tour, time)
        if self._following:
            self._following.refreshed(trial.scene(), time)

    def see(self, view: View) -> None:
        if self._looking_around:
            self.eye.cancel()
        self._looking_around = False
        if not self.tour(view):
            self.obey(view)

    def obey(self, view: View) -> None:
        """Do what the state's ways out ask for."""
        wanted = [exit for exit in view.exits if not exit.spec.fail]
        peripheral = [item for item in view.scene.items if item.opacity and self._is_peripheral(item, view)]
        self._remembered = view.with_role("goal") or peripheral or self._remembered
        window = _wanted_window(view)
        if perform := next((exit.perform for exit in wanted if exit.perform), None):
            perform(self, view)
        elif any(exit.spec.asks_for_saccade for exit in wanted):
            self.make_saccade(view)
        elif window and window.centre is not None and not self._has_chosen:
            self.look_at(view.time + self.reaction_time(view), place_in(window, window.centre))
        elif not any(exit.spec.follows for exit in wanted):
            self.watch(view)
        self._respond_by_hand(view, view.time + (500 + window.held if window else 0))

    def tour(self, view: View) -> bool:
        """Read, search or look about, if the paradigm says so. A tour goes on through states that show the same."""
        before, self._tour = self._tour, None
        if any(map(_holds_gaze, view.exits)) or not (found := self.habits.tour(view, self.rng, self.aim)):
            self._following = None if before else self._following
            return False
        subject, stops = found
        if before and before.subject == subject:
            self._tour = replace(before, view=view)
        else:
            self._tour = _Touring(subject, stops, view.time + self.reaction_time(view), view)
        if subject == LOOKS:  # It has no end to wait for.
            self._respond_by_hand(view, view.time + 500)
        return True

    def _go_on(self, tour: "_Touring", time: float) -> None:
        if stop := next(tour.stops, None):
            if stop.place is not None:
                self.aim = stop.place
                self.eye.saccade(tour.due, stop.place)
                self.follow(tour.due, stop.on)
            tour.due += stop.lasts
            return
        self._tour, window = None, _wanted_window(tour.view)
        if window and window.centre is not None and not window.accepts(self.aim):
            self.look_at(tour.due, place_in(window, window.centre))
        self._respond_by_hand(tour.view, max(time, tour.due - QUICKEST_HAND))

    def _respond_by_hand(self, view: View, since: float) -> None:
        if name := self._trial.sheets.open_in(view.scene):
            since = self.fill_in(view, name, since)
            if any(exit.spec.sheet == name for exit in view.exits):
                return
        if hand := [exit for exit in view.exits if exit.spec.by_hand and not (exit.spec.fail or exit.spec.sheet)]:
            self.answer(view, hand, since)

    def follow(self, time: float, name: str) -> None:
        """Keep up with this item from then on, should it move."""
        item = next((each for each in with_regions(self._trial.scene()) if each.name == name), None)
        self._following = None
        if item and self._trial.stage.is_live(name.partition(".")[0]):
            self._following = Following(self.eye, name, time, self.habits.pursuit_gain, self.aim - place_on(item))

    def look_at(self, time: float, place: complex, scatter: float = 0.02) -> None:
        """Plan a saccade, unless gaze is there already. `scatter` is its error as a share of its size."""
        distance = abs(place - self.aim)
        if distance > 0.3:
            self.aim = place
            self.eye.saccade(time, place + scatter * distance * complex(*self.rng.standard_normal(2)))

    def reaction_time(self, view: View) -> float:
        median = self.latency - (0 if view.with_role("fixation") else self.gap_effect)
        return 70 + (median - 70) * exp(0.25 * self.rng.standard_normal()) + self.habits.delay

    def lapsed(self, latency: float) -> float:
        """The latency, unless this attempt is one with a late response."""
        return latency + 400 if self.lapse == "late" else latency

    def make_saccade(self, view: View) -> None:
        """To the `goal`, or the farthest thing shown or remembered. A `distractor` slows or captures it."""
        visible = [item for item in view.scene.items if item.opacity]
        goals = sorted(self._remembered, key=lambda item: -abs(_place(item, view) - self.aim))
        names = [item.name for item in visible if self._is_peripheral(item, view)]
        if view.values.optional(view.values.paradigm.spec.observer.answer) in names:
            chosen, self._has_chosen = self.choose(view, names), True
            goals = [item for item in visible if item.name == chosen]
        distractors = view.with_role("distractor")
        has_goal = goals and self._is_peripheral(goals[0], view)
        goal = _place(goals[0], view) if has_goal else self.aim + rect(6, tau * self.rng.random())
        start = view.time + self.lapsed(self.reaction_time(view))
        if distractors and self.rng.random() < self.capture:
            self.look_at(start, _place(distractors[0], view), 0.06)
            start += 180
        elif distractors:
            start += self.distractor_cost
        self.look_at(start, goal, 0.06)

    def watch(self, view: View) -> None:
        """No movement is asked for: hold still where that is required, and else look at what there is."""
        lasts = min((exit.after for exit in view.exits if exit.spec.by_time), default=inf)
        held = any(map(_holds_gaze, view.exits))
        pictures = [item for item in view.scene.items if isinstance(item.shape, Picture)]
        if held and lasts < inf:
            self.misbehave(view.time, lasts)
        elif pictures:
            self.look_around(view.time + self.reaction_time(view), pictures[0])
        elif not held and (marks := view.with_role("goal") or view.with_role("fixation")):
            self.look_at(time := view.time + self.reaction_time(view), _place(marks[0], view))
            self.follow(time, marks[0].name)

    def misbehave(self, start: float, duration: float) -> None:
        """Carry out this attempt's lapse, if any, during a hold."""
        when = start + duration * self.rng.uniform(0.1, 0.9)
        away = self.aim + rect(self.rng.uniform(3, 8), tau * self.rng.random())
        if self.lapse == "blink":
            self.eye.blink(when)
        elif self.lapse == "glance":
            self.look_at(when, away)
        elif self.lapse == "early":
            self.look_at(start + duration - self.rng.uniform(2, 8), away)
        self.lapse = self.lapse if self.lapse == "late" else None

    def look_around(self, time: float, picture: Item) -> None:
        self._looking_around = True
        x, y = np.clip(0.22 * self.rng.standard_normal(2), -0.45, 0.45)
        self.look_at(time, picture.at + complex(x * picture.shape.outline.width, y * picture.shape.outline.height))
        self.eye.at(time, lambda: self.look_around(time + 60 + self.rng.gamma(5, 45), picture))

    def answer(self, view: View, exits: list[LiveExit], since: float) -> None:
        """Set the sliders, and then press a key or click."""
        time = since + self.lapsed(QUICKEST_HAND + self.rng.gamma(4, 70)) + self.habits.delay
        for slider in view.with_role("slider"):
            self.click(time, slider.at + (slider.shape.outline.width - 1) * self.rng.uniform(-0.5, 0.5) * slider.turn)
            time += 500
        sliders = {slider.name for slider in view.with_role("slider")}
        keys = [key for exit in exits for key in exit.spec.keys]
        choices = keys or [name for exit in exits for name in exit.spec.targets or () if name not in sliders]
        choice = self.choose(view, choices) if choices else ""
        own = [exit for exit in exits if choice in (*exit.spec.keys, *(exit.spec.targets or ()))] or exits
        if (wait := min(exit.after for exit in own)) < inf:  # An earlier answer would not count.
            time += max(0, view.time + wait - since)
        if keys:
            self.press(time, choice)
        else:
            places = [place_on(item) for item in view.scene.items if item.name.partition(".")[0] == choice]
            self.move(time - 150, place := places[0] if places else self.aim)
            self.click(time, place)

    def fill_in(self, view: View, name: str, since: float) -> float:
        """By keyboard, and return when it is through. `observer.answers` comes before `observer.answer`."""
        sheet, spec, time = self._trial.sheets[name], view.values.paradigm.spec.observer, since + self.habits.delay
        for place in range(sheet.focus, len(sheet.questions)):
            stated = spec.answers.get(sheet.names[place]) or spec.answers.get(name)
            answer = view.values.optional(
                stated or (spec.answer if sheet.names == ["value"] and self._knows() else None)
            )
            time += QUICKEST_HAND + self.rng.gamma(4, 70)
            for key in [BACKSPACE] * len(sheet.typed[place]) + [*keys_for(sheet.questions[place], answer, self.rng)]:
                self.type(time := time + 40 + self.rng.gamma(3, 30), key)
        return time

    def _knows(self) -> bool:
        strength = self.habits.strength
        return self.rng.random() < 0.98 * (0.9 if strength is None else 1 - exp(-(max(strength, 0) ** 3)))

    def choose(self, view: View, choices: list[str]) -> str:
        """`observer.answer` as often as `observer.strength` allows (a Weibull function), and else a guess."""
        answer = view.values.optional(view.values.paradigm.spec.observer.answer)
        correct = next((choice for choice in choices if Key(choice.lower()) == answer), None)
        return correct if self._knows() and correct else choices[self.rng.integers(len(choices))]

    def _is_peripheral(self, item: Item, view: View) -> bool:
        return abs(_place(item, view) - self.aim) > 1


@dataclass
class _Touring:
    subject: Hashable
    stops: tours.Tour
    due: float
    """When the saccade to its next stop begins."""
    view: View
    """The state that is on the screen, whose ways out it takes when it is through."""


def _holds_gaze(exit: LiveExit) -> bool:
    return bool(exit.spec.fail and exit.spec.gaze_leaves)


def _wanted_window(view: View) -> LiveExit | None:
    return next(
        (exit for exit in view.exits if exit.spec.window and not (exit.spec.gaze_leaves or exit.spec.fail)), None
    )


def _place(item: Item, view: View) -> complex:
    """Where to look at it: at its origin if a round window lies around that."""
    is_circled = any(exit.radius is not None and exit.centre == item.at for exit in view.exits if not exit.spec.fail)
    return item.at if is_circled else place_on(item)
