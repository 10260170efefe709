"""The report's sections on the Q-learning fits, for a study and for `oculab fit` alike."""

from typing import Any

import pandas as pd

from ...report import Report, TooLittleData
from . import figures
from .behaviour import learning_curves
from .choices import answered
from .comparison import UNRELIABLE_K, compare
from .fit import FEWEST_EFFECTIVE, LARGEST_R_HAT, MOST_DIVERGENT, Fit, fit_qlearning

ALL_PAIRS, AB_ONLY = "all pairs", "AB only"
SUFFIXES = {ALL_PAIRS: "", AB_ONLY: "_ab"}


def report_fits(report: Report, learning: pd.DataFrame, **settings: Any) -> dict[str, Fit]:
    """Fit both models to all pairs and to AB alone. Returns those fits with two rates that could be made."""
    choices = answered(learning)
    # A and B are also learnt against other options, where a table has such pairs.
    of_ab = choices.assign(counted=choices.counted & (choices.pair == "AB"))[choices.chosen.isin(["A", "B"])]
    subsets = {ALL_PAIRS: choices, AB_ONLY: of_ab}
    fits: dict[str, tuple[Fit, Fit]] = {}
    for scope, subset in subsets.items():
        with report.step(f"Q-learning on {scope}"):
            if ALL_PAIRS in fits and subset.counted.sum() == choices.counted.sum():
                fits[scope] = fits[ALL_PAIRS]
            else:
                fits[scope] = (fit_qlearning(subset, **settings), fit_qlearning(subset, rates=1, **settings))
            _report_estimates(report, scope, fits[scope][0], learning.participant.drop_duplicates())
    with report.step("Two learning rates or one"):
        _report_comparison(report, fits)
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
    if uncounted := len(choices.trials) - choices.counts.sum():
        report.text(f"Further trials whose feedback changes the values, but whose choice is not fitted: {uncounted:,}.")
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
    curves = learning_curves(fit)
    report.data(f"learning_curves{suffix}", curves)
    caption = (
        "Observed choices, and those of simulated learners with each participant's fitted parameters, who see "
        "none of the participant's choices. Means and standard errors over participants, by ten presentations."
    )
    with report.figure(caption, width=9 if curves.pair.nunique() > 1 else 4.5, height=3) as figure:
        figures.learning_curves(figure, curves)


def _report_comparison(report: Report, fits: dict[str, tuple[Fit, Fit]]) -> None:
    if not fits:
        raise TooLittleData("no model could be fitted")
    comparisons = {scope: compare(*both) for scope, both in fits.items()}
    for scope, (models, _) in comparisons.items():
        for fit in fits[scope]:
            warn_unless_converged(report, scope, fit)
        best, gain = models.loc[models.bic_group.idxmin()], models.loc[models.elpd_gain.idxmax()]
        clear = gain.elpd_gain > 2 * gain.elpd_gain_se
        report.text(
            f"On {scope}, the group BIC favours {best.model} by {models.bic_group.max() - best.bic_group:.1f}. "
            f"Leave-one-out prediction favours {gain.model} by {gain.elpd_gain:.1f}, "
            f"{'more' if clear else 'less'} than twice its standard error of {gain.elpd_gain_se:.1f}."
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


def stacked(tables: dict[str, pd.DataFrame], column: str = "trials") -> pd.DataFrame:
    """One table, whose first column says which each row came from."""
    return pd.concat(tables, names=[column]).reset_index(level=0).reset_index(drop=True)
