"""Word measures on real passages, beside eyekit's, in CPU time.

python benchmarks/word_measures.py ../shared/data
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oculab.analysis.measures.areas import Areas
from oculab.analysis.measures.reading import texts_of
from oculab.analysis.measures.visits import Visits

# Ours, and eyekit's name for it.
PAIRS = {
    "fixation_count": "number_of_fixations",
    "dwell": "total_fixation_duration",
    "first_fixation": "initial_fixation_duration",
    "gaze_duration": "gaze_duration",
    "second_pass": "second_pass_duration",
    "landing_distance": "initial_landing_distance",
    "go_past": "go_past_duration",
    "regressions_in": "number_of_regressions_in",
}
SCALE = 10_000  # eyekit keeps whole pixels, so it gets small ones.

Trial = tuple[pd.DataFrame, pd.DataFrame]  # Words, and fixations.


def passages(data: Path, *, unrolled: bool) -> list[Trial]:
    """Fixations are on the lines that the data's authors agreed on. `unrolled` sets all lines in one row."""
    words, fixations = (pd.read_csv(data / "reading" / "lines" / f"{name}.csv") for name in ("words", "fixations"))
    trials = []
    for _, own in fixations[fixations.line >= 0].groupby("trial"):
        text = words[words.passage == own.passage.iloc[0]]
        middles = ((text.top + text.bottom) / 2).groupby(text.line).mean()
        # Off the words' very edges, which eyekit gives to both neighbours.
        own = own.assign(x=own.x + 0.0005, y=middles[own.line].to_numpy(), duration=(own.end - own.start).astype(float))
        if unrolled:
            text = text.assign(
                left=text.left + 100 * text.line, right=text.right + 100 * text.line, top=1.0, bottom=-1.0
            )
            own = own.assign(x=own.x + 100 * own.line, y=0.0)
        rest = {"kind": "word", "shape": "rectangle", "source": "", "start": -np.inf, "end": np.inf, "points": None}
        trials.append((text.assign(area=[str(number) for number in range(1, len(text) + 1)], **rest), own))
    return trials


def ours(trials: list[Trial]) -> Callable[[], pd.DataFrame]:
    """All of Oculab's measures. Like eyekit's, its input is made beforehand."""
    given = []
    for words, own in trials:
        fixations = {name: own[name].to_numpy(float) for name in ("start", "duration", "x", "y")}
        given.append((Areas.of(words), fixations | {"line_y": fixations["y"]}))
    return lambda: pd.concat(
        [pd.DataFrame(Visits(fixations, areas, texts_of(areas), 0).measures) for areas, fixations in given],
        ignore_index=True,
    )


def eyekits(trials: list[Trial]) -> Callable[[], pd.DataFrame]:
    from eyekit import FixationSequence, measure
    from eyekit.text import Character, InterestArea

    def area(number: int, word: Any) -> InterestArea:
        edges = [round(SCALE * edge) for edge in (word.left, -word.top, word.right, -word.bottom)]
        return InterestArea([Character("x", *edges, edges[3], 0)], (0, 0, 1), [0] * 4, False, number)

    given = [
        {
            "interest_areas": [area(*each) for each in enumerate(words.itertuples())],
            "fixations": FixationSequence(
                list(zip((SCALE * own.x).round(), (-SCALE * own.y).round(), own.start, own.end))
            ),
        }
        for words, own in trials
    ]

    def run() -> pd.DataFrame:
        table = measure.interest_area_report(given, list(PAIRS.values()))[list(PAIRS.values())]
        table = table.set_axis(list(PAIRS), axis=1).astype(float)
        return table.assign(landing_distance=table.landing_distance / SCALE)

    return run


def cpu_time(run: Callable[[], pd.DataFrame], repeats: int) -> tuple[float, pd.DataFrame]:
    times, results = [], []
    for _ in range(repeats):
        began = time.process_time()
        results.append(run())
        times.append(time.process_time() - began)
    return min(times), results[0]


def main() -> None:
    trials = passages(Path(sys.argv[1]), unrolled=True)
    (our_time, mine), (their_time, theirs) = cpu_time(ours(trials), 5), cpu_time(eyekits(trials), 2)
    print(f"{len(trials)} passages, {len(mine)} words, {sum(len(own) for _, own in trials)} fixations")
    print(f"Oculab, {mine.shape[1]} measures: {1000 * our_time:.0f} ms")
    print(f"eyekit, {len(PAIRS)} measures: {1000 * their_time:.0f} ms, {their_time / our_time:.0f}x")
    for name in PAIRS:
        same = np.isclose(mine[name].fillna(0), theirs[name].fillna(0), atol=1e-3)
        skipped = mine.skipped[~same].sum()
        print(f"{name}: equal for {same.sum()} words. Of the other {(~same).sum()}, {skipped:.0f} were skipped")


if __name__ == "__main__":
    main()
