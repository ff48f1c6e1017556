"""What Otto costs after ten years of use, beside its cost after ten days.

    python tests/bench/decade.py [--days 3650] [--rounds 15]

Both graphs have the same 500 gotchas and 500 notes, and for each day a log, 274 reads and 16
sightings. Times are medians of the CPU time of whole processes, taken in turn. A command's memory
is the higher of its peaks with no cache and with one.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from every_command import LABELS, UsedProject

READS_A_DAY = 274
SIGHTINGS_A_DAY = 16


def project_after(days, scratch):
    reads, sightings = READS_A_DAY * days, SIGHTINGS_A_DAY * days
    folder = Path(scratch, str(days))
    return UsedProject(folder, notes=500, gotchas=500, logs=days, reads=reads, sightings=sightings)


def ratio(first, second, rounds):
    """The median CPU time of the first run over the second's. Each is a project and a label."""
    times = []
    for _ in range(rounds + 2):  # the first two fill the caches
        times.append([project.usage_of(label).cpu_seconds for project, label in (first, second)])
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
            growth = ratio((old, label), (young, label), args.rounds)
            print(f"{label}: {growth:.2f}x its time at ten days")
        (wrap,) = [label for label in LABELS if label.startswith("wrap")]
        print(f"wrap: {ratio((old, wrap), (old, 'validate'), args.rounds):.2f}x validate, warm")
        print("   cold    warm   peak")
        for label in LABELS:
            old.empty_cache()
            cold, warm = old.usage_of(label), old.usage_of(label)
            times = f"{cold.cpu_seconds:6.2f}s {warm.cpu_seconds:6.2f}s"
            print(f"{times} {max(cold.peak_mb, warm.peak_mb):3.0f} MB  {label}", flush=True)


if __name__ == "__main__":
    main()
