"""The compiled density, against the paper's equations written out directly."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import log_expit, ndtr

from oculab.analysis.models.qlearning import density

BOUNDS = (0.0, 1.5)


def direct_log_likelihood(probits, trials):
    high, low, beta = ndtr(probits[0]), ndtr(probits[-2]), 100 * ndtr(probits[-1])
    q, total = [0.5] * 6, 0.0
    for chosen, unchosen, reward, counted in trials.tolist():
        chance = math.exp(beta * q[chosen]) / (math.exp(beta * q[chosen]) + math.exp(beta * q[unchosen]))
        total += counted * math.log(chance)
        q[chosen] += (high if reward == 1 else low) * (reward - q[chosen])
    return total


def any_trials(rng, counts):
    """Any option against any other, and not only the study's three pairs. One in five only teaches."""
    options = rng.permuted(np.tile(np.arange(6), (sum(counts), 1)), axis=1)[:, :2]
    trials = np.column_stack([options, rng.random((sum(counts), 2)) < [0.5, 0.8]]).astype(np.uint8)
    return trials, np.cumsum([0, *counts], dtype=np.int64)


def any_model(rng, size):
    roots = rng.normal(size=(3, size, size))
    return *any_trials(rng, [25, 1, 40]), roots @ roots.mT, rng.normal(size=(3, size)), BOUNDS


def derivative(function, point):
    return np.array([function(point + step) - function(point - step) for step in 1e-5 * np.eye(len(point))]) / 2e-5


@given(st.integers(0, 1000), st.sampled_from([2, 3]), st.lists(st.integers(1, 1300), min_size=1, max_size=3))
def test_the_likelihood_is_the_papers(seed, size, counts):
    rng = np.random.default_rng(seed)
    trials, starts = any_trials(rng, counts)
    probits = rng.normal(-0.5, 2, (len(counts), size))
    expected = [direct_log_likelihood(*each) for each in zip(probits, np.split(trials, starts[1:-1]))]
    assert density.log_likelihood(probits, trials, starts)[0] == pytest.approx(expected, rel=1e-9)


def test_the_logits_of_single_choices_add_up_to_the_likelihood():
    trials, _ = any_trials(np.random.default_rng(0), [80])
    probits = np.array([[-0.5, -2.0, -1.5], [1.0, 0.0, 2.0]])
    logits = density.choice_logits(ndtr(probits) * [1, 1, 100], trials)
    assert log_expit(logits).sum(axis=1) == pytest.approx([direct_log_likelihood(row, trials) for row in probits])


@given(st.integers(0, 1000), st.sampled_from([2, 3]))
def test_the_gradient_is_the_densitys_derivative(seed, size):
    rng = np.random.default_rng(seed)
    model, position = any_model(rng, size), rng.normal(-0.5, 0.7, 5 * size)
    expected = derivative(lambda point: density.log_density(*model, point)[0], position)
    assert density.log_density(*model, position)[1] == pytest.approx(expected, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("bounds", [BOUNDS, (1.0, 1.5)])
def test_the_samplers_coordinates_leave_the_papers_posterior_unchanged(size, bounds):
    rng = np.random.default_rng(size)
    differences = []
    trials, starts, *_ = any_model(rng, size)
    for _ in range(5):
        coordinates, position = (*any_model(rng, size)[2:4], bounds), rng.normal(-0.5, 0.7, 5 * size)
        mean, sd, *people = density.model_parameters(position, *coordinates)
        centred = (
            stats.norm.logpdf(mean).sum()
            + stats.uniform.logpdf(sd, bounds[0], bounds[1] - bounds[0]).sum()
            + stats.norm.logpdf(people, mean, sd).sum()
            + sum(map(direct_log_likelihood, people, np.split(trials, starts[1:-1])))
        )
        jacobian = derivative(lambda point, at=coordinates: density.model_parameters(point, *at).ravel(), position)
        ours = density.log_density(trials, starts, *coordinates, position)[0]
        differences.append(ours - centred - np.linalg.slogdet(jacobian)[1])
    assert np.ptp(differences) < 1e-6
