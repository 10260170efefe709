"""The tests that the general analysis made, in words for a methods section."""

from collections.abc import Callable, Iterator

import pandas as pd

from ...clusters import BIN_ALPHA, PERMUTATIONS
from ...findings import ALPHA
from ...words import listed
from ..contract import Tables
from .columns import Columns
from .results import METHODS
from .spec import General
from .staircases import DISCARDED_REVERSALS, ONE_SIDED


def statistics(model: General, results: Tables) -> str:
    """From the tables of results, since the data decide which tests there are."""

    def tables(ending: str, column: str) -> list[pd.DataFrame]:
        return [each for name, each in results.items() if name.endswith(ending) and column in each and len(each)]

    own = {name: meaning for each in tables("names", "meaning") for name, meaning in zip(each["name"], each["meaning"])}
    words = Columns(phrases=own).words
    sentences = [sentence for each in tables("tests", "method") for sentence in _tests(each, words)]
    if sentences:
        sentences.append(f"The significance level was {ALPHA:g}.")
    if any((each["p_holm"] > each["p"]).any() for each in tables("contrasts", "p_holm")):
        sentences.append("Pairwise differences within an effect were corrected by Holm's method.")
    if tables("_psychometric", "threshold"):
        sentences.append(
            "Thresholds were the posterior medians of the midpoint of a cumulative normal psychometric function, "
            "fitted to each participant's answers with a free slope and lapse rate."
        )
    if tables("_thresholds", "reversals"):
        sentences.append(
            "A staircase's threshold was its mean (on a logarithmic scale, the geometric mean) at an even number of "
            f"its last reversals, never the first {DISCARDED_REVERSALS}. An up-down track gave none if its "
            f"steps were still mostly one way (sign test, one-sided p < {ONE_SIDED:g})."
        )
    if slopes := list(map(words, model.slopes)):
        sentences.append(f"Each participant's slope along the {listed(slopes)} was estimated in each other condition.")
    if effects := [effect for each in tables("_clusters", "mass") for effect in each["effect"]]:
        sentences.append(_cluster_tests(effects, words))
    if "included" in results:
        sentences.append("Each included paradigm was analysed on its own, as its own report describes.")
    return " ".join(dict.fromkeys(sentences)) or "Measures were summarised, and no significance test was made."


def _cluster_tests(effects: list[str], words: Callable[[str], str]) -> str:
    others = {"area": "between areas", "baseline": "with their baseline", "zero": "with 0"}
    names = dict.fromkeys(name for effect in effects for name in effect.split(" * "))
    factors = listed([words(name) for name in names if name not in others])
    compared = [f"between the levels of {factors}"] * bool(factors) + [others[name] for name in names if name in others]
    return (
        f"Participants' mean time courses were compared {', and '.join(compared)}, by cluster-mass permutation tests "
        f"(Maris and Oostenveld, 2007) with up to {PERMUTATIONS:,} permutations. A cluster was a run of bins whose own "
        f"tests gave p < {BIN_ALPHA:g}. Any test between groups took the larger of the permutations' p and that from a "
        "bootstrap within the groups."
    )


def _tests(table: pd.DataFrame, words: Callable[[str], str]) -> Iterator[str]:
    for method, rows in table.groupby("method", sort=False):
        measures = [words(name) for name in rows["measure"].unique()]
        factors = dict.fromkeys(words(name) for effect in rows["factor"] for name in effect.split(" * "))
        crossed = ", and their interactions," * bool(rows["factor"].str.contains(" * ", regex=False).any())
        how = METHODS[str(method)].replace(" on the trials", "")
        effects, were = ("effects", "were") if len(factors) > 1 else ("effect", "was")
        yield (
            f"For the measure{'s' * (len(measures) > 1)} {listed([f'“{each}”' for each in measures])}, the {effects} "
            f"of {listed(list(factors))}{crossed} {were} tested by {how}."
        )
        if "mixed" in str(method):
            items = " and items" * bool(pd.to_numeric(rows["items"]).gt(0).any())
            yield (
                f"Participants{items} were random effects, with slopes for what varied within them, as far as the "
                "data allowed."
            )
    main = listed([f"“{words(name)}”" for name in table["measure"][table["is_main"]].unique()])
    leading, others = table["is_main"].sum(), (~table["is_main"]).sum()
    families = [f"across the {leading} tests of {main}"] * int(leading > 1)
    rest = f"measures other than {main}" if leading == 1 else "other measures" if leading else "measures"
    families += [f"across the {others} tests of the {rest}"] * int(others > 1)
    if families:
        yield f"The p values were corrected by Holm's method {', and separately '.join(families)}."
