"""Values and conditions, in words. What has a common form is worded by it, and the rest by the values that it had."""

import ast
import re
from collections.abc import Sequence
from typing import Any

from ....analysis.methods.sentences import gap
from ....analysis.words import listed, spaced
from ....hardware.scene.colour import Colour
from ....hardware.units import unit_name
from ...language import kinds
from ...language.exits import OF_A_SACCADE
from ...language.expression import Expression
from ...language.kinds import Kind, Mistake
from ...language.terms import QUOTED, Terms
from ...language.typed import spelt
from .trials import Tree, Trials, tree_of

MOST_LISTED = 8
_UNITS = {"cpd": "cycles/deg", "cd/m2": "cd/m²"}
_RELATIONS = {ast.Eq: "was", ast.Is: "was", ast.NotEq: "was not", ast.IsNot: "was not", ast.In: "was"}
_RELATIONS |= {ast.NotIn: "was not", ast.Lt: "was under", ast.LtE: "was at most", ast.Gt: "was over"}
_RELATIONS |= {ast.GtE: "was at least"}
_BUILT_IN = {"trial": "trial's number in its block", "block": "block's number", "session": "session's number"}
_BUILT_IN |= {"t": "time since the display appeared", "now": "time", "index": "item's number", "pupil": "pupil's size"}
_BUILT_IN |= {"slot": "participant's turn", "failure": "reason for failing", "mouse": "mouse's position"}
_RESULTS = {"key": "key that was pressed", "clicked": "thing that was clicked", "dwell": "time spent looking"}
_RESULTS |= {"landing": "landing point", "value": "reading"}

# A stimulus that is not described is called by its name only if that ends in one of these, since it may be no noun.
_NOUNS = {"area", "array", "arrow", "bar", "beep", "box", "button", "circle", "clip", "competitor", "cross", "cue"}
_NOUNS |= {"disc", "distractor", "dot", "face", "feedback", "filler", "form", "frame", "goal", "grating", "half"}
_NOUNS |= {"image", "label", "line", "marker", "mask", "message", "patch", "path", "picture", "point", "prime", "probe"}
_NOUNS |= {"prompt", "question", "ring", "scale", "scene", "sentence", "shape", "slider", "sound", "speech", "square"}
_NOUNS |= {"stimulus", "target", "text", "tone", "verdict", "video", "window", "word"}


def in_units(values: Sequence[Any], kind: Kind, last: str = "or", most: int = MOST_LISTED) -> str:
    """Numbers with their unit: all of a few, or the range of many."""
    unit = unit_name(kind.unit) if kind.unit else ""
    numbers = sorted({float(f"{kinds.for_people(value + 0.0, kind):.10g}") for value in values})
    if unit == "ms" and all(number >= 5000 and not number % 1000 for number in numbers):
        numbers, unit = [number / 1000 for number in numbers], "s"
    if len(numbers) > most:
        last, numbers = "to", [float(f"{number:.3g}") for number in (numbers[0], numbers[-1])]
    figures = listed([spelt(float(f"{each:.4g}") if abs(each) < 1000 else each) for each in numbers], last)
    return f"{figures} {_UNITS.get(unit, unit)}".strip()


def are_numbers(values: Sequence[Any]) -> bool:
    return bool(values) and all(isinstance(value, int | float) for value in values)


class Phrases:
    """Each method gives "" for what it cannot word."""

    def __init__(self, trials: Trials, terms: Terms) -> None:
        self.trials, self.terms, self.spec, self.phase = trials, terms, trials.paradigm.spec, trials.phase.spec
        self._phrases = {form: words for text, words in terms.phrases.items() if (form := _form(text))}

    def __call__(self, given: Any, what: str = "a value") -> str:
        words = self.value(tree_of(given)) or gap(what)
        return in_units([0], given.expected) if words == "0" and isinstance(given, Expression) else words

    def name(self, name: str) -> str:
        return self.filled(self.terms.values.get(name) or _BUILT_IN.get(name) or spaced(name))

    def stimulus(self, name: str) -> str:
        """With its article. A text's region or a copy is named after a dot."""
        own, _, part = name.partition(".")
        if not (noun := self.filled(self.terms.stimuli.get(own, ""))):
            kind = "stimulus" if own in self.spec.stimuli else "region"
            noun = spaced(own) if own.rpartition("_")[2] in _NOUNS else f"{kind} “{spaced(own)}”"
        if part == "onward":
            return f"the text from the {noun} on"
        return f"the {noun}" if part in ("", "at") else f"a part of the {noun}"

    def state(self, name: str) -> str:
        return "the " + self.filled(self.terms.states.get(name) or f"“{spaced(name)}” period")

    def filled(self, text: str) -> str:
        """One of the paradigm's own texts, with the parameters that it quotes."""

        def quoted(match: re.Match[str]) -> str:
            known = match[1] in self.spec.parameters and self.observed(tree_of(match[1]), match[1])
            return known or gap(f"the {spaced(match[1])}")

        return QUOTED.sub(quoted, " ".join(text.split()))

    def phrase(self, tree: Tree) -> str:
        return self.filled(self._phrases.get(ast.dump(tree), ""))

    def resolved(self, tree: Tree) -> Tree:
        """Without the names that only stand for something else, and the branches that were never taken."""
        if self.phrase(tree):
            return tree
        name = ast.unparse(tree)
        if name in self.trials.definitions and name not in self.phase.record:
            return self.resolved(tree_of(self.trials.definitions[name]))
        if isinstance(tree, ast.IfExp) and (truth := self.truth(tree.test)) is not None:
            return self.resolved(tree.body if truth else tree.orelse)
        return tree

    def truth(self, given: Any) -> bool | None:
        """None unless it was the same in all trials."""
        found = {bool(value) for value in self.trials.outcomes(tree_of(given))}
        return found.pop() if len(found) == 1 else None

    def only(self, given: Any) -> Any:
        """Its value if it had just one, and else None."""
        found = self.trials.outcomes(tree_of(given))
        return found[0] if len(found) == 1 else None

    def value(self, given: Tree, name: str = "") -> str:
        """`name` is the value whose levels it gives."""
        tree = self.resolved(given)
        if words := self.phrase(tree) or self._drawn(tree, name) or self._chosen(tree, name):
            return words
        if set(self.trials.sources(tree)) & self.spec.staircases.keys():
            levels = self.trials.outcomes(given)
            seen = in_units(levels, self.trials.kind(given), most=1) if are_numbers(levels) else self.observed(given)
            return f"{seen} (set adaptively)" if seen else "an adaptively set value"
        if seen := self.observed(given, name or ast.unparse(tree)):
            return seen
        return self._result(tree) if isinstance(tree, ast.Attribute) or ast.unparse(tree) in self.phase.record else ""

    def observed(self, tree: Tree, name: str = "") -> str:
        return self.levels(self.trials.outcomes(tree), self.trials.kind(tree), name)

    def levels(self, values: Sequence[Any], kind: Kind, name: str = "", last: str = "or") -> str:
        called = self.terms.levels.get(name, {})
        if not values or any(isinstance(value, complex | dict | Colour) for value in values):
            return ""
        if len(values) == 1 and isinstance(values[0], list):
            return self.levels(values[0], kind.item or kinds.ANY, name, "and")
        numbers = [each for each in values if type(each) in (int, float) and spelt(each) not in called]
        others = [each for each in values if not any(each is number for number in numbers)]
        if len(others) > MOST_LISTED:
            return f"{'one of ' * (last == 'or')}{len(others):,} different ones"
        words = [self._level(each, kind, name) for each in others]
        words = list(dict.fromkeys(words if called or last == "and" else sorted(words)))
        if numbers and words and len(numbers) <= MOST_LISTED:
            return listed([*(in_units([each], kind) for each in sorted(numbers)), *words], last)
        return listed([in_units(numbers, kind, last)] * bool(numbers) + words, last)

    def _level(self, value: Any, kind: Kind, name: str) -> str:
        if isinstance(value, list):
            items = (self.levels([item], kind.item or kinds.ANY, name) for item in value)
            return f"“{', '.join(items)}”"
        key = "none" if value is None else str(value).lower() if isinstance(value, bool) else spelt(value)
        usual = {"true": "yes", "false": "no"}.get(key) or spaced(key)
        return self.filled(self.terms.levels.get(name, {}).get(key, "")) or usual

    def _drawn(self, tree: Tree, name: str) -> str:
        match tree:
            case ast.Call(func=ast.Name(id="uniform"), args=[low, high]) if all(map(self.trials.is_fixed, (low, high))):
                ends = [self.only(low), self.only(high)]
                if are_numbers(ends):
                    return f"{in_units(ends, self.trials.kind(tree), 'to')} (drawn uniformly)"
            case ast.Call(func=ast.Name(id="normal"), args=[mean, sd]):
                return f"{self(mean, 'the mean')} on average (drawn from a Gaussian with an SD of {self(sd, 'the SD')})"
            case ast.Call(func=ast.Name(id="exponential"), args=[mean]):
                return f"{self(mean, 'the mean')} on average (drawn from an exponential distribution)"
            case ast.Call(func=ast.Name(id="choice"), args=[items]) if isinstance(found := self.only(items), list):
                words = self.levels(found, self.trials.kind(tree), name)
                return words and f"{words} (at random)"
            case ast.BinOp(op=ast.Add()) if self.trials.is_fixed(tree.left):
                drawn = self._drawn(self.resolved(tree.right), "")
                return drawn and f"{self(tree.left)} plus {drawn}"
        return ""

    def is_plain_choice(self, choice: ast.IfExp) -> bool:
        """A branch that varies has values also in the trials that take the other, which it must not be given."""
        branches = [self.resolved(each) for each in (choice.body, choice.orelse)]
        return all(self.phrase(each) or self.trials.is_fixed(each) or self._drawn(each, "") for each in branches)

    def _chosen(self, tree: Tree, name: str) -> str:
        if not (isinstance(tree, ast.IfExp) and self.is_plain_choice(tree)):
            return ""
        first, test, second = self.value(tree.body, name), self.condition(tree.test), self.value(tree.orelse, name)
        return f"{first} (if {test}; otherwise {second})" if first and test and second else ""

    def _result(self, tree: Tree) -> str:
        match tree:
            case ast.Name(id=name) if name in self.trials.names.kinds:
                return f"the {self.name(name)}"
            case ast.Attribute(value=ast.Name(id=owner), attr=result):
                noun = _RESULTS.get(result) or spaced(result)
                if result in OF_A_SACCADE:
                    return f"the {noun} of the saccade from {self.state(owner)}"
                if owner in self.phase.trial and result not in ("dwell", "entered", "value", "at"):
                    return f"the {noun} {'of' if result == 'duration' else 'in'} {self.state(owner)}"
                return f"the {noun} {'at' if result == 'dwell' else 'of'} {self.stimulus(owner)}"
        return ""

    def condition(self, given: Any, *, holds: bool = True) -> str:
        """A clause that says that it held, or that it did not."""
        tree, was = self.resolved(tree_of(given)), "was" if holds else "was not"
        if words := self.phrase(tree):
            return words if holds else f"it was not so that {words}"
        match tree:
            case ast.UnaryOp(op=ast.Not()):
                return self.condition(tree.operand, holds=not holds)
            case ast.BoolOp():
                is_all = isinstance(tree.op, ast.And)
                parts = [self.condition(each, holds=holds) for each in tree.values if self.truth(each) is not is_all]
                is_nested = any(isinstance(self.resolved(each), ast.BoolOp) for each in tree.values)
                return listed(parts, "and" if is_all == holds else "or") if all(parts) and not is_nested else ""
            case ast.Compare(left=ast.Name(id="trial" | "block" as unit), ops=[ast.Eq()]) if (
                self.only(tree.comparators[0]) == 1
            ):
                return f"it {was} the first {'trial of a block' if unit == 'trial' else unit}"
            case ast.Compare(left=left, ops=[op], comparators=[right]):
                words = self._comparison(left, op, right)
                return words if holds or not words else f"it was not so that {words}"
            case ast.Call(func=ast.Name(id="chance"), args=[share]):
                return f"a random event with a probability of {self(share)} {'occurred' if holds else 'did not occur'}"
            case ast.Attribute(value=ast.Name(id=owner), attr="reached"):
                return f"{self.state(owner)} {was} reached"
            case ast.Attribute(value=ast.Name(id=owner), attr="answered"):
                return f"{self.stimulus(owner)} {was} answered"
            case ast.Name(id="practice"):
                return f"it {was} a practice trial"
            case ast.Name(id=name) if name in self.trials.names.kinds:
                return f"the trial {was} marked as “{self.name(name)}”"
        return ""

    def _comparison(self, left: Tree, op: ast.cmpop, right: Tree) -> str:
        subject = "" if self.trials.is_fixed(left) else self._result(left)
        if not self.trials.is_fixed(right):
            other = self._result(right)
        elif isinstance(items := self.only(right), list):
            other = self.levels(items, self.trials.kind(left), ast.unparse(left))
        else:
            other = self.observed(right, ast.unparse(left))
        if isinstance(op, ast.Eq) and other.startswith("no "):
            return f"there was {other}"
        return f"{subject} {_RELATIONS[type(op)]} {other}" if subject and other else ""


def _form(text: str) -> str:
    """What two spellings of an expression share."""
    try:
        return ast.dump(tree_of(Expression(text)))
    except Mistake:
        return ""
