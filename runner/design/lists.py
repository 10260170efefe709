"""Latin squares: the lists into which a table of items is dealt, and which of them a participant gets."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import gcd, lcm
from typing import Any, NoReturn

import numpy as np

from ..errors import suggestion
from ..language.design_keys import IS_FILLER, LIST_NUMBER, Lists
from ..language.fields import expressions
from ..language.kinds import Mistake
from ..language.scope import Scope, Values
from ..language.uses import inputs

MOST_LISTS = 200
Key = tuple[Any, ...]


def lists_of(scope: Scope) -> list[list[Values]]:
    """The rows of each list of the scope's phase, in the table's order. Without `lists` there is one."""
    if not (spec := scope.phase.spec.design.lists):
        return [scope.phase.names.rows]
    table = _Table(spec, scope)
    lists = table.ready_made(spec.column) if spec.column else table.rotated()
    return [
        [table.rows[place] | {LIST_NUMBER: number} for place in sorted(places)]
        for number, places in enumerate(lists, start=1)
    ]


def list_for(slot: int, session: int, lists: int, groups: int) -> int:
    """Its index. Lists and counterbalanced groups both go in turn, and shift so that every pair of them comes."""
    turn = slot - 1
    return (turn + turn // lcm(lists, groups) % gcd(lists, groups) + session - 1) % lists


def dealt_out(spec: Lists, blocks: list[list[Values]], rng: np.random.Generator | None) -> list[list[Values]]:
    """Each trial stays in one of the blocks that have it. With `rng`, conditions are spread evenly and at random."""
    homes, copies = defaultdict[str, list[int]](list), dict[str, list[Values]]()
    for number, trials in enumerate(blocks):
        alike = defaultdict[str, list[Values]](list)
        for trial in trials:
            alike[repr(trial)].append(trial)
        copies |= alike
        for key in alike:
            homes[key].append(number)
    groups = defaultdict[tuple[int, ...], list[Values]](list)
    for key, numbers in homes.items():
        groups[tuple(numbers)] += copies[key]
    dealt: list[list[Values]] = [[] for _ in blocks]
    for numbers, trials in groups.items():
        if rng:
            trials = [trials[index] for index in rng.permutation(len(trials))]
            trials.sort(key=lambda trial: repr(_key(trial, [IS_FILLER, *spec.condition, *spec.between])))
        for place, trial in enumerate(trials):
            dealt[numbers[place % len(numbers) if rng else place * len(numbers) // len(trials)]].append(trial)
    return dealt


def has_shown_its_item(scope: Scope) -> bool:
    """Whether the attempt reached a state with a stimulus that depends on the table's row.

    A dot at the place of the first word gives nothing away, so places count only where the rows set nothing else.
    """
    phase, design = scope.phase, scope.phase.spec.design
    own = {*phase.names.rows[0], *(name for generator in design.generate for name in generator.gives)}
    by_content, by_place = set[str](), set[str]()
    for name, state in phase.spec.trial.items():
        for trail, expression in expressions([scope.paradigm.spec.stimuli[each] for each in state.show]):
            if own.intersection(inputs(expression.names, phase.names.formulas | design.draw)):
                (by_place if trail[1:] == ("at",) else by_content).add(name)
    return any(scope[f"{name}.reached"] for name in by_content or by_place)


class _Table:
    def __init__(self, spec: Lists, scope: Scope) -> None:
        self._spec, self._trail = spec, (*scope.phase.trail, "design", "lists")
        self._file = scope.paradigm.source.trial_lists.get((*self._trail[:-1], "conditions"))
        rows = scope.phase.names.rows
        for name in spec.columns:
            if name not in rows[0]:
                self._refuse(f"`conditions` has no column {name!r}.{suggestion(name, rows[0])}")
        self.rows = [row | {IS_FILLER: self._is_filler(row, scope)} for row in rows]
        self._rotating = [place for place, row in enumerate(self.rows) if not row[IS_FILLER]]
        if not self._rotating:
            self._refuse("every row is a filler")
        self._conditions = list(dict.fromkeys(_key(self.rows[place], spec.condition) for place in self._rotating))
        self._items = self._checked_items(spec.item) if spec.item else {}

    def rotated(self) -> list[list[int]]:
        count = self._within_limit(len(self._conditions))
        fillers = [place for place, row in enumerate(self.rows) if row[IS_FILLER]]
        groups = defaultdict[Key, list[dict[Key, int]]](list)
        for places in self._items.values():
            self._refuse_repeats(places, self._spec.condition)
            by_condition = {_key(self.rows[place], self._spec.condition): place for place in places}
            groups[_key(self.rows[places[0]], self._spec.between)].append(by_condition)
        items = [item for group in groups.values() for item in group]
        return [
            [*fillers, *(item[self._conditions[(turn + shift) % count]] for turn, item in enumerate(items))]
            for shift in range(count)
        ]

    def ready_made(self, column: str) -> list[list[int]]:
        named = defaultdict[Any, list[int]](list)
        for place, row in enumerate(self.rows):
            named[None if _is_empty(row[column]) else row[column]].append(place)
        shared = named.pop(None, [])
        self._within_limit(len(named))
        order = sorted(named, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), str(name)))  # L2, L10
        lists = [[*shared, *named[name]] for name in order]
        for name, places in zip(order, lists):
            for own in self._items.values():
                if not (here := sorted({*own} & {*places})) and self._spec.condition:
                    self._refuse(f"list {name} lacks {self._item(own[0])}")
                self._refuse_repeats(here, [], f" in list {name}")
        return lists

    def _is_filler(self, row: Values, scope: Scope) -> bool:
        if self._spec.fillers:
            scope |= row
            return bool(self._spec.fillers(scope))
        return bool(self._spec.condition) and all(_is_empty(row[name]) for name in self._spec.condition)

    def _checked_items(self, column: str) -> dict[Any, list[int]]:
        """Where each item's rows are."""
        spec, items = self._spec, defaultdict[Any, list[int]](list)
        for place in self._rotating:
            if empty := [name for name in (column, *spec.condition) if _is_empty(self.rows[place][name])]:
                self._refuse(f"{empty[0]} is empty in {self._row(place)}, which `fillers` does not name as a filler")
            items[self.rows[place][column]].append(place)
        for place, row in enumerate(self.rows):
            if row[IS_FILLER] and row[column] in items and not spec.fillers:
                self._refuse(f"{self._item(place)} has no condition there, but has one in other rows")
        has = {item: {_key(self.rows[place], spec.condition) for place in places} for item, places in items.items()}
        for condition in sorted(self._conditions, key=lambda each: sum(each in own for own in has.values())):
            holders = [item for item in items if condition in has[item]]
            if len(holders) < len(items):
                words = _in_words(spec.condition, condition)
                if len(holders) > len(items) / 2 or len(items) == 2:
                    lacking = [places[0] for item, places in items.items() if condition not in has[item]]
                    more = f", as do {len(lacking) - 1} more" if len(lacking) > 1 else ""
                    self._refuse(f"{self._item(lacking[0])} lacks {words}{more}")
                place = next(at for at in items[holders[0]] if _key(self.rows[at], spec.condition) == condition)
                self._refuse(
                    f"{self._item(place)} has {words}, which {len(items) - len(holders)} of {len(items)} items lack. "
                    "Mend it, or name such rows under `fillers`, or such a column under `between`"
                )
        for places in items.values():
            for name in spec.between:
                if len({self.rows[place][name] for place in places}) > 1:
                    self._refuse(f"{self._item(places[0])} has several values of {name}, which is under `between`")
        return items

    def _refuse_repeats(self, places: list[int], columns: Sequence[str], where: str = "") -> None:
        first: dict[Key, int] = {}
        for place in places:
            if (other := first.setdefault(key := _key(self.rows[place], columns), place)) != place:
                words = f" with {_in_words(columns, key)}" if columns else ""
                self._refuse(f"{self._item(other)} stands again{words}{where}, in {self._row(place)}")

    def _within_limit(self, lists: int) -> int:
        if not 0 < lists <= MOST_LISTS:
            self._refuse(f"this makes {lists} lists, and there must be from 1 to {MOST_LISTS}")
        return lists

    def _item(self, place: int) -> str:
        return f"{self._spec.item} {self.rows[place][self._spec.item or '']} ({self._row(place)})"

    def _row(self, place: int) -> str:
        return f"row {self._file.row_numbers[place]} of {self._file.path.name}" if self._file else f"row {place + 1}"

    def _refuse(self, problem: str) -> NoReturn:
        raise Mistake(f"lists: {problem}", self._trail)


def _key(row: Values, columns: Iterable[str]) -> Key:
    return tuple(row[name] for name in columns)


def _is_empty(cell: Any) -> bool:
    return cell is None or cell == ""


def _in_words(columns: Iterable[str], levels: Key) -> str:
    return " and ".join(f"{name} = {level}" for name, level in zip(columns, levels))
