"""Every command, with its arguments and examples."""

from __future__ import annotations

from otto.cli import findings, reports
from otto.cli.command import Command, argument, switch

KEEP = (
    Command(
        "init",
        "start a sound graph, by default in ./memory, overwriting nothing",
        ("otto init", "otto init docs/memory"),
        {"text": reports.started},
        takes_dir=True,
    ),
    Command(
        "validate",
        "regenerate the index and tripwires, and enforce the laws",
        ("otto validate memory", "otto validate memory --check --format github"),
        {"text": findings.text, "github": findings.github, "sarif": findings.sarif},
        (
            switch("--check", "write nothing, and fail if the index is out of date"),
            switch("--strict", "fail on warnings too"),
        ),
        takes_dir=True,
        fails=lambda result: not result.ok,
    ),
    Command(
        "boot",
        "print what an agent reads as it wakes",
        ("otto boot memory > prompt.md", "otto boot memory --budget 2000 --top 5"),
        {"text": reports.text_alone},
        (
            argument("--budget", "leave out whole files to fit", type=int, metavar="TOKENS"),
            argument("--top", "add pointers to the N hottest nodes", type=int, metavar="N"),
        ),
        takes_dir=True,
    ),
    Command(
        "librarian",
        "rank the shelf by last access, and write the review queue",
        ("otto librarian memory", "otto librarian memory --json"),
        {"text": reports.shelf},
        takes_dir=True,
    ),
    Command(
        "status",
        "show what boot costs, file by file, and what needs doing",
        ("otto status memory",),
        {"text": reports.status},
        takes_dir=True,
    ),
)

GROUPS = {"keep": KEEP}
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}
