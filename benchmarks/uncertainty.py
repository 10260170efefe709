"""A trial's five global-strategy maps, against the equations written directly in NumPy.

    python benchmarks/uncertainty.py

The direct form is given every easy saving: distances between edgelets are computed once, and each grid
point's histograms serve all five maps.
"""

import time

import numpy as np

from oculab.analysis.models.uncertainty.maps import GLOBAL_STEP, grid
from oculab.analysis.models.uncertainty.silhouettes import random_shape
from oculab.analysis.models.uncertainty.strategies import Shape

TARGET = 100
MARKER = (10.0, 0.0)


def ours(outline: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """From the bare outline, so that building the tables is timed too."""
    view = Shape(outline).seen_from(MARKER)
    maps = [view.map("global")]
    for _ in range(4):
        view = view.after(maps[-1].peak())
        maps.append(view.map("global"))
    return view.fixations, np.array([gain.values for gain in maps])


def direct(outline: np.ndarray, fixations: list[np.ndarray]) -> np.ndarray:
    (x, y, orientation), (xs, ys) = Shape(outline).edgelets, grid(outline, GLOBAL_STEP)
    apart, one_hot = np.hypot(x - x[:, None], y - y[:, None]), np.eye(8, dtype=np.float32)[orientation]

    def histograms(fx: float, fy: float) -> np.ndarray:
        radius = 0.1 * (np.hypot(x - fx, y - fy) + 0.8)
        return (apart <= radius[:, None]).astype(np.float32) @ one_hot

    def total_bits(weights: np.ndarray) -> np.ndarray:
        p = weights / weights.sum(axis=-1, keepdims=True)
        return -(p * np.log2(np.where(p > 0, p, 1))).sum(axis=(-2, -1))

    priors = np.cumprod([histograms(*fixation) for fixation in fixations], axis=0, dtype=float)
    left = np.array([[total_bits(priors * histograms(fx, fy)) for fx in xs] for fy in ys])
    return np.moveaxis(total_bits(priors) - left, -1, 0)


def main() -> None:
    rng = np.random.default_rng()
    ours(random_shape(rng))  # Loads the compiled code.
    for size, count in ((12.5, 10), (6.0, 20), (20.0, 1)):
        outlines = [random_shape(rng) * size / 12.5 for _ in range(count)]
        start = time.perf_counter()
        results = [ours(outline) for outline in outlines]
        own, peer, worst = time.perf_counter() - start, 0.0, 0.0
        for outline, (fixations, maps) in zip(outlines, results):
            start = time.perf_counter()
            expected = direct(outline, fixations)
            peer += time.perf_counter() - start
            worst = max(worst, np.abs(maps - expected).max())
        if not worst < 1e-9:
            raise SystemExit(f"The maps differ by {worst} bits")
        print(
            f"five global maps, {size} deg shape: ours {1000 * own / count:.1f} ms, direct NumPy "
            f"{1000 * peer / count:.0f} ms, {peer / own:.0f}x (target {TARGET}x), within {worst:.0e}"
        )


if __name__ == "__main__":
    main()
