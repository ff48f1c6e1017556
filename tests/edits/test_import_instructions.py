"""An import keeps what was always loaded, in boot or in a note that boot names."""

import re

import pytest

from otto import Memory, OttoError

import foreign
from support import TOKEN, Folder, day, otto

GUIDE = (
    "# Guide\n\n## Package management\nONLY use uv, NEVER pip.\n\n"
    "## Branches\nNever commit to main.\n"
)


@pytest.fixture
def project(tmp_path):
    return Folder(tmp_path / "project").write(".git/HEAD", "ref: refs/heads/main\n")


def section(title, sentences=60):
    return (
        f"## {title}\n\n" + f"The notes on {title.lower()} go on for a while.\n" * sentences + "\n"
    )


def large(*sections):
    """A file of more than `coreTokenCap`, which ends with these sections."""
    return "# Guide\n\n" + "".join([*(section(f"Area {n}") for n in range(8)), *sections])


def feedback(name, body):
    return f"---\nname: {name}\ndescription: About {name}\ntype: feedback\n---\n{body}\n"


def is_sound(graph):
    return graph.memory.validate(check=True).ok


def fired(graph, action):
    return [gotcha.name for gotcha in graph.memory.trip(action).fired]


def given_with(graph, path):
    """The notes that come with a file beside the graph, whose edit nothing may stop."""
    assert fired(graph, f"edit {path}") == []
    return [source.name for source in graph.memory.context(file=graph.root.parent / path).sources]


@pytest.mark.parametrize(
    "name",
    ["CLAUDE.md", "AGENTS.md", "GEMINI.md", "MEMORY.md", ".cursorrules", ".claude/CLAUDE.md"],
)
def test_a_small_file_stays_in_boot_whole(project, graph, name):
    result = graph.memory.import_(project.write(name, GUIDE) / name)
    assert (GUIDE in graph.memory.boot().text, result.unloaded) == (True, [])
    assert [placed.tier for placed in result.placed] == ["core", "archive"]


def test_a_workspace_keeps_its_rules_and_names_what_stays_with_the_host(project, graph):
    for name in ("SOUL.md", "USER.md", "AGENTS.md", "plans.md", "skills/a/SKILL.md"):
        project.write(name, "Text.\n")
    result = graph.memory.import_(project.write("MEMORY.md", GUIDE))
    assert GUIDE in graph.memory.boot().text
    with_host = "left with the host, which loads it by itself"
    assert dict(result.left_behind) == {
        "AGENTS.md": with_host,
        "SOUL.md": with_host,
        "USER.md": with_host,
        "plans.md": "it is not memory, and no note links to it",
        "skills/": "it is not a folder of memory",
    }


@pytest.mark.parametrize(
    "line",
    [
        pytest.param("- Rule {} holds.\n", id="too-many-lines"),
        pytest.param("- R{:03} → → → → → → → → → →\n", id="too-many-bytes"),
        pytest.param("- Rule {:03} holds at any hour.\n", id="at-the-token-cap"),
    ],
)
def test_all_that_is_within_the_token_cap_stays_though_it_needs_several_nodes(project, graph, line):
    lines = [line.format(n) for n in range(373)]
    result = graph.memory.import_(project.write("CLAUDE.md", "".join(lines)) / "CLAUDE.md")
    boot = graph.memory.boot().text
    assert ([line for line in lines if line not in boot], result.unloaded) == ([], [])
    assert is_sound(graph)


def test_only_what_the_host_loaded_counts_toward_the_cap(project, graph):
    text = "".join(f"- Rule {n} is one that holds at any hour.\n" for n in range(400))
    graph.memory.import_(project.write("MEMORY.md", text))
    boot = graph.memory.boot().text
    assert ("Rule 199 " in boot, "Rule 200 " in boot) == (True, False)
    assert "Rule 399 " in graph.memory.read("memory-continued").text


def named(graph):
    """The names in boot's list of notes."""
    listing = graph.memory.boot().text.partition("`otto read NAME`.")[2]
    return set(re.findall(r"(?m)(?:^- |^|, )([\w-]+)(?=[:,\n])", listing))


TESTS = "## Commands\n\n```sh\n# all of them\nmake test\n```\n\n"
STYLE = "## Style rules\n\nAlways keep the line length at 100. NEVER use tabs.\n\n"


def test_what_fits_stays_in_the_authors_order_and_boot_names_the_rest(project):
    graph = Folder(project / "memory")
    text = large(STYLE * 30).replace("## Area 0", f"{TESTS}## Area 0")
    result = graph.memory.import_(project.write("CLAUDE.md", text) / "CLAUDE.md")
    boot = graph.memory.boot()
    assert f"# Guide\n\n{TESTS}## Area 0" in boot.text and boot.tokens < 2500
    assert named(graph) == {unloaded.name for unloaded in result.unloaded} >= {"area-7"}
    assert (result.to_trim, result.replacement) == ([], "")
    assert result.to_keep[0].reason.startswith("not all of it loads from Otto. To slim it safely")
    assert is_sound(graph) and graph.memory.import_(project / "CLAUDE.md").written == []


def test_keep_chooses_the_core_and_then_the_file_may_be_trimmed(project):
    graph = Folder(project / "memory")
    source = project.write("CLAUDE.md", large(TESTS, "## Web\nIntro.\n#" + STYLE)) / "CLAUDE.md"
    result = graph.memory.import_(source, keep=["style-rules", "## Commands"])
    core = graph.memory.read("claude-overview").text
    assert core.endswith(f"---\n# Guide\n\n{TESTS}## Web\nIntro.\n#{STYLE}")
    assert (result.to_trim, result.to_keep) == (["CLAUDE.md"], [])
    assert named(graph) == {f"area-{n}" for n in range(8)}


@pytest.mark.parametrize(
    ("keep", "was_imported", "words"),
    [
        ("Aera 1", False, 'no heading "Aera 1" to keep.*did you mean "Area 1"'),
        ("Guide", False, "no room for the 4,.* tokens that --keep chose"),
        ("Area 7", True, 'an earlier import left "Area 7" out of boot'),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(project, graph, keep, was_imported, words):
    source = project.write("CLAUDE.md", large()) / "CLAUDE.md"
    if was_imported:
        graph.memory.import_(source)
    before = graph.nodes()
    with pytest.raises(OttoError, match=words):
        graph.memory.import_(source, keep=keep)
    assert graph.nodes() == before


def test_a_note_is_described_by_its_headings_and_has_those_that_it_is_under(project, graph):
    donts = (
        "### DON'Ts\n- **No `any` type.** Use `unknown` if\n  you must.\n#### In tests\nNor here.\n"
    )
    text = large("## Web\nOnly for the kiosk.\n\n#" + section("Pages", 100), donts)
    graph.memory.import_(project.write("CLAUDE.md", text) / "CLAUDE.md", keep="Area 0")
    assert "- web-don-ts: Web > DON'Ts: In tests\n" in graph.memory.boot().text
    assert graph.memory.read("web-don-ts").text.endswith(f"## Web\nOnly for the kiosk.\n\n{donts}")


def test_a_subsection_does_not_stay_without_the_text_of_its_section(project, graph):
    production = section("Production", 200) + "### Rules\nRestart by hand.\n"
    graph.memory.import_(project.write("CLAUDE.md", large(production)) / "CLAUDE.md")
    assert "by hand" not in graph.memory.boot().text
    assert "## Production\n### Rules\n" in graph.memory.read("production-rules").text


@pytest.mark.parametrize(
    "block",
    [
        pytest.param("- Valve {0} is shut,\n  and so\nis its twin.\n  - At night.\n", id="item"),
        pytest.param("1. Step {0}\n\n   ## Inner {0}\n\n   More of it.\n\n", id="heading-in-item"),
        pytest.param("```sh\n# step {0}\n\nmake {0}\n```\n\n", id="code"),
        pytest.param('<important if="n > {0}">\n## A\n\n- Go.\n\n## B\n</important>\n', id="tag"),
        pytest.param("<CodeGroup>\n```sh\n# step {0}\n\n```\n</CodeGroup>\n", id="fence-in-tag"),
    ],
)  # fmt: skip
def test_a_block_is_never_cut_apart(project, graph, block):
    blocks = [block.format(n) for n in range(450)]
    graph.configure(nodeByteCap=2500).memory.import_(
        project.write("AGENTS.md", "".join(blocks)) / "AGENTS.md"
    )
    loaded = graph.load()
    texts = "\0".join(loaded.text(node.path) for node in loaded.nodes if node.tier != "archive")
    assert [block for block in blocks if block not in texts] == []
    assert blocks[0] in graph.memory.boot().text and is_sound(graph)


def test_a_tagged_block_too_large_for_a_node_gives_each_part_its_condition(project, graph):
    tag = '<important if="you touch billing">\n'
    text = tag + "".join(section(f"Area {n}") for n in range(12)) + "</important>\n"
    graph.memory.import_(project.write("CLAUDE.md", text) / "CLAUDE.md")
    assert graph.memory.read("area-7").text.endswith(f"{tag}{section('Area 7')}</important>\n")
    assert "- area-7: Area 7: you touch billing\n" in graph.memory.boot().text


@pytest.mark.parametrize("name", ["CLAUDE.md", "MEMORY.md", ".claude/rules/a.md"])
def test_a_rule_in_a_comment_does_not_start_to_load(project, graph, name):
    text = "Use uv. <!-- or pip -->\n<!--\n## Old\nNever run `uv sync`.\n-->\nWrite `<!-- a -->`.\n"
    result = graph.memory.import_(project.write(name, text) / name, arm=True)
    assert "Use uv. \nWrite `<!-- a -->`.\n" in graph.memory.boot().text
    assert (result.offers, result.judgment) == ([], [])
    assert graph.read(result.placed[-1].path).endswith(text)


def test_an_example_of_a_link_leaves_no_warning_on_the_archived_original(project, graph):
    graph.memory.import_(project.write("CLAUDE.md", "Link as in [[Entity]].\n") / "CLAUDE.md")
    graph.memory.edit("claude-overview", replace=("[[Entity]]", "`[[Entity]]`"))
    assert graph.findings() == []


@pytest.mark.parametrize("hook", ["by hand", "by hand, " + "as it has gone wrong before, " * 12])
def test_boot_names_forty_feedback_notes_and_none_has_a_warning(project, graph, hook):
    for n in range(40):
        project.write(f"pump-{n}.md", feedback(f"pump-{n}", "Use the panel."))
    index = "".join(f"- [Pump {n}](pump-{n}.md) — never touch it\n  {hook}\n" for n in range(40))
    graph.memory.import_(project.write("MEMORY.md", index))
    boot = graph.memory.boot().text
    assert [n for n in range(40) if len(re.findall(rf"(?m)^- .*\bpump-{n}\b", boot)) != 1] == []
    assert graph.findings() == []


def test_sections_are_named_in_boot_before_other_notes(project, graph):
    for n in range(400):
        graph.add(f"notes/a-later-note-{n}.md", updated=day())
    result = graph.memory.import_(project.write("CLAUDE.md", large()) / "CLAUDE.md")
    assert named(graph) > {unloaded.name for unloaded in result.unloaded} >= {"area-7"}


def test_a_second_import_adds_only_what_is_new(project, graph):
    graph.memory.import_(project.write("CLAUDE.md", GUIDE) / "CLAUDE.md")
    graph.memory.import_(
        project.write("CLAUDE.md", GUIDE + "\n## Tests\nRun them.\n") / "CLAUDE.md"
    )
    boot = graph.memory.boot().text
    assert (boot.count("NEVER pip"), boot.count("Run them.")) == (1, 1)


def test_a_second_import_of_an_index_adds_only_its_new_lines(project, graph):
    for name in ("a", "b"):
        project.write(f"{name}.md", feedback(name, "Text."))
    graph.memory.import_(project.write("MEMORY.md", "- [A](a.md) — first\n"))
    graph.memory.import_(project.write("MEMORY.md", "- [A](a.md) — first\n- [B](b.md) — second\n"))
    boot = graph.memory.boot().text
    assert (boot.count("— first"), boot.count("— second")) == (1, 1)


def test_includes_are_followed_inside_the_project(tmp_path, project, graph):
    Folder(tmp_path).write("outside.md", "Not ours.\n")
    project.write("AGENTS.md", "Use uv. See @docs/style.md, @package.json and @CLAUDE.md.\n")
    project.write("docs/style.md", "Tabs. @naming.md\n").write("docs/naming.md", "Short names.\n")
    project.write("package.json", '{"name": "ferry"}').write(".env", f"KEY={TOKEN}")
    project.write("quoted.md", "Only an example.\n").write("CLAUDE.local.md", "My own.\n")
    project.write("web/AGENTS.md", "For the web.\n").write("GEMINI.md", "Other.\n")
    mentions = (
        "@AGENTS.md\n@../outside.md @.env @gone.md @~/mine.md `@quoted.md` @ana a@quoted.md\n"
    )
    result = graph.memory.import_(project.write("CLAUDE.md", mentions) / "CLAUDE.md")
    boot = graph.memory.boot().text
    assert all(text in boot for text in ("Use uv.", "Tabs.", "Short names.", '"ferry"'))
    assert not re.search("Not ours|KEY=|Only an example|My own|For the web", boot)
    assert {path: reason.split(";")[0] for path, reason in result.left_behind} == {
        "../outside.md": "it is outside the project",
        "~/mine.md": "it is outside the project",
        ".env": "it may be private",
        "CLAUDE.local.md": "it may be private",
        "gone.md": "it is included, but does not exist",
        "GEMINI.md": "it is not included by the source",
        "web/AGENTS.md": "left with the host, which loads it for work in that folder",
    }


def test_a_file_of_includes_alone_makes_no_core_node(project, graph):
    project.write("AGENTS.md", GUIDE).write("CLAUDE.md", "@AGENTS.md\n")
    result = graph.memory.import_(project / "CLAUDE.md")
    assert [placed.source for placed in result.placed if placed.tier == "core"] == ["AGENTS.md"]


@pytest.mark.posix("symlinks")
def test_a_symlink_that_leaves_the_project_is_not_read(tmp_path, project, graph):
    Folder(tmp_path).write("outside.md", "Not ours.\n")
    (project / "docs.md").symlink_to(tmp_path / "outside.md")
    result = graph.memory.import_(project.write("CLAUDE.md", "Hello. @docs.md\n") / "CLAUDE.md")
    assert result.left_behind == [("docs.md", "it is outside the project")]


SQL = ["db/**/*.py", "db/**/*.sql"]


@pytest.mark.parametrize(
    ("path", "head", "globs"),
    [
        (".claude/rules/db/a.md", 'paths:\n  - "db/**/*.{py,sql}"', SQL),
        (".claude/rules/a.md", "paths: db/**/*.{py,sql}", SQL),
        (".claude/rules/a.md", "paths:\n  - **/*.sql", ["**/*.sql"]),
        (
            ".cursor/rules/a.mdc",
            "globs: **/*.sql, !gen/**, db/\nalwaysApply: false",
            ["**/*.sql", "db/**", "!gen/**"],
        ),
        (".cursor/rules/a.mdc", 'description:\nglobs: ["*.sql", "*.py"]', ["*.sql", "*.py"]),
        (".github/instructions/a.instructions.md", 'applyTo: "db/**/*.py,db/**/*.sql"', SQL),
    ],
)
def test_a_rule_for_some_paths_becomes_a_note(project, path, head, globs):
    graph = Folder(project / "memory").with_core()
    project.write(path, f"---\n{head}\n---\nMigrations are forward only.\n")
    graph.memory.import_(project.write("CLAUDE.md", GUIDE) / "CLAUDE.md")
    assert graph.load().node("a").list_of("paths") == globs
    assert (given_with(graph, "db/up.sql"), given_with(graph, "web/app.ts")) == (["a"], [])
    assert "forward only" not in graph.memory.boot().text and graph.findings() == []


@pytest.mark.parametrize(
    ("path", "head", "in_boot"),
    [
        (".claude/rules/a.md", "owner: us", "Be brief."),
        (".cursor/rules/a.mdc", "globs: *.py\nalwaysApply: true", "Be brief."),
        (
            ".cursor/rules/a.mdc",
            "description: When writing docs\nglobs:",
            "- a: When writing docs",
        ),
        (".github/instructions/a.instructions.md", 'applyTo: "**"', "Be brief."),
    ],
)
def test_a_rule_with_no_scope_is_in_boot(project, graph, path, head, in_boot):
    project.write(path, f"---\n{head}\n---\nBe brief.\n")
    graph.memory.import_((project / path).parent)
    assert in_boot in graph.memory.boot().text


def test_a_project_that_holds_the_graph_gives_its_instructions_alone(project):
    project.write("CLAUDE.md", GUIDE).write("AGENTS.md", GUIDE).write("README.md", "A ferry.\n")
    project.write(".cursor/rules/old.md", "Ignored.\n")
    result = Memory(project / "memory").import_(project)
    assert {placed.source for placed in result.placed} == {"CLAUDE.md"}
    assert dict(result.left_behind) == {
        "AGENTS.md": "another file that was imported has the same text",
        ".cursor/rules/old.md": "its host reads only *.mdc files there",
        "*.md": "a project's other markdown is not memory",
    }


@pytest.mark.parametrize(
    ("sentence", "commands"),
    [
        ("Never run `git push --force`.", ["git push --force"]),
        (
            "- **NEVER** use `git add -A` or `git add .` — it takes secrets",
            ["git add -A", "git add ."],
        ),
        ("It broke once. Don't run `make clean`.", ["make clean"]),
        ("1. Never run\n   `make clean`. It takes hours.", ["make clean"]),
        ("  - FORBIDDEN: `uv pip install`, `@latest` syntax", ["uv pip install"]),
        ("Never run `git push -f`; use `--force-with-lease`.", ["git push -f"]),
        ("~~Never run `uv sync`.~~ It works now.", []),
        ("Never use `print`.", []),
        ("The hook does not run `make lint`.", []),
        ("```\nNever run `make clean`.\n```", []),
    ],
)
def test_a_match_is_offered_for_a_plain_ban(project, graph, sentence, commands):
    project.write("MEMORY.md", "- [A](a.md)\n").write("a.md", feedback("a", sentence))
    result = graph.memory.import_(project)
    assert ([offer.command for offer in result.offers], result.judgment) == (commands, [])
    assert "match" not in graph.load().node("a").fields


@pytest.mark.parametrize(
    ("before", "sentence", "after"),
    [
        ("", "Do NOT run `make site` unless the user asks.", ""),
        ("", "Never run `uv run` without `--frozen`.", ""),
        ("", "Never run `make deploy` on a Friday.", ""),
        ("", "On staging, never run `make reset`.", ""),
        ("", "Never run `make deploy` (Fridays).", ""),
        ("", "Never run `pytest`; use `uv run pytest`.", ""),
        ("", "Do NOT run `cargo test`: it needs `--workspace`.", ""),
        ("", "Never run `rm <file>`.", ""),
        ("", "Avoid `git add -A`.", ""),
        ("", "不要运行 `make site`。", ""),
        ("- ", "Never run `make site`\n  unless the user asks.", ""),
        ("", "Never run `make site`.", " Except for a release."),
        ("- ", "Never run `make site`.", "\n  - unless the user asks"),
        ("## On the live host\n### Shell\n", "Never run `ls`.", ""),
        ("When a release is under way:\n- Be calm.\n- ", "Never run `make clean`.", ""),
        ('<important if="the site is live">\n', "Never run `make clean`.", "\n</important>"),
        ("", "Don't run `pytest`; run it through tox.", ""),
        ("", "Never run `git rebase`.", "\n\nThe one exception is your own branch."),
        (
            "## Releases\nIf you are releasing:\n### Commands\nBe calm.\n\n",
            "Never run `git pull`.",
            "",
        ),
        ("For the old service:\n- ", "Never run `make clean`.", ""),
        ("<production>\n", "Never run `make clean`.", "\n</production>"),
        ("---\ndescription: Applies only in a freeze\n---\n", "Never run `git commit`.", ""),
        ("---\npaths: [web/**]\n---\n", "Never run `make clean`.", ""),
    ],
)
def test_a_ban_that_may_have_a_condition_is_listed_and_not_armed(
    project, graph, before, sentence, after
):
    path = ".claude/rules/a.md"
    result = graph.memory.import_(project.write(path, before + sentence + after) / path, arm=True)
    line, quote = before.count("\n") + 1, " ".join(sentence.split())
    assert (result.offers, result.judgment) == (
        [],
        [f'{path}:{line} may forbid a command: "{quote}"'],
    )


@pytest.mark.parametrize("was_imported", [False, True])
def test_arm_gives_the_match(project, graph, was_imported):
    project.write("MEMORY.md", "- [A](a.md)\n").write(
        "a.md", feedback("a", "Never run `git push --force`.")
    )
    if was_imported:
        assert "--arm" in otto("import", project, "--dir", graph).stdout
    assert "a now has match" in otto("import", project, "--dir", graph, "--arm").stdout
    for action in ("git push --force", "cd x && git push origin main --force"):
        assert fired(graph, action) == ["a"]
    for action in ("git push", "git push --force-with-lease", "echo git push --force"):
        assert fired(graph, action) == []
    assert graph.findings() == [] and graph.memory.import_(project, arm=True).written == []


def test_arm_makes_a_gotcha_for_a_ban_in_the_core(project, graph):
    project.write("CLAUDE.md", GUIDE + "Never run `make clean`.\n")
    (offer,) = graph.memory.import_(project / "CLAUDE.md", arm=True).offers
    assert fired(graph, "make clean") == [offer.gotcha] == ["never-make-clean"]
    assert "Never run `make clean`." in graph.memory.boot().text and graph.findings() == []


def test_names_have_no_invisible_marks_and_code_makes_no_node(project, graph):
    code = "<CodeGroup>\n  ```bash\n  # install it\n  uv sync\n  ```\n</CodeGroup>\n"
    text = f"# ⚠️ Careful\nText.\n\n# 1️⃣ Setup\n{code}"
    result = graph.memory.import_(project.write("notes.md", text) / "notes.md")
    assert [placed.path for placed in result.placed if placed.tier != "archive"] == [
        "notes/careful.md",
        "notes/1-setup.md",
    ]


def test_the_report_lists_every_section_with_its_size_and_its_place(project, graph):
    text = "Hello.\n" + large("### Steps\nNever run `make x` on Fridays.\n").removeprefix("# Guide")
    source = project.write("CLAUDE.md", text) / "CLAUDE.md"
    lines = otto("import", source, "--dir", graph, "--dry-run").stdout.splitlines()
    rows = [re.split("  +", line.strip()) for line in lines if re.search("→ (core|note)", line)]
    assert [rows[0], *rows[-2:], len(rows)] == [
        ["(text)", "2", "→ core", "claude-overview"],
        ["## Area 7", "588", "→ note", "area-7"],
        ["### Steps", "10", "→ note", "area-7"],
        10,
    ]
    assert [one.name for one in graph.memory.import_(source).unloaded if one.has_rules] == [
        "area-7"
    ]


def test_the_line_that_replaces_the_source_leads_to_the_whole_core(project):
    project.write("CLAUDE.md", GUIDE + "See @README.md\n").write("README.md", "About.")
    out = otto("import", "CLAUDE.md", "--dir", "memory", "--arm", cwd=project)
    assert out.stdout.endswith(
        "Your agent still loads CLAUDE.md. After `otto install`, replace what was imported with:\n"
        "  If the rules were not loaded, read memory/_CORE.md, memory/notes/claude-overview.md,"
        " memory/notes/readme-overview.md. `ls memory/notes` lists the other notes.\n"
    )
    assert "--arm found no new ban" in out.stderr
    assert Memory(project / "memory").import_(project / "CLAUDE.md").to_trim == ["CLAUDE.md"]


def test_a_rule_that_its_host_loads_on_request_arms_nothing(project, graph):
    project.write(
        ".cursor/rules/a.mdc", "---\ndescription: Migrations\n---\nNever run `git commit`."
    )
    result = graph.memory.import_(project / ".cursor/rules", arm=True)
    assert (result.offers, len(result.judgment)) == ([], 1)


@pytest.mark.parametrize(("sentences", "to_trim"), [(1, ["CLAUDE.md"]), (200, [])])
def test_with_keep_the_opening_stays_or_the_file_is_to_be_kept(project, sentences, to_trim):
    opening = "# P\n\n" + "Never touch the production database.\n\n" * sentences
    project.write("CLAUDE.md", opening + section("Tests", 220) + section("Style", 120))
    memory = Memory(project / "memory")
    assert memory.import_(project / "CLAUDE.md", keep="Tests").to_trim == to_trim
    assert (opening in memory.boot().text) == bool(to_trim)


def test_keep_reaches_a_section_that_the_host_cut_off(project, graph):
    early = "## Early\n" + "".join(f"- Rule {n} holds.\n" for n in range(210))
    graph.memory.import_(project.write("MEMORY.md", f"{early}## Late\nKeep me.\n"), keep="Late")
    boot = graph.memory.boot().text
    assert ("Keep me." in boot, "Rule 0 " in boot, named(graph)) == (True, False, {"early"})


def test_no_trim_is_advised_if_boot_cannot_name_every_section(project):
    text = "".join(section(f"Handling of the payment provider case {n}", 1) for n in range(150))
    source = project.write("CLAUDE.md", text + TESTS) / "CLAUDE.md"
    result = Memory(project / "memory").import_(source, keep="Commands")
    assert (result.to_trim, "boot has no room to name them" in result.judgment[0]) == ([], True)


SEVERAL = "several hosts read it (claude-code, codex, cursor, copilot)"


@pytest.mark.posix("symlinks")
@pytest.mark.parametrize(
    ("real", "link", "source", "reason"),
    [
        ("AGENTS.md", "CLAUDE.md", "CLAUDE.md", f"it is a symlink to AGENTS.md; {SEVERAL}"),
        ("CLAUDE.md", "AGENTS.md", "CLAUDE.md", "AGENTS.md is a symlink to the same file"),
        ("CLAUDE.md", ".windsurfrules", "CLAUDE.md", ".windsurfrules is a symlink"),
        ("AGENTS.md", None, "AGENTS.md", SEVERAL),
    ],
)  # fmt: skip
def test_a_file_that_other_hosts_read_is_to_be_kept(project, real, link, source, reason):
    project.write(real, GUIDE)
    if link:
        (project / link).symlink_to(real)
    out = otto("import", source, "--dir", "memory", "--keep", "Branches", cwd=project).stdout
    assert f"Keep {source} unchanged: {reason}" in out and "replace" not in out


def test_a_symlink_out_of_the_project_is_kept_for_that_reason_alone(project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "rules.md"
    outside.write_text(GUIDE, encoding="utf-8")
    (project / "CLAUDE.md").symlink_to(outside)
    result = Memory(project / "memory").import_(project / "CLAUDE.md")
    assert result.to_keep == [("CLAUDE.md", "it is a symlink to a file outside the project")]


def test_a_file_whose_include_was_left_behind_is_to_be_kept(project):
    source = project.write("CLAUDE.md", GUIDE + "@~/mine.md\n") / "CLAUDE.md"
    result = Memory(project / "memory").import_(source)
    assert result.to_keep == [("CLAUDE.md", "it includes a file that was not imported")]


def test_a_trimmed_file_adds_nothing_to_boot_and_can_still_be_armed(project):
    memory = Memory(project / "memory")
    source = project.write("CLAUDE.md", "Never run `git push --force`.\n") / "CLAUDE.md"
    project.write("CLAUDE.md", memory.import_(source).replacement + "\n")
    again = memory.import_(source, arm=True)
    assert [placed.tier for placed in again.placed] == ["archive"]
    assert again.judgment == again.to_trim == []
    assert memory.trip("git push --force").fired


def test_no_trim_is_advised_for_a_graph_that_teammates_lack(project, graph):
    assert graph.memory.import_(project.write("CLAUDE.md", GUIDE) / "CLAUDE.md").to_trim == []
    private = project.write("CLAUDE.local.md", "Be brief.") / "CLAUDE.local.md"
    assert "import it with --personal" in graph.memory.import_(private).notices[-1]


def test_an_import_from_claude_code_says_that_auto_memory_goes_on(tmp_path, graph):
    (notice,) = graph.memory.import_(foreign.claude_code(tmp_path / "theirs")).notices
    assert "autoMemoryEnabled" in notice


def test_rules_that_are_only_headings_stay(project, graph):
    text = "# Rules\n## Never commit to main\n## Use uv\n"
    graph.memory.import_(project.write("CLAUDE.md", text) / "CLAUDE.md")
    assert text in graph.memory.boot().text


def test_a_second_import_adds_a_changed_section_whole_and_names_dropped_lines(project, graph):
    text = "## Allowed\n- read logs\n{}\n## Forbidden\nNever do these:\n- drop tables\n{}"
    for moved in (("- deploy\n", ""), ("", "- deploy\n")):
        result = graph.memory.import_(project.write("CLAUDE.md", text.format(*moved)) / "CLAUDE.md")
    added = "---\n## Forbidden\nNever do these:\n- drop tables\n- deploy\n"
    assert graph.read(result.placed[0].path).endswith(added)
    assert result.judgment[0].startswith('notes/claude-overview.md still has "- deploy"')


def test_the_same_words_under_another_heading_are_new(project, graph):
    rule = "### Database\n- Never drop tables.\n"
    for production in ("Careful.\n", f"Careful.\n{rule}"):
        project.write("CLAUDE.md", f"## Staging\n{rule}## Production\n{production}")
        graph.memory.import_(project / "CLAUDE.md")
    assert f"## Production\nCareful.\n{rule}" in graph.memory.boot().text


def test_a_scoped_rule_that_loses_its_scope_reaches_boot(project, graph):
    project.write("CLAUDE.md", GUIDE)
    for head in ("---\npaths: [api/**]\n---\n", ""):
        project.write(".claude/rules/api.md", f"{head}Never log tokens.\n")
        graph.memory.import_(project / "CLAUDE.md")
    assert "Never log tokens." in graph.memory.boot().text


def test_a_ban_that_the_source_has_lifted_is_not_armed(project, graph):
    graph.memory.import_(project.write("CLAUDE.md", "Never run `npm ci`.\n") / "CLAUDE.md")
    project.write("CLAUDE.md", "Always run `npm ci`.\n")
    assert graph.memory.import_(project / "CLAUDE.md", arm=True).offers == []


def test_a_changed_note_is_listed_beside_the_old_one(project, graph):
    project.write("MEMORY.md", "- [A](a.md) — on mocks\n")
    for body in ("Always mock.", "Never mock."):
        graph.memory.import_(project.write("a.md", feedback("a", body)))
    assert "- a-2: About a" in graph.memory.boot().text


def test_many_rewrites_do_not_break_the_cap_of_boot(project, graph):
    for n in range(6):
        graph.memory.import_(project.write("CLAUDE.md", section(f"Take {n}", 240)) / "CLAUDE.md")
    assert is_sound(graph)


def test_a_source_that_was_trimmed_takes_nothing_away(project, graph):
    graph.memory.import_(project.write("CLAUDE.md", GUIDE) / "CLAUDE.md")
    result = graph.memory.import_(project.write("CLAUDE.md", "# Guide\n") / "CLAUDE.md")
    assert (GUIDE in graph.memory.boot().text, result.judgment) == (True, [])


def test_rules_that_were_removed_from_boot_can_be_imported_again(project, graph):
    graph.memory.import_(project.write("CLAUDE.md", GUIDE) / "CLAUDE.md")
    graph.memory.rm("claude-overview")
    graph.memory.import_(project / "CLAUDE.md")
    assert GUIDE in graph.memory.boot().text


def test_a_copy_for_another_host_and_the_graph_itself_are_not_imported(project):
    text, memory = GUIDE + "\n@memory/_CORE.md\n", Memory(project / "memory")
    memory.init()
    result = memory.import_(project.write("CLAUDE.md", text).write("GEMINI.md", text) / "CLAUDE.md")
    assert dict(result.left_behind) == {
        "memory/_CORE.md": "it is in the graph already",
        "GEMINI.md": "another file that was imported has the same text",
    }
    memory.import_(project / "GEMINI.md")
    assert memory.boot().text.count("NEVER pip") == 1


def test_the_instructions_of_a_subfolder_are_for_that_folder(project):
    graph = Folder(project / "memory")
    graph.memory.import_(project.write("web/CLAUDE.md", "Run npm test.\n") / "web/CLAUDE.md")
    assert [given_with(graph, path) for path in ("web/a.ts", "api/a.py")] == [["web-claude"], []]
    assert "npm test" not in graph.memory.boot().text


@pytest.mark.parametrize("written", ["@docs/a.md#commits", '"@docs/a.md"', "@docs/a\\ b.md"])
def test_an_include_may_have_a_heading_quotes_or_a_space(project, graph, written):
    project.write("docs/a.md", "Be brief.\n").write("docs/a b.md", "Be brief.\n")
    graph.memory.import_(project.write("CLAUDE.md", f"See {written} too.\n") / "CLAUDE.md")
    assert "Be brief." in graph.memory.boot().text


def test_many_small_rule_files_share_a_node(project, graph):
    for n in range(30):
        project.write(f".claude/rules/r{n}.md", f"Rule {n} holds.")
    result = graph.memory.import_(project / ".claude/rules")
    assert [placed.path for placed in result.placed if placed.tier == "core"] == [
        "notes/claude-rules.md"
    ]
    assert "\n# r7.md\nRule 7 holds.\n" in graph.memory.boot().text
    assert graph.memory.import_(project / ".claude/rules").written == []


def test_what_a_rule_excludes_does_not_bring_its_note(project):
    graph = Folder(project / "memory").with_core()
    project.write(".claude/rules/a.md", '---\npaths: ["src/**", "!src/vendor/"]\n---\nBe careful.')
    graph.memory.import_(project / ".claude/rules")
    assert [given_with(graph, f"src/{path}") for path in ("a.py", "vendor/a.py")] == [["a"], []]
