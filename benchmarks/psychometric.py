"""The psychometric fit: its interval's coverage, how often it makes a threshold up, and its speed against psignifit."""

import sys
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np

from oculab.analysis.measures.psychometric import fit_psychometric, tally
from oculab.analysis.models.general.staircases import threshold
from oculab.analysis.sessions.description import Staircase

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from psychophysics import SHAPES, observer, run

TRIALS = {"quest": 64, "up_down": 80, "constant": 210}


def coverage(repeats: int) -> None:
    rng = np.random.default_rng(1)
    for method, trials in TRIALS.items():
        cells = []
        for shape, lapse in product(SHAPES, (0, 0.03, 0.08)):
            truths = rng.uniform(-1.7, -1.3, repeats)
            fits = [fit_psychometric(*run(method, observer(shape, each, lapse), trials, rng), 0.5) for each in truths]
            found, low, high = np.array([fit[:3] for fit in fits]).T - truths
            covered = ((low < 0) & (high > 0)).sum() / np.isfinite(found).sum()
            cells.append((covered, np.isnan(found).mean(), np.nanmean(found), np.nanmedian(high - low)))
        covered, refused, bias, width = np.array(cells).T
        print(
            f"{method}, {trials} trials: covered {covered.mean():.1%} (worst {covered.min():.0%}), refused "
            f"{refused.mean():.1%}, bias {bias.mean():+.3f} and width {width.mean():.2f} log10"
        )
        for name, share in (("chance", 0.5), ("ceiling", 0.97)):
            runs = (run(method, lambda _, share=share: share, trials, rng) for _ in range(4 * repeats))
            print(f"  at {name}: {sum(not fit_psychometric(*each, 0.5).problem for each in runs)} of {4 * repeats}")


def reversals(tracks: int) -> None:
    rng, staircase = np.random.default_rng(3), Staircase(down=3, up=1)
    usual = [observer(shape, -1.5, lapse) for shape, lapse in product(SHAPES, (0, 0.03, 0.08))]
    for name, some in {"with a threshold": usual, "at chance": [lambda _: 0.5], "at ceiling": [lambda _: 0.97]}.items():
        runs = (run("up_down", some[each % len(some)], TRIALS["up_down"], rng) for each in range(tracks))
        print(
            f"reversals give one for {np.mean([not threshold(*each, staircase).problem for each in runs]):.1%} {name}"
        )


def against_psignifit() -> None:
    import psignifit

    rng = np.random.default_rng(2)
    for method, trials in (("quest", 64), ("constant", 210), ("constant", 2100)):
        levels, correct = run(method, observer("normal", -1.5, 0.02), trials, rng)
        began = time.process_time()
        ours = fit_psychometric(levels, correct, 0.5)
        between = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            data = np.column_stack(tally(levels, correct, 200))
            theirs = psignifit.psignifit(data, experiment_type="2AFC", fixed_parameters={"eta": 0})
        ratio = (time.process_time() - between) / (between - began)
        low, high = theirs.confidence_intervals["threshold"]["0.95"]
        print(
            f"{method}, {trials} trials: {ours.threshold:.3f} [{ours.low:.3f}, {ours.high:.3f}] in "
            f"{1000 * (between - began):.0f} ms; psignifit {theirs.parameter_estimate['threshold']:.3f} "
            f"[{low:.3f}, {high:.3f}]; {ratio:.0f}x"
        )


if __name__ == "__main__":
    reversals(2000)
    against_psignifit()
    coverage(int(sys.argv[1]) if sys.argv[1:] else 100)
