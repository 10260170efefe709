"""Saves what a check of a rig found: a page to read, and JSON to compare."""

import json
from datetime import datetime
from itertools import count
from pathlib import Path

import pandas as pd

from ...analysis.report import GREY, Report
from ..enrol import versions
from .inspection import Finding, Inspection


def save_protocol(inspection: Inspection, findings: list[Finding], parent: Path) -> Path:
    """Each check gets a folder of its own, so a rig's history stays. Returns the page."""
    now, rig, measures, used = datetime.now().astimezone(), inspection.rig, inspection.measures, versions()
    stem = f"check-{now:%Y-%m-%d}"
    folder = next(path for number in count(1) if not (path := parent / f"{stem}-{number}").exists())
    report = Report(f"Check of the rig {rig.name}")
    report.text(f"{now:%Y-%m-%d %H:%M}; {', '.join(f'{name} {version}' for name, version in used.items())}.")
    if failed := [finding.check for finding in findings if finding.verdict == "failed"]:
        report.notice(f"This rig is not ready. Failed: {', '.join(failed)}.")
    report.table("findings", pd.DataFrame(findings), "What was found")
    if "intervals" in measures:
        with report.figure("The time from each swap to the next, and the rig's refresh (dashed).") as figure:
            axes = figure.add_subplot(xlabel="Swap", ylabel="Interval (ms)")
            axes.plot(measures["intervals"], ".", markersize=3)
            axes.axhline(1000 / inspection.screen.refresh, color=GREY, linestyle="--", linewidth=1)
    if misses := measures.get("misses_by_margin"):
        table = pd.DataFrame({"margin": misses.keys(), "missed": misses.values()})
        caption = f"Refreshes missed by {measures['swaps_a_margin']} swaps at each margin, in ms"
        report.table("latch", table, caption)
    page = report.save(folder)
    protocol = {
        "date": now.isoformat(timespec="seconds"),
        "versions": used,
        "rig": rig.model_dump(mode="json"),
        "findings": [finding._asdict() for finding in findings],
        "measures": measures,
    }
    (folder / "protocol.json").write_text(json.dumps(protocol, indent=1), encoding="utf-8")
    return page
