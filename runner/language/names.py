"""The names that a phase's expressions may use: what each gives, and from when on it is known."""

import keyword
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from PIL.ImageColor import colormap

from ..errors import suggestion
from . import kinds
from .design_keys import IS_FILLER, LIST_NUMBER
from .expression import LIVE, RESULT, Expression
from .fields import expressions
from .forms import Asking
from .kinds import ANGLE, ANY, NUMBER, TEXT, TIME, Kind, Mistake, WrongKind
from .levels import read_levels, texts_in
from .media import Playable
from .schema import ParadigmFile, Phase
from .source import Source, Trail, sentence
from .staircase_keys import QUEST_GRIDS
from .states import END
from .text import ONWARD, RegionMeasure, Text
from .uses import Uses
from .vocabulary import (
    BUILTINS,
    COLUMNS,
    ENGINE_FAILURES,
    PUPIL,
    PUPIL_RESULTS,
    REGION_PLACES,
    STATE_RESULTS,
    STIMULUS_RESULTS,
    TIMING_COLUMNS,
    WHILE_IT_LASTS,
)

MOST_EXPANDED_NODES, DEEPEST_DEFINITION = 20_000, 20
_GIVES = {"array": ANY, "number": NUMBER, "text": TEXT, "deg": ANGLE, "ms": TIME}


class _Undefined(Mistake):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name!r} is not defined")
        self.name = name


class Names:
    """Checks every expression of one phase. Afterwards `kinds`, `words` and `formulas` serve the engine."""

    def __init__(
        self, source: Source, spec: ParadigmFile, phase: Phase, trail: Trail, uses: Uses, lost: set[str]
    ) -> None:
        """`lost` has the names whose definitions were too faulty to be read."""
        self.kinds: dict[str, Kind] = {}
        self.words: set[str] = {*colormap, *spec.colours, *ENGINE_FAILURES}
        """Text that may stand without quotes: colours, keys, failures, and the levels of factors."""
        self.formulas: dict[str, Expression] = {}
        """What is worked out whenever it is used."""
        self.foreign: set[Expression] = set()
        """Shared expressions that use another phase's names, and so do not apply in this one."""
        self.listed: dict[str, Any] = {}
        """What is written out in the file: each parameter's value, and the values of each factor and list column."""
        self.used: set[str] = set()
        """Every name that an expression asks for."""
        self._level_words: set[str] = set()
        self._hints: dict[str, str] = {}
        self._uses, self._lost, self._unsound = uses, lost, set(lost)
        self._source, self._spec, self._phase, self._trail = source, spec, phase, trail
        self._ranks: dict[str, int] = {}
        self._trails: dict[str, Trail] = {}
        self._eager: dict[str, Expression] = {}
        self._pending: list[tuple[Trail, Expression, int, bool]] = []
        self._open: list[str] = []
        self._declare_all()
        for name in [*self._eager, *self.formulas]:
            self._kind(name)
        for where, expression, limit, may_draw in self._pending:
            if where[0] in ("staircases", "observer", "failure_messages") and self._is_foreign(expression):
                self.foreign.add(expression)
            else:
                self._check(where, expression, limit, may_draw=may_draw)

    @cached_property
    def recorded(self) -> list[str]:
        """The paradigm's own names that a trial records."""
        return [
            name
            for name, where in self._trails.items()
            if not {"parameters", "details", "define", "stimuli"} & {*where[:-1]}
        ]

    @cached_property
    def columns(self) -> list[str]:
        """Their columns in `.trials`."""
        return [column for name in self.recorded for column in self.columns_of(name)]

    @cached_property
    def uses_pupil(self) -> bool:
        return any(name == PUPIL or name.endswith(PUPIL_RESULTS) for name in self.used)

    def column(self, name: str) -> str:
        """What tables call a name. `valid` becomes `recorded_valid`, since Oculab has a column `valid` of its own."""
        return f"recorded_{name}" if name in self._renamed else name

    def columns_of(self, name: str) -> list[str]:
        """A position has two."""
        return [self.column(name) + end for end in self._endings(name)]

    def _endings(self, name: str) -> tuple[str, ...]:
        return ("_x", "_y") if self.kinds.get(name, ANY).name == "point" else ("",)

    @cached_property
    def _renamed(self) -> set[str]:
        states = [each for phase in (self._spec, *self._spec.phases.values()) for each in phase.trial.items()]
        ours = {*COLUMNS, f"{END}_onset", *(f"{name}_{column}" for name, state in states for column in state.columns)}
        if any(phase.design.continuous for phase in (self._spec, *self._spec.phases.values())):
            ours |= TIMING_COLUMNS
        return {name for name in self._trails if any(name + end in ours for end in self._endings(name))}

    def trail_of(self, name: str) -> Trail | None:
        """Where a name is defined."""
        return self._trails.get(name)

    def _is_foreign(self, expression: Expression) -> bool:
        owners = {name.partition(".")[0] for name in expression.names} - _own_names(self._phase)
        return any(owners & _own_names(other) for other in self._spec.phases.values())

    def _declare_all(self) -> None:
        spec, phase, design, here = self._spec, self._phase, self._phase.design, (*self._trail, "design")
        self._builtins(0, "index")
        for name, raw in spec.parameters.items():
            self._written(("parameters", name), raw)
        self._expect(spec, (), "colours", "background", "foreground", "font")
        self._expect(
            spec.staircases, ("staircases",), only=("start", "step", "lowest", "highest", "guess", *QUEST_GRIDS)
        )
        for name, staircase in spec.staircases.items():
            self._expect(staircase.arguments, ("staircases", name, "with"))
        self._levels(("counterbalance",), spec.counterbalance)
        self._builtins(len(self._ranks), "slot")
        for name, question in spec.details.items():
            self._expect(question, ("details", name), limit=1)
            self._declare(("details", name), question.kind)
            self.words.update(question.choices)
        self._drawn(("per_participant",), spec.per_participant)
        self._builtins(len(self._ranks), "session")
        self._drawn(("per_session",), spec.per_session)
        self._expect(spec, (), "phase_order")
        self.words |= {*spec.phases} if spec.phase_order else set()
        self._expect(design, here, "blocks", "practice")
        self._builtins(len(self._ranks), "block", "blocks", "practice")
        self._drawn((*here, "per_block"), design.per_block)
        self._expect(design, here, "factors", "balance")
        for name, raw in spec.variables.items():
            self._written(("variables", name), raw)
        self._expect(design, here, "instructions", "before_practice", "before_block")
        if phase is [spec, *spec.phases.values()][-1]:
            self._expect(spec, (), "goodbye")
        self._levels((*here, "factors"), design.factors)
        rows = design.conditions if isinstance(design.conditions, list) else [{}]
        listed = {
            name: self._written((*here, "conditions", 0, name), [row[name] for row in rows], as_levels=True)
            for name in rows[0]
        }
        self.rows = [{name: values[number] for name, values in listed.items()} for number in range(len(rows))]
        """The values in each row of `conditions`."""
        if file := self._source.trial_lists.get((*here, "conditions")):
            self._hints |= {name: f"a header gives its column a unit, as in `{name} (ms)`" for name in file.unitless}
            self._hints |= file.why_text
        if design.lists:
            self._expect(design, here, "lists")
            self._declare((*here, "lists", LIST_NUMBER), NUMBER)
            self._declare((*here, "lists", IS_FILLER), NUMBER)
        self._expect(design, here, "exclude", "repeats")
        self._levels((*here, "balance"), design.balance)
        self._expect(design, here, "onsets")
        self._expect(design, here, "constraints")
        self._expect(spec.staircases, ("staircases",), only=("per",))
        for name, staircase in spec.staircases.items():
            self._declare(("staircases", name), formula=staircase.start)
        self._builtins(len(self._ranks), "trial")
        self._drawn((*here, "draw"), design.draw)
        for name, positions in design.positions.items():
            self._expect(positions, (*here, "positions", name))
            self._declare((*here, "positions", name), Kind("list", item=kinds.POINT))
        for number, generator in enumerate(design.generate):
            self._expect(generator.arguments, (*here, "generate", number, "with"))
            for name, gives in generator.gives.items():
                self._declare((*here, "generate", number, "gives", name), _GIVES[gives])
        self._expect(design, here, "pilot_only", "between_trials")
        self._declare_results()

    def _declare_results(self) -> None:
        spec, phase = self._spec, self._phase
        self._builtins(RESULT, "failure")
        self._builtins(LIVE, "now", "t", "gaze", "mouse")
        for state in phase.trial:
            for result, builtin in STATE_RESULTS.items():
                self._add(f"{state}.{result}", builtin.kind, LIVE if result in WHILE_IT_LASTS else RESULT)
        used = set(used_stimuli(phase))
        elsewhere = {name for other in spec.phases.values() for name in used_stimuli(other)}
        for name, stimulus in spec.stimuli.items():
            if name in used or name not in elsewhere:
                self.formulas[f"{name}.at"], self._trails[f"{name}.at"] = stimulus.at, ("stimuli", name, "at")
                results = stimulus.results if isinstance(stimulus, Asking) else STIMULUS_RESULTS.get(stimulus.type, {})
                for result, builtin in results.items():
                    if not (name in phase.trial and result in STATE_RESULTS):  # A state's own come first.
                        self._add(f"{name}.{result}", builtin.kind, LIVE)
                if isinstance(stimulus, Text):
                    self._declare_regions(name, stimulus)
                if isinstance(stimulus, Playable):
                    self._declare_played(name, stimulus)
            if isinstance(stimulus, Asking):
                self.words.update(choice for each in stimulus.asked.values() for choice in each.choices)
            if name in used or not spec.phases:
                self._expect(stimulus, ("stimuli", name), limit=LIVE + 1)
        shared = [(("define",), spec.define)] if phase is not spec else []
        for where, formulas in [*shared, *(((*self._trail, key), getattr(phase, key)) for key in ("define", "record"))]:
            for name, formula in formulas.items():
                if self._is_free((*where, name)):
                    self.formulas[name], self._trails[name] = formula, (*where, name)
        exits = [exit for state in phase.trial.values() for exit in state.until]
        self.words |= {*spec.stimuli, *(word for exit in exits for word in [*filter(None, [exit.fail]), *exit.keys])}
        if PUPIL not in {*self._trails, *self.words}:  # A paradigm's own use of the word comes first.
            self._builtins(LIVE, PUPIL)
        self._expect(phase, self._trail, "trial", "update", limit=LIVE + 1)
        self._expect(spec.staircases, ("staircases",), only=("correct",), limit=LIVE + 1)
        self._expect(spec, (), "failure_messages", "observer", limit=LIVE + 1)

    def _declare_regions(self, owner: str, text: Text) -> None:
        for region in text.regions:
            for result, builtin in STIMULUS_RESULTS["area"].items():
                self._add(f"{region}.{result}", builtin.kind, LIVE)
            measures = {f"{region}.{each}": each for each in REGION_PLACES} | {f"{region}{ONWARD}.at": "at"}
            for name, measure in measures.items():
                self.formulas[name] = RegionMeasure(owner, text, region, measure, REGION_PLACES[measure].kind)
                self._trails[name] = ("stimuli", owner, "regions", region)

    def _declare_played(self, owner: str, stimulus: Playable) -> None:
        for moment in stimulus.moments:
            self._add(f"{owner}.{moment}", TIME, LIVE)
        for region in stimulus.region_names:
            for result, builtin in {**STIMULUS_RESULTS["area"], "at": REGION_PLACES["at"]}.items():
                self._add(f"{region}.{result}", builtin.kind, LIVE)

    def _builtins(self, rank: int, *names: str) -> None:
        for name in names:
            self._add(name, BUILTINS[name].kind, rank)

    def _add(self, name: str, kind: Kind, rank: int) -> None:
        self.kinds[name], self._ranks[name] = kind, rank

    def _is_free(self, where: Trail) -> bool:
        name, what = str(where[-1]), "column name" if "conditions" in where else "name"
        if name in BUILTINS.keys() - {PUPIL} or keyword.iskeyword(name) or name in ("true", "false", "none"):
            self._source.complain(where, f"The {what} {name!r} is taken by the language. Choose another.")
        elif name in self._trails:
            line = self._source.place(self._trails[name]).line
            self._source.complain(where, f"The name {name!r} is defined on line {line} too. Choose another.")
        else:
            return True
        return False

    def _declare(self, where: Trail, kind: Kind | None = None, formula: Expression | None = None) -> None:
        if self._is_free(where):
            name = str(where[-1])
            self._trails[name], self._ranks[name] = where, len(self._ranks)
            if formula:
                self._eager[name] = formula
            else:
                self.kinds[name] = kind or ANY

    def _drawn(self, where: Trail, formulas: Mapping[str, Expression]) -> None:
        for name, formula in formulas.items():
            self._declare((*where, name), formula=formula)

    def _levels(self, where: Trail, factors: Mapping[str, Any]) -> None:
        for name, levels in factors.items():
            if isinstance(levels, Expression):
                self._declare((*where, name), formula=levels)
            else:
                self._written((*where, name), levels, as_levels=True)
                self._level_words.update(texts_in(levels))

    def _written(self, where: Trail, raw: Any, *, as_levels: bool = False) -> Any:
        """Declare a plain value, or with `as_levels` a name that takes each of these values in turn."""
        name, texts = str(where[-1]), set(texts_in(raw))
        self.words |= texts
        if any(re.match(r"-?\d+,\d", text) for text in texts):
            self._hints[name] = "write decimals with a point"
        try:
            if isinstance(raw, list):
                value, kind = read_levels(
                    raw, as_text=name in self._uses.as_text, calculated=name in self._uses.calculated
                )
                kind = kind if as_levels else Kind("list", item=kind)
            else:
                value, kind = kinds.literal(raw)
        except Mistake as mistake:
            self._source.complain(where, f"{name}: {mistake}. Give every value its unit.")
            value, kind = [None] * len(raw) if as_levels else None, ANY
            self._unsound.add(name)
        self.listed.setdefault(name, value)
        self._declare(where, kind)
        return value

    def _expect(self, part: Any, where: Trail, *keys: str, only: tuple[str, ...] = (), limit: int = 0) -> None:
        """Queue the expressions of `part` (or of its `keys`), which may use what has been declared so far."""
        for key in keys or [None]:
            found = expressions(getattr(part, key), (*where, key)) if key else expressions(part, where)
            self._pending += [
                (trail, expression, limit or len(self._ranks), key in ("factors", "balance"))
                for trail, expression in found
                if not only or trail[-1] in only
            ]

    def _kind(self, name: str) -> Kind:
        if name in self.kinds:
            return self.kinds[name]
        if name in self._open or len(self._open) > DEEPEST_DEFINITION:
            how = "depends on itself" if name in self._open else f"is over {DEEPEST_DEFINITION} definitions deep"
            raise Mistake(f"{name!r} {how}")
        if formula := self._eager.get(name) or self.formulas.get(name):
            self._open.append(name)
            eager = name in self._eager
            kind = self._check(self._trails[name], formula, self._ranks[name] if eager else LIVE + 1, may_draw=eager)
            self._open.pop()
            self._ranks.setdefault(name, formula.rank)
            if not formula.is_sound:
                self._unsound.add(name)
            self.kinds[name] = (kind.item or ANY) if eager and formula.expected == kinds.LIST else kind
            return self.kinds[name]
        if name in self.words:
            return TEXT
        if name.partition(".")[0] in self._lost:
            self._unsound.add(name)
            return ANY
        raise _Undefined(name)

    def _hint(self, name: str, expression: Expression) -> str:
        owner, dot, result = name.partition(".")
        results = [known for known in [*self.kinds, *self.formulas] if dot and known.startswith(f"{owner}.")]
        if results and result.lower() in ("rt", "srt", "time", "reaction_time", "response_time"):
            return f" Did you mean '{owner}.latency'?"
        words = self.words if expression.expected == kinds.COLOUR else self.words - colormap.keys()
        hint = suggestion(name, results or [*self._trails, *self.kinds, *words])
        file = self._source.trial_lists.get((*self._trail, "design", "conditions"))
        if file and not (hint or dot):
            columns = ", ".join(file.rows[0])
            return f" The first row of {file.path.name} must name its columns, and it gives: {columns:.200}."
        return hint

    def _origins(self, expression: Expression) -> str:
        """A wrong unit is often written far from where it first does harm."""
        found = [
            f"{name} is {self.kinds[name]} ({f'line {place.line}' if place.line else place.file})"
            + (f": {self._hints[name]}" if name in self._hints else "")
            for name in dict.fromkeys(expression.names)
            if name in self._trails and name in self.kinds
            for place in [self._source.place(self._trails[name])]
        ]
        return f" Here {'; '.join(found)}." if found else ""

    def _check(self, where: Trail, expression: Expression, limit: int, *, may_draw: bool) -> Kind:
        expression.trail = where
        self.used.update(expression.names)
        try:
            kind = expression.check(self._kind)
            expression.is_sound = self._unsound.isdisjoint(expression.names)
            for name in sorted(self._ranks.keys() & set(expression.names)):
                if self._ranks[name] >= limit:
                    raise Mistake(f"{name!r} is not known yet when this is worked out")
                expression.rank = max(expression.rank, self._ranks[name])
            if unclear := self._level_words & self._trails.keys() & set(expression.compared):
                raise Mistake(f"{min(unclear)!r} is both a level and a name. Quote the level, or rename one")
            inner = [self.formulas[name].expanded for name in expression.names if name in self.formulas]
            expression.expanded = expression.size + sum(inner)
            if expression.expanded > MOST_EXPANDED_NODES:
                expression.expanded = 0
                raise Mistake(f"with its definitions written out, it has over {MOST_EXPANDED_NODES:,} parts")
            if expression.random and not may_draw:
                raise Mistake("random values are drawn before the trial, and recorded. Give it a name under `draw`")
        except Mistake as mistake:
            expression.disable()
            label = next(step for step in reversed(where) if isinstance(step, str))
            message = sentence(f"{label}: {mistake}")
            if isinstance(mistake, WrongKind):
                message += self._origins(expression)
            elif isinstance(mistake, _Undefined):
                message += self._hint(mistake.name, expression)
            self._source.complain(where, message)
            return ANY
        return kind


def used_stimuli(phase: Phase) -> Iterator[str]:
    yield from phase.design.between_trials.show if phase.design.between_trials else ()
    for state in phase.trial.values():
        yield from state.show
        for exit in state.until:
            yield from filter(None, [exit.window, *(exit.targets or ())])


def _own_names(phase: Phase) -> set[str]:
    design, rows = phase.design, phase.design.conditions
    given = [name for generator in design.generate for name in generator.gives]
    drawn = [*design.per_block, *design.factors, *design.balance, *design.draw, *design.positions, *given]
    return {*drawn, *(rows[0] if isinstance(rows, list) else ()), *phase.trial, *phase.define, *phase.record}
