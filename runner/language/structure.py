"""Checks that a trial's states hang together: every name refers to something, and every state can end."""

from collections.abc import Iterable

from ...hardware.keys import KEYS, OPERATOR_KEYS
from ..errors import suggestion
from .names import ENGINE_FAILURES
from .schema import ParadigmFile, Phase
from .source import Source, Trail
from .states import END, Exit, State


def destination(states: dict[str, State], name: str, way: Exit) -> str:
    """The state to which a way out of state `name` leads."""
    if way.then or way.fail:
        return way.then or END
    order = [*states, END]
    return order[order.index(name) + 1]


def check_structure(source: Source, spec: ParadigmFile, phase: Phase, trail: Trail, left_out: list[Trail]) -> None:
    faulty = {str(step) for gone in left_out for step in gone}

    def must_exist(where: Trail, what: str, name: str | None, choices: Iterable[str]) -> None:
        if name is not None and name not in choices and name not in faulty:
            source.complain(where, f"There is no {what} {name!r}.{suggestion(name, choices)}")

    states, here = phase.trial, (*trail, "trial")
    whole = not any(gone[: len(here)] == here for gone in left_out)
    if not states and whole:
        source.complain(trail, "There is no `trial`. It lists the states, each with `show` and `until`.")
    if END in states:
        source.complain((*here, END), f"A state cannot be called {END!r}, which means the end of the trial.")
    for name in phase.update:
        must_exist((*trail, "update", name), "variable", name, spec.variables)
    finds_saccades = any(way.saccade_starts for state in states.values() for way in state.until)
    for name, state in states.items():
        for stimulus in state.show:
            must_exist((*here, name, "show"), "stimulus", stimulus, spec.stimuli)
        for number, way in enumerate(state.until):
            where = (*here, name, "until", number)
            must_exist((*where, "then"), "state", way.then, [*states, END])
            must_exist(where, "stimulus", way.window, spec.stimuli)
            for stimulus in way.click or ():
                must_exist((*where, "click"), "stimulus shown in this state called", stimulus, state.show)
            for key in way.key or ():
                if key in OPERATOR_KEYS:
                    source.complain((*where, "key"), f"The key {key!r} is kept for the operator. Choose another.")
                else:
                    must_exist((*where, "key"), "key", key, KEYS)
            if way.radius and way.window in spec.stimuli and spec.stimuli[way.window or ""].copies:
                source.complain(where, f"{way.window} has copies, so no one centre. Without `radius`, any copy counts.")
            if way.saccade_ends and not finds_saccades and whole:
                source.complain(where, "`saccade_ends` needs a `saccade_starts` in an earlier state.")
        if whole and _may_hang(state):
            source.complain(
                (*here, name),
                f"State {name!r} has no sure way out if gaze is lost or the participant does not look. "
                "Add a line such as `{after: 5 s, fail: timeout}`.",
            )
    if whole and states:
        _check_paths(source, states, here)


def check_references(source: Source, spec: ParadigmFile) -> None:
    """What the parts shared by all phases name."""
    states = [state for phase in spec.phases.values() or [spec] for state in phase.trial.values()]
    failures = {*ENGINE_FAILURES, *(way.fail for state in states for way in state.until if way.fail)}
    for reason in spec.failure_messages.keys() - failures:
        source.complain(("failure_messages", reason), f"Nothing fails as {reason!r}.{suggestion(reason, failures)}")


def _may_hang(state: State) -> bool:
    """A wait for a key or click is the participant's own choice; a wait for gaze or a condition is not."""
    return not any((way.by_time and not way.when) or (way.by_hand and not way.window) for way in state.until)


def _check_paths(source: Source, states: dict[str, State], here: Trail) -> None:
    onward = {name: {destination(states, name, way) for way in state.until} for name, state in states.items()}
    if not set().union(*onward.values()) <= {*states, END}:
        return  # An unknown state has been reported, and any path through it would be a guess.

    def reach(start: str) -> set[str]:
        found, frontier = {start}, [start]
        while frontier:
            new = onward.get(frontier.pop(), set()) - found
            found |= new
            frontier += new
        return found

    reachable = reach(next(iter(states)))
    for name in states:
        if name not in reachable:
            source.complain((*here, name), f"State {name!r} is unreachable. Lead to it with `then: {name}`.")
        elif END not in reach(name):
            source.complain((*here, name), f"From state {name!r} the trial never ends. Add a `then: end`.")
