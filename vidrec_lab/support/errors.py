"""The errors that a user can mend. The command line prints them as one line."""


class InputError(ValueError):
    """A file, id or setting is wrong; the message names it and the cause."""


class Unsupported(InputError):
    """The collection lacks something that a method or experiment needs."""


class MediaError(InputError):
    """A media file cannot be read."""


class DataWarning(UserWarning):
    """Part of the data was left out or could not be used."""
