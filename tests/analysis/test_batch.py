"""Whole studies: workers, the cache, damage, and a real Dask cluster on loopback."""

import json
import os
import shutil
import threading
import time

import pandas as pd
import pytest
from publishing import edit_lines
from support import oculab

from oculab.analysis import DataError, analyse_study, counted_trials, load_study
from oculab.analysis.pipeline.power import Designs, power_report
from oculab.analysis.study.ledger import set_excluded
from oculab.runner import load_paradigm, simulate
from oculab.runner.describing.design import whole_design

PARADIGM = """
title: <script>alert(1)</script>
design: {factors: {word: ['=1+1', '<b>$x$</b>'], lag: [10 ms, 50 ms]}, repeats: 3, draw: {noise: "normal(0 ms, 5 ms)"}}
trial: {wait: {until: [{after: 20 ms}]}}
record: {score: lag + noise}
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    (folder / "p.yaml").write_text(PARADIGM)
    simulate(load_paradigm(folder / "p.yaml"), 4, folder / "study", seed=1, jobs=1)
    return folder


@pytest.fixture
def study(original, tmp_path):
    return shutil.copytree(original / "study", tmp_path / "study")


def landing():
    return whole_design(load_paradigm("saccade-target-middle", {"block_count": 1}))


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def test_results_are_right_and_the_same_for_any_number_of_workers(study, tmp_path, page):
    for jobs in (1, 2):
        result = analyse_study(study, tmp_path / str(jobs), jobs=jobs)
    assert tables(tmp_path / "1") == tables(tmp_path / "2")
    means = load_study(study).trials.groupby(["participant", "lag"]).score.mean().unstack()
    difference = means[50] - means[10]
    test = pd.read_csv(tmp_path / "1" / "tests.csv").set_index(["measure", "factor"]).loc["score", "lag"]
    assert pytest.approx((difference.mean() / difference.sem()) ** 2) == test.F
    assert set(pd.read_csv(tmp_path / "1" / "trials.csv").word) == {"'=1+1", "<b>$x$</b>"}
    page.goto(result.report.as_uri())
    assert page.inner_text("h1") == "<script>alert(1)</script>" and "<b>$x$</b>" in page.inner_text("body")
    assert "not data from real participants" in page.inner_text("body")


def test_only_new_and_changed_sessions_are_measured_again(original, study, tmp_path):
    def measured():
        totals = []
        analyse_study(study, tmp_path / "out", jobs=1, progress=lambda done, total: totals.append(total))
        return totals[0]

    assert (measured(), measured()) == (4, 0)
    simulate(load_paradigm(original / "p.yaml"), 1, study, seed=1, jobs=1)
    assert measured() == 1
    path = study / "sub-sim01_ses-1" / "run-1" / "trials.jsonl"
    edit_lines(path, lambda row: row | {"score": 1})
    assert measured() == 1


def test_the_group_step_is_done_again_exactly_when_an_input_or_a_result_has_changed(study, tmp_path):
    out = tmp_path / "out"

    def rewrites(**how):
        before = (out / "report.html").stat().st_mtime_ns if (out / "report.html").exists() else 0
        return analyse_study(study, out, jobs=1, **how).report.stat().st_mtime_ns != before

    assert [rewrites(), rewrites()] == [True, False]
    whole = tables(out)
    (out / "tests.csv").write_text("edited")
    assert rewrites() and tables(out) == whole
    set_excluded(study, "sim01", "dozed")
    assert rewrites() and tables(out) != whole
    set_excluded(study, "sim01", None)
    assert rewrites() and tables(out) == whole
    (study / "rejections.csv").write_text("participant,session,attempt,reason\nsim02,1,1,sneezed\n")
    assert [rewrites(), rewrites(), rewrites(options={"factors": ["lag"]})] == [True, False, True]


def test_options_can_be_changed_after_the_recording(study, tmp_path):
    oculab("analyse", study, "--out", tmp_path, "--jobs", 1, "--set", "factors=[word]")
    assert set(pd.read_csv(tmp_path / "tests.csv").factor) == {"word"}
    assert "set after the recording: factors" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_option_that_the_model_lacks_is_refused_and_blames_no_session(study, tmp_path):
    for options, why in [({"factor": ["lag"]}, "no option 'factor'"), ({"factors": "lag"}, "expected a list")]:
        with pytest.raises(DataError, match=why):
            analyse_study(study, tmp_path / "out", options=options)


def test_the_report_names_how_a_paradigm_differed(study, tmp_path):
    (tmp_path / "p.yaml").write_text(PARADIGM.replace("20 ms", "30 ms"))
    simulate(tmp_path / "p.yaml", 1, study, seed=1, changed=True, jobs=1)
    notices = analyse_study(load_study(study), tmp_path / "out", jobs=1).notices
    assert "after: was '20 ms', is now '30 ms'): sub-sim05_ses-1." in notices[-1]


def test_a_notice_that_holds_for_two_studies_stands_once(original, study, tmp_path):
    set_excluded(study, "sim01", "asleep")
    analysed = analyse_study(original / "study", tmp_path / "out", other=study, options={"measures": ["score"]}, jobs=1)
    assert [each.partition(": ")[0] for each in analysed.notices] == [*2 * ["In both studies"], f"In {study}"]


def test_a_parameter_that_differed_between_sessions_is_a_column(tmp_path):
    (tmp_path / "p.yaml").write_text(PARADIGM.replace("20 ms", "wait") + "parameters: {wait: 20 ms, same: 1}")
    for wait in ("20 ms", "40 ms"):
        simulate(load_paradigm(tmp_path / "p.yaml", {"wait": wait}), 1, tmp_path / "study", changed=True, jobs=1)
        analyse_study(tmp_path / "study", tmp_path / "out", jobs=1)
    for trials in (pd.read_csv(tmp_path / "out" / "trials.csv"), counted_trials(tmp_path / "study")):
        assert dict(zip(trials.participant, trials.wait)) == {"sim01": 20, "sim02": 40} and "same" not in trials


def test_a_factor_that_a_studys_model_does_not_know_is_split_and_the_general_analysis_takes_it(tmp_path):
    (tmp_path / "p.yaml").write_text("extends: saccade-contrast\ndesign: {factors: {mood: [up, down]}}")
    simulate(tmp_path / "p.yaml", 1, tmp_path / "study", seed=1, max_trials=6, jobs=1)
    report = analyse_study(tmp_path / "study", tmp_path / "out", jobs=1).report
    assert "mood = down" in report.read_text(encoding="utf-8")
    analyse_study(tmp_path / "study", tmp_path / "out", options={"model": "general", "factors": ["mood"]}, jobs=1)
    assert set(pd.read_csv(tmp_path / "out" / "conditions.csv").mood) == {"up", "down"}


def test_counted_trials_leave_out_all_that_an_analysis_does(study):
    set_excluded(study, "sim01", "dozed")
    (study / "rejections.csv").write_text("participant,session,attempt,reason\nsim02,1,1,sneezed\n")
    assert counted_trials(study).participant.value_counts().to_dict() == {"sim02": 11, "sim03": 12, "sim04": 12}


def test_all_sessions_are_analysed_as_the_newest_one_says(study, tmp_path):
    (tmp_path / "p.yaml").write_text(PARADIGM + "analysis: {factors: [lag]}")
    simulate(load_paradigm(tmp_path / "p.yaml"), 1, study, seed=1, jobs=1)
    analyse_study(study, tmp_path / "out", jobs=1)
    assert set(pd.read_csv(tmp_path / "out" / "tests.csv").factor) == {"lag"}
    means = pd.read_csv(tmp_path / "out" / "conditions.csv")
    # In 20 ms, hardly anyone makes a saccade.
    assert set(means[means.measure != "mean_saccade_amplitude"].participants) == {5}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("session.json", "{"),
        ("session.json", '{"format_version": 1}'),
        ("run-1/samples.arrows", "x"),
        ("run-1/trials.jsonl", "[]\n"),
    ],
)
def test_a_damaged_session_is_named_and_skipped(study, tmp_path, name, content):
    (study / "sub-sim02_ses-1" / name).write_text(content)
    result = analyse_study(study, tmp_path / "out", jobs=1)
    assert [path.name for path in result.damaged] == ["sub-sim02_ses-1"]
    assert list(pd.read_csv(tmp_path / "out" / "sessions.csv").participant) == ["sim01", "sim03", "sim04"]


def test_the_exit_status_tells_of_damage(study, tmp_path):
    (study / "sub-sim02_ses-1" / "session.json").unlink()
    assert "sub-sim02_ses-1" in oculab("analyse", study, "--out", tmp_path / "out", "--jobs", 1, succeeds=False)
    assert (tmp_path / "out" / "report.html").exists()


def test_simulated_and_excluded_sessions_stay_out_of_real_results(study, tmp_path):
    for name in ("sim01", "sim02", "sim03"):
        path = study / f"sub-{name}_ses-1" / "session.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"source": "eyelink", "_crc32": None}))
    set_excluded(study, "sim03", "dozed")
    report = analyse_study(study, tmp_path / "out", jobs=1).report.read_text(encoding="utf-8")
    assert set(pd.read_csv(tmp_path / "out" / "trials.csv").participant) == {"sim01", "sim02"}
    assert "as mouse or simulated: sub-sim04_ses-1" in report and "(dozed)" in report


def test_a_copied_session_does_not_count_twice_and_no_session_is_written_to(study, tmp_path):
    with pytest.raises(DataError, match="inside a session"):
        analyse_study(study, study / "sub-sim01_ses-1" / "out")
    shutil.copytree(study / "sub-sim01_ses-1", study / "copy")
    with pytest.raises(DataError, match="same session"):
        analyse_study(study, tmp_path / "out")


def test_power_counts_its_own_p_values_and_refuses_unknown_effects():
    found = power_report(landing(), Designs([5], [300], [0, 1]), studies=4, jobs=1).tables
    counted = found["p_values"].assign(hit=lambda rows: rows.p < 0.05).groupby(["test", "scale"]).hit.mean()
    assert found["power"].set_index(["test", "scale"]).power.to_dict() == counted.to_dict()
    assert counted[:, 1].mean() > counted[:, 0].mean() + 0.2
    with pytest.raises(DataError, match="no effect 'magic'"):
        power_report(landing(), Designs(effects={"magic": 1}))


@pytest.mark.stress
def test_a_cluster_gives_the_same_results_although_a_worker_is_killed(original, tmp_path):
    import psutil
    from distributed import Client, LocalCluster

    (tmp_path / "long.yaml").write_text(PARADIGM.replace("repeats: 3", "repeats: 40"))
    paradigm, study = load_paradigm(tmp_path / "long.yaml"), tmp_path / "cluster"
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        victim = psutil.Process(next(iter(client.run(os.getpid).values())))

        def kill_mid_session():
            while not any(file.path.endswith("trials.jsonl") for file in victim.open_files()):
                time.sleep(0.01)
            victim.kill()

        threading.Thread(target=kill_mid_session, daemon=True).start()
        simulate(paradigm, 4, study, seed=1, scheduler=cluster.scheduler_address)
        analyse_study(study, tmp_path / "there", scheduler=cluster.scheduler_address)
        power = power_report(landing(), Designs([3], [300]), studies=2, scheduler=cluster.scheduler_address)
    assert list(study.glob("*/run-2"))
    simulate(paradigm, 4, tmp_path / "local", seed=1, jobs=1)
    scores = [load_study(path).trials.query("valid").score.tolist() for path in (study, tmp_path / "local")]
    assert scores[0] == scores[1]
    analyse_study(study, tmp_path / "here", jobs=1)
    assert tables(tmp_path / "there") == tables(tmp_path / "here")
    assert power.tables["p_values"].equals(
        power_report(landing(), Designs([3], [300]), studies=2, jobs=1).tables["p_values"]
    )
