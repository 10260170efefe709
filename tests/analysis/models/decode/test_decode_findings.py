"""What the decoding report opens with, and which of the paper's values it compares."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from oculab.analysis.models.decode.decoding import decode
from oculab.analysis.models.decode.decoding_report import _verdict
from oculab.analysis.models.decode.paper import beside_paper


def features(effect):
    trials = pd.DataFrame(product(range(8), range(16)), columns=["participant", "image"])
    task = (trials["participant"] + trials["image"] // 4) % 4
    noise = np.random.default_rng(0).normal(size=len(task))
    return trials.assign(task=task).astype(str).assign(duration=effect * task + noise)


@pytest.mark.parametrize(("effect", "opening"), [(2, "The scan paths tell the task"), (0, "No evidence that the scan")])
def test_the_task_is_claimed_only_where_it_can_be_decoded(effect, opening):
    result = decode(features(effect), scheme="participant", permutations=99)
    said = _verdict(result, "")
    assert said.startswith(opening) and f"{result.accuracy:.1%} of trials (95% interval " in said


def test_an_accuracy_is_compared_only_among_as_many_classes_for_the_same_time():
    trials = features(0)
    rows = [decode(trials, target=target).row() for target in ("task", "image", "participant")]
    tables = {"accuracy": pd.DataFrame(rows)}
    found = [[row.paper[:4] for row in beside_paper(tables, trials, seconds)] for seconds in (10, 60, 5)]
    assert found == [["27.1"], ["25.9"], []]


def test_raters_judges_and_subsets_stand_beside_their_own_experiments():
    trials, tasks = features(0), ["decade", "people", "wealth", "mood"]
    subsets = [{"subset": name} | decode(trials).row() for name in ("clear", "most agreement")]
    tables = {
        "accuracy_by_subset": pd.DataFrame(subsets),
        "rater_agreement": pd.DataFrame({"task": tasks, "r": [0.1, 0.2, 0.3, 0.4], "low": 0, "high": 1}),
        "judges": pd.DataFrame({"accuracy": [0.2, 0.4, 0.9], "viewing_s": [60, 60, 5]}),
        "judges_confusion": pd.DataFrame({"actual": tasks}),
        "judges_and_classifier": pd.DataFrame({"viewing_s": [60], "r": [0.5]}),
    }
    rows = [row for row in beside_paper(tables, trials, 10) if pd.notna(row.here.value)]
    assert [row.paper[:4] for row in rows] == ["26.6", "24.6", "0.49", "0.62", "0.74", "27.5", "0.25"]
    assert [row.here.value for row in rows[2:]] == pytest.approx([0.1, 0.2, 0.3, 30, 0.5])
    assert {row.where for row in rows} == {"Experiment 2, section 3.2", "Experiment 4, section 5.2"}
