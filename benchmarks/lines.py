"""Assigning fixations to lines: agreement with people, on real and on altered readings, and speed against eyekit.

python benchmarks/lines.py LINES_FOLDER

The folder holds fixations.csv (trial, passage, x, y, line) and words.csv (passage, line, label and the edges).
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from timing import best_of

from oculab.analysis.measures.lines import are_in_doubt, lines_with_doubt, text_lines

PIXELS = 36  # In a degree.
SPACING = 64 / PIXELS


class Reading(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    line: np.ndarray
    words: pd.DataFrame

    def take(self, chosen: np.ndarray) -> "Reading":
        return Reading(self.x[chosen], self.y[chosen], self.line[chosen], self.words)

    def on_lines(self, *lines: int) -> "Reading":
        return self.take(np.concatenate([np.flatnonzero(self.line == line) for line in lines]))

    def only(self, count: int) -> "Reading":
        return self.on_lines(*range(count))._replace(words=self.words[self.words.line < count])

    def shifted(self, spacings: np.ndarray | float) -> "Reading":
        return self._replace(y=self.y + SPACING * spacings)

    def spaced(self, factor: float) -> "Reading":
        """The lines move, and the tracker's errors stay as large as they were."""
        kept, words, step = self.take(self.line >= 0), self.words, SPACING * (1 - factor)
        top = words.top + step * words.line - step / 2
        return kept._replace(y=kept.y + step * kept.line, words=words.assign(top=top, bottom=top - SPACING * factor))

    def inverted(self) -> "Reading":
        """Each error is turned upside down."""
        kept, first = self.take(self.line >= 0), self.words.iloc[0]
        return kept._replace(y=first.top + first.bottom - 2 * SPACING * kept.line - kept.y)

    def mirrored(self) -> "Reading":
        return self._replace(x=-self.x, words=self.words.assign(left=-self.words.right, right=-self.words.left))

    def with_short_lines(self) -> "Reading":
        """Every third line ends a quarter of the way along."""
        words = self.words[(self.words.line % 3 != 1) | (self.words.left < -9)]
        return self.take((self.line % 3 != 1) | (self.x < -8))._replace(words=words)


ALTERED: dict[str, Callable[[Reading], Reading]] = {
    "as recorded": lambda one: one,
    "right to left": Reading.mirrored,
    "errors upside down": Reading.inverted,
    "half a line higher": lambda one: one.shifted(0.5),
    "half a line lower": lambda one: one.shifted(-0.5),
    "sloping up by a line": lambda one: one.shifted((one.x + 16) / 32),
    "sloping down by a line": lambda one: one.shifted(-(one.x + 16) / 32),
    "sinking by a line": lambda one: one.shifted(-np.linspace(0, 1, len(one.x))),
    "slipping half a line at once": lambda one: one.shifted(0.5 * (np.arange(len(one.x)) > len(one.x) / 2)),
    "noise of 0.15 lines": lambda one: one.shifted(np.random.default_rng(len(one.x)).normal(0, 0.15, len(one.x))),
    "0.7 of the spacing": lambda one: one.spaced(0.7),
    "twice the spacing": lambda one: one.spaced(2),
    "short lines": Reading.with_short_lines,
    "three lines read again": lambda one: one.on_lines(*range(6), *range(3, 10)),
    "read twice": lambda one: one.take(np.tile(np.arange(len(one.x)), 2)),
    "a line skipped": lambda one: one.on_lines(*range(4), *range(5, 10)),
    "stopping after four lines": lambda one: one.on_lines(*range(4)),
    "leaving the last line unread": lambda one: one.on_lines(*range(one.line.max())),
    "beginning on the fourth line": lambda one: one.on_lines(*range(3, 13)),
    "two lines": lambda one: one.only(2),
}


def at_random(one: Reading, rng: np.random.Generator) -> Reading:
    """Several errors at once, of random sizes. No setting was chosen on these."""
    one = (one.inverted() if rng.random() < 0.5 else one).spaced(rng.uniform(0.8, 1.3))
    offset, slope, sinking, slip = rng.normal(0, [0.3, 0.4, 0.4, 0.2])
    share = np.linspace(-0.5, 0.5, len(one.x))
    return one.shifted(offset + slope * one.x / 32 + sinking * share + slip * (share > rng.uniform(-0.5, 0.5)))


def readings(folder: Path) -> list[Reading]:
    words = dict(list(pd.read_csv(folder / "words.csv").groupby("passage")))
    return [
        Reading(*(rows[name].to_numpy() for name in ("x", "y", "line")), words[rows.passage.iloc[0]])
        for _, rows in pd.read_csv(folder / "fixations.csv").groupby("trial")
    ]


def ours(one: Reading) -> tuple[np.ndarray, bool]:
    """As `assign_lines`, with whether it would warn."""
    found, doubt = lines_with_doubt(one.x, one.y, text_lines(one.words))
    return found, are_in_doubt(doubt)


def scored(some: list[Reading]) -> tuple[np.ndarray, np.ndarray]:
    """Each one's share on the right line, and whether it is said to be in doubt."""
    found, in_doubt = zip(*map(ours, some))
    return np.array(list(map(share_right, found, some))), np.array(in_doubt)


def share_right(found: np.ndarray, one: Reading) -> float:
    return float((found == one.line)[one.line >= 0].mean())


def eyekit_slice(one: Reading) -> Callable[[], np.ndarray]:
    """Its objects are made beforehand, so that only the algorithm is timed."""
    import eyekit

    texts = one.words.groupby("line").label.agg(" ".join).tolist()
    block = eyekit.TextBlock(texts, position=(0, 0), font_face="Courier New", font_size=26.667, line_height=64)
    middles, first = np.array(block.midlines), one.words.iloc[0]
    x, y = PIXELS * (one.x - first.left), middles[0] + PIXELS * ((first.top + first.bottom) / 2 - one.y)
    points = np.column_stack([x, y]).round().astype(int)
    return lambda: abs(eyekit._snap.methods["slice"](points.copy(), block)[:, None] - middles).argmin(axis=1)


def main(folder: Path) -> None:
    every = readings(folder)
    print(f"share on the right line, mean and worst of all {len(every)} readings")
    rng, sets = np.random.default_rng(0), {name: list(map(alter, every)) for name, alter in ALTERED.items()}
    for name, some in (sets | {"40 times at random": [at_random(one, rng) for one in every * 40]}).items():
        shares, in_doubt = scored(some)
        print(f"  {name}: {shares.mean():.3f}, {shares.min():.2f}", end="; ")
        print(
            f"{in_doubt.sum()} in doubt, and {in_doubt[shares < 0.85].sum()} of the {(shares < 0.85).sum()} under 0.85"
        )

    calls = [eyekit_slice(one) for one in every]
    our_time, _ = best_of(5, lambda: [ours(one) for one in every])
    peer_time, found = best_of(2, lambda: [call() for call in calls])
    shares = np.array([share_right(*pair) for pair in zip(found, every)])
    print(f"eyekit's slice: {shares.mean():.3f}, {shares.min():.2f} (targets 0.985, 0.85)")
    our_ms, peer_ms = 1000 * our_time / len(every), 1000 * peer_time / len(every)
    print(f"a passage: {our_ms:.2f} ms, slice {peer_ms:.1f} ms, {peer_ms / our_ms:.0f}x (target 10x)")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
