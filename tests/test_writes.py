import json
import os
import random
import time

import pytest

from otto import OttoError

from support import TOKEN, Folder, day, moment, note, otto

ODD = "---\n# why\nname: a  # it\ndescription: 'Café'\ncreated: 2026-02-03\n---\n\nOne  \n\nTwo"


def refused(graph, call, words):
    before = graph.nodes()
    with pytest.raises(OttoError, match=words):
        call()
    assert graph.nodes() == before


def test_new(graph):
    result = graph.memory.new(
        "gotcha", "pool", description="Hang: #1", trigger="no", match="*a b*", body="See [[later]]."
    )
    assert result.written == ["gotchas/pool.md"]
    assert [finding.law for finding in result.findings] == ["dangling-link"]
    assert graph.read("gotchas/pool.md") == (
        '---\nname: pool\ndescription: "Hang: #1"\ntrigger: "no"\nmatch: ["*a b*"]\n---\n\n'
        "See [[later]].\n"
    )
    graph.memory.new("state", "later", description="Now")
    assert graph.findings(check=True) == []


def test_new_warns_of_a_near_twin(graph):
    graph.add("pool.md", description="Requests hang after a database migration")
    twin = graph.memory.new(
        "unfiled", "hang", description="Request hangs after migrating the database"
    )
    other = graph.memory.new("unfiled", "tides", description="Requests for tides come after noon")
    assert ("pool.md looks like a duplicate" in twin.notices[0], other.notices) == (True, [])


@pytest.mark.parametrize(
    ("existing", "name", "is_twin"),
    [
        pytest.param("contract-terminal", "container-termination", False, id="same-first-letters"),
        pytest.param("terminating-containers", "container-termination", True, id="inflected"),
        pytest.param("pool_timeout", "pool-timeouts", True, id="underscores"),
        pytest.param("deploy-to-staging", "staging-deploys", True, id="stop-word"),
        pytest.param("deploys", "deploying", False, id="one-word"),
    ],
)
def test_twins_by_name(graph, existing, name, is_twin):
    graph.add(f"{existing}.md", description="Old")
    notices = graph.memory.new("note", name, description="New").notices
    assert [notice.split()[0] for notice in notices] == [f"{existing}.md"] * is_twin


@pytest.mark.parametrize(
    ("edit", "nearest"),
    [
        pytest.param({"append": "Keep the line length at 120."}, "Line length: 100", id="a-value"),
        pytest.param({"append": "Fares never round up."}, "Fares round up.", id="its-own-text"),
        pytest.param({"append": "The line to the pier is long."}, None, id="one-shared-word"),
        pytest.param({"replace": ("round up", "round down")}, None, id="replaced-text-is-gone"),
        pytest.param({"set": {"owner": "us"}}, None, id="no-text"),
        pytest.param({"append": "Tides come from the old buoy."}, None, id="a-log"),
    ],
)
def test_an_edit_that_adds_text_shows_the_nearest_passage(graph, edit, nearest):
    graph.add("notes/style.md", "- Use uv.\n- Line length: 100").add(
        "notes/a.md", "Fares round up."
    )
    graph.add("episodes/2026-02-02.md", "Tides come from the old buoy.")
    notices = graph.memory.edit("a", **edit).notices
    assert [notice.split('"')[1] for notice in notices] == ([nearest] if nearest else [])


def test_a_note_is_not_compared_with_the_one_that_it_supersedes(graph):
    graph.add("notes/old.md", "Line length: 100")
    body = "Line length: 120"
    assert (
        graph.memory.new("note", "new", description="D", body=body, supersedes="old").notices == []
    )


@pytest.mark.parametrize(
    "name",
    [
        *(
            "",
            "..",
            "../x",
            "/x",
            "a\\b",
            "a:b",
            "a#b",
            "a|b",
            ".x",
            "x.",
            "x ",
            "-x",
            "a\nb",
            "x.md",
        ),
        *("CON", "nul.txt", "com1", "graph", "_core", "1, 2", "x" * 121, "\udcff"),
        *("taken", "TAKEN", "old_name", "cafe\u0301", "Stem"),
    ],
    ids=ascii,
)
def test_names_that_are_refused(graph, name):
    graph.add("stem.md", name="taken", aliases="[old-name, café]").add("b.md")
    refused(graph, lambda: graph.memory.new("unfiled", name, description="D"), "name")
    refused(graph, lambda: graph.memory.mv("b", name), "name")


def test_no_write_leaves_the_graph_or_lands_on_another_file(graph, tmp_path):
    outside = Folder(tmp_path / "outside").add("x.md")
    os.symlink(outside, graph / "gotchas")
    graph.write("notes/readme.md", "Mine").add("State/a.md").add("episodes/_CORE.md")
    refused(graph, lambda: graph.memory.new("gotcha", "b", description="D"), "symlink")
    refused(graph, lambda: graph.memory.new("unfiled", "README", description="D"), "in the way")
    refused(graph, lambda: graph.memory.new("state", "b", description="D"), "in the way")
    refused(graph, lambda: graph.memory.log("Text"), "lobe")
    refused(graph, lambda: graph.memory.rm(str(outside / "x.md")), "no node")
    assert list(outside.files()) == ["x.md"]


def test_a_folder_with_no_core_is_left_untouched(tmp_path):
    with pytest.raises(OttoError, match="otto init"):
        Folder(tmp_path).memory.log("Text")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        ({"set": {"owner": "Zoë"}}, "03\n", "03\nowner: Zoë\n"),
        ({"set": {"description": "a: b"}}, "'Café'", '"a: b"'),
        ({"unset": "created"}, "created: 2026-02-03\n", ""),
        ({"replace": ("One  \n\nT", "T")}, "One  \n\n", ""),
        ({"append": "Three"}, "Two", "Two\nThree\n"),
        ({"body": "New\r\nbody"}, "One  \n\nTwo", "New\nbody\n"),
    ],
)
def test_an_edit_changes_no_other_byte(graph, newline, encoding, change, old, new):
    graph.write("a.md", ODD.replace("\n", newline).encode(encoding)).memory.edit("a", **change)
    assert graph.files()["a.md"] == ODD.replace(old, new).replace("\n", newline).encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_mixed_line_ends_and_permissions_survive(graph, encoding):
    data = note("a", "Á Í Ï Ð ”\r\nold\n").encode(encoding) + b"end\r\n"
    (graph.write("a.md", data) / "a.md").chmod(0o600)
    graph.memory.edit("a", replace=("old", "new"))
    assert graph.files()["a.md"] == data.replace(b"old", b"new")
    graph.memory.mv("a", "b")
    assert (graph / "b.md").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ("k: x  # why\n# next", "y", "k: y  # why\n# next"),
        ("k: 'a # b' # why", "y", "k: y # why"),
        ("k: >-\n  a\n  # b\n\nz: 1", "y", "k: y\n\nz: 1"),
        ("k:\n  - a # why", ["a", "b"], "k:\n  - a # why\n  - b"),
        ("k:\n  - a # why", ["b"], "k: [b]\n# why"),
        ("metadata:\n  k: x", "y", "metadata:\n  k: x\nk: y"),
        ("k: &broken", "y", "k: y"),
    ],
)
def test_setting_a_key_keeps_its_comments(graph, old, value, new):
    frame = "---\nname: a\ndescription: d\n{}\n---\n"
    graph.write("a.md", frame.format(old).replace(": y", ': "y"'))
    graph.memory.edit("a", set={"k": value})
    assert graph.read("a.md") == frame.format(new).replace(": y", ': "y"')


def test_edit_restamps_state_and_answers_the_review_queue(graph):
    graph.add("state/a.md", updated="2026-01-01 # by hand").add("b.md").write(
        "_REVIEW.md", "- [[b]]"
    )
    graph.memory.edit("a")
    graph.memory.edit("b", append="Revised")
    assert graph.read("state/a.md") == note("a", updated=f"{day()} # by hand")
    assert graph.read("b.md") == note("b", "Text.\nRevised", reviewed=day())


@pytest.mark.parametrize(
    ("node", "change", "words"),
    [
        ("b", {}, "nothing to change"),
        ("bb", {"append": "x"}, "did you mean b"),
        ("b", {"replace": ("x", "y")}, "2 times"),
        ("b", {"replace": ("q", "y")}, "0 times"),
        ("b", {"set": {"name": "c"}}, "otto mv"),
        ("b", {"set": {"a: b": "c"}}, "not a top-level key"),
        ("b", {"set": {"z": None}}, "unset"),
        ("b", {"set": {"z": ["a", {"b": None}]}}, "null"),
        ("b", {"set": {"reviewed": "soon"}}, "bad-date"),
        ("b", {"set": {"aliases": ["core"]}}, "duplicate-name"),
        ("b", {"set": {"aliases": ["e"]}}, "duplicate-name"),
        ("b", {"set": {"description": "d" * 401}}, "description-cap"),
        ("b", {"unset": "description"}, "frontmatter"),
        ("b", {"unset": "absent"}, "has no key"),
        ("b", {"append": TOKEN}, "secret"),
        ("b", {"append": "x" * 25000}, "node-cap"),
        ("b", {"append": "\0"}, "not text"),
        ("core", {"append": "x\n" * 200}, "core-cap"),
        ("e", {"body": "Other"}, "append-only"),
        ("old", {"append": "図"}, "line 5, the byte 0xE9 is not valid UTF-8"),
        ("bare", {"set": {"a": "b"}}, "--fix"),
    ],
)
def test_edits_that_are_refused(graph, node, change, words):
    graph.add("b.md", "x x").add("episodes/e.md").write("bare.md", "Text")
    graph.write("old.md", note("old", "é").encode("cp1252"))
    refused(graph, lambda: graph.memory.edit(node, **change), words)


def test_a_write_that_shrinks_a_problem_is_never_refused(graph):
    graph.add("a.md", f"{TOKEN} cut {'x' * 30000}").add("b.md", name="a", aliases="[b]")
    refused(graph, lambda: graph.memory.edit("a.md", append="More"), "node-cap")
    refused(graph, lambda: graph.memory.edit("a.md", replace=(TOKEN, TOKEN[:-1] + "7")), "secret")
    assert graph.memory.edit("a.md", replace=("cut ", "")).written
    assert graph.memory.review("a.md", "keep").written
    assert graph.memory.mv("b.md", "c").written
    assert [law for law, _, _ in graph.findings()] == ["node-cap", "secret"]


def test_log(graph, monkeypatch):
    monkeypatch.setenv("OTTO_NOW", "2026-03-01T09:05")
    (path,) = graph.memory.log("Chose [[core|metres]]. A tractor is long.").written
    monkeypatch.setenv("OTTO_AGENT", "night shift")
    graph.memory.log("B\n```sh\n[[open fence]]")
    clone = graph.read(".otto/clone").strip()
    assert path == f"episodes/2026-03-01-{clone}.md"
    assert graph.read(path) == (
        f'---\nname: "2026-03-01-{clone}"\ndescription: Chose metres.\n---\n\n'
        "## 09:05\n\nChose [[core|metres]]. A tractor is long.\n\n"
        "## 09:05 night shift\n\nB\n```sh\n[[open fence]]\n```\n"
    )
    assert graph.findings(check=True) == []


def test_a_retry_is_logged_once_and_a_later_repeat_again(graph, monkeypatch):
    entries = [
        ("01T23:58", "Same"),
        ("01T23:59", "Sam"),
        ("02T00:01", "Same"),
        ("02T09:00", "Same"),
    ]
    written = []
    for when, text in entries:
        monkeypatch.setenv("OTTO_NOW", f"2026-03-{when}")
        written.append(len(graph.memory.log(text).written))
    assert written == [1, 1, 0, 1]


def test_the_day_of_a_log_is_local(graph):
    done = otto(
        "log",
        "-",
        "--dir",
        graph,
        input="Text",
        env={"TZ": "JST-9", "OTTO_NOW": "2026-03-01T16:30Z"},
    )
    assert "episodes/2026-03-02-" in done.stdout


def test_a_full_log_rolls_into_another_file(graph):
    graph.configure(nodeByteCap=260)
    paths = [graph.memory.log(f"Done. X{number:070}").written[0] for number in range(24)]
    stem = paths[0].removesuffix(".md")
    assert paths[::2] == paths[1::2] == [paths[0], *(f"{stem}-{n}.md" for n in range(2, 13))]
    graph.memory.mv(paths[-1], tier="archive")
    assert graph.memory.log("x" * 60).written == [f"{stem}-13.md"]
    assert graph.findings() == []


def test_mv_rewrites_living_nodes_and_leaves_the_record(graph):
    links = "[[old]] [[OLD#h|label]] `[[old]]` [[notes/old]] [m](notes/old.md#h) [[older]]"
    graph.add("notes/old.md", "[[old]] [[./near]] ![p](p.png)", aliases="[older]")
    graph.add("notes/near.md", name="n").write("notes/p.png", b"").add(
        "a.md", links, see='"[[old]]"'
    )
    record = graph.add("episodes/e.md", links.replace("(notes", "(../notes")).read("episodes/e.md")
    graph.log_reads({"node": "old", "ts": moment()}).memory.mv("old", "new", tier="gotcha")
    new_links = "[[new]] [[new#h|label]] `[[old]]` [[new]] [m](gotchas/new.md#h) [[new]]"
    assert graph.read("a.md") == note("a", new_links, see='"[[new]]"')
    assert graph.read("gotchas/new.md") == note(
        "new",
        "[[new]] [[n]] ![p](../notes/p.png)",
        description="About old",
        aliases="[older, old, notes/old.md]",
    )
    assert graph.read("episodes/e.md") == record
    assert graph.findings(check=True) == [("trigger-missing", "gotchas/new.md", 1)]
    assert graph.memory.librarian().hot == ["new"]


def test_mv_back_by_case_and_across_tiers(graph):
    graph.add("a.md", tier="gotcha", trigger="none")
    for name in ("b", "a", "A"):
        graph.memory.mv("a", name)
    assert graph.memory.mv("A", "A").written == []
    graph.memory.mv("A", tier="state")
    graph.memory.mv("core", "heart")
    node = graph.load().node("b")
    assert (node.name, node.path, node.tier) == ("A", "state/a.md", "state")
    assert graph.findings() == []


def test_rm(graph):
    graph.add("a.md", aliases="[z]").add("b.md").add("live.md", "[[a]] [[b]]")
    graph.add("episodes/e.md", "[[z]]").add("c.md").add("lobe/_CORE.md").add(
        "lobe/episodes/e.md", "[[c]]"
    )
    result = graph.memory.rm("a")
    assert (sorted(result.written), result.removed) == (["a.md", "archive/a-deleted.md"], ["a.md"])
    assert "live.md" in result.notices[0]
    assert len(graph.memory.rm("c").written) == 2
    assert graph.findings() == []
    assert graph.memory.rm("b").written == ["b.md"]
    for name in ("core", "e"):
        refused(graph, lambda name=name: graph.memory.rm(name), "cannot be deleted")
        refused(graph, lambda name=name: graph.memory.mv(name, tier="unfiled"), "has to stay")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_cut(graph, encoding):
    def saved(text):
        return text.replace("\n", "\r\n").encode(encoding)

    section = "## Old `way`\n\nÉtape  \n```\n## not a heading\n```\n### Detail\nMore\n\n"
    graph.write("a.md", saved("\ufeff" + note("a", f"# A\n{section}Next\n----\nStays")))
    graph.memory.cut("a", section="old way")
    pointer = "# A\n## Old `way`\n\nMoved to [[a-old-way]].\n\nNext\n----\nStays"
    assert graph.files()["a.md"] == saved("\ufeff" + note("a", pointer))
    assert graph.files()["archive/a-old-way.md"].endswith(saved("---\n\n" + section))
    assert graph.findings() == []
    assert graph.memory.cut("a", section="old way").written == []
    refused(graph, lambda: graph.memory.cut("a", section="Nxt"), 'did you mean "Next"')
    refused(
        graph.add("b.md", "# X\n# X"), lambda: graph.memory.cut("b", section="X"), "lines 5 and 6"
    )


def test_each_answer_takes_a_node_off_the_queue(graph, monkeypatch):
    for name in "abc":
        graph.add(f"gotchas/{name}.md", trigger=f"about to {name}")
    monkeypatch.setenv("OTTO_NOW", day(-100))
    assert len(graph.configure(signal="ledger").memory.librarian().due) == 3
    for name, answer in zip("abc", ("keep", "demote", "stand-down"), strict=True):
        graph.memory.review(name, answer)
    assert "Nothing is due" in graph.read("_REVIEW.md")
    assert graph.memory.librarian().due == []
    assert graph.read("_TRIPWIRES.md").count("- IF") == 1
    assert "former_trigger: about to c" in graph.read("gotchas/c.md")
    refused(graph, lambda: graph.memory.review("core", "keep"), "only notes and gotchas")


def test_wrap_logs_first_whatever_else_is_wrong(graph):
    graph.add("a.md", "[[gone]]").add("b.md")
    command = ("wrap", "--gist", "Done", "--credit", "a", "--credit", "nobody", "--misled", "b")
    first, _ = (otto(*command, "--dir", graph, env={"OTTO_AGENT": "me"}) for _ in range(2))
    assert (first.returncode, "--credit was not recorded" in first.stderr) == (1, True)
    (episode,) = (graph / "episodes").iterdir()
    assert episode.read_text().count("\nDone\n") == 1
    records = [
        json.loads(line) | {"ts": ""} for line in graph.read("access-log.jsonl").splitlines()
    ]
    signed = {"ts": "", "via": "wrap", "agent": "me"}
    assert records == [
        {"node": "a", "credit": True, **signed},
        {"node": "b", "misled": True, **signed},
    ]


@pytest.mark.parametrize(
    "command",
    [
        "new unfiled n --description D",
        "edit a --set tags=[x,y]",
        "log Text",
        "mv a b",
        "rm a",
        "cut a --section H",
        "review a keep",
        "wrap --gist Text --credit a",
        "ledger add claim Text",
        "validate --fix",
        "undo",
    ],
)
def test_a_dry_run_prints_a_diff_and_writes_nothing(graph, command):
    graph.add("a.md", f"# H\n{TOKEN}").write("bare.md", "Text").configure(
        laws={"secret": "warning"}
    )
    graph.memory.new("unfiled", "earlier", description="D")
    before = graph.files()
    done = otto(*command.split(), "--dry-run", "--dir", graph)
    assert (done.stdout[:4], graph.files()) == ("--- ", before)
    assert TOKEN not in done.stdout


def test_fix(graph):
    graph.write("bare.md", "# The [[core|title]]\r\nText").write(
        "notes/lines.md", "One that\nwraps. Two."
    )
    graph.write("half.md", "---\ntags: [x] # kept\n---\n").add(
        "loose.md", description="PR #12: a # note"
    )
    graph.write("x/twin.md", "X").write("y/twin.md", "Y").add("y/user.md", "[[twin]] [[gone]]")
    graph.write("state/s.md", "Now").write("open.md", "---\nname: open\n").add("lobe/_CORE.md")
    graph.write("lobe/a.md", "A").write("typo.md", "---\nname:typo\ndescription: D\n---\n")
    assert [(law, path) for law, path, _ in graph.findings(fix=True)] == [
        ("frontmatter", "open.md"),
        ("state-undated", "state/s.md"),
        *[("frontmatter", "typo.md")] * 2,
        ("dangling-link", "y/user.md"),
    ]
    assert (
        graph.read("bare.md")
        == "---\r\nname: bare\r\ndescription: The title\r\n---\r\n# The [[core|title]]\r\nText"
    )
    assert "description: One that wraps.\n" in graph.read("notes/lines.md")
    assert graph.read("half.md") == "---\ntags: [x] # kept\nname: half\ndescription: half\n---\n"
    assert graph.read("loose.md") == note("loose", description='"PR #12: a" # note')
    loaded = graph.load()
    assert [node.path for node in loaded.links.edges(loaded.node("user"))] == ["y/twin.md"]
    assert graph.memory.validate(fix=True).written == []


def test_a_write_keeps_the_evidence_of_a_read(graph):
    file = graph.add("a.md", "[[b]]").add("b.md") / "a.md"
    os.utime(file, (time.time() - 86400, time.time() - 9e6))
    read = file.stat().st_atime_ns
    graph.memory.mv("b", "c")
    assert file.stat().st_atime_ns == read


def random_write(graph, rng, number):
    nodes = [node for node in graph.load().nodes if node.tier != "ledger"]
    node, other, memory = rng.choice(nodes), rng.choice(nodes), graph.memory
    text, tier = (
        f"Text {number} [[{other.name}]]",
        rng.choice(["state", "gotcha", "unfiled", "archive"]),
    )
    is_linked = any(
        source.tier in ("core", "state", "gotcha", "unfiled")
        for source in graph.load().links.backlinks(node)
    )
    return rng.choice(
        [
            lambda: memory.new(tier, f"n{number}", description=text, body=f"## H\n{text}"),
            lambda: memory.edit(node.name, append=text, set={"k": text}),
            lambda: memory.log(text),
            lambda: memory.mv(node.name, f"m{number}"),
            lambda: memory.mv(node.name, tier=tier),
            lambda: memory.log(text) if is_linked else memory.rm(node.name),
            lambda: memory.cut(node.name, section="H"),
            lambda: memory.review(node.name, rng.choice(["keep", "demote", "stand-down"])),
            lambda: memory.ledger_add(f"c{number}", text),
        ]
    )()


@pytest.mark.parametrize("seed", range(6))
def test_random_writes_keep_the_graph_sound_and_can_all_be_undone(graph, seed):
    graph.write("a.md", (ODD + "\n## H\n[[core]]").replace("\n", "\r\n").encode("utf-16"))
    rng, states = random.Random(seed), []
    for number in range(50):
        before = graph.nodes()
        try:
            states += [before] if random_write(graph, rng, number).written else []
        except OttoError:
            assert graph.nodes() == before
        assert graph.memory.validate(check=bool(states)).ok
    assert len(states) > 25
    for before in reversed(states):
        graph.memory.undo()
        assert graph.nodes() == before
    refused(graph, graph.memory.undo, "no write to undo")


def test_booleans_numbers_and_dates_keep_their_type_for_other_tools(graph):
    values = {"publish": False, "order": "2", "due": "2026-02-03", "zip": "007", "description": "3"}
    graph.add("a.md").memory.edit("a", set=values)
    assert graph.read("a.md") == note(
        "a", description='"3"', publish="false", order=2, due="2026-02-03", zip='"007"'
    )


def test_no_write_guesses_between_two_nodes_of_one_name(graph):
    graph.add("a.md", name="twin").add("b.md", name="twin")
    refused(graph, lambda: graph.memory.rm("twin"), "more than one")


def test_what_the_record_relies_on_stays(graph):
    graph.add("a.md", aliases="[old]").add("episodes/e.md", "[[old|Approved]]")
    refused(graph, lambda: graph.memory.edit("a", set={"aliases": ["new"]}), "links here")
    graph.memory.mv("e", tier="archive")
    refused(graph, lambda: graph.memory.edit("e", replace=("Approved", "Refused")), "append-only")
    refused(graph, lambda: graph.memory.rm("e"), "cannot be deleted")
    assert graph.memory.edit("e", replace=("old", "a")).written


def test_fix_buries_no_misplaced_frontmatter(graph):
    graph.write("a.md", "<!-- lint: off -->\n" + note("real"))
    assert graph.findings(fix=True) == [("frontmatter", "a.md", 1)]


def test_a_refusal_shows_no_secret(graph):
    for command in (["mv", "core", TOKEN], ["cut", "core", "--section", TOKEN], ["rm", TOKEN]):
        done = otto(*command, "--dir", graph)
        assert (done.returncode, TOKEN.lower() in done.stderr.lower()) == (2, False)


def test_undo_reports_what_it_breaks(graph):
    graph.add("a.md").memory.rm("a")
    assert [finding.law for finding in graph.add("c.md", name="a").memory.undo().findings] == [
        "duplicate-name"
    ]


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ({}, ["only the date was changed"]),
        ({"body": ""}, ["the body is now empty"]),
        ({"replace": ("Heroku", "Fly")}, ['its description still has "Heroku"']),
        ({"set": {"macth": "x"}}, ["macth is not a key that Otto reads; did you mean match?"]),
        ({"set": {"owner": "x", "date": "2026-01-01"}, "replace": ("We", "They")}, []),
    ],
)
def test_an_edit_that_is_likely_a_slip_gets_a_notice(graph, edit, said):
    graph.add("state/now.md", "We use Heroku.", description="On Heroku", updated=day(3))
    notices = graph.memory.edit("now", **edit).notices
    assert len(notices) == len(said) and all(map(str.startswith, notices, said))


def test_wrap_asks_for_an_episode_only_if_today_has_none_and_takes_several_credits(graph):
    assert "today has no episode" in graph.add("a.md").add("b.md").memory.wrap().notices[0]
    graph.memory.log("Worked.")
    assert otto("wrap", "--credit", "a", "b", cwd=graph).stderr == ""
    assert graph.read("access-log.jsonl").count('"credit": true') == 2


def test_hurried_input_gets_its_cure(graph):
    graph.add("reset-db-deadlock-in-ci.md")
    assert "in quotes" in otto("search", "cannot", "load", cwd=graph).stderr
    assert "did you mean reset-db-deadlock-in-ci?" in otto("read", "reset-db", cwd=graph).stderr


def test_a_note_is_promoted_to_the_core_in_one_command_and_back(graph):
    assert graph.memory.new("note", "rules", description="Rules", body="Use uv.").written == [
        "notes/rules.md"
    ]
    refused(graph, lambda: graph.memory.edit("rules", set={"tier": "core"}), "mv NODE --tier")
    graph.memory.mv("rules", tier="core")
    assert "Use uv." in graph.memory.boot().text and graph.findings(check=True) == []
    graph.memory.mv("rules", tier="note")
    assert "Use uv." not in graph.memory.boot().text


def test_a_note_too_large_for_the_core_is_not_promoted(graph):
    graph.add("notes/long.md", "A line.\n" * 300)
    refused(graph, lambda: graph.memory.mv("long", tier="core"), "core-cap")


def test_a_move_relinks_when_the_graph_has_more_nodes_than_are_kept_built(graph):
    graph.add("notes/pool.md", "See [the limits](limits.md).")
    graph.add("notes/limits.md", "They are set in [the pool](pool.md).")
    graph.memory.mv("pool", tier="archive")
    assert "[the limits](../notes/limits.md)" in graph.read("archive/pool.md")
    assert "[the pool](../archive/pool.md)" in graph.read("notes/limits.md")


@pytest.mark.parametrize(
    "text",
    [
        "Met Prof. Lindqvist about the cache.",
        "Asked Capt. Osei about Fig. 3 of the report.",
        "The cache holds approx. 300 rows.",
        "The cache is slow, cf. Lindqvist on paging.",
    ],
)
def test_a_description_does_not_end_at_an_abbreviation(graph, text):
    (path,) = graph.memory.log(f"{text} She agreed.").written
    assert graph.load().by_path[path].description == text


def test_an_entry_that_comes_again_after_another_is_no_retry(graph, monkeypatch):
    written = []
    for minute, text in (
        (10, "Reverted."),
        (15, "Deployed."),
        (20, "Reverted."),
        (40, "Reverted."),
    ):
        monkeypatch.setenv("OTTO_NOW", f"2026-03-01T09:{minute}")
        written.append(len(graph.memory.log(text).written))
    assert written == [1, 1, 1, 0]
