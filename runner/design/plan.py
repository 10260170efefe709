"""A session's plan: its blocks, and each block's trials in the order of their first attempts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from math import lcm, prod
from typing import Any, NamedTuple

import numpy as np

from ..language.design_keys import IS_FILLER
from ..language.expression import Expression
from ..language.kinds import Mistake
from ..language.paradigm import Paradigm
from ..language.schema import MOST_TRIALS
from ..language.scope import DETAILS, Scope, Values, stream
from .constraints import Constraints
from .counts import whole_number
from .lists import MOST_LISTS, dealt_out, list_for, lists_of

MOST_SLOTS = 24


class Identity(NamedTuple):
    """What keys a session's random streams."""

    seed: int
    participant: str
    session: int
    slot: int


class Block(NamedTuple):
    phase: str
    values: Values
    """What holds throughout it: the counterbalancing, the session's and the block's own values."""
    trials: list[Values]


def make_plan(paradigm: Paradigm, who: Identity, details: Values | None = None) -> list[Block]:
    blocks, total = list[Block](), 0
    for block in _blocks(paradigm, who, who.slot, {DETAILS: details} if details else {}):
        blocks.append(block)
        _within_limit(total := total + len(block.trials) + 1)
    if not blocks:
        raise Mistake(f"session {who.session} has no blocks, since `blocks` comes to 0")
    return blocks


def counterbalancing(paradigm: Paradigm) -> list[Values]:
    """The combinations that participants get in turn."""
    return _crossed(_levels(paradigm.spec.counterbalance, Scope(paradigm, paradigm.frame, {}), ()))


def slots_to_try(paradigm: Paradigm) -> range:
    """A full turn of the counterbalancing and the lists. Of a long one, its start, with each list equally often."""
    lists = _turn_of_lists(paradigm)
    return range(1, min(lists * min(len(counterbalancing(paradigm)), -(-MOST_SLOTS // lists)), MOST_LISTS) + 1)


def starting_variables(paradigm: Paradigm) -> Values:
    return {name: paradigm.frame.names.listed[name] for name in paradigm.spec.variables}


def _turn_of_lists(paradigm: Paradigm) -> int:
    """After how many participants the lists, and the included paradigms' counterbalancing, begin again."""
    own = (len(lists_of(Scope(paradigm, phase, {}))) for phase in paradigm.own_phases.values())
    return lcm(*own, *map(_whole_turn, paradigm.included.values()))


def _whole_turn(paradigm: Paradigm) -> int:
    return len(counterbalancing(paradigm)) * _turn_of_lists(paradigm)


def _blocks(paradigm: Paradigm, who: Identity, turn: int, hidden: Values) -> Iterator[Block]:
    """`turn` is the slot, or for an included paradigm that which crosses its counterbalancing with the whole's."""
    spec, groups = paradigm.spec, counterbalancing(paradigm)
    scope = Scope(paradigm, paradigm.frame, {"slot": who.slot, "session": who.session})
    scope |= (shared := groups[(turn - 1) % len(groups)] | hidden)
    shared |= scope.draw(spec.per_participant, who.seed, who.participant)
    shared |= scope.draw(spec.per_session, who.seed, who.participant, who.session)
    shared |= {"slot": who.slot, "session": who.session}
    own = {phase.trail[-1] if phase.trail else "": phase for phase in paradigm.own_phases.values()}
    for key in _phase_order(scope) or own:
        if key in own:
            scope = Scope(paradigm, own[key], shared | starting_variables(paradigm))
            lists = lists_of(scope)
            rows = lists[list_for(turn, who.session, len(lists), len(groups))]
            yield from _phase_blocks(scope, shared, rows, (*who[:3], own[key].name))
        else:
            part = paradigm.included[str(key)]
            its_turn = list_for(turn, 1, _whole_turn(part), len(groups)) + 1
            yield from (block._replace(values=shared | block.values) for block in _blocks(part, who, its_turn, hidden))


def _phase_order(scope: Scope) -> list[str]:
    keys, formula = list(scope.paradigm.spec.phases), scope.paradigm.spec.phase_order
    if not formula:
        return keys
    order = formula(scope)
    if not (isinstance(order, list) and all(key in keys for key in order) and len(set(order)) == len(order)):
        raise Mistake(
            f"phase_order: `{formula.raw}` gives {order}, where a list of different phases is needed. "
            f"There are: {', '.join(keys) or 'none'}",
            formula.trail,
        )
    moved = iter(order)
    return [next(moved) if key in order else key for key in keys]


def _phase_blocks(scope: Scope, shared: Values, rows: list[Values], key: tuple[Any, ...]) -> Iterator[Block]:
    design = scope.phase.spec.design
    count, practice = whole_number(design.blocks, scope), whole_number(design.practice, scope)
    blocks, total = dict[int, Block](), 0
    for number in [0] * (practice > 0) + list(range(1, count + 1)):
        scope |= {"block": max(number, 1), "blocks": count, "practice": number == 0}
        values = shared | scope.draw(design.per_block, *key, max(number, 1))
        values |= {"block": number, "blocks": count, "practice": number == 0}
        blocks[number] = Block(scope.phase.name, values, _trials(scope, rows, (*key, number)))
        _within_limit(total := total + len(blocks[number].trials))
    if design.lists:
        blocks = _each_item_once(scope, blocks, practice, stream(*key, "lists"))
    decks: dict[str, list[int]] = defaultdict(list)
    for number, block in blocks.items():
        scope |= block.values | {"block": max(number, 1)}
        rng, trials = stream(*key, number, "order"), block.trials
        # Practice is the beginning of an allowed order, since its few trials alone may have none.
        is_constrained = design.constraints and not (number == 0 and design.lists)
        if number == 0:
            rounds = (rng.permutation(len(trials)) for _ in range(-(-practice // len(trials))))
            trials = [trials[index] for order in rounds for index in order][: None if is_constrained else practice]
        elif design.order == "shuffled":
            trials = [trials[index] for index in rng.permutation(len(trials))]
        trials = _balanced(trials, scope, (*key, number), decks, rng)
        if is_constrained:
            trials = [trials[index] for index in Constraints(scope, trials).order(rng)]
        yield block._replace(trials=trials if number else trials[:practice])


def _each_item_once(
    scope: Scope, blocks: dict[int, Block], practice: int, rng: np.random.Generator
) -> dict[int, Block]:
    """Practice takes its trials from the fillers, and the rest of the list is dealt out over the blocks."""
    design, trail = scope.phase.spec.design, (*scope.phase.trail, "design")
    fillers = [trial for trial in blocks[0].trials if trial[IS_FILLER]] if practice else []
    if len(fillers) < practice:
        message = f"practice: with `lists` it takes fillers, so that no item comes twice, and there are {len(fillers)}"
        raise Mistake(message, (*trail, "practice"))
    used = [fillers[index] for index in rng.permutation(len(fillers))[:practice]]
    rest = [[trial for trial in block.trials if trial not in used] for number, block in blocks.items() if number]
    dealt = dealt_out(design.lists, rest, rng if design.order == "shuffled" else None) if design.lists else rest
    if not all(dealt):
        raise Mistake("blocks: a list has too few trials for so many", (*trail, "blocks"))
    trials = [used, *dealt]
    return {number: block._replace(trials=trials[number]) for number, block in blocks.items()}


def _balanced(
    cells: list[Values], scope: Scope, key: tuple[Any, ...], decks: dict[str, list[int]], rng: np.random.Generator
) -> list[Values]:
    """The trials with the levels of `balance`. `decks` holds what each cell has yet to get."""
    design, trials = scope.phase.spec.design, [dict(cell) for cell in cells]
    if design.lists:  # An item comes once, so it is the conditions that are balanced.
        cells = [{name: cell[name] for name in (IS_FILLER, *design.lists.condition)} for cell in cells]
    for name, levels in _levels(design.balance, scope, key).items():
        dealt = Counter[int]()
        for place in rng.permutation(len(trials)).tolist():
            # Each cell goes through all the levels in turn. Of those left to it, it takes the block's rarest.
            deck = decks[repr((name, levels, cells[place], scope["practice"]))]
            deck += [] if deck else rng.permutation(len(levels)).tolist()
            deck.remove(level := min(deck, key=dealt.__getitem__))
            dealt[level] += 1
            trials[place][name] = levels[level]
    return trials


def _trials(scope: Scope, rows: list[Values], key: tuple[Any, ...]) -> list[Values]:
    design, trials = scope.phase.spec.design, list[Values]()
    for row, cell in product(rows, _crossed(_levels(design.factors, scope, key))):
        scope |= (trial := row | cell)
        if not (design.exclude and design.exclude(scope)):
            trials += [trial] * whole_number(design.repeats, scope)
        _within_limit(len(trials))
    if not trials:
        raise Mistake("a block has no trials: see `exclude` and `repeats`")
    return trials


def _within_limit(trials: int) -> None:
    if trials > MOST_TRIALS:
        raise Mistake(f"a session may have at most {MOST_TRIALS:,} trials")


def _levels(factors: Mapping[str, Any], scope: Scope, key: tuple[Any, ...]) -> dict[str, list[Any]]:
    found = {}
    for name, levels in factors.items():
        found[name] = (
            scope.evaluate(levels, *key, name) if isinstance(levels, Expression) else scope.phase.names.listed[name]
        )
        if not (isinstance(found[name], list) and found[name]):
            raise Mistake(f"{name} has no list of levels")
    return found


def _crossed(levels: dict[str, list[Any]]) -> list[Values]:
    if prod(map(len, levels.values())) > MOST_TRIALS:
        raise Mistake(f"{', '.join(levels)} make over {MOST_TRIALS:,} combinations, the limit")
    return [dict(zip(levels, combination)) for combination in product(*levels.values())]
