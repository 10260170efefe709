import pytest

from oculab.hardware.keyboard import key_name


@pytest.mark.parametrize(
    ("place", "typed", "name"),
    [
        ("y", "z", "z"),  # German
        ("semicolon", "M", "m"),  # French, with Shift
        ("6", "-", "6"),  # French
        ("slash", "?", "slash"),
        ("semicolon", "ö", "semicolon"),
        ("num_subtract", "-", "num_subtract"),
        ("f1", "\0", "f1"),
        ("c", "\3", "c"),  # With Ctrl
    ],
)
def test_keys_are_named_by_what_they_type_or_else_by_their_place(place, typed, name):
    assert key_name(place, ord(typed)) == name
