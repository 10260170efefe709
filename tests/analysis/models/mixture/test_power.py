import numpy as np
import pandas as pd
import pytest

from oculab.analysis import DataError
from oculab.analysis.models.mixture.power import EFFECTS, PARTICIPANTS, TRIALS, simulate_study


def test_the_paper_s_design_finds_the_effects():
    p, estimates = simulate_study(np.random.default_rng(0), PARTICIPANTS, TRIALS, EFFECTS)
    assert max(p.values()) < 0.01
    for row in estimates:
        assert row["low"] < row["estimate"] < row["high"]
        assert row["estimate"] == pytest.approx(row["true"], abs=row["high"] - row["low"])


def test_too_few_trials_give_no_p_value():
    p, _ = simulate_study(np.random.default_rng(0), 3, 20, EFFECTS)
    assert np.isnan(p["task changes the landing"])


def test_an_impossible_effect_is_refused():
    with pytest.raises(DataError, match="goal_at_200_ms must be a plain number from 0 to 1"):
        simulate_study(np.random.default_rng(0), 3, 20, {"goal_at_200_ms": 2})


@pytest.mark.stress
@pytest.mark.timeout(1200)
def test_without_effects_the_tests_reject_at_their_nominal_rate():
    rng, none = np.random.default_rng(0), dict.fromkeys(EFFECTS, 0.0)
    studies = [simulate_study(rng, PARTICIPANTS, TRIALS, none) for _ in range(400)]
    rates = (pd.DataFrame(p for p, _ in studies) < 0.05).mean()
    rows = pd.DataFrame(row for _, estimates in studies for row in estimates)
    coverage = rows["true"].between(rows["low"], rows["high"]).groupby(rows["parameter"]).mean()
    print(rates, coverage)
    assert rates.between(0.02, 0.085).all()
    assert coverage.between(0.91, 0.985).all()
