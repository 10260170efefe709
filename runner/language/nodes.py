"""The parts of an expression. Each is two small closures: one gives its value, and one its kind.

A missing value is `none`: arithmetic on it gives `none`, and it is neither more nor less than anything.
"""

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from . import kinds
from .functions import FUNCTIONS
from .kinds import ANY, NUMBER, TEXT, Kind, Mistake, WrongKind
from .typed import differ_by_rounding, equal, plain, value_of

Scope = Mapping[str, Any]
Lookup = Callable[[str], Kind]

ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: lambda a, b: bounded(a * b),
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: lambda a, b: float(a) ** b if a >= 0 or b == int(b) else None,
}
_ORDER: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_NUMBERS = (float, int, complex)


class Node(NamedTuple):
    run: Callable[[Scope], Any]
    kind: Callable[[Lookup], Kind]


def bounded(value: Any) -> Any:
    """Python's whole numbers can grow without end, and floats cannot."""
    return float(min(max(value, -1e308), 1e308)) if type(value) is int and abs(value) > 2**53 else value


def constant(value: Any, kind: Kind) -> Node:
    return Node(lambda _: value, lambda _: kind)


def giving(kind: Kind, parts: list[Node]) -> Callable[[Lookup], Kind]:
    def check(lookup: Lookup) -> Kind:
        for part in parts:
            part.kind(lookup)
        return kind

    return check


def list_of(items: list[Node]) -> Node:
    return Node(
        lambda scope: [item.run(scope) for item in items],
        lambda lookup: kinds.list_of([item.kind(lookup) for item in items]),
    )


def truth(node: Node) -> Node:
    """Any text would count as true, even `no`."""

    def kind(lookup: Lookup) -> Kind:
        if node.kind(lookup) == TEXT:
            raise Mistake("text is neither true nor false. Compare it, as in `cued == yes`")
        return NUMBER

    return Node(node.run, kind)


def logic(combine: Callable[..., bool], parts: list[Node]) -> Node:
    if len(parts) == 1:
        return parts[0]
    return Node(lambda scope: combine(part.run(scope) for part in parts), giving(NUMBER, parts))


def arithmetic(op: type, left: Node, right: Node) -> Node:
    apply, first, second = ARITHMETIC[op], left.run, right.run
    divides = op in (ast.Div, ast.FloorDiv, ast.Mod)

    def run(scope: Scope) -> Any:
        a, b = first(scope), second(scope)
        if not (isinstance(a, _NUMBERS) and isinstance(b, _NUMBERS)):
            a, b = _operand(a), _operand(b)
            if a is None or b is None:
                return None
        return None if divides and b == 0 else apply(a, b)

    def kind(lookup: Lookup) -> Kind:
        a, b = left.kind(lookup), right.kind(lookup)
        for side in (a, b):
            if side.name not in ("number", "point", "any"):
                joining = ". Texts are put together by `join([a, b], '')`" * (a == b == TEXT and op is ast.Add)
                raise WrongKind(f"arithmetic needs numbers or positions, not {side}{joining}")
        if op in (ast.Add, ast.Sub, ast.Mod):
            return kinds.common(a, b)
        if op is ast.Pow:
            return kinds.common(kinds.common(a, b), NUMBER)
        if ANY in (a, b):
            return ANY
        if b.name == "point" and (op is not ast.Mult or a.name == "point"):
            raise Mistake("a position can only be multiplied or divided by a number")
        unit = a.unit and b.unit and a.unit.times(b.unit, 1 if op is ast.Mult else -1)
        return Kind("point" if "point" in (a.name, b.name) else "number", unit)

    return Node(run, kind)


def _operand(value: Any) -> Any:
    value = value_of(value)
    if isinstance(value, np.ndarray) and value.shape == (2,):
        return kinds.as_point(value)
    if value is not None and not isinstance(value, _NUMBERS):
        raise TypeError(f"arithmetic needs numbers or positions, not {kinds.described(value)}")
    return value


def comparison(op: type, left: Node, right: Node) -> Node:
    def run(scope: Scope) -> bool:
        a, b = left.run(scope), right.run(scope)
        if op in _ORDER:
            a, b = value_of(a), value_of(b)
            return a is not None and b is not None and _ORDER[op](a, a if differ_by_rounding(a, b) else b)
        if op in (ast.In, ast.NotIn):
            return (value_of(b) is not None and any(equal(a, item) for item in b)) == (op is ast.In)
        return equal(a, b) == (op in (ast.Eq, ast.Is))

    def kind(lookup: Lookup) -> Kind:
        a, b = left.kind(lookup), right.kind(lookup)
        if op in (ast.In, ast.NotIn):
            if b == TEXT:
                raise Mistake("`in` looks in a list. To look in a text, write `contains(text, part)`")
            kinds.require(b, kinds.LIST)
            b = b.item or ANY
        kinds.common(a, b)
        return NUMBER

    return Node(run, kind)


def choice(test: Node, yes: Node, no: Node) -> Node:
    def kind(lookup: Lookup) -> Kind:
        truth(test).kind(lookup)
        branches = yes.kind(lookup), no.kind(lookup)
        return kinds.COLOUR if set(branches) == {TEXT, kinds.LUMINANCE} else kinds.common(*branches)

    return Node(lambda scope: yes.run(scope) if test.run(scope) else no.run(scope), kind)


def item(whole: Node, index: Node) -> Node:
    """Of a list, a mapping, a generator's array or a text."""

    def run(scope: Scope) -> Any:
        items, key = whole.run(scope), index.run(scope)
        key = plain(key) if isinstance(items, dict) else value_of(key)
        if items is None or key is None:
            return None
        try:
            found = items[str(key)] if isinstance(items, dict) else items[round(key)]
        except LookupError:
            has = ", ".join(items) if isinstance(items, dict) else f"the items 0 to {len(items) - 1}"
            raise ValueError(f"it asks for item {key}, and there are only {has}") from None
        return found.item() if isinstance(found, np.generic) else found

    def kind(lookup: Lookup) -> Kind:
        index.kind(lookup)
        if (found := whole.kind(lookup)) == TEXT:
            return TEXT
        kinds.require(found, kinds.LIST)
        return found.item or ANY

    return Node(run, kind)


def part(whole: Node, ends: list[Node | None]) -> Node:
    def run(scope: Scope) -> Any:
        items, limits = whole.run(scope), [end and round(value_of(end.run(scope))) for end in ends]
        return None if items is None else items[slice(*limits)]

    def kind(lookup: Lookup) -> Kind:
        for end in filter(None, ends):
            kinds.require(end.kind(lookup), NUMBER)
        found = whole.kind(lookup)
        return found if found in (TEXT, ANY) else kinds.common(found, kinds.LIST)

    return Node(run, kind)


def call(name: str, arguments: list[Node]) -> Node:
    function = FUNCTIONS[name]
    steps = list(zip((argument.run for argument in arguments), function.readers))

    def run(scope: Scope) -> Any:
        values = [read(give(scope)) for give, read in steps]
        for value in values:
            if value is None:
                return None
        return function.call(scope[function.needs], *values) if function.needs else function.call(*values)

    def kind(lookup: Lookup) -> Kind:
        found = [argument.kind(lookup) for argument in arguments]
        try:
            return function.kind(found)
        except Mistake as mistake:
            raise type(mistake)(f"in {name}(), {mistake}") from None

    return Node(run, kind)
