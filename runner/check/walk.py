"""Walks through a paradigm's trials without a participant, to find what only real values can show."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import cycle, islice
from math import ceil, inf
from pathlib import Path
from statistics import fmean

import numpy as np

from ...analysis.models.design import PlannedTrial
from ...analysis.sessions import store
from ...hardware.geometry import Projection
from ...hardware.rig import Screen
from ...hardware.scene import shapes
from ...hardware.scene.colour import BLACK
from ...hardware.scene.shapes import Item, Shape
from ...hardware.scene.text import fonts
from ..catalogue import built_in_paradigms
from ..describing.arrangement import arrange
from ..describing.design import check_model, planned_trial
from ..design.plan import Block, Identity
from ..design.schedule import Schedule
from ..design.staircases import guess_rate, try_procedure
from ..engine.exits import LiveExit, Timing, require_exit
from ..engine.stage import Stage
from ..engine.trial import Trial
from ..engine.visit import Visit
from ..language.expression import RESULT
from ..language.fields import expressions
from ..language.forms import SHEETS, Asking
from ..language.functions import FILE, NOTE
from ..language.kinds import Mistake, NoWayOut
from ..language.names import used_stimuli
from ..language.pages import Page
from ..language.paradigm import CheckedPhase, Paradigm
from ..language.scope import BLACK_LEVEL, DETAILS, Scope, Values, stream
from ..language.sheet import Sheet
from ..language.source import Trail
from ..language.stimuli import Image, Own
from ..language.stimulus import DRAW, Brush
from ..language.text import Text
from ..materials.calibration_look import target_faults
from ..materials.conditions import try_condition
from ..materials.drawings import Drawings, shape_class
from ..materials.loading import generate, read_picture, size_only
from ..materials.possible_files import file_names, fixed_name, names_behind_files, rare_stimuli
from ..observers import make_observer
from ..run.pages import Pages
from .bounds import overhang
from .pitfalls import check_pitfalls
from .plans import plans_to_try
from .playlist import Playlist
from .timing import check_markers, check_onsets, impossible_holds, rounding_notes

WALKS, MOST_STEPS = 30, 40
BETWEEN_TRIALS, SLOW_ANSWER = 100.0, 10_000.0  # ms


@dataclass
class Walked:
    plans: dict[Identity, list[Block]] = field(default_factory=dict)
    trial_duration: dict[str, float] = field(default_factory=dict)
    """Of a typical valid trial, by phase, in ms."""
    block_duration: dict[tuple[Identity, int], float] = field(default_factory=dict)
    """Of the blocks that keep to onsets, by their place in a plan."""
    files: dict[tuple[str, str], None] = field(default_factory=dict)
    """Every file and folder that the paradigm was seen to use, by the label of its part and its name there."""
    large_pictures: list[Path] = field(default_factory=list)
    """Those among them that belong in the study's store."""
    trials: list[PlannedTrial] = field(default_factory=list)
    """One for each different trial of the plans."""
    notes: dict[str, None] = field(default_factory=dict)
    playlist: Playlist = field(default_factory=Playlist)


def walk_through(paradigm: Paradigm, screen: Screen, *, resumed: bool = False, in_lab: bool = False) -> Walked:
    """Raise every mistake that is found, together with those already known.

    A session that is `resumed` must be able to end, so neither pitfalls nor what its model could not analyse count.
    `in_lab`, stand-ins for a study's own pictures count too.
    """
    found = Walked()
    walkers = [_Walker(part, screen, found, in_lab=in_lab and not resumed) for part in paradigm.parts]
    walkers[0].check_calibration()
    if paradigm.included:
        _plan_parts(paradigm, walkers)
    if not (paradigm.included and paradigm.source.problems):
        with walkers[0].at(("phases",) if paradigm.spec.phases else ("design",)):
            found.plans = plans_to_try(paradigm, paradigm.spec.sessions)
    for walker in walkers:
        _walk_part(walker, resumed=resumed)
    for walker, part in zip(walkers, [paradigm, *paradigm.parts[1:]]):
        if not (resumed or paradigm.is_too_faulty):
            walker.note(check_model(part, [trial for trial in found.trials if trial.phase in part.phases]))
    paradigm.source.raise_problems()
    return found


def _plan_parts(whole: Paradigm, walkers: list["_Walker"]) -> None:
    """Each included paradigm on its own, so that a mistake in its design is reported in its own file."""
    for part in whole.included.values():
        _plan_parts(part, walkers)
        walker = next(each for each in walkers if each.paradigm.label == part.label)
        if not (part.included and part.source.problems):
            with walker.at(("phases",) if part.spec.phases else ("design",)):
                walker.plans = plans_to_try(part, walkers[0].paradigm.spec.sessions)


def _walk_part(walker: "_Walker", *, resumed: bool) -> None:
    paradigm = walker.paradigm
    if not resumed:
        walker.note(check_pitfalls(paradigm))
    if paradigm.label and "calibration" in paradigm.spec.model_fields_set:
        walker.note(["Its own `calibration` does not apply. The session has that of the paradigm which includes it."])
    stated_in = {Path(place.file) for trail, place in paradigm.source.places.items() if trail[:1] == ("observer",)}
    if not stated_in <= set(built_in_paradigms().values()):  # Ours are tested, and some are slow to import.
        with walker.at(("observer",)):
            make_observer(paradigm, Identity(0, "check", 1, 1))
    walker.check_unmet_files()
    for stimulus in paradigm.own_stimuli():
        with walker.at(("stimuli",)):
            shape_class(paradigm, stimulus)
    with walker.at(("phases",) if paradigm.spec.phases else ("design",)):
        for phase in paradigm.phases.values():
            walker.walk_phase(phase)
        walker.time_blocks()


class _Walker:
    def __init__(self, paradigm: Paradigm, screen: Screen, found: Walked, *, in_lab: bool) -> None:
        self.paradigm, self.found, self._in_lab = paradigm, found, in_lab
        self.plans: dict[Identity, list[Block]] = {}
        """An included paradigm's own."""
        self._screen, self._projection = screen, Projection(screen)
        self._timing = Timing(1000 / screen.refresh, white=screen.brightest)
        self._generated: dict[str, Values] = {}
        self._complained: set[object] = set()
        self._seen: set[str] = set()
        self._picture = cache(self._open_picture)

    @contextmanager
    def at(self, trail: Trail) -> Iterator[None]:
        try:
            yield
        except Mistake as mistake:
            # Where parts are known to be faulty, a further stumble may only follow from them.
            is_its_own = mistake.trail[:1] == ("stimuli",) and self.paradigm.is_sound(mistake.trail[:2])
            if is_its_own or not self.paradigm.is_too_faulty:
                self._complain(mistake.trail or trail, str(mistake))

    def note(self, notes: Iterable[str]) -> None:
        self.found.notes |= dict.fromkeys(f"{self.paradigm.label}: {note}".removeprefix(": ") for note in notes)

    def check_calibration(self) -> None:
        for trail, fault in target_faults(self.paradigm.spec.calibration, self._file, self._projection):
            self._complain(trail, fault)

    def check_unmet_files(self) -> None:
        self.found.playlist.add_unmet(self.paradigm, self._file)
        for stimulus in rare_stimuli(self.paradigm):
            if isinstance(stimulus, Image) and stimulus.file and (name := fixed_name(self.paradigm, stimulus.file)):
                self._picture(name)

    def walk_phase(self, phase: CheckedPhase) -> None:
        cells = self._cells(phase)
        durations = []
        for draw, (who, block, earlier) in enumerate(islice(cycle(cells), max(len(cells), WALKS))):
            with self.at((*phase.trail, "design")):
                schedule = Schedule(self.paradigm, [block], who._replace(seed=draw))
                schedule.valid_in_block = earlier
                for end in ("lowest", "highest") if self.paradigm.spec.staircases else ():
                    self._check_stimuli(schedule, end)
                scope, stage = self._check_stimuli(schedule, "start")
                if not (scope["practice"] or self.paradigm.source.problems):
                    self.found.trials.append(planned_trial(scope, arrange(scope, stage, self._timing)))
                if draw < WALKS and not self.paradigm.is_too_faulty:
                    trial = Trial(scope, self._timing, self._picture)
                    with suppress(NoWayOut):  # A walk has no responses, on which a way out may depend.
                        durations.append(self._walk(trial))
                    self._try_own_code(scope)
                    self._check_what_follows(trial, schedule)
        if not self.paradigm.is_too_faulty:
            self._check_pictured_pages(phase)
        self.found.trial_duration[phase.name] = fmean(durations or [0]) + BETWEEN_TRIALS

    def time_blocks(self) -> None:
        for who, plan in () if self.paradigm.is_too_faulty else self.found.plans.items():
            for place, block in enumerate(plan):
                if (phase := self.paradigm.phases.get(block.phase)) and phase.spec.design.onsets:
                    with self.at(phase.trail):
                        if duration := check_onsets(self.paradigm, block, who, self._timing):
                            self.found.block_duration[who, place] = duration

    def _cells(self, phase: CheckedPhase) -> list[tuple[Identity, Block, int]]:
        """A block of one trial for each different trial in the plans, and for each group and session.

        With it comes the number of trials before it, which is 0 unless a file is named by `trial`.
        """
        cells: dict[str, tuple[Identity, Block, int]] = {}
        names, in_files = ["practice", *phase.spec.design.per_block], names_behind_files(self.paradigm, phase)
        # Every picture is opened, so that none is found missing in the middle of a session.
        if file_names(self.paradigm):
            names += [*self.paradigm.spec.counterbalance, "session", DETAILS]
            if "block" in in_files:
                names.append("block")
        for who, plan in (self.plans or self.found.plans).items():
            for block in (block for block in plan if block.phase == phase.name):
                around = repr([block.values.get(name) for name in names])
                for key, trial in [(repr(who), block.trials[0]), *((f"{around}{each}", each) for each in block.trials)]:
                    if key not in cells:
                        cells[key] = who, block._replace(trials=[trial]), 0
                for earlier, trial in enumerate(block.trials if "trial" in in_files else ()):
                    key = repr([around, earlier, *map((block.values | trial).get, in_files)])
                    cells.setdefault(key, (who, block._replace(trials=[trial]), earlier))
        return [cells[key] for key in stream("rehearsal").permutation(list(cells))]

    def _check_stimuli(self, schedule: Schedule, staircases_from: str) -> tuple[Scope, Stage]:
        stimuli = self.paradigm.spec.stimuli
        scope = Scope(self.paradigm, self.paradigm.phases[schedule.block.phase], schedule.next_values(staircases_from))
        scope |= {NOTE: self.found.notes.setdefault, BLACK_LEVEL: (self._screen.luminance or {0: 0})[0]}
        scope |= {FILE: self._file, DRAW: partial(self._draw, Drawings(self.paradigm, self._projection.density))}
        generate(scope, schedule.key, self._generated)
        self.found.playlist.add_trial(scope, self._file)
        self._check_stand_ins(scope)
        with self.at((*scope.phase.trail, "trial")):
            check_markers(scope, scope.phase)
        stage = Stage(scope, self._timing.white, self._picture)
        for name in stimuli.keys() & used_stimuli(scope.phase.spec):
            if stimuli[name].rank < RESULT:
                with self.at(("stimuli", name)):
                    self._check_on_screen(stage.items(name))
                    stage.sounds(name)
            with self.at(("stimuli", name)):
                for text in (each for each in (stimuli[name], *stimuli[name].inner()) if isinstance(each, Text)):
                    self._check_text(text, name, scope)
                if isinstance(stimulus := stimuli[name], Asking):
                    self._check_sheet(stimulus, name, scope, stage)
        for name, state in scope.phase.spec.trial.items():
            if all(exit.after.rank < RESULT for exit in state.until if exit.after):
                require_exit(name, scope)
        return scope, stage

    def _check_text(self, text: Text, name: str, scope: Scope) -> None:
        """Its regions in every trial, also where it changes during one; and its letters, where its font varies."""
        varies = any(used not in self.paradigm.spec.parameters for font in text.font for used in font.names)
        if not (varies or text.regions or text.window) or any(each.rank >= RESULT for each in text.lettering):
            return
        if (text.when and text.when.rank < RESULT and not text.when(scope)) or (
            text.at.rank < RESULT and text.at(scope) is None
        ):
            return
        shape = text.tried(scope, name)
        whole = "\n".join([shape.text, *(region.preview for region in shape.regions)])
        if varies and fonts.lacking(whole, shape.style.fonts):
            raise Mistake(fonts.refusal(whole, shape.style.fonts), text.text.trail)
        if text.window and text.at.rank < RESULT and text.rotation.rank < RESULT:
            self._check_on_screen(filter(None, [text.placed(scope, name)]))

    def _check_sheet(self, stimulus: Asking, name: str, scope: Scope, stage: Stage) -> None:
        """Each of its pages, once for all the trials in which it is the same."""
        looks = [each for _, each in expressions(stimulus)]
        if (
            any(each.rank >= RESULT for each in looks)
            or (key := repr([name, *(each(scope) for each in looks)])) in self._seen
        ):
            return
        self._seen.add(key)
        if (needed := len(stimulus.asked) * SLOW_ANSWER) > self.paradigm.spec.time_limit and len(stimulus.asked) > 1:
            raise Mistake(f"{name} may outlast its trial. Write `time_limit: {ceil(needed / 30_000)} min` at the top")
        scope[SHEETS] = {name: (sheet := Sheet(stimulus.asked))}
        for place in range(len(sheet.questions)):
            sheet.turn_to(place)
            self._check_on_screen(items := stage.items(name))
            for text in (item.shape for item in items if isinstance(item.shape, shapes.Text)):
                if fonts.lacking(text.text, text.style.fonts):
                    raise Mistake(fonts.refusal(text.text, text.style.fonts))
        del scope[SHEETS]

    def _try_own_code(self, scope: Scope) -> None:
        for trail, exit in self.paradigm.own_exits.items():
            if trail[: len(scope.phase.trail)] == scope.phase.trail:
                with self.at(trail):
                    try_condition(exit, scope, trail)
        for name, staircase in self.paradigm.spec.staircases.items():
            with self.at(("staircases", name)):
                guess_rate(staircase, scope)
                if not staircase.step and staircase.correct not in scope.phase.names.foreign:
                    try_procedure(name, scope)

    def _check_stand_ins(self, scope: Scope) -> None:
        for rule in (rule for rule in scope.phase.spec.design.pilot_only if rule.when(scope)):
            if self._in_lab:
                self._complain(rule.when.trail, f"This is for pilots, and not for real participants. {rule.because}")
            else:
                self.found.notes.setdefault(f"A lab's rig will refuse this. {rule.because}")

    def _walk(self, trial: Trial) -> float:
        """Take the likeliest way out of each state, and return how long that takes."""
        time, period = 0.0, self._timing.period
        trial.aim(time)
        for _ in range(MOST_STEPS):
            visit = trial.visit
            self.found.notes |= dict.fromkeys(rounding_notes(visit, trial.scope))
            for trail, fault in impossible_holds(visit, trial.scope):
                self._complain(trail, fault)
            self._look(trial, time)
            for exit, lasts in sorted(_likely_exits(visit, period), key=lambda pair: pair[1]):
                self._look(trial, time + max(lasts - period, 0))
                if trial.visit is not visit or trial.leave(exit, time + lasts):
                    time += lasts
                    break
            else:
                break
        return time

    def _look(self, trial: Trial, time: float) -> None:
        state, first = trial.visit.state, trial.visit.start is None
        if not state or (not first and trial.stage.is_fixed(state)):
            return
        trial.aim(time)
        try:
            scene = trial.scene()
        except Mistake:  # It needs a response, which a walk does not have.
            trial.abort("unseen")
            return
        if not trial.stage.is_fixed(state):
            self._check_on_screen(scene.items, moved=not first)
        if first:
            trial.shown(time, 0)

    def _check_on_screen(self, items: Iterable[Item], *, moved: bool = False) -> None:
        low, high = self._projection.edges
        for item in items:
            if (reach := overhang(item, high, low)) is not None:
                corner = complex((high if reach.real > 0 else -low).real, (high if reach.imag > 0 else -low).imag)
                name = item.name.partition(".")[0]
                screen = f"this screen, which ends at {corner.real:.1f} deg across and {corner.imag:.1f} deg "
                screen += "up" if reach.imag >= 0 else "down"
                if moved:
                    self.found.notes.setdefault(f"{name} moves off {screen}.")
                else:
                    advice = f"it reaches ({reach.real:.1f}, {reach.imag:.1f}). Move it, or make it smaller"
                    self._complain(("stimuli", name), f"the stimulus {name} is off {screen}: {advice}")

    def _check_what_follows(self, trial: Trial, schedule: Schedule) -> None:
        """What is worked out between trials: measures, variables, staircases and pages."""
        spec, phase = self.paradigm.spec, trial.scope.phase
        for formula in phase.spec.record.values():
            trial.scope.optional(formula)
        self._check_pages(spec.failure_messages.values(), trial.scope, waits=False)
        schedule.consequences(trial.scope, None)
        self._check_pages(_waiting_pages(phase), schedule.block_scope())

    def _check_pictured_pages(self, phase: CheckedPhase) -> None:
        """In every block, so that no picture is found missing in the middle of a session."""
        pages, goodbye = [page for page in _waiting_pages(phase) if page.picture], self.paradigm.spec.goodbye
        for who, plan in self.found.plans.items() if pages or goodbye.picture else ():
            for block in (block for block in plan if block.phase == phase.name):
                scope = Schedule(self.paradigm, [block], who).block_scope()
                self._check_pages(pages, scope)
                self._check_pages([goodbye] if block is plan[-1] else [], scope, waits=False)

    def _check_pages(self, pages: Iterable[Page], scope: Scope, *, waits: bool = True) -> None:
        for page in pages:
            with self.at(page.text.trail):
                picture = partial(self._page_picture, page.picture.trail if page.picture else ())
                scene = Pages(BLACK, BLACK, self._projection, picture).scene(page, scope, waits=waits)
                if scene and any(overhang(item, self._projection.corner) for item in scene.items):
                    self._complain(
                        page.text.trail, "this page is too long for the screen. Split it into a list of pages"
                    )

    def _page_picture(self, trail: Trail, name: str) -> np.ndarray:
        try:
            return read_picture(self._file(name))
        except Mistake as mistake:
            raise Mistake(str(mistake), trail) from None

    def _draw(self, drawings: Drawings, stimulus: Own, brush: Brush, values: Values) -> Shape:
        """A walk passes over what it cannot build, and a fault in the user's code must not go the same way."""
        try:
            return drawings.draw(stimulus, brush, values)
        except Mistake as mistake:
            mistake.trail = mistake.trail or stimulus.at.trail[:-1]
            self._complain(mistake.trail, str(mistake))
            raise

    def _file(self, name: str) -> Path:
        self.found.files.setdefault((self.paradigm.label, name))
        return self.paradigm.file(name)

    def _open_picture(self, name: str) -> np.ndarray:
        try:
            pixels = read_picture(path := self._file(name))
        except Mistake as mistake:
            self.paradigm.source.complain(next((each.trail for each in file_names(self.paradigm)), ()), str(mistake))
            return np.zeros((1, 1), np.uint8)
        if pixels.nbytes >= store.LARGE:
            self.found.large_pictures.append(path)
        return size_only(pixels)

    def _complain(self, trail: Trail, message: str) -> None:
        if trail not in self._complained:
            self._complained.add(trail)
            self.paradigm.source.complain(trail, message)


def _waiting_pages(phase: CheckedPhase) -> list[Page]:
    design = phase.spec.design
    return [*design.instructions, design.before_practice, design.before_block]


def _likely_exits(visit: Visit, period: float) -> Iterator[tuple[LiveExit, float]]:
    """The ways by which a valid trial may leave, and how long a typical participant takes over each."""
    for exit in visit.exits:
        spec = exit.spec
        if spec.fail or exit.after == inf:
            continue
        if spec.by_time:
            yield exit, max(exit.after, period)
        else:
            form = exit.scope.paradigm.spec.stimuli.get(spec.sheet)
            answers = len(form.asked) if isinstance(form, Asking) else 1
            yield exit, max(exit.after, answers * spec.typical_latency + exit.held)
