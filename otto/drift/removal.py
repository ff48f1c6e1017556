"""What history says of a thing that is gone."""

from typing import NamedTuple

from otto.drift.log import Change


class NewName(NamedTuple):
    """It `is_sure` if git has recorded that the files moved there. Any other is only probable."""

    text: str
    is_sure: bool = False


NO_NAME = NewName("")


class Removal(NamedTuple):
    """The step that removed a thing, what to call it now, and the files that it was in.

    `is_own` is false for a name that the code only used, such as a library's.
    `is_one_file` is true if the thing was a file, and not a folder, a pattern or a name.
    """

    step: int
    new_name: NewName
    paths: list[str]
    is_own: bool = True
    is_one_file: bool = False


def of_last_step(changes: list[Change]) -> list[Change]:
    """Those of some changes that the newest of their steps made."""
    step = min((change.step for change in changes), default=0)
    return [change for change in changes if change.step == step]
