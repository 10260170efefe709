"""On recordings that are written here sample by sample, so that each answer is known."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

from oculab.analysis import DataError, analyse_study, time_course
from oculab.analysis.measures.courses.course import Course
from oculab.analysis.measures.courses.samples import Eye, PupilScale, Samples
from oculab.analysis.measures.courses.signals import SIGNALS
from oculab.runner import import_recordings
from oculab.runner.cli import app

DISTANCE = 69 * 1000 / 40  # pixels
RIG = {
    "screen": {"resolution": [1000, 800], "width": "40 cm", "height": "32 cm", "distance": "69 cm", "refresh": "60 Hz"},
    "tracker": {"kind": "mouse"},
}
AREAS = ["!V IAREA RECTANGLE 1 700 300 900 500 target", "!V IAREA RECTANGLE 2 100 300 300 500 rival"]


def write(path, trials, *, pause=0, step=4, measure="AREA"):
    """Trials of 2 s, with CUE after 500 ms. Each has its variables, and each eye's x and pupil by the time."""
    lines = ["MSG 1 GAZE_COORDS 0 0 999 799"]
    for number, (variables, *eyes) in enumerate(trials):
        start, time = 1000 + number * (2000 + pause), np.arange(-500, 1500, step)
        names = " ".join(["LEFT", "RIGHT"][: len(eyes)])
        lines.append(f"MSG {start} TRIALID {number}")
        if pause or not number:
            lines += [f"START {start} {names}", f"PUPIL {measure}", f"SAMPLES GAZE {names} RATE {1000 / step}"]
        lines += [f"MSG {start} {text}" for text in AREAS[: variables.get("areas", 2)]]
        lines += [f"MSG {start + 500} CUE"] * variables.get("cued", True)
        columns = []
        for x, pupil in (np.broadcast_arrays(*eye(time), time)[:2] for eye in eyes):
            pixels = 499.5 + np.tan(np.radians(x)) * DISTANCE
            columns.append([f"{x:.3f} 399.5 {size:.2f}" if size > 0 else ". . 0.0" for x, size in zip(pixels, pupil)])
        lines += [f"{start + 500 + t} {' '.join(cells)} ..." for t, *cells in zip(time, *columns)]
        lines += [f"MSG {start + 1999} TRIAL_VAR {name} {value}" for name, value in variables.items()]
        if pause or number == len(trials) - 1:
            lines.append(f"END {start + 1999}")
    path.write_text("\n".join(lines) + "\n")
    return path


def imported(folder, rig=RIG, **options):
    (folder / "rig.yaml").write_text(json.dumps(rig))
    import_recordings(folder, folder / "study", rig=folder / "rig.yaml", **options)
    return folder / "study"


def study_of(folder, trials, rig=RIG, **options):
    write(folder / "p1.asc", trials, **options)
    return imported(folder, rig)


def ramp(level):
    return lambda time: (0, level + time / 100)


def test_bins_baselines_and_a_window_that_reaches_into_the_next_trial(tmp_path):
    study = study_of(tmp_path, [({"value": 7}, ramp(1000 + 20 * number)) for number in range(3)])
    with pytest.warns(UserWarning, match=r"beyond what was recorded in 1 of 3 trials \(p1 session 1 attempt 3\)"):
        course = time_course(study, "pupil", align="CUE", window=(0, 2200), bin=500, baseline=(-200, 0))
    first, last = (course[course.attempt == attempt] for attempt in (1, 3))
    assert list(first.time) == [250, 750, 1250, 1750, 2100]
    assert list(first.value) == pytest.approx((first.time + 100) / 100, abs=0.01)
    assert list(last.value.isna()) == [False, False, False, True, True]
    assert set(course.recorded_value) == {7}
    fine = time_course(study, "pupil", align="CUE", window=(0, 20), bin=1)
    assert list(fine.value[:20]) == pytest.approx(1000 + np.arange(20) / 100, abs=0.04)


def test_a_pause_is_missing_and_what_follows_it_is_not(tmp_path):
    study = study_of(tmp_path, [({}, ramp(1000)), ({}, ramp(2000))], pause=200)
    with pytest.warns(UserWarning, match="beyond what was recorded in 2 of 2 trials"):
        values = time_course(study, "pupil", align="CUE", window=(1400, 1800), bin=100).value
    assert list(values[:4]) == pytest.approx([1014.5, np.nan, np.nan, 1995.5], abs=0.1, nan_ok=True)


def test_trials_that_cannot_be_used_keep_their_rows_and_are_counted(tmp_path):
    lost, late = (lambda time: (0, 1000 * (time < 200))), (lambda time: (0, 1000 * (time > 0)))
    study = study_of(tmp_path, [({}, ramp(1000)), ({"cued": False}, ramp(1000)), ({}, lost), ({}, late)], pause=100)
    asked = {"align": "CUE", "window": (0, 1000), "bin": 500, "baseline": (-200, 0)}
    with pytest.warns(UserWarning, match=r"1 of 4 trials \(p1 session 1 attempt 2\), as 'CUE' never comes") as said:
        course = time_course(study, "pupil", **asked)
    assert "attempt 3), as over 50% of the window is lost" in str(said[0].message)
    assert list(course.groupby("attempt").value.count()) == [2, 0, 0, 0]
    assert course.excluded.iloc[-1] == "most of the baseline is lost"
    with pytest.raises(DataError, match=r"attempt 1.*'CEU' never comes. Did you mean 'CUE'"):
        time_course(study, "pupil", **asked | {"align": "CEU"})
    with pytest.raises(DataError, match="artificial_pupil"):
        time_course(study, "pupil_mm", **asked)


@pytest.mark.parametrize(("measure", "size"), [("area", 900), ("diameter", 600)])
def test_millimetres_and_the_gaze_artefact(tmp_path, measure, size):
    shown = np.cos(np.radians(12)) ** (1 if measure == "area" else 0.5)
    rig = RIG | {"tracker": RIG["tracker"] | {"pupil": measure, "artificial_pupil": {"diameter": "4 mm", "size": 400}}}
    study = study_of(tmp_path, [({}, lambda _: (12, size * shown))], rig, measure=measure.upper())
    course = time_course(study, "pupil_mm", window=(0, 1000), bin=1000, camera=(0, 0))
    assert (course.value[0], course.gaze_x[0]) == pytest.approx((6, 12), abs=0.002)


def test_two_eyes_are_repaired_apart_and_averaged(tmp_path):
    study = study_of(tmp_path, [({}, lambda time: (0, 1000 * (abs(time - 500) > 600)), lambda _: (0, 1400))])
    asked = {"align": "CUE", "window": (-400, 1400), "bin": 100}
    assert list(time_course(study, "pupil", eye="both", **asked).value) == pytest.approx([1200] * 18)
    assert list(time_course(study, "pupil", eye="right", **asked).value) == pytest.approx([1400] * 18)


def test_position_velocity_and_microsaccades(tmp_path):
    def eye(side):
        noise = np.random.default_rng(0).normal(0, 0.004, 1000)
        return lambda time: (
            side * (0.5 * np.clip((time - 310) / 16, 0, 1) + np.maximum(time - 1000, 0) / 500) + noise,
            900,
        )

    trials = [
        ({"side": side, "word": word, "code": side + 2}, eye(side)) for side, word in ((1, "right"), (-1, "left"))
    ]
    study = study_of(tmp_path, trials, pause=100, step=2)

    def values(signal, end=800, **options):
        return list(time_course(study, signal, align="CUE", window=(end - 800, end), bin=400, **options).value)

    assert values("microsaccade_rate") == pytest.approx([2.5, 0, 2.5, 0])
    assert values("microsaccade_direction") == pytest.approx([2.5, 0, -2.5, 0])
    assert values("microsaccade_direction", toward="side") == pytest.approx([2.5, 0, 2.5, 0])
    with pytest.raises(DataError, match="code looks like a code"):
        values("position", toward="code")
    assert values("x")[1::2] == pytest.approx([0.5, -0.5], abs=0.01)
    assert values("position", toward="word")[1::2] == pytest.approx([0.5, 0.5], abs=0.01)
    assert values("velocity", 1450, toward="left")[1::2] == pytest.approx([-2, 2], abs=0.05)
    assert values("velocity", toward="side")[0] == pytest.approx(1.25, abs=0.05)
    assert values("smooth_velocity", toward="side")[0] == pytest.approx(0, abs=0.3)


def test_looks_leave_out_blinks_and_trials_without_the_area(tmp_path):
    def eye(time):
        return np.where(time < 300, -10, 10), 900 * (abs(time - 700) > 50)

    study = study_of(tmp_path, [({"goal": "rival"}, eye), ({"goal": "target", "areas": 1}, eye)], pause=100)
    asked = {"align": "CUE", "window": (0, 1000), "bin": 500}
    with pytest.warns(UserWarning, match="attempt 2.*has no area 'rival'"):
        course = time_course(study, "looks", areas=["target", "rival"], **asked)
    assert list(course.value) == pytest.approx([0.4, 1, 0.6, 0, 0.4, 1, np.nan, np.nan], nan_ok=True)
    assert course.loss[1] == pytest.approx(0.2, abs=0.02)
    assert list(time_course(study, "looks", areas=["goal"], **asked).value) == pytest.approx([0.6, 0, 0.4, 1])


@pytest.mark.parametrize("seed", range(8))
def test_every_signal_takes_scraps_of_recording_and_measures_nothing_that_is_lost(seed):
    rng, count = np.random.default_rng(seed), [1, 2, 5, 40, 300, 300, 900, 900][seed]
    time = np.cumsum(np.where(rng.random(count) < 0.02, 30.0, 2.0))
    lost = np.repeat(rng.random(count) < seed / 7, rng.integers(1, 30, count))[:count]
    eyes = [Eye(*np.where(lost, np.nan, rng.normal([[0], [0], [900]], 0.01, (3, count)))) for _ in range(seed % 2 + 1)]
    for name, signal in SIGNALS.items():
        traces = signal.traces(
            Samples(time, 2.0, eyes, PupilScale("area", (4, 400))), Course(signal=name, window=(0, 50))
        )
        assert not traces.is_measured[lost].any() and not np.isinf(traces.values).any(), name


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"signal": "pupli"}, "Did you mean 'pupil'"),
        ({"window": (500, 0)}, "window: expected two rising times"),
        ({"window": (-0.2, 2.5)}, "shorter than one bin"),
        ({"window": (0, 1e9)}, "over 20,000 bins"),
        ({"bin": 0}, "bin: expected a time above 0"),
        ({"baselin": (0, 1)}, "Did you mean 'baseline'"),
        ({"areas": ["a"]}, "`areas` belongs to the signal looks"),
    ],
)
def test_mistakes_are_named(keys, message):
    with pytest.raises(DataError, match=message):
        time_course("study", **{"signal": "pupil", "window": (0, 1000)} | keys)


def test_the_report_of_an_import_states_what_is_and_is_not_there(tmp_path):
    def eye(person, kind, side):
        wander = np.cumsum(np.random.default_rng([person, kind == "odd"]).normal(0, 0.3, 500))
        effect = 60 * (kind == "odd") + (person - 3) * (side == "a")
        return lambda time: (
            10 * (time > 300 + 20 * person),
            1000 + wander + effect * np.exp(-(((time - 800) / 300) ** 2)),
        )

    for person in range(7):
        trials = [({"kind": kind, "side": side}, eye(person, kind, side)) for kind in ("even", "odd") for side in "ab"]
        write(tmp_path / f"p{person}.asc", trials, pause=100)
    span = {"align": "CUE", "window": ["-0.2 s", "1400 ms"], "bin": "50 ms"}
    courses = {
        "dilation": span | {"signal": "pupil", "baseline": [-200, 0], "means": {"peak": [750, 850]}},
        "looks": span | {"signal": "looks", "areas": ["target", "rival"], "factors": [], "means": {"late": [600, 900]}},
    }
    (tmp_path / "mapping.yaml").write_text(
        json.dumps({"analysis": {"measures": [], "displays": 0, "time_courses": courses}})
    )
    imported(tmp_path, mapping=tmp_path / "mapping.yaml")
    page = analyse_study(tmp_path / "study", out := tmp_path / "out", jobs=1).report.read_text()
    assert "The pupil size depends on kind (cluster permutation test, 7 participants, p = 0.016)" in page
    assert "where odd - even is positive" in page and "do not show when an effect begins" in page
    assert "no evidence that the pupil size depends on side" in page
    assert "Looks to the areas target and rival differ" in page
    assert re.search(r"compared between the levels of \W?kind\W? and \W?side\W?, and between areas, by cluster", page)
    tests = pd.read_csv(out / "tests.csv").set_index(["measure", "factor"])
    assert tests.estimate["peak", "kind"] == pytest.approx(60, abs=5)
    assert set(pd.read_csv(out / "measures.csv").late_target) == {1}
    curve = pd.read_csv(out / "dilation_course.csv").query("kind == 'odd' and side == 'a' and time == 825")
    own = pd.read_csv(out / "dilation_trials.csv").query("kind == 'odd' and side == 'a'")["825"]
    assert [*curve.low, *curve.high] == pytest.approx(stats.ttest_1samp(own, 0).confidence_interval())

    never = "time_courses={late: {signal: pupil, align: TONE, window: [0 s, 1 s]}}"
    result = CliRunner().invoke(
        app, ["analyse", str(tmp_path / "study" / "sub-p0_ses-1"), "--out", str(out), "--set", never]
    )
    assert result.exit_code == 1 and "p0 session 1 attempt 1" in result.output and "'TONE' never comes" in result.output


@pytest.mark.stress
def test_groups_are_compared_and_a_lost_condition_is_said(tmp_path):
    for person in range(8):
        group, size = "ab"[person % 2], 1000 + 100 * (person % 2) + person
        trials = [({"group": group, "kind": "seen"}, ramp(size)), ({"group": group, "kind": "shut"}, lambda _: (0, 0))]
        write(tmp_path / f"p{person}.asc", trials, pause=100)
    course = {"signal": "pupil", "window": [0, 1000], "bin": 250, "factors": ["group", "kind"]}
    options = {"time_courses": {"size": course}, "measures": [], "displays": 0}
    page = analyse_study(imported(tmp_path), tmp_path / "out", options=options, jobs=1).report.read_text()
    assert "depends on group (cluster permutation test, 8 participants, p = 0.029)" in page
    assert "where b - a is positive" in page and "every trial with group = a, kind = shut is left out" in page
