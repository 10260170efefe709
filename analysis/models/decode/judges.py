"""People as classifiers. A table of judgements has participant, task (the true one) and response."""

import numpy as np
import pandas as pd

from ...report import TooLittleData
from .decoding import clopper_pearson, confusion
from .design import natural_order


def judge_accuracy(judgements: pd.DataFrame) -> pd.DataFrame:
    """Each judge's share of correct answers, with its exact 95% interval."""
    correct = judgements["task"] == judgements["response"]
    rows = [
        (judge, len(answers), answers.mean(), *clopper_pearson(int(answers.sum()), len(answers)))
        for judge, answers in correct.groupby(judgements["participant"])
    ]
    return pd.DataFrame(rows, columns=["participant", "trials", "accuracy", "low", "high"])


def judge_confusion(judgements: pd.DataFrame) -> pd.DataFrame:
    tasks = pd.Index(natural_order([*judgements["task"], *judgements["response"]]))
    actual, predicted = (tasks.get_indexer(judgements[name]) for name in ("task", "response"))
    return confusion(actual, predicted, list(tasks))


def confusion_correlation(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """Pearson's r between the cells of two confusion matrices of the same tasks."""
    if set(first.index) != set(second.index):
        raise TooLittleData("the two confusion matrices are not of the same tasks")
    cells = np.array([first.to_numpy().ravel(), second.loc[first.index, first.columns].to_numpy().ravel()])
    if not (cells.std(axis=1) > 0).all():
        raise TooLittleData("comparing confusions needs trials of every task, and cells that differ")
    return float(np.corrcoef(cells)[0, 1])
