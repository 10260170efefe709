"""From gaze to the report."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from oculab.analysis.models.uncertainty import contour, roc
from oculab.analysis.models.uncertainty.accuracy import difficulty
from oculab.analysis.models.uncertainty.bias import centroid_weight
from oculab.analysis.models.uncertainty.claims import Person, group_tests
from oculab.analysis.models.uncertainty.predictors import CENTROID, MAPPED, SWEEP
from oculab.analysis.models.uncertainty.scoring import SmartRandom, Viewing, score_viewings
from oculab.analysis.models.uncertainty.sessions import fixations_between
from oculab.analysis.models.uncertainty.silhouettes import random_shape
from oculab.analysis.models.uncertainty.spec import Uncertainty
from oculab.analysis.models.uncertainty.strategies import Shape, predicted_fixations
from oculab.analysis.models.uncertainty.summary import estimate
from oculab.analysis.models.uncertainty.viewer import Viewer
from oculab.analysis.report import Report
from oculab.analysis.sessions.arrangement import Arrangement, Placement
from oculab.analysis.sessions.reader import Gaze, load_session
from oculab.analysis.sessions.writer import RunWriter, create_session
from oculab.runner import load_paradigm
from oculab.runner.describing.description import describe

MARKER = (10.0, 0.0)
PATH = [MARKER, (1, 0), (-3, 2), (2, -3), (0, 4)]


@pytest.fixture(scope="module")
def outlines():
    rng = np.random.default_rng(0)
    return [random_shape(rng) for _ in range(30)]


def scored(outline, path, dwells=None, marker=MARKER):
    viewing = Viewing(outline, np.array(marker), np.array(path, float), np.array(dwells or [250] * len(path)))
    return score_viewings({1: viewing}, np.random.default_rng(0))


def local_scores(tables):
    return tables["scores"].query("strategy == 'local'").fixated.tolist()


@pytest.mark.parametrize(
    ("viewer", "expected"),
    [
        (Viewer("global", adherence=0.9), "global"),
        (Viewer("local", adherence=0.9), "local"),
        (Viewer("saliency", adherence=0.9), "saliency"),
        (Viewer("local", centroid_weight=0.4), "local + centroid"),
        (Viewer("random"), "none"),
    ],
)
def test_the_viewers_strategy_is_picked_out(outlines, viewer, expected):
    rng = np.random.default_rng(1)
    paths = [[MARKER, *islice(viewer.scan(rng, Shape(outline), MARKER), 4)] for outline in outlines]
    viewings = {
        trial: Viewing(outline, np.array(MARKER), np.array(path), np.full(5, 250))
        for trial, (outline, path) in enumerate(zip(outlines, paths))
    }
    tables = score_viewings(viewings, rng)
    person = estimate(tables["fixations"], tables["scores"], tables["errors"], rng)
    assert person.verdict.strategy == expected
    if expected != "none":
        assert min(person.errors, key=lambda strategy: person.errors[strategy][0]) == expected
    if viewer.strategy == "local":
        assert person.weight[0] == pytest.approx(viewer.centroid_weight, abs=0.03)


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        (PATH, ""),
        ([], "did not start at the marker"),
        (PATH[1:], "did not start at the marker"),
        (PATH[:1], "did not leave the marker"),
        (PATH[:2], "no fixation after the first on the shape"),
        ([MARKER, (8, 0), *PATH[1:]], "second fixation not near the shape"),
    ],
)
def test_a_trial_must_run_from_the_marker_to_the_shape(outlines, path, reason):
    tables = scored(outlines[0], path)
    assert tables["viewings"].excluded.tolist() == [reason]
    assert tables["scores"].fixation.unique().tolist() == ([] if reason else [2, 3, 4])


def test_a_fixation_is_scored_from_50_ms_and_informs_the_map_above_100_ms(outlines):
    outline = outlines[0]
    found = Shape(outline).seen_from(MARKER).after(PATH[1])
    first = found.map("local").peak()
    path = [*PATH[:2], first, first + 0.1]
    informed = float(found.after(first).map("local").score(path[3]))
    assert informed < 0.9
    assert local_scores(scored(outline, path, [300, 200, 101, 200])) == pytest.approx([1, informed])
    assert local_scores(scored(outline, path, [300, 200, 100, 200])) == [1, 1]
    assert local_scores(scored(outline, path, [300, 200, 50, 200])) == [1, 1]
    assert local_scores(scored(outline, path, [300, 200, 49, 200])) == [1]


@pytest.mark.parametrize("turn", [[(-1, 0), (0, 1)], [(0, 1), (1, 0)], [(0, -1), (1, 0)]])
def test_a_mirrored_and_shifted_trial_gives_the_same_tables(outlines, turn):
    def moved(points):
        return np.array(points) @ turn + (4.5, 0)

    right, left = scored(outlines[0], PATH), scored(moved(outlines[0]), moved(PATH), marker=moved(MARKER))
    for name in right:
        pd.testing.assert_frame_equal(right[name], left[name], atol=1e-6)


def test_fixation_error_amplitude_and_outside(outlines):
    predicted = predicted_fixations(Shape(outlines[0]).seen_from(MARKER), "global")
    tables = scored(outlines[0], [MARKER, (0, 0), predicted[4], predicted[0] + (0.03, 0.04), (6, 8)])
    assert tables["errors"].query("strategy == 'global'").error.tolist()[:2] == pytest.approx([0, 0.05])
    fixations = tables["fixations"]
    assert fixations.role.tolist() == ["preview", "localising", "exploring", "exploring", "exploring"]
    assert fixations.amplitude[1:3].tolist() == pytest.approx([10, np.hypot(*predicted[4])])
    assert fixations.outside[[1, 4]].tolist() == [False, True]


def test_smart_random_draws_from_every_other_trial_and_never_its_own():
    baseline = SmartRandom([np.full((count, 2), trial) for trial, count in enumerate([2, 0, 3, 1])], np.ones(4))
    for trial in range(4):
        drawn = baseline.draw(np.random.default_rng(0), np.full(200, trial))
        assert set(drawn[:, 0]) == {0, 2, 3} - {trial}
    two_sizes = SmartRandom([np.ones((1, 2)), np.ones((1, 2))], np.array([6.0, 12.0]))
    assert two_sizes.draw(np.random.default_rng(0), np.arange(2)).tolist() == [[0.5, 0.5], [2, 2]]


@given(st.integers(0, 2**32 - 1), st.integers(1, 40))
def test_areas_match_scikit_learn_in_the_data_and_in_resamples(seed, count):
    rng = np.random.default_rng(seed)
    hits, alarms = rng.integers(0, 6, (2, count)) / 5
    trials = rng.integers(8, size=count)
    times = roc.resamples(rng, trials, 2)
    labels, values = np.repeat([1, 0], count), np.concatenate([hits, alarms])
    expected = [roc_auc_score(labels, values, sample_weight=np.tile(column, 2)) for column in times.T]
    np.testing.assert_allclose(roc.roc_area(hits, alarms, times), expected)
    assert np.trapezoid(*roc.roc_curve(hits, alarms)[::-1]) == pytest.approx(expected[0])
    by_trial = pd.DataFrame(times).groupby(trials)
    assert (by_trial.nunique() == 1).all(axis=None)
    assert (by_trial.first().sum() == len(set(trials))).all()


def test_the_contour_area_is_the_chance_that_the_aimed_point_scores_higher():
    rng = np.random.default_rng(0)
    aimed, habitual = rng.dirichlet(np.ones(contour.POINTS), (2, 5))
    ranks = rng.integers(9, size=aimed.shape)
    expected = [
        one @ ((np.sign(row[:, None] - row) + 1) / 2) @ other for one, other, row in zip(aimed, habitual, ranks)
    ]
    np.testing.assert_allclose(contour.Choices(aimed, habitual, None).areas(ranks), expected)


def made_up(seed=0, contour=(0.5, 0.5, 0.5), smart=0.6, swept=0.6, weight=0.25):
    """A person with these areas for the three maps, and standard errors of 0.01."""
    rng = np.random.default_rng(seed)

    def estimate(value):
        return value + 0.001 * rng.normal() + np.append(0, rng.normal(0, 0.01, 1000))

    maps = [(strategy, 0.0) for strategy in MAPPED]
    blind = {key: estimate(smart) for key in maps} | {key: estimate(swept) for key in SWEEP}
    return Person({"smart_random": blind, "contour": dict(zip(maps, map(estimate, contour)))}, {}, estimate(weight))


@pytest.mark.parametrize(
    ("person", "strategy", "rivals", "claims"),
    [
        ({"swept": 0.7, "contour": (0.47, 0.49, 0.47)}, "none", [], []),
        ({"contour": (0.45, 0.6, 0.45), "smart": 0.49, "swept": 0.49}, "none", [], []),
        ({"contour": (0.6, 0.49, 0.49), "swept": 0.7}, "global", [], ["global against chance", "local - global"]),
        ({"contour": (0.59, 0.6, 0.4), "swept": 0.7, "weight": 0.04}, "local", ["global"], None),
        ({"contour": (0.4, 0.6, 0.4), "smart": 0.49, "swept": 0.7}, CENTROID, [], None),
    ],
)
def test_a_claim_needs_each_of_its_premises(person, strategy, rivals, claims):
    verdict = made_up(**person).verdict
    assert (verdict.strategy, verdict.rivals) == (strategy, rivals)
    found = [test["test"] for test in group_tests([made_up(seed, **person) for seed in range(6)]) if test["p"] < 0.05]
    assert (f"{CENTROID} - local" in found) == (strategy == CENTROID)
    assert claims in (None, found)


def test_the_trend_over_levels_is_the_correlations_score_test():
    rng = np.random.default_rng(0)
    step = np.tile(np.arange(1, 6), 100)
    correct = (rng.random(500) < 0.6 + 0.04 * step).astype(float)
    row = difficulty(pd.DataFrame({"participant": "a", "step": step, "correct": correct})).iloc[0]
    assert row.slope == pytest.approx(100 * np.polyfit(step, correct, 1)[0])
    assert row.p == pytest.approx(stats.chi2.sf(499 * np.corrcoef(step, correct)[0, 1] ** 2, 1))
    assert row.p_above_chance == pytest.approx(stats.binomtest(int(correct.sum()), 500, alternative="greater").pvalue)


@pytest.mark.parametrize("aims_at_the_edge", [False, True])
def test_the_fitted_weight_survives_many_unguided_fixations(aims_at_the_edge):
    rng = np.random.default_rng(0)
    angles, centroids = rng.uniform(0, 2 * np.pi, 1500), rng.normal(0, 0.5, (1500, 2))
    peaks = 4 * np.column_stack([np.cos(angles), np.sin(angles)])
    edges = 0.9 * peaks + rng.normal(0, 0.4, (1500, 2))
    fixations = rng.normal(0.3 * centroids + 0.7 * (edges if aims_at_the_edge else peaks), 0.5)
    fixations[500:] = rng.normal(0, 2.5, (1000, 2))
    value, low, high = roc.interval(
        centroid_weight(fixations, peaks, edges, centroids, roc.resamples(rng, range(1500)))
    )
    assert low < 0.3 < high
    assert value == pytest.approx(0.3, abs=0.02)
    assert high - low < 0.05


def test_a_blink_does_not_split_a_fixation_and_lost_gaze_has_none():
    time = np.arange(900.0)
    x = np.select([time < 200, time < 300, time < 500], [0, np.nan, 0.2], 5)
    places, dwells = fixations_between(Gaze(1, time, x, x * 0), 0, 900)
    np.testing.assert_allclose(places, [(0.1, 0), (5, 0)], atol=0.01)
    np.testing.assert_allclose(dwells, 400, atol=20)
    for start, end in [(210, 290), (1000, 2000)]:
        assert [part.shape for part in fixations_between(Gaze(1, time, x, x), start, end)] == [(0, 2), (0,)]


def recorded(folder, outlines, valid=True, marker=5.5, end=1600):
    """A session in which the eye holds the marker for 500 ms, and each place of PATH for 250 ms after it."""
    description = describe(load_paradigm("shape-learning")).model_dump()
    create_session(
        folder, {"participant": folder.name, "session": 1, "source": "simulated", "description": description}
    )
    writer, time = RunWriter(folder, durable=False), np.arange(2000.0)
    states = [("preview", 100, 400, None, 3), ("study", 400, end, None, 1), ("test", end, 2000, None, 1)]
    for attempt, outline in enumerate(outlines, start=1):
        side = (-1) ** attempt
        place = np.array([*PATH, (9, 9)], float)[np.clip((time - 350) // 250, 0, 5).astype(int)]
        row = {"participant": folder.name, "session": 1, "attempt": attempt, "valid": valid, "practice": False}
        row |= {"failure": None, "studied": writer.store_asset(outline * (side, 1))}
        row |= {"level": 1 + attempt % 5, "correct": attempt % 4 > 0}
        samples = np.column_stack([time, side * (place[:, 0] - 4.5), place[:, 1], time * 0, time])
        shape = Placement("shape", -4.5 * side, 0, *np.ptp(outline, axis=0), 0, "rectangle", "")
        stimuli = [shape, Placement("marker", marker * side, 0, 0.25, 0.25, 0, "ellipse", "fixation")]
        writer.commit_attempt(row, {"samples": samples, "states": states} | Arrangement.of(stimuli, []).streams())
    writer.close()
    return load_session(folder)


def reported(*sessions):
    measured, report = [Uncertainty().measure(session) for session in sessions], Report("Shapes")
    tables = {name: pd.concat([own[name] for own in measured], ignore_index=True) for name in measured[0]}
    Uncertainty().summarise(tables, report, None)
    return report, " ".join(part["text"] for part in report.parts if part["kind"] == "notice")


def test_a_report_from_recorded_gaze(tmp_path, outlines):
    report, notices = reported(recorded(tmp_path / "a", outlines[:12]), recorded(tmp_path / "b", outlines[:1]))
    person = report.tables["participants"].iloc[0]
    assert (person.trials, person.excluded, person.percent_correct) == (12, 0, 75)
    assert person.exploring_fixations == 3
    assert person.amplitude == pytest.approx(np.mean(np.sqrt([20, 50, 53])))
    assert person.dwell == pytest.approx(240, abs=2)  # The 10 ms window hides 5 ms at each end.
    np.testing.assert_allclose(report.tables["fixations"][["x", "y"]][:10], PATH * 2, atol=1e-9)
    assert report.tables["strategy"].participant.tolist() == ["a"]
    assert "No strategy is tested for participant b" in notices
    assert len(report.tables["centroid_sweep"]) == 13
    assert "ROC curve" in (methods := Uncertainty().statistics(report.tables)) and "areas were tested" not in methods
    assert report.save(tmp_path / "out").is_file()


@pytest.mark.parametrize(
    ("count", "changes", "statement"),
    [
        (0, {}, "there is no valid trial"),
        (2, {"valid": False}, "there is no valid trial"),
        (2, {"marker": 0}, "no trial ran from the marker to the shape"),
        (2, {"end": 800}, "0 trials with exploring fixations"),
        (2, {}, "2 trials with exploring fixations, and 10 are needed"),
    ],
)
def test_too_little_data_is_stated(tmp_path, outlines, count, changes, statement):
    report, notices = reported(recorded(tmp_path / "a", outlines[:count], **changes))
    assert statement in notices
    assert "strategy" not in report.tables and "ROC" not in Uncertainty().statistics(report.tables)


def test_an_option_reaches_the_detector(tmp_path, outlines):
    session = recorded(tmp_path / "a", outlines[:1])
    assert len(Uncertainty().measure(session)["fixations"]) == 5
    assert len(Uncertainty(merge_distance=6).measure(session)["fixations"]) < 5
