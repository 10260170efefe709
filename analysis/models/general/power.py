"""Simulated studies for `oculab power`: one normally distributed measure, on the paradigm's own trials."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from ...errors import NothingToTest
from ...report import Report
from ...sessions.description import Description
from ..contract import SimulatedStudy
from .cells import Cells
from .choosing import choose, without_fillers
from .columns import Columns
from .effects import find_effects
from .sample import Predictors
from .spec import General

NO_FACTOR = (
    "the design has no factor with two levels that is known before the run. "
    "`analysis: {factors: [...]}` names the columns to compare."
)


def simulate_study(
    model: General, rng: np.random.Generator, description: Description, trials: pd.DataFrame, sizes: Mapping[str, float]
) -> SimulatedStudy:
    """Each phase is simulated and tested as `oculab analyse` would test it."""
    study, columns, phases = SimulatedStudy({}, []), Columns(description.columns), model.by_phase(trials)
    for phase, rows in phases.items():
        rows = without_fillers(Report(""), rows, description)
        predictors, _ = choose(Report(""), rows, description, model, columns)
        rows = rows.assign(**{name: columns.levels(rows[name]) for name in (*predictors.factors, *predictors.derived)})
        if predictors.factors or predictors.covariates:
            _add_phase(study, f"{phase}: " * (len(phases) > 1), rng, rows, predictors, sizes, model.method)
    if not study.p_values:
        courses = " `power` simulates one measure a trial, and no time course or comparison of its areas."
        raise NothingToTest(
            "There is nothing to test: "
            + ("with `factors: []`, the analysis compares no conditions." if model.factors == [] else NO_FACTOR)
            + courses * bool(model.time_courses)
        )
    return study


def _add_phase(
    study: SimulatedStudy,
    prefix: str,
    rng: np.random.Generator,
    rows: pd.DataFrame,
    predictors: Predictors,
    sizes: Mapping[str, float],
    method: str,
) -> None:
    steps = {name: _centred(rows[name].cat.codes) for name in predictors.factors}
    interactions = [steps[first] * steps[second] for first, second in combinations(steps, 2)]
    lines = {name: _centred(rows[name].astype(float)) for name in predictors.covariates}
    by_condition = np.zeros(len(rows)) + sizes["difference"] * sum(steps.values())
    by_condition += sizes["interaction"] * sum(interactions)
    values = by_condition + sizes["difference"] * sum(lines.values()) + rng.normal(0, sizes["residual_sd"], len(rows))
    for noun, column in (("participant", "participant"), ("item", predictors.items)):
        if column:
            units = pd.factorize(rows[column], use_na_sentinel=False)[0]
            values += rng.normal(0, sizes[f"{noun}_sd"], units.max() + 1)[units]
            for shape in (*steps.values(), *interactions, *lines.values()):
                if (pd.Series(shape).groupby(units).nunique() > 1).any():
                    values += rng.normal(0, sizes[f"{noun}_effect_sd"], units.max() + 1)[units] * shape

    cells = Cells(rows[[*predictors.factors, *predictors.derived]], predictors.derived)
    means = np.bincount(cells.of_trial, by_condition) / np.bincount(cells.of_trial)
    effects = [effect for effect in cells.effects() if len(effect.weights)]
    truths = {effect.name: float(found[1] @ means) for effect in effects if (found := cells.difference(effect))}
    truths |= {name: sizes["difference"] / (rows[name].max() - rows[name].min()) for name in lines}
    tests = {row["factor"]: row for row in find_effects(rows, pd.Series(values, rows.index), predictors, method).tests}
    for name in (*(effect.name for effect in effects), *lines):
        study.p_values[prefix + name] = tests[name]["p"] if name in tests else np.nan
        if name in tests and name in truths:
            interval = {key: tests[name][key] for key in ("estimate", "low", "high")}
            study.estimates.append({"parameter": prefix + name, "true": truths[name]} | interval)


def _centred(values: pd.Series) -> np.ndarray:
    """From -0.5 at the lowest to 0.5 at the highest."""
    return ((values - values.min()) / (values.max() - values.min()) - 0.5).fillna(0).to_numpy(float)
