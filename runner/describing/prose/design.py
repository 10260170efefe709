"""Sessions, blocks, factors, the order of trials and adaptive procedures, in words."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ....analysis.methods.sentences import gap
from ....analysis.sessions.types import Record
from ....analysis.words import count, listed, times, upper_first
from ...language import kinds
from ...language.design_keys import Constraint, Lists, Positions
from ...language.expression import Expression
from ...language.schema import Design, Orders
from ...language.scope import Scope
from ...language.staircase_keys import QUEST_GRIDS, Staircase
from ...language.typed import plain
from .phrases import MOST_LISTED, Phrases, in_units
from .places import CENTRE, place
from .trials import tree_of

Blocks = Sequence[Sequence[Record]]
"""For each session, its planned blocks of one phase."""


def sessions(say: Phrases) -> Iterator[str]:
    spec = say.spec
    if spec.sessions > 1:
        yield f"Each participant was to complete {spec.sessions} sessions."
    if varied := {name: levels for name, levels in spec.counterbalance.items() if _vary(levels)}:
        were = "were" if len(varied) > 1 else "was"
        yield f"{upper_first(_factors(say, varied))} {were} counterbalanced across participants."
    if spec.phase_order:
        yield f"The parts came in an order set by {_basis(say, spec.phase_order)}."
    for occasion, formulas in (("participant", spec.per_participant), ("session", spec.per_session)):
        yield from _settings(say, formulas, occasion)
    for name, staircase in spec.staircases.items():
        yield from _adaptive(say, name, staircase)


def _vary(levels: Any) -> bool:
    return not isinstance(levels, list) or len(levels) > 1


def _has_one_level(say: Phrases, levels: Any) -> bool:
    return not _vary(say.only(levels) if isinstance(levels, Expression) else levels)


def of_phase(say: Phrases, blocks: Blocks) -> Iterator[str]:
    design = say.phase.design
    yield from _counts(blocks)
    yield from _settings(say, design.per_block, "block")
    constant = {name: levels for name, levels in design.factors.items() if _has_one_level(say, levels)}
    yield from (f"The {say.name(name)} was {_levels(say, name, levels)}." for name, levels in constant.items())
    if factors := {name: levels for name, levels in design.factors.items() if name not in constant}:
        verb = "crossed" if len(factors) > 1 else "varied"
        yield f"Within blocks, the design {verb} {_factors(say, factors)}."
    yield from _table(say, design)
    if design.exclude and design.exclude.raw:
        yield f"There were no trials in which {say.condition(design.exclude) or gap('which were left out')}."
    yield from _shares(say, design)
    if design.balance:
        were = "were" if len(design.balance) > 1 else "was"
        yield f"{upper_first(_factors(say, design.balance))} {were} balanced as evenly as possible within conditions."
    yield from _draws(say, design.draw)
    if updated := [f"the {say.name(name)}" for name in say.phase.update]:
        yield f"Each valid trial updated {listed(updated)}."
    yield from (_positions(say, each) for each in design.positions.values())
    if not blocks or any(sum(len(block["trials"]) for block in session) != 1 for session in blocks):
        yield f"Trials were presented in {'random' if design.order == 'shuffled' else 'a fixed'} order."
    yield from (sentence for each in design.constraints for sentence in _constraint(say, each))
    yield _after_a_failure(design)
    yield from _timing(say, design)


def _counts(sessions: Blocks) -> Iterator[str]:
    def planned(blocks: Sequence[Record], *, practice: bool) -> list[int]:
        return [len(each["trials"]) for each in blocks if bool(each["values"]["practice"]) == practice]

    def figures(values: Sequence[int], noun: str) -> str:
        return f"{in_units(values, kinds.NUMBER)} {noun}{'s' * (set(values) != {1})}"

    if not (main := [sizes for each in sessions if (sizes := planned(each, practice=False))]):
        return
    practice = [sum(planned(each, practice=True)) for each in sessions]
    before = f", after {figures(practice, 'practice trial')}" * any(practice)
    total = figures([sum(sizes) for sizes in main], "trial")
    if all(len(sizes) == 1 for sizes in main):
        yield f"A complete session had one block of {total}{before}."
        return
    each = in_units([size for sizes in main for size in sizes], kinds.NUMBER)
    yield f"A complete session had {total} in {figures([len(sizes) for sizes in main], 'block')} of {each}{before}."


def _factors(say: Phrases, factors: Mapping[str, Any]) -> str:
    words = [(say.name(name), _levels(say, name, levels)) for name, levels in factors.items()]
    return listed([f"the {name}{f' ({levels})' * bool(levels)}" for name, levels in words])


def _levels(say: Phrases, name: str, levels: Any) -> str:
    kind = say.trials.names.kinds.get(name, kinds.ANY)
    if isinstance(levels, Orders):
        return f"every ordered choice of {levels.take} from {_written(say, levels.items, name)}"
    if isinstance(levels, Expression):
        found = say.trials.outcomes(tree_of(name))
        listing = say.only(levels)
        values = listing if isinstance(listing, list) else found
    else:
        values = list({repr(each): each for each in plain(say.trials.names.listed[name])}.values())
        values = [each for each in values if each is not None or levels]  # A filler's cell is empty.
    if len(values) > MOST_LISTED:
        return count(len(values), "level")
    return say.levels(values, kind, name) or (count(len(values), "level") if values else gap("its levels"))


def _written(say: Phrases, raw: list[Any], name: str) -> str:
    values, kind = kinds.literal(raw)
    return say.levels(values, kind.item or kinds.ANY, name, "and")


def _basis(say: Phrases, formula: Expression) -> str:
    names = [f"the {say.name(name)}" for name in say.trials.sources(tree_of(formula))]
    return listed(names) or gap("the rule")


def _settings(say: Phrases, formulas: Mapping[str, Expression], occasion: str) -> Iterator[str]:
    """Values that hold for longer than a trial. One that only serves to work out others is left out."""
    varied = list[str]()
    for name, formula in formulas.items():
        tree = ast.Name(name)
        if phrase := say.phrase(tree):
            yield f"The {say.name(name)} was {phrase}."
        elif formula.random:
            drawn = say.value(tree, name) if not isinstance(say.only(tree), list) else ""
            how = drawn if "(" in drawn else "drawn at random"
            yield f"For each {occasion}, the {say.name(name)} was {how}."
        elif not any(each in formulas for each in formula.names) and len(found := say.trials.outcomes(tree)):
            levels = say.levels(found, say.trials.kind(tree), name)
            if len(found) == 1 and levels:
                yield f"The {say.name(name)} was {levels}."
            else:
                varied.append(f"the {say.name(name)}{f' ({levels})' * bool(levels)}")
    if varied:
        yield f"{upper_first(listed(varied))} varied between {occasion}s."


def _draws(say: Phrases, formulas: Mapping[str, Expression]) -> Iterator[str]:
    """Durations are given where they apply, in the course of a trial."""
    drawn = list[str]()
    for name, formula in formulas.items():
        tree = ast.Name(name)
        if formula.random and say.trials.kind(tree) != kinds.TIME:
            is_list = say.trials.kind(tree).name == "list"
            if isinstance(say.resolved(tree), ast.IfExp):
                continue  # It is not drawn in every trial, and is told where it is used.
            words = say.phrase(tree) or ("" if is_list else say.value(tree, name))
            words = words.removesuffix(" (at random)").replace(" (drawn uniformly)", ", uniformly")
            drawn.append(f"the {say.name(name)}{f' ({words})' * bool(words)}")
    if drawn:
        yield f"{upper_first(listed(drawn))} {'were' if drawn[1:] else 'was'} drawn at random for each trial."


def _table(say: Phrases, design: Design) -> Iterator[str]:
    if not isinstance(rows := design.conditions, list):
        return
    if design.lists:
        yield from _lists(say, design.lists)
        return
    values = say.trials.names.listed
    opening = "This was crossed with" if design.factors else "Trials came from"
    first = next(iter(rows[0]))
    levels = [repr(each) for each in values[first]]
    if len(set(levels)) > MOST_LISTED or (len(set(levels)) > 4 and len(set(levels)) == len(rows)):
        yield f"{opening} a list of {count(len(rows), 'item')}."
    elif len(rows[0]) == 1:
        kind = say.trials.names.kinds[first]
        shares = [
            f"{say.levels([value], kind, first)} in {levels.count(key) / len(rows):.0%}"
            for key, value in dict(zip(levels, plain(values[first]))).items()
        ]
        yield f"{opening} a list in which the {say.name(first)} was {listed(shares)} of rows."
    else:
        named = {name: [] for name in rows[0] if name in say.terms.values} or {name: [] for name in rows[0]}
        yield f"{opening} a list of {count(len(rows), 'condition')}, which set {_rows(say, named)}."


def _rows(say: Phrases, columns: Mapping[str, Any]) -> str:
    """Row by row where that is short, since a reader would pair two sorted lists of levels by their order."""
    names = say.trials.names
    cells = [[say.levels([each], names.kinds[name], name) for each in plain(names.listed[name])] for name in columns]
    rows = list(dict.fromkeys(zip(*cells)))
    if len(columns) == 1 or len(rows) > MOST_LISTED or not all(map(all, rows)):
        return _factors(say, columns)
    return f"{listed([f'the {say.name(name)}' for name in columns])} ({'; '.join(map(listed, rows))})"


def _lists(say: Phrases, lists: Lists) -> Iterator[str]:
    def is_filler(row: Record) -> bool:
        if lists.fillers:
            return bool(lists.fillers(Scope(say.trials.paradigm, say.trials.phase, row)))
        return bool(lists.condition) and all(plain(row[name]) is None for name in lists.condition)

    if lists.item:
        rows = say.trials.names.rows
        items = {repr(row[lists.item]) for row in rows if not is_filler(row)}
        # A filler needs no item of its own.
        fillers = {repr(row if plain(row[lists.item]) is None else row[lists.item]) for row in rows if is_filler(row)}
        others = f", and {count(len(fillers), 'filler')}" * bool(fillers)
        yield f"The materials were {count(len(items), 'item')}{others}."
    if lists.column:
        yield "The trials stood in ready-made lists."
    else:
        conditions = upper_first(_factors(say, {name: [] for name in lists.condition}))
        yield f"{conditions} varied within items in a Latin square, so that a list had each item once."
    if lists.between:
        yield f"{upper_first(_factors(say, {name: [] for name in lists.between}))} varied between items."
    yield "Participants were given the lists in turn."


def _shares(say: Phrases, design: Design) -> Iterator[str]:
    repeats = say.trials.outcomes(tree_of(design.repeats))
    if repeats not in ([], [1]) and (design.factors or design.conditions):
        is_crossed = len(design.factors) + bool(design.conditions) > 1
        yield f"Each {'combination' if is_crossed else 'of these'} came {times(say(design.repeats))} in a block."


def _positions(say: Phrases, positions: Positions) -> str:
    if positions.radius:
        inner = f"{say(positions.inner_radius)} to " if positions.inner_radius else "up to "
        region = f"{inner}{say(positions.radius)} from a point"
    else:
        region = f"within a field of {say(positions.width)} by {say(positions.height or positions.width)}"
    middle = place(say, positions.at) or gap("where")
    region = region.replace("a point", "the centre") if middle == CENTRE else f"{region} {middle}"
    zones = [(say(each.radius), place(say, each.at) or gap("where")) for each in positions.keep_out]
    clear = [f"{radius} of {'the centre' if at == CENTRE else f'a point {at}'}" for radius, at in zones]
    avoided = f" and not within {listed(clear, 'or')}" if clear else ""
    return (
        f"For each trial, {say(positions.count, 'their number')} positions were drawn at random {region}, at least "
        f"{say(positions.spacing, 'how far')} apart{avoided}."
    )


def _constraint(say: Phrases, rule: Constraint) -> Iterator[str]:
    if rule.kind:
        which = f"in which {say.condition(rule.kind) or gap('which trials')}"
    else:
        which = f"with the same {_basis(say, rule.same).replace('the ', '')}" if rule.same else ""
    if rule.longest_run:
        yield f"At most {say(rule.longest_run)} trials {which} came in a row."
    if rule.least_gap:
        yield f"At least {say(rule.least_gap)} others lay between two trials {which}."
    for verb, number in (("began", rule.first), ("ended", rule.last)):
        if number:
            yield f"Each block {verb} with {say(number)} trial{'s' * (say.only(number) != 1)} {which}."


def _after_a_failure(design: Design) -> str:
    if design.failed_trials == "drop" or design.max_attempts == 1:
        return "A trial that failed was not repeated."
    unless = ", unless its item had been shown" * bool(design.lists and "failed_trials" not in design.model_fields_set)
    return f"A trial that failed was repeated later in its block, for up to {design.max_attempts} attempts{unless}."


def _timing(say: Phrases, design: Design) -> Iterator[str]:
    if design.continuous:
        yield "Trials followed each other within a block without a break in the display or the recording."
    if scan := design.scanner:
        dummies = f", and its time counted from the end of {count(scan.dummy_volumes, 'dummy volume')}"
        yield f"Each block began at the scanner's trigger (TR {scan.tr:g} ms){dummies * bool(scan.dummy_volumes)}."
    if (onsets := design.onsets) and onsets.every:
        yield (
            f"The first trial was due after {say(onsets.first)}, and each further one "
            f"{say(onsets.every, 'the interval')} after the onset of the one before."
        )
    elif onsets:
        yield f"Trials were due at fixed times: {say(onsets.at, 'the onsets')}."
    if design.lead_out:
        yield f"Recording went on for {in_units([design.lead_out], kinds.TIME)} after the last trial."


def _adaptive(say: Phrases, name: str, rule: Staircase) -> Iterator[str]:
    start, lowest, highest = (say(each) for each in (rule.start, rule.lowest, rule.highest))
    tracks = f", separately for each {_basis(say, rule.per).replace('the ', '')}" if rule.per else ""
    if rule.code:
        method = f"a custom adaptive procedure {gap('its rule')}"
    elif rule.method == "quest":
        shape = "a Weibull function" if rule.scale == "log" else "a cumulative normal function"
        method = f"QUEST+ (Watson, 2017) with {shape}"
    else:
        method = f"a {rule.down}-down, {rule.up}-up staircase"
    yield f"The {say.name(name)} was set by {method}{tracks}."
    by = "by a factor of" if rule.scale == "log" else "in steps of"
    step = f", changed {by} {say(rule.step)}" if rule.step else ""
    yield f"It began at {start}{step}{',' * bool(step)} and was kept between {lowest} and {highest}."
    if rule.method == "quest":
        grids = [(name, say.only(each)) for name in QUEST_GRIDS if (each := getattr(rule, name))]
        sizes = [f"{len(values)} {name}" for name, values in grids if isinstance(values, list)]
        yield (
            "Each trial had the level that was expected to tell most about threshold, slope and lapse rate, from a "
            f"flat prior{f' over a grid with {listed(sizes)}' * bool(sizes)}."
        )
