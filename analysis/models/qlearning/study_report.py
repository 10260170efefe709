"""The whole analysis of a study: exclusions, learning, capture, the fits, and how capture follows them."""

from typing import TYPE_CHECKING

import pandas as pd

from ...findings import ALPHA, correlation_of, mean_in, p_of
from ...pipeline.accounting import ATTEMPT
from ...report import GREY, Report, TooLittleData
from ...words import count, listed
from ..contract import Tables
from . import behaviour, figures
from .chance import FEWEST_TO_JUDGE
from .choices import answered
from .findings import Finding, is_above, is_below, report_findings
from .fit import Fit
from .group_tests import capture_and_learning, condition_tests, correlations, learning_tests
from .individual import own_estimates
from .model_report import NOT_CONVERGED, report_fits, stacked, warn_unless_converged
from .paper import beside_paper
from .search_report import report_capture, report_saccades
from .terms import AB_ONLY, ALL_PAIRS, HIGH, LEARNING, NONE, SEARCH

if TYPE_CHECKING:
    from .spec import QLearning


def report_study(report: Report, tables: Tables, model: "QLearning") -> pd.DataFrame:
    """Returns each participant's main estimates, which are independent of the other participants'."""
    learning, search = (tables[name].sort_values(ATTEMPT, ignore_index=True) for name in ("choices", "searches"))
    learning = learning[learning.participant.isin(learning.participant[learning.counted].unique())]
    everybodys, findings = answered(learning), list[Finding]()
    excluded = _report_exclusions(report, tables["chance"], model)
    learning, choices, search = (each[~each.participant.isin(excluded)] for each in (learning, everybodys, search))
    times = behaviour.search_times(search, model.fastest_search)
    with report.step("Learning", is_main=True):
        _report_gaps(report, learning)
        findings.append(_report_above_chance(report, everybodys))
        _report_pairs(report, learning, choices)
    with report.step("Capture", is_main=True):
        findings += report_capture(report, search, times, model.fastest_search)
    if search.first_saccade.notna().any():
        findings += report_saccades(report, search)
    fits = report_fits(report, findings, choices, learning.participant.drop_duplicates(), model)
    with report.step("Capture and learning rates"):
        findings += _report_relation(report, fits, times, model.estimate)
    report_findings(report, findings)
    if excluded:
        people = count(len(set(excluded)), "participant")
        report.finding(f"All but the test of learning leave out {people} who performed at chance.")
    report.beside_paper += beside_paper(
        report.tables, model.estimate, [each for each in fits if not fits[each].converged]
    )
    rates = own_estimates(fits[ALL_PAIRS].choices) if ALL_PAIRS in fits else None
    estimates = [behaviour.accuracy(choices).rename("accuracy"), rates, behaviour.slowing(times)]
    return pd.concat(estimates, axis=1).dropna(axis=1, how="all")


def _report_exclusions(report: Report, tests: pd.DataFrame, model: "QLearning") -> list:
    report.section("Performance at chance")
    report.data("chance_levels", tests)
    at_chance = tests[tests.at_chance]
    report.text(
        "A participant is at chance if a one-sided binomial test does not put their answers above 50% (p of 0.05 "
        f"or more), in learning or in search. It takes {FEWEST_TO_JUDGE[LEARNING]} choices or "
        f"{FEWEST_TO_JUDGE[SEARCH]} search answers to judge.{' Nobody was at chance.' if at_chance.empty else ''}"
    )
    if not at_chance.empty:
        names = ", ".join(f"{row.participant} ({row.task})" for row in at_chance.itertuples())
        fate = "left out of all but the tests against chance" if model.exclude_at_chance else "kept in everything below"
        report.notice(f"At chance, and {fate}: {names}.")
    return at_chance.participant.tolist() if model.exclude_at_chance else []


def _report_gaps(report: Report, learning: pd.DataFrame) -> None:
    present = pd.crosstab(learning.participant, learning.session) > 0
    after_a_gap = (present & (~present).cummax(axis=1)).any(axis=1)
    if names := list(present.index[after_a_gap]):
        report.notice(f"An earlier session of learning is missing for {listed(names)}. The fits lack what it taught.")


def _report_above_chance(report: Report, choices: pd.DataFrame) -> Finding:
    if choices.right[choices.counted].isna().all():
        raise TooLittleData("there are no choices between a better and a worse option")
    tests = learning_tests(choices)
    report.table(
        "learning_against_chance",
        tests,
        "The share of better choices, against 0.5. Participants at chance are included, since leaving them out would "
        "make the result. The last row is against 0: the share beyond what staying after a win and shifting after a "
        "loss would give, which takes no learning.",
    )
    overall, beyond = tests.iloc[-2], tests.iloc[-1]
    share = mean_in(overall).within(0, 1).times(100).said("% better choices", p_of(overall), digits=1)
    surplus = mean_in(beyond).times(100).said("points beyond win-stay, lose-shift", p_of(beyond), digits=1)
    claim, opposite = "Participants learn which options pay", "Participants prefer the options that pay less"
    is_shown = is_above(overall, 0.5) and is_above(beyond)
    return Finding(claim, is_shown, f"{share}; {surplus}", opposite * is_below(overall, 0.5))


def _report_pairs(report: Report, learning: pd.DataFrame, choices: pd.DataFrame) -> None:
    accuracy, pairs = behaviour.pair_accuracy(choices), behaviour.pairs(choices)
    if accuracy.empty:
        raise TooLittleData("everybody was at chance")
    people = learning.assign(timeouts=learning.counted & learning.chosen.isna()).groupby("participant")
    totals = people.agg(trials=("counted", "sum"), timeouts=("timeouts", "sum"), points=("total", "last"))
    report.data("learning", totals.join(accuracy).reset_index())
    report.table(
        "pairs",
        pairs.reset_index(),
        "The first option is the better one, by the scheduled advantage in its chance to pay. With none, the pair is "
        "fitted, but has no share of better choices. The last columns give how often each option paid when chosen.",
    )
    caption = "Choices of the better option: participants, and the mean with its standard error."
    with report.figure(caption, min(9, 1.5 * max(3, len(pairs)))) as figure:
        figures.conditions(axes := figure.subplots(), accuracy, "Pair", "Share of choices")
        axes.axhline(0.5, color=GREY, linestyle=":", linewidth=1)
    # Without a schedule, the pairs' names give their order, as in the paper.
    order = pairs.advantage if pairs.advantage.notna().all() else pd.Series(range(len(pairs), 0, -1), pairs.index)
    caption = f"The effect of the pair, and its trend from {accuracy.columns[0]} to {accuracy.columns[-1]}."
    report.table("learning_anova", condition_tests(accuracy, order.to_dict())[0], caption)


def _report_relation(report: Report, fits: dict[str, Fit], times: pd.DataFrame, estimate: str) -> list[Finding]:
    if not fits or times.reindex(columns=[HIGH, NONE]).dropna().empty:
        raise TooLittleData("it takes a fitted model, and search times with the high-value distractor and with none")
    people = {scope: capture_and_learning(fit, times, estimate) for scope, fit in fits.items()}
    tests = {scope: correlations(table) for scope, table in people.items()}
    for scope in reversed(fits):
        warn_unless_converged(report, scope, fits[scope])
        caption = f"Slowing against the posterior {estimate}s from {scope}, with least-squares lines."
        with report.figure(caption, 8) as figure:
            figures.capture_against_learning(figure, people[scope], tests[scope])
    report.data("capture_and_learning", stacked({scope: table.reset_index() for scope, table in people.items()}))
    report.table(
        "correlations",
        stacked(tests),
        "Spearman correlations, two-sided and uncorrected. The controls are how often A was chosen over B, and its "
        "final value. The lowest is the participant with the least difference in slowing.",
    )
    if AB_ONLY not in tests:
        return []
    main = tests[AB_ONLY].iloc[0]
    claim = "Faster learners from high rewards are slowed {} by the high-value colour"
    if not fits[AB_ONLY].converged:
        return [Finding(claim.format("more"), False, NOT_CONVERGED)]
    scopes = [scope for scope in reversed(fits) if fits[scope].converged and not tests[scope].note.iloc[0]]
    rhos = "; ".join(_partial_rho(tests[scope].iloc[0], scope) for scope in scopes)
    is_more, is_less = (bool(sign * main.rho > 0 and main.p < ALPHA) for sign in (1, -1))
    return [Finding(claim.format("more"), is_more, main.note or rhos, claim.format("less") * is_less)]


def _partial_rho(test: pd.Series, scope: str) -> str:
    rho, role = correlation_of(test.rho, test.n - 1, of_ranks=True), ", the paper's test" * (scope == AB_ONLY)
    return f"partial rho = {rho.said(f'in the fit to {scope}{role}', p_of(test), digits=2)}"
