import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculab.runner.language import kinds
from oculab.runner.language.expression import Expression
from oculab.runner.language.kinds import Mistake

VALUES = {"speed": 0.0084, "gone": None, "pair": ["red", "blue"], "n": 3}
KINDS = {"speed": kinds.SPEED, "gone": kinds.TIME, "pair": kinds.Kind("list", item=kinds.TEXT), "n": kinds.NUMBER}


@pytest.mark.parametrize(
    ("text", "value", "kind"),
    [
        ("1.5 s + 20 ms", 1520, kinds.TIME),
        ("speed * 500 ms", 4.2, kinds.ANGLE),
        ("30 arcmin / 2", 0.25, kinds.ANGLE),
        ("2 Hz * 1 min", 120, kinds.NUMBER),
        ("polar(2 deg, 90 deg) + xy(1 deg, 0)", 1 + 2j, kinds.POINT),
        ("wrap(direction(xy(0, -1 deg)) - 180 deg)", 90, kinds.ANGLE),
        ("1 < n <= 3 and not n == 2", True, kinds.NUMBER),
        ("pair[n - 2] if 'red' in pair else '3 deg'", "blue", kinds.TEXT),
        ("sequence(1, 9)[n:5]", [4, 5], kinds.Kind("list", item=kinds.NUMBER)),
        ("gone + 1 ms", None, kinds.TIME),
        ("gone < 1 ms or gone > 1 ms", False, kinds.NUMBER),
        ("gone == none", True, kinds.NUMBER),
        ("n / 0", None, kinds.ZERO),
        ("0 if n > 5 else 2 ms", 2, kinds.TIME),
    ],
)
def test_values_and_kinds(text, value, kind):
    expression = Expression(text)
    assert expression.check(KINDS.get) == kind
    assert expression(VALUES) == (value if value is None else pytest.approx(value))


def test_text_gives_values_in_the_units_that_people_use():
    template = Expression("{speed} deg/s, {n / 7:.0%}, {gone:.0f}, {{n}} {'a:b' if n != 2 else pair[0]}", template=True)
    template.check(KINDS.get)
    assert template(VALUES) == "8.4 deg/s, 43%, \N{EN DASH}, {n} a:b"


def test_a_tower_of_powers_fails_at_once():
    with pytest.raises(Mistake):
        Expression("9 ** 9 ** 9 ** 9")({})


_ARITHMETIC = st.recursive(
    st.integers(-9, 9).map("({})".format),
    lambda inner: st.tuples(inner, st.sampled_from("+-*"), inner).map(lambda parts: f"({' '.join(parts)})"),
    max_leaves=12,
)


@given(_ARITHMETIC)
def test_arithmetic_agrees_with_python(text):
    assert Expression(text)({}) == eval(text)
