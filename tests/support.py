"""Shared by the tests: the command line, and screenshots of a paradigm's states in a real window."""

import io
import json
import multiprocessing
import os
import subprocess
import sys
from contextlib import nullcontext
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from PIL import Image

OCULAB = [sys.executable, "-m", "oculab.runner"]

LIBRARIES = ["matplotlib.figure", "numba", "pandas", "scipy.stats", "pyarrow.parquet", "pydantic.main", "scipy.signal"]
LIBRARIES += ["jinja2", "loky", "matplotlib.backends.backend_svg", "rich.progress", "typer", "typst", "yaml"]


def blank_figures():
    """Reports get empty files for their figures, also in commands. Rendering is most of a small analysis."""
    return patch("oculab.analysis.plotting.drawn", _blank)


def _blank(figure):
    from oculab.analysis.plotting import Drawn

    return Drawn(b"", b"")


def oculab(*arguments, succeeds=True, **options):
    """Run the command as a user would, and return all that it printed."""
    arguments = [*map(str, arguments)]
    if sys.platform == "linux" and "env" not in options:
        from oculab.analysis import plotting

        call = partial(_command, arguments, options.get("cwd", Path.cwd()), plotting.drawn is _blank)
        status, output = _in_a_fork(call, os.environ)
    else:
        done = subprocess.run([*OCULAB, *arguments], capture_output=True, text=True, **options)
        status, output = done.returncode, done.stdout + done.stderr
    assert "Traceback" not in output, output
    assert (status == 0) == succeeds, output
    return output


def _command(arguments, folder, is_blank):
    os.chdir(folder)
    from oculab.runner.cli import main

    sys.argv[1:] = arguments
    with blank_figures() if is_blank else nullcontext():
        main()


def _in_a_fork(call, environment):
    """A new process, in which only other people's libraries are loaded already. That saves seconds a call."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES)
    with TemporaryDirectory() as scratch:
        files = Path(scratch, "out"), Path(scratch, "err")
        process = context.Process(target=_redirected, args=(call, dict(environment), files))
        process.start()
        try:
            process.join()
        finally:
            process.kill()
        return process.exitcode, "".join(file.read_text() for file in files)


def _redirected(call, environment, files):
    os.environ.update(environment)
    for number, file in enumerate(files, start=1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT), number)
    call()


class Shot:
    """The window's pixels at one refresh. Degrees come from the screen's size by plain trigonometry."""

    def __init__(self, image, time, screen):
        self._image, self.time = image, time
        columns, rows = image.size
        across = (np.arange(columns) + 0.5 - columns / 2) * screen["width"] / columns
        up = (rows / 2 - np.arange(rows) - 0.5) * screen["height"] / rows
        angles = (np.degrees(np.arctan(cm / screen["distance"])) for cm in (across, up))
        self.x, self.y = np.meshgrid(*angles, copy=False)

    @cached_property
    def pixels(self):
        return np.asarray(self._image.convert("RGB")).astype(int)

    @cached_property
    def ink(self):
        red, green, blue = np.moveaxis(np.abs(self.pixels - self.pixels[0, 0]) > 12, 2, 0)
        return red | green | blue

    def box(self, mask=None):
        """The centre (x + iy), width and height, in degrees, of the pixels in `mask`, or of all that is drawn."""
        mask = self.ink if mask is None else mask
        x, y = self.x[mask], self.y[mask]
        return complex(x.max() + x.min(), y.max() + y.min()) / 2, np.ptp(x), np.ptp(y)

    def near(self, point, radius):
        return self.ink & (np.abs(self.x + 1j * self.y - point) < radius)


def screenshots(env, paradigm, folder, overrides=None, trials=1, refreshes=1):
    """Let the simulated observer run trials in a real window, on a virtual clock so that load does not matter.

    Returns the session, and `shots[attempt][state]`: a Shot of each of the state's first `refreshes` refreshes.
    Practice is run but not pictured.
    """
    from oculab.analysis import load_study

    call = partial(_take_screenshots, str(paradigm), str(folder), overrides or {}, trials, refreshes)
    status, output = _in_a_fork(call, env)
    assert status == 0, output
    session, shots = load_study(Path(folder) / "study").sessions[0], {}
    for attempt, state, time, path in json.loads((Path(folder) / "shots.json").read_text()):
        image = Image.open(io.BytesIO(Path(path).read_bytes()))  # It is decoded only if the test looks at it.
        shots.setdefault(attempt, {}).setdefault(state, []).append(Shot(image, time, session.meta["screen"]))
    return session, shots


def _take_screenshots(paradigm, folder, overrides, trials, refreshes):
    from oculab.hardware.clock import Clock
    from oculab.hardware.display.window import Window
    from oculab.runner.hooks.base import Watcher
    from oculab.runner.language.paradigm import load_paradigm
    from oculab.runner.rigs import load_rig, screen_for
    from oculab.runner.run.start import run_session

    paradigm, rig, taken = load_paradigm(paradigm, overrides), load_rig("headless"), []
    window = Window(screen_for(paradigm, rig), Clock())

    class Camera(Watcher):
        last = None

        def before_trial(self, trial, schedule):
            self.attempt = schedule.attempts + 1

        def refreshed(self, trial, time, new_state):
            self.count = 1 if new_state else self.count + 1
            if self.count <= refreshes and not trial.scope["practice"]:
                window.draw(self.last or trial.scene())
                window.redraw(trial.scene())  # As after a saccade. It must leave no trace of the scene before.
                redrawn, self.last = window.psychopy._getFrame(buffer="back"), trial.scene()
                window.draw(trial.scene())
                picture = window.psychopy._getFrame(buffer="back")
                assert picture == redrawn
                path = Path(folder) / f"{self.attempt}-{len(taken)}-{trial.visit.name}.png"
                picture.save(path, compress_level=1)
                window.swap()
                taken.append([self.attempt, trial.visit.name, time, str(path)])

    Path(folder).mkdir(parents=True, exist_ok=True)
    run_session(
        paradigm, rig, "p1", Path(folder) / "study", seed=1, max_trials=trials, watchers=[Camera()], virtual=True
    )
    (Path(folder) / "shots.json").write_text(json.dumps(taken))
