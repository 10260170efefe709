"""The paper's tables and tests, from the rows of `blank_measures` for one bar, with a `participant`."""

from collections.abc import Iterable, Iterator
from itertools import permutations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ...stats import correlation, repeated_measures_f, t_test, welch_test
from .cross_validation import MEASURES
from .measures import BLANK, LITERAL, NO_BLANK, ROTATED, SAME, horizontal_measures, mean_traces

Test = dict[str, Any]

CELL = ["participant", *BLANK]
TESTED = ["drop_duration", "drop", "rise"]
HORIZONTAL = ["v80", "v_min", "v_ext", *TESTED]
CROSS_VALIDATED, SINGLE_TRIALS, MEAN_TRACE, CONTROLS = (
    "cross-validated",
    "single trials",
    "mean trace",
    "no-blank trials",
)
SHUFFLES = 5040  # Every order of up to seven participants.

# Two measures can be read in two ways, and a result must hold for both. At 80 ms a quick eye already answers the
# bar's return. And unless bars rotate, nobody knows how much of the first vertical response would have lingered.
READINGS = {"rise": ["rise", "early_rise"], "bias": ["bias", "bias_from_zero"]}

# Trials differ in latency, which rounds the mean trace's peak: more in an early blank, where the eye was still
# speeding up. Blanks that start at different times differ only if they do by more than that can explain.
MARGINS = {"kept": 0.05, "drop": 0.25, "drop_duration": 25.0}


def readings(measure: str) -> list[str]:
    return READINGS.get(measure, [measure])


def weakest(tests: Iterable[Test], signed: str | None = "t") -> Test:
    """Of the tests of one claim under several readings, that with the largest p. Opposite signs give a p of 1."""
    tests = list(tests)
    row = max(tests, key=lambda test: np.nan_to_num(test.get("p", np.nan), nan=2))
    if signed and {-1, 1} <= {np.sign(test.get(signed, np.nan)) for test in tests}:
        return row | {"p": 1.0, "note": "its sign depends on the reading or the margin"}
    return row


def horizontal_table(measures: pd.DataFrame, sums: pd.DataFrame) -> pd.DataFrame:
    """Each participant's horizontal measures of each blank, from four `source`s. The cross-validated one is tested.

    The others follow the paper's literal definitions: on single trials, on their mean trace, and on no-blank
    trials, which show how much is noise.
    """
    blanked = measures["condition"] != NO_BLANK
    literal = measures.drop(columns=MEASURES).rename(columns=lambda name: name.removeprefix(LITERAL))
    sources = {CROSS_VALIDATED: measures[blanked], SINGLE_TRIALS: literal[blanked], CONTROLS: literal[~blanked]}
    cells = pd.concat(rows.assign(source=name) for name, rows in sources.items()).groupby([*CELL, "source"])
    of_trials = cells[MEASURES].mean().assign(trials=cells.size()).reset_index()
    of_means = [
        dict(zip(CELL, key), source=MEAN_TRACE, trials=trace["n"].max())
        | {
            name: float(value)
            for name, value in horizontal_measures(
                trace["time"].to_numpy(), trace["vx"].interpolate().to_numpy(), *key[1:]
            ).items()
        }
        for key, trace in mean_traces(sums[sums["blank_duration"] > 0], CELL).groupby(CELL)
    ]
    table = pd.concat([of_trials, pd.DataFrame(of_means)]).sort_values(CELL, kind="stable", ignore_index=True)
    table["kept"] = table["v_min"] / table["v_peak"]
    return table[[*CELL, "source", "trials", *HORIZONTAL, "v_peak", "early_rise", "kept"]]


def designs(table: pd.DataFrame) -> list[tuple[str, float, pd.DataFrame]]:
    """The factor, the blank duration and the rows of each one-way design.

    The factor is the blank's duration if all blanks start together, and else its start, for each duration.
    """
    if table["blank_start"].nunique() == 1:
        return [("blank_duration", np.nan, table)]
    return [("blank_start", length, part) for length, part in table.groupby("blank_duration")]


def anovas(measures: pd.DataFrame) -> pd.DataFrame:
    """One-way ANOVAs over each participant's trials, and repeated-measures ANOVAs of the group's means."""
    rows = [
        {"measure": name, "factor": factor, "blank_duration": length, **weakest(tests, signed=None)}
        for factor, length, part in designs(measures[measures["condition"] != NO_BLANK])
        for name in TESTED
        for tests in zip(*(_anovas(part, factor, reading) for reading in readings(name)))
    ]
    first = ["measure", "factor", "blank_duration", "over", "participant"]
    return pd.DataFrame(rows, columns=[*first, "F", "df1", "df2", "p", "note"])


def _anovas(trials: pd.DataFrame, factor: str, name: str) -> Iterator[Test]:
    cells = trials.groupby(["participant", factor])[name].agg(["mean", "var", "count"])
    margin = MARGINS["drop"] if (name, factor) == ("drop", "blank_start") else 0
    for participant, own in cells.groupby("participant"):
        yield {"over": "trials", "participant": participant} | _welch_anova(*own.to_numpy(float).T, margin=margin)
    means = cells["mean"].unstack().dropna(axis="columns", how="all")
    yield {"over": "participants"} | repeated_measures_anova(means.to_numpy(float), margin)


def _welch_anova(means: np.ndarray, variances: np.ndarray, counts: np.ndarray, margin: float) -> Test:
    """Welch's, because a longer blank's measures vary more."""
    known = np.isfinite(variances)
    means, variances, counts, levels = means[known], variances[known], counts[known], known.sum()
    if levels < 2 or variances.max() < 1e-12:
        return {"note": "needs two levels with this measure, and trials that vary"}
    # An eye that slows until the end has a rise of exactly 0 in every trial.
    weights = counts / np.maximum(variances, 1e-4 * variances.max())
    between = (weights * (means - np.average(means, weights=weights)) ** 2).sum() / (levels - 1)
    doubt = ((1 - weights / weights.sum()) ** 2 / (counts - 1)).sum() / (levels**2 - 1)
    f = between / (1 + 2 * (levels - 2) * doubt)
    return _f_test(f, levels - 1, 1 / (3 * doubt), margin, weights.sum(), "Welch")


def repeated_measures_anova(means: np.ndarray, margin: float = 0) -> Test:
    """Over the complete rows of participants by levels, with Greenhouse and Geisser's correction."""
    means = means[np.isfinite(means).all(axis=1)]
    people, levels = means.shape
    if people < 3 or levels < 2 or np.allclose(np.diff(means).std(axis=0), 0):
        return {"note": "needs two levels, and three participants with this measure at every level"}
    f, epsilon, error = repeated_measures_f(means)
    df, precision = epsilon * (levels - 1), people * levels * epsilon / error
    return _f_test(f, df, df * (people - 1), margin, precision, "Greenhouse-Geisser" if levels > 2 else "")


def _noncentral_tail(f: float, df1: float, df2: float, noncentrality: float) -> float:
    if (p := 1 - special.ncfdtr(df1, df2, noncentrality, f)) > 1e-6:
        return p
    from scipy import stats  # Half a second to import, but it keeps the digits of a tiny p.

    return stats.ncf.sf(f, df1, df2, noncentrality)


def _f_test(f: float, df1: float, df2: float, margin: float, precision: float, note: str) -> Test:
    """Against levels that all lie within `margin` of each other. `precision` is the sum of their means'."""
    p = _noncentral_tail(f, df1, df2, precision * (margin / 2) ** 2) if margin else special.fdtrc(df1, df2, f)
    notes = [note, f"beyond a margin of {margin:g}" if margin else ""]
    return {"F": f, "df1": round(df1, 9), "df2": round(df2, 9), "p": p, "note": ", ".join(filter(None, notes))}


def initial_peaks(measures: pd.DataFrame) -> pd.Series:
    """Each participant's vertical velocity around 210 ms without a blank; NaN unless reliably upward."""
    controls = measures[measures["condition"] == NO_BLANK]
    trials = controls.drop_duplicates([name for name in ("participant", "session", "attempt") if name in controls])
    peak = trials.groupby("participant")["vertical_initial"].agg(["mean", "sem"])
    return peak["mean"].where(peak["mean"] > 2 * peak["sem"])


def vertical_table(measures: pd.DataFrame) -> pd.DataFrame:
    """The paper's change in vertical velocity after the blank: in deg/s, in % of the initial peak, and its t test.

    Beside it is the velocity after the return, in %: `bias` less that just before it, and `bias_from_zero` as it is.
    """
    after = measures["vertical_after"]
    cells = measures[[*CELL, "condition"]].assign(
        change=after - measures["vertical_during"], bias=after - measures["vertical_before"], bias_from_zero=after
    )
    cells = cells.groupby([*CELL, "condition"])
    means, trials, error = cells.mean(), cells["change"].count(), cells["change"].sem()
    in_percent = 100 / initial_peaks(measures).reindex(means.index.get_level_values("participant")).to_numpy()
    t = means["change"] / error.where(error > 0)
    columns = {"trials": trials, "change": means["change"], "percent": in_percent * means["change"]}
    columns |= {"percent_se": in_percent * error, "t": t, "p": 2 * special.stdtr(trials - 1, -t.abs())}
    return pd.DataFrame(columns | {name: in_percent * means[name] for name in READINGS["bias"]}).reset_index()


def drop_and_bias(measures: pd.DataFrame, vertical: pd.DataFrame) -> pd.DataFrame:
    """Each participant's drop (deg/s) and aperture bias (%) for each blank: the points of the correlation.

    Where bars were rotated, both readings of the bias are half the difference of the same and the rotated bar's
    `percent`, which cancels whatever the returning bar's tilt did not cause.
    """
    points = measures[measures["condition"] != NO_BLANK].groupby(CELL)[["drop"]].mean()
    same, rotated = (vertical[vertical["condition"] == name].set_index(CELL) for name in (SAME, ROTATED))
    contrast = (same["percent"] - rotated["percent"]) / 2
    for name in READINGS["bias"]:
        points[name] = contrast.combine_first(same[name])
    return points.reset_index()


def group_tests(measures: pd.DataFrame, points: pd.DataFrame, *, with_bias: bool = True) -> pd.DataFrame:
    """t tests over participants, of the drop beyond no-blank trials' and of the bias. An empty cell pools blanks."""
    values = points.set_index(CELL)
    values["drop"] -= measures[measures["condition"] == NO_BLANK].groupby(CELL)["drop"].mean()
    blanks = {(np.nan, np.nan): values.groupby("participant").mean()}
    if points["blank_start"].nunique() > 1 < points["blank_duration"].nunique():
        blanks |= {(np.nan, length): part.groupby("participant").mean() for length, part in values.groupby(BLANK[1])}
    blanks |= dict(list(values.groupby(BLANK)))
    labels = {"drop": "drop beyond no blank (deg/s)"} | ({"bias": "bias (%)"} if with_bias else {})
    return pd.DataFrame(
        dict(zip(BLANK, blank)) | against_zero(label, name, part)
        for name, label in labels.items()
        for blank, part in blanks.items()
    )


def against_zero(label: str, measure: str, participants: pd.DataFrame) -> Test:
    return weakest(t_test(label, participants[name]) for name in readings(measure))


def anticipation_test(measures: pd.DataFrame) -> Test:
    """Whether the eye speeds up before it can have seen the bar again, in each participant's longest blanks.

    One-sided: an eye that only slows down has a rise of zero, or a little under.
    """
    blanked = measures[measures["condition"] != NO_BLANK]
    longest = blanked[blanked["blank_duration"] == blanked.groupby("participant")["blank_duration"].transform("max")]
    test = t_test("anticipation", longest.groupby("participant")["early_rise"].mean())
    return test | {"p": special.stdtr(test["df"], -test["t"])}


def correlations(points: pd.DataFrame) -> pd.DataFrame:
    """Drop against bias: the paper's two correlations, and that of the participants' means.

    The paper's count a participant once for each blank, which `literal_p` ignores. Their `p` comes from giving
    each participant's drops to the biases of another.
    """
    wide = points.pivot(index="participant", columns=BLANK, values=["drop", *READINGS["bias"]])
    wide = wide.dropna(axis="columns", how="all").dropna()
    rows = [
        weakest((_shuffled(label, wide, name, held) for name in READINGS["bias"]), signed="r")
        for label, held in (("all points", False), ("partial, the blank's timing held", True))
    ]
    return pd.DataFrame([*rows, participant_correlation(points)], columns=["test", "n", "r", "p", "literal_p", "note"])


def _shuffled(label: str, wide: pd.DataFrame, reading: str, timing_held: bool) -> Test:
    """`wide` has a row a participant, and under each measure a column for each blank."""
    blanks = [blank[1:] for blank in wide if blank[0] == "drop" and (reading, *blank[1:]) in wide]
    drop, bias = (wide[[(name, *blank) for blank in blanks]].to_numpy(float) for name in ("drop", reading))
    row = {"test": label, "n": drop.size}
    if (
        len(drop) < 3
        or len(blanks) < 1 + timing_held
        or not (np.ptp(drop, axis=0).any() and np.ptp(bias, axis=0).any())
    ):
        return row | {"note": "needs three participants who differ" + (", and two blanks" if timing_held else "")}
    drop, bias = (values - values.mean(axis=0 if timing_held else None) for values in (drop, bias))
    products = drop @ bias.T / np.sqrt((drop**2).sum() * (bias**2).sum())
    r, shuffled = products.trace(), products[np.arange(len(drop)), _orders(len(drop))].sum(axis=1)
    df = drop.size - 1 - (len(blanks) if timing_held else 1)
    tails = (shuffled >= r - 1e-12).mean(), (shuffled <= r + 1e-12).mean()
    return row | {
        "r": r,
        "p": min(1, 2 * min(tails)),
        "literal_p": special.betaincc(0.5, df / 2, min(r**2, 1)),
        "note": "",
    }


def _orders(people: int) -> np.ndarray:
    """Orders of so many people, their own among them."""
    if people <= 7:
        return np.array(list(permutations(range(people))))
    orders = np.tile(np.arange(people), (SHUFFLES, 1))
    return np.vstack([orders[0], np.random.default_rng(0).permuted(orders[1:], axis=1)])


def participant_correlation(points: pd.DataFrame) -> Test:
    means = points.dropna(subset=["drop", "bias"]).groupby("participant")[["drop", *READINGS["bias"]]].mean()
    row = {"test": "participants' means", "n": len(means)}
    if len(means) < 3 or means.nunique().min() < 2:
        return row | {"r": np.nan, "p": np.nan, "note": "needs three participants who differ"}
    tests = (correlation(means["drop"], means[name]) for name in READINGS["bias"])
    return weakest((row | {"r": r, "p": p, "note": ""} for r, p in tests), signed="r")


def compare_studies(this: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """This study minus the other, for each measure of two tables indexed by participant.

    Paired if both have the same participants. Else Welch's test, so that nobody is dropped.
    """
    paired, rows = set(this.index) == set(other.index), []
    for name in this.columns.drop([second for _, second in READINGS.values()], errors="ignore"):
        margin = MARGINS.get(name, 0.0)
        own, others = ([table[reading] for reading in readings(name) if reading in table] for table in (this, other))
        # How much lingers can differ between the studies, so each reading of one bias meets both of the other.
        pairs = product(own, others) if name == "bias" else zip(own, others)
        tests = [_difference(*pair, shift, paired) for pair in pairs for shift in {-margin, margin}]
        rows.append({"measure": name, "this_study": this[name].mean(), "other_study": other[name].mean()})
        rows[-1] |= {"margin": margin} | weakest(tests)
    columns = ["measure", "this_study", "other_study", "margin", "test", "n", "t", "df", "p", "note"]
    return pd.DataFrame(rows, columns=columns)


def _difference(first: pd.Series, second: pd.Series, against: float, paired: bool) -> Test:
    return t_test("paired", first - second, against) if paired else welch_test("Welch", first - against, second)
