"""Changed studies. Each is refused by `check` with its line, or analysed with every valid trial accounted for."""

import random
import re
from functools import reduce
from typing import NamedTuple

import pandas as pd
import yaml

from oculab.analysis import Study, analyse_study, load_study
from oculab.analysis.pipeline.accounting import UNACCOUNTED
from oculab.runner import load_paradigm, simulate
from oculab.runner.errors import FileProblems


class Analysed(NamedTuple):
    study: Study
    out: object

    def table(self, name):
        return pd.read_csv(self.out / f"{name}.csv")

    @property
    def truth(self):
        """Each participant's true parameters, as the simulated observer logged them."""
        logs = {session.meta["participant"]: session.log for session in self.study.sessions}
        return {name: next(event for event in log if event["kind"] == "observer") for name, log in logs.items()}


def mutant(folder, base, changes=None, renamed=None):
    """A file that extends `base`. `renamed` gives new words for the model's, throughout and under `names`."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "mutant.yaml"
    path.write_text(yaml.safe_dump({"extends": base, **(changes or {})}, sort_keys=False))
    if renamed:
        whole = dict(load_paradigm(path).source.data)
        analysis, observer = whole.pop("analysis"), whole.pop("observer", {})
        whole["describe"].pop("task", None)  # A key of the language, which is also a model's word.
        words = re.compile(rf"(?<![\w.])(?<!role: )({'|'.join(renamed)})\b")
        text = words.sub(lambda word: renamed[word[0]], yaml.safe_dump(whole, sort_keys=False, width=10_000))
        path.write_text(text + yaml.safe_dump({"analysis": analysis | {"names": renamed}, "observer": observer}))
    return path


def crossed(aspects, count, seed=0):
    """So many sets of changes. Each takes one alternative of every aspect at random, and all alternatives are used."""

    def merged(old, new):
        if not (isinstance(old, dict) and isinstance(new, dict)):
            return new
        return old | {key: merged(old.get(key), value) for key, value in new.items()}

    rng = random.Random(seed)
    columns = [rng.sample((alternatives * count)[:count], count) for alternatives in aspects]
    return [reduce(merged, row, {}) for row in zip(*columns)]


def refused_or_analysed(path, participants=1, max_trials=None, seed=1, overrides=None):
    """The text of the refusal, or the results, whose parameters the caller holds against `truth`."""
    study, out = path.parent / "study", path.parent / "results"
    try:
        outcomes = simulate(
            load_paradigm(path, overrides), participants, study, seed=seed, max_trials=max_trials, jobs=1
        )
    except FileProblems as refusal:
        assert not study.exists() and all(problem.place.line for problem in refusal.problems), refusal
        return str(refusal)
    assert not [mistake for outcome in outcomes for mistake in outcome.mistakes]
    result = analyse_study(study, out, jobs=1)
    assert not result.damaged and not result.losses, result
    analysed = Analysed(load_study(study), out)
    assert UNACCOUNTED not in set(analysed.table("left_out").reason)
    return analysed
