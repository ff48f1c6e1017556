"""A rule that cannot work is a finding, and keys that are the user's own are not."""

import pytest

from support import Folder, commit, git

GOTCHA = "gotchas/a.md"


def complaints(graph):
    found = graph.memory.validate().findings
    return [(finding.law, finding.cure) for finding in found]


def with_lines(graph, path, lines):
    trigger = "" if "trigger:" in lines else "trigger: none\n"
    return graph.write(path, f"---\nname: a\ndescription: A\n{trigger}{lines}\n---\n")


@pytest.mark.parametrize(
    ("lines", "cure"),
    [
        ("matches: dropdb*", "did you mean `match:`?"),
        ("Match: dropdb*", "did you mean `match:`?"),
        ("mtach: dropdb*", "did you mean `match:`?"),
        ("metadata:\n  matches: dropdb*", "did you mean `match:`?"),
        ("symptoms: [disk full]", "did you mean `symptom:`?"),
        ("firesOn: [dropdb]", "did you mean `fires_on:`?"),
        ("match: x*\nneed: y", "did you mean `needs:`?"),
        ("match: x*\nbranches: [main]", "did you mean `branch:`?"),
        ("match: x*\nneeds: make a, make b", "write a list: `needs: [make a, make b]`"),
        ("unles: x*", "did you mean `unless:`?"),
        ("allways: true", "did you mean `always:`?"),
        ("supercedes: [core]", "did you mean `supersedes:`?"),
        ("alias: b", "did you mean `aliases:`?"),
        ("teir: core", "did you mean `tier:`?"),
        ("reviewd: 2026-01-02", "did you mean `reviewed:`?"),
        ("match: x*\nalways: treu", "write `always: true`"),
        ("match: x*\nalways: [true]", "write `always: true`"),
        ("forward_links: 1", "write `forward_links: true`"),
        ("symptom:\n  - Error: disk full", 'put each in quotes: `symptom: ["…", "…"]`'),
        ("match: dropdb*, pg_restore*", 'write a list: `match: ["dropdb*", "pg_restore*"]`'),
        ("match: make seed, make wipe", "write a list: `match: [make seed, make wipe]`"),
        ('match: "*.py,*.sql"', 'write a list: `match: ["*.py", "*.sql"]`'),
        ('match: ["a*, b*", c]', 'write a list: `match: ["a*", "b*", c]`'),
        ('match: "[a*, b*]"', 'write a list: `match: ["a*", "b*"]`'),
        ("match: |\n  a*\n  b*", 'write a list: `match: ["a*", "b*"]`'),
        ("match: a -f*,b --hard", 'write a list: `match: ["a -f*", b --hard]`'),
        ('match: ["!vendor/*"]', "put an exception under `unless`, with no `!`"),
        ('match: ["*.{key,pem"]', "close its brace"),
        ("aliases: b, c", "write a list: `aliases: [b, c]`"),
    ],
)
def test_a_mistyped_key(graph, lines, cure):
    assert complaints(with_lines(graph, GOTCHA, lines)) == [("mistyped-key", cure)]
    assert not graph.memory.validate(strict=True).ok


@pytest.mark.parametrize(
    ("path", "lines"),
    [
        (GOTCHA, "reviewer: Ana\nsuperseded: true\nupdate: weekly\ntimer: 5\npatch: 3"),
        (GOTCHA, "tags: [a]\ntitle: A\ntype: feedback\ncreated: 2026-01-02\nmatches:"),
        (GOTCHA, "match: x*\nalways: Yes\nforward_links: false\nsupersedes: null"),
        (GOTCHA, 'match: "*.{key,pem}"'),
        (GOTCHA, "match: psql*SELECT a, b FROM*\ncopy: Buy now"),
        (GOTCHA, 'match: ["ruff check --select E*,F*"]'),
        (GOTCHA, "match: cut -d, *"),
        (GOTCHA, "match: docker run --mount type=bind,src=*"),
        (GOTCHA, 'match: ["*ORDER BY a, b DESC*", "[a-z]*[0-9]"]'),
        (GOTCHA, "symptom: sorry, too many clients"),
        ("notes/a.md", "symptoms: [slow]\nmatches: 3\ncover: a.png\nalways: be kind\nmath: true"),
        ("archive/a.md", "match: x*\nalways: true"),
    ],
)
def test_keys_that_are_right_or_the_users_own(graph, path, lines):
    assert complaints(with_lines(graph, path, lines)) == []


@pytest.mark.parametrize(
    ("path", "lines", "cure"),
    [
        ("notes/a.md", "match: x*", "run `otto mv NAME --tier gotcha`, or remove the key"),
        (GOTCHA, "tier: core\nmatch: x*", "run `otto mv NAME --tier gotcha`, or remove the key"),
        (GOTCHA, 'match: x*\nunless: "*"', "list only the exceptions"),
        (GOTCHA, "always: true", "add the globs of the commands or files that it is about"),
        ("a.md", "supersedes: [use-yran]", "did you mean use-yarn?"),
        ("a.md", "supersedes: use-yarn, core", "write a list, as in `supersedes: [a, b]`"),
        ("a.md", "supersedes: {use-yarn: x}", "write a list, as in `supersedes: [a, b]`"),
        ("a.md", "supersedes: [plan]", "give its whole path"),
        ("a.md", "supersedes: [a]", "keep `supersedes` only in the newer node"),
    ],
)
def test_a_rule_that_leads_nowhere(graph, path, lines, cure):
    graph.add("use-yarn.md").add("x/plan.md", name="one").add("y/plan.md", name="two")
    assert complaints(with_lines(graph, path, lines)) == [("dead-rule", cure)]


def test_each_node_of_a_cycle_is_reported_and_a_chain_is_not(graph):
    graph.add("a.md", supersedes="[b, c]").add("b.md", supersedes="a")
    graph.add("c.md", supersedes="[[d]]").add("d.md")
    assert graph.findings() == [("dead-rule", "a.md", 4), ("dead-rule", "b.md", 4)]


@pytest.fixture
def monorepo(graph, tmp_path):
    graph.add("api/_CORE.md", name="api", covers="services/api")
    commit(Folder(tmp_path).write("services/api/app.py", ""))
    return tmp_path


def test_a_lobe_whose_folder_was_renamed(graph, monorepo):
    assert graph.findings() == []
    (monorepo / "services/api").rename(monorepo / "services/backend")
    assert graph.findings() == [("dead-rule", "api/_CORE.md", 4)]
    assert Folder(graph / "api").findings() == [("dead-rule", "_CORE.md", 4)]


def test_a_folder_outside_a_sparse_checkout_is_not_missing(graph, monorepo):
    git(monorepo, "sparse-checkout", "set", "memory")
    assert not (monorepo / "services").exists()
    assert graph.findings() == []


def test_examples_are_tested_like_code(graph):
    examples = {
        "trigger": "about to migrate",
        "fires_on": "[alembic upgrade]",
        "quiet_on": "[alembic history]",
    }
    assert graph.add("gotchas/a.md", **examples).findings() == [
        ("trigger-example", "gotchas/a.md", 5)
    ]
    graph.add("gotchas/a.md", **examples, match="alembic*")
    assert graph.findings() == [("trigger-example", "gotchas/a.md", 6)]
    assert graph.add("gotchas/a.md", **examples, match="alembic up*").findings() == []
    graph.add("gotchas/a.md", trigger="about to migrate", fires_on="migrate").memory.review(
        "a", "stand-down"
    )
    assert graph.findings() == []


def test_an_older_graph_may_use_the_keys_for_other_things(graph):
    graph.add("a.md", symptom="{when: night}", unless="[{a: b}]", always="[a]")
    graph.add("gotchas/b.md", trigger="none", symptom="as in [[a]]")
    assert graph.findings() == []
    assert graph.load().by_path["gotchas/b.md"].links == ("a",)


@pytest.mark.parametrize(
    ("lines", "start"),
    [
        ("needs: make lint", "`needs` does nothing without a `match`"),
        ("branch: main", "`branch` does nothing"),
        ("then: git push*", "`then` does nothing"),
        ("adds: TODO", "`adds` does nothing"),
        ("match: git commit*\nadds: TODO", "`match` fits only commands that add no text"),
        ("match: git commit*\nbranch: refs/heads/main", "no local branch can fit"),
        ("match: git commit*\nbranch: '!main'", "no local branch can fit"),
        ("match: git commit*\nneeds: git *", '"git *" under `needs` fits each matching call'),
        ("match: git commit*\nthen: '*'", '"*" under `then` fits each matching call'),
        ("match: [git commit*, '*.py']\nadds: TODO", None),
        (f"match: a\nneeds: b{'{x,y}' * 10}", '"b{x,y}'),
        ("match: a\nneeds: make a && make b", '"make a && make b" under `needs` is more than one'),
        ("match: a\nthen: CHANGES.md", '"CHANGES.md" under `then` is a file'),
        ("match: git commit*\nunless: git commit*", "`git commit*` under `unless` lets everything"),
        ("match: a\nbranch: ['main,master']", "no local branch can fit"),
        ("match: rm *\nunless: rm ?", None),
        ("match: cat *\nadds: TODO", None),
        ("match: my notes.txt\nadds: TODO", None),
        ("match: make *\nneeds: make lint\nthen: make clean\nalways: true", None),
        ("match: git commit*\nbranch: ['{main, master}', release/*]", None),
    ],
)
def test_a_combination_that_cannot_fire(graph, lines, start):
    found = with_lines(graph, GOTCHA, lines).memory.validate().findings
    assert [(f.law, f.message[: len(start)]) for f in found] == [("dead-rule", start)] * bool(start)


def test_examples_start_on_a_fitting_branch_with_no_need_met(graph):
    rule = {"match": "git commit*", "branch": "release/*", "needs": "make lint", "trigger": "none"}
    quiet = '["git switch -c a && git commit", "make lint && git commit"]'
    assert graph.add(GOTCHA, **rule, fires_on="git commit", quiet_on=quiet).findings() == []
    graph.add(
        GOTCHA, trigger="none", match="'*.py'", adds="TODO", fires_on="[echo TODO >> a.py, a.py]"
    )
    assert [cure[:21] for _, cure in complaints(graph)] == ["an example for `adds`"]
