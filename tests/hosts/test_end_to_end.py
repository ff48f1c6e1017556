"""A week of work in each host, through the hook commands that `install` wrote, run by a shell."""

import json
import os

import pytest

from agents import AGENTS, STOPPED, install, rules_in
from hosting import otto
from support import Folder, commit, day, git

BOOT = ["CORE", "ME", "STATE"]


def is_clean(folder):
    return git(folder, "status", "--porcelain") == ""


def reads_of(node, log):
    records = map(json.loads, log.read_text().splitlines())
    return [record["node"] for record in records if "outcome" not in record].count(node)


def monorepo(root, hosts):
    project = Folder(root).write("services/api/app.py", "").write("web/app.js", "")
    graph = Folder(project / "memory").add("_CORE.md", "RULE-CORE", name="core")
    graph.add("state/now.md", "RULE-STATE", updated=day()).add("tides.md")
    graph.add("gotchas/ship.md", "RULE-SHIP", match="ship*", trigger="none")
    graph.add("api/_CORE.md", "RULE-API", name="api", covers="[services/api]")
    graph.add("api/gotchas/migrate.md", "RULE-MIGRATE", match="make test*", trigger="none")
    graph.add("web/_CORE.md", "RULE-WEB", name="web", covers="web")
    graph.add("web/gotchas/lock.md", "RULE-LOCK", match="'*.lock'", trigger="none")
    graph.memory.init()
    graph.memory.validate()
    install(project, *hosts)
    commit(project)
    return project


@pytest.mark.posix("sh")
@pytest.mark.slow
@pytest.mark.parametrize("host", AGENTS)
def test_a_week_of_work_in_two_projects_two_worktrees_and_a_clone(
    tmp_path, personal, monkeypatch, host
):
    def session(project, cwd=None):
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", os.fspath(project))
        return AGENTS[host](project, cwd, real=True)

    # Cursor and Copilot also run the hooks of Claude Code, which the team has too.
    hosts = {host, "claude-code"}
    personal.add("_CORE.md", "RULE-ME", name="me")
    personal.add("gotchas/force.md", "RULE-FORCE", match="git push -f*", trigger="none")
    ferry = monorepo(tmp_path / "ferry boats", hosts)

    # Monday: the root, then each lobe as the work reaches it.
    agent = session(ferry)
    assert rules_in(agent.start()) == BOOT
    assert agent.run("make test") == ""
    assert rules_in(agent.run("ship it")) == ["SHIP"]
    assert rules_in(agent.run("cd services/api && make test")) == ["MIGRATE"]
    assert rules_in(agent.run("cd services/api && make test")) == ["API"]
    assert rules_in(agent.edit("web/app.js")) == ["WEB"]
    assert agent.edit("services/api/poetry.lock") == ""
    assert rules_in(agent.edit("web/yarn.lock")) == ["LOCK"]
    assert rules_in(agent.run("git push -f")) == ["FORCE"]
    assert agent.run("ship it") + agent.read("memory/tides.md") == ""

    # A subagent and a compacted context have been told nothing.
    if agent.has_subagents:
        helper, told = agent.subagent()
        assert rules_in(told) == ["CORE", "ME"]
        assert rules_in(helper.run("ship it") + helper.edit("web/app.js")) == ["SHIP", "WEB"]
        assert agent.run("ship it") == ""
    assert rules_in(agent.compact() + agent.run("ls")) == BOOT
    assert rules_in(agent.run("ship it") + agent.edit("web/app.js")) == ["SHIP", "WEB"]
    agent.end()
    assert is_clean(ferry)

    # Tuesday: another project. The user's own rules come along, and the first project's do not.
    harbour = Folder(tmp_path / "harbour").add("memory/_CORE.md", "RULE-HARBOUR", name="core")
    install(harbour, *hosts)
    commit(harbour)
    agent = session(harbour)
    assert rules_in(agent.start()) == ["HARBOUR", "ME"]
    assert rules_in(agent.run("ship it") + agent.run("git push -f")) == ["FORCE"]
    told = agent.prompt("Remember that berth 4 is shut.") + agent.run("ls")
    assert told.count("asked you to remember") == 1
    agent.end()
    assert is_clean(harbour)
    assert session(harbour).start().count("berth 4 is shut") == 1

    # Wednesday: two worktrees. The host's project folder stays at the main checkout.
    for name, place in (("north", ferry / ".worktrees/north"), ("south", tmp_path / "south")):
        ferry.write(".git/info/exclude", ".worktrees\n")
        git(ferry, "worktree", "add", "-b", name, place)
        rule = f"RULE-{name.upper()}"
        Folder(place / "memory").add(f"gotchas/{name}.md", rule, match="sail*", trigger="none")
        agent = session(ferry, cwd=place)
        assert rules_in(agent.run("sail") + agent.read("memory/tides.md")) == [name.upper()]
        assert otto("wrap", "--gist", f"Sailed {name}.", cwd=place).returncode == 0
        commit(place)
    assert session(ferry).run("sail") == ""

    # Thursday: they merge. Every read is in the main checkout's own log, once.
    git(ferry, "merge", "north")
    git(ferry, "merge", "south", "-m", "Merge")
    agent = session(ferry)
    assert rules_in(agent.start() + agent.run("sail")) == sorted([*BOOT, "NORTH", "SOUTH"])
    agent.end()
    assert is_clean(ferry)
    for _ in range(2):
        assert otto("wrap", cwd=ferry).returncode == 0
    assert reads_of("tides", ferry / "memory/.otto/access-log.jsonl") == 3
    assert reads_of("migrate", ferry / "memory/api/.otto/access-log.jsonl") == 1
    assert reads_of("force", personal / "access-log.jsonl") == 2
    commit(ferry)

    # Friday: a teammate's clone has the team's rules, and nothing of this user or machine.
    for project in (ferry, harbour):
        assert not any(
            b"RULE-ME" in data or b"RULE-FORCE" in data for data in project.files().values()
        )
    git(tmp_path, "clone", ferry.root, "clone")
    clone = Folder(tmp_path / "clone")
    assert str(tmp_path.parent) not in git(clone, "show", "--format=", "--root", "main^@", "main")
    monkeypatch.setenv("OTTO_PERSONAL", str(tmp_path / "nobody"))
    agent = session(clone)
    assert rules_in(agent.start()) == ["CORE", "STATE"]
    assert agent.run("ship it").startswith(STOPPED) and agent.run("git push -f") == ""
    agent.end()
    assert is_clean(clone)
