"""What the fixations of one trial say about each of its areas."""

from functools import cached_property
from itertools import count

import numpy as np

from ..sessions.reader import Gaze
from .areas import Areas, Columns
from .choices import AREA_MEASURES
from .reading import Looks, Text, landing_characters, reading_measures


class Visits:
    """`fixations` have `line_y`, and `start` is when the period began.

    `characters` give the letter that the eye landed on, and `gaze` the path of a pursuit.
    """

    def __init__(
        self,
        fixations: Columns,
        areas: Areas,
        texts: list[Text],
        start: float,
        characters: Areas | None = None,
        gaze: Gaze | None = None,
    ) -> None:
        self.fixations, self.areas = fixations, areas
        self._texts, self._start, self._characters, self._gaze = texts, start, characters, gaze
        self._last, self._area_of_row = areas.last_rows()
        self._area_of_row = np.append(self._area_of_row, -1)
        self.looks = self._looks()
        self._area = self._area_of_row[self.looks.row]
        """That of each look, as its place in `measures`, or -1."""

    def row_of_fixations(self) -> np.ndarray:
        """Among the areas, the row that each fixation was in for longest, or -1 if it was never in one."""
        looks = self.looks
        order = np.lexsort((looks.duration * (looks.row >= 0), looks.fixation))
        return looks.row[order][np.diff(looks.fixation, append=-1) != 0]

    @cached_property
    def listed(self) -> Areas:
        """Each area once, as it was last shown."""
        return self.areas[self._last]

    @cached_property
    def measures(self) -> Columns:
        """Each of `AREA_MEASURES` for each area that is `listed`, with NaN where it is not defined.

        Each area has all the fixations within it, also those on a smaller one. Only transitions go by the smallest.
        """
        layers, total = self._layers(), len(self._last)
        found = {name: np.full(total, np.nan) for name in AREA_MEASURES}
        for layer in np.unique(layers):
            areas = self.areas[layers[self._area_of_row[:-1]] == layer]
            given = self.fixations, areas, self._texts, self._start, self._characters, self._gaze
            for name, values in (Visits(*given) if layers.any() else self)._of_separate_areas().items():
                found[name][layers == layer] = values
        origins, targets, counts = self.transitions
        found["transitions_in"][:] = np.bincount(targets, counts, total)
        found["transitions_out"][:] = np.bincount(origins, counts, total)
        return found

    def _layers(self) -> np.ndarray:
        """A number for each area, which differs between any two that may overlap. Words are taken not to."""
        areas, total = self.areas, len(self._last)
        lows, highs = np.full((total, 3), np.inf), np.full((total, 3), -np.inf)
        np.minimum.at(lows, self._area_of_row[:-1], np.column_stack([areas.left, areas.bottom, areas.start]))
        np.maximum.at(highs, self._area_of_row[:-1], np.column_stack([areas.right, areas.top, areas.end]))
        layers = np.where((self.listed.kind == "word") | (self.listed.kind == "character"), 0, -1)
        for area in np.flatnonzero(layers < 0):
            taken = set(layers[((lows < highs[area]) & (highs > lows[area])).all(axis=1)].tolist())
            layers[area] = next(layer for layer in count() if layer not in taken)
        return layers

    def _of_separate_areas(self) -> Columns:
        looks, area, total = self.looks, self._area, len(self._last)
        arrives = np.diff(area, prepend=-2) != 0
        visit = _count_before(area[arrives])[arrives.cumsum() - 1]

        def summed(values: np.ndarray) -> np.ndarray:
            return np.bincount(area + 1, values, total + 1)[1:].astype(float)

        # The display may take an area from under one fixation, and bring it back.
        is_new = _count_before(looks.fixation * (total + 1) + area) == 0
        is_first = arrives & (visit == 0) & (area >= 0)
        first = Looks(*(column[is_first] for column in looks))

        def at_first(values: np.ndarray) -> np.ndarray:
            found = np.full(total, np.nan)
            found[area[is_first]] = values
            return found

        fixated, onset = summed(is_first) > 0, np.full(total, np.inf)
        np.minimum.at(onset, self._area_of_row[:-1], np.maximum(self.areas.start, self._start))
        refixations, dwell = np.where(fixated, summed(visit == 0) - 1, np.nan), summed(looks.duration)
        found = {name: np.full(total, np.nan) for name in AREA_MEASURES} | {
            "fixation_count": summed(is_new),
            "dwell": dwell,
            "dwell_share": dwell / (looks.duration.sum() or np.nan),
            "visit_count": summed(arrives),
            "fixated": fixated.astype(float),
            "skipped": 1.0 - fixated,
            "time_to_first_fixation": at_first(first.start) - onset,
            "first_fixation": at_first(first.duration),
            "single_fixation": np.where(refixations == 0, at_first(first.duration), np.nan),
            "gaze_duration": np.where(fixated, summed(looks.duration * (visit == 0)), np.nan),
            "refixations": refixations,
            "second_pass": summed(looks.duration * (visit == 1)),
        }
        landed = self.areas[first.row]
        distance = first.x - landed.left
        for text in self._texts:
            is_own = self._is_of(text)
            if is_own.any():
                self._read(text, is_own, found)
            if text.lines.direction < 0:
                distance = np.where(is_own[area[is_first]], landed.right - first.x, distance)
            if self._characters:
                letters = at_first(landing_characters(self._characters, landed, first, text.lines.direction))
                found["landing_character"][is_own] = letters[is_own]
        found["landing_distance"] = at_first(distance)
        found["landing_position"] = at_first(distance / (landed.right - landed.left))
        return found

    @cached_property
    def transitions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From which area to which other the eye moved, and how often. Fixations on no area are passed over."""
        area, fixation = self._area[self._area >= 0], self.looks.fixation[self._area >= 0]
        moved, total = (np.diff(area) != 0) & (np.diff(fixation) != 0), max(1, len(self._last))
        pairs, counts = np.unique((area[:-1] * total + area[1:])[moved], return_counts=True)
        return pairs // total, pairs % total, counts

    def _is_of(self, text: Text) -> np.ndarray:
        listed = self.listed
        return listed.is_part & (listed.source == text.source) & (listed.start < text.end) & (listed.end > text.start)

    def _read(self, text: Text, is_own: np.ndarray, found: Columns) -> None:
        shown = (self.looks.start + self.looks.duration > text.start) & (self.looks.start < text.end)
        looks = Looks(*(column[shown] for column in self.looks))
        inside = self._area[shown] == np.flatnonzero(is_own)[:, None]
        parts = self.areas[is_own[self._area_of_row[:-1]]]
        for name, values in reading_measures(text, parts, inside, looks).items():
            found[name][is_own] = values

    def _looks(self) -> Looks:
        fixations, gaze = self.fixations, self._gaze
        start, stop = fixations["start"], fixations["start"] + fixations["duration"]
        changes = np.unique(np.r_[-np.inf, self.areas.start, self.areas.end, np.inf])
        first = changes.searchsorted(start, "right") - 1
        pieces = np.maximum(1, changes.searchsorted(stop) - first)
        owner = np.repeat(np.arange(len(start)), pieces)
        step = _count_before(owner)
        begins = np.maximum(changes[first[owner] + step], start[owner])
        duration = np.minimum(changes[first[owner] + step + 1], stop[owner]) - begins
        x = fixations["x"][owner]
        y = np.where(np.isnan(fixations["line_y"]), fixations["y"], fixations["line_y"])[owner]
        if gaze and (glides := (fixations["kind"] == "pursuit")[owner]).any():
            middle = (begins + duration / 2)[glides]
            x[glides], y[glides] = np.interp(middle, gaze.time, gaze.x), np.interp(middle, gaze.time, gaze.y)
        row = self.areas.at(begins, x, y)
        heads = np.flatnonzero((step == 0) | (np.diff(self._area_of_row[row], prepend=-2) != 0))
        is_left_over = (step > 0) | (begins == self._start)
        duration = np.add.reduceat(duration, heads) if len(heads) else duration
        return Looks(owner[heads], begins[heads], duration, x[heads], y[heads], row[heads], is_left_over[heads])


def _count_before(values: np.ndarray) -> np.ndarray:
    """For each value, how many earlier ones equal it."""
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(values), int)
    counts[order] = np.arange(len(values)) - values[order].searchsorted(values[order])
    return counts
