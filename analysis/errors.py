"""The error that a user can mend."""


class DataError(ValueError):
    """A file, table or session cannot be used. The message names the cause and the place."""


class NothingToTest(DataError):
    """A design has no comparison whose power could be simulated."""
