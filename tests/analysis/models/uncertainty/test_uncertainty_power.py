import numpy as np
import pandas as pd
import pytest
from scipy import stats

from oculab.analysis.models.uncertainty import power


def test_a_study_finds_a_large_effect_and_recovers_its_weight(monkeypatch):
    monkeypatch.setattr(power, "BANK", 20)
    effects = {"adherence": 0.9, "centroid_weight": 0.4}
    p_values, (row,) = power.simulate_study(np.random.default_rng(0), 4, 100, effects)
    assert p_values["local against chance"] < 0.01
    assert p_values["local + centroid - local"] < 0.01
    assert row["low"] < row["true"] == 0.4 < row["high"] < row["low"] + 0.05
    power._bank.cache_clear()


@pytest.mark.stress
def test_under_no_effect_the_tests_reject_at_their_nominal_rate():
    rng, nothing = np.random.default_rng(0), dict.fromkeys(power.EFFECTS, 0.0)
    p_values = pd.DataFrame(power.simulate_study(rng, 4, 100, nothing)[0] for _ in range(600))
    low, high = stats.binom.interval(0.999, 600, 0.05)
    assert (p_values < 0.05).sum().between(low, high).all()


@pytest.mark.stress
def test_the_weights_interval_covers_the_truth():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(power.simulate_study(rng, 1, 500, power.EFFECTS)[1][0] for _ in range(300))
    assert 0.91 < rows.true.between(rows.low, rows.high).mean() < 0.99
