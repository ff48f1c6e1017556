"""How much longer each command takes when one size of a graph is ten times as large.

    python tests/bench/growth.py [AXIS...] [--scale 1.0] [--only WORD...] [--all]

Each command runs as a whole process, first with no cache and then with one, and its CPU time is
taken. For each axis, the commands that grow most are shown. A command that is linear stays under
10, since Python's start does not grow. The exit code is 1 if any passes 13.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from every_command import LABELS, UsedProject

# The smaller of the two sizes along each axis.
AXES = {
    "nodes": {"notes": 400, "source_notes": 400},
    "supersedes": {"notes": 400, "superseded": 390},
    "gotchas": {"gotchas": 200},
    "state-files": {"state_files": 100},
    "headings": {"headings": 400},
    "logs": {"logs": 365},
    "log-entries": {"entries": 400},
    "reads": {"reads": 20_000},
    "sightings": {"sightings": 6_000},
    "command-length": {"script_lines": 250},
}
LIMIT = 13
SHOWN = 3


def seconds_of(project, label):
    """The CPU time of a command with no cache, and with one."""
    project.empty_cache()
    return [project.usage_of(label).cpu_seconds for _ in range(2)]


def growth_along(axis, scale, labels):
    """For each command, cold and warm: its ratio, its label and its two times. The worst first."""
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        projects = []
        for factor in (1, 10):
            sizes = {name: round(size * scale) * factor for name, size in AXES[axis].items()}
            projects.append(UsedProject(Path(scratch, str(factor)), **sizes))
        for label in labels:
            times = zip(*[seconds_of(project, label) for project in projects], strict=True)
            for state, (small, large) in zip(("cold", "warm"), times, strict=True):
                rows.append((large / small, f"{label} ({state})", small, large))
    return sorted(rows, reverse=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("axes", nargs="*", metavar="AXIS", help=", ".join(AXES))
    parser.add_argument("--scale", type=float, default=1, help="multiply both sizes by this")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of commands")
    parser.add_argument("--all", action="store_true", help="show every command")
    args = parser.parse_args()
    labels = [label for label in LABELS if any(word in label for word in args.only)]
    worst = 0
    for axis in args.axes or AXES:
        rows = growth_along(axis, args.scale, labels)
        worst = max(worst, rows[0][0])
        for place, (ratio, label, small, large) in enumerate(rows):
            if args.all or place < SHOWN or ratio > LIMIT:
                print(f"{axis:<16}{ratio:5.1f}x {small:7.2f}s {large:7.2f}s  {label}", flush=True)
    sys.exit(worst > LIMIT)


if __name__ == "__main__":
    main()
