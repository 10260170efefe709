"""Each participant's psychometric functions, and their thresholds compared between conditions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...findings import Estimate, mean_of
from ...measures.psychometric import BELOW_GUESS, Fit, fit_psychometric, tally
from ...report import Report, TooLittleData
from ...sessions.description import Description
from ...words import count, listed
from .choosing import declared_factors
from .columns import Columns, stored
from .figures import plot_means
from .opening import Results
from .results import correct_for_number, find_all, state_further_findings, tabulate_findings
from .sample import Predictors
from .spec import General, Psychometric

MOST_PANELS, MOST_POINTS, MOST_STATED = 24, 12, 8


class _Track(NamedTuple):
    participant: str
    condition: tuple[str, ...]
    levels: np.ndarray
    """On the function's scale."""
    correct: np.ndarray
    fit: Fit


def report_thresholds(
    report: Report, trials: pd.DataFrame, model: General, description: Description, columns: Columns
) -> None:
    declared = [name for phase in description.phases.values() for name in declared_factors(description, phase)]
    for spec in _wanted(report, model, description, trials):
        with report.step(f"Psychometric function: {spec.level}", is_main=True):
            rows = _usable(report, trials, spec)
            # A track runs through a session, so a factor that is constant within one also tells tracks apart.
            tracks = rows.groupby(stored(["session", *spec.per], rows) + ["participant"], dropna=False)  # noqa: RUF005
            others = [name for name in stored(model.factors or declared, rows) if tracks[name].nunique().max() == 1]
            factors = [name for name in dict.fromkeys([*spec.per, *others]) if rows[name].nunique(dropna=False) > 1]
            _report_function(report, rows, spec, factors, columns)


def _wanted(report: Report, model: General, description: Description, trials: pd.DataFrame) -> Iterator[Psychometric]:
    if model.psychometric:
        yield model.psychometric
    for name, staircase in description.staircases.items():
        is_replaced = model.psychometric and model.psychometric.level == name
        if is_replaced or name not in trials:
            continue
        if staircase.guess is None or staircase.correct not in trials:
            report.text(
                f"To fit a psychometric function to {name}, give the option `psychometric` with its guess rate."
            )
        else:
            per = [each for each in (staircase.per, f"{name}_track") if each in trials][:1]
            keys = staircase.model_dump(include={"correct", "guess", "scale"})
            yield Psychometric.model_construct(level=name, per=per, **keys)


def _usable(report: Report, trials: pd.DataFrame, spec: Psychometric) -> pd.DataFrame:
    if missing := [name for name in (spec.level, spec.correct, *spec.per) if name not in trials]:
        raise TooLittleData(f"the trials have no column {listed(missing)}.")
    rows = trials.dropna(subset=[spec.level, spec.correct])
    if not rows[spec.correct].isin([0, 1]).all():
        raise TooLittleData(f"{spec.correct} must be true or false, or 1 or 0.")
    levels = pd.to_numeric(rows[spec.level], errors="coerce").astype(float)
    fits_scale = np.isfinite(levels) & ((levels > 0) | (spec.scale == "linear"))
    if left_out := int((~fits_scale).sum()):
        report.notice(f"The fits leave out {count(left_out, 'trial')} whose level is not on a {spec.scale} scale.")
    if not fits_scale.any():
        raise TooLittleData(f"no valid trial has a value for both {spec.level} and {spec.correct}.")
    return rows.assign(**{spec.level: levels})[fits_scale]


def _report_function(
    report: Report, rows: pd.DataFrame, spec: Psychometric, factors: list[str], columns: Columns
) -> None:
    is_log, tracks = spec.scale == "log", list[_Track]()
    labels = {name: columns.levels(rows[name]) for name in factors}
    for key, own in rows.assign(**labels).groupby([*factors, "participant"], observed=True):
        levels, correct = own[spec.level].to_numpy(float), own[spec.correct].to_numpy(float)
        levels, (*condition, participant) = np.log10(levels) if is_log else levels, map(str, key)
        fit = fit_psychometric(levels, correct, spec.guess)
        tracks.append(_Track(participant, tuple(condition), levels, correct, fit))
    table = pd.DataFrame(
        [(each.participant, *each.condition, len(each.levels), *each.fit) for each in tracks],
        columns=[
            "participant",
            *(f"{name}_level" if name in Fit._fields else name for name in factors),
            "trials",
            *Fit._fields,
        ],
    )
    factors = list(table.columns[1 : len(factors) + 1])
    table = table.astype({name: label.dtype for name, label in zip(factors, labels.values())})
    measure = f"{'log10 ' * is_log}{spec.level} threshold"
    on_scale = table[["threshold"]].rename(columns={"threshold": measure}).dropna()
    if is_log:
        table[["threshold", "low", "high"]] = 10 ** table[["threshold", "low", "high"]]
    _state(report, table, spec, factors, columns)
    _plot(report, tracks, spec, factors, columns)
    caption = (
        f"The threshold is halfway from the guess rate, {spec.guess:.3g}, to the best performance, with its 95% "
        f"credible interval. sd is that of the cumulative normal{', in log10 units' * is_log}"
    )
    report.table(f"{spec.level}_psychometric", table.sort_values("participant", kind="stable"), caption)
    if factors and len(on_scale):
        design = table.loc[on_scale.index, ["participant", *factors]]
        design = design.assign(**{name: design[name].cat.remove_unused_categories() for name in factors})
        unit = {measure: "" if is_log else columns.units.get(spec.level, "")}
        varied = Predictors([name for name in factors if design[name].nunique() > 1])
        findings = find_all(design, on_scale, varied, labelled := columns.with_units(unit), "auto")
        correct_for_number(findings, [measure])
        if varied.factors:
            plot_means(report, design.assign(measure=measure, mean=on_scale[measure]), varied.factors, labelled)
        results = Results(design, on_scale, varied, labelled, findings)
        for sentence in results.sentences([measure]) if findings.tests else ():
            report.finding(sentence)
        state_further_findings(report, results)
        if findings.tests:
            tabulate_findings(report, findings, f"{spec.level}_threshold_")


def _state(report: Report, table: pd.DataFrame, spec: Psychometric, factors: list[str], columns: Columns) -> None:
    for problem, rows in table[table.problem != ""].groupby("problem"):
        names = [" at ".join(map(str, row)) for row in rows[["participant", *factors]].to_numpy()]
        advice = f" If that is not {spec.guess:.3g} in this task, set `guess`." * (problem == BELOW_GUESS)
        report.notice(f"There is no threshold for {listed(names)}: {problem}.{advice}")
    found, unit, parts = table.dropna(subset="threshold"), columns.units.get(spec.level, ""), []
    for key, rows in found.groupby(factors, observed=True) if factors else [((), found)] * bool(len(found)):
        is_log = spec.scale == "log"
        mean = mean_of(np.log(rows.threshold) if is_log else rows.threshold)
        mean = Estimate(*np.exp(mean)) if is_log else mean
        basis = f"{'geometric ' * is_log}mean of {len(rows)} participants"
        basis += f"; 95% interval {mean.low:.3g} to {mean.high:.3g}"
        if len(rows) == 1:
            basis = f"{rows.participant.iloc[0]}; 95% interval {rows.low.iloc[0]:.3g} to {rows.high.iloc[0]:.3g}"
        where = ", ".join(f"{name} {level} {columns.units.get(name, '')}".strip() for name, level in zip(factors, key))
        parts.append(f"{mean.value:.3g} {unit}".strip() + f" at {where}" * bool(where) + f" ({basis})")
    if 0 < len(parts) <= MOST_STATED:
        report.finding(f"The threshold of {spec.level} is {listed(parts)}.")


def _plot(report: Report, tracks: list[_Track], spec: Psychometric, factors: list[str], columns: Columns) -> None:
    everyone, conditions = sorted({each.participant for each in tracks}), [", ".join(each.condition) for each in tracks]
    colours = report.colours(", ".join(factors), list(dict.fromkeys(conditions)))
    people = everyone[:MOST_PANELS]
    across = min(len(people), 4)
    down = -(-len(people) // across)
    caption = "Each fit, with its threshold's 95% interval as a bar. A point's area shows its number of trials"
    caption += f". These are the first {MOST_PANELS} participants" * (people != everyone)

    def shown(levels: np.ndarray | list[float]) -> np.ndarray:
        return 10 ** np.asarray(levels) if spec.scale == "log" else np.asarray(levels)

    with report.figure(caption, 4.5 if across == 1 else 9, 1.2 + 1.8 * down) as figure:
        panels = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
        for axes, person in zip(panels, people):
            axes.set(title=person, xscale=spec.scale, ylim=(-0.05, 1.05))
            axes.axhline(spec.guess, color="grey", linewidth=0.5, linestyle=":")
        for axes in panels[len(people) :]:
            axes.set_visible(False)
        for axes in panels[len(people) - across : len(people)]:
            axes.tick_params(labelbottom=True)
        handles = {}
        for track in (track for track in tracks if track.participant in people):
            axes, fit = panels[people.index(track.participant)], track.fit
            colour = colours[", ".join(track.condition)]
            levels, right, trials = tally(track.levels, track.correct, MOST_POINTS)
            axes.scatter(shown(levels), right / trials, 120 * trials / trials.sum(), colour, alpha=0.55, linewidths=0)
            along = np.linspace(levels[0], levels[-1], 80)
            (handles[", ".join(track.condition)],) = axes.plot(
                shown(along), fit.share_correct(along, spec.guess), colour
            )
            axes.plot(shown([fit.low, fit.high]), [(1 + spec.guess - fit.lapse) / 2] * 2, colour, linewidth=2)
        figure.supxlabel(columns.label(spec.level))
        figure.supylabel(f"proportion {spec.correct}")
        if factors:
            title = ", ".join(map(columns.label, factors))
            figure.legend(list(handles.values()), list(handles), title=title, loc="outside right upper")
