"""The group step: the paper's measures for each participant, as tables and a report."""

import zlib

import numpy as np
import pandas as pd

from ...findings import p_in_words
from ...report import Report, TooLittleData
from ...stats import correlation
from ..contract import Tables
from . import figures, findings, roc
from .accuracy import difficulty, difficulty_tests
from .bias import FEWEST_FIXATIONS, centroid_weight
from .claims import CHANCE, LEAST_WEIGHT, LOCAL, Person, group_tests
from .predictors import CENTROID, MAPPED, SWEEP, Pooling
from .roc import Interval
from .scoring import BLIND_BASELINES, CENTRE_OF_MASS, EDGE, PEAK, PREDICTED

FEWEST_TRIALS = 10
FIXATION = ["participant", "session", "attempt", "fixation"]
_UNKNOWN = Interval(np.nan, np.nan, np.nan)


def estimate(fixations: pd.DataFrame, scores: pd.DataFrame, errors: pd.DataFrame, rng: np.random.Generator) -> Person:
    """From one participant's rows of the tables that `score_viewings` gives."""
    key = [name for name in FIXATION if name in scores]
    # A session of a single trial has no other trial to draw a smart random fixation from.
    usable = scores.dropna(subset=list(BLIND_BASELINES))[key].drop_duplicates()
    fixations, scores, errors = (
        table.merge(usable).sort_values(key, kind="stable") for table in (fixations, scores, errors)
    )
    trial = fixations.groupby(key[:-1]).ngroup()
    if trial.nunique() < FEWEST_TRIALS:
        raise TooLittleData(f"{trial.nunique()} trials with exploring fixations, and {FEWEST_TRIALS} are needed")
    times = roc.resamples(rng, trial)
    predictors = list(scores.groupby(["strategy", "weight"], sort=False))
    places = (fixations[columns].to_numpy() for columns in (["x", "y"], PEAK, EDGE, CENTRE_OF_MASS))
    areas = {
        baseline: {predictor: roc.roc_area(rows.fixated, rows[baseline], times) for predictor, rows in predictors}
        for baseline in BLIND_BASELINES
    }
    areas["contour"] = {key: roc.mean(rows.contour_area, times) for key, rows in predictors if key[0] in MAPPED}
    return Person(
        areas,
        {strategy: roc.mean(errors.error[errors.strategy == strategy], times) for strategy in PREDICTED},
        centroid_weight(*places, times=times) if len(fixations) >= FEWEST_FIXATIONS else None,
    )


def write_report(tables: Tables, report: Report, pooling: Pooling) -> pd.DataFrame:
    """Gives each participant's main estimates."""
    people = {}
    for name in ("viewings", "fixations", "scores", "predictions"):
        report.data(name, tables[name])
    with report.step("Which strategy predicts the fixations?", is_main=True):
        people = report_strategies(tables, report)
    with report.step("Performance and eye movements"):
        _behaviour(tables, report)
    with report.step("What the strategies predict"):
        if tables["predictions"].empty:
            raise TooLittleData("no trial ran from the marker to the shape")
        figures.predictions(report, tables["predictions"])
        figures.example(report, tables["example"], tables["fixations"], pooling)
    rows = {name: _main_estimates(person) for name, person in people.items()}
    correct = 100 * tables["viewings"].groupby("participant").correct.mean().rename("percent_correct")
    return pd.DataFrame(rows).T.join(correct, how="right")


def report_strategies(tables: Tables, report: Report) -> dict[str, Person]:
    """The sections on strategies, from the tables of `score_viewings` with a column `participant`."""
    people = _people(tables, report)
    tests = group_tests(list(people.values()))
    for paragraph in findings.of_strategies(list(people.values()), tests):
        report.finding(paragraph)
    _verdicts(people, report)
    _areas(people, tables["scores"], pd.DataFrame(tests), report)
    _centroid_bias(people, report)
    _errors(people, report)
    return people


def _main_estimates(person: Person) -> dict[str, float]:
    areas = {f"{strategy}_area": area.value for (strategy, _), area in person.intervals["contour"].items()}
    return areas | {"fitted_weight": _fitted_weight(person).value}


def _fitted_weight(person: Person) -> Interval:
    """The fit describes fixations that aim at the local map's peaks, so there must be some."""
    return roc.interval(person.weight) if person.follows_local and person.weight is not None else _UNKNOWN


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
        strategy, weight, rivals = person.verdict
        area = person.intervals["contour"].get(LOCAL if strategy == CENTROID else (strategy, 0), _UNKNOWN)
        row = {"participant": name, "strategy": strategy, "weight": weight, **_cells("area", area)}
        rows.append(row | {"not_better_than": ", ".join(rivals)})
    table = pd.DataFrame(rows)
    report.table(
        "strategy",
        table,
        "A strategy counts if its ROC area's interval lies above 0.5 against two baselines of the next section, the "
        "contour and smart random. The best has the largest area against the contour, which is given here. The "
        "centroid bias counts if it beats plain local uncertainty significantly, and the fitted weight's interval "
        f"lies above {LEAST_WEIGHT}. The weight here is the sweep's peak, which runs low.",
    )


def _areas(people: dict[str, Person], scores: pd.DataFrame, tests: pd.DataFrame, report: Report) -> None:
    report.section("ROC analysis")
    report.text(
        "The paper's baselines are random places, and smart random: the person's own fixations on other shapes. Both "
        "are blind to the shape, so anyone who looks along the contour beats them, even at random. The contour "
        "baseline asks whether a map tells which part of the contour was picked, beyond the person's habits: a "
        "favourite direction, tips, corners, a length of saccade, and not looking back."
    )
    areas = pd.DataFrame(
        {"participant": name, "baseline": baseline, "strategy": strategy, "weight": weight, **_cells("area", area)}
        for name, person in people.items()
        for baseline, intervals in person.intervals.items()
        for (strategy, weight), area in intervals.items()
    )
    figures.contour_areas(report, areas[areas.baseline == "contour"])
    figures.roc_curves(report, scores, areas)
    report.table(
        "roc",
        areas.assign(above_chance=areas.low > CHANCE),
        f"ROC areas. The 95% intervals, from {roc.BOOTSTRAPS:,} resamples of the participant's trials, hold for all "
        "strategies of a baseline at once. An area above chance against one baseline does not yet show a strategy.",
    )
    differences = pd.DataFrame(
        {"participant": name, "comparison": " - ".join(pair), **_cells("difference", difference)}
        for name, person in people.items()
        for pair, difference in person.differences.items()
    )
    report.table(
        "roc_differences",
        differences.assign(significant=(differences.low > 0) | (differences.high < 0)),
        "Differences between areas against the contour, with 95% intervals that hold for all three at once.",
    )
    report.table(
        "tests",
        tests,
        "Beyond the paper: t tests across participants, on the areas against the contour, and for the centroid "
        "against smart random. Those against chance and of the centroid are one-sided. "
        "One strategy leads another only if it also beats chance.",
    )


def _centroid_bias(people: dict[str, Person], report: Report) -> None:
    report.section("Centroid bias")
    sweep, weights = [], []
    for name, person in people.items():
        follows, areas = person.follows_local, person.areas["smart_random"]
        over_global = roc.joint_intervals({key: areas[key] - areas["global", 0] for key in [LOCAL, *SWEEP]})
        for key, lead in over_global.items():
            row = {"participant": name, "weight": key[1], **_cells("area", roc.interval(areas[key]))}
            is_earned = person.verdict.strategy == CENTROID and key in person.earned_weights
            sweep.append(row | {"above_local": is_earned, "above_global": follows and lead.low > 0})
        fitted = _fitted_weight(person)
        weights.append({"participant": name, "best_in_sweep": person.best_weight, **_cells("fitted_weight", fitted)})
    report.data("centroid_sweep", pd.DataFrame(sweep))
    global_areas = {name: person.areas["smart_random"]["global", 0.0][0] for name, person in people.items()}
    figures.sweep(report, pd.DataFrame(sweep), global_areas)
    report.table(
        "centroid_weight",
        pd.DataFrame(weights),
        "The weight with the largest area, as in the paper, runs low when many fixations follow no map. The "
        "fitted weight allows for those. It is given for those who follow local uncertainty. An error in the "
        f"calibration's gain moves it by a few hundredths, so only a weight above {LEAST_WEIGHT} shows a bias.",
    )


def _errors(people: dict[str, Person], report: Report) -> None:
    report.section("Fixation error")
    table = pd.DataFrame(
        {"participant": name, "strategy": strategy, **_cells("error", roc.interval(error))}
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
    report.beside_paper += findings.beside_paper(table)
    means = table[["amplitude", "dwell"]].dropna()
    if len(means) >= 3 and (means.std() > 0).all():
        r, p = correlation(means.amplitude, means.dwell)
        report.text(f"Across {len(means)} participants, amplitude and dwell time have r = {r:.2f} ({p_in_words(p)}).")
    answered = viewings.dropna(subset="correct")
    levels = answered.groupby(["participant", "step", "level"]).correct.agg(trials="size", percent_correct="mean")
    levels = levels.assign(percent_correct=100 * levels.percent_correct).reset_index()
    report.data("accuracy", levels.drop(columns="step"))
    if len(people := difficulty(answered)):
        caption = (
            "Accuracy against guessing (one-sided), and the percent correct gained a level, with its 95% interval."
        )
        report.finding(findings.of_accuracy(people))
        report.table("difficulty", people, caption)
        report.table("difficulty_tests", pd.DataFrame(difficulty_tests(people)), "The same across participants.")
    figures.behaviour(report, levels, fixations)
    if len(fixations):
        figures.fixation_maps(report, fixations)


def _cells(name: str, interval: Interval) -> dict[str, float]:
    return dict(zip([name, "low", "high"], interval))
