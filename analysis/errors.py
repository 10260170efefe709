"""The error that a user can mend."""


class DataError(ValueError):
    """A file, table or session cannot be used. The message names the cause and the place."""
