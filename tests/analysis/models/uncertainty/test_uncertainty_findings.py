"""What the shape report opens with."""

import numpy as np
import pytest

from oculab.analysis.models.uncertainty.claims import Person, group_tests
from oculab.analysis.models.uncertainty.findings import of_strategies
from oculab.analysis.models.uncertainty.predictors import MAPPED, PAPERS_PREDICTORS, SWEEP


def opening(followed, participants=5):
    rng = np.random.default_rng(0)

    def areas(predictors):
        return {key: rng.normal(0.7 if key[0] == followed else 0.49, 0.01, 200) for key in predictors}

    mapped, every = [(strategy, 0.0) for strategy in MAPPED], [*PAPERS_PREDICTORS, *SWEEP]
    weights = rng.normal(0, 0.01, (participants, 200))
    people = [Person({"contour": areas(mapped), "smart_random": areas(every)}, {}, weight) for weight in weights]
    return " ".join(of_strategies(people, group_tests(people)))


@pytest.mark.parametrize(
    ("followed", "who", "lead"),
    [
        ("local", "local uncertainty (5 of 5)", "Local uncertainty predicts better than global"),
        ("global", "global information (5 of 5)", "Local uncertainty predicts worse than global"),
        (
            None,
            "no strategy that can be shown (5 of 5)",
            "No evidence that local uncertainty predicts better or worse than g",
        ),
    ],
)
def test_the_strategy_that_is_named_is_the_one_followed(followed, who, lead):
    said = opening(followed)
    assert who in said and lead in said and "No evidence that the centroid pulls" in said


def test_one_participant_has_their_own_intervals_and_no_group_test():
    said = opening("local", participants=1)
    assert said.count("95% interval") == 3 and "p =" not in said and "nan" not in said
