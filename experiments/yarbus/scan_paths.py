"""Scan paths drawn over their pictures, for the judges: from a recorded study, or else simulated."""

from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ...analysis.errors import DataError
from ...analysis.models.decode.layout import PICTURE_SIZE
from ...analysis.models.decode.measures import LEAST_FIXATED, real_trials, viewings
from ...analysis.models.decode.viewing import Viewer
from ...analysis.session import Session, load_study
from .pictures import picture

LINE, DOT = (255, 230, 0), (230, 30, 30)
_LINE_WIDTH, _DOT_RADIUS = 0.06, 0.15  # Degrees on the picture as it was viewed.
_PIXELS, _OVERSAMPLING = 800, 2
_NOT_PEOPLE = ("mouse", "simulated")


class _Recorded(NamedTuple):
    session: Session
    picture: str
    size: tuple[float, float]
    fixations: np.ndarray
    facts: dict[str, Any]


def scan_path(
    rng: np.random.Generator,
    task: str,
    number: int = 1,
    order: int = 0,
    study: str | None = None,
    viewing: float = 10_000.0,
) -> dict[str, Any]:
    """Scan path `number`, from 1, of those made under `task`.

    A recorded study's are taken in an order that `order` shuffles, so none returns until all were shown.
    Simulated ones last `viewing` ms.
    """
    if study:
        recorded = _recorded(Path(study)).get(task)
        if not recorded:
            raise DataError(f"{study} has no well-tracked trial of the task {task!r} to show to judges")
        shuffled = np.random.default_rng([int(order), *task.encode()]).permutation(len(recorded))
        session, asset, size, fixations, facts = recorded[shuffled[(int(number) - 1) % len(recorded)]]
        pixels = session.asset(asset)
    else:
        scene, size = picture(rng, int(rng.integers(1, 65))), (PICTURE_SIZE, PICTURE_SIZE)
        pixels, fixations = scene["picture"], Viewer.draw(rng).scan(rng, scene["boxes"], size, task, viewing)
        facts = {"image": scene["image"], "viewer": "none", "viewing_time": viewing, "simulated_path": True}
    drawn = draw_scan_path(pixels, size, fixations[:, 2:])
    return {**facts, "picture": drawn, "width": size[0], "height": size[1]}


def draw_scan_path(pixels: np.ndarray, size: tuple[float, float], points: np.ndarray) -> np.ndarray:
    """A dot for each fixation and a line for each saccade. `size` and `points` are degrees."""
    density = _PIXELS / max(size)
    shape = [_OVERSAMPLING * round(side * density) for side in size]
    canvas = Image.fromarray(pixels).resize(shape, Image.Resampling.BILINEAR).convert("RGB")
    pen, density = ImageDraw.Draw(canvas), density * _OVERSAMPLING
    places = ((points * [1, -1] / size + 0.5) * shape).tolist()
    pen.line([tuple(place) for place in places], LINE, round(_LINE_WIDTH * density))
    for place in places:
        pen.circle(place, _DOT_RADIUS * density, DOT)
    return np.asarray(canvas.reduce(_OVERSAMPLING))


@lru_cache(maxsize=1)
def _recorded(study: Path) -> dict[str, list[_Recorded]]:
    """Every well-tracked trial, by task. Pilots and simulations count only where there is nothing else."""
    sessions = load_study(study).sessions
    people = [session for session in sessions if session.meta.get("source") not in _NOT_PEOPLE]
    by_task = defaultdict(list)
    for session in people or sessions:
        trials = real_trials(session, "task", "image", "picture", "boxes", "width", "height")
        # Now, so that a damaged picture is found before a judge sits down.
        for asset in trials["picture"].unique():
            session.asset(asset)
        for attempt, duration, fixations, _ in viewings(session, trials.index):
            trial = trials.loc[attempt]
            if (fixations[:, 1] - fixations[:, 0]).sum() >= LEAST_FIXATED * duration:
                facts = {"image": trial["image"], "viewer": trial["participant"], "viewer_attempt": attempt}
                facts |= {"viewing_time": float(round(duration, -2)), "simulated_path": not people}
                size = float(trial["width"]), float(trial["height"])
                by_task[trial["task"]].append(_Recorded(session, trial["picture"], size, fixations, facts))
    return by_task
