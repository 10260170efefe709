"""Opens every sound and video that a paradigm may play, so that none is found faulty in the middle of a session."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..language.expression import RESULT
from ..language.kinds import Mistake
from ..language.media import MEDIA_FILES, MediaFile, Playable, Programme, playables
from ..language.names import used_stimuli
from ..language.paradigm import Paradigm
from ..language.scope import Scope
from ..materials.media_files import MediaFiles
from ..materials.possible_files import fixed_name, is_drawn, matching_files, rare_stimuli

EARLIEST_MOMENT = 20.0  # ms; a moment before this that would also fit its file as seconds is surely in seconds


class Playlist:
    def __init__(self) -> None:
        self.media_files: list[MediaFile] = []
        self.is_heard = False
        """Whether any of them needs a speaker."""
        self._faults: set[str] = set()

    def add_trial(self, scope: Scope, find: Callable[[str], Path]) -> None:
        """The scope can play them afterwards."""
        scope[MEDIA_FILES], used = MediaFiles(find), set(used_stimuli(scope.phase.spec))
        for name, stimulus in playables(scope.paradigm.spec.stimuli).items():
            if name in used and all(each.rank < RESULT and each.is_sound for each in stimulus.prepared):
                with self._complaining(scope.paradigm, stimulus):
                    if stimulus.may_play(scope):
                        programme = stimulus.programme(scope, name)
                        self._add(programme.media_file, is_heard=bool(programme.track))
                        if (duration := programme.media_file.duration) >= scope.paradigm.spec.time_limit:
                            lasts = f"{programme.name} lasts {duration / 60_000:.1f} min"
                            raise Mistake(f"{lasts}, and the trial would fail before its end. Raise `time_limit`")
                        _check_moments(scope, name, stimulus, programme)

    def add_unmet(self, paradigm: Paradigm, find: Callable[[str], Path]) -> None:
        """A walk meets only some of the files whose names are drawn at random, and may meet none of a rare stimulus."""
        rare = [each for each in rare_stimuli(paradigm) if isinstance(each, Playable) and each.is_known_beforehand]
        drawn = [each for each in playables(paradigm.spec.stimuli).values() if is_drawn(paradigm, each.file)]
        self.is_heard |= any(not stimulus.has_picture for stimulus in rare)
        for stimulus in rare + drawn:
            fixed = fixed_name(paradigm, stimulus.file)
            for name in [fixed] if fixed else matching_files(paradigm, stimulus.file):
                with self._complaining(paradigm, stimulus):
                    footage = (media_file := MediaFiles(find).media_file(name, stimulus.has_picture)).footage
                    self._add(media_file, is_heard=not footage or (footage.has_sound and stimulus.volume.raw != 0))

    def _add(self, media_file: MediaFile, *, is_heard: bool) -> None:
        self.is_heard |= is_heard
        if all(media_file is not each for each in self.media_files):
            self.media_files.append(media_file)

    @contextmanager
    def _complaining(self, paradigm: Paradigm, stimulus: Playable) -> Iterator[None]:
        """Every faulty file is named, and not just the first at each line."""
        try:
            yield
        except Mistake as mistake:
            if (fault := str(mistake)) not in self._faults:
                self._faults.add(fault)
                paradigm.source.complain(mistake.trail or stimulus.file.trail, fault)


def _check_moments(scope: Scope, name: str, stimulus: Playable, programme: Programme) -> None:
    for moment, field in stimulus.moments.items():
        time = programme.moments.get(moment)
        if time is None and (state := _waiting_only_for(scope, f"{name}.{moment}")):
            raise Mistake(f"{programme.name} has no moment {moment}, so the state {state} could not end", field.trail)
        if time and time < min(EARLIEST_MOMENT, programme.media_file.duration / 1000):
            advice = "Are seconds given as ms? For those, head the column `(s)`. For the file's very start, write 0"
            raise Mistake(f"the moment {moment} is only {time:g} ms into {programme.name}. {advice}", field.trail)


def _waiting_only_for(scope: Scope, moment: str) -> str | None:
    """A state that every valid trial goes through, and that has no way out without this moment."""
    states = scope.phase.spec.trial
    for name, state in states.items():
        if all(exit.after and moment in exit.after.names and not exit.after.chooses for exit in state.until):
            return name
        if any(exit.then and not exit.fail for exit in state.until):
            break
    return None
