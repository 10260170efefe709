"""`oculab demo`."""

from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from ...analysis.pipeline.preparing import for_figures, for_sessions
from ...analysis.pipeline.workers import run_jobs, shared_work
from ...hardware.errors import HardwareError
from ..catalogue import demo_paradigm
from .analysing import analyse
from .options import paradigm_from
from .running import run_and_tell

PARTICIPANTS, LIVE_TRIALS, TRIALS = 3, 2, 85


def demo(out: Annotated[Path, Option(metavar="DIR", help="The folder to write to.")] = Path("oculab-demo")) -> None:
    """Play two trials, simulate a small study and analyse it. It needs no hardware."""
    # A second demo goes beside the first, since sessions are never overwritten.
    suffix = next(end for n in count(1) if not any(out.glob(f"*-sessions{(end := f'-{n}' * (n > 1))}")))
    study = out / f"simulated-sessions{suffix}"
    with shared_work(None, _prepare):
        from ..run.simulation import enrol_observers, perform

        sessions = enrol_observers(paradigm_from(demo_paradigm(), []), PARTICIPANTS, study, seed=1, max_trials=TRIALS)
        echo(f"{PARTICIPANTS} participants are being simulated in {study}.")
        run_jobs(perform, sessions, meanwhile=lambda: _play(out / f"live-sessions{suffix}"))
        analyse(study, out)


def _play(study: Path) -> None:
    from ..rigs import load_rig
    from ..run.devices import has_desktop

    if not has_desktop():
        echo("There is no display, so the demo goes on without a window.")
        return
    echo("A simulated observer plays two trials in a window.")
    try:
        paradigm = paradigm_from(demo_paradigm(), ["practice_trials=0"])
        run_and_tell(paradigm, load_rig("simulated"), "demo", study, seed=1, max_trials=LIVE_TRIALS, quiet=True)
    except HardwareError as error:
        echo(f"The demo goes on without a window. {error}")


def _prepare() -> None:
    """The first analysis after installing has to compile its code. A helper does that while the window is open."""
    from ...analysis.models import make_model

    make_model(paradigm_from(demo_paradigm(), []).spec.analysis.model_dump()).load_summary()
    for_sessions()
    for_figures()
