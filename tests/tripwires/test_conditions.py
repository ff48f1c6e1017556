"""`branch`, `needs`, `then` and `adds` on one command line, in real checkouts, with near misses."""

import os

import pytest

from otto.tripwires.checkouts import DiskCheckouts
from otto.tripwires.conditions import ToolCall
from otto.tripwires.result import FAILED, UNFINISHED, UNKNOWN, WORKED, Result
from otto.tripwires.rules import RuleIndex, rule_of
from otto.tripwires.work import Work

from support import Folder, commit, git


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """A project on main, with worktrees on `topic` and on no branch, and another repository."""
    folder = tmp_path_factory.mktemp("checkouts")
    project = Folder(folder / "ferry").write("src/a.py", "print(1)\n").write("README.md", "")
    commit(project.write(".gitignore", "build/\n*.log\n"))
    git(project, "worktree", "add", "../topic", "-b", "topic")
    git(project, "worktree", "add", "../detached", "--detach")
    commit(Folder(folder / "other"))
    return os.path.realpath(project)


class Session:
    def __init__(self, root, **lists):
        lists = {key: [texts] if isinstance(texts, str) else texts for key, texts in lists.items()}
        self.rule = rule_of({"match": ["git commit*"]} | lists, always=False)
        self.root = root
        self.work = Work()

    def parse(self, line):
        call = ToolCall(line, self.root, DiskCheckouts(self.root, f"{self.root}{os.sep}memory"))
        return call, RuleIndex({"a": self.rule}).near(line)

    def run(self, line, output="", status=WORKED):
        call, near = self.parse(line)
        if near.may_change(self.work):
            call.record(self.work, near, Result(output, status), now=float("inf"))
        return self

    def why(self, line="git commit"):
        """The evidence, if the line is stopped. The quick filter must not hide a stop."""
        call, near = self.parse(line)
        evidence = call.why_stopped(self.rule, self.work)
        assert evidence is None or near.rules
        return evidence


@pytest.mark.parametrize(
    ("line", "fires"),
    [
        ("git commit", True),
        ("cd src && git commit", True),
        ("cd ../topic && git commit", False),
        ("(cd ../topic && git status); git commit", True),
        ("cd ../topic && git -C ../ferry commit", True),
        ("git -C ../topic commit", False),
        ("git -C ../other commit", True),
        ("git -C ../detached commit", False),
        ("git commit -C HEAD", True),
        ("cd $NOWHERE && git commit", False),
        ('cd "$(mktemp -d)" && git commit', False),
        ("git clone a new && cd new && git commit", False),
        ("git --git-dir ../topic/.git commit", False),
        ("ssh box 'git commit'", False),
        ("git checkout -b fix && git commit", False),
        ("git checkout -qB fix main; git commit", False),
        ("git switch --create fix && git commit", False),
        ("git switch topic && git commit", False),
        ("git branch -m fix && git commit", False),
        ("git branch fix && git commit", True),
        ("git commit && git switch topic", True),
        ("git switch topic && git switch main && git commit", True),
        ("git -C ../topic switch -c fix && git commit", True),
        ("cd ../detached && git checkout main && git commit", True),
        ("cd ../topic && git checkout -t origin/main && git commit", True),
        ("git checkout - && git commit", False),
        ("git checkout --detach main && git commit", False),
        ("git checkout origin/main && git commit", False),
        ("git switch -c $NAME && git commit", False),
        ("gh pr checkout 7 && git commit", False),
        ("git checkout -bfix && git commit", False),
        ("git switch --create=fix && git commit", False),
        ("env -C ../topic git commit", False),
        ("git checkout src/ && git commit", True),
        ("git checkout README.md && git commit", True),
        ("git checkout . && git checkout topic -- src && git commit", True),
        ("echo git switch topic; git commit", True),
    ],
)
def test_branch(root, line, fires):
    assert Session(root, branch="{main,master}").why(line) == (
        ["the branch is main"] if fires else None
    )


def test_the_branch_of_an_edit_is_that_of_the_files_checkout(root):
    session = Session(root, match="*.py", branch="*")
    assert session.why("touch ../topic/new/a.py") == ["the branch is topic"]
    assert session.why("touch ../detached/a.py ../a.py") is None


@pytest.mark.parametrize(
    ("line", "is_met"),
    [
        ("make lint && git commit", True),
        ("make lint >lint.log 2>&1 && git add . | cat && git commit", True),
        ("(cd src && make lint) && sh -c 'git commit'", True),
        ("bash -c 'make lint' && git commit", True),
        ("set -euo pipefail\nmake lint | tail\ngit commit", True),
        ("touch src/b.py && make lint && rm -r build && git commit", True),
        ("cd ../other && git commit", True),  # which is not the project
        ("make lint || exit 1; git commit", True),
        ("if make lint; then git commit; fi", True),
        ("{ make lint; } && git commit", True),
        ("make lint && (git add .; git commit)", True),
        ("make lint; [ $? = 0 ] && git commit", True),
        ("make lint; echo $?; git commit", False),
        ("! make lint && git commit", False),
        ("make lint; git commit", False),
        ("make lint | tail && git commit", False),
        ("make lint || git commit", False),
        ("true || make lint && git commit", False),
        ("make lint && echo ok; git commit", False),
        ("make lint & git commit", False),
        ("git commit && make lint", False),
        ("make lint --dry-run && git commit", False),
        ("echo make lint && git commit", False),
        ("make lint && sed -i s/a/b/ src/a.py && git commit", False),
        ("make -C ../topic lint && git commit", False),
    ],
)
def test_a_need_in_the_same_line(root, line, is_met):
    assert (Session(root, needs="make lint*").why(line) is None) is is_met


@pytest.mark.parametrize(
    ("line", "output", "status", "counts"),
    [
        ("make lint", "", WORKED, True),
        ("cd src && CI=1 make lint 2>&1 | tail", "All checks passed!", WORKED, True),
        ("make lint | tee src/lint.txt", "", WORKED, True),
        ("serve & make lint", "", WORKED, True),
        ("git status | head; make lint", "error: in a test's name", WORKED, True),
        ("make lint", "", UNKNOWN, True),
        ("make lint", "", FAILED, False),
        ("make lint", "", UNFINISHED, False),
        ("make lint", "Found 2 errors.", UNKNOWN, False),
        ("make lint 2>&1 | tail", "Found 2 errors.", WORKED, False),
        ("make lint || true", "make: *** [lint] Error 1", WORKED, False),
        ("make lint >/dev/null; echo code $?", "code 2", WORKED, False),
        ("make lint >/dev/null; echo code $?", "code 0", WORKED, True),
        ("make lint >/dev/null && echo fine || echo bad", "bad", WORKED, False),
        ("make lint >/dev/null && echo fine || echo bad", "fine", WORKED, True),
        ("make lint; echo done", "done", WORKED, True),
        ("make lint &", "", WORKED, False),
        ("true || make lint", "", WORKED, False),
        ("grep 'make lint' README.md", "", WORKED, False),
        ("cd ../topic && make lint", "", WORKED, False),
        ("make lint && touch src/b.py", "", WORKED, False),
    ],
)
def test_only_a_run_that_succeeded_meets_a_need(root, line, output, status, counts):
    assert (Session(root, needs="make lint").run(line, output, status).why() is None) is counts


@pytest.mark.parametrize(
    ("line", "changed"),
    [
        ("sed -i.bak s/a/b/ src/a.py", "src/a.py"),
        ("cd src && cat > b.py <<END\nx\nEND", "src/b.py"),
        ("echo x | tee -a README.md", "README.md"),
        ("git mv README.md NOTES.md", "README.md"),
        ("git apply <<END\n--- a/README.md\n+++ b/README.md\n+x\nEND", "README.md"),
        ("rm README.md", "README.md"),
        ("git checkout HEAD -- src/a.py", "src/a.py"),
        ("git restore --staged src/a.py", None),
        ("echo x > message.txt; rm -f message.txt never.txt", None),
        ("sed -n 1p src/a.py; git add -A", None),
        ("sed -i -e s/a/b/ -e s/c/d/ /tmp/a.py", None),
        ("pytest > results.txt", None),
        ("rm -r build/out $NOWHERE", None),
        ("echo x >> memory/now.md; rm .git/index.lock", None),
        ("touch ../topic/a.py ../other/a.py", None),
    ],
)
def test_an_edit_of_the_projects_files_makes_a_need_due_again(root, line, changed):
    evidence = Session(root, needs="make lint").run("make lint").run(line).why()
    assert evidence == (changed and [f"`make lint` has not succeeded since {changed} changed"])


def test_the_evidence_names_only_the_open_needs_and_braces_give_a_choice(root):
    session = Session(root, needs=["{make lint,ruff check}", "scripts/test.sh"]).run("ruff check")
    assert session.why() == ["`scripts/test.sh` has not succeeded in this session"]
    assert session.run("rm /tmp/scripts/test.sh").why()
    assert session.run("bash ./scripts/test.sh -q").why() is None


def test_the_last_of_many_matching_commands_in_a_long_line_is_checked(root):
    line = " && ".join(["make lint", "git commit"] * 500)
    assert Session(root, needs="make lint").why(line) is None
    assert Session(root, needs="make lint").why(f"{line} && touch a.py && git commit")


def test_a_need_is_not_itself_stopped(root):
    session = Session(root, match="make *", needs="make lint")
    assert session.why("make lint") is None and session.why("make ship")


def test_files_under_unless_make_no_need_due(root):
    session = Session(root, needs="make lint", unless=["*.md", "docs/*"])
    assert session.why("git commit -F message.md")
    assert session.run("touch README.md; rm -r docs/old").why() is None
    pages = " ".join(f"{number}.md" for number in range(40))
    assert session.run(f"touch {pages} src/b.py").why() == [
        "`make lint` has not succeeded in this session"
    ]
    assert session.run("make lint").run("touch README.md").why() is None


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("git commit", ["git push*", "make docs"]),
        ("git commit; git push", ["make docs"]),
        ("git push && git commit && make docs", ["git push*"]),
        ("git commit && git push --dry-run && echo make docs", ["git push*", "make docs"]),
        ("git commit --dry-run", []),
        ("git -C ../other commit", []),
        ("git commit && cd ../other && git push && make docs", ["git push*"]),
    ],
)
def test_then(root, line, left):
    session = Session(root, then=["git push*", "make docs"])
    assert session.parse(line)[0].left_to_run(session.rule) == left


@pytest.mark.parametrize(
    ("line", "discharges"),
    [
        ("git push", True),
        ("cd memory && git push", True),
        ("git -C ../topic push", True),
        ('cd "$REPO" && git push', True),
        ("cd ../other && make sdk", True),
        ("git -C ../other push", False),
        ("cd ../other && gh pr create", False),
    ],
)
def test_git_and_gh_discharge_no_duty_in_another_repository(root, line, discharges):
    session = Session(root, then="{git push*,gh pr create*,make sdk}")
    session.work.add_duty("a", session.rule["then"], always=False)
    assert session.run(line).work.due() == ([] if discharges else ["a"])


def test_then_follows_an_edit_of_a_kind_of_file_and_a_run_of_a_named_one(root):
    session = Session(root, match=["src/*.py", "tools/seed.py"], then="pytest")
    lines = ("touch src/a.py", "python src/a.py", "python tools/seed.py")
    left = [session.parse(line)[0].left_to_run(session.rule) for line in lines]
    assert left == [["pytest"], [], ["pytest"]]


def patch(header, lines):
    return f"apply_patch <<'END'\n*** Begin Patch\n*** {header}\n{lines}\n*** End Patch\nEND"


@pytest.mark.parametrize(
    ("line", "fires"),
    [
        ("cat > src/b.py <<'END'\nprint(2)\nEND", True),
        ("cat <<END | tee src/b.py\nprint(2)\nEND", True),
        ("echo 'print(2)' >> src/a.py", True),
        ("cat > src/a.py <<END\nprint(1)\nprint(2)\nEND", True),
        ("'print(2)' | Add-Content src/a.py", True),
        (patch("Update File: src/a.py", " x\n+print(2)"), True),
        (patch("Update File: a.txt\n*** Move to: b.py", "+print(2)"), True),
        ("patch -p1 <<END\n--- a/b.py\n+++ b/b.py\n+print(2)\nEND", True),
        ("cat > src/a.py <<END\nx = 1\nprint(1)\nEND", False),
        (patch("Update File: src/a.py", " print(1)\n+x"), False),
        (patch("Update File: src/a.py", "-print(1)\n+print(2)"), False),
        (patch("Update File: src/a.py", "+x\n*** Add File: b.txt\n+print(2)"), False),
        ("echo 'PRINT(2)' >> src/a.py", False),
        ("echo 'print(2)' >> tests/b.py", False),
        ("echo 'print(2)' >> /tmp/b.py", False),
        ("echo 'print(2)' | python src/a.py", False),
        ("grep 'print(' src/a.py; touch src/b.py", False),
    ],
)
def test_adds(root, line, fires):
    session = Session(root, match="*.py", unless="tests/*.py", adds=["breakpoint()", "print("])
    assert session.why(line) == (["it adds `print(`"] if fires else None)


def test_the_conditions_combine(root):
    session = Session(root, match="*.py", adds="DROP", branch="main", needs="make backup")
    assert session.why("echo DROP >> a.py") == [
        "the branch is main",
        "it adds `DROP`",
        "`make backup` has not succeeded in this session",
    ]
    assert session.why("echo DROP >> ../topic/a.py") is None
    assert session.run("make backup").why("echo DROP >> a.py") is None
