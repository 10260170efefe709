"""Pupil repair and cluster tests: their errors on real noise, and their CPU time beside MNE's and pypillometry's.

Usage: time_courses.py DATA [speed] [recovery] [rates]
"""

import sys
import tempfile
import time
import types
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from real_pupils import FILES, PLACES, real_pupil, recovered

from oculab.analysis import read_recording
from oculab.analysis.clusters import against_zero
from oculab.analysis.measures.pupil import bridge, without_blinks
from oculab.analysis.models.general.course_tests import effects_in_time

# The participants in each group, and the trials at each level of a factor within participants.
DESIGNS = {
    "2 levels, 8 people (exact)": ([8], [10, 10]),
    "2 levels, 16 people, 32 and 8 trials": ([16], [32, 8]),
    "3 levels, 12 people, 32, 4 and 4 trials": ([12], [32, 4, 4]),
    "groups of 6 and 14, the small one twice as noisy, by 2 levels": ([6, 14], [8, 8]),
    "3 groups of 8": ([8, 8, 8], [8]),
}


def cpu(run: Callable[[], Any], repeats: int = 5) -> tuple[float, Any]:
    times, result = [], None
    for _ in range(repeats):
        began, result = time.process_time(), run()
        times.append(time.process_time() - began)
    return min(times), result


def real_noise(data: Path) -> dict[str, np.ndarray]:
    """Stretches of 2 s in 40 bins, of one person's repaired pupil and of whether gaze was above two heights."""
    found: dict[str, list[np.ndarray]] = {"pupil": [], "looks": [], "rare looks": []}
    for file in FILES[1:3]:
        samples = read_recording(data / file).samples
        for _, block in samples.groupby("block"):
            times, size, y = (block[name].to_numpy(copy=True) for name in ("time", "left_pupil", "left_y"))
            size = bridge(times, without_blinks(times, size, 4, is_diameter=False), 4)
            for first in range(0, len(times) - 480, 25):
                pupil = size[first : first + 480].reshape(40, -1).mean(axis=1)
                found["pupil"].append(pupil - pupil[:4].mean())
                found["looks"].append((y[first : first + 480] < 260).reshape(40, -1).mean(axis=1))
                found["rare looks"].append((y[first : first + 480] < 200).reshape(40, -1).mean(axis=1))
    return {name: np.array(rows) for name, rows in found.items()}


def false_positives(data: Path, studies: int) -> dict[str, float]:
    """The share of studies with p < 0.05, where each trial is a stretch of real noise that is drawn at random."""
    rng, rates = np.random.default_rng(0), {}
    for (signal, noise), (name, (groups, trials)) in product(real_noise(data).items(), DESIGNS.items()):
        group = np.repeat(range(len(groups)), groups)
        design = pd.DataFrame(product(range(len(group)), range(len(trials))), columns=["participant", "level"])
        design = design.assign(group=group[design.participant]).astype({"level": "category", "group": "category"})
        sizes = np.array(trials)[design.level.cat.codes] // np.where((design.group == 0) & (groups == [6, 14]), 4, 1)
        factors, found = [each for each in ("level", "group") if design[each].nunique() > 1], []
        for _ in range(studies):
            drawn = pd.DataFrame(noise[rng.integers(len(noise), size=sizes.sum())])
            means = drawn.groupby(np.repeat(design.index, sizes)).mean().to_numpy()
            tests = effects_in_time(design, means, factors, permutations=500)
            found.append({" * ".join(test.factors): test.p < 0.05 for test in tests if not test.is_follow_up})
        rates |= {f"{signal}, {name}: {effect}": rate for effect, rate in pd.DataFrame(found).mean().items()}
    return rates


def recovery(data: Path) -> None:
    conditions = {"1/8 anywhere": (1 / 8, ["anywhere"]), "mixed": (1.0, [*PLACES][1:])}
    conditions |= {place: (1.0, [place]) for place in PLACES}
    for file in FILES:
        with tempfile.TemporaryDirectory() as folder:
            shares = recovered(real_pupil(data / file), conditions, Path(folder), trials=96)
        print(file, ", ".join(f"{name} {share - 1:+.1%}" for name, share in shares.items()))


def pupil_speed(data: Path) -> None:
    """Ten minutes at 1 kHz: one stretch of real noise there and back, with a real blink every 3 s."""
    import mne

    pupil, rng = real_pupil(data / FILES[3]), np.random.default_rng(0)
    truth = np.tile(np.concatenate([pupil.quiet[0], pupil.quiet[0][::-1]]), 100)
    times, size = np.arange(len(truth), dtype=float), truth.copy()
    for first in range(1000, len(size), 3000):
        seen = pupil.blinks[rng.integers(len(pupil.blinks))][1]
        size[first : first + len(seen)] *= seen
    starts, ends = np.flatnonzero(np.diff(np.isnan(size))).reshape(-1, 2).T / 1000
    raw = mne.io.RawArray(size[None], mne.create_info(["pupil_left"], 1000, "pupil"), verbose=False)
    raw.set_annotations(mne.Annotations(starts, ends - starts, "BAD_blink", ch_names=[["pupil_left"]] * len(ends)))
    repair, theirs = mne.preprocessing.eyetracking.interpolate_blinks, _pypillometry().PupilData
    ways = {
        "Oculab": lambda: bridge(times, without_blinks(times, size, 1.0, is_diameter=False), 1.0),
        "MNE, told where the blinks are": lambda: repair(raw.copy(), buffer=(0.1, 0.4)).get_data()[0],
        "pypillometry": lambda: (
            theirs(np.nan_to_num(size), sampling_rate=1000, keep_orig=False)
            .blinks_detect(strategies=["zero"], inplace=True)
            .blinks_interpolate(margin=(100, 400), interp_type="linear", inplace=True)
            .sy
        ),
    }
    mne.set_log_level("ERROR")
    for name, way in ways.items():
        seconds, found = cpu(way)
        error, missing = np.nanmean(abs(found / truth - 1)), np.isnan(found).mean()
        print(f"{name}: {seconds * 1000:.1f} ms, mean error {error:.2%}, {missing:.1%} missing")


def _pypillometry() -> Any:
    """Its last release for Python 3.11 needs NumPy's old names, and imports a Stan that it does not use here."""
    vars(np).update(float=float, int=int, infty=np.inf)
    sys.modules["pystan"] = types.ModuleType("pystan")
    import pypillometry

    return pypillometry


def cluster_speed() -> None:
    from mne.stats import permutation_cluster_1samp_test

    rng, options = np.random.default_rng(0), {"n_permutations": 10_000, "out_type": "indices", "verbose": False}
    for people, bins in ((12, 150), (30, 150), (30, 1000)):
        scores = np.cumsum(rng.normal(size=(people, bins + 30)), axis=1)
        scores = scores[:, 30:] - scores[:, :-30] + np.linspace(-2, 4, bins)
        ours, found = cpu(partial(against_zero, scores[:, None]))
        theirs, (_, clusters, p_values, _) = cpu(partial(permutation_cluster_1samp_test, scores, **options))
        expected = {(int(own[0]), int(own[-1])): p for (own,), p in zip(clusters, p_values)}
        assert expected.keys() == {each[:2] for each in found.clusters}
        apart = max(abs(each.p - expected[each[:2]]) for each in found.clusters)
        print(f"{people} x {bins}: {ours * 1000:.1f} ms, MNE {theirs * 1000:.0f} ms, {theirs / ours:.1f}x", end="; ")
        print(f"the same clusters, with p within {apart:.4f}")


def main(data: Path, parts: list[str]) -> None:
    if "speed" in parts:
        pupil_speed(data)
        cluster_speed()
    if "recovery" in parts:
        recovery(data)
    if "rates" in parts:
        for design, rate in false_positives(data, studies=2000).items():
            print(f"{rate:.3f}  {design}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["speed", "recovery", "rates"])
