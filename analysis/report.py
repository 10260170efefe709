"""One self-contained HTML report, with its tables as CSV and its figures as SVG and PDF beside it."""

import base64
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import jinja2
import pandas as pd

from .errors import DataError
from .pipeline.workers import Task, results_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .paper import Beside
    from .plotting import Drawn

PAGE = "report.html"
FIGURES, FORMATS = "figures", ("svg", "pdf")
PIXELS_AN_INCH = 132  # On the page, where 7 pt is to be read from further away.
MOST_ROWS_SHOWN, MOST_ROWS_UNFOLDED = 60, 12

Tone = Literal["", "good", "warning", "bad", "unknown"]

# Okabe and Ito's colours, which stay apart for colour-blind readers.
RED, BLUE, GREEN, ORANGE, PURPLE, SKY, GREY = (
    "#d55e00", "#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#666666",
)  # fmt: skip
COLOURS = [BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY]
# Lines that differ in these too can be told apart in grey print.
MARKERS, DASHES = "os^Dv", ("-", "--", ":", "-.")
_RAMPS = ("viridis", "plasma", "cividis")  # For more levels than there are colours left.


class TooLittleData(DataError):
    """A step cannot be done on these data. Inside `Report.step`, the message becomes a statement."""


@dataclass
class Report:
    """Grows section by section, and is then saved."""

    title: str
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    parts: list[dict[str, Any]] = field(default_factory=list)
    is_simulated: bool = False
    """Whether the data are no person's, which the page then says above its results."""
    beside_paper: list["Beside"] = field(default_factory=list)
    _colours: dict[str, dict[str, str]] = field(default_factory=dict)

    def section(self, heading: str) -> None:
        self.parts.append({"kind": "section", "text": heading})

    def text(self, paragraph: str, *, lead: str = "") -> None:
        """`lead` is a heading that runs into the paragraph."""
        self.parts.append({"kind": "text", "text": f"{lead} {paragraph}" if lead else paragraph, "lead": lead})

    def finding(self, sentence: str, *, is_caveat: bool = False) -> None:
        """A main result in words. The page opens with these, and then with the caveats."""
        self.parts.append({"kind": "finding", "text": sentence, "is_caveat": is_caveat})

    def notice(self, paragraph: str, tone: Tone = "warning", *, at_top: bool = False) -> None:
        """Something that the reader must not miss."""
        self.parts.insert(0 if at_top else len(self.parts), {"kind": "notice", "text": paragraph, "tone": tone})

    def verbatim(self, heading: str, text: str) -> None:
        """Text as it is, folded away under a heading."""
        self.parts.append({"kind": "verbatim", "heading": heading, "text": text})

    @contextmanager
    def step(self, heading: str, *, is_main: bool = False) -> Iterator[None]:
        """A section that says so, and lets the report go on, if its data do not suffice.

        For the main analysis, the page opens with that.
        """
        self.section(heading)
        try:
            yield
        except TooLittleData as reason:
            why = str(reason).rstrip(".")
            self.notice(f"Not done: {why}.")
            if is_main:
                self.finding(f"Nothing can be concluded under “{heading}”: {why}.")

    @contextmanager
    def first_section(self, heading: str) -> Iterator[None]:
        """A section that stands before those that are there already."""
        place = next((place for place, part in enumerate(self.parts) if part["kind"] == "section"), len(self.parts))
        self.parts, later = self.parts[:place], self.parts[place:]
        self.section(heading)
        yield
        self.parts += later

    def colours(self, factor: str, levels: Sequence[str]) -> dict[str, str]:
        """A colour for each level, which is the same in every figure that asks, and which no other factor has."""
        own = self._colours.setdefault(factor, {})
        taken = {colour for each in self._colours.values() for colour in each.values()}
        new, free = [level for level in levels if level not in own], [each for each in COLOURS if each not in taken]
        if len(new) > len(free):
            from .plotting import ramp

            free = ramp(len(new), _RAMPS[list(self._colours).index(factor) % len(_RAMPS)])
        own.update(zip(new, free))
        return {level: own[level] for level in levels}

    def data(self, name: str, table: pd.DataFrame) -> None:
        """Write `name`.csv without showing it."""
        self.tables[name] = table

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        part: pd.DataFrame | None = None,
        *,
        tones: Sequence[Tone] = (),
        links: Sequence[str] = (),
        is_open: bool = False,
    ) -> None:
        """Write `name`.csv, and show its first rows, or those of a `part` of it.

        With `tones`, each row is coloured, and all are shown. With `links`, each row's first cell leads to a page.
        A long table without either is folded away, unless it `is_open`.
        """
        self.data(name, table)
        shown = (table if part is None else part).head(len(tones) or MOST_ROWS_SHOWN)
        empty = [key for key, cells in shown.items() if len(cells) and (cells.isna() | cells.isin([""])).all()]
        shown = shown.drop(columns=empty)
        whole = [key for key, cells in shown.select_dtypes(float).items() if (cells.dropna() % 1 == 0).all()]
        rows = [
            [_cell(str(key), value, key in whole) for key, value in row.items()] for row in shown.to_dict("records")
        ]
        self.parts.append(
            {
                "kind": "table",
                "name": name,
                "text": caption,
                "columns": [(str(key), pd.api.types.is_any_real_numeric_dtype(table[key])) for key in shown],
                "rows": rows,
                "tones": list(tones),
                "links": list(links),
                "hidden": len(table) - len(shown),
                "is_folded": len(shown) > MOST_ROWS_UNFOLDED and not (tones or links or is_open),
            }
        )

    @contextmanager
    def figure(self, caption: str, width: float = 9, height: float = 3.2) -> Iterator["Figure"]:
        """A Matplotlib figure to draw on, which joins the report at the end of the block.

        Its size is that on the page, in inches. Its files have the same proportions, at the nearest column width.
        """
        from .plotting import drawn, styled_figure  # A worker that only measures does not wait for Matplotlib.

        with styled_figure(width, height) as figure:
            yield figure
        pixels = round(PIXELS_AN_INCH * figure.get_figwidth())
        self.parts.append({"kind": "figure", "text": caption, "drawing": Task(drawn, figure), "width": pixels})

    def include(self, parts: Mapping[str, "Report"], factor: str) -> None:
        """Add the reports on each level of a factor. Their tables are stacked, as `NAME_by_FACTOR`."""
        for level, part in parts.items():
            self.section(f"{factor} = {level}")
            for piece in sorted(part.parts, key=lambda piece: piece["kind"] != "finding"):
                if piece["kind"] == "section":
                    piece = piece | {"text": f"{factor} = {level}: {piece['text']}", "is_inner": True}
                elif piece["kind"] == "finding":  # The page opens with those of the whole study.
                    piece = piece | {"kind": "text"}
                elif piece["kind"] == "table":
                    piece = piece | {"name": f"{piece['name']}_by_{factor}"}
                self.parts.append(piece)
        for name in dict.fromkeys(name for part in parts.values() for name in part.tables):
            tables = {level: part.tables[name] for level, part in parts.items() if name in part.tables}
            stacked = pd.concat(tables, names=[factor]).drop(columns=factor, errors="ignore")
            self.data(f"{name}_by_{factor}", stacked.reset_index(factor).reset_index(drop=True))

    def standalone(self) -> str:
        """The page, with no links to files beside it."""
        return self._page(self._figures(), is_linked=False)

    def save(self, folder: str | Path, name: str = PAGE) -> Path:
        """Write the page, the tables and the figures, and return the page's path."""
        folder, stems = Path(folder), self._figure_stems()
        (folder / FIGURES if stems else folder).mkdir(parents=True, exist_ok=True)
        _remove_stale(folder / f".{name}.tables", list(self.tables), folder, ["csv"])
        _remove_stale(folder / f".{name}.figures", [Path(stem).name for stem in stems], folder / FIGURES, FORMATS)
        for table_name, table in self.tables.items():
            write_csv(table, folder / f"{table_name}.csv")
        figures = self._figures()  # Helpers have gone on drawing meanwhile.
        for stem, (svg, pdf) in figures.items():
            (folder / f"{stem}.svg").write_bytes(svg)
            (folder / f"{stem}.pdf").write_bytes(pdf)
        (folder / name).write_text(self._page(figures, is_linked=True), encoding="utf-8")
        return folder / name

    @property
    def files(self) -> list[str]:
        """Those that `save` writes beside the page."""
        figures = (f"{stem}.{ending}" for stem in self._figure_stems() for ending in FORMATS)
        return [*(f"{name}.csv" for name in self.tables), *figures]

    def _figure_stems(self) -> list[str]:
        """Each is named after its section, so that a manuscript can refer to it."""
        stems, section, used = [], "figure", Counter[str]()
        for part in self.parts:
            if part["kind"] == "section":
                section = "-".join(re.findall(r"[a-z0-9]+", part["text"].lower()))[:60].rstrip("-") or "figure"
            elif part["kind"] == "figure":
                used[section] += 1
                stems.append(f"{FIGURES}/{section}_{used[section]}")
        return stems

    def _figures(self) -> dict[str, "Drawn"]:
        drawings = [part["drawing"] for part in self.parts if part["kind"] == "figure"]
        return dict(zip(self._figure_stems(), results_of(drawings)))

    def _page(self, figures: Mapping[str, "Drawn"], *, is_linked: bool) -> str:
        pictures = ({"stem": stem, "svg": base64.b64encode(each.svg).decode()} for stem, each in figures.items())
        parts = [part | next(pictures) if part["kind"] == "figure" else part for part in self.parts]
        about = {"title": self.title, "is_simulated": self.is_simulated, "is_linked": is_linked}
        return render("report.html", parts=parts, tables=sorted(self.tables), **about)


def _remove_stale(listing: Path, stems: list[str], folder: Path, endings: Sequence[str]) -> None:
    """A file of an earlier analysis that this one does not write would pass for one of its results."""
    for stale in set(listing.read_text("utf-8").splitlines() if listing.exists() else ()) - set(stems):
        for ending in endings:
            (folder / f"{Path(stale).name}.{ending}").unlink(missing_ok=True)
    listing.write_text("\n".join(stems), "utf-8")


def render(template: str, **values: Any) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    return jinja2.Environment(loader=loader, autoescape=True).get_template(template).render(**values)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table in which no user's text can run as a spreadsheet formula."""
    texts = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    safe = table.copy(deep=False)
    for name in texts:
        cells = table[name]
        if cells.dtype != "str" or any(defused(text) != text for text in cells.dropna().unique()):
            safe[name] = cells.map(defused)
    safe.rename(columns=defused).to_csv(path, index=False, encoding="utf-8")


def defused(value: Any) -> Any:
    is_formula = isinstance(value, str) and re.match(r"[=@\t\r]|[+-](?![\d.]*$)", value)
    return f"'{value}" if is_formula else value


def _cell(column: str, value: Any, is_whole: bool) -> str:
    if value is None or value is pd.NA or value != value:
        return "\N{EN DASH}"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if column == "p" or column.startswith("p_"):
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    if column == "r_hat":
        return f"{value:.3f}"
    return f"{value:.0f}" if is_whole or abs(value) >= 99.95 or value == 0 else f"{value:#.3g}"
