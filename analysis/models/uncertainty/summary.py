"""The group step: the paper's measures for each participant, as tables and a report."""

import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...report import Report, TooLittleData
from .. import Tables
from . import figures, roc
from .bias import FEWEST_FIXATIONS, centroid_weight
from .roc import NO_STRATEGY, PAPERS_PREDICTORS, Predictor
from .scoring import BASELINES, CENTRE_OF_MASS, CENTROID, PEAK, PREDICTED

FEWEST_TRIALS = 10
FIXATION = ["participant", "session", "attempt", "fixation"]


@dataclass
class Person:
    """One participant's estimates, each followed by its bootstrap values."""

    areas: dict[str, dict[Predictor, np.ndarray]]
    errors: dict[str, np.ndarray]
    weight: np.ndarray | None


def estimate(fixations: pd.DataFrame, scores: pd.DataFrame, errors: pd.DataFrame, rng: np.random.Generator) -> Person:
    """From one participant's rows of the tables that `score_viewings` gives."""
    key = [name for name in FIXATION if name in scores]
    # A session of a single trial has no other trial to draw a smart random fixation from.
    usable = scores.dropna(subset=list(BASELINES))[key].drop_duplicates()
    fixations, scores, errors = (
        table.merge(usable).sort_values(key, kind="stable") for table in (fixations, scores, errors)
    )
    trial = fixations.groupby(key[:-1]).ngroup()
    if trial.nunique() < FEWEST_TRIALS:
        raise TooLittleData(f"{trial.nunique()} trials with exploring fixations, and {FEWEST_TRIALS} are needed")
    times = roc.resamples(rng, trial)
    predictors = list(scores.groupby(["strategy", "weight"], sort=False))
    places = (fixations[columns].to_numpy() for columns in (["x", "y"], PEAK, CENTRE_OF_MASS))
    return Person(
        {
            baseline: {predictor: roc.roc_area(rows.fixated, rows[baseline], times) for predictor, rows in predictors}
            for baseline in BASELINES
        },
        {strategy: roc.mean(errors.error[errors.strategy == strategy], times) for strategy in PREDICTED},
        centroid_weight(*places, times=times) if len(fixations) >= FEWEST_FIXATIONS else None,
    )


def write_report(tables: Tables, report: Report) -> None:
    for name in ("viewings", "fixations", "scores", "predictions"):
        report.data(name, tables[name])
    with report.step("Which strategy predicts the fixations?"):
        people = _people(tables, report)
        _verdicts(people, report)
        _areas(people, tables["scores"], report)
        _centroid_bias(people, report)
        _errors(people, report)
    with report.step("Performance and eye movements"):
        _behaviour(tables, report)
    with report.step("What the strategies predict"):
        if tables["predictions"].empty:
            raise TooLittleData("no trial ran from the marker to the shape")
        figures.predictions(report, tables["predictions"])
        figures.example(report, tables["example"], tables["fixations"])


def _people(tables: Tables, report: Report) -> dict[str, Person]:
    parts = [tables[name] for name in ("fixations", "scores", "errors")]
    rows = [part.groupby("participant").indices for part in parts]
    people = {}
    for name in sorted(tables["viewings"].participant.unique()):
        own = (part.iloc[index.get(name, [])] for part, index in zip(parts, rows))
        try:
            people[name] = estimate(*own, rng=np.random.default_rng(zlib.crc32(name.encode())))
        except TooLittleData as reason:
            report.notice(f"No strategy is tested for participant {name}: {reason}.")
    if not people:
        raise TooLittleData("no participant has enough trials")
    return people


def _verdicts(people: dict[str, Person], report: Report) -> None:
    rows = []
    for name, person in people.items():
        areas = person.areas["smart_random"]
        strategy, weight, rivals = roc.verdict(areas)
        area = _interval("area", areas.get((strategy, weight)))
        rows.append({"participant": name, "strategy": strategy, "weight": weight, **area})
        rows[-1]["not_better_than"] = ", ".join(rivals)
    table = pd.DataFrame(rows)
    found = [f"{strategy}, {count} of {len(table)}" for strategy, count in table.strategy.value_counts().items()]
    report.text(f"Participants by their best predictor: {'; '.join(found)}.")
    report.table(
        "strategy",
        table,
        "The strategy with the largest ROC area against the smart random baseline, with its 95% interval. "
        f"The centroid bias counts only if it beats plain local uncertainty significantly. '{NO_STRATEGY}' "
        "means that no strategy beats chance.",
    )


def _areas(people: dict[str, Person], scores: pd.DataFrame, report: Report) -> None:
    report.section("ROC analysis")
    areas = pd.DataFrame(
        {"participant": name, "baseline": baseline, "strategy": key[0], "weight": key[1]}
        | _interval("area", person.areas[baseline][key])
        for name, person in people.items()
        for baseline in BASELINES
        for key in PAPERS_PREDICTORS
    )
    figures.roc_curves(report, scores, areas)
    report.table(
        "roc",
        areas.assign(above_chance=areas.low > 0.5),
        f"ROC areas, with 95% intervals from {roc.BOOTSTRAPS:,} resamples of the participant's trials.",
    )
    smart = {name: person.areas["smart_random"] for name, person in people.items()}
    differences = pd.DataFrame(
        {"participant": name, "comparison": f"{first[0]} - {second[0]}"}
        | _interval("difference", own[first] - own[second])
        for name, own in smart.items()
        for index, first in enumerate(PAPERS_PREDICTORS)
        for second in PAPERS_PREDICTORS[:index]
    )
    report.table(
        "roc_differences",
        differences.assign(significant=(differences.low > 0) | (differences.high < 0)),
        "Differences between areas against the smart random baseline. The centroid weight is 0.25.",
    )
    tests = pd.DataFrame(roc.group_tests(list(smart.values())))
    report.table("tests", tests, "Beyond the paper: the same areas tested across participants.")


def _centroid_bias(people: dict[str, Person], report: Report) -> None:
    report.section("Centroid bias")
    sweep, weights = [], []
    for name, person in people.items():
        areas = person.areas["smart_random"]
        for (strategy, weight), area in areas.items():
            if strategy in ("local", CENTROID):
                beats = {
                    f"above_{other}": roc.interval(area - areas[other, 0.0])[1] > 0 for other in ("local", "global")
                }
                sweep.append({"participant": name, "weight": weight, **_interval("area", area), **beats})
        # The fit describes fixations that aim at the local map's peak, so there must be some.
        follows = roc.verdict(areas).strategy in ("local", CENTROID)
        fitted = _interval("fitted_weight", person.weight if follows else None)
        weights.append({"participant": name, "best_in_sweep": roc.best_weight(areas), **fitted})
    report.data("centroid_sweep", pd.DataFrame(sweep))
    global_areas = {name: person.areas["smart_random"]["global", 0.0][0] for name, person in people.items()}
    figures.sweep(report, pd.DataFrame(sweep), global_areas)
    report.table(
        "centroid_weight",
        pd.DataFrame(weights),
        "The weight with the largest area, as in the paper, runs low when many fixations follow no map. The "
        "fitted weight allows for those. It is given where local uncertainty is the best predictor.",
    )


def _errors(people: dict[str, Person], report: Report) -> None:
    report.section("Fixation error")
    table = pd.DataFrame(
        {"participant": name, "strategy": strategy, **_interval("error", error)}
        for name, person in people.items()
        for strategy, error in person.errors.items()
    )
    figures.errors(report, table)
    report.table("fixation_error", table, "Mean fixation error in degrees, with its 95% interval.")


def _behaviour(tables: Tables, report: Report) -> None:
    viewings, fixations = tables["viewings"], tables["fixations"]
    if viewings.empty:
        raise TooLittleData("there is no valid trial")
    # The display's end cuts a trial's last fixation short, so its dwell time is not known.
    is_last = ~fixations.duplicated(FIXATION[:-1], keep="last")
    fixations = fixations.assign(dwell=fixations.dwell.mask(is_last))
    exploring = fixations[fixations.role == "exploring"].groupby("participant")
    trials = viewings.assign(kept=viewings.excluded == "").groupby("participant")
    table = pd.DataFrame(
        {
            "trials": trials.size(),
            "percent_correct": 100 * trials.correct.mean(),
            "excluded": trials.size() - trials.kept.sum(),
            "exploring_fixations": exploring.size().reindex(trials.size().index, fill_value=0) / trials.kept.sum(),
            "amplitude": exploring.amplitude.mean(),
            "dwell": exploring.dwell.mean(),
            "percent_outside": 100 * exploring.outside.mean(),
        }
    ).reset_index()
    report.table(
        "participants",
        table,
        "Exploring fixations a trial, their mean saccade amplitude (deg) and dwell time (ms), and the share "
        "outside the shape. Excluded trials count toward percent correct.",
    )
    means = table[["amplitude", "dwell"]].dropna()
    if len(means) >= 3 and (means.std() > 0).all():
        r = means.amplitude.corr(means.dwell)
        report.text(f"Across {len(means)} participants, amplitude and dwell time correlate at r = {r:.2f}.")
    reasons = viewings[viewings.excluded != ""].groupby(["participant", "excluded"]).size()
    if len(reasons):
        report.table("left_out", reasons.reset_index(name="trials"), "Trials left out of the strategy analysis.")
    levels = viewings.groupby(["participant", "level"]).correct.agg(trials="size", percent_correct="mean")
    levels = levels.assign(percent_correct=100 * levels.percent_correct).reset_index()
    report.data("accuracy", levels)
    figures.behaviour(report, levels, fixations)
    if len(fixations):
        figures.fixation_maps(report, fixations)


def _interval(name: str, estimate: np.ndarray | None) -> dict[str, float]:
    return dict(zip([name, "low", "high"], [np.nan] * 3 if estimate is None else roc.interval(estimate)))
