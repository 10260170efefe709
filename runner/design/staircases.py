"""Adaptive procedures: an up-down staircase, QUEST+, and a user's own. Each attempt stores their state."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..language.expression import Expression
from ..language.kinds import Mistake, described
from ..language.paradigm import CheckedPhase
from ..language.scope import Scope, Values
from ..language.source import MOST_DEPTH
from ..language.staircase_keys import Staircase
from ..language.uses import inputs
from ..materials.loading import blaming, load_class
from . import quest

LARGEST_ARRAY = 100_000  # numbers; each attempt stores them all
USUAL_LEVELS, USUAL_LAPSES, LARGEST_GRID = 41, (0.005, 0.02, 0.05, 0.1), 5_000_000


class AdaptiveProcedure:
    """The base of a procedure that a staircase names as `code`. Its `with` are the keyword arguments.

    All its attributes are stored after each trial and restored before the next, in a resumed session too. They may be
    numbers, text, None, NumPy arrays of numbers, and lists and dicts of those.

    >>> class Weighted(AdaptiveProcedure):
    ...     def update(self, correct):
    ...         self.value += -1 if correct else 3
    """

    value: float
    """As `update` begins, what the trial had; as it ends, what the next is to have. In deg and ms."""

    def update(self, correct: Any) -> None:
        """Called after each valid trial with the value of the staircase's `correct`, unless that is `none`."""
        raise NotImplementedError("the class needs a method called update")


class UpDown(AdaptiveProcedure):
    def __init__(self, step: float, scale: str, down: int, up: int) -> None:
        self.step, self.scale, self.down, self.up = step, scale, down, up
        self.run = 0
        """The correct answers in a row since the last step, or below zero the wrong ones."""

    def update(self, correct: Any) -> None:
        self.run = max(self.run, 0) + 1 if correct else min(self.run, 0) - 1
        if self.run in (self.down, -self.up):
            self.run, direction = 0, -1 if correct else 1
            if self.scale == "log":
                self.value *= self.step**direction
            else:
                self.value += self.step * direction


class Quest(AdaptiveProcedure):
    """It stores only its counts of answers. The posterior follows from those, in a resumed session too."""

    __slots__ = ("grid",)  # A slot is not stored.

    def __init__(self, grid: quest.Grid) -> None:
        self.grid = grid
        self.shown, self.right, self.wrong = list[float](), list[int](), list[int]()

    def update(self, correct: Any) -> None:
        if self.value not in self.shown:
            self.shown, self.right, self.wrong = [*self.shown, self.value], [*self.right, 0], [*self.wrong, 0]
        (self.right if correct else self.wrong)[self.shown.index(self.value)] += 1
        self.value = self.grid.best_level(self.grid.posterior(self.shown, self.right, self.wrong))


def updated(name: str, scope: Scope, state: Values, correct: Any) -> Values:
    """The stored state of one of a staircase's tracks, after a trial that had the value `state["value"]`."""
    staircase, trail = scope.paradigm.spec.staircases[name], ("staircases", name, "code")
    if correct is not None:
        procedure = _made(name, staircase, scope)
        vars(procedure).update(_restored(state))
        with blaming(staircase.code or name, trail):
            procedure.update(correct)
        state = {key: _stored(value, f"{staircase.code}'s {key}", name) for key, value in vars(procedure).items()}
        if not isinstance(state.get("value"), int | float):
            value = described(getattr(procedure, "value", None))
            raise Mistake(f"{staircase.code} set `value` to {value}, where a finite number is needed", trail)
    lowest, highest = number(staircase.lowest, scope), number(staircase.highest, scope)
    return state | {"value": min(max(state["value"], lowest), highest)}


def try_procedure(name: str, scope: Scope) -> None:
    """For a check: take a procedure through runs of right and wrong answers."""
    state = {"value": number(scope.paradigm.spec.staircases[name].start, scope)}
    for correct in [True, True, True, True, False, True, False, False] * 2:
        state = updated(name, scope, state, correct)


def number(field: Expression, scope: Scope) -> float:
    if not isinstance(value := field(scope), int | float):
        raise Mistake(f"`{field.raw}` gives {value}, but a staircase needs a number", field.trail)
    return value


def guess_rate(staircase: Staircase, scope: Scope) -> float | None:
    """As stated, or that of a forced choice, in which `correct` holds a key or click against the trial's values."""
    if staircase.guess:
        if not 0 <= (stated := number(staircase.guess, scope)) <= 0.7:
            raise Mistake(f"guess: expected a share from 0 to 0.7, got {stated:g}", staircase.guess.trail)
        return stated
    used = inputs(staircase.correct.names, scope.formulas)
    asking = [state for name, state in scope.phase.spec.trial.items() if {f"{name}.key", f"{name}.clicked"} & {*used}]
    exits = [exit for state in asking for exit in state.until if not exit.fail]
    answers = {answer for exit in exits for answer in (*exit.keys, *(exit.targets or ()))}
    varying = set(scope.phase.names.recorded) - scope.formulas.keys() - scope.paradigm.spec.staircases.keys()
    return 1 / len(answers) if len(answers) > 1 and varying.intersection(used) else None


def correct_column(name: str, staircase: Staircase, phase: CheckedPhase) -> str:
    """The column that says whether a trial was correct: the paradigm's own, if it records just that."""
    raw = str(staircase.correct.raw)
    return phase.names.column(raw) if raw in phase.spec.record else f"{name}_correct"


def correct_cells(scope: Scope) -> Values:
    """Those columns of a valid trial."""
    return {
        correct_column(name, staircase, scope.phase): scope.optional(staircase.correct)
        for name, staircase in scope.paradigm.spec.staircases.items()
    }


def _quest_grid(name: str, staircase: Staircase, scope: Scope) -> quest.Grid:
    lowest, highest, is_log = (
        number(staircase.lowest, scope),
        number(staircase.highest, scope),
        staircase.scale == "log",
    )
    floor, trail = 0 if is_log else -math.inf, ("staircases", name)
    if not floor < lowest < highest or not lowest <= number(staircase.start, scope) <= highest:
        raise Mistake(f"QUEST+ needs {'0 < ' * is_log}lowest < highest, and a start within those", trail)

    def listed(field: Expression | None, usual: Sequence[float], low: float, high: float) -> tuple[float, ...]:
        if field is None:
            return tuple(usual)
        values = each if isinstance(each := field(scope), list) else [each]
        if not (values and all(isinstance(value, int | float) and low <= value <= high for value in values)):
            raise Mistake(f"{field.trail[-1]}: expected a list of numbers within this staircase's limits", field.trail)
        return tuple(values)

    even = (np.geomspace if is_log else np.linspace)(lowest, highest, USUAL_LEVELS).tolist()
    even = [lowest, *(float(f"{level:.10g}") for level in even[1:-1]), highest]
    slopes = listed(
        staircase.slopes, quest.WEIBULL_SLOPES if is_log else quest.SDS_IN_RANGE, 0.01, 50 if is_log else 1e4
    )
    axes = (
        listed(staircase.levels, even, lowest, highest),
        listed(staircase.thresholds, even, lowest / 1000 if is_log else floor, math.inf),
        slopes if is_log else tuple(slope / (highest - lowest) for slope in slopes),
        listed(staircase.lapses, USUAL_LAPSES, 0, 0.25),
    )
    if math.prod(map(len, axes)) > LARGEST_GRID:
        raise Mistake(f"levels, thresholds, slopes and lapses may make at most {LARGEST_GRID:,} combinations", trail)
    if (guess := guess_rate(staircase, scope)) is None:
        raise Mistake("QUEST+ needs `guess`, the share correct by chance: 0.5 of two, or 0.02 for yes or no", trail)
    return quest.Grid(*axes, guess, is_log)


def _made(name: str, staircase: Staircase, scope: Scope) -> AdaptiveProcedure:
    if staircase.method == "quest":
        return Quest(_quest_grid(name, staircase, scope))
    if staircase.step:
        step = number(staircase.step, scope)
        if staircase.scale == "log" and step <= 0:
            raise Mistake("on a log scale, the step is a factor above 0", staircase.step.trail)
        return UpDown(step, staircase.scale, staircase.down, staircase.up)
    code, trail = staircase.code or "", ("staircases", name, "code")
    kind = load_class(scope.paradigm, code, AdaptiveProcedure, trail)
    arguments = {key: argument(scope) for key, argument in staircase.arguments.items()}
    with blaming(code, trail):
        return kind(**arguments)


def _stored(value: Any, what: str, staircase: str, depth: int = MOST_DEPTH) -> Any:
    """As strict JSON, from which `_restored` gives the same again."""
    value = value.item() if isinstance(value, np.generic) else value
    match value:
        case float() if not math.isfinite(value):
            return {"$number": str(value)}
        case None | int() | float() | str():
            return value
        case np.ndarray() if value.dtype.kind in "biuf" and value.size <= LARGEST_ARRAY:
            return {"$array": _stored(value.tolist(), what, staircase), "dtype": value.dtype.name}
        case list() if depth:
            return [_stored(item, what, staircase, depth - 1) for item in value]
        case tuple() if depth and type(value) is tuple:
            return {"$tuple": _stored(list(value), what, staircase, depth)}
        case dict() if depth and type(value) is dict and all(isinstance(key, str) for key in value):
            return {key: _stored(item, what, staircase, depth - 1) for key, item in value.items()}
    raise Mistake(
        f"{what} holds this {type(value).__name__}, which a session cannot store. Keep numbers, text, lists, dicts "
        f"whose keys are text, and arrays of up to {LARGEST_ARRAY:,} numbers",
        ("staircases", staircase, "code"),
    )


def _restored(value: Any) -> Any:
    match value:
        case {"$number": text}:
            return float(text)
        case {"$array": items, "dtype": dtype}:
            return np.array(_restored(items), dtype)
        case {"$tuple": items}:
            return tuple(_restored(items))
        case dict():
            return {key: _restored(item) for key, item in value.items()}
        case list():
            return [_restored(item) for item in value]
    return value
