"""The errors that an operator can mend."""


class HardwareError(RuntimeError):
    """A rig or device cannot be used. The message says what to do."""


class LinkLost(HardwareError):
    """The tracker has stopped answering."""


class OperatorQuit(Exception):
    """The operator ended the run."""


class OperatorRequest(Exception):
    """The operator broke off a drift check with a key that the runner must serve."""

    def __init__(self, key: str) -> None:
        self.key = key
