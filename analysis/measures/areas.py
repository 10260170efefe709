"""Which interest areas count, and which of them holds gaze. docs/export-tables.md states the rules."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..compiling import compiled
from .choices import Level

Columns = dict[str, np.ndarray]
"""A small table. A DataFrame for each trial would cost more than its measures do."""

# What stands for a text that lacks the level asked for. `stimulus` is the text as a whole.
_PREFERRED = {
    "word": ["word", "region", "character"],
    "character": ["character", "word", "region"],
    "region": ["region", "stimulus", "word", "character"],
    "stimulus": ["stimulus", "word", "region", "character"],
}


def chosen_areas(areas: pd.DataFrame, level: Level = "word") -> pd.DataFrame:
    """The rows of `session.areas` to measure: each text at this level only, and all else but backdrops."""
    return areas[is_chosen(areas, level)]


def is_chosen(areas: pd.DataFrame, level: Level) -> np.ndarray:
    kind = areas["kind"]
    is_part = _is_part(areas)
    # A text's own outline is named as its parts' source is.
    names = areas["source"].where(is_part, areas["area"])
    text = areas.groupby([areas["attempt"], names], sort=False).ngroup().to_numpy()
    of_text = is_part | (np.isin(text, text[is_part]) & (kind == "stimulus").to_numpy())
    order = pd.Index(_PREFERRED[level]).get_indexer(kind)
    rank = pd.Series(np.where(of_text & (order >= 0), order, np.inf))
    return np.where(of_text, rank == rank.groupby(text).transform("min"), kind != "picture")


def _is_part(areas: pd.DataFrame) -> np.ndarray:
    kind = areas["kind"]
    return (kind.isin(["word", "character"]) | ((kind == "region") & (areas["line"] >= 0))).to_numpy()


def rows_of(table: Columns, rows: np.ndarray | slice) -> Columns:
    return {name: column[rows] for name, column in table.items()}


@dataclass(frozen=True)
class Areas:
    """Rows of `session.areas` as arrays, since a table is too slow to cut up trial by trial."""

    area: np.ndarray
    label: np.ndarray
    kind: np.ndarray
    source: np.ndarray
    identity: np.ndarray
    """A number that the rows of one area share. It grows in the order in which areas are first listed."""
    is_part: np.ndarray
    """Whether it is a word, character or region of a text."""
    left: np.ndarray
    right: np.ndarray
    top: np.ndarray
    bottom: np.ndarray
    start: np.ndarray
    end: np.ndarray
    is_ellipse: np.ndarray
    first_corner: np.ndarray
    corner_count: np.ndarray
    corners: np.ndarray
    """Those of all polygons, a row each."""

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        columns = {name: table[name].to_numpy(object) for name in ("area", "label", "kind", "source")}
        columns |= {name: table[name].to_numpy(float) for name in ("left", "right", "top", "bottom", "start", "end")}
        keys = [name for name in ("attempt", "source", "kind", "area") if name in table]
        is_polygon = (table["shape"] == "polygon").to_numpy()
        polygons = table["points"].to_numpy()[is_polygon]
        counts = np.zeros(len(table), np.int64)
        counts[is_polygon] = [len(points) // 2 for points in polygons]
        identity = table.groupby(keys, sort=False).ngroup()
        # A text of one word, as in a search display, goes by its stimulus's name and not as word 1.
        siblings = identity.groupby([table[name] for name in keys[:-1]], sort=False)
        is_alone = (siblings.transform("min") == siblings.transform("max")) & (table["kind"] == "word")
        is_alone &= table["source"].isin(table["area"][table["kind"] == "stimulus"].unique())
        columns["area"] = np.where(is_alone, columns["source"], columns["area"])
        return cls(
            **columns,
            identity=identity.to_numpy(),
            is_part=_is_part(table),
            is_ellipse=(table["shape"] == "ellipse").to_numpy(copy=True),
            first_corner=counts.cumsum() - counts,
            corner_count=counts,
            corners=np.concatenate([np.empty(0), *polygons]).reshape(-1, 2),
        )

    def __len__(self) -> int:
        return len(self.area)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, **{name: column[rows] for name, column in vars(self).items() if name != "corners"})

    def last_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """For each area in order, the row that was shown last. And for each row, the place of its area among those."""
        order = np.lexsort((self.end, self.identity))
        last = order[np.diff(self.identity[order], append=-1) != 0]
        return last, self.identity[last].searchsorted(self.identity)

    def at(self, time: ArrayLike, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """For each point, the row that holds it then, or -1. Where areas overlap, the smallest has the point.

        The rows are of one attempt, and `time` is in order.
        """
        time, x, y = (np.array(each, float) for each in (time, x, y))
        if not len(self):
            return np.full(len(time), -1)
        boxes = np.column_stack([self.left, self.right, self.top, self.bottom])
        spans = np.column_stack([time.searchsorted(self.start), time.searchsorted(self.end)])
        return _smallest_at(boxes, spans, self.is_ellipse, self.first_corner, self.corner_count, self.corners, x, y)


@compiled(error_model="numpy")
def _smallest_at(
    boxes: np.ndarray,
    spans: np.ndarray,
    is_ellipse: np.ndarray,
    first_corner: np.ndarray,
    corner_count: np.ndarray,
    corners: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
) -> np.ndarray:
    """A box has its left and upper edge, as a pixel does, so that neighbours share no point."""
    found, least = np.full(len(x), -1), np.full(len(x), np.inf)
    for row in range(len(boxes)):
        left, right, top, bottom = boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3]
        first, count = first_corner[row], corner_count[row]
        size = (right - left) * (top - bottom) * (np.pi / 4 if is_ellipse[row] else 1.0)
        if count:
            size = 0.0
            for corner in range(count):
                a, b = first + corner, first + (corner + 1) % count
                size += (corners[a, 0] * corners[b, 1] - corners[b, 0] * corners[a, 1]) / 2
            size = abs(size)
        for i in range(spans[row, 0], spans[row, 1]):
            # Of two areas that differ only by rounding, the first keeps the point.
            if not (left <= x[i] < right and bottom < y[i] <= top and size < least[i] * (1 - 1e-9)):
                continue
            across, up = (2 * x[i] - left - right) / (right - left), (2 * y[i] - top - bottom) / (top - bottom)
            is_inside = across * across + up * up <= 1 if is_ellipse[row] else count == 0
            for corner in range(count):
                a, b = first + corner, first + (corner + 1) % count
                if (corners[a, 1] > y[i]) != (corners[b, 1] > y[i]):
                    share = (y[i] - corners[a, 1]) / (corners[b, 1] - corners[a, 1])
                    is_inside ^= x[i] < corners[a, 0] + share * (corners[b, 0] - corners[a, 0])
            if is_inside:
                found[i], least[i] = row, size
    return found
