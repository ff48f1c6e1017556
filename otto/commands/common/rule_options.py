"""The options that qualify a `--match`, which `new` saves and `replay` tries."""

from collections.abc import Sequence

from otto.commands.common.command import as_list, repeated, switch

RULE_OPTIONS = (
    repeated("--unless", "let a matching command through if it also fits this glob", "GLOB"),
    repeated("--branch", "apply only on a branch that fits this glob", "GLOB"),
    repeated("--needs", "stop only until this command has succeeded since the last edit", "GLOB"),
    repeated("--then", "do not stop, but have this command run before the turn ends", "GLOB"),
    repeated("--adds", "apply only to an edit that adds this exact text", "TEXT"),
    switch("--always", "stop a matching call every time, and not only once"),
)


def rule_lists(**options: str | Sequence[str]) -> dict[str, list[str]]:
    """Each option's value as a list, by its key."""
    return {key: as_list(value) for key, value in options.items()}
