"""Where a paradigm's values end up: in texts that are shown, or in calculations."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from .expression import Expression
from .fields import expressions
from .schema import ParadigmFile
from .source import Trail

# The keys under which an expression gives a name its value.
_NAMING = {"define", "record", "update", "draw", "per_block", "per_participant", "per_session"}
_NAMING |= {"factors", "balance", "counterbalance"}


class Uses:
    """It follows values through definitions, draws and variables. A name that two phases use counts as one."""

    def __init__(self, spec: ParadigmFile) -> None:
        self.expressions = list(expressions(spec))
        self.definitions: dict[str, list[Expression]] = defaultdict(list)
        self.texts: dict[Trail, Expression] = {}
        """The templates that a participant may see."""
        as_text, calculated = list[str](), list[str]()
        for trail, expression in self.expressions:
            calculated += expression.calculated
            if expression.is_template and trail[-2:] != ("design", "conditions") and not _is_unseen(trail):
                self.texts[trail] = expression
            elif expression.is_template or (trail[-3:-2] == ("constraints",) and trail[-1] == "same"):
                continue
            elif len(trail) > 1 and trail[-2] in _NAMING and trail[0] != "stimuli":
                self.definitions[str(trail[-1])].append(expression)
            else:
                calculated += expression.passed
            as_text += expression.read_as_text
        self.as_text, self.calculated = self.sources(as_text), self.sources(calculated)
        self.shown = self.sources(name for text in self.texts.values() for name in text.passed)

    def sources(self, names: Iterable[str]) -> set[str]:
        """These names, and all whose values may be handed on to them."""
        found, pending = set[str](), list(names)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += [used for formula in self.definitions.get(name, ()) for used in formula.passed]
        return found


def inputs(names: Iterable[str], formulas: Mapping[str, Any]) -> list[str]:
    """These names, and all that they depend on through the expressions in `formulas`."""
    found = list(dict.fromkeys(names))
    for name in found:
        if isinstance(formula := formulas.get(name), Expression):
            found += [used for used in dict.fromkeys(formula.names) if used not in found]
    return found


def _is_unseen(trail: Trail) -> bool:
    return (
        (trail[0] == "stimuli" and trail[-1] in ("file", "role")) or trail[-1] == "picture" or trail[-2:-1] == ("font",)
    )
