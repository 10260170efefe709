"""The report's figures, in which blue is data and red a fit. Each function draws on what it is given."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...findings import p_of
from ...plotting import panels
from ...report import BLUE, GREY, RED
from ...stats import line
from .fit import Fit, natural, posterior_density

CURVES_A_ROW = 4
ALPHA = "\N{GREEK SMALL LETTER ALPHA}"
LABELS = {
    "alpha_high": f"Learning rate after a high reward, {ALPHA} high",
    "alpha_low": f"Learning rate after a low reward, {ALPHA} low",
    "beta": "Inverse temperature, \N{GREEK SMALL LETTER BETA}",
    "alpha_difference": f"{ALPHA} high \N{MINUS SIGN} {ALPHA} low",
    "slowing_high": "Slowing, high \N{MINUS SIGN} none (ms)",
    "slowing_difference": "Slowing, high \N{MINUS SIGN} low (ms)",
}


def conditions(axes: Axes, means: pd.DataFrame, xlabel: str, ylabel: str) -> None:
    """Each participant's line, and the mean with its standard error."""
    places = np.arange(len(means.columns))
    axes.plot(places, means.to_numpy().T, color=GREY, alpha=0.25, linewidth=0.8)
    axes.errorbar(places, means.mean(), means.sem(), color=BLUE, marker="o", capsize=2, linewidth=1.3)
    axes.set(xticks=places, xticklabels=list(means), xlim=(-0.3, len(places) - 0.7), xlabel=xlabel, ylabel=ylabel)


def posteriors(figure: Figure, fit: Fit) -> None:
    """Above, the group's posterior for each parameter. Below, each participant's median and interval."""
    draws = natural(fit.draws[:, :, 0]).reshape(-1, len(fit.parameters))
    grid = figure.subplots(2, len(fit.parameters), sharex="col", height_ratios=[1, 1.3])
    for name, column, (group, each) in zip(fit.parameters, draws.T, grid.T):
        group.fill_between(*posterior_density(column), color=RED, alpha=0.6, linewidth=0)
        people = fit.participants.sort_values(name)
        rows = np.arange(len(people))
        each.hlines(rows, people[f"{name}_low"], people[f"{name}_high"], color=RED, alpha=0.45)
        each.plot(people[name], rows, ".", color=RED)
        group.set(yticks=[], ylim=(0, None))
        each.set(yticks=[], xlim=(0, None), xlabel=LABELS[name])
        each.locator_params("x", nbins=5)
    for rate in grid[1, :-1]:  # The rates are to be compared by eye.
        rate.set_xlim(right=max(axes.get_xlim()[1] for axes in grid[1, :-1]))
    grid[0, 0].set_ylabel("Group posterior")
    grid[1, 0].set_ylabel("Participants, by rank")


def learning_curves(figure: Figure, curves: pd.DataFrame, pairs: pd.DataFrame) -> None:
    """A panel for each of these pairs, as from `behaviour.pairs`, in rows of up to `CURVES_A_ROW`."""
    columns = min(len(pairs), CURVES_A_ROW)
    grid = panels(figure, len(pairs), columns, sharex=False)
    for axes, (pair, first, second) in zip(grid, pairs[["first", "second"]].itertuples()):
        bins = curves[curves.pair == pair].groupby("presentations")[["observed", "simulated"]]
        mean, sem = bins.mean(), bins.sem()
        band = mean.simulated - sem.simulated, mean.simulated + sem.simulated
        axes.axhline(0.5, color=GREY, linestyle=":", linewidth=0.8)
        axes.fill_between(mean.index, *band, color=RED, alpha=0.2, linewidth=0)
        axes.plot(mean.simulated, color=RED, label="Simulated from the fit")
        axes.errorbar(mean.index, mean.observed, sem.observed, fmt="o", markersize=4, color=BLUE, label="Observed")
        axes.set(title=f"{first} over {second}", xlabel="Presentations of the pair")
    for axes in grid[::columns]:
        axes.set(ylabel="Share of choices", ylim=(min(0.3, axes.get_ylim()[0]), 1.02))
    grid[0].legend(loc="lower right")


def capture_against_learning(figure: Figure, people: pd.DataFrame, tests: pd.DataFrame) -> None:
    """The two relations in the paper's Figure 4, each titled with its first test."""
    relations = [("alpha_high", "slowing_high"), ("alpha_difference", "slowing_difference")]
    relations = [(x, y) for x, y in relations if people[y].notna().any()]
    for place, (x, y) in enumerate(relations, start=1):
        axes = figure.add_subplot(1, len(relations), place)
        slope, intercept = line(people[x], people[y])
        ends = people[x].agg(["min", "max"])
        axes.axhline(0, color=GREY, linestyle=":", linewidth=0.8)
        axes.plot(ends, intercept + slope * ends, color=RED)
        axes.plot(people[x], people[y], "o", color=BLUE)
        axes.set(xlabel=LABELS[x], ylabel=LABELS[y])
        axes.locator_params(nbins=6)
        test = tests[(tests.x == x) & (tests.y == y)].iloc[0]
        if not test.note:
            axes.set_title(f"{'Partial rho' if test.controlling_for else 'Rho'} = {test.rho:.2f}, {p_of(test)}")
