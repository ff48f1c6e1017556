"""Running a host with no network, no inherited variable and none of this machine's settings."""

import itertools
import json
import os
import pty
import select
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from http.server import ThreadingHTTPServer
from pathlib import Path

from scripted_model import Model, Session


def isolate(node):
    """Start this program again with an empty environment, in a namespace with only loopback."""
    if "--inside" not in sys.argv:
        tools = {name: shutil.which(name) for name in ("unshare", "ip", "env", "sh")}
        if missing := [name for name, path in tools.items() if not path]:
            sys.exit(f"cannot isolate the hosts without {', '.join(missing)}")
        up = f'{shlex.quote(tools["ip"])} link set lo up && exec "$@"'
        line = [tools["unshare"], "-n" if os.geteuid() == 0 else "-rn", tools["sh"], "-c", up, "sh"]
        line += [tools["env"], "-i", sys.executable, "-B", *sys.argv, "--node", node, "--inside"]
        os.execve(line[0], line, {})
    if [name for _, name in socket.if_nameindex()] != ["lo"] or set(os.environ) - {"LC_CTYPE"}:
        sys.exit("not isolated: there is a network, or an inherited variable")


def refuse_foreign_settings(work):
    """Hosts also read system-wide settings, and those above a project. There must be none."""
    names = (".claude", ".codex", ".gemini", ".git", ".mcp.json", "CLAUDE.md", "AGENTS.md")
    places = [folder / name for folder in work.parents for name in names]
    places += [Path("/etc", name) for name in ("claude-code", "codex", "gemini-cli")]
    if found := [str(place) for place in places if os.path.lexists(place)]:
        sys.exit(f"not isolated: a host would read {', '.join(found)}")


# Stands on the PATH as pipx's link would, and keeps each hook's input and answer.
SHIM = """#!/bin/sh
export PYTHONPYCACHEPREFIX={cache}
[ "$1" = hook ] && [ -d {log} ] || exec {otto} "$@"
f={log}/$(date +%s%N)
tee "$f.in" | {otto} "$@" 2>"$f.err" | tee "$f.out"
"""


class Project:
    """A throwaway git repository, with a throwaway home and a model server of its own."""

    def __init__(self, host, options, name):
        self.host, self.options, self.folder = host, options, options.work / name
        parts = ("repo", "home", "tmp", "hooks", "bin")
        self.root, self.home, self.tmp, self.log, self.tools = (
            self.folder / part for part in parts
        )
        for part in parts:
            (self.folder / part).mkdir(parents=True)
        places = {"otto": options.otto, "log": self.log, "cache": options.work / "pycache"}
        quoted = {key: shlex.quote(str(place)) for key, place in places.items()}
        self.put(self.tools / "otto", SHIM.format(**quoted), 0o755)
        (self.tools / "node").symlink_to(options.node)
        (self.tools / "python3").symlink_to(os.path.realpath(sys.executable))
        path = f"{self.tools}:/usr/bin:/bin"
        self.put(self.home / ".profile", f"export PATH={shlex.quote(path)}\n")
        self.put(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{self.server.server_port}"
        self.env = {"PATH": path, "HOME": str(self.home)} | host.prepare(self, url)
        self.runs = itertools.count(1)
        self.sh("git init -q")

    def put(self, path, text, mode=0o644):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)

    def sh(self, line, cwd=None, check=True):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(line, shell=True, cwd=cwd or self.root, env=self.env, **pipes)
        if check and done.returncode:
            raise RuntimeError(f"{line}: {done.stdout}")
        return done.stdout

    def program(self, *arguments, cwd=None, seconds=90):
        """Run the host from the npm prefix, and return what it printed."""
        line = [self.options.prefix / "node_modules/.bin" / self.host.program, *arguments]
        with open(self.tmp / "printed", "w+") as out:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": out}
            child = subprocess.Popen(
                line, cwd=cwd or self.root, env=self.env, start_new_session=True, **streams
            )
            try:
                child.wait(seconds)
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()
            out.seek(0)
            return out.read() + (f"\n[exit {child.returncode}]" if child.returncode else "")

    def program_in_terminal(self, arguments, is_done, seconds=60):
        """Run the host in a pseudo-terminal until `is_done()`, and return what it printed."""
        ours, theirs = pty.openpty()
        line = [self.options.prefix / "node_modules/.bin" / self.host.program, *arguments]
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        env = self.env | {"TERM": "xterm-256color"}
        child = subprocess.Popen(line, cwd=self.root, env=env, start_new_session=True, **streams)
        printed = b""
        deadline = time.monotonic() + seconds
        while not is_done() and time.monotonic() < deadline:
            if select.select([ours], [], [], 0.2)[0]:
                printed += os.read(ours, 65536)
        os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        return printed.decode(errors="replace")

    def play(
        self,
        script=(),
        prompt="Go.",
        sub=(),
        cwd=None,
        allowed=True,
        resume=False,
        in_terminal=False,
    ):
        """Run one session. Its requests, hook events and output are kept in run-N.json."""
        session = self.server.session = Session(self.host, script, sub)
        before = set(self.log.glob("*.in"))
        arguments = self.host.arguments(prompt, allowed, resume)
        if in_terminal:
            arguments[arguments.index("-p")] = "-i"  # Gemini's flag for a first prompt
            session.printed = self.program_in_terminal(
                arguments, lambda: len(session.main) > len(script)
            )
        else:
            session.printed = self.program(*arguments, cwd=cwd)
        for file in sorted(set(self.log.glob("*.in")) - before):
            if in_terminal and not file.with_suffix(".err").exists():
                continue  # the host was killed as this hook began
            parts = {end: file.with_suffix(f".{end}").read_text() for end in ("in", "out", "err")}
            session.hooks.append(parts | {"time": int(file.stem) / 1e9})
        kept = {key: getattr(session, key) for key in ("printed", "hooks", "main", "sub", "aside")}
        self.put(self.folder / f"run-{next(self.runs)}.json", json.dumps(kept, indent=1))
        if not (session.main or session.aside):
            raise RuntimeError(f"the host asked the model nothing: {session.printed[-300:]}")
        return session
