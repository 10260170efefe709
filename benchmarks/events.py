"""Event detection: agreement with the Lund experts, and speed against REMoDNaV and pymovements.

python benchmarks/events.py LUND_FOLDER

The folder holds one CSV a recording, named PARTICIPANT_..., with time, x, y and the coders' MN and RA.
"""

import logging
import sys
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pymovements
import remodnav.clf
from scipy.signal import savgol_filter
from timing import best_of

from oculab.analysis.events import detect_events, engbert_mergenthaler

CODES = {"fixation": 1, "saccade": 2, "oscillation": 3, "pursuit": 4, "blink": 5, "lost": 6}
GRID = {"floor": (6, 9, 12), "peak": (3, 4.5, 6), "onset": (1, 2, 3), "offset": (0.4, 0.8, 1.2)}


def ours(table: pd.DataFrame, method: str = "adaptive", **parameters: float) -> np.ndarray:
    events = detect_events(table["time"], table["x"], table["y"], method, **parameters)
    return np.repeat([CODES[kind] for kind in events["kind"]], events["last"] - events["first"] + 1)


def theirs(table: pd.DataFrame) -> np.ndarray:
    rate = 1000 / table["time"].diff().median()
    classifier = remodnav.EyegazeClassifier(px2deg=1, sampling_rate=rate)
    gaze = np.rec.fromarrays([table["x"].to_numpy(copy=True), table["y"].to_numpy(copy=True)], names="x,y")
    labels = np.ones(len(table))
    for event in classifier(classifier.preproc(gaze)):
        if event["label"] in ("SACC", "ISAC"):
            labels[round(event["start_time"] * rate) : round(event["end_time"] * rate)] = 2
    return labels


def tallies(labels: np.ndarray, table: pd.DataFrame, code: int = 2) -> np.ndarray:
    """For each coder: samples, ours, theirs, both. Tallies add up over recordings."""
    chosen, coded = labels == code, [table[coder].to_numpy() == code for coder in ("MN", "RA")]
    return np.array([[len(chosen), chosen.sum(), coder.sum(), (chosen & coder).sum()] for coder in coded])


def kappa(counts: np.ndarray) -> float:
    total, one, other, both = counts.T
    chance = (one * other + (total - one) * (total - other)) / total**2
    return float(np.mean(((total - one - other + 2 * both) / total - chance) / (1 - chance)))


def score(label: Callable[[pd.DataFrame], np.ndarray], tables: dict[str, pd.DataFrame], code: int = 2) -> float:
    return kappa(sum(tallies(label(table), table, code) for table in tables.values()))


def left_out(tables: dict[str, pd.DataFrame]) -> float:
    """Each participant is scored with the thresholds that suit the others best."""
    people = np.array([name.split("_")[0] for name in tables])
    settings = [dict(zip(GRID, values)) for values in product(*GRID.values())]
    counts = np.array([[tallies(ours(table, **one), table) for table in tables.values()] for one in settings])
    best = {person: max(counts, key=lambda one: kappa(one[people != person].sum(0))) for person in set(people)}
    return kappa(sum(one[people == person].sum(0) for person, one in best.items()))


def degraded(table: pd.DataFrame) -> np.ndarray:
    """With 0.05 deg of white noise, a spike in 250 samples and one sample in 50 lost."""
    rng, count = np.random.default_rng(len(table)), len(table)
    x = table["x"] + rng.normal(0, 0.05, count) + (rng.random(count) < 0.004) * rng.normal(0, 1.5, count)
    return ours(table.assign(x=x.mask(rng.random(count) < 0.02), y=table["y"] + rng.normal(0, 0.05, count)))


def pymovements_rule(time: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    places = np.arange(len(time))
    low, high = np.maximum(places - 10, 0), np.minimum(places + 10, len(time) - 1)
    velocity = np.column_stack([1000 * (axis[high] - axis[low]) / (time[high] - time[low]) for axis in (x, y)])
    events = pymovements.events.microsaccades(
        velocity - np.median(velocity, axis=0), timesteps=places, minimum_duration=19, threshold_factor=3
    )
    return events.frame.select("onset", "offset").to_numpy()


def compare(name: str, samples: int, our_time: float, peer: str, peer_time: float, target: int) -> None:
    print(
        f"{name}: {samples / our_time / 1e6:.2f} M samples/s, {peer} {samples / peer_time / 1e6:.3f} M, "
        f"{peer_time / our_time:.1f}x (target {target}x)"
    )


def main(folder: Path) -> None:
    logging.disable(logging.WARNING)
    remodnav.clf.savgol_filter = partial(savgol_filter, mode="nearest")  # Or it raises on a lost first sample.
    tables = {path.stem: pd.read_csv(path) for path in sorted(folder.glob("*.csv"))}
    print(f"saccade kappa: {score(ours, tables):.3f}, REMoDNaV {score(theirs, tables):.3f} (target 0.88)")
    print(f"  participants left out: {left_out(tables):.3f}; degraded: {score(degraded, tables):.3f}")
    print("  " + ", ".join(f"{kind} {score(ours, tables, code):.2f}" for kind, code in list(CODES.items())[:5]))
    dots = {name: table for name, table in tables.items() if "dots" in name}
    print(f"  velocity-acceleration on moving dots: {score(partial(ours, method='velocity-acceleration'), dots):.2f}")

    arrays = [[table[name].to_numpy() for name in ("time", "x", "y")] for table in tables.values()]
    our_time, _ = best_of(5, lambda: [detect_events(*gaze) for gaze in arrays])
    peer_time, _ = best_of(3, lambda: [theirs(table) for table in tables.values()])
    compare("default detector", sum(map(len, tables.values())), our_time, "REMoDNaV", peer_time, 20)

    rng = np.random.default_rng(0)
    for count, trials in ((2_001, 200), (1_000_001, 1)):
        jumps = (rng.random((2, count)) < 0.002) * rng.normal(0, 5, (2, count))
        x, y = (np.convolve(axis, np.hanning(40) / 20, "same").cumsum() + rng.normal(0, 0.01, count) for axis in jumps)
        calls = [(np.arange(count, dtype=float), x, y)] * trials
        assert np.array_equal(engbert_mergenthaler(*calls[0], redate=False), pymovements_rule(*calls[0]))
        table = partial(detect_events, method="engbert-mergenthaler")
        times = [
            best_of(3, lambda rule=rule, calls=calls: [rule(*gaze) for gaze in calls])[0]
            for rule in (engbert_mergenthaler, table, pymovements_rule)
        ]
        for form, our_time in zip(("indices", "table"), times):
            name = f"Engbert-Mergenthaler, {trials} x {count} samples, {form}"
            compare(name, count * trials, our_time, "pymovements", times[2], 2)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
