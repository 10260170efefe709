"""The measures of areas: by hand, against their definitions written out as loops, and against eyekit."""

from itertools import groupby, pairwise

import numpy as np
import pandas as pd
import pytest
import word_measures

from oculab.analysis.measures.areas import Areas, is_chosen
from oculab.analysis.measures.choices import Choices
from oculab.analysis.measures.cleaning import cleaned
from oculab.analysis.measures.reading import on_lines, texts_of
from oculab.analysis.measures.visits import Visits
from oculab.analysis.sessions.areas import Area
from oculab.analysis.sessions.reader import Gaze


def words(total, across=99, direction=1, **more):
    """Each is 2 deg wide, on lines that are 2 deg apart."""
    places = [divmod(number, across) for number in range(total)]
    return [
        Area(
            str(n),
            f"w{n}",
            "word",
            "rectangle",
            *sorted((2 * direction * at, 2 * direction * (at + 1))),
            1 - 2 * line,
            -1 - 2 * line,
            line=line,
            source="text",
            **more,
        )
        for n, (line, at) in enumerate(places, start=1)
    ]


def fixations(x, y=0.0, duration=100.0, kind="fixation"):
    x, y, duration = (np.array(each, float) for each in np.broadcast_arrays(x, y, duration))
    start = (duration + 20).cumsum() - duration - 20
    columns = {"start": start, "end": start + duration - 1, "duration": duration, "x": x, "y": y}
    return columns | {
        "first": start,
        "last": start + duration - 1,
        "kind": np.full(len(x), kind, object),
        "cut": start < 0,
    }


def visits_of(areas, looks, level="word", gaze=None):
    table = pd.DataFrame(areas).assign(attempt=1)
    every = Areas.of(table)
    texts = texts_of(every)
    looks = looks | on_lines(looks, every, texts)
    return Visits(looks, every[is_chosen(table, level)], texts, 0, every[every.kind == "character"], gaze)


def measured(*given, **options):
    visits = visits_of(*given, **options)
    return pd.DataFrame(visits.measures, visits.listed.area)


def by_definition(path, durations, word):
    """`path` has each fixation's word."""
    runs = [[time for _, time in run] for on, run in groupby(zip(path, durations), lambda pair: pair[0]) if on == word]
    found = {"fixation_count": path.count(word), "dwell": sum(map(sum, runs)), "visit_count": len(runs)}
    found |= {
        "second_pass": sum(runs[1]) if runs[1:] else 0,
        "regressions_in": sum(a > b == word for a, b in pairwise(path)),
        "regressions_out": sum(word == a > b for a, b in pairwise(path)),
        "transitions_in": sum(a != b == word for a, b in pairwise(path)),
        "skipped": not runs or max(path[: path.index(word) + 1]) > word,
    }
    if not runs:
        return found | dict.fromkeys(["first_fixation", "gaze_duration", "go_past", "regressed"], np.nan)
    first = path.index(word)
    stop = next((place for place in range(first, len(path)) if path[place] > word), len(path))
    return found | {
        "first_fixation": runs[0][0],
        "single_fixation": np.nan if runs[0][1:] else runs[0][0],
        "gaze_duration": sum(runs[0]),
        "refixations": len(runs[0]) - 1,
        "go_past": sum(durations[first:stop]),
        "selective_go_past": sum(durations[place] for place in range(first, stop) if path[place] == word),
        "regressed": any(word == a > b for a, b in pairwise(path[first:stop])),
        "time_to_first_fixation": sum(durations[:first]) + 20 * (first + 1),
    }


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("seed", range(8))
def test_measures_follow_their_definitions_over_lines_in_either_direction(seed, direction):
    rng = np.random.default_rng(seed)
    path = np.clip(rng.choice([-3, -1, 0, 1, 1, 2], 4 * seed).cumsum() + np.arange(4 * seed) // 3, 0, 11)
    durations, share = rng.integers(60, 400, len(path)).tolist(), rng.uniform(0.1, 0.9, len(path))
    looks = fixations(2 * direction * (path % 4 + share), -2 * (path // 4), durations)
    areas = Areas.of(pd.DataFrame(words(12, 4, direction)))
    found = Visits(looks | {"line_y": looks["y"]}, areas, texts_of(areas), -20).measures  # A saccade comes first.
    for word in range(12):
        expected = by_definition(path.tolist(), durations, word)
        expected |= {"landing_position": share[path == word][0]} if word in path else {}
        assert {name: found[name][word] for name in expected} == pytest.approx(
            {k: float(v) for k, v in expected.items()}, nan_ok=True
        )


def test_a_region_is_passed_by_the_words_around_it():
    region = Area("target", "w3 w4", "region", "rectangle", 4, 8, 1, -1, line=0, source="text")
    looks = fixations([1, 5, 7, 3, 7, 9, 5], duration=[100, 110, 120, 130, 140, 150, 160])
    target = measured([*words(6), region], looks, "region").loc["target"]
    names = ["gaze_duration", "go_past", "selective_go_past", "second_pass", "regressed", "regressions_in", "skipped"]
    assert target[names].tolist() == [230, 500, 370, 140, 1, 1, 0]
    assert measured([*words(6), region], fixations([1, 9, 5]), "region").skipped["target"] == 1


def test_the_letter_landed_on_counts_from_the_first_and_its_space_is_0():
    letters = [
        Area(str(n), each, "character", "rectangle", n / 2, n / 2 + 0.5, 1, -1, source="text")
        for n, each in enumerate(" the cat")
    ]
    assert measured([*words(2), *letters], fixations([0.2, 3.2])).landing_character.tolist() == [0, 2]


def test_a_fixation_counts_for_each_area_only_while_it_is_shown():
    cross = Area("cross", "", "stimulus", "rectangle", 4.5, 5.5, 0.5, -0.5, end=700)
    visits = visits_of([cross, *words(4, start=700)], fixations([5, 1, 3], duration=[900, 200, 200]))
    table = pd.DataFrame(visits.measures, visits.listed.area)
    assert table.dwell.tolist() == [700, 200, 200, 200, 0]
    assert table.time_to_first_fixation["1"] == 220
    # The eye was on the third word when the text came, which is not to have read past the first two.
    assert table.skipped.tolist() == [0, 0, 0, 0, 1]
    assert visits.areas.area[visits.row_of_fixations()].tolist() == ["cross", "1", "2"]
    assert visits.transitions[2].sum() == 2


def test_an_area_keeps_the_fixations_on_a_smaller_one_within_it():
    zone, dot = (
        Area("zone", "", "stimulus", "rectangle", 0, 4, 2, -2),
        Area("dot", "", "stimulus", "ellipse", 0.5, 1.5, 0.5, -0.5),
    )
    visits = visits_of([zone, dot, *words(3)], fixations([1, 3, 1, 5, 3], [0, 1.5, 0, 0, 0]))
    table = pd.DataFrame(visits.measures, visits.listed.area)
    assert table.dwell.to_dict() == {"zone": 400, "dot": 200, "1": 200, "2": 100, "3": 100}
    assert table.gaze_duration["zone"] == 300
    assert visits.areas.area[visits.row_of_fixations()].tolist() == ["dot", "zone", "dot", "3", "2"]


def test_a_lone_word_goes_by_its_stimuluss_name():
    whole = Area("letters.3", "", "stimulus", "rectangle", 0, 2, 1, -1, source="letters")
    assert measured([whole, words(1)[0]._replace(source="letters.3")], fixations([1])).dwell.to_dict() == {
        "letters.3": 100
    }


def test_pursuit_stays_in_an_area_that_moves():
    time = np.arange(1000.0)
    path = 5 * np.exp(2j * np.pi * time / 1000)
    dot = [
        Area("dot", "", "stimulus", "ellipse", at.real - 1, at.real + 1, at.imag + 1, at.imag - 1, 10 * n, 10 * n + 10)
        for n, at in enumerate(path[::10])
    ]
    table = measured(dot, fixations([0], duration=1000, kind="pursuit"), gaze=Gaze(1, time, path.real, path.imag))
    assert table.loc["dot", ["dwell", "fixation_count", "visit_count"]].tolist() == [1000, 1, 1]


def test_drifting_fixations_stay_on_their_line_but_a_picture_keeps_its_own():
    picture = Area("map", "", "stimulus", "rectangle", 0, 8, -3.5, -8)
    x = [1, 5, 9, 13, 17, 1, 5, 9, 13, 17, 4, 40]
    y = [0, -0.3, -0.6, -0.9, -1.2, -2, -2.3, -2.6, -2.9, -3.2, -4.5, 0]
    visits = visits_of([*words(18, 9), picture], fixations(x, y))
    assert visits.fixations["line_y"].tolist() == pytest.approx([0] * 5 + [-2] * 5 + [np.nan] * 2, nan_ok=True)
    assert visits.row_of_fixations().tolist() == [0, 2, 4, 6, 8, 9, 11, 13, 15, 17, 18, -1]


def test_the_way_to_a_passages_first_line_skips_nothing():
    areas = Areas.of(pd.DataFrame(words(6, 3)))
    looks = fixations([3, 1, 3, 5, 1, 5], [-2, 0, 0, 0, -2, -2])
    assert Visits(looks | {"line_y": looks["y"]}, areas, texts_of(areas), 0).measures["skipped"].tolist() == [0] * 6


def test_each_page_of_timed_words_is_read_on_its_own():
    second = [each._replace(area=f"b{each.area}") for each in words(3, start=350)]
    table = measured([*words(3, end=350), *second], fixations([1, 3, 5, 1, 3, 5]))
    assert table.skipped.tolist() == [0] * 6
    assert table.regressions_out.sum() == 0


def test_cleaning_merges_first_and_then_drops():
    looks = fixations([1, 1.3, 5, 9, 9.2, 14], duration=[200, 50, 60, 70, 200, 900])
    assert cleaned(looks, Choices())["duration"].tolist() == [200, 50, 60, 70, 200, 900]
    clean = cleaned(looks, Choices(merge=80, shortest=80, longest=800))
    assert [clean[name].tolist() for name in ("x", "duration", "start")] == [[1, 9.2], [250, 270], [0, 370]]


@pytest.mark.parametrize("unrolled", [False, True])
def test_real_passages_give_what_eyekit_gives(real_data, unrolled):
    pytest.importorskip("eyekit")
    trials = word_measures.passages(real_data, unrolled=unrolled)[::4]
    ours, theirs = word_measures.ours(trials)().fillna(0), word_measures.eyekits(trials)().fillna(0)
    by_order = ["go_past", "regressions_in"]  # eyekit takes "later" as "to the right", which holds on one line only.
    for name in theirs.columns.difference(by_order):
        assert ours[name].tolist() == pytest.approx(theirs[name].tolist(), abs=1e-3), name
    if unrolled:
        assert ours.go_past.tolist() == theirs.go_past.tolist()
        # It does not count the regression that first enters a skipped word.
        more = ours.regressions_in - theirs.regressions_in
        assert set(more[ours.skipped == 0]) == {0}
        assert set(more) == {0, 1}


def test_real_passages_are_measured_on_the_lines_that_people_gave_them(real_data):
    text, gaze = (pd.read_csv(real_data / "reading" / "lines" / f"{name}.csv") for name in ("words", "fixations"))
    shares = []
    for _, own in gaze.groupby("trial"):
        page = text[text.passage == own.passage.iloc[0]].itertuples()
        areas = [Area(str(n), "", "word", "rectangle", w.left, w.right, w.top, w.bottom) for n, w in enumerate(page)]
        lines = visits_of(areas, fixations(own.x, own.y)).fixations["line"]
        shares.append((lines == own.line)[own.line >= 0].mean())
    assert np.mean(shares) >= 0.985 and min(shares) >= 0.85
