"""The group step: means by condition, their tests and figures."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from ...report import Report, TooLittleData
from ...sessions.description import Description
from ...words import listed, spaced, upper_first
from ..contract import Tables
from .areas import describe_area_measures
from .choosing import choose, without_fillers
from .columns import SHARE, Columns, numbers, stored
from .course_words import mean_phrases
from .courses import report_courses
from .directions import unwrapped, wraps
from .figures import plot_covariate, plot_distributions, plot_means
from .opening import Results, main_measures
from .results import correct_for_number, find_all, state_further_findings, tabulate_findings
from .sample import Predictors
from .slopes import report_slopes
from .spec import General
from .staircases import report_staircase
from .thresholds import report_thresholds

_STATISTICS = ("measure", "unit", "trials", "participants", "mean", "median", "sd", "se")


def summarise(tables: Tables, model: General, report: Report) -> None:
    trials, sessions = tables["measured"], tables["sessions"]
    description = Description.model_validate_json(sessions["description"].iloc[-1])
    extra = tables["columns"].drop_duplicates("name").set_index("name")
    units = {name: unit for name, unit in extra.unit.items() if unit} | description.units
    columns = Columns(description.columns, units, extra.origin.to_dict(), mean_phrases(tables, model))
    if pursuers := list(sessions.participant[sessions.pursuit_is_guessed].unique()):
        report.notice(
            f"The gaze of {listed(pursuers)} glides as if something moved, so its pursuit is not counted as fixation. "
            "That is a guess, which `--set pursuit=false` or `--set pursuit=true` settles for everyone.",
            at_top=True,
        )
    if uncorrected := list(sessions.participant[sessions.keeps_offset].unique()):
        report.notice(
            f"The landing positions of {listed(uncorrected)} keep the tracker's offset, often some tenths of a degree, "
            "since no fixation point is known to measure it on. Latencies and amplitudes do not depend on it. "
            "To take it off, import with a mapping that names a `paradigm` with a fixation point.",
            at_top=True,
        )
    for role, names in model.named.items():
        for name in (name for name in names if not stored([name], trials)):
            report.notice(f"{name} is named among the {role}, but no valid trial has a value for it.")
    describe_area_measures(report, tables, model)
    report.data("measures", trials)
    report_thresholds(report, trials, model, description, columns)
    for name, staircase in description.staircases.items():
        if name in tables.get("tracks", ()):
            report_staircase(report, tables["tracks"], name, staircase, columns)
    report_courses(report, tables, model, description, columns)
    phases = _without_questionnaires(model.by_phase(trials), model, description)
    for phase, rows in phases.items():
        analyse(report, rows, model, description, columns, phase * (len(phases) > 1))


def _without_questionnaires(
    phases: dict[str, pd.DataFrame], model: General, description: Description
) -> dict[str, pd.DataFrame]:
    """Their answers have a section of their own. They are tested if `measures` names one, or there is nothing else."""

    def is_tested(name: str) -> bool:
        is_named = description.phase(name).columns.keys() & set(model.measures or ())
        return not (name and description.is_questionnaire(name)) or bool(is_named)

    return {name: rows for name, rows in phases.items() if is_tested(name)} or phases


def analyse(
    report: Report, trials: pd.DataFrame, model: General, description: Description, columns: Columns, name: str = ""
) -> None:
    """Report on the trials of one phase. `name` tells its sections and tables from those of the others."""
    heading, prefix = f": {name}" * bool(name), f"{name}_" * bool(name)
    with report.step(f"Results{heading}", is_main=True):
        trials = without_fillers(report, trials, description)
        predictors, measures = choose(report, trials, description, model, columns)
        design, predictors, columns = _labelled(trials, predictors, columns)
        report.text(_in_words(design, predictors))
        values = numbers(report, trials[measures])
        shares = [each for each in values if pd.api.types.infer_dtype(trials[each].dropna()) == "boolean"]
        columns = columns.with_units(dict.fromkeys(shares, SHARE))
        factors = predictors.factors
        conditions = design.groupby(factors, observed=True).ngroup() if factors else pd.Series(0, design.index)
        linear, untested = _on_a_line(report, values, conditions, columns)
        if not linear.count().sum():
            raise TooLittleData("no valid trial has a measure that can be averaged.")
        people, group = _means(design, linear, factors)
        findings = find_all(design, linear.drop(columns=untested), predictors, columns, model.method)
        main = main_measures([each for each in linear if linear[each].count()], model)
        correct_for_number(findings, main)
        results = Results(design, linear, predictors, columns, findings)
        for sentence in results.sentences(main):
            report.finding(f"{upper_first(spaced(name))} phase: " * bool(name) + sentence)
        state_further_findings(report, results)
        plot_means(report, people, factors, columns)
        _name_columns(report, [*linear, *factors, *predictors.covariates], columns, prefix)
        for along, per in model.slopes.items():
            others = design[["participant", *(each for each in factors if each != along)]]
            numbered = trials.reindex(columns=[along])[along]
            report_slopes(report, others, linear.drop(columns=untested), numbered, per, columns, prefix)
        if findings.tests:
            report.section(f"Tests{heading}")
            tabulate_findings(report, findings, prefix)
        report.section(f"Measures by condition{heading}")
        report.table(f"{prefix}conditions", _with_units(group, factors, columns.units), "The group, by condition")
        report.data(f"{prefix}participants", _with_units(people, factors, columns.units))
        for covariate in predictors.covariates:
            plot_covariate(report, linear, design[covariate], columns)
        plot_distributions(report, values, design[factors[0]] if factors else None, columns)


def _labelled(
    trials: pd.DataFrame, predictors: Predictors, columns: Columns
) -> tuple[pd.DataFrame, Predictors, Columns]:
    """Each trial's participant and predictors, with levels as labels. A factor called `mean` becomes `mean_level`.

    In the tables, ` * ` means an interaction, so a factor's own name loses those spaces.
    """
    factors, derived, covariates = predictors.factors, predictors.derived, predictors.covariates
    names = {
        name: f"{name}_level" if name in _STATISTICS else name.replace(" * ", "*") for name in [*factors, *derived]
    }
    design = pd.DataFrame({new: columns.levels(trials[name]) for name, new in names.items()}, trials.index)
    design = design.join(trials[["participant"]]).join(trials[covariates].astype(float))
    if predictors.items:
        design[predictors.items] = columns.levels(trials[predictors.items])
    derived = {names[name]: [names[root] for root in roots] for name, roots in derived.items()}
    units = {new: columns.units.get(name, "") for name, new in names.items()}
    predictors = replace(predictors, factors=[names[name] for name in factors], derived=derived)
    return design, predictors, columns.with_units(units)


def _in_words(design: pd.DataFrame, predictors: Predictors) -> str:
    varies = design.groupby("participant")[predictors.factors].nunique().max() > 1
    parts = {
        "Within participants": [name for name in predictors.factors if varies[name]],
        "Between participants": [name for name in predictors.factors if not varies[name]],
        "Covariates": predictors.covariates,
        "Items": [f"the {design[predictors.items].nunique()} values of {predictors.items}"] if predictors.items else [],
    }
    return " ".join(f"{kind}: {', '.join(names)}." for kind, names in parts.items() if names) or "There is no factor."


def _name_columns(report: Report, names: list[str], columns: Columns, prefix: str) -> None:
    """Sentences and figures use words, and tables the columns' names."""
    if own := [(name, words) for name in names if (words := columns.own_words(name))]:
        report.table(f"{prefix}names", pd.DataFrame(own, columns=["name", "meaning"]), "The names in the tables")


def _means(design: pd.DataFrame, values: pd.DataFrame, factors: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By measure and condition: each participant's, and the group's."""
    keys = [design[name] for name in (*factors, "participant")]
    statistics = {"trials": "count", "mean": "mean", "median": "median", "sd": "std"}
    each = {name: values[name].groupby(keys, observed=True).agg(**statistics).query("trials > 0") for name in values}
    people = pd.concat(each, names=["measure"]).reset_index()
    people = people.astype({name: design[name].dtype for name in factors})
    order = pd.Series(pd.Categorical(people.measure, list(values)), name="measure")
    group = people.groupby([order, *factors], observed=True)["mean"].agg(participants="size", mean="mean", se="sem")
    return people, group.reset_index()


def _on_a_line(
    report: Report, values: pd.DataFrame, conditions: pd.Series, columns: Columns
) -> tuple[pd.DataFrame, list[str]]:
    """The values with directions unwrapped, and those directions that cannot be tested."""
    linear, untested = values.copy(), []
    for name in (name for name in values if wraps(values[name], columns)):
        linear[name], are_close = unwrapped(values[name], conditions)
        said = f"{name} is a direction, so each value is taken within 180 deg of its condition's circular mean."
        if scattered := conditions[values[name].notna() & linear[name].isna()].nunique():
            said += f" In {scattered} of {conditions.nunique()} conditions it points to no one side, and has no mean."
        if scattered or not are_close:
            untested.append(name)
            said += (
                " It is not tested, as it spreads round the circle. A difference from the target's direction can be."
            )
        (report.notice if name in untested else report.text)(said)
    return linear, untested


def _with_units(table: pd.DataFrame, factors: list[str], units: Mapping[str, str]) -> pd.DataFrame:
    table = table.assign(unit=[units.get(name, "") for name in table.measure])
    for name in (name for name in factors if units.get(name) and f"{name}_unit" not in table):
        table.insert(list(table).index(name) + 1, f"{name}_unit", units[name])
    return table
