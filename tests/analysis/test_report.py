"""A report's page, and the files beside it."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgba_array

from oculab.analysis.report import Report

pytestmark = pytest.mark.figures


def with_figures(*widths, section="Size & time"):
    report = Report("A study")
    report.section(section)
    for width in widths:
        with report.figure("A caption", width) as figure:
            figure.add_subplot(xlabel="Latency in $ms$").scatter(*np.random.default_rng(1).random((2, 3000)))
    return report


def test_each_figure_is_an_svg_and_a_pdf_at_a_column_width_with_text_as_text(tmp_path):
    page = with_figures(4, 10).save(tmp_path).read_text(encoding="utf-8")
    for number, millimetres in ((1, 85), (2, 180)):
        stem = f"figures/size-time_{number}"
        assert f'href="{stem}.svg"' in page and f'href="{stem}.pdf"' in page
        svg, pdf = ElementTree.parse(tmp_path / f"{stem}.svg").getroot(), (tmp_path / f"{stem}.pdf").read_bytes()
        assert float(svg.get("width").removesuffix("pt")) == pytest.approx(millimetres / 25.4 * 72, abs=0.01)
        assert float(re.search(rb"/MediaBox ?\[ ?0 0 ([\d.]+)", pdf)[1]) == pytest.approx(
            millimetres / 25.4 * 72, abs=0.01
        )
        assert "Latency in $ms$" in [each.text for each in svg.findall(".//{*}text")]
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf
        assert len(svg.findall(".//{*}use")) < 100  # The points are a picture.


def test_many_levels_get_colours_that_differ_and_stand_out_from_white():
    report = Report("")
    for factor in "abc":
        colours = list(report.colours(factor, [str(level) for level in range(12)]).values())
        luminance = to_rgba_array(colours)[:, :3] ** 2.2 @ [0.2126, 0.7152, 0.0722]
        assert len(set(colours)) == 12 and (1.05 / (luminance + 0.05)).min() > 2


def test_figures_of_an_earlier_analysis_go_and_a_users_own_stay(tmp_path):
    with_figures(4, section="Old").save(tmp_path)
    (tmp_path / "figures" / "mine.svg").write_text("")
    Report("No figures").save(tmp_path)
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["mine.svg"]


def test_the_page_opens_with_its_findings_and_folds_long_tables():
    report = Report("A study")
    report.notice("A notice.")
    report.section("Results")
    report.table("short", pd.DataFrame({"a": range(12)}), "Short")
    report.table("long", pd.DataFrame({"a": range(13)}), "Long")
    report.finding("The finding.")
    page = report.standalone()
    assert page.index("The finding.") < page.index("A notice.") < page.index("<nav>")
    assert page.count("<details>") == 1 and page.index("<details>") > page.index("Long")


def test_truths_are_yes_or_no_on_the_page_and_stay_as_they_are_in_the_file(tmp_path):
    truths = {"plain": [True, False], "mixed": [np.False_, None], "nullable": pd.array([None, True], "boolean")}
    (report := Report("A study")).table("truths", pd.DataFrame(truths | {"typed": ["True", "False"]}), "Truths")
    cells = re.findall(r"<td[^>]*>(.*?)</td>", report.save(tmp_path).read_text(encoding="utf-8"))
    assert cells == ["yes", "no", "\N{EN DASH}", "True", "no", "\N{EN DASH}", "yes", "False"]
    assert (tmp_path / "truths.csv").read_text().splitlines()[1:] == ["True,False,,True", "False,,True,False"]
