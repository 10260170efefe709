"""The tests of all measures, as tables and in words."""

from collections import defaultdict

import pandas as pd

from ...findings import ALPHA
from ...report import Report
from ...stats import holm
from ...words import count, listed
from .columns import Columns
from .effects import FEWEST_PARTICIPANTS, Findings, Row, find_effects
from .opening import Results
from .sample import Predictors

MOST_STATED = 6
LOGISTIC = "logistic mixed model"

_TESTS = ["measure", "factor", "participants", "df1", "df2", "epsilon", "F", "p", "partial_eta2"]
_TESTS += ["contrast", "estimate", "low", "high", "unit", "method", "items", "trials"]
_SHOWN = [
    "measure",
    "factor",
    "F",
    "df1",
    "df2",
    "p",
    "p_holm",
    "partial_eta2",
    "contrast",
    "estimate",
    "low",
    "high",
    "unit",
]
_SHOWN += ["p_participants", "p_items"]
METHODS = {
    "ANOVA": "an ANOVA (type III) on each participant's means, with Greenhouse and Geisser's correction",
    "mixed model": "a linear mixed model on the trials (REML), with Satterthwaite's degrees of freedom",
    LOGISTIC: "a logistic mixed model on the trials (Laplace's approximation), with Wald F tests",
    "min F'": "ANOVAs by participants and by items, combined into min F'",
}


def find_all(
    trials: pd.DataFrame, values: pd.DataFrame, predictors: Predictors, columns: Columns, method: str
) -> Findings:
    """`trials` has `participant` and the predictors, and `values` a column for each measure."""
    if not (predictors.factors or predictors.covariates):
        return Findings(remarks=["Nothing is tested, as no factor has two levels."])
    if (present := trials.participant.nunique()) < FEWEST_PARTICIPANTS:
        reason = f"a test needs {FEWEST_PARTICIPANTS} participants, and here there are {present}"
        return Findings(remarks=[f"Nothing is tested, as {reason}."])
    everything, remarks = Findings(), defaultdict[str, list[str]](list)
    for name in values:
        found = find_effects(trials, values[name], predictors, method)
        is_logistic = any(row["method"] == LOGISTIC for row in found.tests)
        about = {"measure": name, "unit": "log odds" if is_logistic else columns.units.get(name, "")}
        everything.tests += [about | row | _slope_unit(row, about["unit"], columns) for row in found.tests]
        everything.contrasts += [{"measure": name} | row | about for row in found.contrasts]
        everything.models += [{"measure": name} | row for row in found.models]
        for remark in found.remarks:
            remarks[remark].append(name)
    everything.remarks = [f"{', '.join(names)}: {remark}" for remark, names in remarks.items()]
    return everything


def correct_for_number(findings: Findings, main: list[str]) -> None:
    """The main measures' tests are one family, so that a dozen further measures do not drown them."""
    for is_main in (True, False):
        family = [row for row in findings.tests if (row["measure"] in main) == is_main]
        for row, p_holm in zip(family, holm([row["p"] for row in family])):
            row.update(is_main=is_main, p_holm=p_holm)


def state_further_findings(report: Report, results: Results) -> None:
    """A sentence for each effect on the further measures, and what the reader must know beside."""
    found = [row for row in results.findings.tests if row["p_holm"] < ALPHA and not row["is_main"]]
    for row in found[:MOST_STATED]:
        report.text(results.effect(row))
    if found[MOST_STATED:]:
        report.text(f"The table has {count(len(found) - MOST_STATED, 'more effect')} with a corrected p < {ALPHA}.")
    for remark in results.findings.remarks:
        report.notice(remark)


def tabulate_findings(report: Report, findings: Findings, prefix: str) -> None:
    table = pd.DataFrame(findings.tests)
    table = table.reindex(columns=[*_TESTS, *table.columns.difference(_TESTS, sort=False)])
    for used, rows in table.groupby("method", sort=False):
        which = "The tests" + f" of {listed(list(rows.measure.unique()))}" * (len(rows) < len(table))
        report.text(f"{which} are from {METHODS[str(used)]}.")
    caption = (
        "Each effect, with its 95% interval where it is one difference. p_holm is corrected for the tests of the "
        "measures that the report opens with, or else for those of the rest"
    )
    report.table(f"{prefix}tests", table, caption, part=table.filter(_SHOWN))
    if findings.contrasts:
        _report_contrasts(report, pd.DataFrame(findings.contrasts), table, prefix)
    if findings.models:
        models = pd.DataFrame(findings.models)
        caption = "The random effects in lme4's notation, with the SDs of the intercepts and the residual. "
        if (models.factor != "all").any():
            caption += "Where all slopes at once are too many to estimate, each effect is tested with its own. "
        caption += "A singular fit has a variance of 0 or a perfect correlation, and is kept as designed"
        report.table(f"{prefix}models", models, caption)


def _slope_unit(row: Row, unit: str, columns: Columns) -> Row:
    if row.get("contrast") != "slope":
        return {}
    return {"unit": f"{unit} per {columns.units.get(row['factor']) or 'unit'}".strip()}


def _report_contrasts(report: Report, contrasts: pd.DataFrame, tests: pd.DataFrame, prefix: str) -> None:
    """The page has those that follow up an effect. A factor with two levels has its one difference among the tests."""
    open_questions = tests[(tests.p < ALPHA) & ((tests.df1 > 1) | tests.factor.str.contains(" * ", regex=False))]
    followed = set(zip(open_questions.measure, open_questions.factor))
    is_shown = [pair in followed for pair in zip(contrasts.measure, contrasts.effect)]
    if not any(is_shown):
        report.data(f"{prefix}contrasts", contrasts)
        return
    caption = (
        f"The differences within each effect that has p < {ALPHA}, with their 95% intervals. "
        "p_holm is corrected for all of that effect's differences between the same factor's levels"
    )
    report.table(f"{prefix}contrasts", contrasts, caption, part=contrasts[is_shown].drop(columns=["factor", "se", "p"]))
