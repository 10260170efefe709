"""The group step: the paper's results in the order of its figures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...errors import DataError
from ...report import Report, TooLittleData
from ...stats import t_test
from .. import Tables
from . import figures, statistics
from .fit import fit_participant
from .measures import BLANK, CONDITION, SAME, mean_traces
from .model import Bar, Pursuer

PAPER_OUTLIER_SHARE = 0.05


@dataclass
class Results:
    """A study's tables, computed when first needed. One that the data cannot give raises TooLittleData."""

    tables: Tables

    @property
    def trials(self) -> pd.DataFrame:
        return self._table("pursuit_trials", "there is no valid trial")

    @property
    def sums(self) -> pd.DataFrame:
        return self._table("trace_sums", "no trial is left to analyse")

    @property
    def measures(self) -> pd.DataFrame:
        return self._table("blank_measures", "no trial with a blank is left to analyse")

    @cached_property
    def speed(self) -> float:
        speeds = np.unique(self.trials["speed"])
        if len(speeds) > 1:
            listed = " and ".join(f"{speed:g}" for speed in speeds)
            raise DataError(f"The bar moved at {listed} deg/s. Analyse each speed as a study of its own")
        return speeds[0]

    @cached_property
    def horizontal(self) -> pd.DataFrame:
        return statistics.horizontal_table(self.measures, self.sums)

    @cached_property
    def vertical(self) -> pd.DataFrame:
        return statistics.vertical_table(self.measures)

    @cached_property
    def points(self) -> pd.DataFrame:
        return statistics.drop_and_bias(self.measures, self.vertical)

    @cached_property
    def fits(self) -> pd.DataFrame:
        fits = {name: fit_participant(own, self.speed) for name, own in self.sums.groupby("participant")}
        return pd.concat(fits, names=["participant"]).reset_index(level=0).reset_index(drop=True)

    @property
    def pooled_fits(self) -> pd.DataFrame:
        return self.fits[self.fits["blank_duration"].isna()].drop(columns=BLANK)

    def by_participant(self, length: float) -> pd.DataFrame:
        """Each participant's mean over the blanks of this duration.

        The vertical measure is the same bar's `percent`, as `bias` depends on whether a study rotates bars.
        """
        of_trials = self.horizontal[self.horizontal["source"] == statistics.SINGLE_TRIALS]
        parts = [
            table[table["blank_duration"] == length].groupby("participant")[names].mean()
            for table, names in (
                (of_trials, statistics.TESTED),
                (self.vertical[self.vertical["condition"] == SAME], ["percent"]),
                (self.fits.assign(log10_c=np.log10(self.fits["c"])), ["log10_c"]),
            )
        ]
        return pd.concat(parts, axis=1)

    def _table(self, name: str, lack: str) -> pd.DataFrame:
        if name not in self.tables or self.tables[name].empty:
            raise TooLittleData(f"{lack}.")
        return self.tables[name]


def summarise(tables: Tables, options: Mapping[str, Any], report: Report, other: Tables | None) -> None:
    results = Results(tables)
    steps = {
        "Pursuit and excluded trials": _trials,
        "Mean eye velocity": _traces,
        "Horizontal velocity in the blank": _horizontal,
        "Vertical bias when the bar returns": _vertical,
        "The drop against the bias": _correlation,
        "The two-stage Bayesian model": _model,
    }
    for heading, step in steps.items():
        with report.step(heading):
            step(results, report)
    if other is not None:
        with report.step("Against the other study"):
            _comparison(results, Results(other), report)


def _trials(results: Results, report: Report) -> None:
    trials = results.trials
    report.data("pursuit_trials", trials)
    kept = trials[trials["excluded"] == ""].groupby("participant")
    reasons = pd.crosstab(trials["participant"], trials["excluded"]).drop(columns="", errors="ignore")
    table = trials.groupby("participant").size().to_frame("trials").join(reasons)
    table["excluded_percent"] = 100 * reasons.sum(axis=1) / table["trials"]
    table["saccades_a_trial"] = kept["saccades"].mean()
    table["latency"], table["latencies_found"] = kept["latency"].median(), kept["latency"].count()
    report.table("pursuit", table.reset_index(), "Trials, outliers by reason, and median pursuit latency (ms).")
    many = table.index[table["excluded_percent"] > 100 * PAPER_OUTLIER_SHARE]
    if len(many):
        report.notice(f"Over 5% of trials, more than in the paper, were outliers for: {', '.join(many)}.")


def _traces(results: Results, report: Report) -> None:
    means = mean_traces(results.sums, ["participant", *CONDITION])
    report.data("mean_traces", means)
    report.text(
        "Saccades are left out, and every trial is mirrored to match a 45\N{DEGREE SIGN} bar moving right, "
        "which biases the eye upward. A bar that turned without a blank is not analysed."
    )
    for duration, part in means.groupby("duration"):
        caption = f"Trials of {duration:g} ms: means over participants. The lines at the foot mark the blanks."
        with report.figure(caption, height=3.5) as figure:
            figures.draw_traces(figure, part, results.speed)


def _horizontal(results: Results, report: Report) -> None:
    table = results.horizontal
    report.data("blank_measures", results.measures)
    report.data("horizontal", table)
    report.text(
        "V80 and Vext are the velocities 80 ms after the blank's start and end, and Vmin is the lowest "
        "between them. The drop is V80 \N{MINUS SIGN} Vmin and the rise Vext \N{MINUS SIGN} Vmin. "
        "Noise lowers a single trial's minimum, so each is also given for the mean trace and no-blank trials."
    )
    for factor, which, part in _designs(table):
        with report.figure(f"{which}. Thin lines are participants' single-trial means.", height=3) as figure:
            figures.draw_horizontal(figure, part, factor)
    group = table.groupby([*BLANK, "source"], as_index=False)[statistics.HORIZONTAL].mean()
    report.table("horizontal_group", group, "Means over participants, in deg/s and ms.")
    report.table("anova", statistics.anovas(results.measures), "ANOVAs of the single-trial measures.")


def _vertical(results: Results, report: Report) -> None:
    table = results.vertical
    report.text(
        "The change is the mean vertical velocity around 210 ms after the bar's return, less that around "
        "150 ms into the blank (140 ms windows), as a percentage of the participant's initial no-blank peak."
    )
    peaks = statistics.initial_peaks(results.measures).reindex(table["participant"].unique())
    report.data("initial_peaks", peaks.rename("initial_peak").reset_index())
    unknown = peaks.index[peaks.isna()]
    if len(unknown):
        report.notice(f"No percentage is given where the initial bias is not reliable: {', '.join(unknown)}.")
    for factor, which, part in _designs(table.dropna(subset="percent")):
        caption = f"{which}: mean and standard error; * p < 0.05, paired t test.{_first_panels(part)}"
        with report.figure(caption, height=_panels_height(part)) as figure:
            figures.draw_bias(figure, part, factor)
    report.table("vertical", table, "The change (deg/s and %), and its paired t test over trials, uncorrected.")
    tests = statistics.group_tests(results.measures, results.points)
    report.table("group_tests", tests, "t tests over participants, against zero.")


def _correlation(results: Results, report: Report) -> None:
    report.data("drop_and_bias", results.points)
    points = results.points.dropna()
    if len(points):
        caption = "A point for each participant and blank, and the least-squares line."
        with report.figure(caption, width=6) as figure:
            figures.draw_correlation(figure, points)
    report.table(
        "correlation",
        statistics.correlations(points),
        "Pearson correlations. The paper's two count a participant several times, which overstates them.",
    )


def _model(results: Results, report: Report) -> None:
    start, length = results.measures.sort_values(BLANK[::-1])[BLANK].iloc[-1]
    report.text(
        "The model is a reconstruction; its manual page lists the departures from the paper. A larger c "
        "(ms) is stronger prediction. Gain and latency are fitted to trials without a blank, then c and the "
        "anticipation to the horizontal velocity in the blank. What follows the bar's return is a prediction."
    )
    for duration, sums in results.sums.groupby("duration"):
        caption = f"Trials of {duration:g} ms: data (broad) and the fitted model (thin).{_first_panels(sums)}"
        with report.figure(caption, height=_panels_height(sums)) as figure:
            figures.draw_fits(figure, sums, results.fits.dropna(subset=BLANK), results.speed)
    pooled = results.pooled_fits
    report.table("model_participants", pooled, "One fit to all of a participant's blanks; c with its 95% interval.")
    report.table("model_conditions", results.fits.dropna(subset=BLANK), "A fit to each blank.")
    anticipation = pd.DataFrame([t_test("anticipation", pooled["anticipation"])])
    report.table("anticipation_test", anticipation, "The fitted anticipation against zero, over participants.")

    median = pooled[list(Pursuer._fields)].median().fillna({"anticipation": 0})
    duration = results.sums.loc[results.sums["blank_duration"] == length, "duration"].max()
    caption = "The model in a blank (grey), at the paper's two values of c and at this study's median fit."
    with report.figure(caption, height=6.5) as figure:
        bar = Bar(duration, start, length, speed=results.speed)
        figures.draw_model(figure, bar, Pursuer(*median) if median.notna().all() else None)


def _comparison(this: Results, other: Results, report: Report) -> None:
    lengths = set(this.measures["blank_duration"]) & set(other.measures["blank_duration"])
    if not lengths:
        raise TooLittleData("the studies have no blank duration in common.")
    # Only the end of the longest blank is as easy to foresee in both of the paper's experiments.
    longest = max(lengths)
    report.table(
        "comparison",
        statistics.compare_studies(this.by_participant(longest), other.by_participant(longest)),
        f"Blanks of {longest:g} ms. Paired if both studies have the very same IDs, and else by Welch's test.",
    )


def _designs(table: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for factor, length, part in statistics.designs(table):
        start = part["blank_start"].iloc[0]
        yield factor, f"Blanks from {start:g} ms" if np.isnan(length) else f"Blanks of {length:g} ms", part


def _panels_height(table: pd.DataFrame) -> float:
    return 0.9 + 1.8 * figures.panel_rows(table["participant"].nunique())


def _first_panels(table: pd.DataFrame) -> str:
    cut = table["participant"].nunique() > figures.MOST_PANELS
    return f" The first {figures.MOST_PANELS} participants are shown." if cut else ""
