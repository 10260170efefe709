"""One measure's effects and follow-up contrasts, by the best method that its data allow."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...findings import ALPHA
from ...stats import holm
from ...words import count, some
from .anova import Anova, MinF
from .cells import Effect, row_basis
from .mixed import MixedModel
from .sample import LEAST_DF, Method, Observations, Predictors, Unsuitable

FEWEST_PARTICIPANTS = 3
MOST_NAMED = 12

Row = dict[str, Any]


@dataclass
class Findings:
    tests: list[Row] = field(default_factory=list)
    contrasts: list[Row] = field(default_factory=list)
    models: list[Row] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What the reader must know, as sentences that follow the measure's name."""


def find_effects(trials: pd.DataFrame, values: pd.Series, predictors: Predictors, method: str = "auto") -> Findings:
    """Test one measure.

    `trials` has `participant` and the predictors, with factors as categorical columns. `values` has a number or NaN
    for each of its rows. `method` is `mixed`, `anova`, or `auto` for a mixed model wherever an ANOVA would ignore
    the items, a covariate or a participant.
    """
    remarks: list[str] = []
    try:
        sample = _sample(trials, values, predictors, remarks)
        findings = _by_best_method(sample, method, remarks)
    except Unsuitable as reason:
        return Findings(remarks=[*remarks, f"not tested, as {reason}."])
    findings.remarks[:0] = remarks
    return findings


def _sample(everything: pd.DataFrame, values: pd.Series, predictors: Predictors, remarks: list[str]) -> Observations:
    """The trials that have a value, and the predictors that those can tell apart."""
    has_covariates = everything[predictors.covariates].notna().all(axis=1)
    if lost := (values.notna() & ~has_covariates).sum():
        remarks.append(f"the tests leave out {count(lost, 'trial')} with no value for a covariate.")
    is_used = values.notna() & has_covariates
    trials = everything[is_used]
    if (present := trials.participant.nunique()) < FEWEST_PARTICIPANTS:
        raise Unsuitable(f"only {count(present, 'participant')} had a value")
    if absent := set(everything.participant) - set(trials.participant):
        remarks.append(f"there is no value from {some(sorted(map(str, absent)), MOST_NAMED)}.")
    if values[is_used].nunique() == 1:
        raise Unsuitable("it has the same value in every trial")

    varied = []
    for name in [*predictors.factors, *predictors.derived]:
        if (levels := trials[name].nunique()) == 1:
            remarks.append(f"it has values at one level of {name} only.")
            continue
        if _rests_on_one(trials, name):
            remarks.append(f"no test of {name}, as any difference between its levels would rest on one participant.")
            continue
        varied.append(name)
        if levels < everything[name].nunique():
            empty = [level for level in everything[name].unique() if level not in set(trials[name])]
            remarks.append(f"it has no value at {name} = {some(empty, MOST_NAMED)}.")
    factors = [name for name in predictors.factors if name in varied]
    pooled = _too_thin(trials, factors)
    factors = [name for name in factors if name not in pooled]
    derived = {name: roots for name, roots in predictors.derived.items() if name in varied}
    pooled += [name for name, roots in derived.items() if set(roots) & set(pooled)]
    derived = {name: roots for name, roots in derived.items() if name not in pooled}
    covariates = _separable(trials, factors, predictors.covariates, remarks)
    too_few = f"{count(present, 'participant')} with a value are too few for their groups"
    if not factors and not covariates:
        raise Unsuitable(too_few if pooled else "nothing is left to compare")
    if pooled:
        remarks.append(f"no test of {some(pooled, MOST_NAMED)}, as {too_few}. The other tests pool over those groups.")
    items = predictors.items
    if items and trials[items].nunique() == len(trials):  # Each is seen once, so the residual holds their variance.
        items = None
    sample = Observations.of(trials, values[is_used].to_numpy(float), Predictors(factors, derived, covariates, items))
    if sample.items and sample.spare(sample.items) < LEAST_DF:
        remarks.append(
            f"with {count(len(sample.items), 'item')}, their differences cannot be told from those of the conditions. "
            "So the tests hold for these items only."
        )
        return replace(sample, items=None)
    return sample


def _rests_on_one(trials: pd.DataFrame, factor: str) -> bool:
    """Whether it varies within participants, and at most one of its levels has values from several of them."""
    pairs = trials[["participant", factor]].drop_duplicates()
    return bool(pairs["participant"].duplicated().any() and (pairs[factor].value_counts() > 1).sum() < 2)


def _too_thin(trials: pd.DataFrame, factors: list[str]) -> list[str]:
    """The factors between participants that would leave too few of them for any test. Earlier ones are kept first."""
    people, kept, thin = trials.participant.nunique(), list[str](), list[str]()
    for name in factors:
        if len(trials[["participant", name]].drop_duplicates()) == people:
            groups = len(trials[[*kept, name]].drop_duplicates())
            (kept if people - groups >= LEAST_DF else thin).append(name)
    return thin


def _separable(trials: pd.DataFrame, factors: list[str], covariates: list[str], remarks: list[str]) -> list[str]:
    """The covariates that follow neither from the factors nor from each other."""
    kept: list[str] = []
    for name in covariates:
        own = trials[[*kept, name]].astype(float)
        centres = (
            own.groupby([trials[each] for each in factors], observed=True).transform("mean") if factors else own.mean()
        )
        if len(row_basis(((own - centres) / own.abs().max()).fillna(0).to_numpy())) > len(kept):
            kept.append(name)
        else:
            remarks.append(f"no test of {name}, as it follows from the other predictors.")
    return kept


def _by_best_method(sample: Observations, method: str, remarks: list[str]) -> Findings:
    is_plain = sample.items is None and sample.covariates.empty and _is_complete(sample)
    if method == "mixed" or (method == "auto" and not is_plain):
        try:
            return _findings(sample, MixedModel(sample))
        except Unsuitable as reason:
            fallback = "by participants" if sample.items is None else "by participants and by items, with min F'"
            remarks.append(f"there is no mixed model, as {reason}. The fallback is the ANOVA {fallback}.")
    if not sample.covariates.empty:
        remarks.append(f"the ANOVA does not allow for {', '.join(sample.covariates)}.")
    if sample.items is None:
        anova = Anova(sample, sample.participants)
        parts, found = [anova], _findings(sample, anova)
    else:
        both = MinF(sample, sample.items)
        parts, found = [both.by_participants, both.by_items], _findings(sample, both)
    for units, part in zip(sample.units, parts):
        if part.left_out:
            which = f"{units.noun}{'s' * (len(part.left_out) > 1)} {some(part.left_out, MOST_NAMED)}"
            remarks.append(f"the test by {units.noun}s leaves out {which}, for an empty condition.")
        for row in found.tests:
            row[f"{units.noun}s"] = part.used
    for row in found.tests:
        row["trials"] = parts[0].trials
    return found


def _is_complete(sample: Observations) -> bool:
    """Whether every participant has every combination of the factors that vary within them."""
    units = sample.participants
    own = sample.cells.number(units.within)
    filled = np.unique(units.of_trial * len(own) + own[sample.cells.of_trial])
    return len(filled) == len(units) * (own.max() + 1)


def _findings(sample: Observations, method: Method) -> Findings:
    cells, found = sample.cells, Findings()
    covariates = list(sample.covariates) if isinstance(method, MixedModel) else []
    about = {f"{units.noun}s": len(units) for units in sample.units}
    about |= {"trials": len(sample.values), "method": method.name}

    def padded(weights: np.ndarray) -> np.ndarray:
        return np.pad(weights, ((0, 0), (0, len(covariates))))

    def add_test(effect: Effect, difference: tuple[str, np.ndarray] | None) -> float:
        if (test := method.test(effect.weights)) is None:
            found.remarks.append(f"no test of {effect.name}, as the participants do not differ at all.")
            return np.nan
        row = {"factor": effect.name, "df1": test.df1, "df2": test.df2, "F": test.F, "p": test.p} | test.details | about
        if difference:
            row |= {"contrast": difference[0]} | method.estimates(difference[1])[0].interval
        found.tests.append(row)
        if isinstance(method, MixedModel):
            model = method.described(effect.weights, effect.factors)
            found.models += [model] * (model not in found.models)
        return test.p

    def add_contrasts(effect: Effect, factor: str) -> None:
        family = cells.pairs(effect, factor)
        estimates = method.estimates(padded(family.weights)) if family.contrasts else []
        corrected = holm([each.p for each in estimates])
        for contrast, at, each, p_holm in zip(family.contrasts, family.at, estimates, corrected):
            row = {"effect": effect.name, "factor": factor, "contrast": contrast, "at": at} | each.interval
            found.contrasts.append(row | {"se": each.se, "df": each.df, "p": each.p, "p_holm": p_holm})

    hidden = []
    for effect in cells.effects():
        if not len(effect.weights):
            hidden.append(effect.name)
            continue
        difference = cells.difference(effect)
        p = add_test(
            Effect(effect.factors, padded(effect.weights)), difference and (difference[0], padded(difference[1][None]))
        )
        if p < ALPHA or (len(effect.factors) == 1 and np.isfinite(p)):
            for factor in effect.factors:
                add_contrasts(effect, factor)
    for name, weights in zip(covariates, np.eye(cells.count + len(covariates))[cells.count :, None]):
        add_test(Effect((name,), weights), ("slope", weights))
    if cells.count < cells.crossed_count:
        found.remarks.append(
            f"{cells.count} of the {cells.crossed_count} combinations of levels have values, so each effect compares "
            "conditions only where the other factors match."
            + f" That leaves no test of {some(hidden, MOST_NAMED)}."
            * bool(hidden)
        )
    return found
