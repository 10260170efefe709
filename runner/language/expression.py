"""Expressions: Python's syntax for arithmetic, comparison and choice, with units, and nothing more.

Python only parses the text. Each node that is allowed becomes a small closure, so nothing is ever `eval`ed.
A missing value is `none`: arithmetic on it gives `none`, and it is neither more nor less than anything.
"""

import ast
import operator
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...hardware import units
from ..errors import suggestion
from . import kinds
from .functions import FUNCTIONS, RNG
from .kinds import ANY, NUMBER, TEXT, Kind, Mistake, WrongKind

LONGEST = 2000
MOST_NODES = 400

# A rank says from when on a value is known. What is known before the trial ranks below these, in its order.
RESULT, LIVE = 10**6, 10**6 + 1

Scope = Mapping[str, Any]
Lookup = Callable[[str], Kind]


class Node(NamedTuple):
    run: Callable[[Scope], Any]
    kind: Callable[[Lookup], Kind]


class Expression:
    """A value in a paradigm. A mistake in it is kept for `check`, which reports all of them together."""

    def __init__(self, raw: Any, expected: Kind = ANY, *, template: bool = False) -> None:
        self.raw, self.expected = raw, expected
        self.names: list[str] = []
        self.compared: list[str] = []
        self.random, self.size = False, 0
        # Checking fills these in: what it gives, when that can be known, and its size with definitions written out.
        self.kind, self.rank, self.expanded = ANY, 0, 0
        self.trail: tuple[str | int, ...] = ()
        self._mistake: Mistake | None = None
        try:
            self._node = self._template(str(raw)) if template else self._value(raw, expected)
        except Mistake as mistake:
            self._mistake = mistake
            self.disable()

    def __call__(self, scope: Scope) -> Any:
        try:
            value = self._node.run(scope)
            return kinds.as_point(value) if self.expected is kinds.POINT else value
        except Mistake as mistake:
            mistake.trail = mistake.trail or self.trail
            raise
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise Mistake(f"`{self.raw}` has no value: {error}", self.trail) from None

    def check(self, lookup: Lookup) -> Kind:
        """Work out what it gives, or raise the Mistake."""
        if self._mistake:
            raise self._mistake
        self.kind = self._node.kind(lookup)
        kinds.require(self.kind, self.expected)
        return self.kind

    def disable(self) -> None:
        """Let a faulty expression give nothing, so that the rest of the paradigm can still be tried."""
        self._node = _constant("" if self.expected == TEXT else None, ANY)

    def _value(self, raw: Any, expected: Kind = ANY) -> Node:
        if isinstance(raw, list):
            items = [self._value(item, expected.item or ANY) for item in raw]
            return _call("xy", items) if expected == kinds.POINT else _list(items)
        if isinstance(raw, dict):
            raise Mistake("expected a value or an expression, not keys. Put quotes around text with braces")
        if not isinstance(raw, str):
            return _constant(*kinds.literal(raw))
        if expected == kinds.COLOUR and raw.startswith("#"):
            return _constant(raw, TEXT)
        if len(raw) > LONGEST:
            raise Mistake(f"an expression may have at most {LONGEST} characters")
        try:
            tree = ast.parse(f"({_QUANTITY.sub(_as_bytes, raw)}\n)", mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise Mistake(f"`{raw:.80}` cannot be read as an expression.{_syntax_hint(raw)}") from None
        self.size += sum(1 for _ in ast.walk(tree))
        if self.size > MOST_NODES and not isinstance(self.raw, list):
            raise Mistake("this expression is too long. Give its parts names under `define`")
        return self._compile(tree.body)

    def _template(self, text: str) -> Node:
        parts: list[Node] = []
        for piece in filter(None, _TEMPLATE.split(text)):
            if piece in ("{", "}"):
                raise Mistake("a brace has no partner. Write a brace itself twice")
            if piece in ("{{", "}}") or not piece.startswith("{"):
                parts.append(_constant(piece[0] if piece in ("{{", "}}") else piece, TEXT))
            else:
                parts.append(self._field(piece[1:-1]))
        return Node(lambda scope: "".join(part.run(scope) for part in parts), _giving(TEXT, parts))

    def _field(self, text: str) -> Node:
        match = re.fullmatch(r"(.*):([^'\"\])]*)", text, re.DOTALL)
        field, spec = Expression(match[1] if match else text), match[2] if match else ""
        if not _FORMAT.fullmatch(spec):
            raise Mistake("write a number's format as in `{latency:.0f}` or `{share:.0%}`")
        self.names += field.names
        self.random, self.size = self.random or field.random, self.size + field.size
        return Node(lambda scope: _formatted(kinds.for_people(field(scope), field.kind), spec), field.check)

    def _compile(self, node: ast.expr) -> Node:
        match node:
            case ast.Constant(value=bytes(text)):
                return _constant(*kinds.literal(bytes.fromhex(text.decode()).decode())) if _HEX(text) else _no(node)
            case ast.Constant(value=str(text)):
                return _constant(text, TEXT)
            case ast.Constant(value=bool() | int() | float() | None as value):
                return _constant(*kinds.literal(_bounded(value)))
            case ast.Name(id=word) if word in _WORDS:
                return _constant(*kinds.literal(_WORDS[word]))
            case ast.Name() | ast.Attribute(value=ast.Name()) if "__" not in (name := ast.unparse(node)):
                self.names.append(name)
                return Node(operator.itemgetter(name), lambda lookup: lookup(name))
            case ast.List(elts=items):
                return _list([self._compile(item) for item in items])
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                factor = _constant(-1 if isinstance(sign, ast.USub) else 1, NUMBER)
                return _arithmetic(ast.Mult, factor, self._compile(operand))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                inner = _test(self._compile(operand))
                return Node(lambda scope: not inner.run(scope), _giving(NUMBER, [inner]))
            case ast.BinOp(op=op) if type(op) in _ARITHMETIC:
                return _arithmetic(type(op), self._compile(node.left), self._compile(node.right))
            case ast.BoolOp(op=op, values=values):
                return _logic(all if isinstance(op, ast.And) else any, [_test(self._compile(each)) for each in values])
            case ast.Compare(left=left, ops=ops, comparators=others):
                self.compared += [side.id for side in (left, *others) if isinstance(side, ast.Name)]
                sides = [self._compile(side) for side in (left, *others)]
                return _logic(all, [_comparison(type(op), *sides[n : n + 2]) for n, op in enumerate(ops)])
            case ast.IfExp():
                return _choice(*(self._compile(part) for part in (node.test, node.body, node.orelse)))
            case ast.Subscript(value=whole, slice=ast.Slice(lower=start, upper=stop, step=None)):
                ends = [self._compile(start) if start else None, self._compile(stop) if stop else None]
                return _slice(self._compile(whole), ends)
            case ast.Subscript(value=whole, slice=index):
                return _item(self._compile(whole), self._compile(index))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                if name not in FUNCTIONS:
                    raise Mistake(f"there is no function {name!r}.{suggestion(name, FUNCTIONS)}")
                self.random = self.random or FUNCTIONS[name].needs == RNG
                return _call(name, [self._compile(argument) for argument in arguments])
            case ast.Tuple():
                raise Mistake(f"a list needs square brackets, as in `[{self.raw}]`, and decimals need a point")
        return _no(node)


# A quantity outside quotes becomes a bytes literal, which no expression has any other use for.
_QUANTITY = re.compile(rf"""'[^']*'|"[^"]*"|(?<![\w.])({units.NUMBER}\s*{units.UNIT})(?![\w(])""")
_HEX = re.compile(rb"([0-9a-f]{2})+").fullmatch
_TEMPLATE = re.compile(r"(\{\{|\}\}|\{[^{}]+\}|[{}])")
_FORMAT = re.compile(r"\+?0?\d?(\.\d)?[fg%]?")
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: lambda a, b: _bounded(a * b),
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


def _as_bytes(match: re.Match[str]) -> str:
    return f"(b'{match[1].encode().hex()}')" if match[1] else match[0]


def _bounded(value: Any) -> Any:
    """Python's whole numbers can grow without end, and floats cannot."""
    return float(min(max(value, -1e308), 1e308)) if type(value) is int and abs(value) > 2**53 else value


def _no(node: ast.expr) -> Node:
    raise Mistake(
        f"`{ast.unparse(node):.60}` is not allowed. An expression has values, names, arithmetic, comparisons, "
        "`a if b else c` and the language's own functions; it is not Python"
    )


def _syntax_hint(raw: str) -> str:
    if odd := re.search(r"[^\x00-\x7f°\w]", raw):
        return f" It holds a typographic {unicodedata.name(odd[0], 'sign').lower()}. Retype that as plain text"
    if re.search(r"\d,\d", raw):
        return " Write decimals with a point"
    for word in re.findall(r"(?<![\w.])[\d.]+\s*([^\W\d][\w/]*)", raw):
        if word not in units.UNITS and word not in ("if", "else", "and", "or", "in", "not"):
            return f" There is no unit {word!r}.{suggestion(word, units.UNITS)}"
    return " Text within an expression needs quotes of its own, and a comparison is `==`"


def _formatted(value: Any, spec: str) -> str:
    if isinstance(value, int | float):
        return format(value, spec or "g")
    return "\N{EN DASH}" if value is None else str(value)


def _constant(value: Any, kind: Kind) -> Node:
    return Node(lambda _: value, lambda _: kind)


def _giving(kind: Kind, parts: list[Node]) -> Callable[[Lookup], Kind]:
    def check(lookup: Lookup) -> Kind:
        for part in parts:
            part.kind(lookup)
        return kind

    return check


def _list(items: list[Node]) -> Node:
    return Node(
        lambda scope: [item.run(scope) for item in items],
        lambda lookup: kinds.list_of([item.kind(lookup) for item in items]),
    )


def _test(node: Node) -> Node:
    """Any text would count as true, even `no`."""

    def kind(lookup: Lookup) -> Kind:
        if node.kind(lookup) == TEXT:
            raise Mistake("text is neither true nor false. Compare it, as in `cued == yes`")
        return NUMBER

    return Node(node.run, kind)


def _logic(combine: Callable[..., bool], parts: list[Node]) -> Node:
    if len(parts) == 1:
        return parts[0]
    return Node(lambda scope: combine(part.run(scope) for part in parts), _giving(NUMBER, parts))


def _arithmetic(op: type, left: Node, right: Node) -> Node:
    apply, first, second = _ARITHMETIC[op], left.run, right.run

    def run(scope: Scope) -> Any:
        a, b = first(scope), second(scope)
        if a is None or b is None or (b == 0 and op in (ast.Div, ast.FloorDiv, ast.Mod)):
            return None
        if not (isinstance(a, int | float | complex) and isinstance(b, int | float | complex)):
            raise TypeError("arithmetic needs numbers or positions")
        return apply(a, b)

    def kind(lookup: Lookup) -> Kind:
        a, b = left.kind(lookup), right.kind(lookup)
        for side in (a, b):
            if side.name not in ("number", "point", "any"):
                raise WrongKind(f"arithmetic needs numbers or positions, not {side}")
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


def _comparison(op: type, left: Node, right: Node) -> Node:
    def run(scope: Scope) -> bool:
        a, b = left.run(scope), right.run(scope)
        if op in _ORDER:
            return a is not None and b is not None and _ORDER[op](a, b)
        if op in (ast.In, ast.NotIn):
            return (b is not None and a in b) == (op is ast.In)
        same = a is b if a is None or b is None else bool(a == b)
        return same == (op in (ast.Eq, ast.Is))

    def kind(lookup: Lookup) -> Kind:
        a, b = left.kind(lookup), right.kind(lookup)
        if op in (ast.In, ast.NotIn):
            kinds.require(b, kinds.LIST)
            b = b.item or ANY
        kinds.common(a, b)
        return NUMBER

    return Node(run, kind)


def _choice(test: Node, yes: Node, no: Node) -> Node:
    def kind(lookup: Lookup) -> Kind:
        _test(test).kind(lookup)
        branches = yes.kind(lookup), no.kind(lookup)
        return kinds.COLOUR if set(branches) == {TEXT, kinds.LUMINANCE} else kinds.common(*branches)

    return Node(lambda scope: yes.run(scope) if test.run(scope) else no.run(scope), kind)


def _item(whole: Node, index: Node) -> Node:
    def run(scope: Scope) -> Any:
        items, key = whole.run(scope), index.run(scope)
        if items is None or key is None:
            return None
        try:
            return items[str(key)] if isinstance(items, dict) else items[round(key)]
        except LookupError:
            has = ", ".join(items) if isinstance(items, dict) else f"the items 0 to {len(items) - 1}"
            raise ValueError(f"it asks for item {key}, and there are only {has}") from None

    def kind(lookup: Lookup) -> Kind:
        index.kind(lookup)
        kinds.require(found := whole.kind(lookup), kinds.LIST)
        return found.item or ANY

    return Node(run, kind)


def _slice(whole: Node, ends: list[Node | None]) -> Node:
    def kind(lookup: Lookup) -> Kind:
        for end in filter(None, ends):
            kinds.require(end.kind(lookup), NUMBER)
        return kinds.common(whole.kind(lookup), kinds.LIST)

    return Node(lambda scope: whole.run(scope)[slice(*(end and round(end.run(scope)) for end in ends))], kind)


def _call(name: str, arguments: list[Node]) -> Node:
    function = FUNCTIONS[name]

    def run(scope: Scope) -> Any:
        values = [argument.run(scope) for argument in arguments]
        if any(value is None for value in values):
            return None
        values = list(map(kinds.as_point, values)) if kinds.POINT in function.takes else values
        return function.call(scope[function.needs], *values) if function.needs else function.call(*values)

    def kind(lookup: Lookup) -> Kind:
        found = [argument.kind(lookup) for argument in arguments]
        try:
            return function.kind(found)
        except Mistake as mistake:
            raise type(mistake)(f"in {name}(), {mistake}") from None

    return Node(run, kind)
