"""The access log and the sightings as files of JSON lines: reading, appending and buffering."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from typing import Any, BinaryIO

from otto.errors import OttoError
from otto.graph import disk
from otto.graph.checkout import main_checkout_graph
from otto.graph.files import is_inside, locate, portable
from otto.graph.graph import Graph, is_committable
from otto.graph.graph_set import GraphSet
from otto.graph.layouts import names_in
from otto.graph.local import LOCAL, local_file
from otto.graph.lock import Busy, locked
from otto.graph.node import NodeInfo
from otto.text.dates import write_seconds
from otto.text.decoding import BOM, UTF8, encoding_of
from otto.text.display import one_line, shorten
from otto.text.secrets import mask

# Reading a file of one JSON object a line, of any size. A damaged line costs no other.

Record = dict[str, Any]
BLOCK_BYTES = 1 << 20
_MAX_LINE_BYTES = 16 << 20  # a longer line is read in pieces, each of which is damaged
_DECODER = json.JSONDecoder()
_PADDING = " \t\r\x1a" + BOM
_MAX_IN_A_LINE = 100


class RecordFile:
    """An open file of records. `path` is what a message calls it."""

    def __init__(self, path: str, stream: BinaryIO) -> None:
        self.path = path
        self.stream = stream
        self.encoding = encoding_of(stream.read(4))
        self.line_end = "\n".encode(self.encoding)
        self._carriage_return = "\r".encode(self.encoding)

    def blocks(self, offset: int) -> Iterator[bytes]:
        """The bytes from `offset` on, in pieces that end where a line does, if one does."""
        self.stream.seek(offset)
        while block := self.stream.read(BLOCK_BYTES):
            while not (end := self._last_line_end(block)) and len(block) < _MAX_LINE_BYTES:
                more = self.stream.read(BLOCK_BYTES)
                if not more:
                    break
                block += more
            block = block[: end or len(block)]
            yield block
            offset = self.stream.seek(offset + len(block))

    def checksum(self, length: int) -> int:
        """The CRC-32 of the file's first `length` bytes."""
        checksum = 0
        self.stream.seek(0)
        for start in range(0, length, BLOCK_BYTES):
            checksum = zlib.crc32(self.stream.read(min(BLOCK_BYTES, length - start)), checksum)
        return checksum

    def _last_line_end(self, block: bytes) -> int:
        """The offset after the last line end in a block, or 0."""
        for line_end in (self.line_end, self._carriage_return):
            if line_end in block:
                return block.rindex(line_end) + len(line_end)
        return 0

    def lines_of(self, block: bytes) -> list[str]:
        """The lines in one of `blocks`."""
        if not block.strip(b"\0"):
            return ["\0"]  # a crash left this in place of lines, which is damage to report
        for line_end in (self._carriage_return + self.line_end, self._carriage_return):
            block = block.replace(line_end, self.line_end)
        # Each line is decoded alone, since in UTF-16 a stray byte shifts all that follows it.
        lines = block.removesuffix(self.line_end).split(self.line_end)
        # A crash can pad a file with NULs.
        return [line.decode(self.encoding, "replace").replace("\0", "") for line in lines]


def records_in(line: str) -> tuple[list[Record], bool]:
    """The records in a line, and whether it is sound.

    A damaged line may still end in a whole record, which was appended straight after a torn one.
    """
    line = line.strip(_PADDING)
    records = _objects(line)
    if records is not None:
        return records, True
    start = line.rfind("{")
    return (_objects(line[start:]) or [] if start > 0 else []), False


def _objects(line: str) -> list[Record] | None:
    """The objects that fill a line: one, unless an appender left out its line end.

    None if the line holds anything else.
    """
    records: list[Record] = []
    while line:
        try:
            record, end = _DECODER.raw_decode(line)
        except (ValueError, RecursionError):
            return None
        if not isinstance(record, dict) or len(records) == _MAX_IN_A_LINE:
            return None
        records.append(record)
        line = line[end:].lstrip()
    return records


# Where the records that hooks make wait for a wrap.
#
# Reads in a worktree are kept in a file in the main checkout, so that they outlast the worktree. A
# wrap in the worktree takes that file, and one in the main checkout takes them all.

_TIMEOUT = 5.0  # seconds
# Sightings tell of one copy's access times, and so stay with that copy.
_KEPT_IN_MAIN_CHECKOUT = "access-log.jsonl"


def buffer_file(root: str, name: str) -> tuple[str, str]:
    """The graph that keeps what is held for the file `name` of the one at `root`, and its path."""
    main_root = main_checkout_graph(root) if name == _KEPT_IN_MAIN_CHECKOUT else root
    if main_root == root:
        return root, f"{LOCAL}/{name}"
    return main_root, f"{LOCAL}/{zlib.crc32(os.fsencode(root)):08x}-{name}"


def buffer_files(root: str, name: str) -> tuple[str, list[str]]:
    """The graph that keeps the held files for `name`, and those that a wrap at `root` takes."""
    main_root, own = buffer_file(root, name)
    paths = [f"{LOCAL}/{other}" for other in sorted(names_in(f"{main_root}/{LOCAL}"))]
    ending = own.removeprefix(f"{LOCAL}/")
    return main_root, [path for path in paths if path.endswith(ending)]


def private_file(root: str, name: str) -> tuple[str, str]:
    """The graph and the path of the records for the file `name` that no wrap may share."""
    main_root, _ = buffer_file(root, name)
    return main_root, f"{LOCAL}/private/{name}"


def spare_file(buffered: str) -> str:
    """A new name for records that cannot be added to a held file now. `buffer_files` finds it."""
    return buffered.replace("/", f"/{os.urandom(6).hex()}-")


def buffer_lock(main_root: str, timeout: float = _TIMEOUT) -> AbstractContextManager[None]:
    """The lock for adding to held files and emptying them. The graph's own may be held for long."""
    return locked(main_root, timeout, "held-lock")


# Adding to a file of records, at once or by way of `.otto/`.


def path_of(graph: Graph, name: str) -> str | None:
    """The path of the node that a record means by a name, alias or path, unless it is gone."""
    if name in graph.names.paths:
        return graph.names.paths[name]
    root = portable(graph.root).replace("\\", "/")
    path = name.replace("\\", "/").removeprefix(root + "/")
    if path in graph.by_path:
        return path
    nodes = graph.names.find(name) or graph.names.find(path)
    return nodes[0].path if len(nodes) == 1 else None


def buffer_records(root: str, path: str, records: list[Record]) -> None:
    """Keep records out of git's sight until `flush_buffered` adds them to the file.

    This never waits, since a hook calls it while the agent waits for an answer.
    """
    if records:
        # The id must be the last key, which is where `flush_buffered` looks for it.
        marked = [record | {"otto_id": os.urandom(6).hex()} for record in records]
        main_root, buffered = buffer_file(root, path)
        try:
            with buffer_lock(main_root, timeout=0):
                append_records(main_root, buffered, marked)
        except Busy:
            with disk.writing(buffered):
                disk.create(disk.confine(main_root, spare_file(buffered)), _lines(marked).encode())


def _lines(records: list[Record]) -> str:
    return "".join([json.dumps(record) + "\n" for record in records])


def append_records(root: str, path: str, records: list[Record]) -> None:
    """Add records, on a line of their own even after a torn one, in the file's encoding."""
    if not records:
        return
    with disk.writing(path):
        file = disk.confine(root, path)
        if os.path.exists(file) and not os.path.isfile(file):  # to open a pipe would wait for ever
            raise OttoError(f"{path} is no regular file", "delete it")
        encoding, ended = _encoding_and_ending(file)
        lines = _lines(records)
        data = (lines if ended else "\n" + lines).encode(encoding)
        disk.append(file, data)


def _encoding_and_ending(file: str) -> tuple[str, bool]:
    """A file's encoding, and whether its last line is finished."""
    if not os.path.isfile(file):
        return UTF8, True
    with open(file, "rb") as existing:
        encoding = encoding_of(existing.read(4))
        existing.seek(max(0, existing.seek(0, os.SEEK_END) - 4))
        tail = existing.read()
    return encoding, not tail or tail.endswith("\n".encode(encoding))


# Adding records to the file that git carries, such as those that hooks have held in `.otto/`.

# The id is a held record's last key. The brace shows that the record was written to its end.
_RECORD_ID = rb'"otto_id": "([0-9a-f]+)"\}'


def write_records(graph: Graph, path: str, records: list[Record]) -> int:
    """Append records to the file at `path`, and count them. Private ones stay in `.otto/`."""
    paths = {name: path_of(graph, name) for name in {str(record.get("node")) for record in records}}
    private = _private_names(graph, path, paths)
    main_root, private_path = private_file(graph.root, path)
    kept = set(private)
    # The private file may have records of a node that is now gone, so it gets the later ones too.
    if os.path.exists(f"{main_root}/{private_path}"):
        kept.update(name for name, node in paths.items() if not node)
    if kept:
        with disk.writing(private_path):
            disk.make_folder(local_file(main_root, "private"), mode=0o700)
        append_records(main_root, private_path, [one for one in records if one.get("node") in kept])
    shared = [record for record in records if record.get("node") not in private]
    append_records(graph.root, path, shared)
    return len(shared)


def _private_names(graph: Graph, path: str, paths: dict[str, str | None]) -> set[str]:
    """Of some names, each with its node's path, those that the file at `path` must not reveal.

    They are of nodes that git ignores, and of nodes that are gone and that the file has never
    named, which git may have ignored.
    """
    ignored = {name for name, node in paths.items() if node and node in graph.ignored}
    gone = {name for name, node in paths.items() if not node}
    if not (ignored or gone) or not is_committable(graph.root, path):
        return set()
    with disk.writing(path), ExitStack() as stack:
        file = open_records(graph.root, path, stack) if gone else None
        for block in file.blocks(0) if file else ():
            gone = {name for name in gone if json.dumps(name).encode() not in block}
    return ignored | gone


def flush_buffered(graph: Graph, path: str) -> bool:
    """Move the records that are held for the file at `path`. Says whether that file changed.

    After a crash a record may be in both places. It is not added again if it is near the file's
    end, and its `otto_id` makes it count once in any case.
    """
    root = graph.root
    main_root, buffer_paths = buffer_files(root, path)
    if not buffer_paths:
        return False
    count = 0
    with buffer_lock(main_root):
        flushed_ids = _latest_ids(root, path)
        for buffer_path in buffer_files(root, path)[1]:
            with disk.writing(buffer_path), ExitStack() as stack:
                if buffered := open_records(main_root, buffer_path, stack):
                    count += _append_new(graph, path, buffered, flushed_ids)
            disk.discard(disk.confine(main_root, buffer_path))
    return count > 0


def _latest_ids(root: str, path: str) -> set[str]:
    """The ids of the records in the last block of a file.

    They are picked out of the bytes, since parsing thousands of records would slow every wrap.
    """
    with disk.writing(path), ExitStack() as stack:
        file = open_records(root, path, stack)
        if file is None:
            return set()
        size = file.stream.seek(0, os.SEEK_END)
        file.stream.seek(max(0, size - BLOCK_BYTES))
        # Without its zero bytes, an id in a UTF-16 file reads as it does in UTF-8.
        end = file.stream.read().replace(b"\0", b"")
    return {record_id.decode() for record_id in re.findall(_RECORD_ID, end)}


def _append_new(graph: Graph, path: str, buffered: RecordFile, flushed_ids: set[str]) -> int:
    """Append the held records that are not among the shared ones, and count them."""
    count = 0
    for block in buffered.blocks(0):
        records = [record for line in buffered.lines_of(block) for record in records_in(line)[0]]
        records = [record for record in records if str(record.get("otto_id")) not in flushed_ids]
        count += write_records(graph, path, records)
    return count


# Adding to access-log.jsonl: the reads that a harness, or Otto, saw happen.

ACCESS_LOG = "access-log.jsonl"
RECALL = "recall"  # the `via` of a node that a hook gave to the model with a prompt


def agent_name() -> str:
    """Who signs log entries and reads."""
    return shorten(one_line(mask(os.environ.get("OTTO_AGENT", ""))), 60)


def log_reads(
    graph: Graph, nodes: Iterable[NodeInfo], details: Record, buffered: bool = False
) -> None:
    """Record a read of each node, with those of these details that are not empty.

    If `buffered`, the records wait in `.otto/` for the next wrap.
    """
    given = {key: value for key, value in (details | {"agent": agent_name()}).items() if value}
    time = write_seconds(graph.now.timestamp())
    records = [{"node": graph.names.handle(node), "ts": time, **given} for node in nodes]
    if buffered:
        buffer_records(graph.root, ACCESS_LOG, records)
    else:
        write_records(graph, ACCESS_LOG, records)


def record_use(
    graphs: GraphSet, paths: Iterable[str], details: Record, buffered: bool = False
) -> None:
    """Count the nodes at these paths as read, each in its own lobe.

    Another tool's memory has no access log, so there the file's access time shows it.
    """
    for path in paths:
        node = graphs.nodes[path]
        _, owner = graphs.owner_of(path)
        if owner.layout.records_use and not owner.lacks_core:
            log_reads(owner, [node], details, buffered)
        else:
            owner.mark_read(node)


def open_records(root: str, path: str, stack: ExitStack) -> RecordFile | None:
    """A file of the graph, open until the stack closes. None if there is none."""
    file = locate(root, path)
    if not os.path.lexists(file):
        return None
    if not (os.path.isfile(file) and is_inside(root, file)) and os.path.lexists(file):
        raise OSError(0, "It is no regular file, or a symlink that leads out", path)
    try:
        return RecordFile(path, stack.enter_context(open(file, "rb")))
    except FileNotFoundError:  # a wrap has just moved its records
        return None
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
