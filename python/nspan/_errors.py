"""Exceptions and warnings."""


class Error(Exception):
    """Anything that nspan refuses or fails at."""


class UsageError(Error, ValueError):
    """The request makes no sense for any capture."""


class InputError(Error):
    """The capture cannot be read, or cannot answer the request."""


class NotDecodedError(InputError):
    """The capture may hold the data, in a form that nspan cannot read."""


class Note(UserWarning):
    """Something that the reader of an answer should know."""


class NotCapturedNote(Note):
    """The answer is empty because the capture lacks its data, and not because nothing happened."""
