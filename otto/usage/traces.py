"""What happened in each session: a small ring of events, kept outside git."""

from __future__ import annotations

import json
import os
import re
import time
import zlib
from contextlib import suppress
from typing import NamedTuple

from otto.catalog.stamps import cache_file
from otto.graph.graph import Graph
from otto.store import disk
from otto.store.local import local_file
from otto.text.display import one_line, shorten
from otto.text.secrets import mask

RING = 50
_MOST_SESSIONS = 20
_LONGEST = 300
_WRAPPED = ".wrapped"

# What the `secret` law cannot know by its shape, a command line often gives away by its place.
_NAME = r"""(?:
    (?i: pass(?:word|wd|phrase) | secret | (?<!expected[ ])(?<!illegal[ ]) token | credentials?
       | (?:api|access|secret|private)[_-]?key | (?<=[_-])(?:pass|key) | (?<=_)(?:pwd|auth) )
  | \b(?:PASS(?!:)|KEY)
)"""
_SAME_COMMAND = r"\b [^|;\n]{0,500}? [ ]"
_PLACES = (
    rf"""{_NAME} (?:\d+|_\w{{1,20}})? \\?["']? (?: [ ]*(?::=|=>|=(?!=)) | :(?!:) ) [ ]*""",
    rf"(?<!\S)--[\w-]{{0,40}}? {_NAME} [ ]+(?!-)",
    rf"\b(?:set|setenv|setx|config)[ ]\S{{0,100}}? {_NAME} [ ]+",
    r"(?: \b(?:Bearer|Basic) | (?i:authorization:[ ](?:bearer|basic|token)) ) [ ]",
    rf"\bcurl {_SAME_COMMAND} (?: -[A-Za-z]{{0,5}}[uU][ ]* | --(?:proxy-)?user[ =] ) (?=\S*:)",
    rf"\b(?:mysql|mariadb)\w* {_SAME_COMMAND} -p",
    r"\bsshpass [ ]+ -p[ ]*",
    rf"\b(?:login|mongo\w*) {_SAME_COMMAND} -p[ ]*",
    rf"\bredis-cli {_SAME_COMMAND} -a[ ]+",
)
_VALUE = r"""(?! \((?:secret[ ])?masked\) | (?:True|False|None)\b )
    (?: (?: "(?:[^"\\]|\\.)*" | '[^']*' ) [^\s,;)}]* | (?:\\[ ]|\S)+ )"""
_IN_URL = r"(://[^\s/:@]{0,100}:)\S{1,200}(?=@)"


class Event(NamedTuple):
    """`kind` is failed, tried, fixed or changed. `detail` is the error, if it failed."""

    at: float
    kind: str
    subject: str
    detail: str = ""


class Traces:
    """The traces of one graph's sessions. A folder that is no Otto graph is not written in."""

    def __init__(self, graph: Graph) -> None:
        is_ours = graph.layout.is_ours and not graph.lacks_core
        self._folder = (
            local_file(graph.root, "sessions") if is_ours else cache_file(graph.root, "sessions")
        )
        os.makedirs(self._folder, mode=0o700, exist_ok=True)

    def sessions(self) -> list[str]:
        """Their keys, the latest first. Those past the most that are kept are dropped."""
        names = os.listdir(self._folder)
        times = {
            name: os.lstat(f"{self._folder}/{name}").st_mtime for name in names if name[0] != "."
        }
        latest_first = sorted(times, key=lambda name: -times[name])
        keys = list(dict.fromkeys(name.partition(".")[0] for name in latest_first))
        for name in times:
            if name.partition(".")[0] in keys[_MOST_SESSIONS:]:
                disk.discard(f"{self._folder}/{name}")
        return keys[:_MOST_SESSIONS]

    def events(self, key: str) -> list[Event]:
        return most_telling(self._all(key), RING)

    def add(self, key: str, kind: str, subject: str, detail: str = "") -> None:
        event = Event(time.time(), kind, _safe(subject), _safe(detail))
        file = disk.confine(self._folder, f"{key}.jsonl")
        disk.append(file, _line(event))
        if len(events := self._all(key)) >= 2 * RING:
            disk.replace(file, b"".join(map(_line, most_telling(events, RING))))

    def note_wrap(self) -> None:
        disk.replace(disk.confine(self._folder, _WRAPPED), repr(time.time()).encode())

    def last_wrap(self) -> float:
        with suppress(OSError, ValueError), open(disk.confine(self._folder, _WRAPPED)) as file:
            return float(file.read())
        return 0

    def first_time(self, key: str, what: str) -> bool:
        """True once for each session and `what`, even among hooks that run at the same time."""
        return disk.create(f"{self._folder}/{key}.{zlib.crc32(ascii(what).encode()):08x}", b"")

    def _all(self, key: str) -> list[Event]:
        events = []
        with suppress(OSError), open(disk.confine(self._folder, f"{key}.jsonl"), "rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):
                    at, *texts = json.loads(line)
                    events.append(Event(float(at), *map(str, texts)))
        return events


def most_telling(events: list[Event], most: int) -> list[Event]:
    """The latest, in order. Failures are what a trace is for, so the other events go first."""
    kept = sorted(events, key=lambda one: (one.kind in ("failed", "fixed"), one.at))[-most:]
    return sorted(kept, key=lambda one: one.at)


def key_of_session(session: str) -> str:
    """A host's session id, made fit for a file's name."""
    return f"{re.sub(r'[^A-Za-z0-9-]', '', session)[:40]}-{zlib.crc32(ascii(session).encode()):08x}"


def _line(event: Event) -> bytes:
    return json.dumps(event).encode() + b"\n"


def _safe(text: str) -> str:
    text = re.sub(_IN_URL, r"\1(masked)", mask(text[:20_000]).replace("\\\n", " "))
    for place in _PLACES:
        text = re.sub(f"(?x)({place}){_VALUE}", r"\1(masked)", text)
    return shorten(one_line(text), _LONGEST)
