"""A factorial ANOVA on each participant's means by condition.

Pingouin takes two within factors at most. But every within effect is a one-way ANOVA on that effect's orthonormal
contrasts, with the same F, degrees of freedom and epsilon as in the whole design, so it is handed one effect at a time.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import helmert

from ...report import Report, TooLittleData
from ...words import count

FEWEST_PARTICIPANTS = 3
MOST_FACTORS = 5
CHOOSE = '`oculab analyse --set "factors=[a, b]"` chooses other factors.'


def report_tests(report: Report, people: pd.DataFrame, design: pd.DataFrame, name: str) -> None:
    """`people` has the means by measure, condition and participant; `design` each trial's participant and levels."""
    if not (factors := list(design.columns[1:])):
        raise TooLittleData("no factor has two levels.")
    if (present := design.participant.nunique()) < FEWEST_PARTICIPANTS:
        raise TooLittleData(f"a test needs {FEWEST_PARTICIPANTS} participants, and here there are {present}.")
    between = [factor for factor in factors if design.groupby("participant")[factor].nunique().max() == 1]
    within = [factor for factor in factors if factor not in between]
    if len(within) > MOST_FACTORS:
        raise TooLittleData(f"at most {MOST_FACTORS} within-participant factors are crossed. {CHOOSE}")
    if between[1:]:
        report.notice(
            f"Only one between-participant factor is tested, so the tests pool over {', '.join(between[1:])}."
        )
    group = between[0] if between else None
    rows, notes = [], defaultdict[str, list[str]](list)
    for measure, cells in people.groupby("measure", sort=False):
        found, remarks = _tests(cells, within, group, set(design.participant))
        rows += [{"measure": measure, **row} for row in found]
        for remark in remarks:
            notes[remark].append(str(measure))
    for remark, measures in notes.items():
        report.notice(f"{', '.join(measures)}: {remark}")
    if not rows:
        raise TooLittleData("no effect can be tested.")
    kinds = [f"{', '.join(within)} within participants"] * bool(within) + [f"{group} between them"] * bool(group)
    report.table(
        name,
        pd.DataFrame(rows),
        f"One ANOVA for each measure, on the participants' means by condition, with {' and '.join(kinds)}. "
        "The p values are corrected by Greenhouse and Geisser's epsilon, but not for their number.",
    )


def _tests(
    cells: pd.DataFrame, within: list[str], group: str | None, everyone: set[str]
) -> tuple[list[dict[str, Any]], list[str]]:
    """One measure's effects, and what the reader must know about them."""
    levels = {factor: list(cells[factor].cat.remove_unused_categories().cat.categories) for factor in within}
    remarks = [f"it has values at one level of {factor} only." for factor in within if len(levels[factor]) < 2]
    within = [factor for factor in within if len(levels[factor]) > 1]
    filled, conditions = cells.groupby("participant").size(), prod(map(len, levels.values()))
    whole = set(filled.index[filled == conditions])
    if len(filled) < FEWEST_PARTICIPANTS:
        return [], [f"not tested, as only {count(len(filled), 'participant')} had a value."]
    empty = f"{len(whole)} of {len(filled)} participants have a value in all {conditions} conditions"
    if is_whole := len(whole) >= max(FEWEST_PARTICIPANTS, len(filled) / 2):
        cells = cells[cells.participant.isin(whole)]
        if lacking := sorted(map(str, everyone - whole)):
            remarks.append(f"the tests leave out {', '.join(lacking)}, for want of a value in some condition.")
    elif group:
        return [], [f"not tested, as {empty}. {CHOOSE}"]
    else:
        remarks.append(
            f"{empty}. So each effect is tested on those levels of the other factors at which a participant has all "
            f"of that effect's cells. {CHOOSE}"
        )
    groups = cells.groupby("participant")[group].first().astype(str) if group else None
    if groups is not None and (groups.nunique() < 2 or groups.value_counts().min() < 2):
        remarks.append(f"{group} is not tested, as that needs two participants in each of its groups.")
        groups = None
    rows, untested = [], defaultdict[str, list[str]](list)
    for size in range(0 if groups is not None else 1, len(within) + 1):
        for effect in combinations(within, size):
            scores = _contrasts(cells, within, {factor: levels[factor] for factor in effect})
            name = " * ".join(effect)
            if len(scores) < FEWEST_PARTICIPANTS:
                untested[f"fewer than {FEWEST_PARTICIPANTS} participants have all the cells"].append(name)
            elif _spread(scores, groups) <= 1e-9 * cells["mean"].abs().max():
                untested["the participants do not differ at all"].append(name or str(group))
            else:
                rows += [{"factor": source, **test} for source, test in _anova(scores, name, groups)]
    if not (rows or is_whole):
        return [], [f"not tested, as {empty}. {CHOOSE}"]
    return rows, remarks + [f"no test of {', '.join(names)}, as {why}." for why, names in untested.items()]


def _contrasts(cells: pd.DataFrame, within: list[str], effect: dict[str, list[str]]) -> pd.DataFrame:
    """One row a participant. Conditions weigh the same: pooled trials would turn uneven losses into an effect."""
    if not effect:
        return cells.groupby("participant")[["mean"]].mean()
    place = np.ravel_multi_index(
        [pd.Categorical(cells[factor].astype(str), levels).codes for factor, levels in effect.items()],
        [len(levels) for levels in effect.values()],
    )
    others = [cells[name] for name in ("participant", *within) if name not in effect]
    weights = reduce(np.kron, [helmert(len(levels)) for levels in effect.values()])
    wide = cells["mean"].set_axis(pd.MultiIndex.from_arrays([*others, place])).unstack()
    wide = wide.reindex(columns=range(weights.shape[1])).dropna().groupby("participant").mean()
    return wide @ (weights.T @ helmert(len(weights) + 1))


def _spread(scores: pd.DataFrame, groups: pd.Series | None) -> float:
    centres = scores.mean() if groups is None else scores.groupby(groups).transform("mean")
    return np.abs((scores - centres).to_numpy()).max()


def _anova(scores: pd.DataFrame, name: str, groups: pd.Series | None) -> Iterator[tuple[str, dict[str, Any]]]:
    import pingouin

    long = scores.rename_axis(index="who", columns="level").stack().rename("y").reset_index()  # pyright: ignore
    repeated = {"dv": "y", "within": "level", "subject": "who", "correction": True, "effsize": "np2"}
    with np.errstate(all="ignore"):  # Mauchly's test, which is not used, fails with few participants.
        if groups is None:
            found, sources = pingouin.rm_anova(long, **repeated), [name]
        elif not name:
            found, sources = pingouin.anova(long.assign(group=long.who.map(groups)), "y", "group"), [str(groups.name)]
        else:
            found = pingouin.mixed_anova(long.assign(group=long.who.map(groups)), between="group", **repeated)
            found = found.iloc[1:].rename(columns={"DF1": "ddof1", "DF2": "ddof2"})
            sources = [name, f"{groups.name} * {name}"]
    for source, row in zip(sources, found.to_dict("records")):
        test = {"participants": len(scores), "df1": row["ddof1"], "df2": row["ddof2"], "epsilon": row.get("eps", 1.0)}
        f, size = (0.0 if row[name] < 1e-12 else row[name] for name in ("F", "np2"))  # Rounding can go below 0.
        yield source, test | {"F": f, "p": row.get("p_GG_corr", row["p_unc"]), "partial_eta2": size}
