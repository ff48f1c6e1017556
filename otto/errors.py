"""The one exception that Otto raises on purpose, and the type of a progress callback."""

from __future__ import annotations

from collections.abc import Callable

# A progress callback. It is called with the job's name, the steps done, and their total.
Progress = Callable[[str, int, int], None]


class OttoError(Exception):
    """Otto could not run, or refused to. Bad content is a finding instead."""

    def __init__(self, message: str, cure: str) -> None:
        super().__init__(message, cure)
        self.message = message
        self.cure = cure

    def __str__(self) -> str:
        return f"{self.message}; {self.cure}"


class NotWritten(OttoError):
    """A write was refused for `cause`, before any file changed."""

    def __init__(self, cause: str, cure: str) -> None:
        super().__init__(f"nothing was written, as {cause}", cure)
        self.args = (cause, cure)  # what `pickle` and `copy` call the class with
        self.cause = cause


def reason(error: Exception) -> str:
    """The cause of a failure, without the error number or the path."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror[0].lower() + error.strerror[1:]
    return str(error)
