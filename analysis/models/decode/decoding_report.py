"""The report's sections on a table of features, wherever it came from."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ...errors import DataError
from ...findings import ALPHA, Claim, Estimate, mean_of, p_in_words
from ...report import Report, TooLittleData
from ...stats import holm
from ...tables import Column, read_table
from ...words import count, listed
from ..marks import MARKS, marked_out
from . import figures
from .decoding import Blind, Decoding, decode_all, feature_columns
from .design import KEYS, codes
from .per_image import PERMUTATIONS, decode_each_image
from .svm import support_vector_share

_UNITS = {"set": "Latin square of participants"}
_MOST_CLASSES_DRAWN = 200
_ONLY_IN_THE_FILE = ["low", "high", "p_binomial", "shuffled_95", "shrinkage"]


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
    return f"{count(len(table), 'trial')} of {listed([count(table[key].nunique(), key) for key in KEYS])}."


def report_decoding(report: Report, table: pd.DataFrame, features: Sequence[str], blind: Blind | None = None) -> None:
    """The main result: every target, classifier and scheme."""
    with report.step("Decoding task, image and participant", is_main=True):
        done, reasons = decode_all(table, features, blind=blind)
        _state_gaps(report, done, reasons)
        # The last scheme that the design allows has the least bias.
        by_lda = sorted((each for each in done if each.classifier == "lda"), key=lambda each: len(each.shuffled) > 0)
        chosen = {result.target: result for result in by_lda}
        for target in dict.fromkeys(result.target for result in done if result.target in chosen):
            report.finding(_verdict(chosen[target], "a scan path from another picture" if blind else "images swapped"))
        if "task" not in chosen:
            report.finding("The task could not be decoded in this design.")
        tested = [result for result in by_lda if len(result.shuffled)]
        report.text(
            "LDA is linear discriminant analysis, and SVM a support-vector machine. Leaving out one trial is the "
            "paper's scheme. With no effect, it scores the task below chance in a complete Latin square, whose other "
            "trials of the same image and person lean to the other tasks. In an unfinished study it can score far "
            "above chance. A set is the participants of one Latin square, and leaving that out has neither bias."
        )
        if any(r.classifier == "svm" and r.scheme == "trial" and r.folds < len(r.actual) for r in done):
            report.notice("In a table this large the SVM leaves out several at a time: see the column folds.")
        accuracy = _corrected(pd.DataFrame([result.row() for result in done]))
        with report.figure(f"Accuracy on held-out trials. {figures.SHUFFLES_IN_WORDS}") as figure:
            figures.accuracies(figure, accuracy, "target", "scheme")
        _accuracy_table(report, "accuracy", accuracy, "The scheme is what was left out.")
        if of_task := [result for result in tested if result.target == "task"]:
            with report.figure("The LDA's accuracy for the task, against shuffles of blocks.", height=2.6) as figure:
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


def report_variants(
    report: Report,
    name: str,
    variants: Mapping[str, tuple[pd.DataFrame, Sequence[str]]],
    caption: str,
    classifiers: Sequence[str] = tuple(figures.CLASSIFIER_NAMES),
    recognise: Sequence[str] = (),
) -> str:
    """Decode the task from each variant's table and features; in those to `recognise`, also who and what.

    Gives what the section concludes.
    """
    rows, done, reasons = [], [], []
    for variant, (table, features) in variants.items():
        results, missed = decode_all(table, features, ["task"], classifiers)
        if variant in recognise:
            results += decode_all(table, features, ["image", "participant"], ["lda"], ["trial"], tested=False)[0]
        rows += [{name: variant, **result.row()} for result in results]
        done, reasons = done + results, reasons + missed
    _state_gaps(report, done, reasons)
    accuracy = _corrected(pd.DataFrame(rows))
    report.text(verdict := _variants_verdict(accuracy, name))
    if len(of_task := accuracy[accuracy["target"] == "task"]):
        with report.figure(f"{caption} {figures.SHUFFLES_IN_WORDS}", width=10) as figure:
            figures.accuracies(figure, of_task, "scheme", name)
    _accuracy_table(report, f"accuracy_by_{name}", accuracy, "The accuracies, as shares.")
    return verdict


def _variants_verdict(accuracy: pd.DataFrame, name: str) -> str:
    tested, question = accuracy.dropna(subset="p_holm"), "the scan paths tell the task"
    found, least = [f"“{each}”" for each in tested[name][tested["p_holm"] < ALPHA].unique()], tested["p_holm"].min()
    verdict = Claim(question, f"{question.capitalize()} for {listed(found)}", "").verdict(1, least)
    if tested.empty:
        return f"{verdict}."
    return (
        f"{verdict}: the classifiers score {tested['accuracy'].min():.1%} to {tested['accuracy'].max():.1%} "
        f"({p_in_words(least, 'least p')}, with Holm's correction for {count(len(tested), 'test')})."
    )


def report_per_image(report: Report, table: pd.DataFrame, features: Sequence[str]) -> None:
    with report.step("Decoding the task within each image"):
        accuracy, p_overall = decode_each_image(table, features)
        report.data("accuracy_by_image", accuracy)
        lda = accuracy[accuracy["classifier"] == "lda"]
        report.text(
            f"Leaving out one trial, the LDA scored {lda['accuracy'].min():.0%} to {lda['accuracy'].max():.0%} on "
            f"{count(len(lda), 'image')}, and {lda['accuracy'].mean():.1%} on average. Over {PERMUTATIONS} shuffles of "
            f"the tasks it scores {lda['shuffled_mean'].mean():.1%} ({p_in_words(p_overall)} for the average). "
            f"Images that show their task, corrected for trying them all: {(lda['p_corrected'] <= 0.05).sum()}."
        )
        caption = "Each image's LDA accuracy, once each viewer's usual features are taken off."
        with report.figure(caption, height=2.8) as figure:
            figures.images(figure, lda)


def _corrected(accuracy: pd.DataFrame) -> pd.DataFrame:
    return accuracy.assign(p_holm=holm(accuracy["p_permutation"].where(accuracy["target"] == "task")))


def _accuracy_table(report: Report, name: str, accuracy: pd.DataFrame, caption: str) -> None:
    caption += (
        " The permutation test is one-sided, and p_holm corrects it for all rows on the task. The file also has the "
        "paper's binomial interval and test, which are too bold where a person's trials are alike."
    )
    report.table(name, accuracy.drop(columns=_ONLY_IN_THE_FILE), caption)
    report.data(name, accuracy)


def _state_gaps(report: Report, done: Sequence[Decoding], reasons: Sequence[str]) -> None:
    gaps = "; ".join(dict.fromkeys(reasons))
    if not done:
        raise TooLittleData(gaps)
    if gaps:
        report.text(f"Not done in full: {gaps}.")


def _verdict(result: Decoding, image_shuffle: str) -> str:
    shuffle = {"task": "blocks shuffled", "participant": "blocks shuffled", "image": image_shuffle}[result.target]
    claim = f"the scan paths tell the {result.target}"
    verdict = Claim(claim, claim.capitalize(), "").verdict(1, result.p_permutation)
    # A person's trials are alike, so the interval is that over participants, and not the binomial one.
    shares = mean_of(pd.Series(result.actual == result.predicted).groupby(result.viewers).mean())
    accuracy = Estimate(*(end + result.accuracy - shares.value for end in shares)).within(0, 1).times(100)
    said = (
        f"{verdict}: a linear discriminant named it in {accuracy.said('% of trials', digits=1)}, leaving out one "
        f"{_UNITS.get(result.scheme, result.scheme)} at a time. A guess scores {result.chance:.1%}"
    )
    if not len(result.shuffled):
        return f"{said}."
    p = p_in_words(result.p_permutation, "one-sided p")
    return f"{said}, and the same classifier {result.shuffled.mean():.1%} with {shuffle} ({p})."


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
