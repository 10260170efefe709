"""The report's sections on a table of features, wherever it came from."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ...errors import DataError
from ...report import Report, TooLittleData
from ...tables import Column, read_table
from ..marks import MARKS, marked_out
from . import figures
from .decoding import Decoding, decode_all, feature_columns
from .design import KEYS, codes
from .svm import support_vector_share

_MOST_CLASSES_DRAWN = 200


def fit_table(path: Path, report: Report) -> None:
    table = read_table(path, dict.fromkeys(KEYS, Column("text")), features=True)
    out = marked_out(table) != ""
    table = table.loc[~out, [name for name in table if name.lower() not in MARKS]]
    features = feature_columns(table)
    if not features:
        raise DataError(f"{path} has no numeric feature column beside {', '.join(table.columns)}")
    report.section("Data")
    if out.any():
        report.notice(f"Left out as invalid, practice or excluded: {out.sum()} of {len(out)} rows.")
    report.text(f"Features: {', '.join(features)}.")
    if ignored := [name for name in table if name not in (*KEYS, *features)]:
        reasons = "text, empty, a trial's place in the study, or fixed by the task, image or participant"
        report.text(f"Not used, being {reasons}: {', '.join(ignored)}.")
    complete = table.dropna(subset=features)
    if len(complete) < len(table):
        rows = table.index.difference(complete.index)
        gaps = [name for name in features if table[name].isna().any()]
        report.notice(
            f"Left out for an empty cell in {', '.join(gaps)}: {len(rows)} of {len(table)} rows, "
            f"the first being row {rows[0]}."
        )
    report.text(describe(complete))
    try:
        report_decoding(report, complete, features)
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    report_per_image(report, complete, features)


def describe(table: pd.DataFrame) -> str:
    counts = ", ".join(f"{key}s: {table[key].nunique()}" for key in KEYS)
    return f"Trials: {len(table)}, {counts}."


def report_decoding(report: Report, table: pd.DataFrame, features: Sequence[str]) -> list[Decoding]:
    """The main result: every target, classifier and scheme."""
    done: list[Decoding] = []
    with report.step("Decoding task, image and participant"):
        done, reasons = decode_all(table, features)
        _state_gaps(report, done, reasons)
        by_lda = [result for result in done if result.classifier == "lda"]
        of_task = [result for result in by_lda if result.target == "task"]
        if of_task:
            report.text(_verdict(of_task[-1]))
        report.text(
            "Leaving out one trial is the paper's scheme. In a Latin square it scores the task below "
            "chance when there is no effect, because the training trials of the same image and person "
            "lean to the other tasks. Leaving out a whole set of participants has no such bias. Intervals "
            "and binomial p values treat trials as independent: judge the task by the permutation test."
        )
        if any(r.classifier == "svm" and r.scheme == "trial" and r.folds < len(r.actual) for r in done):
            report.notice("In a table this large the SVM leaves out several at a time: see the column folds.")
        accuracy = pd.DataFrame([result.row() for result in done])
        with report.figure("Accuracy on held-out trials, with Clopper-Pearson 95% intervals.") as figure:
            figures.accuracies(figure, accuracy, "target", "scheme")
        report.table("accuracy", accuracy, "The scheme is what was left out. Both p values are one-sided.")
        if of_task:
            caption = f"The LDA's accuracy for the task, against {len(of_task[0].shuffled)} block shuffles."
            with report.figure(caption, height=2.6) as figure:
                figures.permutations(figure, of_task)
        _report_confusions(report, done)
        targets = dict.fromkeys(result.target for result in done)
        x = table[list(features)].to_numpy(float)
        shares = [(target, *support_vector_share(x, codes(table[target]))) for target in targets]
        report.table(
            "support_vectors",
            pd.DataFrame(shares, columns=["target", "of_any_machine", "mean_of_a_machine"]),
            "The share of trials that are support vectors. The SVM has one machine for each class.",
        )
    return done


def report_variants(
    report: Report,
    name: str,
    variants: Mapping[str, tuple[pd.DataFrame, Sequence[str]]],
    caption: str,
    classifiers: Sequence[str] = tuple(figures.CLASSIFIER_NAMES),
    recognise: Sequence[str] = (),
) -> None:
    """Decode the task from each variant's table and features; in those to `recognise`, also who and what."""
    rows, done, reasons = [], [], []
    for variant, (table, features) in variants.items():
        results, missed = decode_all(table, features, ["task"], classifiers)
        if variant in recognise:
            results += decode_all(table, features, ["image", "participant"], ["lda"], ["trial"])[0]
        rows += [{name: variant, **result.row()} for result in results]
        done, reasons = done + results, reasons + missed
    _state_gaps(report, done, reasons)
    accuracy = pd.DataFrame(rows)
    if len(of_task := accuracy[accuracy["target"] == "task"]):
        with report.figure(f"{caption} Bars are 95% intervals.", width=10) as figure:
            figures.accuracies(figure, of_task, "scheme", name)
    report.table(f"accuracy_by_{name}", accuracy, caption)


def report_per_image(report: Report, table: pd.DataFrame, features: Sequence[str]) -> None:
    with report.step("Decoding the task within each image"):
        rows = [
            {"image": image, **result.row()}
            for image, trials in table.groupby("image")
            for result in decode_all(trials, features, ["task"], schemes=["trial"], permutations=0)[0]
        ]
        if not rows:
            raise TooLittleData("no image was seen twice under each of two tasks")
        accuracy = pd.DataFrame(rows).drop(columns="p_permutation")
        report.data("accuracy_by_image", accuracy)
        lda = accuracy[accuracy["classifier"] == "lda"]
        report.text(
            f"Leaving out one trial, the LDA scored {lda['accuracy'].min():.0%} to "
            f"{lda['accuracy'].max():.0%} on {len(lda)} images. Above chance by the binomial test at 0.05: "
            f"{(lda['p_binomial'] < 0.05).sum()}, and {(lda['p_binomial'] < 0.05 / len(lda)).sum()} after "
            "Bonferroni's correction. With so few trials its covariance is shrunk: see the column shrinkage."
        )
        with report.figure("Each image's LDA accuracy and 95% interval. Dashes mark chance.", height=2.6) as f:
            figures.ranked(f, lda, lda["chance"].median(), "Images, by accuracy")


def _state_gaps(report: Report, done: Sequence[Decoding], reasons: Sequence[str]) -> None:
    gaps = "; ".join(dict.fromkeys(reasons))
    if not done:
        raise TooLittleData(gaps)
    if gaps:
        report.text(f"Not done: {gaps}.")


def _verdict(result: Decoding) -> str:
    row = result.row()
    return (
        f"Leaving out one {result.scheme}, the LDA named the task in {result.accuracy:.1%} of trials (95% "
        f"interval {row['low']:.1%} to {row['high']:.1%}, chance {result.chance:.1%}). The permutation test "
        f"{'finds' if result.p_permutation <= 0.05 else 'does not find'} information about the task "
        f"(p = {result.p_permutation:.3f})."
    )


def _report_confusions(report: Report, done: Sequence[Decoding]) -> None:
    matrices = [(r, r.confusion()) for r in done if len(r.classes) <= _MOST_CLASSES_DRAWN]
    cells = [
        tidy_confusion(matrix).assign(target=r.target, classifier=r.classifier, scheme=r.scheme)
        for r, matrix in matrices
    ]
    if cells:
        report.data("confusion", pd.concat(cells, ignore_index=True))
    by_trial = [(result, matrix) for result, matrix in matrices if result.scheme == "trial"]
    tasks = {figures.CLASSIFIER_NAMES[r.classifier]: m for r, m in by_trial if r.target == "task"}
    others = {r.target.capitalize(): m for r, m in by_trial if r.target != "task" and r.classifier == "lda"}
    for subject, drawn in (("Tasks confused", tasks), ("The LDA's other confusions", others)):
        if drawn:
            with report.figure(f"{subject}, leaving out one trial, in percent of each row.") as figure:
                figures.confusions(figure, drawn)


def tidy_confusion(matrix: pd.DataFrame) -> pd.DataFrame:
    cells = pd.MultiIndex.from_product([matrix.index, matrix.columns], names=["actual", "predicted"])
    return pd.DataFrame({"share": matrix.to_numpy().ravel()}, cells).reset_index()
