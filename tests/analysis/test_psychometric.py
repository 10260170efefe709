"""The psychometric fit, on observers that Oculab's simulation did not make."""

import numpy as np
import pandas as pd
import pytest
from psychophysics import SHAPES, observer, run
from scipy import stats

from oculab.analysis.measures import psychometric
from oculab.analysis.measures.psychometric import fit_psychometric
from oculab.analysis.models.general.spec import General
from oculab.analysis.models.general.staircases import threshold as at_reversals
from oculab.analysis.report import Report
from oculab.analysis.sessions.description import Staircase


def test_many_trials_give_the_true_function():
    fit = fit_psychometric(*run("constant", observer("normal", -1.5, 0.04), 70_000, np.random.default_rng(0)), 0.5)
    assert (fit.threshold, fit.sd, fit.lapse) == pytest.approx((-1.5, 0.15, 0.04), abs=0.006)
    assert fit.low < -1.5 < fit.high < fit.low + 0.02


@pytest.mark.parametrize("method", ["quest", "up_down", "constant"])
def test_the_interval_covers_other_shapes_and_lapse_rates(method):
    rng, lapses = np.random.default_rng(1), (0, 0.03, 0.08) * 2
    runs = [run(method, observer(shape, -1.5, lapse), 100, rng) for shape in SHAPES for lapse in lapses]
    fits = [fit for each in runs if not (fit := fit_psychometric(*each, 0.5)).problem]
    assert len(fits) >= 19 and np.mean([fit.low < -1.5 < fit.high for fit in fits]) > 0.85


@pytest.mark.parametrize("method", ["quest", "up_down", "constant"])
@pytest.mark.parametrize("share", [0.5, 0.97, 1])
def test_no_threshold_at_chance_or_at_ceiling(method, share):
    rng = np.random.default_rng(2)
    for fit in (fit_psychometric(*run(method, lambda _: share, 70, rng), 0.5) for _ in range(4)):
        assert fit.problem and np.isnan(fit.threshold)


@pytest.mark.parametrize(
    ("chance", "trials", "share"),
    [
        (lambda _: 0.5, 80, 0),
        (lambda _: 0.97, 80, 0),
        (lambda _: 0.97, 200, 0),
        (observer("weibull", -1.5, 0.03), 80, 1),
        (lambda level: level > -1.5, 600, 1),
    ],
)
def test_reversals_give_a_threshold_only_to_those_who_have_one(chance, trials, share):
    rng, staircase = np.random.default_rng(2), Staircase(down=3, up=1)
    found = [at_reversals(*run("up_down", chance, trials, rng), staircase).threshold for _ in range(100)]
    assert np.isfinite(found).mean() == pytest.approx(share, abs=0.04)


def test_a_wrong_guess_rate_is_noticed():
    levels, correct = run("constant", lambda x: SHAPES["normal"](x + 1.5), 210, np.random.default_rng(3))
    assert fit_psychometric(levels, correct, 0.5).problem == psychometric.BELOW_GUESS
    assert fit_psychometric(levels, correct, 0).threshold == pytest.approx(-1.5, abs=0.06)


def test_constant_stimuli_in_a_table(tmp_path):
    rng, tables = np.random.default_rng(4), []
    for person in "abcde":
        for size, threshold in (("small", -1.35), ("large", -1.65)):
            chance = (lambda _: 0.5) if person == "e" else observer("weibull", threshold, 0.02)
            levels, correct = run("constant", chance, 280, rng)
            tables.append(pd.DataFrame({"participant": person, "size": size, "contrast": 10**levels, "hit": correct}))
    pd.concat(tables).to_csv(tmp_path / "trials.csv", index=False)
    function = {"level": "contrast", "correct": "hit", "guess": 0.5, "scale": "log", "per": ["size"]}
    model = General.model_validate({"psychometric": function, "factors": ["size"], "measures": ["hit"]})
    model.fit_table(tmp_path / "trials.csv", report := Report(""))
    fits, test = report.tables["contrast_psychometric"], report.tables["contrast_threshold_tests"].iloc[0]
    assert list(fits.participant[fits.threshold.isna()]) == ["e", "e"]
    assert test.participants == 4 and abs(test.estimate) == pytest.approx(0.3, abs=0.08)
    small = np.log(fits.threshold[fits["size"] == "small"].dropna())
    low, high = np.exp(stats.ttest_1samp(small, 0).confidence_interval())
    assert any(f"4 participants; 95% interval {low:.3g} to {high:.3g}" in part["text"] for part in report.parts)
    assert "figures/psychometric-function-contrast_2.pdf" in report.files
    assert any("no threshold for e at large and e at small" in part["text"] for part in report.parts)
