"""The group's report, section by section."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from ...report import Report, TooLittleData
from . import figures, inference, weight_tests
from .behaviour import accuracy, latency_by_contrast, latency_by_separation
from .cells import LEAST_CELL_TRIALS, LEAST_FIT_TRIALS, LEAST_WIDTHS
from .estimates import answers, has_contrasts, main_estimates, main_tests
from .fits import WEIGHTS, Landings, decompose, shared_bins
from .geometry import Criteria
from .paper import beside_paper
from .trials import CELL, is_stray

_MEAN = "Mean and standard error over participants."
_AICC = "Each simpler model's AICc less the full model's, with the best model marked below (a dot for the full one)."
_LOG_CONTRAST = "Per natural log unit of contrast, and so without a contrast of 0."
_NO_BINS = f"no 30 ms bin of latency has {LEAST_FIT_TRIALS} trials of one condition in half of the participants."


def summarise(attempts: pd.DataFrame, report: Report, other: pd.DataFrame | None = None) -> pd.DataFrame:
    """Write the report on a table of attempts, and return each participant's main estimates.

    Only the rows whose `excluded` is empty count. `other` is such a table of a second study.
    """
    trials = attempts[attempts["excluded"] == ""]
    participants, by_contrast = trials["participant"].nunique(), has_contrasts(trials)
    landings = Landings(trials, ["latency", *["contrast"] * by_contrast])
    fits, estimates = landings.overall, main_estimates(trials, landings)
    report.data("weights", fits[[*CELL, *WEIGHTS, "alpha", "beta"]])

    _main_results(estimates, report)
    _exclusions(attempts, report)
    with report.step("Saccade latency"):
        _latency(trials, report)
    if by_contrast:
        with report.step("Latency and contrast"):
            _latency_and_contrast(trials, report)
    if other is not None:
        with report.step("Latency against the other study"):
            _other_study(trials, other[other["excluded"] == ""], report)
    with report.step("Accuracy"):
        _accuracy(trials, report)
    with report.step("Landing positions and the mixture model"):
        _main_fit(landings, report)
    short, bins = landings.fit_short_latencies(), landings.fit_time_bins()
    report.beside_paper += beside_paper(trials, fits, bins)
    with report.step("Saccades under 200 ms"):
        _short_latencies(short, report)
    with report.step("The model over time"):
        _time_course(bins, participants, report)
    with report.step("Goal, global effect and stimulus capture"):
        _influences(fits, short, bins, participants, report)
    if by_contrast:
        with report.step("The model at each contrast"):
            _contrasts(landings, participants, report)
    return estimates


def _main_results(estimates: pd.DataFrame, report: Report) -> None:
    report.section("Main tests")
    report.data("estimates", estimates.rename_axis("participant").reset_index())
    for sentence in answers(estimates):
        report.finding(sentence)
    report.text(
        "STT is the saccade to the target, and STM that to the middle. A weight, such as w_target, is a share of the "
        "saccades. A fitted one cannot be negative, so its mean is above 0 even where there is nothing. Every test of "
        "weights in this report is therefore on unbiased estimates, which can be. All tests are two-sided and, as in "
        "Aagten-Murphy and Bays (2017), not corrected for their number."
    )
    _tests(report, "main", main_tests(estimates), "The paper's questions, as far as these conditions can answer them.")


def _exclusions(attempts: pd.DataFrame, report: Report) -> None:
    report.section("Trials and exclusions")
    kept = attempts["excluded"] == ""
    outcome = attempts["excluded"].mask(kept, "kept").mask(kept & is_stray(attempts), "kept, but stray")
    counts = attempts.assign(outcome=outcome).groupby(["participant", "task", "outcome"]).size()
    report.data("outcomes", counts.rename("trials").reset_index())
    strays = (outcome == "kept, but stray").sum()
    report.text(
        f"Trials kept: {kept.sum():,} of {len(attempts):,}. Participants: "
        f"{attempts['participant'][kept].nunique()}. Strays: {strays:,}. A stray "
        "lands over 45° outside the arc from target to distractor. It counts toward latency and accuracy but "
        "is excluded from the fits."
    )
    if single := (kept & ~(attempts["separation"] > 0)).sum():
        report.text(f"Kept for latency only, as the distractor is absent or lies on the target: {single:,}.")
    if "geometry_assumed" in attempts and (assumed := attempts["geometry_assumed"].sum()):
        report.notice(
            f"For {assumed:,} of the trials no paradigm tells where the stimuli stood. They are placed by the columns "
            f"angle, side and separation, {Criteria().eccentricity:g}° from the fixation point unless `eccentricity` "
            "says otherwise."
        )
    totals = pd.crosstab(outcome.rename("outcome"), attempts["task"]).reset_index()
    report.table("exclusion_totals", totals, "Each attempt stands once, under the first rule that it broke.")


def _latency(trials: pd.DataFrame, report: Report) -> None:
    medians = latency_by_separation(trials)
    _need(medians.dropna(subset="separation"), "no trial with a distractor has a latency.")
    report.data("latency", medians)
    caption = (
        f"Median latency, less each participant's median at {medians['separation'].min():g}°. "
        f"{_MEAN} Bands are 95% intervals of the linear fits. Where both tasks were run, each line on the "
        "right is a participant, and larger markers are wider separations (the paper's figure 3)."
    )
    figures.latencies(report, medians, "separation", caption)
    _tests(report, "latency", inference.latency_tests(medians), "Median latency.")


def _latency_and_contrast(trials: pd.DataFrame, report: Report) -> None:
    medians = _need(latency_by_contrast(trials), "no trial with a distractor has a latency and a contrast.")
    report.data("latency_by_contrast", medians)
    caption = (
        f"Median latency, less each person's median at the middle contrast. {_MEAN} Bands are 95% intervals of the "
        "linear fits. Where both tasks were run, each line on the right is a participant, and larger markers are "
        "higher contrasts (the paper's figure 9)."
    )
    _tests(report, "contrast_latency", inference.contrast_latency_tests(medians), _LOG_CONTRAST)
    figures.latencies(report, medians[medians["contrast"] > 0], "contrast", caption)


def _other_study(trials: pd.DataFrame, other: pd.DataFrame, report: Report) -> None:
    table = _need(inference.compare_latencies(trials, other), "the two studies have no condition in common.")
    caption = "Participants' median latencies (ms) here and in the other study. Welch's t test needs two in each."
    report.table("tests_between_studies", table, caption)


def _accuracy(trials: pd.DataFrame, report: Report) -> None:
    table = _need(accuracy(trials).dropna(subset="saccade"), "no trial with a distractor was kept.")
    report.data("accuracy", table)
    for column, name in (("saccade", "saccades"), ("mouse", "mouse reports")):
        if len(shares := table[column].dropna()):
            spread = f" (SD over participants {shares.std():.1%})" if len(shares) > 1 else ""
            report.text(f"{shares.mean():.1%} of {name}{spread} were within 25% of the separation from the goal.")
    if table["mouse"].notna().any():
        _tests(report, "accuracy", inference.accuracy_tests(table), "The mouse report.")


def _main_fit(landings: Landings, report: Report) -> None:
    trials, fits = _need(landings.trials, "no trial with a distractor was kept."), landings.overall
    caption = "Landing direction from the target, positive toward the distractor. Mean over participants"
    figures.histograms(report, trials, fits, f"{caption} (the paper's figure 4).")
    rule = f"A fit needs {LEAST_CELL_TRIALS} trials in a condition, and {LEAST_FIT_TRIALS} over such conditions"
    _need(fits, f"no participant has enough trials. {rule}.")
    report.data("fits", fits)
    _remarks(fits, trials.groupby(CELL).ngroups, rule, report)
    caption = "Each simpler model's AICc less the full model's. Above 0 is worse."
    report.table("model_comparison", inference.model_comparison(fits), caption)
    caption = f"{_AICC} On the right, the full model's weights. {_MEAN}"
    figures.main_fit(report, fits, f"{caption[:-1]} (the paper's figure 5).")
    _tests(report, "weights", weight_tests.weight_tests(fits), "Weights over all latencies.")


def _remarks(fits: pd.DataFrame, cells: int, rule: str, report: Report) -> None:
    widths = fits.groupby("participant")[["alpha", "beta"]].first()
    alpha, beta = (f"{mean:.3g}" if mean > 0 else "unknown" for mean in widths.mean())
    report.text(
        "Each participant's landings are fitted as a mixture of three Gaussians: on the target and the "
        f"distractor (SD alpha, on average {alpha}°) and midway (SD beta times the separation, on average "
        f"{beta}). The weights of each participant and condition are in weights.csv."
    )
    if fits["elsewhere"].any():
        report.notice(
            "Many saccades went to neither stimulus nor the middle, as they do among other items. The paper's model "
            "would count them as intermediate, so it was given a term for them. Strays aside, that takes "
            f"{fits['elsewhere'].mean():.1%} (`elsewhere` in fits.csv), and the weights are shares of the rest."
        )
    if len(fits) < cells:
        report.notice(f"{cells - len(fits)} of {cells} participants' conditions were not fitted. {rule}.")
    if thin := (fits["trials"] < LEAST_FIT_TRIALS).sum():
        report.notice(f"{thin} of {len(fits)} rows of weights are rough: under {LEAST_FIT_TRIALS} trials.")
    if len(held := widths[(widths <= list(LEAST_WIDTHS)).any(axis=1)]):
        report.notice(
            f"A width is at its lower limit (alpha {LEAST_WIDTHS[0]:g}°, beta {LEAST_WIDTHS[1]:g}), and so "
            f"is not an estimate, for: {', '.join(map(str, held.index))}."
        )


def _short_latencies(short: pd.DataFrame, report: Report) -> None:
    _need(short, f"no participant has {LEAST_FIT_TRIALS} saccades under 200 ms in one condition.")
    report.data("fits_short_latency", short)
    for task, means in short.groupby(["task", "participant"])[WEIGHTS].mean().groupby("task").mean().iterrows():
        report.text(
            f"In {task}, the fit has {means.w_target:.0%} of them go to the target, {means.w_intermediate:.0%} to the "
            f"middle and {means.w_distractor:.0%} to the distractor."
        )
    _tests(report, "weights_short_latency", weight_tests.weight_tests(short), "The same fit, to these saccades.")


def _time_course(bins: pd.DataFrame, participants: int, report: Report) -> None:
    report.data("time_bins", _need(bins, _NO_BINS))
    shown = _need(shared_bins(bins, participants), _NO_BINS)
    report.text(
        f"The models are fitted afresh to 30 ms bins of latency, 10 ms apart. A bin needs {LEAST_FIT_TRIALS} "
        "trials, and is drawn and tested where at least half of the participants have it."
    )
    caption = "Each simpler model's AICc less the full model's, in the average bin."
    report.table("model_comparison_time_bins", inference.model_comparison(shown, "mean"), caption)
    _tests(report, "time_course", weight_tests.time_course_tests(shown), "Lines through each person's bins.")
    figures.aicc_over_time(report, shown, f"{_AICC} {_MEAN} As in the paper's figure 6.")
    caption = f"The full model's weights. {_MEAN} The strip is black where all have data (the paper's figure 7)."
    figures.weights_over_time(report, shown, participants, caption)


def _influences(fits: pd.DataFrame, short: pd.DataFrame, bins: pd.DataFrame, participants: int, report: Report) -> None:
    overall = _need(decompose(fits), "no participant has a fit at one separation in both tasks.")
    report.data("influences", overall)
    report.text(
        "Comparing the tasks splits the weights into saccades that follow the goal and those captured by the "
        "midpoint (the global effect) or by a stimulus whatever the goal."
    )
    _tests(report, "influences", weight_tests.influence_tests(overall), "Over all latencies.")
    if len(early := decompose(short)):
        report.data("influences_short_latency", early)
        _tests(report, "influences_short_latency", weight_tests.influence_tests(early), "Saccades under 200 ms.")
    course = decompose(bins)
    shown = _need(shared_bins(course, participants), f"the time course, because {_NO_BINS[:-1]}, in both tasks.")
    report.data("influences_time_bins", course)
    _tests(report, "influences_time_course", weight_tests.influence_time_tests(shown), "Over time.")
    figures.influences_over_time(report, shown, f"The three influences over time. {_MEAN} As in the paper's figure 8.")


def _contrasts(landings: Landings, participants: int, report: Report) -> None:
    each = _need(landings.fit_weights(["contrast"]), "no participant has enough trials at one contrast.")
    report.data("fits_by_contrast", each)
    means = each.groupby(["task", "separation", "contrast"], as_index=False)[WEIGHTS].mean()
    report.table("mean_weights_by_contrast", means, "Mean weights over participants and all latencies.")
    bins = landings.fit_time_bins(["contrast"])
    shown = _need(shared_bins(bins, participants), f"the time course, because {_NO_BINS}")
    report.data("time_bins_by_contrast", bins)
    _tests(report, "contrast_time_course", weight_tests.contrast_time_tests(shown), _LOG_CONTRAST)
    figures.contrasts_over_time(
        report, shown, "Mean weights. Broader lines are higher contrasts (the paper's figure 7 C, D)."
    )


def _tests(report: Report, name: str, rows: Iterable[dict[str, Any]], caption: str) -> None:
    table = pd.DataFrame(rows)
    if table.empty:
        report.text("These conditions leave nothing to compare.")
    elif table["n"].max() < 2:
        report.data(f"tests_{name}", table)
        report.text(f"Group tests need two participants. The values alone are in tests_{name}.csv.")
    else:
        detail = table["test"].str.contains(r"w_.* at [\d.]+°$")
        more = " The file also has each separation." if detail.any() else ""
        shown = table[~detail].drop(columns=[] if table["note"].any() else "note")
        tested = "unbiased mean" if "unbiased_mean" in table else "mean"
        report.table(f"tests_{name}", shown, f"{caption} Each {tested} is tested against zero.{more}")
        report.data(f"tests_{name}", table)


def _need(table: pd.DataFrame, reason: str) -> pd.DataFrame:
    if table.empty:
        raise TooLittleData(reason)
    return table
