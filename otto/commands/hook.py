"""The help of `otto hook`. `cli.main` gives any other use of it straight to `hosts.hook`."""

from __future__ import annotations

from otto.commands.common.command import Command, argument, switch
from otto.hosts.known import HOSTS

COMMAND = Command(
    name="hook",
    run=lambda memory, **options: None,
    summary="answer one hook event from an agent; `otto install` sets this up",
    details="""\
The event is read as JSON from standard input. You do not need to run this yourself.""",
    examples=("otto hook claude-code --dir memory < event.json",),
    arguments=(
        argument("host", "the program that sends the event", choices=tuple(HOSTS)),
        switch("--recall", "add strongly matching notes to each prompt"),
        argument(
            "--room",
            "the most text that the host accepts from a hook, if not its default",
            metavar="SIZE",
        ),
        argument("--part", "which of several hooks for one event this is", metavar="N"),
        switch("--local", "this hook is in the host's uncommitted settings"),
        switch("--subfolder", "this hook is for a start below the checkout's top"),
        switch("--plugin", "this hook is the plugin's, so it is silent where there is no graph"),
    ),
    formats={},
)
