import lines as benchmark
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculab.analysis import DataError, assign_lines

may_doubt = pytest.mark.filterwarnings("ignore:This trial has many fixations")


def page(lengths, spacing=1.5):
    """Lines of so many words, each 2 deg wide."""
    line, word = np.array([(line, word) for line, length in enumerate(lengths) for word in range(length)]).T
    edges = {"left": 2.0 * word - 12, "right": 2.0 * word - 10, "top": 8 - spacing * line}
    return pd.DataFrame(edges | {"bottom": edges["top"] - spacing, "line": line})


def looks(words, order, noise=0.1):
    """A fixation on each word of these lines. The noise is in line spacings."""
    read = pd.concat([words[words.line == line] for line in order])
    scatter = np.random.default_rng(0).normal(0, noise, len(read)) * (read.top - read.bottom)
    return (read.left + 0.8).to_numpy(), ((read.top + read.bottom) / 2 + scatter).to_numpy(), read.line.to_numpy()


@pytest.fixture(scope="module")
def readings(real_data):
    return benchmark.readings(real_data / "reading" / "lines")


@pytest.mark.parametrize("name", ["as recorded", "half a line higher", "half a line lower", "sloping down by a line"])
def test_real_readers_are_on_the_lines_that_two_people_agreed_on(readings, name):
    shares, in_doubt = benchmark.scored(list(map(benchmark.ALTERED[name], readings)))
    assert shares.mean() > 0.99 and shares.min() > 0.9 and in_doubt.sum() <= 4


@pytest.mark.parametrize("name", benchmark.ALTERED)
def test_no_altered_reading_is_a_line_off_in_silence(readings, name):
    shares, in_doubt = benchmark.scored(list(map(benchmark.ALTERED[name], readings)))
    assert in_doubt[shares < 0.85].all()


def test_gaze_halfway_between_two_middle_lines_is_in_doubt():
    words = page([12] * 8)
    x, y, _ = looks(words, [3, 4], noise=0.02)
    with pytest.warns(UserWarning, match="fit another line"):
        assign_lines(x, y - 0.75, words)


def test_the_lines_lengths_tell_which_were_read():
    words = page([12, 12, 12, 12, 7, 12, 12, 12])
    x, y, lines = looks(words, [3, 4, 5], noise=0.02)
    for shift in (-0.75, 0.75):
        np.testing.assert_array_equal(assign_lines(x, y + shift, words), lines)


ORDERS = {
    "straight through": range(8),
    "re-reading": [0, 1, 2, 2, 3, 4, 2, 3, 4, 5, 6, 7],
    "a skipped line": [0, 1, 2, 4, 5, 6, 7],
    "stopping early": range(3),
}
ERRORS = {
    "offset": lambda x, share: 0.7 + 0 * x,
    "slope": lambda x, share: -(x + 12) / 24,
    "sinking": lambda x, share: -0.8 * share,
}


@may_doubt
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("error", ERRORS)
@pytest.mark.parametrize("lengths", [[12] * 8, [12, 12, 3, 12, 11, 5, 12, 2]])
def test_errors_of_over_half_a_line_are_followed(order, error, lengths):
    words = page(lengths)
    x, y, lines = looks(words, ORDERS[order])
    y = y + 1.5 * ERRORS[error](x, np.linspace(0, 1, len(x)))
    np.testing.assert_array_equal(assign_lines(x, y, words), lines)


@given(st.floats(0.2, 3), st.floats(0.2, 3), st.floats(-20, 20), st.booleans())
def test_the_place_size_and_direction_of_a_text_do_not_matter(width, height, shift, is_mirrored):
    words = page([12, 12, 7, 12, 4])
    x, y, lines = looks(words, range(5))
    width = -width if is_mirrored else width
    left, right = np.sort([words.left * width, words.right * width], axis=0) + shift
    areas = {"left": left, "right": right, "top": words.top * height + shift, "bottom": words.bottom * height + shift}
    np.testing.assert_array_equal(assign_lines(x * width + shift, (y - x / 12 - 0.8) * height + shift, areas), lines)


def test_precise_gaze_that_leaps_about_keeps_its_lines():
    words = page([12] * 8)
    x, y, lines = looks(words, range(8), noise=0.05)
    order = np.random.default_rng(1).permutation(len(x))
    np.testing.assert_array_equal(assign_lines(x[order], y[order], words), lines[order])


def test_a_lost_or_wild_fixation_does_not_disturb_the_others():
    words = page([12] * 4)
    x, y, lines = looks(words, range(4))
    y = y - 0.8
    y[[5, 20, 30]] = np.nan, -60, 1e12
    lines = np.where(np.isnan(y), -1, lines)
    np.testing.assert_array_equal(assign_lines(x, y, words), lines)


def test_few_lines_or_fixations():
    assert assign_lines([], [], page([3, 3])).tolist() == []
    assert assign_lines([np.nan], [0], page([3, 3])).tolist() == [-1]
    assert assign_lines([-11], [4.2], page([3, 3, 3])).tolist() == [2]
    assert assign_lines([0, 5, -9], [9, -4, 0], page([9])).tolist() == [0, 0, 0]
    assert assign_lines([-11, -11, -11], [7.2, 5.7, 4.2], page([1, 1, 1])).tolist() == [0, 1, 2]


@may_doubt
@given(st.lists(st.tuples(st.floats(-1e4, 1e4), st.floats(-1e4, 1e4)), max_size=30), st.integers(1, 5))
def test_any_fixations_get_lines_of_the_text(points, count):
    assert set(assign_lines(*np.reshape(points, (-1, 2)).T, page([4] * count))) <= set(range(count))


@pytest.mark.parametrize(
    ("y", "areas", "message"),
    [
        ([0, 0], page([2]), "equally long"),
        ([0], page([2]).drop(columns="top"), "lack top"),
        ([0], page([2])[:0], "there are no areas"),
        ([0], page([2]).assign(bottom=[6, 9]), "area 2 has .* top 8, bottom 9. .* y up"),
    ],
)
def test_bad_input_is_refused(y, areas, message):
    with pytest.raises(DataError, match=message):
        assign_lines([0], y, areas)
