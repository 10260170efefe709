"""Shows a run's progress on the terminal, between trials."""

from collections.abc import Mapping
from typing import Any

from ..analysis.workers import Progress
from .schedule import Schedule
from .watcher import Watcher


class TerminalProgress(Watcher):
    def __init__(self, progress: Progress, max_trials: int | None) -> None:
        self._progress, self._max_trials = progress, max_trials

    def after_trial(self, row: Mapping[str, Any], schedule: Schedule) -> None:
        planned = sum(len(block.trials) for block in schedule.plan if not block.values["practice"])
        self._progress(schedule.valid, min(planned, self._max_trials or planned))
