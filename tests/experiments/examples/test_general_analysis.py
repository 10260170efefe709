from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from publishing import edit_lines, imported, run
from scipy import stats

from oculab.analysis import analyse_study, read_recording
from oculab.analysis.models.general import measure, summarise
from oculab.analysis.models.general.columns import MAPPED, POINT, Columns, guessed, without_items
from oculab.analysis.models.general.directions import unwrapped, wraps
from oculab.analysis.report import Report
from oculab.runner import import_recordings


@pytest.fixture(autouse=True)
def figures(monkeypatch):
    """The figures are kept, and not rendered, which would take most of the time."""
    drawn = []
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda figure, *_, **__: drawn.append(figure))
    return drawn


def summarised(trials, **options):
    tables = {
        "measured": trials.assign(phase="main", session=1),
        "roles": pd.DataFrame(columns=["within", "role", "name"], dtype=str),
        "columns": pd.DataFrame(columns=["name", "unit", "origin"]),
    }
    summarise(tables, options, report := Report(""), None)
    return report


def said(report):
    return " ".join(part["text"] for part in report.parts if part["kind"] in ("notice", "text"))


def factorial(participants, **levels):
    cells = product([f"p{who}" for who in range(participants)], *map(range, levels.values()))
    trials = pd.DataFrame(cells, columns=["participant", *levels])
    return trials.assign(y=np.random.default_rng(3).normal(trials.a, 1 + trials.a))


def anova(trials, factors):
    return summarised(trials, factors=list(factors), measures=["y"]).tables["tests"].set_index("factor")


def centred(values, axes):
    """The textbook's term for these axes: their marginal means, less every lower term."""
    for axis in range(values.ndim):
        mean = values.mean(axis, keepdims=True)
        values = values - mean if axis in axes else np.broadcast_to(mean, values.shape)
    return values


def test_every_effect_of_three_factors_equals_the_direct_sums_of_squares():
    trials = factorial(6, a=3, b=2, c=4)
    found, values = anova(trials, "abc"), trials.y.to_numpy().reshape(6, 3, 2, 4)
    assert list(found.index) == ["a", "b", "c", "a * b", "a * c", "b * c", "a * b * c"]
    for name, row in found.iterrows():
        axes = [" abc".index(factor) for factor in name.split(" * ")]
        df = np.prod([values.shape[axis] - 1 for axis in axes])
        effect, residuals = (centred(values, axes) ** 2).sum(), centred(values, [0, *axes]).reshape(6, -1)
        error, spread = (residuals**2).sum(), residuals.T @ residuals
        epsilon, ratio = np.trace(spread) ** 2 / (df * (spread**2).sum()), effect / error * 5
        p = stats.f.sf(ratio, df * epsilon, 5 * df * epsilon)
        expected = [df, 5 * df, ratio, epsilon, p, effect / (effect + error)]
        assert list(row[["df1", "df2", "F", "epsilon", "p", "partial_eta2"]]) == pytest.approx(expected)


def test_a_factor_that_is_constant_in_each_participant_is_tested_between_them():
    trials = factorial(7, a=2, b=2)
    trials["group"] = np.where(trials.participant < "p3", "old", "young")
    found, values = anova(trials, ["group", "a", "b"]), trials.y.to_numpy().reshape(7, 4)
    contrasts = {"": [1, 1, 1, 1], " * a": [1, 1, -1, -1], " * b": [1, -1, 1, -1], " * a * b": [1, -1, -1, 1]}
    for name, weights in contrasts.items():
        t, p = stats.ttest_ind(values[:3] @ weights, values[3:] @ weights)
        assert list(found.loc[f"group{name}", ["df2", "F", "p"]]) == pytest.approx([5, t**2, p])
    assert len(found) == 7
    alone = anova(trials, ["group"])
    assert alone.F["group"] == pytest.approx(found.F["group"])


def test_a_mixed_design_equals_the_direct_sums_of_squares():
    trials = factorial(8, a=3, b=3)
    found = anova(trials.assign(group=trials.participant < "p4"), ["group", "a", "b"])
    values = trials.y.to_numpy().reshape(2, 4, 3, 3)
    errors = (centred(values, [1, 2, 3]) + centred(values, [0, 1, 2, 3])).reshape(8, -1)
    spread = errors.T @ errors
    epsilon = np.trace(spread) ** 2 / (4 * (spread**2).sum())
    for name, axes in {"a * b": [2, 3], "group * a * b": [0, 2, 3]}.items():
        ratio = (centred(values, axes) ** 2).sum() / np.trace(spread) * 6
        expected = [ratio, stats.f.sf(ratio, 4 * epsilon, 24 * epsilon)]
        assert list(found.loc[name, ["F", "p"]]) == pytest.approx(expected)


def test_an_empty_cell_is_told_and_confounds_no_effect():
    trials = factorial(5, a=2, b=2).query("a + b < 2")
    report, values = summarised(trials, factors=["a", "b"], measures=["y"]), trials.y.to_numpy().reshape(5, 3).T
    expected = [stats.ttest_rel(values[0], values[other]).pvalue for other in (2, 1)]
    assert list(report.tables["tests"].p) == pytest.approx(expected)
    assert "0 of 5 participants have a value in all 4 conditions" in said(report)
    assert "no test of a * b, as fewer than 3 participants" in said(report)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda trials: trials[trials.participant < "p2"], "a test needs 3 participants, and here there are 2"),
        (lambda trials: trials.assign(y=0.1 * trials.a), "the participants do not differ at all"),
        (lambda trials: trials.assign(y=trials.y.where(trials.a == 0)), "values at one level of a only"),
        (lambda trials: trials.assign(a=trials.participant == "p0"), "two participants in each of its groups"),
    ],
)
def test_what_cannot_be_tested_is_told(change, why):
    report = summarised(change(factorial(4, a=2)), factors=["a"], measures=["y"])
    assert why in said(report) and "tests" not in report.tables


def test_uneven_losses_are_no_effect():
    """Only b matters, but at a = 1 most of its slow trials are lost."""
    rng = np.random.default_rng(1)
    cells = [(a, b) for a, b, trials in [(0, 0, 10), (0, 1, 10), (1, 0, 10), (1, 1, 2)] for _ in range(trials)]
    trials = pd.DataFrame([(f"p{who}", *cell) for who in range(7) for cell in cells], columns=["participant", "a", "b"])
    trials["rt"] = 200 + 100 * trials.b + rng.normal(0, 5, len(trials))
    trials = trials.query("participant != 'p6' or a == 0")
    report = summarised(trials, factors=["a", "b"], measures=["rt"])
    found = report.tables["tests"].set_index("factor").loc["a"]
    means = trials.groupby(["participant", "a", "b"]).rt.mean().groupby(["participant", "a"]).mean().unstack().dropna()
    expected = stats.ttest_rel(means[0], means[1])
    assert [found.participants, found.F, found.p] == pytest.approx([6, expected.statistic**2, expected.pvalue])
    assert found.p > 0.05 and "rt: the tests leave out p6" in said(report)


def test_what_has_no_mean_and_what_is_misnamed_are_told():
    trials = pd.DataFrame({"participant": "a", "key": ["1", "3", "space", "inf"]})
    report = summarised(trials, measures=["key", "kye"])
    notices = said(report)
    assert "key is no number in 2 of 4 trials" in notices and "kye is named among the measures" in notices
    assert report.tables["conditions"]["mean"].tolist() == [2]


def test_a_sessions_values_and_positions_are_factors_in_every_phase(tmp_path):
    paradigm = """
per_session: {dose: session}
phases:
  first:
    design: {blocks: 2, per_block: {place: "xy(block * 1 deg, 0)"}}
    trial: {a: {until: [{after: 50 ms}]}}
"""
    tables = measure(run(tmp_path, paradigm), {})
    tables["measured"] = pd.concat([tables["measured"], tables["measured"].assign(dose=2)], ignore_index=True)
    summarise(tables, {}, report := Report(""), None)
    assert list(report.tables["conditions"])[:3] == ["measure", "dose", "place_x"]


def test_an_import_without_a_paradigm_has_its_factors_guessed(tmp_path):
    path = imported(tmp_path, [(1000 * n, "LEFT", 500, [500] * 20) for n in range(1, 5)]).path
    edit_lines(
        path / "run-1" / "trials.jsonl", lambda row: row | {"side": row["attempt"] % 2, "rt": 10 * row["attempt"]}
    )
    analyse_study(path.parent, tmp_path / "out", jobs=1)
    means = pd.read_csv(tmp_path / "out" / "conditions.csv").query("measure == 'rt'")
    assert dict(zip(means.side, means["mean"])) == {0: 30, 1: 20}


def test_an_imports_first_saccades_begin_where_the_trackers_own_do(real_data, tmp_path):
    file = real_data / "asc" / "mono1000.asc"
    import_recordings(file, tmp_path / "study", states={"go": "Target_display"})
    analyse_study(tmp_path / "study", tmp_path / "out", jobs=1)
    trials, events = pd.read_csv(tmp_path / "out" / "measures.csv"), read_recording(file).events
    theirs = events[(events.kind == "saccade") & (events.end - events.start > 25)].start
    latencies = [theirs[theirs > onset].min() - onset for onset in trials.go_onset]
    assert list(trials.go_first_latency) == pytest.approx(latencies, abs=4) and len(latencies) > 2
    assert "go_first_latency" in set(pd.read_csv(tmp_path / "out" / "conditions.csv").measure)


def test_bookkeeping_is_no_measure_and_a_duplicate_no_factor():
    rng, number = np.random.default_rng(4), np.arange(24)
    side = rng.permutation(number % 2)
    trials = pd.DataFrame({"participant": "a", "t_x": 200 + 600 * side, "side": np.array(["L", "R"])[side]})
    trials = trials.assign(trial=rng.permutation(24), trial_id=number, Trial_Index_=number, nth=number % 8, age=30)
    trials = trials.assign(clock=np.cumsum(rng.uniform(1, 2, 24)), rt=rng.normal(size=24), correct=number % 3 > 0)
    report = summarised(trials)
    assert list(report.tables["conditions"])[:3] == ["measure", "side", "participants"]
    assert set(report.tables["conditions"].measure) == {"rt", "correct"} and "t_x is tied to side" in said(report)


def test_units_order_and_empty_measures_come_from_the_paradigm(tmp_path, figures):
    paradigm = """
parameters: {cues: [valid, neutral, invalid]}
design: {factors: {cue: cues, soa: [400 ms, 100 ms]}, repeats: 3, draw: {noise: "normal(0 deg, 3 deg)"}}
trial: {a: {until: [{after: 10 ms}]}}
define: {heading: "direction(polar(5 deg, 180 deg + noise))"}
record: {rt: soa + noise * 1 ms / 1 deg, good: noise > 0 deg, never: soa if soa > 1 s else none, went: heading}
"""
    tables = measure(run(tmp_path, paradigm), {})
    summarise(tables, {}, report := Report(""), None)
    means = report.tables["conditions"].set_index("measure")
    assert list(means.loc["rt"].cue.unique()) == ["valid", "neutral", "invalid"]
    assert means.loc["rt", ["soa", "soa_unit", "unit"]].iloc[0].tolist() == ["100", "ms", "ms"]
    assert "No valid trial has a value for never" in said(report)
    assert np.ptp(tables["measured"].went) > 350
    noise = tables["measured"].groupby(["cue", "soa"]).noise.mean()[["valid", "neutral", "invalid"]]
    assert list(means.loc["went", "mean"] % 360) == pytest.approx(list(180 + noise))
    lines, histograms = figures
    assert [axes.get_ylabel() for axes in lines.axes[:3]] == ["rt (ms)", "good (proportion)", "went (deg)"]
    assert lines.legends[0].get_title().get_text() == "soa (ms)"
    assert [axes.get_xlabel() for axes in histograms.axes[:2]] == ["rt (ms)", "went (deg)"]


@given(st.floats(-180, 180), st.lists(st.floats(-40, 40), min_size=1, max_size=8), st.sampled_from([0, 180]))
def test_a_mean_direction_does_not_depend_on_where_the_circle_is_cut(centre, offsets, cut):
    values = pd.Series((centre + np.array(offsets) + cut) % 360 - cut)
    linear, _ = unwrapped(values, pd.Series(0, values.index))
    assert (linear.mean() - centre - np.mean(offsets) + 180) % 360 == pytest.approx(180)


def test_directions_are_tested_across_the_wrap_but_not_round_the_circle():
    trials = factorial(5, a=2)
    near = summarised(trials.assign(angle=(trials.y + 359.5) % 360), factors=["a"], measures=["angle"])
    assert near.tables["tests"].F[0] == pytest.approx(anova(trials, "a").F["a"])
    trials["angle"] = (trials.y - 0.5 + 180 * trials.a + 180) % 360 - 180
    apart = summarised(trials, factors=["a"], measures=["angle"])
    assert list(apart.tables["conditions"]["mean"]) == pytest.approx([0, 180], abs=3) and "tests" not in apart.tables
    pooled = summarised(trials, factors=[], measures=["angle"])
    assert "conditions" not in pooled.tables and "points to no one side" in said(pooled)


def test_a_number_that_only_depends_on_a_direction_is_averaged_plainly():
    columns = Columns({}, {"points": "250 if abs(wrap(direction(go.landing))) < 90 deg else 0"})
    assert not wraps(pd.Series([0, 250], name="points"), columns)
    assert wraps(pd.Series([0, 250], name="points"), Columns({"points": "deg"}, columns.origins))


def test_a_trial_lists_items_give_way_to_their_categories():
    trials = pd.DataFrame({"word": list("abcd") * 2, "kind": list("xxyy") * 2, "side": list("LLLLRRRR")})
    assert without_items(trials, list(trials)) == ["kind", "side"]


def test_an_imports_points_are_no_measures_and_a_mapped_factor_comes_first():
    side = np.random.default_rng(1).permutation(24) % 2
    trials = pd.DataFrame({"participant": "a", "session": 1, "raw": np.array(["L", "R"])[side], "side": side})
    found = guessed(trials.assign(dot_x=np.random.default_rng(2).random(24)), {"dot_x": POINT, "side": MAPPED})
    assert found["factors"] == ["side", "raw"] and "dot_x" not in found["measures"]
