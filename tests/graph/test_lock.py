"""The lock, with several processes that write at once."""

import os
import re
import subprocess
import sys
import time

import pytest

from otto.graph import lock

from support import PROJECT


def start(code, *args):
    env = {**os.environ, "PYTHONPATH": str(PROJECT)}
    return subprocess.Popen(
        [sys.executable, "-c", code, *args], env=env, stdout=subprocess.PIPE, text=True
    )


def test_the_lock_shuts_out_writers_and_dies_with_its_process(graph):
    code = "import sys, time\nfrom otto.graph.lock import locked\n"
    with start(
        code + "with locked(sys.argv[1]): print(flush=True); time.sleep(60)", graph
    ) as holder:
        holder.stdout.readline()
        with pytest.raises(lock.Busy), lock.locked(graph.memory.dir, timeout=0.05):
            pass
        assert graph.memory.boot().text
        holder.kill()
    assert graph.memory.log("Text").written


WRITER = """
import sys
from otto import Memory
memory = Memory(sys.argv[1])
for round in range(10):
    tag = f"{sys.argv[2]}-{round}"
    memory.log(f"logged {tag}.")
    memory.new("unfiled", f"new-{tag}", description=tag)
    memory.edit("shared", append=f"added {tag} [[new-{tag}]].")
    memory.mv(f"new-{tag}", f"moved-{tag}")
    memory.ledger_add(f"claim-{tag}", f"claimed {tag}.")
"""


@pytest.mark.slow
def test_eight_processes_lose_nothing_and_readers_see_whole_files(graph):
    graph.add("state/shared.md", "Start.", updated="2026-01-01").memory.validate()
    writers = [start(WRITER, graph, str(number)) for number in range(8)]
    readings = 0
    while any(writer.poll() is None for writer in writers):
        state = graph.memory.boot().text.split("===== state/shared.md =====")[1].split("\n=====")[0]
        assert re.fullmatch(r"(?s)\n\n---\n.*---\nStart\.\n(added \S+ \S+\]\.\n)*\n", state)
        laws = {finding.law for finding in graph.memory.validate(check=readings % 4 > 0).findings}
        assert not laws & {"frontmatter", "unreadable", "ledger-altered"}
        readings += 1
        time.sleep(0.02)
    assert [writer.communicate()[0] + str(writer.returncode) for writer in writers] == ["0"] * 8
    everything = b"".join(graph.nodes().values()).decode()
    for tag in (f"{writer}-{round}" for writer in range(8) for round in range(10)):
        for words in (f"\nlogged {tag}.", f"added {tag} [[moved-{tag}]]", f"claimed {tag}."):
            assert everything.count(words) == 1
    assert readings and graph.findings(check=True) == []
    assert len(graph.memory.undo(list=True).writes) == 400
