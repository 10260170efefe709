"""An attempt's `Arrangement`, from the values that are known before it begins."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from math import nan
from typing import Any

import numpy as np

from ...analysis.sessions.arrangement import Arrangement, Limits, Placement
from ...hardware.scene.outline import Disc
from ...hardware.scene.shapes import Item, Rectangle
from ...hardware.units import from_usual_unit
from ..engine.exits import Timing
from ..engine.stage import Stage
from ..language.expression import RESULT, Expression
from ..language.kinds import Mistake
from ..language.names import used_stimuli
from ..language.paradigm import Paradigm
from ..language.scope import Scope, Values
from ..language.uses import inputs

Picture = Callable[[str], np.ndarray]

_MOMENTS = 100.0, 1370.0  # ms after which a moving stimulus is placed again, to give its velocity if that is steady


def arrange(scope: Scope, stage: Stage, timing: Timing) -> Arrangement:
    """`scope` has all of an attempt's values, and `stage` is the one made from it."""
    stimuli, placements = scope.paradigm.spec.stimuli, []
    for name in _used(scope):
        if stimuli[name].rank < RESULT:
            placements += _placements(stage.items(name), scope)
        else:
            placements += _foreseen(name, scope, stage)
    return Arrangement.of(placements, list(_limits(scope, timing.patience)))


def arrange_partly(scope: Scope, picture: Picture | None = None) -> Arrangement:
    """The same where values may be missing, as in an import. What depends on one of those is left out."""
    stage = Stage(scope, 1000.0, picture or _no_picture)  # Any luminance must do, since colours do not matter here.
    names = _used(scope)
    return Arrangement.of([each for name in names for each in _foreseen(name, scope, stage)], list(_limits(scope, 1)))


def arrange_row(paradigm: Paradigm, row: Mapping[str, Any]) -> Arrangement:
    """From a row of `.trials` that another program recorded. Its cells also replace parameters of the same name."""
    phase = paradigm.phases.get(row.get("phase") or next(iter(paradigm.phases)))
    if phase is None:
        return Arrangement({}, {})
    values: Values = {"(seed)": 0}
    for name, kind in phase.names.kinds.items():
        column = phase.names.column(name)
        x, y = row.get(f"{column}_x"), row.get(f"{column}_y")
        if kind.name == "point" and isinstance(x, int | float) and isinstance(y, int | float):
            values[name] = complex(x, y)
        elif column in row and kind.name not in ("point", "list") and name not in phase.names.formulas:
            is_quantity = isinstance(row[column], int | float)
            values[name] = from_usual_unit(row[column], kind.unit) if kind.unit and is_quantity else row[column]
    try:
        return arrange_partly(Scope(paradigm, phase, values))
    except Mistake:  # Even its background depends on something that was not recorded.
        return Arrangement({}, {})


def _used(scope: Scope) -> list[str]:
    """A gaze window may also be a text's region."""
    return [name for name in dict.fromkeys(used_stimuli(scope.phase.spec)) if name in scope.paradigm.spec.stimuli]


def _no_picture(name: str) -> np.ndarray:
    raise Mistake(f"{name} is not read")


def _is_known(used: Iterable[str], scope: Scope, *, time_too: bool = False) -> bool:
    names = inputs(list(used), scope.formulas)
    open_names = [name for name in names if name in scope.phase.names.kinds and name not in scope.formulas]
    return all(name in scope or (time_too and _is_a_time(name)) for name in open_names)


def _is_a_time(name: str) -> bool:
    return name in ("now", "t") or name.endswith(".start")


def _foreseen(name: str, scope: Scope, stage: Stage) -> list[Placement]:
    """A stimulus that may use time, results or missing values: as much of it as is known."""
    stimulus = scope.paradigm.spec.stimuli[name]
    is_whole = _is_known(stimulus.used_names, scope, time_too=True)
    if not is_whole and not _is_known(stimulus.at.names, scope, time_too=True):
        return []

    def after(elapsed: float) -> list[Placement]:
        then = Scope(scope.paradigm, scope.phase, scope)
        then.result = lambda result: (0.0 if "." in result else elapsed) if _is_a_time(result) else None
        if is_whole:
            try:
                return _placements(stage.items_in(then, name), scope)
            except Mistake:  # The run will report it. Its place may be known all the same.
                pass
        try:
            at = None if stimulus.copies else stimulus.at(then)
        except Mistake:
            return []
        return [] if at is None else [Placement(name, at.real, at.imag, nan, nan, nan, "rectangle", "")]

    first = after(0.0)
    if stimulus.rank <= RESULT:
        return first
    later = {moment: {each.name: each.at for each in after(moment)} for moment in _MOMENTS}
    placements = []
    for each in first:
        soon, late = ((places.get(each.name, each.at) - each.at) * 1000 / moment for moment, places in later.items())
        velocity = soon if abs(late - soon) < 1e-6 else complex(nan, nan)
        placements.append(each._replace(vx=velocity.real, vy=velocity.imag))
    return placements


def _placements(items: Iterable[Item], scope: Scope) -> list[Placement]:
    return [_placement(name, around(name, parts)) for name, parts in by_copy(items, scope.paradigm).items()]


def by_copy(items: Iterable[Item], paradigm: Paradigm) -> dict[str, list[Item]]:
    """The items of each stimulus, under its name. Where it has copies, those of each copy, as `NAME.0`."""
    groups: dict[str, list[Item]] = {}
    for item in items:
        stimulus, *within = item.name.split(".")
        has_copies = stimulus in paradigm.spec.stimuli and paradigm.spec.stimuli[stimulus].copies
        groups.setdefault(f"{stimulus}.{within[0]}" if has_copies else stimulus, []).append(item)
    return groups


def around(name: str, parts: list[Item]) -> Item:
    """The largest part if the others are centred on it, and else the box around all."""
    if len(parts) == 1:
        return parts[0]
    largest = max(parts, key=lambda part: max(part.shape.outline.width, part.shape.outline.height))
    if all(part.at == largest.at for part in parts):
        return largest
    points = [point for part in parts for point in part.points.tolist()]
    low, high = (complex(end(p.real for p in points), end(p.imag for p in points)) for end in (min, max))
    size = high - low
    return Item(name, Rectangle(size.real, size.imag, None), (low + high) / 2, 0, role=largest.role)


def _placement(name: str, item: Item) -> Placement:
    outline = item.shape.outline
    at, shape = item.at + outline.middle * item.turn, "ellipse" if isinstance(outline, Disc) else "rectangle"
    return Placement(name, at.real, at.imag, outline.width, outline.height, item.rotation, shape, item.role)


def _limits(scope: Scope, patience: float) -> Iterator[Limits]:
    def number(field: Expression | None) -> float:
        if field is None or field.rank >= RESULT:
            return nan
        try:
            is_known = all(name in scope for name in field.names) or _is_known(field.names, scope)
            value = field(scope) if is_known else None
        except Mistake:  # The run reports it, if it gets that far.
            return nan
        return value if isinstance(value, int | float) else nan

    for name, state in scope.phase.spec.trial.items():
        for line, exit in enumerate(state.until, start=1):
            after = number(exit.after) * (patience if exit.by_time and exit.fail else 1)
            distance, speed = number(exit.limits.get("distance")), number(exit.limits.get("speed"))
            yield Limits(name, line, after, number(exit.radius), number(exit.held), distance, 1000 * speed)
