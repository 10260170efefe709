"""Participants who lack an effect. The report may claim it in at most 5% of their studies."""

from contextlib import nullcontext
from functools import partial
from unittest.mock import MagicMock

import numpy as np
import pandas as pd
import pytest
from reward_rivals import Counter, Fancier, Learner, choices_of, searches_of
from scipy import stats

from oculab.analysis.models.qlearning import model_report, study_report
from oculab.analysis.models.qlearning.choices import answered, only_ab, pack
from oculab.analysis.models.qlearning.fit import Fit, fit_qlearning
from oculab.analysis.models.qlearning.habits import asymmetry_test
from oculab.analysis.models.qlearning.individual import own_estimates
from oculab.analysis.models.qlearning.spec import QLearning
from oculab.analysis.pipeline.splitting import report_levels
from oculab.analysis.report import Report

PEOPLE = 20
LEARNS, RELATION = "Participants learn", "Faster learners"
SLOWS = ["The high-value colour slows the", "The low-value colour slows the"]
VALUE = ["The high-value colour slows it more", "The high-value colour draws more"]


def rate(rng, median=0.15):
    return min(0.9, median * rng.lognormal(0, 0.6))


NO_LEARNING = {
    "guesses": lambda rng: Learner(0.0),
    "has favourite colours": Fancier,
    "stays after a win and shifts after a loss": lambda rng: Learner(0.0, win_stay=rng.uniform(0.5, 3)),
    "repeats its choices": lambda rng: Learner(0.0, repeats=rng.uniform(1, 3), trace_rate=0.3),
}
ONE_RATE = {
    "plain": lambda rng: Learner(rate(rng)),
    "repeats its last choice": lambda rng: Learner(rate(rng), repeats=rng.uniform(0.3, 1.5)),
    "forms a slow habit": lambda rng: Learner(rate(rng), repeats=rng.uniform(0.5, 2), trace_rate=0.1),
    "stays after a win": lambda rng: Learner(rate(rng), win_stay=rng.uniform(0.3, 1.5)),
    "forgets the other option": lambda rng: Learner(rate(rng), forgets=0.1),
    "infers the other option's reward": lambda rng: Learner(rate(rng), beta=3, infers=1),
    "has all of these habits": lambda rng: Learner(rate(rng), None, 4, *rng.uniform(0, [1.5, 0.5, 1, 0.3, 1])),
    "forms a very slow habit": lambda rng: Learner(rate(rng, 0.3), repeats=1.5, trace_rate=0.04),
    "counts rewards": lambda rng: Counter(rng.uniform(3, 8)),
}


def two_rates(rng):
    return Learner(rate(rng, 0.2), rate(rng, 0.07))


def group(rng, chooser, trials=300, slips=0.0):
    return choices_of(rng, [chooser(rng) for _ in range(PEOPLE)], trials, slips)


def claims(choices, searches):
    """The report's findings: whether each claim is shown."""
    return reported(choices, searches).tables["findings"].set_index("claim").shown


def reported(choices, searches):
    model, report, tables = QLearning(), Report(""), {"choices": answered(choices), "searches": searches}
    tables = {name: table.assign(session=1, attempt=table.index, total=0.0) for name, table in tables.items()}
    verdicts = pd.DataFrame({"participant": [], "excluded": []})
    model.summarise(model.conclude(tables | {"verdicts": verdicts}), report, None)
    return report


def assert_nominal(name, shown):
    print(f"{name}: {sum(shown)} of {len(shown)}")
    assert sum(shown) <= stats.binom.ppf(0.995, len(shown), 0.05)


def of(findings, claim):
    (shown,) = findings[findings.index.str.startswith(claim)]
    return shown


@pytest.fixture
def no_figures(monkeypatch):
    figure = MagicMock(subplots=lambda _=1, columns=0: [MagicMock()] * columns or MagicMock())
    monkeypatch.setattr(Report, "figure", lambda *_, **__: nullcontext(figure))
    for name in ("conditions", "posteriors", "learning_curves", "capture_against_learning"):
        monkeypatch.setattr(model_report.figures, name, lambda *_: None)


@pytest.fixture
def no_fits(monkeypatch, no_figures):
    monkeypatch.setattr(study_report, "report_fits", lambda *_: {})


@pytest.fixture
def taken_as_converged(monkeypatch):
    """A short fit would otherwise show nothing, whatever the data."""
    monkeypatch.setattr(Fit, "converged", True)


@pytest.fixture
def short_fits(monkeypatch, no_figures, taken_as_converged):
    monkeypatch.setattr(model_report, "fit_qlearning", partial(fit_qlearning, draws=250, chains=1, persist=False))


@pytest.fixture
def only_the_fit_to_ab(monkeypatch, no_figures, taken_as_converged):
    def fits(_report, _findings, choices, *_):
        return {"AB only": fit_qlearning(only_ab(choices), draws=250, chains=1, persist=False)}

    monkeypatch.setattr(study_report, "report_fits", fits)
    monkeypatch.setattr(study_report, "warn_unless_converged", lambda *_: None)


def test_a_study_with_every_effect_shows_them_all(short_fits):
    rng = np.random.default_rng(0)
    people = [Learner(high, 0.05) for high in np.linspace(0.1, 0.7, PEOPLE)]
    slowing = np.column_stack([np.linspace(0.05, 0.4, PEOPLE), np.full(PEOPLE, 0.06)])
    findings = claims(choices_of(rng, people), searches_of(rng, slowing))
    assert len(findings) == 7 and findings.all(), findings


def test_a_fit_that_has_not_converged_shows_nothing(short_fits, monkeypatch):
    monkeypatch.setattr(Fit, "converged", False)
    rng = np.random.default_rng(0)
    people = [Learner(high, 0.05) for high in np.linspace(0.1, 0.7, PEOPLE)]
    slowing = np.column_stack([np.linspace(0.05, 0.4, PEOPLE), np.full(PEOPLE, 0.06)])
    report = reported(choices_of(rng, people), searches_of(rng, slowing))
    findings = report.tables["findings"]
    assert list(findings.evidence[~findings.shown]) == ["the fit has not converged"] * 2
    assert report.beside_paper and not any("rho" in row.unit for row in report.beside_paper)
    assert "Not every fit converged" in QLearning().statistics(report.tables)


@pytest.mark.parametrize(
    ("slowing", "opening"),
    [
        (0.2, "The high-value colour slows the search: "),
        (0.0, "It is not shown that the high-value colour slows the search: "),
        (-0.2, "The high-value colour speeds the search up: -"),
    ],
)
def test_capture_is_worded_by_its_direction(no_fits, slowing, opening):
    rng = np.random.default_rng(0)
    searches = searches_of(rng, np.full((PEOPLE, 2), 0.2))
    searches["rt"] = rng.normal(700, 50, len(searches)) * (1 + slowing * (searches.distractor == "high"))
    report = reported(group(rng, two_rates, 60), searches)
    (sentence,) = (part["text"] for part in report.parts if part["text"].startswith(opening))
    means = report.tables["capture"].pivot(index="participant", columns="distractor", values="rt")
    low, high = stats.ttest_rel(means["high"], means["none"]).confidence_interval()
    assert f"95% interval {low:.1f} to {high:.1f}, dz = " in sentence
    assert "Bonferroni" in (methods := QLearning().statistics(report.tables)) and "Bayesian" not in methods


def test_habits_are_not_taken_for_learning(no_fits):
    rng = np.random.default_rng(0)
    choices = group(rng, NO_LEARNING["stays after a win and shifts after a loss"])
    assert answered(choices).right.mean() > 0.55
    assert not of(claims(choices, searches_of(rng, np.zeros((PEOPLE, 2)))), LEARNS)


@pytest.mark.stress
@pytest.mark.parametrize("rival", NO_LEARNING)
def test_who_learns_no_value_is_not_said_to(rival):
    rng = np.random.default_rng(1)
    tables = (answered(group(rng, NO_LEARNING[rival])) for _ in range(100))
    assert_nominal(rival, [study_report._report_above_chance(Report(""), each).shown for each in tables])


@pytest.mark.stress
@pytest.mark.parametrize("rival", ONE_RATE)
def test_who_has_one_rate_is_not_said_to_have_two(rival):
    """The claim also needs the BIC and the interval to agree, so its rate is at most that of this test, either way."""
    rng = np.random.default_rng(2)
    studies = (pack(group(rng, ONE_RATE[rival], slips=rng.uniform(0, 0.1, PEOPLE))) for _ in range(40))
    assert_nominal(rival, [any(asymmetry_test(each, sign)["p"] < 0.05 for sign in (1, -1)) for each in studies])


@pytest.mark.stress
def test_two_rates_are_mostly_found_beyond_habits():
    rng = np.random.default_rng(2)
    found = [asymmetry_test(pack(group(rng, two_rates)), 1)["p"] < 0.05 for _ in range(40)]
    print(f"two rates: {sum(found)} of 40")
    assert sum(found) > 20


@pytest.mark.stress
@pytest.mark.parametrize(("slowing", "lacks"), [(0.0, SLOWS + VALUE), (0.04, VALUE)])
def test_who_ignores_colours_or_their_value_is_not_said_to_be_captured(no_fits, slowing, lacks):
    rng = np.random.default_rng(3)
    choices = group(rng, two_rates, 12)
    found = [claims(choices, searches_of(rng, rng.exponential(slowing, (PEOPLE, 1)) * [1, 1])) for _ in range(100)]
    for claim in lacks:
        assert_nominal(claim, [of(each, claim) for each in found])


@pytest.mark.stress
@pytest.mark.timeout(1800)
def test_capture_that_follows_carelessness_is_not_said_to_follow_the_rate(only_the_fit_to_ab):
    rng, shown = np.random.default_rng(4), []
    for _ in range(100):
        careless = rng.uniform(0, 0.2, PEOPLE)
        searches = searches_of(rng, careless[:, None] * [0.5, 0.25])
        shown.append(of(claims(group(rng, two_rates, slips=careless), searches), RELATION))
    assert_nominal(RELATION, shown)


@pytest.mark.stress
@pytest.mark.parametrize("split", ["alternate trials", "halves"])
def test_an_unchanging_learner_has_the_same_rates_at_each_level(split):
    rng, shown = np.random.default_rng(5), []
    for _ in range(40):
        choices, report = answered(group(rng, two_rates)), Report("")
        level = choices.index % 2 if split == "alternate trials" else choices.index % 300 // 150
        levels = {str(each): choices.assign(counted=level == each) for each in (0, 1)}
        report_levels(report, "level", levels, lambda part, _: own_estimates(pack(part)))
        shown.append((report.tables["differences_by_level"].p_holm < 0.05).any())
    assert_nominal(split, shown)
