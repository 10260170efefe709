"""The report's sections on the Q-learning fits, for a study and for `oculab fit` alike."""

from math import ceil
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...findings import ALPHA, Estimate, p_of
from ...pipeline.splitting import report_levels
from ...report import Report, TooLittleData
from ...words import listed
from . import behaviour, figures
from .choices import answered, only_ab
from .comparison import UNRELIABLE_K, compare
from .findings import Finding, report_findings
from .fit import FEWEST_EFFECTIVE, LARGEST_R_HAT, MOST_DIVERGENT, Fit, fit_qlearning
from .habits import asymmetry_test
from .individual import own_estimates
from .terms import AB_ONLY, ALL_PAIRS

if TYPE_CHECKING:
    from .spec import QLearning

SUFFIXES = {ALL_PAIRS: "", AB_ONLY: "_ab"}
MOST_CURVES = 12
NOT_CONVERGED = "the fit has not converged"


def report_table(report: Report, table: pd.DataFrame, model: "QLearning") -> None:
    """The fits to a table from `read_choices`, and to each level of the factors in `by`."""

    def fitted(choices: pd.DataFrame, part: Report) -> pd.DataFrame | None:
        everybody = table.participant[choices.counted.reindex(table.index, fill_value=True)].drop_duplicates()
        findings = list[Finding]()
        fits = report_fits(part, findings, choices, everybody, model)
        report_findings(part, findings)
        return own_estimates(fits[ALL_PAIRS].choices) if fits else None

    choices = answered(table)
    offered = pd.concat([choices.chosen, choices.unchosen]).value_counts()
    if once := sorted(offered.index[offered == 1])[:10]:
        report.notice(f"Each of these options stands in only one row, and may be misspelt: {listed(once)}.")
    fitted(choices, report)
    for factor in model.by or ():
        cells = choices[f"by_{factor}"]
        levels = {
            level: choices.assign(counted=choices.counted & (cells == level))
            for level in cells[choices.counted].unique()
        }
        report_levels(report, factor, levels, fitted)


def report_fits(
    report: Report, findings: list[Finding], choices: pd.DataFrame, everybody: pd.Series, model: "QLearning"
) -> dict[str, Fit]:
    """Fit both models to all pairs and to AB alone. Returns those fits with two rates that could be made."""
    fits: dict[str, tuple[Fit, Fit]] = {}
    for scope, subset in {ALL_PAIRS: choices, AB_ONLY: only_ab(choices)}.items():
        with report.step(f"Q-learning on {scope}"):
            if ALL_PAIRS in fits and subset.counted.sum() == choices.counted.sum():
                fits[scope] = fits[ALL_PAIRS]
            else:
                two, one = (
                    fit_qlearning(subset, rates=rates, sd_bounds=model.sd_bounds, seed=model.seed) for rates in (2, 1)
                )
                fits[scope] = two, one
            _report_estimates(report, scope, fits[scope][0], everybody)
    with report.step("Two learning rates or one", is_main=True):
        findings.append(_report_comparison(report, fits))
    if fits:
        report.section("Convergence")
        rows = [
            {"trials": scope, "rates": len(fit.parameters) - 1, **fit.convergence}
            for scope, both in fits.items()
            for fit in both
        ]
        report.table(
            "convergence",
            pd.DataFrame(rows),
            "The worst R-hat and bulk effective sample size among all parameters, the participants' included. A "
            f"fit has converged with R-hat at most {LARGEST_R_HAT}, an effective size of at least "
            f"{FEWEST_EFFECTIVE}, and at most {MOST_DIVERGENT:.1%} of its draws divergent.",
        )
    return {scope: both[0] for scope, both in fits.items()}


def warn_unless_converged(report: Report, scope: str, fit: Fit) -> None:
    if not fit.converged:
        state = fit.convergence
        rates = "two learning rates" if len(fit.parameters) == 3 else "one learning rate"
        report.notice(
            f"The fit with {rates} on {scope} has not converged: after {state['draws']:,} draws the largest "
            f"R-hat is {state['r_hat']:.3f}, the smallest effective sample size is {state['ess']:.0f}, and "
            f"{state['divergences']} draws diverged. Do not rely on what follows from it."
        )


def _report_estimates(report: Report, scope: str, fit: Fit, everybody: pd.Series) -> None:
    suffix, choices = SUFFIXES[scope], fit.choices
    warn_unless_converged(report, scope, fit)
    report.text(
        f"The hierarchical model with two learning rates. Participants: {len(choices.participants)}; choices: "
        f"{choices.counts.sum():,}. Timeouts are left out. Estimates are posterior medians, with central 95% "
        "intervals from low to high."
    )
    if uncounted := (choices.table.feedback & ~choices.table.counted).sum():
        report.text(f"Further trials whose feedback changes the values, but whose choice is not fitted: {uncounted:,}.")
    if untaught := (choices.table.counted & ~choices.table.feedback).sum():
        report.text(f"Choices that had no feedback, and so change no value: {untaught:,}.")
    if unfitted := everybody[~everybody.isin(choices.participants)].astype(str).tolist():
        report.notice(f"No choices here, and so no estimates, for: {', '.join(unfitted)}.")
    if len(choices.participants) < 3:
        report.notice("With fewer than three participants, the group's values mostly reflect the priors.")
    report.table(f"group{suffix}", fit.group, "The group means, on each parameter's own scale.")
    report.table(f"group_sd{suffix}", fit.group_sd, "The SDs between participants, on the probit scale.")
    report.data(f"participants{suffix}", everybody.to_frame().merge(fit.participants, how="left"))
    caption = f"Posteriors of the group means, and the participants' intervals (participants{suffix}.csv)."
    with report.figure(caption, height=4) as figure:
        figures.posteriors(figure, fit)
    curves, pairs = behaviour.learning_curves(fit), behaviour.pairs(choices.table)
    report.data(f"learning_curves{suffix}", curves)
    caption = (
        "Observed choices, and those of simulated learners with each participant's fitted parameters, who see "
        "none of the participant's choices. Means and standard errors over participants, by ten presentations."
    )
    if len(pairs) > MOST_CURVES:
        caption += f" These are the {MOST_CURVES} commonest pairs, and learning_curves{suffix}.csv has all."
        pairs = pairs.nlargest(MOST_CURVES, "choices")
    with report.figure(caption, 9 if len(pairs) > 1 else 4.5, 3 * ceil(len(pairs) / figures.CURVES_A_ROW)) as figure:
        figures.learning_curves(figure, curves, pairs)


def _report_comparison(report: Report, fits: dict[str, tuple[Fit, Fit]]) -> Finding:
    if not fits:
        raise TooLittleData("no model could be fitted")
    comparisons, differences = {scope: compare(*both) for scope, both in fits.items()}, []
    for scope, (models, _) in comparisons.items():
        for fit in fits[scope]:
            warn_unless_converged(report, scope, fit)
        best, gain = models.loc[models.bic_group.idxmin()], models.loc[models.elpd_gain.idxmax()]
        clear = gain.elpd_gain > 2 * gain.elpd_gain_se
        differences.append({"trials": scope} | rate_difference(fits[scope][0], models))
        report.text(
            f"On {scope}, the group BIC is lower with {best.model}, by {models.bic_group.max() - best.bic_group:.1f}. "
            f"Leave-one-out prediction is better with {gain.model}, by {gain.elpd_gain:.1f}, "
            f"{'more' if clear else 'less'} than twice its standard error of {gain.elpd_gain_se:.1f}. "
            f"{_verdict(differences[-1])}"
        )
    report.table(
        "model_comparison",
        stacked({scope: each.models for scope, each in comparisons.items()}),
        "Lower BIC and higher elpd are better. The group BIC averages each likelihood over the group's "
        "distribution; the mean BIC is of the participants' own maxima, and best_for counts whose is lower. "
        f"Unreliable counts the choices with a Pareto k over {UNRELIABLE_K}.",
    )
    report.data(
        "model_comparison_participants", stacked({scope: each.participants for scope, each in comparisons.items()})
    )
    report.table(
        "rate_difference",
        pd.DataFrame(differences),
        "The group's alpha_high minus its alpha_low, with the 95% interval. Habits, such as to repeat a choice, also "
        "make two rates fit better. So p tests, one-sided, whether the difference holds beyond habits.",
    )
    main, claim = differences[0], "The rates of learning from high and from low rewards differ"
    if not all(fit.converged for fit in fits[main["trials"]]):
        return Finding(claim, False, NOT_CONVERGED)
    high, low = map(fits[main["trials"]][0].group.set_index("parameter")["median"].get, ("alpha_high", "alpha_low"))
    difference = Estimate(main["median"], main["low"], main["high"]).said(digits=3)
    evidence = (
        f"{high:.3f} after a high reward and {low:.3f} after a low one, a difference of {difference}; two rates change "
        f"the group BIC by {main['bic_change']:+.1f}; beyond habits, {p_of(main, 'one-sided p')}"
    )
    if main["low"] * main["high"] > 0 and main["p"] >= ALPHA:
        evidence += ", so habits of choice could make that difference"
    return Finding(claim, main["differ"], evidence)


def rate_difference(two_rates: Fit, models: pd.DataFrame) -> dict[str, Any]:
    """The rates `differ` if the BIC, the interval and the test beyond habits all say so. `models` is from `compare`."""
    difference, change = two_rates.rate_difference, models.bic_group[0] - models.bic_group[1]
    test = asymmetry_test(two_rates.choices, difference["median"])
    differ = change < 0 and difference["low"] * difference["high"] > 0 and test["p"] < ALPHA
    beyond_habits = {name: test[name] for name in ("t", "df", "p")}
    return difference | {"bic_change": change, **beyond_habits, "differ": bool(differ), "note": test["note"]}


def _verdict(row: dict[str, Any]) -> str:
    if row["differ"]:
        return f"The rate after a high reward is the {'higher' if row['median'] > 0 else 'lower'}, also beyond habits."
    if row["bic_change"] < 0 and row["low"] * row["high"] > 0:
        return "That does not show that the rates differ: one rate, with habits of choice, is not ruled out."
    return "That does not show that the group's rates differ."


def stacked(tables: dict[str, pd.DataFrame], column: str = "trials") -> pd.DataFrame:
    """One table, whose first column says which each row came from."""
    return pd.concat(tables, names=[column]).reset_index(level=0).reset_index(drop=True)
