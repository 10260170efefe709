"""The group step: the paper's results in the order of its figures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from ...report import Report, TooLittleData
from .. import Tables
from . import figures, findings, statistics
from .measures import BAR, BLANK
from .model import Pursuer
from .results import STEADY_FROM, Results, comparison, results_by_bar, shared_length

PAPER_OUTLIER_SHARE = 0.05
PAPER_EARLY_START, PAPER_LATE_START = 140, 600


@dataclass
class _Bars:
    """Reports on each bar in turn. Where a study has several, tables and captions name the bar."""

    report: Report
    bars: list[Results]
    several: bool
    colours: figures.Colours

    def having(self, table: str, lack: str) -> "_Bars":
        kept = [bar for bar in self.bars if table in bar.tables]
        if not kept:
            raise TooLittleData(f"{lack} is left to analyse.")
        for bar in (bar for bar in self.bars if table not in bar.tables):
            self.report.notice(f"For the {bar.name}, {lack} is left to analyse.")
        return replace(self, bars=kept)

    def blanked(self) -> "_Bars":
        return self.having("blank_measures", "no trial with a blank")

    def oblique(self) -> "_Bars":
        return replace(self, bars=[bar for bar in self.bars if bar.is_oblique])

    def joined(self, table_of: Callable[[Results], pd.DataFrame]) -> pd.DataFrame:
        parts = {(bar.speed, bar.slant): table_of(bar) for bar in self.bars}
        table = pd.concat(parts, names=BAR)
        return (table.reset_index(level=BAR) if self.several else table).reset_index(drop=True)

    def caption(self, bar: Results, text: str) -> str:
        return f"The {bar.name}. {text}" if self.several else text


def summarise(tables: Tables, report: Report, other: Tables | None = None) -> pd.DataFrame | None:
    """Write the report, and give each participant's main estimates."""
    found, others = results_by_bar(tables), results_by_bar(other or {})
    bars = _Bars(report, found, len(found) > 1, _colours(found, others))
    _main_results(bars, report)
    with report.step("Pursuit and excluded trials"):
        _trials(tables, bars, report)
    steps = {
        "Mean eye velocity": _traces,
        "Horizontal velocity in the blank": _horizontal,
        "Vertical bias when the bar returns": _vertical,
        "The drop against the bias": _correlation,
        "The two-stage Bayesian model": _model,
    }
    for heading, step in steps.items():
        with report.step(heading):
            step(bars, report)
    estimates = {bar.name: _estimates(bar) for bar in found if "blank_measures" in bar.tables}
    if len(estimates) > 1:
        _between_bars(estimates, report)
    if other is not None:
        with report.step("Against the other study", is_main=True):
            _against_other(bars, others, report)
    elif mixed := [bar for bar in found if _has_early_and_late(bar)]:
        with report.step("Early against late blanks"):
            pairs = {bar.name: (bar.starting(early=True), bar.starting(early=False)) for bar in mixed}
            report.text(f"Below, this study is the blanks that start before {STEADY_FROM} ms, and the other the rest.")
            _compare(replace(bars, bars=mixed), pairs, report)
    if not estimates:
        return None
    parts = [table.add_suffix(f", {name}" if bars.several else "") for name, table in estimates.items()]
    return pd.concat(parts, axis=1)


def _colours(*studies: list[Results]) -> figures.Colours:
    """Of every blank that the report draws, the two in the model's figure included."""
    measured = [[bar.measures for bar in bars if "blank_measures" in bar.tables] for bars in studies]
    blanks = [
        {(start, length) for each in tables for start, length in each[BLANK].drop_duplicates().to_numpy()}
        for tables in measured
    ]
    lengths = {each["blank_duration"].max() for each in measured[0]}
    return figures.blank_colours([*blanks, set(product((PAPER_EARLY_START, PAPER_LATE_START), lengths))])


def _main_results(bars: _Bars, report: Report) -> None:
    blanked = [bar for bar in bars.bars if "blank_measures" in bar.tables]
    if not blanked:
        report.finding("There is no result, as no trial with a blank is left to analyse.")
    for bar in blanked:
        for paragraph in findings.of_bar(bar):
            report.finding(bars.caption(bar, paragraph))
        report.beside_paper += findings.beside_paper(bar)


def _trials(tables: Tables, bars: _Bars, report: Report) -> None:
    if "pursuit_trials" not in tables:
        raise TooLittleData("there is no valid trial.")
    trials, keys = tables["pursuit_trials"], [*(BAR if bars.several else ()), "participant"]
    report.data("pursuit_trials", trials)
    kept = trials[trials["excluded"] == ""].groupby(keys)
    reasons = pd.crosstab([trials[key] for key in keys], trials["excluded"]).drop(columns="", errors="ignore")
    table = trials.groupby(keys).size().to_frame("trials").join(reasons)
    table["excluded_percent"] = 100 * reasons.sum(axis=1) / table["trials"]
    table["saccades_a_trial"] = kept["saccades"].mean()
    if bars.bars:
        table["latency"] = bars.joined(lambda bar: bar.latencies.reset_index(name="ms")).set_index(keys)["ms"]
    table["literal_latency"], table["latencies_found"] = kept["latency"].median(), kept["latency"].count()
    table = table.reset_index()
    caption = "Trials, outliers by reason, and pursuit latency (ms): of the mean trace, and the single trials' median."
    report.table("pursuit", table, caption)
    many = table.loc[table["excluded_percent"] > 100 * PAPER_OUTLIER_SHARE, "participant"].unique()
    if len(many):
        report.notice(f"Over 5% of trials, more than in the paper, were outliers for: {', '.join(many)}.")


def _traces(bars: _Bars, report: Report) -> None:
    bars = bars.having("trace_sums", "no trial")
    report.data("mean_traces", bars.joined(lambda bar: _with_duration(bar.means)))
    report.text(
        "Saccades are left out, and every trial is turned and mirrored so that its bar moves right and biases the "
        "eye upward. A bar that turned without a blank is not analysed."
    )
    for bar in bars.bars:
        for which, means in _interleaved(bar.means):
            caption = f"{which}: means over participants. The lines at the foot mark the blanks."
            with report.figure(bars.caption(bar, caption), height=3.5) as figure:
                figures.draw_traces(figure, means, bar.speed, bars.colours)
            caption = (
                f"{which}: each participant's vertical velocity after the bar's onset, and after its return. The "
                "no-blank trace is taken at the times of a middle one of the longest blanks. As in the paper's "
                "figures 2 and 5."
            )
            for page, height in figures.pages(means):
                with report.figure(bars.caption(bar, caption), height=height) as figure:
                    figures.draw_vertical(figure, page, means, bars.colours)


def _with_duration(means: pd.DataFrame) -> pd.DataFrame:
    return means.assign(duration=means.groupby(["expected_blank", *BLANK])["time"].transform("max"))


def _horizontal(bars: _Bars, report: Report) -> None:
    bars = bars.blanked()
    report.data("blank_measures", pd.concat(bar.measures for bar in bars.bars))
    report.data("horizontal", bars.joined(lambda bar: bar.horizontal))
    report.text(
        "V80 and Vext are the velocities 80 ms after the blank's start and end, and Vmin is the lowest between "
        "them. The drop is from V80 to Vmin, and the rise from Vmin to Vext. Taken literally on single trials, as in "
        "the paper, both are inflated by noise, as the no-blank trials show. The tests use cross-validated values: "
        "each trial is read at the times of peak and trough that other trials give."
    )
    for bar in bars.bars:
        for factor, which, part in _designs(bar.horizontal):
            caption = f"{which}. Thin lines are the participants' cross-validated means."
            with report.figure(bars.caption(bar, caption), height=3) as figure:
                figures.draw_horizontal(figure, part, factor)
    shown = [*statistics.HORIZONTAL, "kept"]
    group = bars.joined(lambda bar: bar.horizontal.groupby([*BLANK, "source"], as_index=False)[shown].mean())
    report.table("horizontal_group", group, "Means over participants, in deg/s and ms, and the share of velocity kept.")
    report.table(
        "anova",
        bars.joined(lambda bar: statistics.anovas(bar.measures)),
        "ANOVAs of the cross-validated measures. That of the rise is the weaker of two, 80 and 30 ms after the return.",
    )
    report.table(
        "anticipation_test",
        bars.joined(lambda bar: pd.DataFrame([statistics.anticipation_test(bar.measures)])),
        "The rise (deg/s) until 30 ms after the longest blank, before vision can act: one-sided, over participants.",
    )


def _vertical(bars: _Bars, report: Report) -> None:
    bars = bars.blanked()
    report.text(
        "The change is the mean vertical velocity around 210 ms after the bar's return, less that around 150 ms into "
        "the blank (140 ms windows), as a percentage of the participant's initial no-blank peak. The bias is half the "
        "difference between the same and the rotated bar. Without rotated bars it is measured both from the velocity "
        "just before the return and from zero, and a result must hold for both."
    )
    if len(bars.oblique().bars) < len(bars.bars):
        report.text("A bar that stands across or along its path biases nobody, so it has no percentages.")
    if bars.oblique().bars:
        report.data("initial_peaks", bars.oblique().joined(lambda bar: bar.peaks.reset_index()))
    for bar in bars.oblique().bars:
        if len(unknown := bar.peaks.index[bar.peaks.isna()]):
            text = f"No percentage is given where the initial bias is not reliable: {', '.join(unknown)}."
            report.notice(bars.caption(bar, text))
        for factor, which, part in _designs(bar.vertical.dropna(subset="percent")):
            caption = (
                f"{which}: the change, with its standard error; * p < 0.05, paired t test. Trials without a blank are "
                "read at the same times, so their change is what the first response does as it fades."
            )
            for page, height in figures.pages(part):
                with report.figure(bars.caption(bar, caption), height=height) as figure:
                    figures.draw_bias(figure, page, factor)
    caption = "The change (deg/s and %) with its paired t test over trials, uncorrected; and both readings of the bias."
    report.table("vertical", bars.joined(lambda bar: bar.vertical), caption)
    tests = bars.joined(lambda bar: statistics.group_tests(bar.measures, bar.points, with_bias=bar.is_oblique))
    report.table(
        "group_tests", tests, "t tests over participants, against zero. A row without a start or duration pools them."
    )


def _correlation(bars: _Bars, report: Report) -> None:
    bars = bars.blanked().oblique()
    if not bars.bars:
        raise TooLittleData("no bar is oblique to its path, so there is no bias.")
    report.data("drop_and_bias", bars.joined(lambda bar: bar.points))
    for bar in bars.bars:
        if len(points := bar.points.dropna()):
            caption = "A point for each participant and blank, and the least-squares line."
            with report.figure(bars.caption(bar, caption), width=6) as figure:
                figures.draw_correlation(figure, points, bars.colours)
    report.table(
        "correlation",
        bars.joined(lambda bar: statistics.correlations(bar.points)),
        "Pearson correlations. The paper's two count a participant several times, which makes their literal p too "
        "small. Their p comes from shuffling whole participants.",
    )


def _model(bars: _Bars, report: Report) -> None:
    bars = bars.blanked()
    report.text(
        "The model is a reconstruction; its manual page lists the departures from the paper. A larger c (ms) is "
        "stronger prediction. Gain and latency are fitted to trials without a blank, then c and the anticipation to "
        "the horizontal velocity in the blank. What follows the bar's return is a prediction. The fits describe the "
        "traces only as far as the model has their shape, so no test rests on them."
    )
    for bar in bars.bars:
        for which, sums in _interleaved(bar.sums):
            caption = f"{which}: data (broad) and the fitted model (thin)."
            for page, height in figures.pages(sums):
                with report.figure(bars.caption(bar, caption), height=height) as figure:
                    figures.draw_fits(
                        figure, page, bar.fits.dropna(subset=BLANK), bar.bar(sums["time"].max()), bars.colours
                    )
    caption = "One fit to all of a participant's blanks; c with its 95% interval."
    report.table("model_participants", bars.joined(lambda bar: bar.pooled_fits), caption)
    report.table("model_conditions", bars.joined(lambda bar: bar.fits.dropna(subset=BLANK)), "A fit to each blank.")

    bar = max(bars.bars, key=lambda bar: np.sin(np.radians(2 * bar.slant)))
    median = bar.pooled_fits[list(Pursuer._fields)].median().fillna({"anticipation": 0})
    length = bar.measures["blank_duration"].max()
    blanks = [
        bar.bar(PAPER_LATE_START + length + 500, start, length) for start in (PAPER_EARLY_START, PAPER_LATE_START)
    ]
    caption = (
        "The model in an early and a late blank, at the paper's two values of c and at this study's median fit. As in "
        "the paper's figure 10."
    )
    with report.figure(bars.caption(bar, caption), height=6.5) as figure:
        figures.draw_model(figure, blanks, Pursuer(*median) if median.notna().all() else None, bars.colours)


def _estimates(bar: Results) -> pd.DataFrame:
    means = bar.by_participant(bar.measures["blank_duration"].max(), against_rotated=True)
    return means.filter(["kept", "drop", "early_rise", "bias"]).assign(latency=bar.latencies)


def _between_bars(estimates: dict[str, pd.DataFrame], report: Report) -> None:
    report.section("Between the bars")
    table = pd.concat(estimates, names=["bar"])
    rows = [
        {"measure": name} | statistics.repeated_measures_anova(wide.dropna(axis="columns", how="all").to_numpy(float))
        for name, wide in ((name, table[name].unstack("bar")) for name in table)
    ]
    report.table("bar_means", table.groupby("bar", sort=False).mean().reset_index(), "Means in the longest blanks.")
    tests = pd.DataFrame(rows, columns=["measure", "F", "df1", "df2", "p", "note"])
    report.table("bar_tests", tests, "Repeated-measures ANOVAs over the bars, uncorrected.")


def _has_early_and_late(bar: Results) -> bool:
    return "blank_measures" in bar.tables and (bar.measures["blank_start"] < STEADY_FROM).nunique() == 2


def _against_other(bars: _Bars, others: list[Results], report: Report) -> None:
    theirs = {bar.name: bar for bar in others}
    shared = [bar for bar in bars.blanked().bars if bar.name in theirs]
    if not shared:
        raise TooLittleData("the studies have no bar of the same speed and slant.")
    if alone := sorted(theirs.keys() ^ {bar.name for bar in bars.bars}):
        report.notice(f"Only one of the studies has these, so they are not compared: {'; '.join(alone)}.")
    _compare(replace(bars, bars=shared), {bar.name: (bar, theirs[bar.name]) for bar in shared}, report)


def _compare(bars: _Bars, pairs: dict[str, tuple[Results, Results]], report: Report) -> None:
    report.text(
        "The paper concludes that prediction is stronger in early blanks. Two measures can tell: the bias when the "
        "bar returns, and the share of its velocity that the eye has kept. A smaller drop alone cannot, as a slower "
        "eye has less to lose. A difference must exceed its margin, which is what the trials' unequal latencies can "
        "make."
    )
    tests = {bar.name: comparison(*pairs[bar.name]) for bar in bars.bars}
    for bar in bars.bars:
        report.finding(bars.caption(bar, findings.of_comparison(*pairs[bar.name], tests[bar.name])))
        length = shared_length(*pairs[bar.name])
        caption = f"Blanks of {length:g} ms, early over late: means over participants, with the same bar returning."
        with report.figure(bars.caption(bar, caption), height=3.5) as figure:
            means = pd.concat(each.means for each in pairs[bar.name])
            figures.draw_early_over_late(
                figure, means[means["blank_duration"].isin([0, length])], bar.speed, bars.colours
            )
    report.table(
        "comparison",
        bars.joined(lambda bar: tests[bar.name]),
        "In the longest blanks that both have. Paired if both have the very same IDs, and else by Welch's test.",
    )


def _interleaved(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The conditions whose trials were mixed, which is where the same blank was expected."""
    for expected, part in table.groupby("expected_blank"):
        yield f"Blocks with blanks of up to {expected:g} ms" if expected else "Blocks without blanks", part


def _designs(table: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for factor, length, part in statistics.designs(table):
        start = part["blank_start"].iloc[0]
        yield factor, f"Blanks from {start:g} ms" if np.isnan(length) else f"Blanks of {length:g} ms", part
