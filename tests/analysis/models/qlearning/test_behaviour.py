import numpy as np
import pandas as pd
import pytest
from scipy import stats

from oculab.analysis.models.qlearning import behaviour, power
from oculab.analysis.models.qlearning.generative import Population, simulate_choices
from oculab.analysis.models.qlearning.group_tests import condition_tests, correlations, spearman


def test_a_second_choice_follows_the_rate_of_the_first_reward():
    learners, offers = np.tile([0.6, 0.2, 4.0], (40_000, 1)), np.tile([0, 1], (40_000, 2, 1))
    took_a, rewards = simulate_choices(np.random.default_rng(0), learners, offers)
    stayed = took_a[:, 0] == took_a[:, 1]
    assert stayed[rewards[:, 0]].mean() == pytest.approx(1 / (1 + np.exp(-4 * 0.3)), abs=0.01)
    assert stayed[~rewards[:, 0]].mean() == pytest.approx(1 / (1 + np.exp(4 * 0.1)), abs=0.01)
    assert [rewards[took_a].mean(), rewards[~took_a].mean()] == pytest.approx([0.8, 0.2], abs=0.01)


def test_slowing_has_the_set_mean_and_slope():
    rng = np.random.default_rng(0)
    people = pd.DataFrame(Population(high_slowing=30, slope=100).draw(rng) for _ in range(3000))
    assert people.high_slowing.mean() == pytest.approx(30, abs=1)
    assert np.polyfit(people.alpha_high, people.high_slowing, 1)[0] == pytest.approx(100)


def test_search_times_are_of_correct_answers_from_200_ms():
    search = pd.DataFrame(
        {"participant": "p", "distractor": ["high"] * 4 + ["none"], "rt": [199, 200, 600, 900, np.nan]}
    ).assign(correct=[True, True, True, False, False])
    times = behaviour.search_times(search).loc["p"]
    assert times.high == 400 and times[["low", "none"]].isna().all()


def test_chance_is_judged_in_each_task_and_only_on_enough_answers():
    def person(name, right, wrong):
        return pd.DataFrame({"participant": name, "correct": [True] * right + [False] * wrong})

    answers = pd.concat([person("just", 165, 135), person("not", 164, 136), person("few", 10, 10)], ignore_index=True)
    learning = answers.assign(
        chosen=np.where(answers.correct, "C", "D"), unchosen=np.where(answers.correct, "D", "C"), reward=1
    )
    search = pd.concat([person("just", 60, 60), person("not", 100, 20)], ignore_index=True).assign(rt=500.0)
    tests = behaviour.chance_levels(learning, search)
    assert tests[tests.at_chance][["participant", "task"]].to_numpy().tolist() == [
        ["not", "learning"],
        ["just", "search"],
    ]


def test_the_anova_trend_and_contrasts_match_their_formulas():
    rng = np.random.default_rng(0)
    times = rng.normal([730, 715, 700], 25, (20, 3)) + rng.normal(0, 70, (20, 1))
    incomplete = pd.DataFrame([*times, [900, np.nan, 500]], columns=["high", "low", "none"])
    tests, contrasts = condition_tests(incomplete)
    effect = 20 * ((times.mean(axis=0) - times.mean()) ** 2).sum()
    error = ((times - times.mean(axis=0) - times.mean(axis=1, keepdims=True) + times.mean()) ** 2).sum()
    paired = stats.ttest_rel(times[:, 0], times[:, 2])
    assert tests.F.tolist() == pytest.approx([(effect / 2) / (error / 38), paired.statistic**2])
    assert tests[["n", "df1", "df2"]].to_numpy().tolist() == [[20, 2, 38], [20, 1, 19]]
    assert tests.p.tolist() == pytest.approx([stats.f.sf(tests.F[0], 2, 38), paired.pvalue])
    assert tests.partial_eta_squared[0] == pytest.approx(effect / (effect + error))
    assert contrasts.set_index("test").p_bonferroni["high - none"] == pytest.approx(3 * paired.pvalue)


@pytest.mark.parametrize("rows", [[], [[1, 2, 4]], [[1, 1, 1]] * 5])
def test_too_little_gives_a_note_and_no_number(rows):
    tests, contrasts = condition_tests(pd.DataFrame(rows, columns=["high", "low", "none"], dtype=float))
    for table in (tests, contrasts):
        assert table.p.isna().all() and (table.note != "").all()


def test_partial_spearman_is_the_correlation_of_the_ranks_residuals():
    people = pd.DataFrame(np.random.default_rng(0).lognormal(size=(20, 3)).cumsum(axis=1), columns=list("xyz"))
    x, y, z = people.rank().to_numpy().T
    rho = np.corrcoef(*(each - np.polyval(np.polyfit(z, each, 1), z) for each in (x, y)))[0, 1]
    result = spearman(people, "x", "y", "z")
    assert result["rho"] == pytest.approx(rho)
    assert result["p"] == pytest.approx(2 * stats.t.sf(abs(rho) * np.sqrt(17 / (1 - rho**2)), 17))
    assert spearman(people, "x", "y")["p"] == pytest.approx(stats.spearmanr(x, y).pvalue)
    assert spearman(people.head(5), "x", "y", "z")["note"] == "needs 6 participants"
    assert spearman(people.assign(z=-x), "x", "y", "z")["note"] == "the control has the same ranks"


def test_the_lowest_point_is_the_least_difference_in_slowing():
    names = "alpha_high alpha_low alpha_difference chose_a final_value_a slowing_high slowing_low slowing_difference"
    people = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 8)), columns=names.split())
    rest = people.drop(people.slowing_difference.idxmin())
    last = correlations(people).iloc[-1]
    assert last.n == 11 and last.rho == pytest.approx(
        stats.spearmanr(rest.alpha_difference, rest.slowing_difference)[0]
    )


def test_a_simulated_study_finds_large_effects():
    effects = {"high_slowing": 60, "low_slowing": 10, "slope": 600}
    p_values, estimates = power.simulate_study(np.random.default_rng(0), 20, 300, effects)
    assert max(p_values[name] for name in ("distractor ANOVA", "linear trend", "alpha_high and slowing")) < 0.05
    assert [row["true"] for row in estimates] == [60, 10, 0.2, 0.07, 5]
    assert all(row["low"] < row["estimate"] < row["high"] for row in estimates)


@pytest.mark.stress
@pytest.mark.timeout(1800)
def test_without_effects_the_tests_reject_at_their_nominal_rate_and_intervals_cover():
    rng = np.random.default_rng(0)
    studies = [power.simulate_study(rng, 12, 300, dict.fromkeys(power.EFFECTS, 0.0)) for _ in range(200)]
    rejections = (pd.DataFrame(p_values for p_values, _ in studies) < 0.05).sum()
    estimates = pd.DataFrame(row for _, rows in studies for row in rows)
    coverage = estimates.true.between(estimates.low, estimates.high).groupby(estimates.parameter).mean()
    print(rejections, coverage)
    assert rejections.between(*stats.binom.interval(0.998, 200, 0.05)).all()
    assert (coverage > 0.88).all()
