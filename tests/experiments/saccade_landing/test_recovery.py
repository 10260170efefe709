"""From the paradigm's file, through samples and offline detection, to the fitted weights."""

import numpy as np
import pandas as pd
import pytest
from support import oculab

from oculab.analysis import load_study
from oculab.analysis.models.mixture.fits import WEIGHTS
from oculab.analysis.models.mixture.generative import LandingModel
from oculab.analysis.models.mixture.trials import CELL


def true_weights(study):
    """Each observer's weights, averaged over its own latencies within the deadline."""
    rng, rows = np.random.default_rng(0), []
    for session in load_study(study).sessions:
        (event,) = (event for event in session.log if event["kind"] == "observer")
        model = LandingModel(**{name: event[name] for name in LandingModel.__dataclass_fields__})
        for participant, task, separation in session.trials[CELL].dropna().drop_duplicates().to_numpy():
            latency = model.latency(rng, np.full(20_000, separation))
            weights = np.mean(model.weights(task, separation, latency[latency <= 400]), axis=1)
            rows.append([participant, task, separation, *weights, model.alpha, model.beta])
    return pd.DataFrame(rows, columns=[*CELL, *WEIGHTS, "alpha", "beta"]).set_index(CELL)


@pytest.mark.stress
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_full_study_gives_back_the_observers_weights(tmp_path, seed):
    study, out = tmp_path / "study", tmp_path / "results"
    oculab("simulate", "saccade-target-middle", "--participants", 8, "--out", study, "--seed", seed)
    oculab("analyse", study, "--out", out)
    errors = pd.read_csv(out / "weights.csv").set_index(CELL) - true_weights(study)
    group = errors[WEIGHTS].groupby(["task", "separation"]).mean().abs().to_numpy()
    print(
        f"Seed {seed}: group means off by {group.mean():.4f} on average and {group.max():.4f} at most; "
        f"single participants by {errors[WEIGHTS].abs().mean(axis=None):.4f} on average; "
        f"alpha by {errors['alpha'].mean():+.3f} and beta by {errors['beta'].mean():+.4f}"
    )
    assert len(errors.dropna()) == 80
    assert group.mean() <= 0.025
    assert group.max() <= 0.10
    assert abs(errors["alpha"].mean()) < 0.3
    assert abs(errors["beta"].mean()) < 0.01
