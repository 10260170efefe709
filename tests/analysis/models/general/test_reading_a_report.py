"""The report on a study with forms, feedback and words of its own."""

import pandas as pd
import pytest

from oculab.analysis import analyse_study, load_session
from oculab.analysis.measures.displays import DISPLAYS, display_tables
from oculab.analysis.models.general.columns import Columns
from oculab.analysis.models.general.figures import plot_means
from oculab.analysis.pipeline.splitting import report_levels
from oculab.analysis.report import Report
from oculab.runner import load_paradigm, simulate

PARADIGM = """
design: {factors: {cue_kind: [near, far]}, repeats: 2}
stimuli:
  dot: {type: circle, size: 1 deg}
  verdict: {type: text, text: "{'Well done' if rt < 1 s else 'Too slow'}"}
  thanks: {type: text, text: Thank you}
  survey:
    type: form
    questions:
      aids: {ask: "What do you <b>wear</b>?", type: choices, choices: [glasses, lenses, neither]}
      tired: {ask: "How tired are you?", type: scale, high: 5}
trial:
  look: {show: dot, until: [{key: space}]}
  tell: {show: verdict, until: [{after: 100 ms}]}
  thank: {show: thanks, until: [{after: 100 ms}]}
record: {rt: look.latency}
phases: {after: {trial: {ask: {show: survey, until: [{submitted: survey}]}}}}
observer: {answers: {tired: 4}}
describe: {values: {rt: response time}}
"""


def simulated(folder, paradigm, participants):
    (folder / "study.yaml").write_text(paradigm)
    simulate(load_paradigm(folder / "study.yaml"), participants, folder / "study", seed=1, jobs=1)
    return folder / "study"


def drawn_areas(study):
    return set(display_tables(load_session(next(study.glob("sub-*"))), 3)[DISPLAYS]["source"])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("forms"), PARADIGM, 3)


def test_a_questionnaire_is_summarised_and_not_tested(study, tmp_path):
    page = analyse_study(study, tmp_path, jobs=1).report.read_text()
    summary, answers = (
        pd.read_csv(tmp_path / "questions.csv", index_col=0).summary,
        pd.read_csv(tmp_path / "answers.csv"),
    )
    assert list(answers.participant) == ["sim01", "sim02", "sim03"] and list(answers.tired) == [4, 4, 4]
    assert summary["tired"] == "mean 4.00, SD 0, from 4 to 4"
    counts = (f"{each} ({answers.aids.str.contains(each).sum()})" for each in ("glasses", "lenses", "neither"))
    assert summary["aids"] == ", ".join(counts) and "you &lt;b&gt;wear" in page
    assert "tired" not in set(pd.read_csv(tmp_path / "conditions.csv").measure)
    assert "the response time depends on cue kind" in page.lower() and "measures “response time”, " in page
    assert pd.read_csv(tmp_path / "names.csv").values.tolist() == [["rt", "response time"]]
    assert "<b>Task.</b> <mark>[GAP: what participants did" in page


def test_a_question_that_is_named_as_a_measure_is_analysed(study, tmp_path):
    analyse_study(study, tmp_path, options={"measures": ["rt", "tired"], "displays": 0}, jobs=1)
    assert list(pd.read_csv(tmp_path / "after_conditions.csv")["mean"]) == [4]


def test_feedback_and_forms_get_no_scan_path(study):
    assert drawn_areas(study) == {"dot"}


def test_a_text_that_is_shown_for_long_after_a_key_is_no_feedback(tmp_path):
    paradigm = PARADIGM.replace("show: thanks, until: [{after: 100 ms}]", "show: thanks, until: [{after: 4 s}]")
    assert drawn_areas(simulated(tmp_path, paradigm.replace("repeats: 2", "repeats: 1"), 1)) == {"thanks"}


def figure_of(report):
    return next(part["drawing"].arguments[0] for part in report.parts if part["kind"] == "figure")


def test_long_labels_stay_within_the_figure_and_off_each_other():
    levels = [f"a rather long name of level {number}" for number in range(5)]
    cells = pd.MultiIndex.from_product(
        [["share of looks to the competitor from 300 to 700 ms", "b"], levels, levels, [*"xy"], [*"pq"]]
    )
    people = cells.to_frame(index=False, name=["measure", "one", "two", "three", "participant"]).astype("category")
    people = people.astype({"measure": str}).assign(mean=[-1234.5 + number for number in range(len(people))])
    plot_means(report := Report(""), people, ["one", "two", "three"], Columns())
    figure = figure_of(report)
    boxes = [each.get_tightbbox() for each in (*figure.axes, *figure.legends)]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_caveat_follows_the_results():
    (report := Report("")).finding("Too few to test.", is_caveat=True)
    report.finding("It rises.")
    assert "<p>It rises.</p><p>Too few to test.</p>" in report.standalone()


def test_estimates_by_a_factor_have_their_units():
    levels = {"1": pd.DataFrame({"latency": [200, 210, 220]}), "2": pd.DataFrame({"latency": [250, 261, 269]})}
    report_levels(report := Report(""), "gap_size", levels, lambda own, _: own, {"latency": "ms", "gap_size": "deg"})
    (axes,) = figure_of(report).axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("gap size (deg)", "latency (ms)")
    assert "2 minus 1 = 50.0 ms (" in next(part["text"] for part in report.parts if part["kind"] == "finding")
