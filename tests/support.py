"""What the tests share: a folder to build graphs in, and ways to run Otto and git."""

import ctypes
import json
import os
import re
import subprocess
import sys
import time
from datetime import date, timedelta
from pathlib import Path

import pytest

from otto import Memory, OttoError
from otto.commands import COMMAND_NAMES
from otto.commands.common.command import load_command
from otto.graph.graph import Graph
from otto.text.dates import clock, write_seconds

from bench.common import PROJECT, SHARED

DATA = PROJECT / "tests" / "data"
NEEDS_OUTSIDE_DATA = "needs outside data"
# Put together here, so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
PASSWORD = "Zq7" + "wombat"
# A node with comments, quotes, trailing spaces and no last line end, which an edit must keep.
ODD_NOTE = (
    "---\n# why\nname: a  # it\ndescription: 'Café'\ncreated: 2026-02-03\n---\n\nOne  \n\nTwo"
)


def shared(path):
    """The place of a data set that is not in the repository. Without it the test is left out.

    SHARED is fixed on import, before any test clears OTTO_SHARED.
    """
    if not (SHARED / path).exists():
        pytest.skip(f"{NEEDS_OUTSIDE_DATA}: {path}")
    return SHARED / path


def day(ago=0):
    return str(date.today() - timedelta(days=ago))


def timestamp(days_ago=0):
    return write_seconds(time.time() - days_ago * 86400)


def settle():
    """Wait until the files just written are old enough for Otto to cache."""
    time.sleep(0.05)


def note(name, body="Text.", **fields):
    """The text of a node. Values are written as they are given."""
    fields = {"name": name, "description": f"About {name}", **fields}
    return (
        "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + f"---\n{body}\n"
    )


class Folder:
    def __init__(self, root):
        self.root = root
        self.memory = Memory(root)
        root.mkdir(parents=True, exist_ok=True)

    def __truediv__(self, path):
        return self.root / path

    def __fspath__(self):
        return str(self.root)

    def with_core(self):
        return self.write("_CORE.md", note("core"))

    def write(self, path, content):
        (self / path).parent.mkdir(parents=True, exist_ok=True)
        (self / path).write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def add(self, path, body="Text.", **fields):
        """Write a node that is named after its file, unless it is given a `name`."""
        return self.write(path, note(fields.pop("name", Path(path).stem), body, **fields))

    def configure(self, **settings):
        return self.write("graph.config.json", json.dumps(settings, indent=1))

    def log_reads(self, *records):
        lines = [json.dumps(record) + "\n" for record in records]
        return self.write("access-log.jsonl", "".join(lines))

    def read(self, path):
        return (self / path).read_bytes().decode()

    def load(self):
        return Graph(self.memory.dir, clock())

    def findings(self, **options):
        found = self.memory.validate(**options).findings
        return [(finding.law, finding.path, finding.line) for finding in found]

    def files(self):
        """The bytes of every file, by path."""
        return dict(read_files(self.root))

    def nodes(self):
        """The bytes of each file that is not hidden, generated or a record of use, by path."""
        return dict(read_files(self.root, r"\..*|GRAPH.md|_TRIPWIRES.md|_REVIEW.md|.*\.jsonl"))


def read_files(folder, left_out=""):
    """Yield the path and bytes of each file in order, but for names that match `left_out`."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if re.fullmatch(left_out, entry.name):
            continue
        if entry.is_dir(follow_symlinks=False):
            for path, data in read_files(entry, left_out):
                yield f"{entry.name}/{path}", data
        elif entry.is_file():
            with open(entry, "rb") as file:
                yield entry.name, file.read()


def python(*args, env=None, **options):
    env = {**os.environ, "PYTHONPATH": str(PROJECT), **(env or {})}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 60, **options}
    return subprocess.run([sys.executable, *args], env=env, encoding="utf-8", **options)


def otto(*args, **options):
    return python("-m", "otto", *args, **options)


def git(folder, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    settings = ["-c", "init.defaultBranch=main", "-c", "maintenance.auto=false"]
    command = ["git", *identity, *settings, *args]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit(folder):
    git(folder, "init")
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Work", "--allow-empty")


def obey_permissions():
    """As a `preexec_fn`: make file permissions bind the child even if it is root on Linux."""
    if os.geteuid() == 0:
        drop_capability, overrides = 24, (1, 2, 3)
        for capability in overrides:
            ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0)


PIECES = [
    *"ab \n\t:#-'\"\\[]{},|>&*!%@`?~<=.()^/0é図😀\x85\xa0\u2028\x7f\x1b",
    *("word", "  ", "    ", ": ", " #", "- ", "\n  ", "\n\n", "[[", "]]", "```", "~~~", "<!--"),
    *("-->", "1. ", "> ", "yes", "null", "1e3", "2026-01-01", "\n```\n", "](a.md)", "<div>"),
]


def random_text(rng, most, pieces=PIECES):
    """Text that is dense in the characters that mean something to YAML and to markdown."""
    return "".join(rng.choices(pieces, k=rng.randint(0, most)))


def random_fields(rng):
    def value(depth):
        kind = rng.randrange(4) if depth else 0
        if kind == 2:
            return [value(depth - 1) for _ in range(rng.randrange(3))]
        if kind == 3:
            return {random_text(rng, 3): value(depth - 1) for _ in range(rng.randrange(3))}
        return random_text(rng, 6)

    return {"name": value(0), "description": value(0), "k" + random_text(rng, 2): value(2)}


def logged_reads(graph):
    """The node of each read in the access log, and then in the clone's own."""
    logs = [*graph.root.glob("access-log.jsonl"), *graph.root.glob(".otto/*access-log.jsonl")]
    records = [json.loads(line) for log in logs for line in log.read_bytes().splitlines()]
    return [record["node"] for record in records if "outcome" not in record]


def fail_os_call(monkeypatch, call, ending, code):
    """Make the function `call` of `os` fail for each path that has this ending."""
    real = getattr(os, call)

    def refusing(path, *args, **options):
        if str(path).rstrip("/").endswith(ending):
            raise OSError(code, os.strerror(code))
        return real(path, *args, **options)

    monkeypatch.setattr(os, call, refusing)


def index_entries(text):
    """The lines of a generated file, without its title and blank lines."""
    return [line for line in text.splitlines()[1:] if line]


def assert_refused(graph, call, words):
    before = graph.nodes()
    with pytest.raises(OttoError, match=words):
        call()
    assert graph.nodes() == before


def every_command():
    return [load_command(name) for name in COMMAND_NAMES]
