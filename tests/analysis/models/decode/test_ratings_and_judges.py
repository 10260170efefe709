import numpy as np
import pandas as pd
import pytest
from scipy import stats

from oculab.analysis.errors import DataError
from oculab.analysis.models.decode import agreement, image_subsets, judge_accuracy, viewing
from oculab.analysis.models.decode.judges import confusion_correlation, judge_confusion
from oculab.analysis.models.decode.ratings import agreement_table, task_correlations
from oculab.analysis.models.decode.study_report import write_report
from oculab.analysis.report import Report, TooLittleData


def tidy(values):
    """From an array of raters x images x tasks."""
    index = pd.MultiIndex.from_product(map(range, values.shape), names=["participant", "image", "task"])
    return pd.DataFrame({"rating": values.ravel(), "stand_in": 0.0}, index).reset_index()


def test_agreement_is_the_mean_pairwise_correlation():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4, 30, 2)) + rng.normal(size=(30, 2))
    expected = [np.corrcoef(values[..., task])[np.triu_indices(4, 1)].mean() for task in range(2)]
    assert agreement(tidy(values))["r"].tolist() == pytest.approx(expected)
    assert task_correlations(tidy(values)).loc[0, ["r", "p"]].tolist() == pytest.approx(
        stats.pearsonr(*values.mean(axis=0).T)
    )
    with pytest.raises(TooLittleData):
        agreement(tidy(values[:1]))


def test_two_raters_interval_is_about_fishers():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2, 200, 1)) + rng.normal(size=(200, 1))
    ends = agreement_table(tidy(values)).loc[0, ["low", "high"]].tolist()
    assert ends == pytest.approx(stats.pearsonr(*values[..., 0]).confidence_interval(), abs=0.03)


def test_images_split_by_question_marks_and_then_by_variance():
    values = np.array([0, 1.0])[:, None, None] * np.array([3, 1, 0, 5, 2, 4.0])[:, None] * np.ones(3)
    values[0, 2, 1] = np.nan
    subsets = image_subsets(tidy(values))
    assert [name[:4] for name in subsets["subset"]] == ["leas", "most", "uncl", "leas", "most", "leas"]
    assert subsets["variance"][0] == 3 * 4.5
    assert set(image_subsets(tidy(values[1:]))["subset"]) == {"too few raters"}


def judged(insight):
    rng = np.random.default_rng(0)
    rows = [
        (f"j{judge}", task, viewing.judge(rng, task, insight)) for judge in range(10) for task in 25 * viewing.TASKS
    ]
    table = pd.DataFrame(rows, columns=["participant", "task", "response"])
    return table.assign(viewing_time=10_000.0, simulated_path=True, viewer=viewing.NO_VIEWER)


@pytest.mark.parametrize("insight", [0, 0.4])
def test_judges_score_by_their_insight(insight):
    answers, report = judged(insight), Report("Judges")
    assert judge_accuracy(answers)["accuracy"].mean() == pytest.approx(0.25 + 0.75 * insight, abs=0.04)
    expected = pd.crosstab(answers["task"], answers["response"], normalize="index")
    assert judge_confusion(answers).to_numpy() == pytest.approx(expected.to_numpy())
    write_report({"judgements": answers}, report, None)
    assert (report.tables["judges_test"]["p"][0] < 0.01) == (insight > 0)


def test_confusions_are_matched_by_name():
    matrix = judge_confusion(judged(0.2))
    assert confusion_correlation(matrix, matrix.iloc[[2, 0, 1, 3], ::-1])[0] == pytest.approx(1)
    with pytest.raises(TooLittleData):
        confusion_correlation(matrix, matrix.iloc[:3, :3])


def test_joining_needs_a_viewing_study():
    with pytest.raises(DataError, match="neither"):
        write_report({"judgements": judged(0)}, Report(""), {"ratings": tidy(np.ones((2, 2, 2)))})
