"""A study's values beside the paper's. An accuracy is compared only among as many classes, for the same time."""

from collections.abc import Iterator

import pandas as pd

from ...findings import Estimate, mean_of
from ...paper import Beside
from ..contract import Tables

_TASKS = 4
_FIRST, _SECOND, _THIRD, _FOURTH = (f"Experiment {each}, section {each + 1}.2" for each in (1, 2, 3, 4))
# By the viewing time in s, what is decoded, and the number of its classes.
_DECODED: dict[tuple[float | None, str, int], str] = {
    (10, "task", _TASKS): "27.1 (24 to 31)",
    (10, "image", 64): "33 (30 to 36)",
    (10, "participant", 16): "26 (23 to 28)",
    (60, "task", _TASKS): "25.9 (21 to 31)",
    (60, "image", 20): "54.4 (48 to 60)",
    (60, "participant", 16): "42.8 (37 to 48)",
}
# Of 10 s viewings: by the table's last word, and the variant in it.
_VARIANTS = {
    ("window", "first 1 s"): ("from the first 1 s", "26.9 (24 to 30)", _FIRST),
    ("window", "first 2 s"): ("from the first 2 s", "24.5 (22 to 27)", _FIRST),
    ("window", "last 8 s"): ("from the last 8 s", "27.4 (24 to 30)", _FIRST),
    ("subset", "clear"): ("on clear images", "26.6 (23 to 30)", _SECOND),
    ("subset", "most agreement"): ("on the half with most agreement", "24.6 (20 to 30)", _SECOND),
    ("subset", "least agreement"): ("on the half with least agreement", "24.6 (20 to 30)", _SECOND),
}
_AGREEMENT = {
    "viewer": (_FIRST, {"decade": "0.45", "wealth": "0.68"}),
    "rater": (_SECOND, {"wealth": "0.74", "people": "0.62", "decade": "0.49"}),
}
_JUDGES = {10: ("26.3", "0.27"), 60: ("27.5", "0.25")}  # Their accuracy, and their confusions against the LDA's.
_OTHER_PICTURES = "The pictures differ"
_BINOMIAL = f"One trial is left out and the interval is binomial, as in the paper. {_OTHER_PICTURES}"


def beside_paper(tables: Tables, trials: pd.DataFrame | None = None, seconds: float | None = None) -> Iterator[Beside]:
    """From the report's own tables. `trials` are those that were decoded, and `seconds` their viewing time."""
    if trials is not None:
        yield from _decoded(tables, trials, seconds)
    for who, (where, values) in _AGREEMENT.items():
        for row in _rows(tables, f"{who}_agreement"):
            if row["task"] in values and (who == "rater" or seconds == 10):
                what, here = f"Two {who}s agree on {row['task']}", Estimate(row["r"], row["low"], row["high"])
                yield Beside(what, values[row["task"]], where, here, "r", _OTHER_PICTURES)
    if "judges" in tables and tables["judges_confusion"]["actual"].nunique() == _TASKS:
        for length, (accuracy, r) in _JUDGES.items():
            here = mean_of(100 * tables["judges"]["accuracy"][tables["judges"]["viewing_s"] == length]).within(0, 100)
            yield Beside(f"Judges name the task of {length} s", accuracy, _FOURTH, here, "%")
            for row in _rows(tables, "judges_and_classifier"):
                if row["viewing_s"] == length:
                    yield Beside("Their confusions against the LDA's", r, _FOURTH, Estimate(row["r"]), "r")


def _decoded(tables: Tables, trials: pd.DataFrame, seconds: float | None) -> Iterator[Beside]:
    for row in _as_in_paper(tables, "accuracy"):
        if value := _DECODED.get((seconds, row["target"], trials[row["target"]].nunique())):
            where = _FIRST if seconds == 10 else _THIRD
            yield Beside(f"LDA names the {row['target']}", value, where, _percent(row), "%", _BINOMIAL)
    if (seconds, trials["task"].nunique()) != (10, _TASKS):
        return
    for (kind, variant), (words, value, where) in _VARIANTS.items():
        for row in _as_in_paper(tables, f"accuracy_by_{kind}"):
            if (row["target"], row[kind]) == ("task", variant):
                yield Beside(f"LDA names the task {words}", value, where, _percent(row), "%", _BINOMIAL)


def _rows(tables: Tables, name: str) -> list[dict]:
    return tables[name].to_dict("records") if name in tables else []


def _as_in_paper(tables: Tables, name: str) -> list[dict]:
    return [row for row in _rows(tables, name) if (row["classifier"], row["scheme"]) == ("lda", "trial")]


def _percent(row: dict) -> Estimate:
    return Estimate(row["accuracy"], row["low"], row["high"]).times(100)
