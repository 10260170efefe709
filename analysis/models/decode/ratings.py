"""How far people agree on a picture. A table of ratings has participant, image, task and rating.

The rating is empty where the rater pressed "?".
"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from ...findings import from_t
from ...report import TooLittleData
from .shuffles import p_value, shuffle_within

_FEWEST_IMAGES = 3
_PERMUTATIONS = 999
_JACKKNIFE_GROUPS = 20


def agreement(ratings: pd.DataFrame) -> pd.DataFrame:
    """For each task, the mean correlation over all pairs of people who rated the same images.

    `p` is one-sided. It comes from shuffling each person's ratings, within each `block` if there is such a column.
    """
    rows = []
    for task, rated in ratings.dropna(subset="rating").groupby("task"):
        grid = rated.pivot_table(index="image", columns="participant", values="rating")
        if len(pairs := _pairs(grid)):
            rows.append(
                {"task": task, "r": pairs.mean(), "pairs": len(pairs), "images": len(grid), "p": _p_of_agreement(rated)}
            )
    if not rows:
        raise TooLittleData(f"agreement needs two people who rated the same {_FEWEST_IMAGES} images")
    return pd.DataFrame(rows)


def agreement_table(ratings: pd.DataFrame) -> pd.DataFrame:
    """`agreement` with 95% intervals, from a jackknife over groups of images. They hold for these raters."""
    table, ends = agreement(ratings), []
    for task, r in zip(table["task"], table["r"]):
        grid = ratings[ratings["task"] == task].pivot_table(index="image", columns="participant", values="rating")
        groups = np.arange(len(grid)) % _JACKKNIFE_GROUPS
        without = pd.Series([_pairs(grid[groups != group]).mean() for group in np.unique(groups)]).dropna()
        error = without.std(ddof=0) * np.sqrt(max(len(without) - 1, 0))
        ends.append(from_t(r, error, len(without) - 1).within(-1, 1)[1:])
    return table.join(pd.DataFrame(ends, columns=["low", "high"]))


def task_correlations(ratings: pd.DataFrame) -> pd.DataFrame:
    """The correlation between each two tasks, over the images' mean ratings."""
    means = ratings.pivot_table(index="image", columns="task", values="rating")
    r = means.corr(min_periods=_FEWEST_IMAGES)
    pairs = [list(pair) for pair in combinations(r.columns, 2)]
    rows = [(*pair, r.loc[tuple(pair)], len(means[pair].dropna())) for pair in pairs]
    table = pd.DataFrame(rows, columns=["task", "other_task", "r", "images"]).astype({"r": float, "images": int})
    return table.assign(p=special.betainc((table["images"] - 2) / 2, 0.5, 1 - table["r"].clip(-1, 1) ** 2))


def image_subsets(ratings: pd.DataFrame) -> pd.DataFrame:
    """Each image's count of "?", its variance of ratings summed over tasks, and its `subset`.

    An image with any "?" is `unclear`. The rest split by variance into `most agreement` and `least
    agreement`, which takes the odd one. An image that only one person rated is `too few raters`.
    """
    variances = ratings.groupby(["image", "task"])["rating"].var().unstack()
    images = pd.DataFrame(
        {
            "unsure": ratings["rating"].isna().groupby(ratings["image"]).sum(),
            "variance": variances.sum(axis=1, skipna=False),
        }
    )
    rank = images["variance"].where(images["unsure"] == 0).rank(method="first")
    images["subset"] = np.select(
        [images["unsure"] > 0, rank.isna(), rank <= rank.count() // 2],
        ["unclear", "too few raters", "most agreement"],
        "least agreement",
    )
    return images.rename_axis("image").reset_index()


def _pairs(grid: pd.DataFrame) -> pd.Series:
    """The correlation of each two columns that share enough rows."""
    return pd.Series(grid.corr(min_periods=_FEWEST_IMAGES).to_numpy()[np.triu_indices(grid.shape[1], 1)]).dropna()


def _p_of_agreement(rated: pd.DataFrame) -> float:
    """People agree as far as their z-scores pile up on an image, rather than cancel."""
    own = rated.groupby("participant")["rating"]
    z = ((rated["rating"] - own.transform("mean")) / own.transform("std")).fillna(0).to_numpy()
    image = pd.factorize(rated["image"])[0]
    groups = rated.groupby([name for name in ("participant", "session", "block") if name in rated], dropna=False)
    shuffles = shuffle_within(np.random.default_rng(0), groups.ngroup().to_numpy(), image, _PERMUTATIONS)
    piles = np.array([(np.bincount(images, z) ** 2).sum() for images in (image, *shuffles)])
    return p_value(piles[0], piles[1:])
