"""Runs Otto's commands in this process under a fixed clock, and records all that each one does."""

import contextlib
import json
import os
import re
import shlex
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import otto
from otto.cli import main

from common import SETTLE_SECONDS

SOURCE = str(Path(otto.__file__).parents[1])
# How far a long job has come is printed once a second, so it depends on the machine's load.
PROGRESS = re.compile(r"^otto: [^:\n]+: [\d,]+ of [\d,]+\n", re.MULTILINE)


def to_text(data):
    """Bytes as text that is the same wherever this version of Otto is kept."""
    text = data.decode("utf-8", "backslashreplace")
    text = re.sub(r'"otto_id": "\w+"', '"otto_id": "<random>"', text)
    # Python goes first, since its virtual environment may be inside one side's source.
    return text.replace(os.path.dirname(sys.executable), "<bin>").replace(SOURCE, "<source>")


def in_one_form(output):
    """Output that is JSON, or lines of JSON, in a standard form. Any other stays as it is."""
    for documents in ([output], output.split("\n")[:-1]):
        with contextlib.suppress(ValueError):
            if documents:
                return json.dumps([*map(json.loads, documents)], indent=0, ensure_ascii=False)
    return output


@contextlib.contextmanager
def redirected(name, descriptor, file):
    """Make a standard stream, and its file descriptor, lead to `file`."""
    usual_stream, usual_descriptor = getattr(sys, name), os.dup(descriptor)
    os.dup2(file.fileno(), descriptor)
    mode = "r" if name == "stdin" else "w"
    try:
        with open(descriptor, mode, encoding="utf-8", closefd=False) as stream:
            setattr(sys, name, stream)
            yield
    finally:
        setattr(sys, name, usual_stream)
        os.dup2(usual_descriptor, descriptor)
        os.close(usual_descriptor)


def call_main(argv):
    """The exit code of a command, or the exception that it let out."""
    try:
        return str(main(argv))
    except SystemExit as stop:
        return str(stop.code)
    except Exception as error:
        return f"crashed with {error!r}"


def run_captured(argv, stdin):
    with contextlib.ExitStack() as stack:
        given, out, err = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        given.write(stdin.encode())
        given.seek(0)
        with (
            redirected("stdin", 0, given),
            redirected("stdout", 1, out),
            redirected("stderr", 2, err),
        ):
            code = call_main(argv)
        out.seek(0)
        err.seek(0)
        return {"exit code": code, "stdout": to_text(out.read()), "stderr": to_text(err.read())}


def is_node(file):
    """Whether a file's access time is evidence of use, which a generated file's is not."""
    return file.endswith(".md") and not file.endswith(
        ("/GRAPH.md", "/_TRIPWIRES.md", "/_REVIEW.md")
    )


class Recorder:
    """Records each command as a step: its exit code, its output, and the files that it changed.

    The clock moves on a minute a step, and a file that a step touches gets that step's time.
    """

    def __init__(self, watched_folders, now):
        self.watched_folders = watched_folders
        self.now = now
        self.section = ""
        self.steps = {}
        self.stats = {}
        time.time = lambda: self.now.timestamp()  # which dates the traces that hooks keep
        os.getpid = lambda: 1  # which signs a hook's claim to an event
        os.fsync = lambda descriptor: None  # durability is not compared, and costs time

    def files(self):
        for top in self.watched_folders:
            for folder, subfolders, names in os.walk(top):
                subfolders[:] = [name for name in subfolders if name != ".git"]
                yield from (os.path.join(folder, name) for name in names)

    def start_section(self, title):
        """Take the files as they now are for the start, and put `title` before the next steps."""
        self.section = title
        self.stats = {file: os.lstat(file) for file in self.files()}

    def take_changes(self):
        """What has become of each file that was written, deleted or read since the last call."""
        stats = {file: os.lstat(file) for file in self.files()}
        changes = dict.fromkeys(self.stats.keys() - stats.keys(), "(deleted)")
        now = self.now.timestamp()
        for file, stat in stats.items():
            earlier = self.stats.get(file)
            if os.path.islink(file):
                continue
            if not earlier or stat.st_mtime_ns != earlier.st_mtime_ns:
                changes[file] = f"{os.stat(file).st_mode:o}\n{to_text(Path(file).read_bytes())}"
                os.utime(file, (now, now))
            elif is_node(file) and stat.st_atime_ns != earlier.st_atime_ns:
                changes[file] = "(access time moved)"
                os.utime(file, (now, stat.st_mtime))
            if file in changes:
                stats[file] = os.lstat(file)
        self.stats = stats
        if changes:
            time.sleep(SETTLE_SECONDS)
        return {os.path.relpath(file): text for file, text in sorted(changes.items())}

    def run(self, *argv, stdin="", remark=""):
        """Run and record one command. Return its stdout, or None if it could not run."""
        self.now += timedelta(minutes=1)
        os.environ["OTTO_NOW"] = f"{self.now:%Y-%m-%dT%H:%M}"
        step = run_captured(list(argv), stdin)
        stdout = step["stdout"]
        step["stdout"] = in_one_form(stdout)
        step["stderr"] = PROGRESS.sub("", step["stderr"])
        label = f"{self.section} {len(self.steps) + 1}: otto {shlex.join(argv)} {remark}"
        self.steps[label.strip().replace("\n", r"\n")] = step | self.take_changes()
        return None if step["exit code"] == "2" else stdout
