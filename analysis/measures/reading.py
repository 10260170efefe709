"""A text's lines and reading order, and the measures that depend on that order."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .areas import Areas, Columns
from .lines import EDGES, Lines, lines_with_doubt, text_lines

REACH = 2.5  # Line spacings. Farther from a passage than this, gaze was on something else.
_LINE_STEP = 1000.0  # deg, wider than any line
_INSIDE = 1e-6  # deg


class Looks(NamedTuple):
    """Fixations in order, each cut where it came to be in another area because the display changed."""

    fixation: np.ndarray
    start: np.ndarray
    duration: np.ndarray
    x: np.ndarray
    y: np.ndarray
    row: np.ndarray
    """Among the areas, or -1."""
    is_left_over: np.ndarray
    """Whether the eye was there before the period or the recording began, or the display changed."""


class Text:
    """The words of one source that are shown together. Characters or phrases stand in where there are no words."""

    def __init__(self, rows: Areas) -> None:
        self.rows, self.source, self.start, self.end = rows, rows.source[0], rows.start.min(), rows.end.max()
        last, self._word_of_row = rows.last_rows()
        self.words = rows[last]
        self.keeps_height = np.allclose(rows.top, self.words.top[self._word_of_row])
        self.box = rows.left.min(), rows.right.max(), rows.top.max(), rows.bottom.min()

    @cached_property
    def lines(self) -> Lines:
        return text_lines({name: getattr(self.words, name) for name in EDGES})

    def distance(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """From the box around it, in deg."""
        left, right, top, bottom = self.box
        return np.hypot(x - x.clip(left, right), y - y.clip(bottom, top))

    def line_at(self, y: np.ndarray) -> np.ndarray:
        return abs(y[:, None] - self.lines.middle).argmin(axis=1)

    def rank(self, x: np.ndarray, y: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """A number that grows in reading order: from 2n to 2n + 1 across word n. `rows` are those known to be hit."""
        words = self.words
        starts = self.line_at((words.top + words.bottom) / 2) * _LINE_STEP
        order, line = np.argsort(starts + words.left), self.line_at(y) * _LINE_STEP
        place = (starts + words.left)[order].searchsorted(line + x, "right") - 1
        word = order[np.maximum(place, starts[order].searchsorted(line))]
        left, right = words.left[word], words.right[word]
        if rows is not None:  # The text may have moved since.
            word = np.where(rows < 0, word, self._word_of_row[rows])
            left, right = (
                np.where(rows < 0, left, self.rows.left[rows]),
                np.where(rows < 0, right, self.rows.right[rows]),
            )
        share = (x - left) / np.maximum(right - left, _INSIDE)
        return 2 * word + (share if self.lines.direction > 0 else 1 - share).clip(-0.25, 1.25)


def texts_of(areas: Areas) -> list[Text]:
    """Those among one attempt's areas of every kind."""
    texts, is_part = [], areas.is_part
    for source in dict.fromkeys(areas.source[is_part]):
        own = is_part & (areas.source == source)
        kind = next(kind for kind in ("word", "character", "region") if kind in areas.kind[own])
        rows = areas[np.flatnonzero(own & (areas.kind == kind) & (areas.top > areas.bottom))]
        page = _pages(rows)
        texts += [Text(rows[page == each]) for each in np.unique(page)]
    return texts


def _pages(rows: Areas) -> np.ndarray:
    """A file's timed areas may be of several pages. One begins when all earlier words have gone for good."""
    last, word = rows.last_rows()
    order = np.argsort(rows.start, kind="stable")
    gone = np.maximum.accumulate(rows.end[last][word][order])
    page = np.zeros(len(rows), int)
    page[order[1:]] = np.cumsum(rows.start[order][1:] >= gone[:-1])
    return page


def on_lines(fixations: Columns, areas: Areas, texts: list[Text]) -> Columns:
    """`line`, `line_y` and `line_doubt` for the fixations on a text of several lines, and NaN for the others."""
    start, x, y = fixations["start"], fixations["x"], fixations["y"]
    stop = start + fixations["duration"]
    found = {name: np.full(len(x), np.nan) for name in ("line", "line_y", "line_doubt")}
    if not texts:
        return found
    distances = np.array(
        [np.where((start < text.end) & (stop > text.start), text.distance(x, y), np.inf) for text in texts]
    )
    for text, distance in zip(texts, distances):
        middle, (left, right, top, bottom) = text.lines.middle, text.box
        if len(middle) == 1 or not text.keeps_height:
            continue
        reach = REACH * np.median(abs(np.diff(middle)))
        is_behind = (areas.left <= left) & (areas.right >= right) & (areas.top >= top) & (areas.bottom <= bottom)
        others = areas[~areas.is_part & ~is_behind & (areas.kind != "picture") & (areas.area != text.source)]
        elsewhere = others.at(np.maximum(start, text.start), x, y) >= 0
        own = (distance <= np.minimum(reach, distances.min(axis=0))) & ~elsewhere
        line, found["line_doubt"][own] = lines_with_doubt(x[own], y[own], text.lines)
        found["line"][own], found["line_y"][own] = line, middle[line]
    return found


def reading_measures(text: Text, parts: Areas, inside: np.ndarray, looks: Looks) -> Columns:
    """For the areas of one text. `inside` has a row for each of them, and a column for each look while it was shown."""
    hits = text.rows.at(looks.start, looks.x, looks.y)
    rank, on_text = text.rank(looks.x, looks.y, hits), (hits >= 0) | inside.any(axis=0)
    begins, ends = _spans(text, parts)
    past, before = (rank > ends[:, None]) & ~inside, (rank < begins[:, None]) & ~inside
    order, entered = np.arange(len(rank)), inside.any(axis=1)
    since = order >= _first(inside)[:, None]
    going_past = since & (order < _first(past & since)[:, None])
    leaves_back = inside[:, :-1] & (before & on_text)[:, 1:]
    # On the way from the middle of the screen to a passage's first line, the eye reads nothing.
    on_first_line = on_text & (text.line_at(looks.y) == 0)
    is_reading = on_text & ~looks.is_left_over & ((on_first_line.cumsum() > 0) | ~on_first_line.any())
    only_entered = np.where(entered, 1.0, np.nan)
    return {
        "go_past": going_past @ looks.duration * only_entered,
        "selective_go_past": (going_past & inside) @ looks.duration * only_entered,
        "skipped": ~entered | (past & ~since & is_reading).any(axis=1),
        "regressed": (leaves_back & going_past[:, :-1]).any(axis=1) * only_entered,
        "regressions_in": (inside[:, 1:] & (past & (on_text | since))[:, :-1]).sum(axis=1),
        "regressions_out": leaves_back.sum(axis=1),
    }


def landing_characters(characters: Areas, landed: Areas, looks: Looks, direction: float) -> np.ndarray:
    """For each look, the letter that it is on in its area, from 1. The space before the first is 0."""
    letters = characters[np.array([bool(label.strip()) for label in characters.label], bool)]
    x, y = (letters.left + letters.right) / 2, (letters.top + letters.bottom) / 2
    within = (landed.left[:, None] <= x) & (x < landed.right[:, None])
    within &= (landed.bottom[:, None] < y) & (y <= landed.top[:, None])
    within &= (letters.start <= looks.start[:, None]) & (looks.start[:, None] < letters.end)
    reached = letters.left <= looks.x[:, None] if direction > 0 else looks.x[:, None] < letters.right
    return np.where(within.any(axis=1), (within & reached).sum(axis=1), np.nan)


def _spans(text: Text, parts: Areas) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest rank in each area, as it was last shown. A region may lie on several lines."""
    last, owner = parts.last_rows()
    latest = parts.end == parts.end[last][owner]
    rows, owner = parts[latest], owner[latest]
    ranks = text.rank(np.r_[rows.left + _INSIDE, rows.right - _INSIDE], np.tile((rows.top + rows.bottom) / 2, 2))
    begins, ends = np.full(len(last), np.inf), np.full(len(last), -np.inf)
    np.minimum.at(begins, np.tile(owner, 2), ranks)
    np.maximum.at(ends, np.tile(owner, 2), ranks)
    return begins, ends


def _first(marks: np.ndarray) -> np.ndarray:
    """In each row, the first column that is set, or else the number of columns."""
    return np.column_stack([marks, np.ones(len(marks), bool)]).argmax(axis=1)
