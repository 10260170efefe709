"""A checked paradigm's `Description`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...analysis.sessions import description as described
from ...analysis.sessions.description import ITEM_NAMES, MOST_LEVELS, Column, Description, Origin
from ...hardware.units import unit_name
from ..design.staircases import correct_column, guess_rate
from ..language import kinds
from ..language.design_keys import IS_FILLER, LIST_NUMBER
from ..language.exit import Exit
from ..language.expression import LIVE, Expression
from ..language.fields import expressions
from ..language.forms import Form
from ..language.kinds import Mistake
from ..language.paradigm import CheckedPhase, Paradigm
from ..language.scope import Scope, columns, packed
from ..language.stimulus import Stimulus
from ..language.structure import destination
from ..language.terms import QUOTED
from ..language.uses import inputs
from ..language.vocabulary import BUILTINS
from .wording import calibration_rules

FEWEST_LISTED_ITEMS = 6  # A trial list that shows fewer words or pictures than this is more like a set of cues.
_TURNS = re.compile(r"\b(direction|wrap)\s*\(")


def describe(paradigm: Paradigm) -> Description:
    if paradigm.included:
        return _with_included(paradigm)
    spec = paradigm.spec
    return Description(
        name=spec.name,
        title=spec.title,
        reference=spec.reference,
        sessions=spec.sessions,
        parameters=paradigm.plain_parameters,
        phases={name: _phase(paradigm, phase) for name, phase in paradigm.phases.items()},
        stimuli={
            name: described.Stimulus(
                type=stimulus.type,
                moves=_moves(paradigm, stimulus),
                uses=_names(stimulus),
                regions=list(stimulus.region_names),
                moments=stimulus.moment_names,
                questions=_questions(paradigm, stimulus),
            )
            for name, stimulus in spec.stimuli.items()
        },
        staircases={name: _staircase(paradigm, name) for name in spec.staircases},
        details=list(spec.details),
        analysis=spec.analysis.model_dump(),
        calibration=calibration_rules(spec.calibration),
        validation_limit=spec.calibration.limit,
        drift_limit=spec.calibration.drift_limit,
    )


def _with_included(paradigm: Paradigm) -> Description:
    """The calibration, and the columns that hold for a whole session, belong to the included paradigms too."""
    own, *others = paradigm.parts
    whole = describe(own)
    origins = ("counterbalance", "per_participant", "per_session")
    shared = {name: column for name, column in _columns(own, own.frame) if column.origin in origins}
    calibration = {key: getattr(whole, key) for key in ("sessions", "calibration", "validation_limit", "drift_limit")}
    included = dict[str, Description]()
    for part in (part for part in others if part.phases):
        alone = describe(part)
        phases = {
            name: each.model_copy(update={"columns": shared | each.columns}) for name, each in alone.phases.items()
        }
        included[part.label] = alone.model_copy(
            update=calibration | {"phases": phases, "details": [*whole.details, *alone.details]}
        )
    parts = [*included.values(), whole]
    phases = {name: phase for each in parts for name, phase in each.phases.items()}
    joined = {
        "included": included,
        "details": list(dict.fromkeys(name for each in parts for name in each.details)),
        "parameters": paradigm.plain_parameters,
        "phases": {name: phases[name] for name in paradigm.phases},
        "stimuli": {name: stimulus for each in parts for name, stimulus in each.stimuli.items()},
    }
    return whole.model_copy(update=joined)


def _phase(paradigm: Paradigm, phase: CheckedPhase) -> described.Phase:
    states = {
        name: described.State(show=state.show, exits=[_exit(phase, name, exit) for exit in state.until])
        for name, state in phase.spec.trial.items()
    }
    found = dict(_columns(paradigm, phase))
    spec, column = phase.spec.design.lists, phase.names.column
    lists = spec and described.Lists(factors=[*map(column, (*spec.condition, *spec.between))], filler=IS_FILLER)
    return described.Phase(states=states, columns=found, items=_items(paradigm, phase, found), lists=lists)


def _exit(phase: CheckedPhase, state: str, exit: Exit) -> described.Exit:
    return described.Exit(
        event=exit.event or ("gaze" if exit.window else "time"),
        then=destination(phase.spec.trial, state, exit),
        fail=exit.fail,
        gaze_on=exit.gaze_on,
        gaze_leaves=exit.gaze_leaves,
        keys=list(exit.keys),
        has_after=exit.after is not None,
        has_origin=exit.limits.get("origin") is not None,
        conditional=exit.when is not None,
    )


def _definitions(paradigm: Paradigm, phase: CheckedPhase) -> dict[Origin, Mapping[str, Any]]:
    """What gives each column its value: an expression, a list of levels, or None."""
    spec, design = paradigm.spec, phase.spec.design
    rows = design.conditions if isinstance(design.conditions, list) else [{}]
    return {
        "counterbalance": spec.counterbalance,
        "per_participant": spec.per_participant,
        "per_session": spec.per_session,
        "per_block": design.per_block,
        "factors": design.factors,
        "conditions": {name: [row[name] for row in rows] for name in rows[0]},
        "lists": dict.fromkeys([LIST_NUMBER, IS_FILLER] if design.lists else []),
        "balance": design.balance,
        "variables": dict.fromkeys(spec.variables),
        "staircases": dict.fromkeys(spec.staircases),
        "draw": design.draw,
        "positions": dict.fromkeys(design.positions),
        "generate": dict.fromkeys(name for generator in design.generate for name in generator.gives),
        "record": phase.spec.record,
    }


def _columns(paradigm: Paradigm, phase: CheckedPhase) -> Iterator[tuple[str, Column]]:
    definitions, scope = _definitions(paradigm, phase), Scope(paradigm, phase, {})
    formulas = {name: each for part in definitions.values() for name, each in part.items()}
    formulas |= phase.names.formulas | paradigm.spec.parameters
    positions = definitions["positions"]
    for origin, part in definitions.items():
        for name, definition in part.items():
            kind, uses = phase.names.kinds.get(name, kinds.ANY), inputs([name], formulas)
            levels = _listed(name, definition, origin, scope)
            cells = [columns({name: packed(level)}, phase.names) for level in levels]
            for column in phase.names.columns_of(name):
                listed = [cell.get(column) for cell in cells] or _words(uses, formulas, kind)
                yield (
                    column,
                    Column(
                        origin=origin,
                        unit=unit_name(kind.unit) if kind.unit else "",
                        words=_called(paradigm, name) if column == phase.names.column(name) else "",
                        levels=list(dict.fromkeys(listed)),
                        formula=str(definition.raw) if isinstance(definition, Expression) else "",
                        uses=[used for used in uses[1:] if used in formulas or used in phase.names.kinds],
                        random=any(getattr(formulas.get(used), "random", used in positions) for used in uses),
                        is_direction=any(_TURNS.search(str(getattr(formulas.get(used), "raw", ""))) for used in uses),
                    ),
                )


def _called(paradigm: Paradigm, name: str) -> str:
    """Words that quote a parameter suit only the methods draft, which fills it in."""
    words = paradigm.spec.describe.values.get(name, "") if paradigm.spec.describe else ""
    return "" if QUOTED.search(words) else words


def _questions(paradigm: Paradigm, stimulus: Stimulus) -> dict[str, described.Question]:
    return {
        paradigm.frame.names.column(name): described.Question(
            ask=str(each.ask.raw), type=each.type, choices=each.choices
        )
        for name, each in (stimulus.questions if isinstance(stimulus, Form) else {}).items()
    }


def _listed(name: str, definition: Any, origin: Origin, scope: Scope) -> list[Any]:
    """A factor's levels, unless they depend on more than the parameters."""
    if isinstance(definition, list):
        return scope.phase.names.listed[name]
    if origin not in ("counterbalance", "factors", "balance") or definition.random:
        return []
    if any(used not in scope and used in scope.phase.names.kinds for used in definition.names):
        return []
    try:
        levels = scope.evaluate(definition)
    except Mistake:  # Planning a session reports it.
        return []
    return levels if isinstance(levels, list) else []


def _words(uses: list[str], formulas: Mapping[str, Any], kind: kinds.Kind) -> list[str]:
    """The words that a formula can give, as `task_order[session - 1]` gives one of those in `task_order`."""

    def words_in(raw: Any) -> list[str]:
        if isinstance(raw, list):
            return [word for item in raw for word in words_in(item)]
        return [raw] if isinstance(raw, str) and kinds.literal(raw)[1] == kinds.TEXT else []

    if kind != kinds.TEXT:
        return []
    compared = {name for used in uses for name in getattr(formulas.get(used), "compared", ())}
    givers = [used for used in uses if used not in compared and "." not in used and used not in BUILTINS]
    return [word for used in givers for word in (words_in(formulas[used]) if used in formulas else [used])]


def _items(paradigm: Paradigm, phase: CheckedPhase, found: Mapping[str, Column]) -> list[str]:
    """The column that `analysis.items` names. Or else one called `item`, and those that list many words or pictures."""
    if (named := paradigm.spec.analysis.model_dump().get("items")) is not None:
        return [name for name in found if name == named]

    def shown_as(key: str) -> list[str]:
        parts = [each for trail, each in expressions(paradigm.spec.stimuli) if trail[-1] == key]
        return inputs([name for each in parts for name in each.names], phase.names.formulas)

    def names_items(name: str, column: Column) -> bool:
        is_text = any(isinstance(level, str) for level in column.levels)
        if name in shown_as("file") or (is_text and name in shown_as("text")):
            return len(column.levels) >= (FEWEST_LISTED_ITEMS if column.origin == "conditions" else MOST_LEVELS + 1)
        return is_text and len(column.levels) > MOST_LEVELS

    called = [name for name in found if name.lower() in ITEM_NAMES]
    if (lists := phase.spec.design.lists) and lists.item:
        called.insert(0, phase.names.column(lists.item))
    listed = [name for name, column in found.items() if column.origin != "record" and names_items(name, column)]
    return list(dict.fromkeys([*called, *sorted(listed, key=lambda name: -len(found[name].levels))]))


def _staircase(paradigm: Paradigm, name: str) -> described.Staircase:
    staircase, phases = paradigm.spec.staircases[name], paradigm.phases.values()
    phase = next((each for each in phases if staircase.correct not in each.names.foreign), paradigm.frame)
    try:
        guess = guess_rate(staircase, Scope(paradigm, phase, {}))
    except Mistake:  # A check reports it.
        guess = None
    return described.Staircase(
        method=staircase.method,
        scale=staircase.scale,
        down=staircase.down,
        up=staircase.up,
        code=staircase.code,
        per=staircase.per and _track_column(name, staircase.per),
        correct=correct_column(name, staircase, phase),
        guess=guess,
    )


def _track_column(staircase: str, per: Expression) -> str:
    return str(per.raw) if per.names == [per.raw] else f"{staircase}_track"


def _names(stimulus: Stimulus) -> list[str]:
    return list(dict.fromkeys(name for _, expression in expressions(stimulus) for name in expression.names))


def _moves(paradigm: Paradigm, stimulus: Stimulus) -> bool:
    if stimulus.is_animated:
        return True
    spatial = [
        each for trail, each in expressions(stimulus) if trail[-1] in ("at", "to", "phase") and each.rank == LIVE
    ]
    names = [name for expression in spatial for name in expression.names]
    return any({"t", "now", "mouse"} & {*inputs(names, phase.names.formulas)} for phase in paradigm.phases.values())
