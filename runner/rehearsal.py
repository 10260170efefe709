"""Walks through a paradigm's trials without a participant, to find what only real values can show."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import cycle, islice
from statistics import fmean

import numpy as np

from ..hardware.geometry import Projection
from ..hardware.rig import Screen
from ..hardware.scene import Aperture, Beep, Circle, Item, Polygon, Scene, corners
from .engine.trial import Trial
from .engine.visit import Visit
from .engine.ways import Timing, Way
from .language.functions import NOTE
from .language.kinds import Mistake
from .language.paradigm import Paradigm
from .language.scope import Scope, Values
from .language.source import Trail
from .materials import generate, read_picture
from .observers import make_observer
from .pages import PROMPT, page
from .plan import Block, Identity, counterbalancing, make_plan
from .schedule import Schedule

FEWEST_WALKS, MOST_WALKS, MOST_STEPS = 50, 100, 40
BETWEEN_TRIALS = 100.0  # ms


@dataclass
class Rehearsal:
    plans: dict[Identity, list[Block]] = field(default_factory=dict)
    trial_duration: dict[str, float] = field(default_factory=dict)
    """Of a typical valid trial, by phase, in ms."""
    pictures: list[str] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)


def rehearse(paradigm: Paradigm, screen: Screen) -> Rehearsal:
    """Raise every mistake that is found, together with those already known."""
    source, walker = paradigm.source, _Walker(paradigm, screen)
    # With faulty expressions a walk would only stumble over them again. Misspelt keys have been mended, though.
    if not paradigm.has_faulty_parts:
        with walker.at(("observer",)):
            make_observer(paradigm, Identity(0, "check", 1, 1))
        with walker.at(("design",) if not paradigm.spec.phases else ("phases",)):
            walker.walk_all()
    source.raise_problems()
    return walker.found


class _Walker:
    def __init__(self, paradigm: Paradigm, screen: Screen) -> None:
        self.paradigm, self.found = paradigm, Rehearsal()
        self._timing = Timing(1000 / screen.refresh, white=screen.brightest)
        self._projection = Projection(screen)
        self._generated: dict[str, Values] = {}
        self._complained: set[Trail] = set()
        self._picture = cache(self._stand_in)

    @contextmanager
    def at(self, trail: Trail) -> Iterator[None]:
        try:
            yield
        except Mistake as mistake:
            self._complain(mistake.trail or trail, str(mistake))

    def walk_all(self) -> None:
        paradigm, plans = self.paradigm, self.found.plans
        for slot in range(1, min(len(counterbalancing(paradigm)), 4) + 1):
            for session in range(1, min(paradigm.spec.sessions, 10) + 1):
                who = Identity(0, f"check{slot}", session, slot)
                plans[who] = make_plan(paradigm, who)
        for name, phase in paradigm.phases.items():
            cells = {
                repr(
                    (
                        trial,
                        [block.values[key] for key in phase.spec.design.per_block],
                        block.values["practice"],
                    )
                ): (
                    who,
                    block._replace(trials=[trial]),
                )
                for who, plan in reversed(plans.items())
                for block in reversed(plan)
                if block.phase == name
                for trial in block.trials
            }
            chosen = list(cells.values())
            # Every picture is opened, so that none is found missing in the middle of a session.
            if not (phase.spec.design.generate or _shows_files(paradigm)):
                chosen = chosen[:: len(chosen) // MOST_WALKS + 1]
            durations = []
            for draw, (who, block) in enumerate(islice(cycle(chosen), max(len(chosen), FEWEST_WALKS))):
                with self.at((*phase.trail, "design")):
                    durations.append(
                        self._walk(Schedule(paradigm, [block], who._replace(seed=draw)), pages=draw < 4)
                    )
            self.found.trial_duration[name] = fmean(durations or [0]) + BETWEEN_TRIALS

    def _walk(self, schedule: Schedule, *, pages: bool) -> float:
        paradigm, period = self.paradigm, self._timing.period
        scope = Scope(paradigm, paradigm.phases[schedule.block.phase], schedule.next_values())
        scope[NOTE] = self.found.notes.setdefault
        generate(scope, schedule.key, self._generated)
        trial, time = Trial(scope, self._timing, self._picture), 0.0
        for state, scene in zip(scope.phase.spec.trial.values(), trial.rehearsal):
            if trial.stage.is_fixed(state):
                self._check_on_screen(trial, scene)
        for _ in range(MOST_STEPS):
            visit = trial.visit
            if visit.state is None:
                break
            self._note_rounding(visit, scope)
            self._look(trial, time, first=True)
            for way, lasts in sorted(_likely_ways(visit, period), key=lambda pair: pair[1]):
                self._look(trial, time + max(lasts - period, 0), first=False)
                if trial.visit is not visit or trial.leave(way, time + lasts):
                    time += lasts
                    break
            else:
                break
        if pages:
            self._check_pages(trial, schedule.block_scope())
        return time

    def _look(self, trial: Trial, time: float, *, first: bool) -> None:
        visit = trial.visit
        if not visit.state or (not first and trial.stage.is_fixed(visit.state)):
            return
        trial.aim(time)
        try:
            scene = trial.scene()
        except Mistake:  # It needs a response, which a walk does not have.
            trial.abort("unseen")
            return
        if not trial.stage.is_fixed(visit.state):
            self._check_on_screen(trial, scene, moved=not first)
        if first:
            trial.shown(time, 0)

    def _check_on_screen(self, trial: Trial, scene: Scene, *, moved: bool = False) -> None:
        corner = self._projection.corner
        for item in scene.items:
            if reach := self._overhang(item):
                name = item.name.partition(".")[0]
                screen = (
                    f"this screen, which ends at ±{corner.real:.1f} deg across and ±{corner.imag:.1f} deg up"
                )
                if moved:
                    self.found.notes.setdefault(f"{name} moves off {screen}.")
                else:
                    self._complain(
                        ("stimuli", name),
                        f"{name} is off {screen}: it reaches {reach}. Move it, or make it smaller",
                    )

    def _overhang(self, item: Item) -> str | None:
        shape, corner = item.shape, self._projection.corner
        if isinstance(shape, Aperture | Beep) or not item.opacity:
            return None
        turn = 1 if isinstance(shape, Circle) else item.turn
        outline = (
            [point * turn for point in shape.points]
            if isinstance(shape, Polygon)
            else corners(*shape.extent, turn)
        )
        for point in (item.at + offset for offset in outline):
            if abs(point.real) > corner.real + 1e-6 or abs(point.imag) > corner.imag + 1e-6:
                return f"({point.real:.1f}, {point.imag:.1f}) deg"
        return None

    def _check_pages(self, trial: Trial, scope: Scope) -> None:
        design, here = scope.phase.spec.design, (*scope.phase.trail, "design")
        pages = {(*here, "instructions", number): text for number, text in enumerate(design.instructions)}
        for trail, text in (pages | {(*here, "before_block"): design.before_block}).items():
            scene = page(
                f"{text(scope).strip()}\n\n{PROMPT}",
                trial.stage.foreground,
                trial.stage.background,
                self._projection,
            )
            if self._overhang(scene.items[0]):
                self._complain(trail, "This page is too long for the screen. Split it into a list of pages")

    def _note_rounding(self, visit: Visit, scope: Scope) -> None:
        period, draws = self._timing.period, scope.phase.spec.design.draw
        for way in visit.ways:
            if way.spec.by_time and way.spec.after and not way.is_deadline and way.after < np.inf:
                asked = way.spec.after(scope)
                if any(name in draws and draws[name].random for name in way.spec.after.names):
                    self.found.notes.setdefault(
                        f"State {visit.name}: its random duration is rounded to whole refreshes."
                    )
                elif abs(way.after - asked) > 0.05:
                    realised = f"{round(way.after / period)} refreshes, {way.after:.1f} ms"
                    self.found.notes.setdefault(f"State {visit.name}: {asked:g} ms becomes {realised}.")

    def _stand_in(self, name: str) -> np.ndarray:
        """Open a picture once, and keep only its size."""
        self.found.pictures.append(name)
        return np.broadcast_to(np.uint8(0), read_picture(self.paradigm.file(name)).shape)

    def _complain(self, trail: Trail, message: str) -> None:
        if trail not in self._complained or "picture" in message:
            self._complained.add(trail)
            self.paradigm.source.complain(
                trail, message[0].upper() + message[1:] + "." * (message[-1] not in ".?")
            )


def _likely_ways(visit: Visit, period: float) -> Iterator[tuple[Way, float]]:
    """The ways by which a valid trial may leave, and how long a typical participant takes over each."""
    for way in visit.ways:
        spec = way.spec
        if spec.fail or way.after == np.inf:
            continue
        if spec.by_time:
            yield way, max(way.after, period)
        else:
            typical = (
                1200 if spec.click is not None else 600 if spec.key else 40 if spec.saccade_ends else 220
            )
            yield way, max(way.after, typical + way.held)


def _shows_files(paradigm: Paradigm) -> bool:
    return any(trail[0] == "stimuli" and trail[-1] == "file" for trail in paradigm.source.places if trail)
