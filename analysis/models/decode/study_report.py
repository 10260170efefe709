"""The group step for a viewing, rating or judges study, and for a viewing study joined to another."""

import math
from typing import Any

import pandas as pd

from ...errors import DataError
from ...findings import Claim, Estimate, mean_of, p_in_words
from ...pipeline.accounting import ATTEMPT
from ...report import Report, TooLittleData
from ...words import count
from ..contract import Tables
from . import figures
from .decoding import decode
from .decoding_report import describe, report_decoding, report_per_image, report_variants, tidy_confusion
from .design import natural_order
from .features import PAPER, SPATIAL, TEMPORAL
from .judges import confusion_correlation, judge_accuracy, judge_confusion, judges_test
from .measures import LEAST_FIXATED
from .paper import beside_paper
from .ratings import agreement_table, image_subsets, task_correlations
from .scans import LABELS, Scans

_PICTURES_IN_DETAIL, _MOST_PICTURES, _SHEET_COLUMNS = 2, 96, 8
_AGREEMENT = "The mean correlation, with its 95% interval over images, and a one-sided p."


def write_report(tables: Tables, report: Report, other: Tables | None) -> pd.DataFrame:
    """Gives each participant's mean features, mean ratings, or accuracy as a judge."""
    other = other or {}
    if other and "viewed" not in tables and "viewed" not in other:
        raise DataError("--with joins a viewing study to another, and neither of these is a viewing study")
    both = {**other, **tables}
    if any(table["stand_in"].any() for table in both.values() if "stand_in" in table):
        report.notice("The pictures were generated scenes that stand in for photographs.", at_top=True)
    scans = Scans(both) if "viewed" in both else None
    if scans and "viewed" in tables:
        _report_viewing(report, tables, scans)
    if "ratings" in both:
        _report_ratings(report, both["ratings"], scans.whole if scans else None)
    if "judgements" in both:
        _report_judges(report, both["judgements"], scans)
    if scans and "viewed" in tables and "viewed" in other:
        with report.step("Beside the other viewing study"):
            studies = {"this": scans, "other": Scans(other)}
            variants = {f"{name} ({each.seconds:g} s)": (each.whole, PAPER) for name, each in studies.items()}
            report_variants(report, "study", variants, "Both studies.", ["lda"], list(variants))
    report.beside_paper += (
        beside_paper(report.tables, scans.whole, scans.seconds) if scans else beside_paper(report.tables)
    )

    if "ratings" in tables:
        return tables["ratings"].pivot_table("rating", "participant", "task")
    if "judgements" in tables:
        return judge_accuracy(tables["judgements"]).set_index("participant")[["accuracy"]]
    return scans.whole.groupby("participant")[list(PAPER)].mean() if scans else pd.DataFrame()


def _report_viewing(report: Report, tables: Tables, scans: Scans) -> None:
    pictures = tables["pictures"].drop_duplicates(["image", "picture"])
    if len(clash := pictures[pictures["image"].duplicated(keep=False)].sort_values("image", kind="stable")):
        first, second = clash["participant"].iloc[:2]
        raise DataError(f"{first} and {second} saw different pictures called {clash['image'].iloc[0]}")
    trials, viewed = scans.whole.join(scans.further_features()), tables["viewed"]
    report.section("Eye movements")
    report.text(
        f"{describe(trials)} Left out, with under {LEAST_FIXATED:.0%} of the viewing time in fixations: "
        f"{len(viewed) - len(trials)} of {len(viewed)} trials."
    )
    if (longest := scans.trials["length"].max()) > 1.1 * scans.length:
        report.notice(
            f"Viewings lasted from {scans.seconds:g} to {longest / 1000:.1f} s. Features are comparable only over one "
            f"length of time, so these results use the first {scans.seconds:g} s of each."
        )
    if again := int(viewed["seen_before"].sum()):
        report.text(f"Trials whose picture had already been shown, as after an attempt that was broken off: {again}.")
    report.data("features", trials[[*LABELS, *PAPER]])
    report.data("further_features", trials[[*LABELS, *SPATIAL, *TEMPORAL]])
    report.data("fixations", tables["fixations"])
    report.table(
        "features_by_task",
        trials.groupby(["task", "participant"])[list(PAPER)].mean().groupby("task").mean().reset_index(),
        "The seven features, as means of participants' means: fixations, their duration (ms), saccade "
        "amplitude (deg), the picture covered (%), and the shares of dwell time.",
    )
    with report.step("Where viewers looked, by task"):
        _report_pictures(report, pictures, tables["fixations"].merge(scans.trials[[*ATTEMPT, "width"]]))
    report_decoding(report, trials, PAPER, scans.blind_features)
    with report.step("Early and late viewing"):
        if not scans.length > 2100:
            raise TooLittleData("no picture was viewed for more than 2 s")
        windows = {"first 1 s": (0, 1000), "first 2 s": (0, 2000), f"last {scans.seconds - 2:g} s": (2000, math.inf)}
        variants = {name: (scans.features(*window), PAPER) for name, window in windows.items()}
        report_variants(report, "window", variants, "Decoding the task from part of each viewing.")
    report_per_image(report, trials, PAPER)
    with report.step("Beyond the paper: where and when"):
        sets = {"seven": PAPER, "spatial": SPATIAL, "temporal": TEMPORAL, "all": PAPER + SPATIAL + TEMPORAL}
        variants = {name: (trials, features) for name, features in sets.items()}
        caption = (
            "Decoding the task from the paper's seven features, from where the eyes dwelt (spatial), from the order "
            "and timing of the fixations (temporal), and from all."
        )
        report_variants(report, "features", variants, caption, ["lda"])
    with report.step("Agreement of the viewers' ratings"):
        caption = f"Between two viewers who rated the same images under the same task. {_AGREEMENT}"
        report.table("viewer_agreement", agreement_table(viewed), caption)


def _report_pictures(report: Report, pictures: pd.DataFrame, fixations: pd.DataFrame) -> None:
    if fixations.empty:
        raise TooLittleData("no trial has usable fixations")
    images = natural_order(fixations["image"].unique())[:_MOST_PICTURES]
    pictures = pictures.set_index("image", drop=False).loc[images]
    # A picture that was shown in several sizes is drawn in one.
    zoom = fixations["image"].map(pictures["width"]) / fixations["width"]
    fixations = fixations.assign(x=zoom * fixations["x"], y=zoom * fixations["y"])
    for picture in pictures.head(_PICTURES_IN_DETAIL).itertuples():
        looks = fixations[fixations["image"] == picture.image]
        tasks = natural_order(looks["task"].unique())
        caption = f"{picture.image} by task: up to six viewers' scan paths, and everyone's dwell time (bright: long)."
        with report.figure(caption, width=min(10, 2.4 * len(tasks) + 0.4), height=5.1) as figure:
            figures.by_task(figure, picture, looks, tasks)
    height = 1.4 * math.ceil(len(pictures) / _SHEET_COLUMNS) + 0.2
    with report.figure(f"Dwell time under all tasks, on {count(len(pictures), 'picture')}.", 10, height) as figure:
        figures.contact_sheet(figure, pictures, fixations, _SHEET_COLUMNS)


def _report_ratings(report: Report, ratings: pd.DataFrame, trials: pd.DataFrame | None) -> None:
    clear: dict[str, pd.Series] = {}
    with report.step("Agreement of the raters", is_main=True):
        if ratings.empty:
            raise TooLittleData("no picture was rated")
        images = image_subsets(ratings)
        report.data("ratings", ratings.drop(columns="stand_in"))
        report.data("image_subsets", images)
        unclear = images["subset"] == "unclear"
        report.text(
            f"{count(ratings['participant'].nunique(), 'rater')} saw {count(len(images), 'image')}. Those that got a "
            f'"?" from anyone are left out of what follows: {unclear.sum()}.'
        )
        clear["clear"] = images["image"][~unclear]
        for half in ("most agreement", "least agreement"):
            clear[half] = images["image"][images["subset"] == half]
        rated = ratings[ratings["image"].isin(clear["clear"])]
        report.table("rater_agreement", tasks := agreement_table(rated), f"Between two raters. {_AGREEMENT}")
        report.finding(" ".join(map(_agreement_in_words, tasks.to_dict("records"))))
        report.table("task_correlations", task_correlations(rated), "Between the images' mean ratings.")
        with report.figure("Every rating, and each image's mean.", height=2.6) as figure:
            figures.rating_spread(figure, rated)
    with report.step("Decoding by the raters' agreement"):
        if trials is None:
            raise TooLittleData("name the viewing study with --with")
        if not trials["image"].isin(clear.get("clear", [])).any():
            raise TooLittleData('no viewed image was rated without a "?"')
        variants = {name: (trials[trials["image"].isin(images)], PAPER) for name, images in clear.items()}
        caption = 'Decoding the task on the clear images, which got no "?", and on their halves by agreement.'
        verdict = report_variants(report, "subset", variants, caption, recognise=["clear"])
        report.finding(f"Decoding was repeated on the images that were clear to all, and on their halves. {verdict}")


def _agreement_in_words(row: dict[str, Any]) -> str:
    claim = f"agree on {row['task']}"
    r = Estimate(row["r"], row["low"], row["high"]).said("", p_in_words(row["p"], "one-sided p"), digits=2)
    return f"{Claim(f'raters {claim}', f'Raters {claim}', '').verdict(1, row['p'])}: mean r = {r}."


def _judges_in_words(seconds: float, accuracies: pd.Series, chance: float, p: float) -> str:
    claim = f"judges tell the task from {seconds:g} s scan paths"
    correct = mean_of(100 * accuracies).within(0, 100).said("% correct", p_in_words(p, "one-sided p"), digits=1)
    return f"{Claim(claim, claim.capitalize(), '').verdict(1, p)}: {correct}, where a guess scores {chance:.1%}."


def _report_judges(report: Report, judgements: pd.DataFrame, scans: Scans | None) -> None:
    """Judges of short and of long viewings are kept apart."""
    matrices: dict[float, pd.DataFrame] = {}
    with report.step("Human judges", is_main=True):
        if judgements.empty:
            raise TooLittleData("no scan path was judged")
        if judgements["simulated_path"].any():
            report.notice("The judges saw simulated scan paths, not people's.")
        judges, tests = [], []
        for seconds, answers in judgements.groupby((judgements["viewing_time"] / 1000).round(1)):
            judges.append(judge_accuracy(answers).assign(viewing_s=seconds))
            name = f"judges of {seconds:g} s scan paths against chance"
            tests.append(judges_test(name, answers))
            report.finding(_judges_in_words(seconds, judges[-1]["accuracy"], tests[-1]["chance"], tests[-1]["p"]))
            matrices[seconds] = judge_confusion(answers)
        caption = (
            "p is one-sided, from swapping the tasks of each viewer's blocks. The file also has the paper's t test, "
            "which is too bold where judges share their viewers and their notions."
        )
        report.table("judges_test", pd.DataFrame(tests)[["test", "n", "mean", "sd", "chance", "p"]], caption)
        report.data("judges_test", pd.DataFrame(tests))
        report.data("judges", pd.concat(judges))
        cells = [tidy_confusion(matrix).assign(viewing_s=seconds) for seconds, matrix in matrices.items()]
        report.data("judges_confusion", pd.concat(cells))
        with report.figure("Each judge's accuracy and 95% interval. Dashes mark chance.", 6, 2.6) as figure:
            figures.ranked(figure, pd.concat(judges), tests[0]["chance"], "Judges, by accuracy")
        with report.figure("The judges' answers, in percent of each row.", 3.6 * len(matrices)) as figure:
            figures.confusions(figure, {f"{seconds:g} s": matrix for seconds, matrix in matrices.items()})
    with report.step("Judges against the classifier"):
        if scans is None:
            raise TooLittleData("name the viewing study with --with")
        machine, seconds = decode(scans.whole, features=PAPER).confusion(), scans.seconds
        if seconds not in matrices:
            raise TooLittleData(f"the viewing study has {seconds:g} s scan paths, and no judge saw such")
        r, p = confusion_correlation(matrices[seconds], machine)
        caption = "Pearson's r between the cells of the judges' and the LDA's confusion matrices; p is one-sided."
        report.table("judges_and_classifier", pd.DataFrame([{"viewing_s": seconds, "r": r, "p": p}]), caption)
        with report.figure("Answers in percent of each row. The LDA leaves out one trial.", 7) as figure:
            figures.confusions(figure, {"Judges": matrices[seconds], "LDA": machine})
