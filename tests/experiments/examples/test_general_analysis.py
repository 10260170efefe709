import numpy as np
import pandas as pd
import pytest
from publishing import edit_lines, imported, run
from scipy import stats

from oculab.analysis import DataError, analyse_study
from oculab.analysis.models.general import measure, summarise
from oculab.analysis.report import Report


def summarised(trials, **options):
    roles = pd.DataFrame(columns=["within", "role", "name"], dtype=str)
    summarise({"measured": trials.assign(phase="main"), "roles": roles}, options, report := Report(""), None)
    return report


def test_uneven_losses_are_no_effect():
    """Only b matters, but at a = 1 most of its slow trials are lost."""
    rng = np.random.default_rng(1)
    cells = [(a, b) for a, b, trials in [(0, 0, 10), (0, 1, 10), (1, 0, 10), (1, 1, 2)] for _ in range(trials)]
    trials = pd.DataFrame([(f"p{who}", *cell) for who in range(7) for cell in cells], columns=["participant", "a", "b"])
    trials["rt"] = 200 + 100 * trials.b + rng.normal(0, 5, len(trials))
    trials = trials.query("participant != 'p6' or a == 0")
    found = summarised(trials, factors=["a", "b"], measures=["rt"]).tables["tests"].set_index("factor").loc["a"]
    means = trials.groupby(["participant", "a", "b"]).rt.mean().groupby(["participant", "a"]).mean().unstack().dropna()
    expected = stats.ttest_rel(means[0], means[1])
    assert [found.participants, found.F, found.p] == pytest.approx([6, expected.statistic**2, expected.pvalue])
    assert found.p > 0.05


def test_the_correction_is_greenhouse_and_geissers():
    values = np.random.default_rng(2).normal(0, [1, 1, 5], (8, 3))
    trials = pd.DataFrame(values).rename_axis("participant").reset_index().melt("participant", None, "a", "y")
    (found,) = summarised(trials, factors=["a"], measures=["y"]).tables["tests"].itertuples()
    spread = np.cov((values - values.mean(axis=1, keepdims=True)).T)
    epsilon = np.trace(spread) ** 2 / (2 * (spread**2).sum())
    assert [found.epsilon, found.p] == pytest.approx([epsilon, stats.f.sf(found.F, 2 * epsilon, 14 * epsilon)])


def test_what_has_no_mean_and_what_is_misnamed_are_told():
    trials = pd.DataFrame({"participant": "a", "key": ["1", "3", "space", "inf"]})
    report = summarised(trials, measures=["key", "kye"])
    notices = " ".join(part["text"] for part in report.parts if part["kind"] == "notice")
    assert "key is no number in 2 of 4 trials" in notices and "kye is named among the measures" in notices
    assert report.tables["conditions"]["mean"].tolist() == [2]
    for options, why in [({"factor": ["key"]}, "no option 'factor'"), ({"factors": "key"}, "as a list")]:
        with pytest.raises(DataError, match=why):
            summarised(trials, **options)


def test_a_sessions_values_and_positions_are_factors_in_every_phase(tmp_path):
    paradigm = """
per_session: {dose: session}
phases:
  first:
    design: {blocks: 2, per_block: {place: "xy(block * 1 deg, 0)"}}
    trial: {a: {until: [{after: 50 ms}]}}
"""
    tables = measure(run(tmp_path, paradigm), {})
    tables["measured"] = pd.concat([tables["measured"], tables["measured"].assign(dose=2)], ignore_index=True)
    summarise(tables, {}, report := Report(""), None)
    assert list(report.tables["conditions"])[:3] == ["measure", "dose", "place_x"]


def test_an_import_without_a_paradigm_has_its_factors_guessed(tmp_path):
    path = imported(tmp_path, [(1000 * n, "LEFT", 500, [500] * 20) for n in range(1, 5)]).path
    edit_lines(path / "run-1" / "trials.jsonl", lambda row: row | {"side": row["attempt"] % 2, "rt": row["attempt"]})
    analyse_study(path.parent, tmp_path / "out", jobs=1)
    means = pd.read_csv(tmp_path / "out" / "conditions.csv").query("measure == 'rt'")
    assert dict(zip(means.side, means["mean"])) == {0: 3, 1: 2}
