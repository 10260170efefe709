"""Measures of learning and search for each participant, and who performed at chance."""

from functools import reduce

import numpy as np
import pandas as pd
from scipy import stats

from .choices import answered
from .fit import Fit
from .generative import DISTRACTORS, OPTIONS, START_VALUE, simulate_choices, updated_value

PAIRS = ["AB", "CD", "EF"]
FASTEST_SEARCH = 200.0
CURVE_BIN = 10
# With fewer answers, a participant who learns well would often fail the test against chance.
FEWEST_TO_JUDGE = {"learning": 150, "search": 30}


def chance_levels(learning: pd.DataFrame, search: pd.DataFrame) -> pd.DataFrame:
    """One-sided binomial tests of each participant's answers in each task. `at_chance` is p of 0.05 or more."""
    choices = answered(learning).query("counted")
    answers = search[search.rt.notna()]
    tasks = {
        "learning": choices["first"].groupby(choices.participant),
        "search": answers.correct.astype(bool).groupby(answers.participant),
    }
    rows = []
    for task, groups in tasks.items():
        row = groups.agg(answers="size", right="sum").reset_index().assign(task=task)
        row["p"] = stats.binom.sf(row.right.astype(int) - 1, row.answers, 0.5)
        rows.append(row.assign(at_chance=(row.p >= 0.05) & (row.answers >= FEWEST_TO_JUDGE[task])))
    return pd.concat(rows, ignore_index=True)[["participant", "task", "answers", "right", "p", "at_chance"]]


def pair_accuracy(learning: pd.DataFrame) -> pd.DataFrame:
    """The share of choices of the better option: a row a participant, a column a pair."""
    choices = answered(learning).query("counted")
    return _by_participant(choices, "pair", choices["first"], PAIRS)


def search_times(search: pd.DataFrame, fastest: float = FASTEST_SEARCH) -> pd.DataFrame:
    """The mean time of correct answers from `fastest` ms up: a row a participant, a column a distractor."""
    usable = search.correct.astype(bool) & (search.rt >= fastest)
    return by_distractor(search, search.rt.where(usable))


def by_distractor(search: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    return _by_participant(search, "distractor", values, list(DISTRACTORS))


def _by_participant(trials: pd.DataFrame, factor: str, values: pd.Series, levels: list[str]) -> pd.DataFrame:
    means = values.astype(float).groupby([trials.participant, trials[factor]]).mean()
    return means.unstack().reindex(columns=levels).rename_axis(columns=None)


def final_values(fit: Fit) -> pd.Series:
    """The value of A after the last trial, under each participant's median learning rates."""
    values = [
        reduce(
            lambda value, reward: updated_value(value, reward, person.alpha_high, person.alpha_low),
            trials[trials[:, 0] == 0, 2].tolist(),
            START_VALUE,
        )
        for person, trials in zip(fit.participants.itertuples(), fit.choices)
    ]
    return pd.Series(values, index=fit.choices.participants)


def learning_curves(fit: Fit, repeats: int = 50, seed: int = 1) -> pd.DataFrame:
    """How often a pair's first letter was chosen, by ten presentations: as observed, and as simulated.

    Learners drawn from each participant's posterior meet that participant's pairs, and make choices of their
    own. Each option pays as often as it did in the data. Both curves are of the counted trials.
    """
    chosen, _, reward, counted = fit.choices.trials.T
    picks, paid = (np.bincount(chosen, weights, len(OPTIONS)) for weights in (None, reward))
    chances = (paid + 0.5) / (picks + 1)
    counts = np.diff(fit.choices.starts)
    made = np.arange(counts.max()) < counts[:, None]
    offers = np.zeros((*made.shape, 2), dtype=np.uint8)
    offers[made] = np.sort(fit.choices.trials[:, :2])
    learners = fit.learners(repeats)
    took_first, _ = simulate_choices(
        np.random.default_rng(seed), learners.reshape(-1, 3), offers.repeat(learners.shape[1], axis=0), chances
    )
    letters = np.array(list(OPTIONS))[offers[made]]
    trials = pd.DataFrame(
        {
            "participant": pd.Index(fit.choices.participants).repeat(counts),
            "pair": np.char.add(*letters.T),
            "observed": chosen == offers[made][:, 0],
            "simulated": took_first.reshape(*learners.shape[:2], -1).mean(axis=1)[made],
        }
    )
    shown = trials.groupby(["participant", "pair"]).cumcount()
    trials["presentations"] = (shown // CURVE_BIN + 1) * CURVE_BIN
    return trials[counted == 1].groupby(["participant", "pair", "presentations"], sort=False).mean().reset_index()
