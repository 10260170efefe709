"""The report's section on what participants answered in forms."""

import pandas as pd

from ..findings import rounded
from ..report import Report
from ..sessions.description import BETWEEN_CHOICES, Description, Question
from ..words import count, level_name, spaced

MOST_QUOTED = 3


def add_answers(report: Report, attempts: pd.DataFrame, description: Description) -> None:
    """A summary of each question, and the answers themselves, from the valid trials without practice."""
    trials = attempts[attempts["valid"] & ~attempts["practice"]]
    asked = {name: question for form in description.stimuli.values() for name, question in form.questions.items()}
    answers = trials.filter(asked).replace("", None).dropna(how="all").dropna(axis=1, how="all")
    if answers.empty:
        return
    rows = [
        (name, asked[name].ask or spaced(name), answers[name].count(), _summary(asked[name], answers[name].dropna()))
        for name in answers
    ]
    report.section("Answers to forms")
    summary = pd.DataFrame(rows, columns=["column", "question", "answers", "summary"])
    report.table("questions", summary, "Each question, over all its answers", is_open=True)
    given = trials.filter(["participant", "session", "phase", "attempt"]).join(answers, how="inner")
    given = given.loc[answers.notna().sum(axis=1).sort_values(ascending=False, kind="stable").index]
    report.table("answers", given, "The answers, from the longest form to the shortest")


def _summary(question: Question, answers: pd.Series) -> str:
    if question.type in ("scale", "number"):
        values = answers.astype(float)
        spread = f", SD {rounded(values.std())}" if len(values) > 1 else ""
        return f"mean {rounded(values.mean())}{spread}, from {values.min():g} to {values.max():g}"
    words = answers.map(level_name)
    counts = (words.str.split(BETWEEN_CHOICES).explode() if question.type == "choices" else words).value_counts()
    if question.choices:
        return ", ".join(
            f"{each} ({counts.get(each, 0)})" for each in dict.fromkeys([*question.choices, *counts.index])
        )
    if len(counts) > MOST_QUOTED:
        return count(len(counts), "different answer")
    return ", ".join(f"“{text}” ({number})" for text, number in counts.items())
