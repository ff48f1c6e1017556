"""What Otto costs after ten years of use, beside its cost after ten days.

    python tests/bench/decade.py [--days 3650] [--rounds 15]

Both graphs have the same 500 gotchas and 500 notes, and for each day a log, 274 reads and 16
sightings. Times are medians of the CPU time of whole processes, taken in turn. A command's memory
is the higher of its peaks with no cache and with one. The wrap that is compared with `validate`
ends a session in which a hook saw a note read, and credits that note.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from every_command import LABELS, UsedProject

READS_A_DAY = 274
SIGHTINGS_A_DAY = 16


def project_after(days, scratch):
    reads, sightings = READS_A_DAY * days, SIGHTINGS_A_DAY * days
    folder = Path(scratch, str(days))
    return UsedProject(folder, notes=500, gotchas=500, logs=days, reads=reads, sightings=sightings)


def wrap_after_a_read(project):
    """What a wrap uses when a hook has just recorded a read."""
    note = {"file_path": str(project.graph / "notes/note-1.md")}
    payload = {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": note}
    place = {"session_id": f"session-{next(project.numbers)}", "cwd": str(project.folder)}
    logs = [project.graph / folder / "access-log.jsonl" for folder in ("", ".otto")]
    sizes = [log.exists() and log.stat().st_size for log in logs]
    project.run("hook", "claude-code", given=json.dumps(payload | place))
    if sizes == [log.exists() and log.stat().st_size for log in logs]:
        raise SystemExit("the hook recorded no read")
    return project.usage_of("wrap --gist Session{number}. --credit note-1")


def ratio(first, second, rounds):
    """The median CPU time of the first over the second's. Each runs a process when it is called."""
    times = []
    for _ in range(rounds + 2):  # the first two fill the caches
        times.append((first().cpu_seconds, second().cpu_seconds))
    first_times, second_times = zip(*times[2:], strict=True)
    return median(first_times) / median(second_times)


def boot_and_cap(project):
    command = [sys.executable, "-m", "otto", "status", "--json", "--dir", project.graph]
    status = json.loads(subprocess.run(command, env=project.env, capture_output=True).stdout)
    return status["boot"]["bytes"], status["boot_cap"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--days", type=int, default=3650)
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        young, old = project_after(10, scratch), project_after(args.days, scratch)
        print("boot: {:,} bytes, of a cap of {:,}".format(*boot_and_cap(old)))
        for label in ("session start", "before a call", "after a call"):
            growth = ratio(
                partial(old.usage_of, label), partial(young.usage_of, label), args.rounds
            )
            print(f"{label}: {growth:.2f}x its time at ten days")
        wrap, validate = partial(wrap_after_a_read, old), partial(old.usage_of, "validate")
        print(f"wrap: {ratio(wrap, validate, args.rounds):.2f}x validate, warm")
        print("   cold    warm   peak")
        for label in LABELS:
            old.empty_cache()
            cold, warm = old.usage_of(label), old.usage_of(label)
            times = f"{cold.cpu_seconds:6.2f}s {warm.cpu_seconds:6.2f}s"
            print(f"{times} {max(cold.peak_mb, warm.peak_mb):3.0f} MB  {label}", flush=True)


if __name__ == "__main__":
    main()
