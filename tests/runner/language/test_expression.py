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


@pytest.mark.parametrize(
    "text", ["2.01 s == 2010 ms", "2.01 s >= 2010 ms", "4.03 s <= 4030 ms", "not 2.01 s < 2010 ms", "0.1 * n in [0.3]"]
)
def test_a_comparison_does_not_hang_on_the_last_bit(text):
    assert Expression(text)(VALUES) is True
    assert Expression("2.01 s < 2010.000001 ms")(VALUES) and not Expression("2.01 s == 2010.000001 ms")(VALUES)


@pytest.mark.parametrize(("answer", "is_same"), [("2", True), ("(n + 1) / 2", True), ("5 / 2", False), ("'2'", True)])
def test_a_digit_key_equals_its_number_however_that_was_worked_out(answer, is_same):
    values = VALUES | {"key": kinds.Key("2")}
    assert Expression(f"key == {answer}")(values) is is_same and Expression(f"{answer} == key")(values) is is_same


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


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("upper(pair[0])", "RED"),
        ("lower('ÄB')", "äb"),
        ("capitalised(trim(' de Vries '))", "De Vries"),
        ("letters('a cat') + letters(n)", 6),
        ("split('the  old man', ' ')[1]", "old"),
        ("join(split('cat', ''), '-')", "c-a-t"),
        ("join([pair[1], n, 0.5], '')", "blue30.5"),
        ("replace('banana', 'an', 'x')", "bxxa"),
        ("repeated('#', letters(pair[0]))", "###"),
        ("backwards(pair[1])[0:2]", "eu"),
        ("pair[0][-1]", "d"),
        ("contains(pair[1], 'lu') and starts_with(pair[1], 'b') and not ends_with(pair[1], 'b')", True),
        ("[find('cat', 't'), find('cat', 'x')]", [2, None]),
        ("[number('007'), number('1.5'), number('x')]", [7, 1.5, None]),
        ("text(n * 1000000)", "3000000"),
        ("upper(gone)", None),
    ],
)
def test_text_functions(text, value):
    expression = Expression(text)
    expression.check(KINDS.get)
    assert expression(VALUES) == value


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("len(pair)", "letters"),
        ("length(pair[0])", "letters"),
        ("pair[0] + pair[1]", "join"),
        ("'e' in pair[0]", "contains"),
        ("text(speed)", "by its unit"),
    ],
)
def test_other_languages_ways_with_text_get_advice(text, advice):
    with pytest.raises(Mistake, match=advice):
        Expression(text).check(KINDS.get)


@pytest.mark.parametrize("text", ["repeated('ab', 1e12)", "replace(repeated('a', 9999), 'a', repeated('b', 9999))"])
def test_a_text_cannot_grow_without_end(text):
    with pytest.raises(Mistake, match="at most 100,000 characters"):
        Expression(text)({})


@pytest.mark.parametrize(
    ("field", "shown"),
    [
        ("1234567", "1234567"),
        ("1234567.0 * 1000", "1234567000"),
        ("1234567.0:g", "1234570"),
        ("1 / 3", "0.333333"),
        ("1 / 80000", "0.0000125"),
        ("0.1 + 0.2 - 0.3", "0"),
        ("-1 * 0.0", "0"),
        ("[2e6, 1.5]", "2000000, 1.5"),
    ],
)
def test_no_number_is_shown_with_an_exponent(field, shown):
    assert Expression(f"{{{field}}}", template=True)({}) == shown
