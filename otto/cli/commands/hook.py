"""The help of `otto hook`. `cli.main` gives any other use of it straight to `hosts.hook`."""

from __future__ import annotations

from otto.commands.common.arguments import argument, switch
from otto.commands.common.command import Command
from otto.wiring.known import HOSTS

COMMAND = Command(
    name="hook",
    summary="answer one of a host's events, from standard input; `install` sets it up",
    group="connect",
    order=20,
    examples=("otto hook claude-code --dir memory < event.json",),
    arguments=(
        argument("host", "the agent's harness", choices=tuple(HOSTS)),
        switch("--recall", "give each prompt the memory that clearly matches it"),
        argument("--room", "how much context the host takes, if not its default", metavar="SIZE"),
        switch("--local", "this hook is in the host's uncommitted settings"),
    ),
    formats={},
)
