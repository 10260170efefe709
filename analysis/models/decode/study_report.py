"""The group step for a viewing, rating or judges study, and for a viewing study joined to another."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...errors import DataError
from ...report import Report, TooLittleData
from ...stats import t_test
from .. import Tables
from . import figures
from .decoding import decode
from .decoding_report import describe, report_decoding, report_per_image, report_variants, tidy_confusion
from .design import natural_order
from .features import PAPER, SPATIAL, TEMPORAL
from .judges import confusion_correlation, judge_accuracy, judge_confusion
from .measures import LEAST_FIXATED, WHOLE
from .ratings import agreement, image_subsets, task_correlations
from .viewing import TASKS

_PICTURES_IN_DETAIL, _MOST_PICTURES, _SHEET_COLUMNS = 2, 96, 8
_LABELS = ["participant", "session", "attempt", "image", "task"]


def summarise(tables: Tables, options: Mapping[str, Any], report: Report, other: Tables | None) -> None:
    other = other or {}
    if other and "features" not in tables and "features" not in other:
        raise DataError("--with joins a viewing study to another, and neither of these is a viewing study")
    both = {**other, **tables}
    if any(table["stand_in"].any() for table in both.values() if "stand_in" in table):
        report.notice("The pictures were generated scenes that stand in for photographs.")
    if "features" in tables:
        _report_viewing(report, tables)
    trials = _usable(both) if "features" in both else None
    if "ratings" in both:
        _report_ratings(report, both["ratings"], trials)
    if "judgements" in both:
        _report_judges(report, both["judgements"], trials)
    if "features" in tables and "features" in other:
        with report.step("Beside the other viewing study"):
            studies = {"this": _usable(tables), "other": _usable(other)}
            variants = {f"{name} ({_seconds(t):g} s)": (t, PAPER) for name, t in studies.items()}
            report_variants(report, "study", variants, "Both studies.", ["lda"], list(variants))


def _seconds(trials: pd.DataFrame) -> float:
    return round(trials["length"].median() / 1000, 1)


def _usable(tables: Tables, window: str = WHOLE) -> pd.DataFrame:
    """The features of one window, for the trials in which the eye was tracked well enough."""
    features = tables["features"]
    whole = features[features["window"] == WHOLE]
    if whole["length"].max() > 1.1 * whole["length"].min():
        short, long = (whole.loc[row] for row in (whole["length"].idxmin(), whole["length"].idxmax()))
        raise DataError(
            f"{short['participant']} viewed a picture for {short['length'] / 1000:.1f} s and "
            f"{long['participant']} for {long['length'] / 1000:.1f} s. Their features cannot be pooled: "
            "keep each viewing time in a study of its own"
        )
    tracked = whole[whole["fixations"] * whole["duration"] >= LEAST_FIXATED * whole["length"]]
    return features[features["window"] == window].merge(tracked[_LABELS]).dropna(subset=list(PAPER))


def _report_viewing(report: Report, tables: Tables) -> None:
    pictures = tables["pictures"].drop_duplicates(["image", "picture"])
    if len(clash := pictures[pictures["image"].duplicated(keep=False)].sort_values("image", kind="stable")):
        first, second = clash["participant"].iloc[:2]
        raise DataError(f"{first} and {second} saw different pictures called {clash['image'].iloc[0]}")
    trials, viewed = _usable(tables), tables["viewed"]
    report.section("Eye movements")
    report.text(
        f"{describe(trials)} Left out, with under {LEAST_FIXATED:.0%} of the viewing time in fixations: "
        f"{len(viewed) - len(trials)} of {len(viewed)} trials."
    )
    if again := int(viewed["seen_before"].sum()):
        report.text(f"Trials whose picture had already been shown, in an attempt that was broken off: {again}.")
    report.data("features", trials[[*_LABELS, *PAPER]])
    report.data("further_features", trials[[*_LABELS, *SPATIAL, *TEMPORAL]])
    report.data("fixations", tables["fixations"])
    report.table(
        "features_by_task",
        trials.groupby(["task", "participant"])[list(PAPER)].mean().groupby("task").mean().reset_index(),
        "The seven features, as means of participants' means: fixations, their duration (ms), saccade "
        "amplitude (deg), the picture covered (%), and the shares of dwell time.",
    )
    report_decoding(report, trials, PAPER)
    with report.step("Early and late viewing"):
        windows = [window for window in tables["features"]["window"].unique() if window != WHOLE]
        if not windows:
            raise TooLittleData("no picture was viewed for more than 2 s")
        last = f"last {_seconds(trials) - 2:g} s"
        variants = {w.replace("after 2 s", last): (_usable(tables, w), PAPER) for w in windows}
        report_variants(report, "window", variants, "Decoding the task from part of each viewing.")
    report_per_image(report, trials, PAPER)
    with report.step("Beyond the paper: where and when"):
        sets = {"seven": PAPER, "spatial": SPATIAL, "temporal": TEMPORAL, "all": PAPER + SPATIAL + TEMPORAL}
        variants = {name: (trials, features) for name, features in sets.items()}
        caption = "Decoding the task from other features. The p values are not corrected for these tries."
        report_variants(report, "features", variants, caption, ["lda"])
    with report.step("Agreement of the viewers' ratings"):
        caption = "The mean correlation between two viewers who rated the same images under the same task."
        report.table("viewer_agreement", agreement(viewed), caption)
    with report.step("Scan paths and heat maps"):
        _report_pictures(report, pictures, tables["fixations"].merge(trials[_LABELS]))


def _report_pictures(report: Report, pictures: pd.DataFrame, fixations: pd.DataFrame) -> None:
    if fixations.empty:
        raise TooLittleData("no trial has usable fixations")
    images = natural_order(fixations["image"].unique())[:_MOST_PICTURES]
    pictures = pictures.set_index("image", drop=False).loc[images]
    for picture in pictures.head(_PICTURES_IN_DETAIL).itertuples():
        looks = fixations[fixations["image"] == picture.image]
        tasks = natural_order(looks["task"].unique())
        caption = f"{picture.image} by task: up to six viewers' scan paths, and everyone's dwell time."
        with report.figure(caption, width=min(10, 2.4 * len(tasks) + 0.4), height=5.1) as figure:
            figures.by_task(figure, picture, looks, tasks)
    height = 1.4 * math.ceil(len(pictures) / _SHEET_COLUMNS) + 0.2
    with report.figure(f"Dwell time under all tasks, on {len(pictures)} pictures.", 10, height) as figure:
        figures.contact_sheet(figure, pictures, fixations, _SHEET_COLUMNS)


def _report_ratings(report: Report, ratings: pd.DataFrame, trials: pd.DataFrame | None) -> None:
    clear: dict[str, pd.Series] = {}
    with report.step("Agreement of the raters"):
        if ratings.empty:
            raise TooLittleData("no picture was rated")
        images = image_subsets(ratings)
        report.data("ratings", ratings.drop(columns="stand_in"))
        report.data("image_subsets", images)
        unclear = images["subset"] == "unclear"
        report.text(
            f"Raters: {ratings['participant'].nunique()}. {unclear.sum()} of {len(images)} images got a "
            '"?" from someone, and are left out of what follows.'
        )
        clear["clear"] = images["image"][~unclear]
        for half in ("most agreement", "least agreement"):
            clear[half] = images["image"][images["subset"] == half]
        rated = ratings[ratings["image"].isin(clear["clear"])]
        report.table("rater_agreement", agreement(rated), "The mean correlation between two raters.")
        report.table("task_correlations", task_correlations(rated), "Between the images' mean ratings.")
        with report.figure("Every rating, and each image's mean.", height=2.6) as figure:
            figures.rating_spread(figure, rated)
    with report.step("Decoding by the raters' agreement"):
        if trials is None:
            raise TooLittleData("name the viewing study with --with")
        if not trials["image"].isin(clear.get("clear", [])).any():
            raise TooLittleData('no viewed image was rated without a "?"')
        variants = {name: (trials[trials["image"].isin(images)], PAPER) for name, images in clear.items()}
        report_variants(report, "subset", variants, "Decoding on subsets of the images.", recognise=["clear"])


def _report_judges(report: Report, judgements: pd.DataFrame, trials: pd.DataFrame | None) -> None:
    """Judges of short and of long viewings are kept apart."""
    matrices: dict[float, pd.DataFrame] = {}
    with report.step("Human judges"):
        if judgements.empty:
            raise TooLittleData("no scan path was judged")
        if judgements["simulated_path"].any():
            report.notice("The judges saw simulated scan paths, not people's.")
        judges, tests = [], []
        for seconds, answers in judgements.groupby((judgements["viewing_time"] / 1000).round(1)):
            judges.append(judge_accuracy(answers).assign(viewing_s=seconds))
            name = f"judges of {seconds:g} s scan paths against chance"
            tests.append(t_test(name, judges[-1]["accuracy"], 1 / len(TASKS)))
            matrices[seconds] = judge_confusion(answers)
        report.table("judges_test", pd.DataFrame(tests), "Accuracy against 0.25, by a two-sided t test.")
        report.data("judges", pd.concat(judges))
        cells = [tidy_confusion(matrix).assign(viewing_s=seconds) for seconds, matrix in matrices.items()]
        report.data("judges_confusion", pd.concat(cells))
        with report.figure("Each judge's accuracy and 95% interval. Dashes mark chance.", 6, 2.6) as figure:
            figures.ranked(figure, pd.concat(judges), 1 / len(TASKS), "Judges, by accuracy")
        with report.figure("The judges' answers, in percent of each row.", 3.6 * len(matrices)) as figure:
            figures.confusions(figure, {f"{seconds:g} s": matrix for seconds, matrix in matrices.items()})
    with report.step("Judges against the classifier"):
        if trials is None:
            raise TooLittleData("name the viewing study with --with")
        machine, seconds = decode(trials, features=PAPER).confusion(), _seconds(trials)
        if seconds not in matrices:
            raise TooLittleData(f"the viewing study has {seconds:g} s scan paths, and no judge saw such")
        r = confusion_correlation(matrices[seconds], machine)
        caption = "Pearson's r between the cells of the judges' and the LDA's confusion matrices."
        report.table("judges_and_classifier", pd.DataFrame([{"viewing_s": seconds, "r": r}]), caption)
        with report.figure("Answers in percent of each row. The LDA leaves out one trial.", 7) as figure:
            figures.confusions(figure, {"Judges": matrices[seconds], "LDA": machine})
