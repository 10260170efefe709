"""The Host PC's camera set-up and calibration, shown in our window.

pylink calls back into this module from C. An exception that got out of a callback would crash Python, so
each is caught, ends the set-up, and is raised again once the library has returned.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Any

from ..display import Display
from ..errors import OperatorQuit
from ..scene import Scene
from ..tracker import Log
from .link import Link, failures_held
from .pictures import CameraImage, Pictures

QUIT_KEY, KEEP_KEY = "q", "k"
MENU = "Enter: camera image      C: calibrate      Esc: validate and go on      Q: end the run"
CAMERA_MENU = (
    "Left, Right: view      A: set thresholds      Up, Down: pupil      +, -: reflection\n"
    "Enter: back      C: calibrate      Q: end the run"
)

_KEY_CODES = {
    **{"return": 0x0D, "enter": 0x0D, "num_enter": 0x0D, "escape": 0x1B, "space": 0x20},
    **{"backspace": 0x08, "tab": 0x09, "pageup": 0x4900, "pagedown": 0x5100},
    **{"up": 0x4800, "down": 0x5000, "left": 0x4B00, "right": 0x4D00},
    **dict.fromkeys(("plus", "equal", "num_add"), ord("+")),
    **dict.fromkeys(("minus", "num_subtract"), ord("-")),
    **{f"f{number}": 0x3A00 + 0x100 * number for number in range(1, 11)},
}
_RESULT_BEEPS = {0: True, 2: True, -1: False, -2: False}


class Kept(Exception):
    """The operator keeps a calibration that failed its validation."""


def _guarded(callback: Callable[..., Any], fallback: Any = None) -> Callable[..., Any]:
    @wraps(callback)
    def call(screen: "SetupScreen", *arguments: Any) -> Any:
        try:
            if not screen.failures:
                return callback(screen, *arguments)
        except BaseException as error:
            screen.failures.append(error)
        with suppress(BaseException):
            screen.link.eyelink.exitCalibration()
        return fallback

    return call


def run_setup(link: Link, display: Display, backdrop: Scene, log: Log, notice: str, *, may_keep: bool) -> int:
    """Hand over to the Host PC until the operator leaves set-up, and count the results that it reported."""
    base = link.library.EyeLinkCustomDisplay
    screen = type("SetupScreen", (SetupScreen, base), {})(link, display, backdrop, log, notice, may_keep)
    base.__init__(screen)
    display.inputs()  # Keys pressed earlier were not meant for the tracker.
    # The graphics are open only for now: at other times the library must not take the participant's keys.
    with failures_held() as screen.failures, link.trying_to("run its set-up") as eyelink:
        link.library.openGraphicsEx(screen)
        try:
            eyelink.doTrackerSetup()
        except RuntimeError as error:
            if "Terminate key" in str(error):
                raise OperatorQuit from None
            if "Escape key" not in str(error):
                raise
        finally:
            link.library.closeGraphics()
            display.show_pointer(False)
    return screen.results


class SetupScreen:
    """The 17 callbacks of pylink's EyeLinkCustomDisplay, which becomes a base class once it is loaded."""

    draw_cross_hair: Callable[[], None]
    failures: list[BaseException]

    def __init__(self, link: Link, display: Display, backdrop: Scene, log: Log, notice: str, may_keep: bool) -> None:
        self.link, self._display, self._log = link, display, log
        self.results = 0
        self._pictures, self._camera = Pictures(display, backdrop), CameraImage()
        self._notice, self._may_keep, self._title = notice, may_keep, ""
        self._mouse, self._pressed = 0j, False

    @_guarded
    def setup_cal_display(self) -> None:
        self._show_menu()

    @_guarded
    def clear_cal_display(self) -> None:
        self._show_menu()

    @_guarded
    def exit_cal_display(self) -> None:
        self._pictures.show()

    @_guarded
    def erase_cal_target(self) -> None:
        self._pictures.show()

    @_guarded
    def record_abort_hide(self) -> None:
        self._pictures.show()

    @_guarded
    def draw_cal_target(self, x: float, y: float) -> None:
        self._may_keep = False  # What failed its validation is being replaced.
        self._pictures.show(*self._pictures.target(self._display.projection.from_tracker(x, y)))

    @_guarded
    def play_beep(self, beep: int) -> None:
        """There is no sound, but this is the one call that follows every result."""
        if beep in _RESULT_BEEPS:
            good, text = _RESULT_BEEPS[beep], self.link.eyelink.getCalibrationMessage()
            self._log("host_calibration", good=good, text=text)
            self.results += 1
            self._notice = "Done: press Enter, then Esc." if good else "That did not work: press C."
            self._show_menu()

    @_guarded
    def alert_printf(self, text: str) -> None:
        self._log("tracker_alert", text=text)
        self._notice = text
        self._show_menu()

    @_guarded
    def get_input_key(self) -> list[Any] | None:
        self.link.require_up()
        codes = []
        for event in self._display.inputs():
            if event.kind != "key":
                self._mouse = complex(event.x, event.y)
                self._pressed = self._pressed if event.kind == "move" else event.kind == "click"
            elif event.key == QUIT_KEY:  # It works without the Host PC, which Esc does not.
                raise OperatorQuit
            elif event.key == KEEP_KEY and self._may_keep:
                raise Kept
            elif event.key in _KEY_CODES or (len(event.key) == 1 and event.key.isascii()):
                codes.append(_KEY_CODES.get(event.key) or ord(event.key))
        return [self.link.library.KeyInput(code, 0) for code in codes] or None

    def _mouse_state(self) -> tuple[tuple[float, float], int]:
        return self._pictures.in_camera(self._mouse), int(self._pressed)

    def _begin_image(self, width: int, height: int) -> int:
        self._display.show_pointer(True)
        return 1

    get_mouse_state = _guarded(_mouse_state, fallback=((0, 0), 0))
    setup_image_display = _guarded(_begin_image, fallback=1)

    @_guarded
    def exit_image_display(self) -> None:
        self._display.show_pointer(False)
        self._show_menu()

    @_guarded
    def image_title(self, title: str) -> None:
        self._title = title

    @_guarded
    def set_image_palette(self, red: Sequence[int], green: Sequence[int], blue: Sequence[int]) -> None:
        self._camera.set_palette(red, green, blue)

    @_guarded
    def draw_image_line(self, width: int, line: int, lines: int, indices: Sequence[int]) -> None:
        if self._camera.add_line(width, line, lines, indices):
            self.draw_cross_hair()
            pictures = self._pictures
            title, keys = (pictures.text("notice", self._title, 0.72), pictures.text("keys", CAMERA_MENU, -0.75))
            pictures.show(pictures.camera(self._camera.image), title, keys)

    @_guarded
    def draw_line(self, x1: float, y1: float, x2: float, y2: float, colour: int) -> None:
        self._camera.line(x1, y1, x2, y2, colour)

    @_guarded
    def draw_lozenge(self, x: float, y: float, width: float, height: float, colour: int) -> None:
        self._camera.lozenge(x, y, width, height, colour)

    def _show_menu(self) -> None:
        keys = MENU + "\nK: keep this calibration all the same" * self._may_keep
        pictures = self._pictures
        pictures.show(pictures.text("notice", self._notice, 0.5), pictures.text("keys", keys, -0.75))
