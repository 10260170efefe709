"""Orders a block's trials as its `constraints` ask: when it is planned, and again when a failed trial is put back."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..language.design_keys import IS_FILLER, Constraint
from ..language.kinds import Mistake
from ..language.scope import Scope, Values
from ..language.source import Trail
from .counts import whole_number
from .orders import MOST_TABLE_CELLS, Problem, Rule, draw_order


class Shown(NamedTuple):
    """An attempt that has been made in this block."""

    planned: int
    counts: bool
    """False if it may have failed before its stimulus came, so that it can neither end a run nor fill a gap."""


class _Kind(NamedTuple):
    """The trials that one constraint is about, or with `same` those of one value."""

    name: str
    trail: Trail
    trials: frozenset[int]
    longest_run: int | None
    least_gap: int
    first: int
    last: int


class Constraints:
    def __init__(self, scope: Scope, trials: Sequence[Values]) -> None:
        """`scope` has the block's values."""
        self._trail, self._size = (*scope.phase.trail, "design", "constraints"), len(trials)
        self._kinds = [
            kind
            for number, constraint in enumerate(scope.phase.spec.design.constraints)
            for kind in _kinds(constraint, (*self._trail, number), scope, trials)
        ]

    def order(self, rng: np.random.Generator) -> list[int]:
        """The indices of all the trials, in a random one of the orders that are allowed."""
        problem, sorts = self._problem(range(self._size), [])
        if problem.table_cells > MOST_TABLE_CELLS:
            raise Mistake(f"constraints: {self._size:,} trials are too many to order. Use more blocks", self._trail)
        if order := _drawn(problem, sorts, rng):
            return order
        for kind in self._kinds:
            alone, _ = self._problem(range(self._size), [], [kind])
            if not alone.can_hold(alone.rules[0]):
                raise Mistake(f"constraints: no order can meet this. {self._why_not(kind)}", kind.trail)
        raise Mistake(
            "constraints: each can be met alone, but no order was found that meets them all. Loosen one", self._trail
        )

    def put_back(self, queue: list[int], past: list[Shown], rng: np.random.Generator) -> list[int] | None:
        """A new order for the rest of the block, which `queue` holds with the failed trial first."""
        as_shown = [each._replace(counts=True) for each in past]
        for history, at_once in ((past, False), (as_shown, False), (as_shown, True)):
            problem, sorts = self._problem(queue, history, held_back=None if at_once else queue[0])
            if order := _drawn(problem, sorts, rng):
                return order
        return None

    def _problem(
        self, trials: Iterable[int], past: list[Shown], kinds: list[_Kind] | None = None, held_back: int | None = None
    ) -> tuple[Problem, list[list[int]]]:
        """With the trials of each sort."""
        kinds, alike = kinds or self._kinds, defaultdict[tuple[bool, ...], list[int]](list)
        for trial in trials:
            alike[(trial == held_back, *(trial in kind.trials for kind in kinds))].append(trial)
        is_held_back, *members = np.array(list(alike)).T
        counts = np.array([len(sort) for sort in alike.values()])
        allowed, rules = np.ones((counts.sum(), len(counts)), bool), list[Rule]()
        allowed[0] = ~is_held_back
        for kind, is_member in zip(kinds, members):
            allowed[: max(kind.first - sum(each.counts for each in past), 0)] &= is_member
            allowed[max(len(allowed) - kind.last, 0) :] &= is_member
            rule, state = Rule(tuple(is_member), kind.longest_run, kind.least_gap), 0
            for each in past:
                after = min(rule.after(state, is_member=each.planned in kind.trials), rule.last_state)
                state = after if each.counts else max(state, after)
            rules.append(rule._replace(state=state))
        return Problem(counts, allowed, rules or [Rule((True,) * len(counts))]), list(alike.values())

    def _why_not(self, kind: _Kind) -> str:
        size, others = len(kind.trials), self._size - len(kind.trials)
        needed = (size - 1) * kind.least_gap or -(-size // (kind.longest_run or size or 1)) - 1
        has = f"Of a block's {self._size} trials, {size} have {kind.name}"
        return f"{has}, which takes {needed} others to part them, and there are {others}" if needed > others else has


def _kinds(constraint: Constraint, trail: Trail, scope: Scope, trials: Sequence[Values]) -> Iterable[_Kind]:
    run = constraint.longest_run and min(whole_number(constraint.longest_run, scope, least=1), len(trials))
    gap, first, last = (
        whole_number(field, scope) if field else 0
        for field in (constraint.least_gap, constraint.first, constraint.last)
    )
    groups = defaultdict[str, set[int]](set)
    for place, trial in enumerate(trials):
        scope |= trial
        if constraint.kind:
            members = groups[f"`{constraint.kind.raw}`"]  # Also if it stays empty, since `first` cannot be met then.
            if constraint.kind(scope):
                members.add(place)
        elif constraint.same and ((value := constraint.same(scope)) is not None or not trial.get(IS_FILLER)):
            groups[f"`{constraint.same.raw}` = {'none' if value is None else value}"].add(place)
    return [
        _Kind(name, trail, frozenset(places), run, min(gap, len(trials)), first, last)
        for name, places in groups.items()
    ]


def _drawn(problem: Problem, sorts: list[list[int]], rng: np.random.Generator) -> list[int] | None:
    decks = [rng.permutation(sort).tolist() for sort in sorts]
    order = draw_order(problem, rng)
    return order and [decks[sort].pop() for sort in order]
