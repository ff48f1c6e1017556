"""What history says of a thing that is gone."""

from typing import NamedTuple

from otto.drift.log import Change


class NewName(NamedTuple):
    text: str
    is_sure: bool


NO_NAME = NewName("", is_sure=False)


class Removal(NamedTuple):
    """The step that removed a thing, what to call it now, and the files that it was in.

    `is_own` is false for a name that the code only used, such as a library's.
    """

    step: int
    new_name: NewName
    paths: list[str]
    is_own: bool = True


def of_last_step(changes: list[Change]) -> list[Change]:
    """Those of some changes that the newest of their steps made."""
    step = min((change.step for change in changes), default=0)
    return [change for change in changes if change.step == step]
