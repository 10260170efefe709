"""The scan paths of a recorded viewing study that are fit to show to judges."""

from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...analysis.exclusions import read_exclusions
from ...analysis.ledger import REAL_SOURCES, excluded_participants
from ...analysis.models.decode.measures import LEAST_FIXATED, real_trials, viewings
from ...analysis.session import Session, Study, load_study


class Recorded(NamedTuple):
    session: Session
    picture: str
    size: tuple[float, float]
    fixations: np.ndarray
    facts: dict[str, Any]


@lru_cache(maxsize=1)
def recorded_paths(study: Path) -> dict[str, list[Recorded]]:
    """The trials that its analysis uses, by task. Pilots and simulations count only where there is nothing else."""
    sessions, excluded = load_study(study).sessions, excluded_participants(study)
    people = [session for session in sessions if session.meta["source"] in REAL_SOURCES]
    sessions = [session for session in people or sessions if session.meta["participant"] not in excluded]
    rules, by_task = read_exclusions(Study(study, sessions)), defaultdict(list)
    for session in (rules.apply(each)[0] for each in sessions):
        trials = real_trials(session, "task", "image", "picture", "boxes", "width", "height")
        # Now, so that a damaged picture is found before a judge sits down.
        for asset in trials["picture"].unique():
            session.asset(asset)
        for attempt, duration, fixations, _ in viewings(session, trials.index):
            trial = trials.loc[attempt]
            if (fixations[:, 1] - fixations[:, 0]).sum() >= LEAST_FIXATED * duration:
                facts = {"image": trial["image"], "viewer": trial["participant"]}
                facts |= {"viewing_time": float(round(duration, -2)), "simulated_path": not people}
                size = float(trial["width"]), float(trial["height"])
                by_task[trial["task"]].append(Recorded(session, trial["picture"], size, fixations, facts))
    return by_task
