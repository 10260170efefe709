"""The sentences with which the general analysis opens."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from oculab.analysis.models.general.columns import Columns
from oculab.analysis.models.general.opening import state_thresholds
from oculab.analysis.models.general.spec import General
from oculab.analysis.models.general.summary import analyse
from oculab.analysis.report import Report
from oculab.analysis.sessions.description import Description, Staircase


def study(effect, people=12, measures=1, levels="ab"):
    cells = product([f"p{who}" for who in range(people)], levels, range(6))
    trials, rng = pd.DataFrame(cells, columns=["participant", "cue", "repeat"]), np.random.default_rng(1)
    means = 300 + effect * (trials["cue"] == levels[-1])
    return trials.assign(**{f"m{number}": rng.normal(means, 20) for number in range(measures)})


def findings(report):
    return [part["text"] for part in report.parts if part["kind"] == "finding"]


def reported(trials, factors=("cue",)):
    model = General(factors=list(factors), measures=list(trials.filter(regex=r"^m\d")))
    analyse(report := Report(""), trials, model, Description(), Columns(units={"m0": "ms"}))
    return report


@pytest.mark.parametrize(
    ("effect", "opening"), [(30, "The m0 depends"), (0, "No evidence that the m0"), (-30, "The m0 depends")]
)
def test_a_difference_has_its_direction_interval_and_standardised_size(effect, opening):
    trials = study(effect)
    means = trials.pivot_table("m0", "participant", "cue")
    gain, (low, high) = means.b - means.a, stats.ttest_rel(means.b, means.a).confidence_interval()
    (sentence,) = findings(reported(trials))
    assert sentence.startswith(opening)
    assert f"b - a = {gain.mean():#.3g} ms (95% interval {low:#.3g} to {high:#.3g}" in sentence
    assert f"dz = {gain.mean() / gain.std():.2f}" in sentence
    assert f"means of {means.a.mean():.0f} ms (a) and {means.b.mean():.0f} ms (b)" in sentence


def test_groups_have_cohens_d():
    trials = study(30)
    trials = trials.assign(participant=trials["participant"] + trials["cue"])
    means = trials.pivot_table("m0", "participant", "cue")
    t = stats.ttest_ind(means.b.dropna(), means.a.dropna()).statistic
    assert f" d = {t * np.sqrt(2 / 12):.2f}" in findings(reported(trials))[0]


def test_several_levels_give_the_last_minus_the_first():
    (sentence,) = findings(reported(study(30, levels="abc")))
    assert re.search(
        r"on cue \(partial η² = 0\.\d\d, p < 0.001\): c - a = \S+ ms \(95% interval \S+ to \S+\),", sentence
    )


def test_effects_that_are_not_shown_share_a_sentence_and_keep_their_intervals():
    trials = study(30).assign(side=lambda t: t["repeat"] % 2, late=lambda t: t["repeat"] > 3)
    report = reported(trials, ["side", "cue", "late"])
    tests = report.tables["tests"].set_index("factor")
    assert list(tests.p[["side", "cue", "late"]] < 0.05) == [False, True, False]
    found, absent = findings(report)[0].split(" No evidence that the m0 depends on ")
    assert found.startswith("The m0 depends on cue")
    for clause, name in zip(absent.split("; or on "), ["side", "late"], strict=True):
        assert clause.startswith(name) and f"interval {tests.low[name]:#.3g} to {tests.high[name]:#.3g}" in clause


def test_levels_that_are_numbers_do_not_read_as_a_sum():
    (sentence,) = findings(reported(study(30, levels=[-1, 6])))
    assert re.search(r"difference from -1 to 6 is [23]\d\.\d ms", sentence)


def test_a_mixed_models_difference_is_said_not_to_be_that_of_the_means():
    trials = study(30).sample(frac=0.8, random_state=1)
    model = General(factors=["cue"], measures=["m0"], method="mixed")
    analyse(report := Report(""), trials, model, Description(), Columns())
    assert "need not match the means" in findings(report)[-1]
    assert "need not match" not in " ".join(findings(reported(study(30))))


def test_an_axis_is_labelled_in_words():
    columns = Columns(units={"target.go_past": "ms"})
    assert list(map(columns.label, ["target.go_past", "gain_at_1.5"])) == ["go-past time on target (ms)", "gain at 1.5"]


def test_many_measures_make_few_sentences_and_are_corrected_for_their_number():
    report = reported(study(0, measures=30))
    tests, said = report.tables["tests"], findings(report)
    assert (tests.p < 0.05).any() and len(said) == 4
    means = study(0, measures=3).groupby(["cue", "participant"])[["m0", "m1", "m2"]].mean()
    least = stats.ttest_rel(means.loc["a"], means.loc["b"]).pvalue.min()
    assert f"p = {3 * least:.3f})" in " ".join(said[:3])
    assert said[3].endswith("In 27 tests of further measures, corrected for those, no effect is shown.")


@pytest.mark.parametrize("people", [1, 2])
def test_too_few_participants_give_means_and_no_claim(people):
    means, caveat = findings(reported(study(100, people)))
    assert means.startswith("The means of m0: by cue, ") and "nothing is tested" in caveat


def test_a_level_that_only_one_participant_has_gives_no_claim():
    trials = study(100, people=4)
    report = reported(trials[(trials["cue"] == "a") | (trials["participant"] == "p0")])
    assert "tests" not in report.tables and findings(report)[0].endswith("It could not be tested.")
    assert any("would rest on one participant" in part["text"] for part in report.parts)


def test_a_measure_without_values_is_said_at_the_top():
    (sentence,) = findings(reported(study(0).assign(m0=np.nan)))
    assert sentence.startswith("Nothing can be concluded")


def test_a_threshold_on_a_log_scale_is_a_geometric_mean_over_participants():
    tracks = pd.DataFrame({"participant": list("aabc"), "threshold": [0.1, 0.1, 0.4, np.nan]})
    state_thresholds(report := Report(""), "contrast", tracks, Staircase(scale="log"), Columns())
    state_thresholds(report, "contrast", tracks.tail(1), Staircase(scale="log"), Columns())
    found, none = findings(report)
    assert "threshold of contrast is 0.200 (" in found and "2 participants" in found and "1 of 4" in found
    assert "gives no threshold" in none
