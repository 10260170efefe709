"""Whole viewing studies at the level of fixations, for `oculab power`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ...report import TooLittleData
from .decoding import decode
from .design import SCHEMES
from .features import PAPER, paper_features
from .layout import PICTURE_SIZE, random_layout, scaled
from .viewing import TASK_DURATION, TASKS, Viewer

EFFECTS = {"task_effect": 0.15}
TRIALS = 64
PARTICIPANTS = 16
_PERMUTATIONS = 199


def simulate_features(
    rng: np.random.Generator,
    participants: int = PARTICIPANTS,
    images: int = TRIALS,
    task_effect: float = 0.0,
    duration: float = 10_000.0,
) -> pd.DataFrame:
    """The seven features of a Latin-square study on new scenes, a row a trial."""
    scenes = [scaled(random_layout(rng), PICTURE_SIZE) for _ in range(images)]
    size, labels, features = (PICTURE_SIZE, PICTURE_SIZE), [], []
    for participant in range(participants):
        viewer = Viewer.draw(rng)
        for image, boxes in enumerate(scenes):
            task = TASKS[(participant + len(TASKS) * image // images) % len(TASKS)]
            fixations = viewer.scan(rng, boxes, size, task, duration, task_effect, compiled=True)
            steps = fixations[1:] - fixations[:-1]
            labels.append((f"p{participant + 1:02}", f"scene-{image + 1:02}", task))
            features.append(paper_features(fixations, np.hypot(steps[:, 2], steps[:, 3]), boxes, size))
    return pd.DataFrame(labels, columns=["participant", "image", "task"]).join(
        pd.DataFrame(np.array(features), columns=list(PAPER))
    )


def simulate_study(
    rng: np.random.Generator, participants: int, trials: int, effects: Mapping[str, float]
) -> tuple[dict[str, float], list[dict[str, Any]]]:
    """The LDA's permutation p value by each scheme (NaN where the design has none), and the effect's size."""
    task_effect = {**EFFECTS, **effects}["task_effect"]
    table, seed = simulate_features(rng, participants, trials, task_effect), int(rng.integers(2**32))
    p = {}
    for scheme in SCHEMES:
        try:
            value = decode(table, scheme=scheme, features=PAPER, permutations=_PERMUTATIONS, seed=seed)
            p[f"task decoded, leaving out a {scheme}"] = value.p_permutation
        except TooLittleData:
            p[f"task decoded, leaving out a {scheme}"] = np.nan
    return p, [{"parameter": "task_effect", "true": task_effect, **_estimate_effect(table)}]


def _estimate_effect(table: pd.DataFrame) -> dict[str, float]:
    """The slope of log fixation duration on what each task adds to it, net of participant and image.

    Its variance is the regression's, since the generative model draws each trial on its own.
    """
    shape = table["participant"].nunique(), -1
    x, y = (
        grid - grid.mean(axis=0) - grid.mean(axis=1, keepdims=True) + grid.mean()
        for grid in (
            table["task"].map(TASK_DURATION).to_numpy(float).reshape(shape),
            np.log(table["duration"].to_numpy()).reshape(shape),
        )
    )
    freedom, spread = (x.shape[0] - 1) * (x.shape[1] - 1) - 1, (x**2).sum()
    if freedom < 1 or spread < 1e-12:
        return dict.fromkeys(["estimate", "low", "high"], np.nan)
    slope = (x * y).sum() / spread
    margin = special.stdtrit(freedom, 0.975) * np.sqrt(((y - slope * x) ** 2).sum() / freedom / spread)
    return {"estimate": slope, "low": slope - margin, "high": slope + margin}
