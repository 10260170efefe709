import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculab.analysis.models.pursuit import power
from oculab.analysis.models.pursuit.fit import fit_baseline, fit_c, fit_participant
from oculab.analysis.models.pursuit.measures import CONDITION, Traces, trace_sums
from oculab.analysis.models.pursuit.model import Bar, Pursuer, respond
from oculab.analysis.models.pursuit.variability import single_trials

TIME = np.arange(0, 1501.0, 5)


def sums_of(pursuer, trials, seed=0):
    rng, bars = np.random.default_rng(seed), [Bar(), Bar(1500, 600, 400)]
    vx = np.vstack([single_trials(rng, TIME, respond(bar, pursuer, TIME).vx, trials).real for bar in bars])
    design = pd.DataFrame([(*bar[:3], False) for bar in bars for _ in range(trials)], columns=CONDITION)
    return trace_sums(design, Traces(TIME, vx, 0 * vx, np.zeros(vx.shape, bool)))


@given(st.floats(1, 4), st.floats(0, 1), st.floats(0.6, 1.2), st.floats(60, 180), st.sampled_from([100, 180, 600]))
def test_the_fit_gives_back_the_parameters(log_c, anticipation, gain, latency, start):
    true, bar = Pursuer(10**log_c, anticipation, gain, latency), Bar(1500, start, 400)
    baseline = fit_baseline(TIME, respond(Bar(), true, TIME).vx)
    fit = fit_c(TIME, {bar: respond(bar, true, TIME).vx}, *baseline)
    assert np.log10(fit.c) == pytest.approx(log_c, abs=0.02)
    assert (fit.anticipation, fit.gain) == pytest.approx((anticipation, gain), abs=0.01)
    assert fit.latency == pytest.approx(latency, abs=0.2)


@pytest.mark.parametrize(
    ("pursuer", "trials", "note"), [(Pursuer(200), 4, "needs 5 trials"), (Pursuer(200, gain=0), 20, "did not pursue")]
)
def test_no_c_is_made_up(pursuer, trials, note):
    fits = fit_participant(sums_of(pursuer, trials))
    assert fits["c"].isna().all() and fits["note"].str.contains(note).all()


def test_a_drop_smaller_than_the_model_allows_is_noted():
    sums = sums_of(Pursuer(200), 20)
    sums.loc[sums["blank_duration"] > 0, "vx"] = sums.loc[sums["blank_duration"] == 0, "vx"].to_numpy()
    fit = fit_participant(sums).iloc[0]
    assert (fit["c"], fit["note"]) == (100_000, "c is at the end of its range")


@pytest.mark.stress
def test_the_interval_of_c_holds_the_true_value_about_95_times_in_100():
    fits = pd.concat([fit_participant(sums_of(Pursuer(200, 0.3), 200, seed)).tail(1) for seed in range(300)])
    assert 0.9 <= ((fits["c_low"] < 200) & (fits["c_high"] > 200)).mean() <= 0.99


def test_a_simulated_study_finds_its_effects():
    p_values, rows = power.simulate_study(np.random.default_rng(0), 12, power.TRIALS, power.EFFECTS)
    assert max(p_values.values()) < 0.01
    for row in rows:
        assert abs(row["estimate"] - row["true"]) < row["high"] - row["low"]


def test_a_study_too_small_to_test_gives_no_p_value():
    p_values, _ = power.simulate_study(np.random.default_rng(0), 1, 3, power.EFFECTS)
    assert np.isnan(list(p_values.values())).all()


@pytest.mark.stress
@pytest.mark.timeout(1200)
def test_without_effects_the_tests_reject_at_their_nominal_rate():
    rng, none = np.random.default_rng(1), dict.fromkeys(power.EFFECTS, 0.0)
    studies = [power.simulate_study(rng, power.PARTICIPANTS, power.TRIALS, none) for _ in range(400)]
    assert (pd.DataFrame([p for p, _ in studies]) < 0.05).mean().between(0.02, 0.085).all()
    rows = pd.DataFrame([row for _, rows in studies for row in rows])
    assert rows["true"].between(rows["low"], rows["high"]).groupby(rows["parameter"]).mean().min() > 0.9
