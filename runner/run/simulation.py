"""Whole studies performed by the simulated observer, on a virtual clock."""

import secrets
from itertools import count, islice
from pathlib import Path

from ...analysis.pipeline.workers import Job, Progress, run_jobs
from ...analysis.study.ledger import read_ledger
from ...hardware.rig import Rig
from ..check.walk import walk_through
from ..language.paradigm import Paradigm, load_paradigm
from ..materials.checksums import file_checksums
from ..rigs import load_rig, screen_for, tracking
from .details import details_of, making_up
from .enrol import Setup, new_session, refuse_drift
from .start import Outcome, carry_on


def simulate(
    paradigm: Paradigm | str | Path,
    participants: int,
    study: str | Path,
    *,
    seed: int | None = None,
    max_trials: int | None = None,
    rig: Rig | str | Path | None = None,
    changed: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> list[Outcome]:
    """Let simulated participants do all their sessions, as fast as the computer can.

    Parameters
    ----------
    paradigm
        Loaded, or by a built-in name or a path.
    participants
        How many to add to the study.
    study
        The folder that holds the sessions.
    seed
        For all draws. By default a random one, which is stored.
    max_trials
        Stop each session at this many valid trials.
    rig
        Only its screen, and its tracker's eye, rate and pupil measure, are used.
    changed
        Allow another paradigm, screen or picture than the study's last simulated session had.
    jobs
        How many processes to use. By default, one for each core.
    scheduler
        The address of a Dask scheduler, to run on a cluster.
    progress
        Called with the number of sessions done, and their total.

    Returns
    -------
    For each session, what `run_session` returns.

    Examples
    --------
    >>> [outcome.valid for outcome in simulate("antisaccade", 1, "simulated", max_trials=2)]
    [2]
    """
    paradigm = paradigm if isinstance(paradigm, Paradigm) else load_paradigm(paradigm)
    sessions = enrol_observers(paradigm, participants, Path(study), seed, max_trials, rig, changed=changed)
    return run_jobs(perform, sessions, jobs, scheduler, progress)


def enrol_observers(
    paradigm: Paradigm,
    participants: int,
    study: Path,
    seed: int | None,
    max_trials: int | None,
    rig: Rig | str | Path | None = None,
    *,
    changed: bool = False,
) -> list[Job]:
    """Make their sessions, and give the arguments of `perform` for each."""
    study = study.resolve()
    stand_in = load_rig("headless")
    given = rig if isinstance(rig, Rig) else load_rig(rig) if rig else stand_in
    kept = {key: getattr(given.tracker, key) for key in ("eye", "rate", "pupil", "artificial_pupil")}
    tracker = stand_in.tracker.model_copy(update=kept)
    rig = tracking(stand_in.model_copy(update={"screen": given.screen, "tracker": tracker}), paradigm)
    screen = screen_for(paradigm, rig)
    setup = Setup(paradigm, rig, file_checksums(paradigm, walk_through(paradigm, screen).files))
    if not changed:
        refuse_drift(study, setup)
    seed = secrets.randbelow(10**9) if seed is None else seed
    taken = read_ledger(study)
    names = islice((name for number in count(1) if (name := f"sim{number:02}") not in taken), participants)
    # Sessions are made here in turn, so that slots do not depend on which worker is first.
    paths = [
        new_session(
            study, setup, screen, name, number, seed, details_of(paradigm, study, name, {}, making_up(name, seed))
        )
        for name in names
        for number in range(1, paradigm.spec.sessions + 1)
    ]
    return [(path, paradigm, rig, max_trials) for path in paths]


def perform(path: Path, paradigm: Paradigm, rig: Rig, max_trials: int | None) -> Outcome:
    """If a cluster's worker dies, the next one to get the job resumes the session."""
    return carry_on(path, paradigm, rig, screen_for(paradigm, rig), max_trials, virtual=True)
