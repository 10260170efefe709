"""The Host PC's abort menu, which the operator opens during a recording.

The library blocks for as long as it is open, so it gets our graphics, whose callbacks keep the window alive.
"""

from itertools import cycle
from typing import Any

from ...display import keys
from ...errors import OperatorQuit
from ..base import HaltChoice, Log
from .link import IN_SETUP, Link
from .pictures import Pictures
from .setup_screen import SetupScreen, handed_over

SKIP, ABORT = 2, 3
TERMINATE_KEY = 0x7FFF
NOTICE = "Stopped at the eye tracker."
CHOICES = "On the Host PC: Repeat Trial, Skip Trial or Abort      Esc: end the run"
SETUP_CHOICES = "Enter: camera image      C: calibrate      Esc: back      Q: end the run"


def await_choice(link: Link, pictures: Pictures, log: Log) -> HaltChoice:
    """Wait for the operator's choice. Raises OperatorQuit for Abort."""
    log("host_menu", choice=None)
    with handed_over(AbortScreen, link, pictures, log, NOTICE) as screen:
        code = link.eyelink.isRecording()
    link.require_up()  # A lost link gives the code of Abort.
    log("host_menu", choice={SKIP: "skip", ABORT: "abort"}.get(code, "repeat"))
    link.go_offline()
    if code == ABORT:
        raise OperatorQuit
    return HaltChoice(skip=code == SKIP, calibrated=screen.results > 0)


class AbortScreen(SetupScreen):
    """The participant may still be pressing keys, so only Esc counts, until the operator goes into set-up."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # The library empties its keys in a loop, which a key that never stopped would not let end.
        self._terminations = cycle([[self.link.library.KeyInput(TERMINATE_KEY, 0)], None])
        self._in_setup = False

    def _key_after_failure(self) -> list[Any] | None:
        """Nothing else gets the library out of this menu."""
        return next(self._terminations)

    def _keep_current(self) -> None:
        """No callback tells that the operator has gone into set-up, or come back from it."""
        super()._keep_current()
        was_in_setup, self._in_setup = self._in_setup, bool(self.link.eyelink.getCurrentMode() & IN_SETUP)
        if self._in_setup != was_in_setup and not self._target:
            self._notice = "Eye tracker set-up" if self._in_setup else NOTICE
            self._show_menu()

    def _take(self, key: str) -> None:
        if self._in_setup:
            super()._take(key)
        elif key == keys.QUIT:
            raise OperatorQuit

    def _menu(self) -> str:
        return SETUP_CHOICES if self._in_setup else CHOICES
