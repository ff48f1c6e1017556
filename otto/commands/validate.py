"""`otto validate`: regenerate the index and tripwires, and enforce the laws."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from otto.checks.base_laws import graph_at
from otto.checks.code_check import CodeCheck
from otto.checks.laws import DEFAULT_LAWS, LAWS, check_with_lobes, count_errors, count_nodes
from otto.commands.common.command import DRY_RUN, REPO, Command, McpTool, argument, switch
from otto.commands.common.formatting import finding_lines, verdict_line
from otto.commands.common.memory import Memory
from otto.errors import OttoError
from otto.graph.boot_parts import join, note_parts, required_parts
from otto.graph.generated import load_and_regenerate
from otto.graph.git import fork_point
from otto.graph.graph import Graph
from otto.graph.layouts import instructions_hint
from otto.graph.lock import unfinished
from otto.recall.boot import Cost, boot_cost, text_cost
from otto.recall.warnings import symlink_notices
from otto.text.problems import Finding


class Validation(NamedTuple):
    """The verdict on a graph and its lobes.

    `written` lists the files that changed. `base_boot` is the cost of boot at `base`, and `diff`
    what a dry run of `fix` would do.
    """

    ok: bool
    layout: str
    nodes: int
    boot: Cost
    base_boot: Cost | None
    findings: list[Finding]
    written: list[str]
    dry_run: bool
    diff: str
    notices: list[str]

    def __bool__(self) -> bool:
        return self.ok


def run(
    memory: Memory,
    *,
    check: bool = False,
    strict: bool = False,
    fix: bool = False,
    base: str | None = None,
    dry_run: bool = False,
    code: bool = False,
    repo: str | os.PathLike[str] | None = None,
) -> Validation:
    """Regenerate the index and tripwires, and report every broken law.

    With `check` nothing is written, and an outdated index is a finding. With `strict` a
    warning fails too. `fix` first mends frontmatter. `base` is a git ref to compare with.
    `code` also checks the memory against its repository, or against the one at `repo`.
    """
    loader = memory.loader
    code_check = CodeCheck(code, repo, base)
    written: list[str] = []
    notices: list[str] = []
    diff = ""
    if fix:
        from otto.edits.autofix import autofix  # all that edits nodes is slow to import

        if check:
            raise OttoError("--fix writes, and --check does not", "use --fix --dry-run")
        graph, written, diff, notices = autofix(loader, dry_run, code_check)
    elif check or dry_run:
        graph = loader.graph()
    else:
        graph, generated = load_and_regenerate(loader)
        written = generated.written
        notices = generated.notices
    notices += _layout_notices(graph)
    laws = list(LAWS) if check else DEFAULT_LAWS
    boot = boot_cost(graph)
    if base is None:
        findings = check_with_lobes(graph, laws, code=code_check)
        base_boot = None
    else:
        findings, base_boot = _check_against(base, graph, laws, boot, code_check)
    notices += unfinished(graph.root) + symlink_notices(graph) + code_check.notices
    return Validation(
        ok=not findings if strict else count_errors(findings) == 0,
        layout=graph.layout.name,
        nodes=count_nodes(graph),
        boot=boot,
        base_boot=base_boot,
        findings=findings,
        written=written,
        dry_run=dry_run,
        diff=diff,
        notices=list(dict.fromkeys(notices)),
    )


def _layout_notices(graph: Graph) -> list[str]:
    """A notice if the folder and the layout do not seem to go together."""
    if graph.layout.is_project and not graph.by_path:
        return ["this folder has no CLAUDE.md, AGENTS.md, GEMINI.md or rule file to check"]
    hint = instructions_hint(graph.root) if graph.lacks_core else ""
    return [f"this looks like a project and not a graph; {hint}"] if hint else []


def _check_against(
    ref: str, graph: Graph, laws: list[str], boot: Cost, code: CodeCheck
) -> tuple[list[Finding], Cost | None]:
    """The findings, with those on what changed since a git ref, and what boot cost at that ref.

    There is no earlier graph to compare with if the memory is outside the repository, or is a
    project's instructions. Then the ref only narrows the stale references.
    """
    commit = fork_point(code.folder_of(graph), ref)
    if graph.layout.is_project or not code.holds(graph):
        return check_with_lobes(graph, laws, code=code), None
    with graph_at(graph, commit) as base:
        return check_with_lobes(graph, laws, base, code), _boot_cost_at(base, graph, boot)


def _boot_cost_at(base: Graph, graph: Graph, boot: Cost) -> Cost:
    """What boot cost at the base: today's cost, less the growth of the files that it must load.

    The base is a temporary copy with no folders around it, so its own boot would report links
    out of it as broken.
    """
    if not base.tier("core"):
        return Cost(0, 0)
    before = text_cost(join(required_parts(base) + note_parts(base)))
    now = text_cost(join(required_parts(graph) + note_parts(graph)) if graph.tier("core") else "")
    return Cost(boot.bytes + before.bytes - now.bytes, boot.tokens + before.tokens - now.tokens)


def _format_text(result: Validation, memory: Memory) -> Iterator[str]:
    yield result.diff
    yield from finding_lines(result.findings, memory.dir)
    yield _summary(result)


def _format_github(result: Validation, memory: Memory) -> Iterator[str]:
    from otto.commands.common.ci_formats import github_annotations  # slow: `json` and `urllib`

    yield from github_annotations(result.findings, memory.dir)
    yield _summary(result)


def _format_sarif(result: Validation, memory: Memory) -> Iterator[str]:
    from otto.commands.common.ci_formats import sarif_log  # slow: `json` and `urllib`

    yield sarif_log(result.findings, memory.dir)
    yield "\n"


def _summary(result: Validation) -> str:
    return verdict_line(
        nodes=result.nodes,
        layout=result.layout,
        boot=result.boot,
        base_boot=result.base_boot,
        findings=result.findings,
        written=result.written,
        is_planned=bool(result.diff),
    )


COMMAND = Command(
    name="validate",
    run=run,
    summary="check the memory for broken links, oversized files and other problems",
    details="""\
Each problem is printed with its file, its line, the check (law) that found it and a fix.
Exits 1 if there is an error. Also regenerates the index, GRAPH.md, and the list of
warnings, _TRIPWIRES.md. With --layout instructions it checks a repository's CLAUDE.md,
AGENTS.md and rule files instead.""",
    examples=(
        "otto validate memory",
        "otto validate memory --fix --dry-run",
        "otto validate . --layout instructions",
        "otto validate memory --check --base origin/main --format github",
    ),
    arguments=(
        switch("--check", "write nothing, and fail if the generated files are out of date"),
        switch("--strict", "fail on warnings too"),
        switch("--fix", "add missing frontmatter, quote ambiguous YAML, and follow moved files"),
        argument("--base", "also check what changed since this git ref", metavar="REF"),
        DRY_RUN,
        switch("--code", "also report paths and names that are gone from the code"),
        REPO,
    ),
    takes_dir=True,
    formats={"text": _format_text, "github": _format_github, "sarif": _format_sarif},
    fails=lambda result: not result.ok,
    mcp=McpTool(
        "Check your memory for broken links, oversized files and other problems. "
        "Each finding gives its file, its line and a fix.",
        effect="reads",
        order=50,
        hidden=("--check", "--strict", "--fix", "--base", "--code", "--repo"),
        always_dry_run=True,
    ),
)
