"""Drafts a study's methods section from what was recorded. What was not recorded is shown as a gap."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pkgutil import resolve_name

import pandas as pd

from ..models import Tables
from ..models.contract import Model
from ..report import Report
from ..sessions.reader import Session
from ..sessions.types import Meta
from ..study.exclusions import Exclusions
from ..words import count, listed, spaced
from .apparatus import stand_in
from .checklist import Checklist
from .processing import counts, processing, statistics
from .sentences import GAP, Paragraph, gap, join, span, without_gaps

_WRITER = "oculab.runner.describing.prose:account_of"  # Only the language can read a paradigm.
DEPARTURES = "Departures from the paper"
_OF_AN_IMPORT = {
    "Task": "what participants did",
    "Design": "the conditions, the number of trials and their order",
    "Stimuli": "the stimuli",
    "Instructions": "the instructions",
    "Procedure": "the course of a trial",
    "Online criteria": "how gaze was judged during a trial",
}
_HEADINGS = ["Participants", "Apparatus", "Calibration", *_OF_AN_IMPORT, "Timing", "Data quality", "Processing"]
_HEADINGS += ["Trials and exclusions", "Statistical analysis", DEPARTURES]


def add_methods(
    report: Report,
    recorded: list[Session],
    account: list[Paragraph],
    tables: Tables,
    model: Model,
    fates: pd.DataFrame,
    exclusions: Exclusions,
    left_out: Sequence[str] = (),
) -> str:
    """`account` is from `paradigm_account`, and `fates` from `accounting`. `tables` joins each session's
    `methods_tables`, in the order of `recorded`.

    `left_out` has a reason, such as "as unusable", for each session that is not among them.
    Gives what is known of how the paradigm departs from its paper.
    """
    sessions, metas = tables["methods_sessions"], [session.meta for session in recorded]
    checklist = Checklist(metas, sessions)
    items = checklist.items(processing(model, bool(sessions["samples"].sum())))
    factor = float(sessions["deadline_factor"].max())

    def said(*codes: str) -> str:
        return join(*(items[code].text for code in codes))

    paragraphs = [
        ("Participants", join(*_participants(metas, sessions, left_out))),
        ("Apparatus", said("C1", "A8", "A5", "A1", "A3", "A4", "A6", "A7", "A2")),
        ("Calibration", said("A9")),
        *account,
        ("Online criteria", f"In pilot sessions every deadline was {factor:g} times as long." * (factor > 1)),
        ("Timing", join(checklist.refreshes(), _durations(tables["methods_states"], metas[-1]), said("B1"))),
        ("Data quality", said("A10", "A12")),
        ("Processing", said("A11")),
        ("Trials and exclusions", counts(fates, exclusions)),
        ("Statistical analysis", statistics(model, report.tables)),
        (DEPARTURES, model.departures()),
    ]
    report.section("Methods")
    if sources := sorted(set(map(stand_in, metas)) - {""}):
        report.notice(
            f"These data came from {listed(sources)}. This draft describes a rehearsal: none of its figures "
            "is a measurement of a person or a tracker."
        )
    gaps = sum(text.count(GAP) for _, text in paragraphs)
    report.notice(f"A draft from what was recorded. It has {count(gaps, 'gap')} for you to fill, marked GAP.")
    for heading in _HEADINGS:
        for number, text in enumerate(text for own, text in paragraphs if own == heading and text):
            report.text(text, lead="" if number else f"{heading}.")
    report.section("Reporting checklist")
    rows = [(code, item.topic, item.status, item.text) for code, item in items.items()]
    report.table(
        "methods_checklist",
        pd.DataFrame(rows, columns=["item", "topic", "status", "report"]),
        "The minimal reporting guideline of Dunn et al. (2023 edition, doi:10.3758/s13428-023-02187-1)"
        + ", for data that are not a person's" * bool(sources),
    )
    report.data("methods_sessions", sessions)
    return without_gaps(join(*(text for heading, text in account if heading == DEPARTURES)))


def _participants(metas: list[Meta], sessions: pd.DataFrame, left_out: Sequence[str]) -> Iterator[str]:
    real = not any(map(stand_in, metas))
    stand_ins = sorted({meta["source"] for meta in metas if stand_in(meta)})
    noun = join(listed(stand_ins, "or"), "participant")
    yield f"The data are {count(len(sessions), 'session')} of {count(sessions['participant'].nunique(), noun)}."
    for chosen, what in (
        (~sessions["finished"], "Not finished"),
        (sessions["runs"] > 1, "Broken off and resumed"),
        (sessions["source"] == "no-tracker", "Run without an eye tracker"),
        (sessions["source"] == "imported", "Recorded by another program and imported"),
    ):
        if chosen.any():
            yield f"{what}: {count(chosen.sum(), 'session')}."
    for why, number in Counter(left_out).items():
        yield f"Left out {why}: {count(number, 'further session')}."
    if real:
        yield gap("age, sex, vision, recruitment, consent and ethical approval, which Oculab does not record")


def paradigm_account(recorded: list[Session]) -> list[Paragraph]:
    """What ran, in words. The paradigm that an import is mapped to is not what ran, so it is not described."""
    ours = [session for session in recorded if "recording" not in session.meta and session.description.phases]
    account = resolve_name(_WRITER)(ours) if ours else []
    if len(ours) < len(recorded):
        account += [Paragraph(topic, gap(f"{what} in the imported sessions")) for topic, what in _OF_AN_IMPORT.items()]
    return account


def _durations(states: pd.DataFrame, meta: Meta) -> str:
    own = (meta.get("paradigm", {}).get("describe") or {}).get("states") or {}
    called = {state: noun for state, noun in own.items() if "{" not in noun}
    rules = {"visits": "sum", "total": "sum", "shortest": "min", "longest": "max"}
    table, several = states.groupby(["phase", "state"], sort=False).agg(rules), states["phase"].nunique() > 1
    parts = [
        f"the {called.get(state) or f'“{spaced(state)}” period'}{f' in {spaced(phase)}' * several} lasted "
        f"{total / visits:.1f} ms{_extremes(shortest, longest)}"
        for phase, state, visits, total, shortest, longest in table.reset_index().itertuples(index=False)
    ]
    return f"On the screen, in valid trials and on average, {listed(parts)}." if parts else ""


def _extremes(shortest: float, longest: float) -> str:
    extremes = span([shortest, longest], ".1f")
    return f" (range {extremes})" * (" to " in extremes)
