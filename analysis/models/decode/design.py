"""What the design allows: which trials are left out together, and how tasks can be shuffled."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

KEYS = ("participant", "image", "task")
SCHEMES = ("trial", "participant", "set")
_ENOUGH_ARRANGEMENTS = 10_000


def natural_order(names: Iterable[object]) -> list[str]:
    """The different names, with p2 before p10."""

    def key(name: str) -> tuple[list[str], str]:
        return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", name)], name

    return sorted(set(map(str, names)), key=key)


def codes(names: pd.Series) -> np.ndarray:
    """Each name's place in the natural order, so that nothing depends on the order of rows."""
    found, distinct = pd.factorize(names)
    places = {name: place for place, name in enumerate(natural_order(distinct))}
    return np.array([places[str(name)] for name in distinct], dtype=np.int64)[found]


def find_sets(participant: np.ndarray, image: np.ndarray, task: np.ndarray) -> np.ndarray:
    """Each trial's set, or -1 outside a complete one.

    A set is as many participants as there are tasks, who saw the same images and no two of them an image
    under the same task: one Latin square. Each participant joins the first set that they fit.
    """
    tasks = task.max() + 1
    seen: dict[int, set[int]] = defaultdict(set)
    for person, pair in zip(participant.tolist(), (image * tasks + task).tolist()):
        seen[person].add(pair)
    number, complete = np.full(len(seen), -1), 0
    forming: list[tuple[list[int], set[int], set[int]]] = []
    for person, pairs in sorted(seen.items()):
        images = {pair // tasks for pair in pairs}
        fits = (one for one in forming if one[1].isdisjoint(pairs) and not one[2].isdisjoint(images))
        if (found := next(fits, None)) is None:
            forming.append(found := ([], set(), set()))
        members, taken, shown = found
        members.append(person)
        taken |= pairs
        shown |= images
        if len(members) == tasks:
            number[members], complete = complete, complete + 1
            forming.remove(found)
    return number[participant]


def shuffle_blocks(
    rng: np.random.Generator, participant: np.ndarray, image: np.ndarray, task: np.ndarray, count: int
) -> np.ndarray:
    """`count` labellings in which each participant's blocks swap tasks, a block being all trials of a task.

    Latin squares stay Latin squares if there are enough of them to rearrange: the members of a set swap
    their orders of tasks. Free swaps unbalance images and tasks, which makes the test too cautious. Where
    everyone did only one task, the participants swap theirs.
    """
    tasks = int(task.max()) + 1
    blocks, block = np.unique(participant * tasks + task, return_inverse=True)
    owner, block_task = np.divmod(blocks, tasks)
    between = len(blocks) == len(np.unique(owner))
    shuffled = block_task[np.argsort((0 if between else owner) + rng.random((count, len(blocks))), axis=1)]
    sets = find_sets(participant, image, task)
    if (sets.max() + 1) * math.lgamma(tasks + 1) >= math.log(_ENOUGH_ARRANGEMENTS):
        for trials in members(sets + 1)[1:]:
            own_blocks = np.unique(block[trials])
            member = np.unique(owner[own_blocks], return_inverse=True)[1]
            square = _square(own_blocks.searchsorted(block[trials]), image[trials], member, task[trials])
            if square is not None:
                swaps = np.argsort(rng.random((count, tasks)), axis=1)
                shuffled[:, own_blocks] = square[swaps[:, member], np.arange(len(own_blocks))]
    return shuffled.astype(np.int16)[:, block]


def members(groups: np.ndarray) -> list[np.ndarray]:
    """The trials of each group, from codes that start at 0."""
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


def _square(block: np.ndarray, image: np.ndarray, owner: np.ndarray, task: np.ndarray) -> np.ndarray | None:
    """The task under which each member of a set saw each block's images, if there is always just one."""
    seen_as = np.full((owner.max() + 1, image.max() + 1), np.nan)
    seen_as[owner[block], image] = task
    highest = np.array([np.fmax.reduce(seen_as[:, image[trials]], axis=1) for trials in members(block)])
    lowest = np.array([np.fmin.reduce(seen_as[:, image[trials]], axis=1) for trials in members(block)])
    return highest.T.astype(int) if (highest == lowest).all() else None
