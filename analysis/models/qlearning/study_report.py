"""The whole analysis of a study: exclusions, learning, capture, the fits, and how capture follows them."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import pandas as pd

from ...report import Report, TooLittleData
from ...stats import t_test
from . import behaviour, figures
from .fit import SD_BOUNDS, Fit
from .group_tests import capture_and_learning, condition_tests, correlations
from .model_report import report_fits, stacked, warn_unless_converged


class Options(NamedTuple):
    """The keys under a paradigm's `analysis`."""

    exclude_at_chance: bool = True
    fastest_search: float = behaviour.FASTEST_SEARCH
    sd_bounds: tuple[float, float] = SD_BOUNDS
    estimate: Literal["median", "mode"] = "median"
    seed: int = 1


def report_study(report: Report, learning: pd.DataFrame, search: pd.DataFrame, given: Mapping[str, Any]) -> None:
    options = Options(**given)
    learning = learning[learning.participant.isin(learning.participant[learning.counted])]
    excluded = _report_exclusions(report, learning, search, options)
    learning, search = (table[~table.participant.isin(excluded)] for table in (learning, search))
    accuracy, times = (behaviour.pair_accuracy(learning), behaviour.search_times(search, options.fastest_search))
    with report.step("Learning"):
        _report_learning(report, learning, accuracy)
    with report.step("Capture"):
        _report_capture(report, search, times, options)
    if search.first_saccade.notna().any():
        _report_saccades(report, search)
    fits = report_fits(report, learning, sd_bounds=options.sd_bounds, seed=options.seed)
    with report.step("Capture and learning rates"):
        _report_relation(report, fits, times, accuracy, options)


def _report_exclusions(report: Report, learning: pd.DataFrame, search: pd.DataFrame, options: Options) -> list:
    report.section("Performance at chance")
    tests = behaviour.chance_levels(learning, search)
    report.data("chance_levels", tests)
    at_chance = tests[tests.at_chance]
    fewest = behaviour.FEWEST_TO_JUDGE
    report.text(
        "A participant is at chance if a one-sided binomial test does not put their answers above 50% (p of 0.05 "
        f"or more), in learning or in search. It takes {fewest['learning']} choices or {fewest['search']} search "
        f"answers to judge.{' Nobody was at chance.' if at_chance.empty else ''}"
    )
    if not at_chance.empty:
        names = ", ".join(f"{row.participant} ({row.task})" for row in at_chance.itertuples())
        fate = "left out of" if options.exclude_at_chance else "kept in"
        report.notice(f"At chance, and {fate} everything below: {names}.")
    return at_chance.participant.tolist() if options.exclude_at_chance else []


def _report_learning(report: Report, learning: pd.DataFrame, accuracy: pd.DataFrame) -> None:
    if accuracy.empty:
        raise TooLittleData("there are no choices from the learning task")
    people = learning.assign(timeouts=learning.counted & learning.chosen.isna()).groupby("participant")
    totals = people.agg(trials=("counted", "sum"), timeouts=("timeouts", "sum"), points=("total", "last"))
    report.data("learning", totals.join(accuracy).reset_index())
    with report.figure(
        "Choices of the better option: participants, and the mean with its standard error.", 4.5
    ) as figure:
        figures.conditions(axes := figure.subplots(), accuracy, "Pair", "Share of choices")
        axes.axhline(0.5, color="grey", linestyle=":", linewidth=1)
    above_chance = pd.DataFrame(t_test(pair, accuracy[pair], 0.5) for pair in accuracy)
    report.table("learning_against_chance", above_chance, "The share of better choices in each pair, against 0.5.")
    report.table("learning_anova", condition_tests(accuracy)[0], "The effect of the pair, from AB to EF.")


def _report_capture(report: Report, search: pd.DataFrame, times: pd.DataFrame, options: Options) -> None:
    if times.dropna().empty:
        raise TooLittleData("nobody has a correct search trial with each kind of distractor")
    report.text(
        f"Response times are means of correct answers from {options.fastest_search:g} ms up. A missed deadline "
        "counts as an error. The high-value distractor has colour A, and the low-value one colour B."
    )
    measures = {"rt": times, "correct": behaviour.by_distractor(search, search.correct)}
    report.data("capture", _long(measures))
    caption = "Search by distractor: participants, and the mean with its standard error."
    with report.figure(caption) as figure:
        raw, slowing, correct = figure.subplots(1, 3)
        figures.conditions(raw, times, "Distractor", "Response time (ms)")
        figures.conditions(slowing, times.sub(times.none, axis=0), "Distractor", "Slowing against none (ms)")
        figures.conditions(correct, measures["correct"], "Distractor", "Share correct")
    means = {
        name: table.agg(["count", "mean", "std"])
        .T.set_axis(["n", "mean", "sd"], axis=1)
        .reset_index(names="distractor")
        for name, table in measures.items()
    }
    report.table("capture_means", stacked(means, "measure"), "Response time (ms) and share correct.")
    tests = {name: condition_tests(table) for name, table in measures.items()}
    anovas, contrasts = (stacked({name: both[k] for name, both in tests.items()}, "measure") for k in (0, 1))
    report.table("capture_anova", anovas, "Repeated-measures ANOVA of the distractor, and its linear trend.")
    report.table("capture_contrasts", contrasts, "Paired t tests, corrected for the three of each measure.")


def _report_saccades(report: Report, search: pd.DataFrame) -> None:
    report.section("First saccades")
    report.text("Beyond the paper, which tracked no eyes. Shares are of the search trials with a saccade to a shape.")
    looked = search[search.first_saccade.notna()]
    shares = {
        f"to_{goal}": behaviour.by_distractor(looked, looked.first_saccade == goal) for goal in ("target", "distractor")
    }
    shares["to_distractor"]["none"] = float("nan")
    report.data("first_saccades", _long(shares))
    with report.figure(
        "Where the first saccade went: participants, and the mean with its standard error.", 7
    ) as figure:
        for axes, (name, table) in zip(figure.subplots(1, 2), shares.items()):
            figures.conditions(axes, table.dropna(axis=1, how="all"), "Distractor", f"Share to the {name[3:]}")
    target, distractor = shares.values()
    tests = [
        t_test("to the distractor, high - low", distractor.high - distractor.low),
        t_test("to the target, high - none", target.high - target.none),
        t_test("to the target, low - none", target.low - target.none),
    ]
    report.table("first_saccade_tests", pd.DataFrame(tests), "Paired t tests of the shares, uncorrected.")


def _report_relation(
    report: Report, fits: dict[str, Fit], times: pd.DataFrame, accuracy: pd.DataFrame, options: Options
) -> None:
    if not fits or times.dropna().empty:
        raise TooLittleData("it takes both a fitted model and search times with each kind of distractor")
    people = {scope: capture_and_learning(fit, times, accuracy, options.estimate) for scope, fit in fits.items()}
    tests = {scope: correlations(table) for scope, table in people.items()}
    for scope in reversed(fits):
        warn_unless_converged(report, scope, fits[scope])
        caption = f"Slowing against the posterior {options.estimate}s from {scope}, with least-squares lines."
        with report.figure(caption, 8) as figure:
            figures.capture_against_learning(figure, people[scope], tests[scope])
    report.data("capture_and_learning", stacked({scope: table.reset_index() for scope, table in people.items()}))
    report.table(
        "correlations",
        stacked(tests),
        "Spearman correlations, two-sided and uncorrected. The controls are how often A was chosen over B, and its "
        "final value. The lowest is the participant with the least difference in slowing.",
    )


def _long(measures: dict[str, pd.DataFrame]) -> pd.DataFrame:
    columns = {name: table.stack(future_stack=True) for name, table in measures.items()}
    return pd.DataFrame(columns).rename_axis(["participant", "distractor"]).reset_index()
