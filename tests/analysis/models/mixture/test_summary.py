import numpy as np
import pandas as pd
import pytest
from scipy import stats

from oculab.analysis import DataError
from oculab.analysis.models import mixture
from oculab.analysis.models.mixture import weight_tests
from oculab.analysis.models.mixture.estimates import answers
from oculab.analysis.models.mixture.paper import beside_paper
from oculab.analysis.models.mixture.simulation import draw_people, simulate_trials
from oculab.analysis.models.mixture.spec import Mixture
from oculab.analysis.report import Report

pytestmark = pytest.mark.filterwarnings("error")

COLUMNS = ["participant", "task", "separation", "w_target", "w_intermediate", "w_distractor", "alpha", "beta"]
CONTRAST = {"separations": (30, 60), "contrasts": (0.11, 0.19, 0.33, 0.56, 0.95)}


def study(seed, participants, trials, **design):
    rng = np.random.default_rng(seed)
    table = simulate_trials(rng, draw_people(rng, participants), trials, **design)
    return table.filter(regex="^(?!true)")


def summarised(trials, other=None):
    report = Report("test")
    tables = [None if t is None else {"saccades": t.assign(excluded="")} for t in (trials, other)]
    Mixture().summarise(tables[0], report, tables[1])
    return report


def texts(report, kind):
    return [part["text"] for part in report.parts if part["kind"] == kind]


def row(report, table, test):
    return report.tables[f"tests_{table}"].set_index("test").loc[test]


@pytest.fixture(scope="module")
def first():
    trials = study(0, 8, 1200)
    alone = trials[(trials["task"] == "STT") & (trials["separation"] == 15)]
    alone = alone.assign(separation=np.nan, latency=alone["latency"] - 20 - alone["participant"].astype(int))
    trials = pd.concat([trials, alone], ignore_index=True)
    error = np.random.default_rng(0).normal(0, 1, len(trials))
    trials["report"] = (trials["separation"] / 2 * (trials["task"] == "STM")).fillna(0) + error
    return trials, summarised(trials)


def test_a_full_study_gets_every_figure_and_the_built_in_effects(first):
    _, report = first
    assert not texts(report, "notice")
    assert len(texts(report, "figure")) == 6
    assert list(report.tables["weights"]) == COLUMNS
    assert len(report.tables["weights"]) == 80
    assert (report.tables["model_comparison"]["delta_aicc"] > 50).all()
    assert row(report, "latency", "STT: 15° minus no distractor (ms)")["mean"] == pytest.approx(24.5)
    for table, test, sign in [
        ("latency", "STM: slope over separation (ms/°)", 1),
        ("accuracy", "Mouse minus saccade: share near the goal", 1),
        ("weights", "STT w_intermediate: slope per °", -1),
        ("weights_short_latency", "STT minus STM w_target: mean", 1),
        ("time_course", "STM w_intermediate: slope per ms", 1),
        ("influences_short_latency", "w_stimulus: slope per °, from 30°", 1),
        ("influences_time_course", "w_goal: slope per ms", 1),
        ("influences_time_course", "w_global: slope per ms", -1),
    ]:
        assert sign * row(report, table, test)["t"] > 3, test


def test_the_report_opens_with_its_results_in_sentences(first):
    _, report = first
    claims = [text.partition(":")[0] for text in texts(report, "finding")[:5]]
    assert claims == [
        "There is a global effect",
        "The task steers the landing",
        "Later saccades follow the goal more often",
        "The global effect shrinks with separation",
        "Latency rises with separation",
    ]
    slopes = 10 * report.tables["estimates"]["latency per deg"]
    low, high = stats.ttest_1samp(slopes, 0).confidence_interval()
    assert (
        f"{slopes.mean():.1f} ms per 10° (95% interval {low:.1f} to {high:.1f}, p < 0.001)"
        in texts(report, "finding")[4]
    )


def test_separation_does_not_pass_for_a_relation_of_error_and_latency(first):
    trials, _ = first
    slowed = trials.assign(latency=trials["latency"] + 3 * trials["separation"])
    assert abs(mixture.accuracy(slowed)["r_error_latency"].mean()) < 0.03
    hasty = trials.assign(report=trials["report"] + 2000 / trials["latency"])
    assert mixture.accuracy(hasty)["r_error_latency"].max() < -0.5


def test_the_tests_agree_with_scipy(first):
    trials, report = first
    medians = trials.groupby(["task", "participant", "separation"])["latency"].median().unstack()
    stt, stm = medians.loc["STT"], medians.loc["STM"]
    fitted = [np.polyfit(medians.columns, table.T, 1) for table in (stt, stm)]
    reference = trials[trials["separation"] == 15].groupby("participant")["latency"].median()
    weights = report.tables["fits"].groupby(["task", "participant"])["unbiased_distractor"].mean()
    for table, test, expected in [
        ("latency", "STT: intercept (ms, relative)", stats.ttest_1samp(fitted[0][1] - reference, 0)),
        ("latency", "STT minus STM: slope (ms/°)", stats.ttest_rel(fitted[0][0], fitted[1][0])),
        ("latency", "STT minus STM: at 15° (ms)", stats.ttest_rel(stt[15], stm[15])),
        (
            "latency",
            "Correlation between the tasks, over separations (r)",
            stats.ttest_1samp(stats.pearsonr(stt, stm, axis=1).statistic, 0),
        ),
        ("weights", "STT minus STM w_distractor: mean", stats.ttest_rel(weights["STT"], weights["STM"])),
    ]:
        assert row(report, table, test)[["t", "p"]].tolist() == pytest.approx(list(expected)), test


def test_accuracy_is_a_quarter_of_the_separation_around_each_task_s_goal():
    trials = pd.DataFrame({"task": ["STT", "STT", "STM", "STM", "STT"], "landing": [-15, 16, 44, 0, 0]})
    trials = trials.assign(participant="a", separation=[60] * 4 + [None], latency=200, report=[0, 359, 30, 46, 90])
    assert mixture.accuracy(trials)[["saccade", "mouse"]].iloc[0].tolist() == [0.5, 0.75]


def test_the_contrast_study_against_the_first(first):
    trials = study(1, 6, 1400, **CONTRAST)
    report = summarised(trials, first[0])
    assert not texts(report, "notice")
    assert len(texts(report, "figure")) == 8
    assert len(report.tables["weights"]) == 24
    assert len(report.tables["fits_by_contrast"]) == 120
    assert report.tables["tests_contrast_latency"]["mean"][:4].mean() == pytest.approx(-9, abs=3)
    between = report.tables["tests_between_studies"].set_index(["task", "separation", "contrast"])
    groups = [
        table.query("task == 'STM' and separation == 60 and contrast == 0.33").groupby("participant")["latency"]
        for table in (trials, first[0])
    ]
    expected = stats.ttest_ind(*(group.median() for group in groups), equal_var=False)
    assert len(between) == 4
    assert between.loc["STM", 60, 0.33][["t", "p"]].tolist() == pytest.approx(list(expected))


def test_a_study_that_recorded_no_contrast_is_compared_over_all_contrasts(first):
    between = mixture.compare_latencies(first[0], first[0].assign(contrast=np.nan))
    assert len(between) == 10 and (between["mean"] == between["mean_other"]).all()


def test_a_time_course_that_steepens_with_contrast_is_found():
    levels = [["a", "b"], ["STT"], [30], [0.1, 0.3, 0.9], [180, 200, 220]]
    names = ["participant", "task", "separation", "contrast", "latency"]
    bins = pd.MultiIndex.from_product(levels, names=names).to_frame(index=False)
    target = 0.5 + 0.002 * np.log(bins["contrast"]) * (bins["latency"] - 200)
    weights = {"target": target, "intermediate": 1 - target, "distractor": 0}
    bins = bins.assign(**{f"{kind}_{name}": weights[name] for kind in ("w", "unbiased") for name in weights})
    rows = weight_tests.contrast_time_tests(bins)
    assert [row["mean"] for row in rows] == pytest.approx([0.002, 0, -0.002, 0, 0, 0])


@pytest.mark.parametrize(
    "trials",
    [
        pytest.param(study(2, 1, 40).query("task == 'STT'"), id="20 trials"),
        pytest.param(study(2, 1, 40, separations=[30]).query("task == 'STM'"), id="one cell"),
        pytest.param(study(2, 1, 1), id="one trial"),
        pytest.param(study(2, 1, 10)[:0], id="no trials"),
        pytest.param(study(2, 2, 10).assign(separation=np.nan), id="no distractor"),
        pytest.param(study(2, 2, 80, **CONTRAST).assign(latency=np.nan), id="no latencies"),
        pytest.param(study(2, 2, 80, **CONTRAST).query("(task == 'STT') == (participant == '01')"), id="a task each"),
        pytest.param(study(2, 2, 64, separations=[30]).assign(landing=15.0, latency=190.0), id="constant"),
        pytest.param(study(2, 1, 200, separations=range(10, 110, 10)), id="ten separations"),
        pytest.param(study(2, 1, 20).assign(landing=170), id="all strays"),
    ],
)
def test_little_or_odd_data_gives_statements(trials, tmp_path):
    report = summarised(trials, trials)
    report.save(tmp_path)
    assert any(text.startswith("Not done") for text in texts(report, "notice")) or len(trials) == 128
    assert list(pd.read_csv(tmp_path / "weights.csv")) == COLUMNS
    assert not any("nan" in text.split() for text in texts(report, "text") + texts(report, "finding"))


def test_a_spreadsheet_s_table_gives_the_same_weights(tmp_path):
    trials = study(3, 1, 60, separations=[45]).drop(columns="contrast")
    saved = trials.assign(task=trials["task"].str.lower()).rename(columns=str.title)
    (tmp_path / "t.csv").write_text("My study\n\n" + saved.to_csv(sep=";", decimal=",", index=False))
    Mixture().fit_table(tmp_path / "t.csv", report := Report("test"))
    pd.testing.assert_frame_equal(report.tables["weights"], mixture.fit_weights(trials)[COLUMNS], check_dtype=False)


@pytest.mark.parametrize(
    ("column", "scale", "message"),
    [("latency", 0.001, "not seconds"), ("landing", np.pi / 180, "not radians"), ("separation", -1, "row 2")],
)
def test_wrong_units_are_refused(tmp_path, column, scale, message):
    trials = study(3, 1, 200)
    trials.assign(**{column: trials[column] * scale}).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(DataError, match=message):
        Mixture().fit_table(tmp_path / "t.csv", Report("test"))


def test_the_papers_values_stand_only_beside_its_separations(first):
    trials, report = first
    rows = {row.what: row for row in report.beside_paper}
    weights = report.tables["weights"].query("task == 'STT'").groupby("participant")["w_target"].mean()
    assert len(rows) == 13 and rows["STT target weight"].here.value == pytest.approx(100 * weights.mean())
    fewer = (each[each["separation"] != 75] for each in (trials, report.tables["fits"], report.tables["time_bins"]))
    assert not list(beside_paper(*fewer))


def test_a_reversed_effect_is_worded_as_such():
    estimates = pd.DataFrame({"alpha": [5, 6, 7], "latency per deg": [-0.2, -0.21, -0.22]})
    assert next(answers(estimates)).startswith("Latency falls with separation: -2.1 ms per 10°")


def test_the_second_experiment_has_its_own_slopes_and_its_methods_say_what_was_done():
    trials = study(1, 2, 800, **CONTRAST)
    both, alone = summarised(trials), summarised(trials[trials["participant"] == trials["participant"].iloc[0]][:100])
    assert [row.paper for row in both.beside_paper] == ["0.19 (SD 0.07)", "-0.14 (SD 0.06)", "-0.05 (SD 0.06)"]
    slopes = both.tables["tests_influences_time_course"].query("test.str.endswith('per ms')")["mean"]
    assert [row.here.value for row in both.beside_paper] == pytest.approx(list(100 * slopes))
    steps = ("three Gaussians", "at each contrast", "decomposed", "t tests")
    assert all(step in Mixture().statistics(both.tables) for step in steps)
    assert "three Gaussians" in (methods := Mixture().statistics(alone.tables)) and "test" not in methods
