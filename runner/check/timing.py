"""Checks what a paradigm promises in time: its durations, onsets and markers."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product
from math import inf
from typing import Any

from ..design.onsets import timetable
from ..design.plan import Block, Identity
from ..design.schedule import Schedule
from ..engine.exits import Timing, refreshes
from ..engine.visit import Visit, marker_code
from ..language.expression import RESULT
from ..language.kinds import Mistake
from ..language.paradigm import CheckedPhase, Paradigm
from ..language.scope import Scope
from ..language.source import Trail
from ..language.states import END, State
from ..language.structure import destination
from ..language.uses import inputs

LEAST_GAP = 100.0  # ms for storing one trial and building the next
MOST_OUTCOMES = 256


def rounding_notes(visit: Visit, scope: Scope) -> Iterator[str]:
    draws = scope.phase.spec.design.draw
    for exit in visit.exits:
        if exit.is_planned and (after := exit.spec.after) and exit.after < inf:
            if any(name in draws and draws[name].random for name in after.names):
                yield f"State {visit.name}: its random duration is rounded to whole refreshes."
            elif after.rank >= RESULT:
                yield f"State {visit.name}: its duration is rounded to whole refreshes."
            elif abs(exit.after - (asked := after(scope))) > 0.05:
                count = round(exit.after / exit.timing.period)
                yield f"State {visit.name}: {asked:g} ms becomes {count} refreshes, {exit.after:.1f} ms."


def impossible_holds(visit: Visit, scope: Scope) -> Iterator[tuple[Trail, str]]:
    limit = min((exit.after for exit in visit.exits if exit.spec.by_time and not exit.spec.when), default=inf)
    for exit in visit.exits:
        if exit.held > limit and exit.spec.held and not exit.spec.held.names and not exit.spec.fail:
            where = (*scope.phase.trail, "trial", visit.name, "until", exit.number)
            yield where, f"gaze can never stay {exit.held:g} ms, since the state ends after {limit:.0f} ms"


def check_onsets(paradigm: Paradigm, block: Block, who: Identity, timing: Timing) -> float | None:
    """Raise a Mistake where a trial cannot have ended when the next is due. Returns the block's length, if timed."""
    if not (table := timetable(Schedule(paradigm, [block], who))):
        return None
    phase = paradigm.phases[block.phase]
    for turn, trial in enumerate(block.trials if len(table.onsets) > 1 else ()):
        schedule = Schedule(paradigm, [block._replace(trials=[trial])], who._replace(seed=turn))
        lasts = _least_duration(Scope(paradigm, phase, schedule.next_values()), timing.period)
        room = table[turn + 1] - table[turn]
        if turn + 1 < len(table.onsets) and lasts + LEAST_GAP > room + timing.period / 2:
            raise Mistake(
                f"a trial lasts at least {lasts:.0f} ms, and the next is due after {room:g} ms. Leave {LEAST_GAP:g} ms "
                "for storing it: shorten its last state, and let `between_trials` fill the time",
                (*phase.trail, "design", "onsets"),
            )
    return table[len(block.trials)] + phase.spec.design.lead_out


def _least_duration(scope: Scope, period: float) -> float:
    """Of a valid trial, along the states that have one way onward. Only a fixed duration counts."""
    states, total, seen = scope.phase.spec.trial, 0.0, {END}
    name = next(iter(states))
    while name not in seen:
        seen.add(name)
        exits = [exit for exit in states[name].until if not exit.fail]
        if len(exits) == 1 and (after := exits[0].after) and after.rank < RESULT:
            with suppress(Mistake):  # It may need what a generator gives.
                total += refreshes(after(scope) or 0, period) * period
        onward = {destination(states, name, exit) for exit in exits}
        name = onward.pop() if len(onward) == 1 else END
    return total


def check_markers(scope: Scope, phase: CheckedPhase) -> None:
    """Try each state's marker with this trial's values, and with the responses on which it may depend."""
    states = phase.spec.trial
    for marker in (state.marker for state in states.values() if state.marker):
        used = sorted(inputs(marker.names, phase.names.formulas))
        tries = {name: [*_outcomes(name, states)] for name in used if name.partition(".")[0] in states}
        for values in islice(product(*tries.values()), MOST_OUTCOMES):
            supposed = Scope(scope.paradigm, phase, scope | dict(zip(tries, values)))
            try:
                code = marker(supposed)
            except Mistake:
                if marker.rank < RESULT:
                    raise
            else:
                marker_code(code, marker.trail)


def _outcomes(name: str, states: dict[str, State]) -> Iterator[Any]:
    state, _, result = name.partition(".")
    exits = states[state].until
    if result in ("reached", "mouse_moved"):
        yield from (True, False)
        return
    if result == "key":
        yield from dict.fromkeys(key for exit in exits for key in exit.keys)
    elif result == "clicked":
        yield from dict.fromkeys(target for exit in exits for target in exit.targets or ())
    elif result in ("landing", "first_landing", "gaze", "mouse"):
        yield from (5 + 5j, -5 - 5j)
    elif result == "origin":
        yield 0j
    elif result in ("latency", "first_latency"):
        yield from (100.0, 1000.0)
    yield None
