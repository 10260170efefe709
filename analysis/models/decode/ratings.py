"""How far people agree on a picture. A table of ratings has participant, image, task and rating.

The rating is empty where the rater pressed "?".
"""

from itertools import combinations

import numpy as np
import pandas as pd

from ...report import TooLittleData

_FEWEST_IMAGES = 3


def agreement(ratings: pd.DataFrame) -> pd.DataFrame:
    """For each task, the mean correlation over all pairs of people who rated the same images."""
    rows = []
    for task, rated in ratings.dropna(subset="rating").groupby("task"):
        grid = rated.pivot_table(index="image", columns="participant", values="rating")
        pairs = grid.corr(min_periods=_FEWEST_IMAGES).to_numpy()[np.triu_indices(grid.shape[1], 1)]
        pairs = pairs[np.isfinite(pairs)]
        if len(pairs):
            rows.append({"task": task, "r": pairs.mean(), "pairs": len(pairs), "images": len(grid)})
    if not rows:
        raise TooLittleData(f"agreement needs two people who rated the same {_FEWEST_IMAGES} images")
    return pd.DataFrame(rows)


def task_correlations(ratings: pd.DataFrame) -> pd.DataFrame:
    """The correlation between each two tasks, over the images' mean ratings."""
    means = ratings.pivot_table(index="image", columns="task", values="rating")
    r = means.corr(min_periods=_FEWEST_IMAGES)
    rows = [(first, second, r.loc[first, second]) for first, second in combinations(r.columns, 2)]
    return pd.DataFrame(rows, columns=["task", "other_task", "r"])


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
