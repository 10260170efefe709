"""The pupil's size without its blinks. docs/time-courses.md gives the method and how well it does."""

import numpy as np

from ..compiling import compiled
from ..events.kinematics import GAP_INTERVALS, median

# Speeds are shares of the pupil's area a second. Its diameter changes half as fast.
LID_SPEED = 3.0  # Beyond the quickest light reflex.
SETTLED_SPEED, DILATING_SPEED, UNSTEADY_SPEED = 0.08, 0.4, 1.0
SLOWING, BRAKING = 1.25, 0.12  # From one window to the next, an opening lid slows by this factor, or this speed.
PATIENCE = 0.3  # For this share of the longest sweep, a steady rise is still the lid.
HIDDEN, TAIL = 0.05, 2.0  # A lid's last creep is lost in noise. It lasts so many times as long as it hid this share.
NOISE_MULTIPLE = 9.0  # Of the median speed, which is 6 SDs.

# All in ms.
SPEED_WINDOW, SETTLING_WINDOW = 16.0, 80.0
LONGEST_CLOSING, LONGEST_OPENING = 150.0, 500.0
LONGEST_WITH_TAIL = 650.0  # In a longer gap, the curve across it errs by more than the lid's last creep.
MARGIN_BEFORE, MARGIN_AFTER = 36.0, 60.0
SHORTEST_SWEEPING_LOSS = 10.0
ANCHOR = 100.0  # The curve across a blink starts from the level and slope of this much on each side.
LONGEST_BRIDGE = 1000.0

MOST_BEND = 0.05  # How far the curve may stray from a straight line, as a share of the size.


def without_blinks(time: np.ndarray, size: np.ndarray, interval: float, *, is_diameter: bool) -> np.ndarray:
    """A copy with NaN wherever the lid is over the pupil, also in part. `interval` is the usual step of `time`."""
    size = _positive(size)
    scale, reach = 0.5 if is_diameter else 1.0, max(1, round(SPEED_WINDOW / interval))
    every = len(size) // 2000 + 1
    earlier, later = size[:-reach:every], size[reach::every]
    changes = abs(later - earlier) / earlier
    noise = median(known) if len(known := changes[np.isfinite(changes)]) else 0.0
    limit = max(scale * LID_SPEED * reach * interval / 1000, NOISE_MULTIPLE * noise)
    for stretch in unbroken(time, interval):
        own = size[stretch]
        for first, stop in _covered(own, interval, reach, limit, scale):
            own[max(first, 0) : stop] = np.nan
    return size


def mean_of_eyes(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Where one eye is lost the other stands in, moved by their difference on either side, so there is no step."""
    both = np.flatnonzero(np.isfinite(left + right))
    if not len(both):
        return np.fmax(left, right)
    half = np.interp(np.arange(len(left)), both, (right[both] - left[both]) / 2)
    return np.where(np.isfinite(left), left + half, right - half)


def bridge(time: np.ndarray, size: np.ndarray, interval: float) -> np.ndarray:
    """Draw a curve across each short loss, in place. A pause in the recording, or its end, is never crossed."""
    for stretch in unbroken(time, interval):
        _bridge(time[stretch], size[stretch], _runs(np.isnan(size[stretch])), interval)
    return size


def foreshortening(x: np.ndarray, y: np.ndarray, camera: tuple[float, float], *, is_diameter: bool) -> np.ndarray:
    """The share of its size that a flat pupil shows to a camera in this direction. All are in deg."""
    gaze_x, gaze_y = np.tan(np.radians(x)), np.tan(np.radians(y))
    camera_x, camera_y = np.tan(np.radians(camera))
    lengths = np.sqrt((gaze_x**2 + gaze_y**2 + 1) * (camera_x**2 + camera_y**2 + 1))
    cosine = (gaze_x * camera_x + gaze_y * camera_y + 1) / lengths
    return np.where(cosine > 0, cosine, np.nan) ** (0.5 if is_diameter else 1)


def unbroken(time: np.ndarray, interval: float) -> list[slice]:
    """The samples between one pause in the recording and the next."""
    firsts = (np.flatnonzero(_is_longer(time, GAP_INTERVALS * interval)) + 1).tolist()
    return list(map(slice, [0, *firsts], [*firsts, len(time)]))


def _runs(chosen: np.ndarray) -> np.ndarray:
    """The first index of each run of chosen samples, and the one after its last."""
    padded = np.zeros(len(chosen) + 2, bool)
    padded[1:-1] = chosen
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def _covered(size: np.ndarray, interval: float, reach: int, limit: float, scale: float) -> list[tuple[int, int]]:
    """Lost samples and changes of over `limit` in `reach` samples, each widened until the pupil has settled."""
    window, opening = max(1, int(SETTLING_WINDOW / interval)), int(LONGEST_OPENING / interval)
    before, after = int(MARGIN_BEFORE / interval), int(MARGIN_AFTER / interval)
    per_window, spans, began, last_end = scale * window * interval / 1000, [], 0, -np.inf
    for first, stop in _runs(_lost_or_sudden(size, reach, limit)).tolist():
        if (stop - first) * interval < SHORTEST_SWEEPING_LOSS:
            spans.append((first, stop))
            continue
        low = _settled(size, first - 1, -window, int(LONGEST_CLOSING / interval), per_window)
        if (low - last_end) * interval < ANCHOR:  # Between two blinks in a row, the lid may never have opened fully.
            low = min(low, began)
        began, latest = low, min(stop + opening, low + int(LONGEST_WITH_TAIL / interval))
        last_end = _after_tail(size, stop, _settled(size, stop, window, opening, per_window), latest, scale)
        spans.append((low + 1 - before, last_end + after))
    if len(size) > 2 * window:  # A recording may begin or end with only a part of a sweep.
        speed, later = (size[[window, 2 * window]] / size[[0, window]] - 1) / per_window
        if speed > UNSTEADY_SPEED or speed > max(DILATING_SPEED, SLOWING * later):
            spans.append((0, _settled(size, 0, window, opening, per_window) + after))
        if size[-1 - reach] / size[-1] - 1 > limit / 2:
            spans.append((len(size) - 1 - reach - before, len(size)))
    return spans


@compiled
def _is_longer(time: np.ndarray, longest: float) -> np.ndarray:
    """For each step. Compiled, this needs no array of the steps."""
    return time[1:] - time[:-1] > longest


@compiled
def _positive(size: np.ndarray) -> np.ndarray:
    """A copy in which a size of 0 is lost too."""
    kept = np.empty(len(size))
    for i in range(len(size)):
        kept[i] = size[i] if size[i] > 0 else np.nan
    return kept


@compiled
def _lost_or_sudden(size: np.ndarray, reach: int, limit: float) -> np.ndarray:
    found, earlier, later = np.isnan(size), size[:-reach], size[reach:]
    is_sudden = np.abs(later - earlier) > limit * earlier
    for shift in range(reach + 1):
        shifted = found[shift : shift + len(is_sudden)]
        for i in range(len(is_sudden)):
            shifted[i] |= is_sudden[i]
    return found


@compiled(error_model="numpy")
def _settled(size: np.ndarray, start: int, window: int, most: int, per_window: float) -> int:
    """The first sample from `start`, in the direction of `window`, beyond which the lid uncovers no more."""
    step = 1 if window > 0 else -1
    stop = min(max(start + step * most, -1), len(size))
    for i in range(start, stop, step):
        ahead, beyond = min(max(i + window, 0), len(size) - 1), i + 2 * window
        share = (ahead - i) / window
        if share > 0.25:  # At a recording's edge, a part of the window must do.
            speed = ((size[ahead] + size[ahead - step]) / (size[i] + size[i + step]) - 1) / (share * per_window)
            if not -UNSTEADY_SPEED < speed < DILATING_SPEED:
                continue
            later = (size[beyond] / size[ahead] - 1) / per_window if 0 <= beyond < len(size) else 0.0
            # A lid slows down as it opens, and a pupil that widens by itself does not.
            is_dilating = abs(i - start) > PATIENCE * most and speed < SLOWING * later
            if (is_dilating or speed < SETTLED_SPEED) and not speed - later > BRAKING:
                return i
    return stop


@compiled
def _after_tail(size: np.ndarray, start: int, settled: int, latest: int, scale: float) -> int:
    """A margin beyond where the pupil seems to have settled, which is as much longer as this lid was slower."""
    hidden = 0
    for i in range(start, settled):
        hidden += size[i] < (1 - scale * HIDDEN) * size[min(settled, len(size) - 1)]
    return max(settled, min(settled + int(TAIL * hidden), latest))


@compiled(error_model="numpy")
def _bridge(time: np.ndarray, size: np.ndarray, losses: np.ndarray, interval: float) -> None:
    """A cubic, since a straight line would cut off the peak of a response that a blink falls on."""
    reach = max(2, int(ANCHOR / interval))
    for number in range(len(losses)):
        before, after = losses[number, 0] - 1, losses[number, 1]
        if before < 0 or after == len(size) or time[after] - time[before] > LONGEST_BRIDGE:
            continue
        earliest = max(before - reach, losses[number - 1, 1] if number else 0)
        latest = min(after + reach, losses[number + 1, 0] - 1 if number + 1 < len(losses) else len(size) - 1)
        start, leaving = _line(time, size, earliest, before, before)
        end, arriving = _line(time, size, after, latest, after)
        span, most = time[after] - time[before], 4 * MOST_BEND * start
        # Each side bends the curve by how its slope differs from a straight line's, if it is long enough to have one.
        early = leaving * span - (end - start) if 2 * (before - earliest) >= reach else 0.0
        late = end - start - arriving * span if 2 * (latest - after) >= reach else 0.0
        late = (late + max(late, min(early, 0.0))) / 2  # A rise after a blink may still be the lid, so it counts half.
        for i in range(before + 1, after):
            u = (time[i] - time[before]) / span
            bend = (1 - u) * early + u * late
            size[i] = start + u * (end - start) + u * (1 - u) * max(-most, min(bend, most))


@compiled(error_model="numpy")
def _line(time: np.ndarray, size: np.ndarray, first: int, last: int, at: int) -> tuple[float, float]:
    """The least-squares line through these samples: its value `at` one of them, and its slope."""
    if first == last:
        return size[first], 0.0
    count, sum_t, sum_s, sum_tt, sum_ts = last + 1 - first, 0.0, 0.0, 0.0, 0.0
    for i in range(first, last + 1):
        t = time[i] - time[at]
        sum_t, sum_s, sum_tt, sum_ts = sum_t + t, sum_s + size[i], sum_tt + t * t, sum_ts + t * size[i]
    slope = (count * sum_ts - sum_t * sum_s) / (count * sum_tt - sum_t**2)
    return (sum_s - slope * sum_t) / count, slope
