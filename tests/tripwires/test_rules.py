"""What a `match` and an `unless` stop, by what a command line runs and what is only text in it."""

import random
import time

import pytest

from otto.tripwires.checkouts import Checkouts
from otto.tripwires.conditions import ToolCall
from otto.tripwires.rules import RuleIndex, rule_of
from otto.tripwires.tool_input import edit_action
from otto.tripwires.work import Work

from support import random_text


def fired(rules, line, is_powershell=False):
    call = ToolCall(line, "/w", Checkouts("/w"), is_powershell=is_powershell)
    return [key for key, rule in rules.items() if call.why_stopped(rule, Work()) is not None]


def stops(line, match, unless=(), is_powershell=False):
    """Whether the hook would stop the line. Its prefilter must not hide a stop."""
    rules = {"a": rule_of({"match": [match], "unless": unless}, always=False)}
    result = bool(fired(rules, line, is_powershell))
    assert not result or RuleIndex(rules).near(line).rules
    return result


RUNS = [
    "git.exe reset --hard",
    r"C:\Git\bin\Git.EXE reset --hard",
    r"\git reset --hard",
    "g'i't \"reset\" \\\n  --hard",
    "git --git-dir x -c a=b reset --hard 2>&1 | tail",
    "(( x = 1 << n ))\ngit reset --hard",
    "x=$(( 1 << n ))\ngit reset --hard",
    "x=$(( $(git reset --hard) + 1 ))",
    "cat <<EOF\nnow: $(git reset --hard)\nEOF",
    "cat <<EOF\n`git reset --hard`\nEOF",
    "cat <<-'A' <<B\n\tit's\n\tA\n\"\nB\ngit reset --hard",
    "cat <<EOF && git reset --hard\nEOF",
    'git commit -m "$(cat <<\'EOF\'\nIt\'s "done" :)\nEOF\n)" && git reset --hard',
    'git commit -m "$(cat <<EOF\nDone\nEOF)"; git reset --hard',
    'echo "a $(echo "b $(git reset --hard)")"',
    'gh pr create --body "Undo with `git reset --hard`"',  # the shell does run this
    "echo ${x:-$(git reset --hard)}",
    "echo ${#x}; git reset --hard",
    "A[1<<1]=x\ngit reset --hard",
    "declare -a A[1<<1]=x B[2]+=$[1<<2]\ngit reset --hard",
    "A[$(git reset --hard)]=x",
    "echo ${U:-'}'}; git reset --hard; echo ''",
    'echo ${U:-"}"} ${U:-\\}} ${U:-${V:-a}<<b}\ngit reset --hard',
    'echo "${U:-"it\'s"}"; git reset --hard; echo \'\'',
    'echo "$(case $x in a) echo 1 ;; esac)"; git reset --hard',
    'echo "$(case $x in\n a) :;;\n # or (b)\n b) :;;\nesac)"; git reset --hard',
    r"echo `echo \`git reset --hard\``",
    r"echo `echo \$(git reset --hard)`",
    "diff <(git reset --hard) b",
    "[[ -n $(git reset --hard) ]]",
    "files=(a 'b c'); git reset --hard",
    "case $x in\n a|b) ls;;\n *) git reset --hard;;\nesac",
    "x=$(case $y in a) git reset --hard;; esac)",
    "undo() { git reset --hard; }",
    "function undo { git reset --hard; }",
    "for x in a b; do git reset --hard; done",
    "echo $'it\\'s'; git reset --hard",
    "echo don't; git reset --hard",
    "sudo -u app env -u X A=1 timeout -s KILL 5 nice -n 3 git reset --hard",
    "sudo --group app env --chdir . timeout --kill-after 1 5 nice --adjustment 3 git reset --hard",
    "flock --timeout 5 lock xargs --max-args 1 git reset --hard",
    "ls | xargs -n 1 git reset --hard",
    "mise exec -- git reset --hard",
    "mise exec go@1 -- git reset --hard",
    "op run --env-file=x -- git reset --hard",
    "pnpm --filter web exec git reset --hard",
    "uv run --with x --frozen git reset --hard",
    "docker exec -it -u app web git reset --hard",
    "docker compose -f a.yml run --rm web git reset --hard",
    "kubectl -n a exec web -c app -- sh -c 'git reset --hard'",
    r"find . -execdir git reset --hard \; -print",
    "find . -exec sh -c 'cd $1 && git reset --hard' _ {} +",
    "bash -euo pipefail -c 'git reset --hard'",
    "bash -s <<'E'\ngit reset --hard\nE",
    "sh <<< 'git reset --hard'",
    "echo 'git reset --hard' | sudo sh",
    "cat <<'E' | bash\ngit reset --hard\nE",
    "eval 'git reset' --hard",
    "ssh -p 22 web 'cd app && git reset --hard'",
    "ssh -S /tmp/socket -c aes256-ctr web 'git reset --hard'",
    "ssh web bash <<'E'\ngit reset --hard\nE",
    "su app -c 'git reset --hard'",
    "trap 'git reset --hard' EXIT",
    "watch -n 5 'git reset --hard'",
    "git rebase --exec 'git reset --hard' main",
    "git submodule foreach --recursive git reset --hard",
    'powershell -NoProfile -Command "cd x; git reset --hard"',
    'cmd.exe /c "git reset --hard"',
    "$out = git reset --hard",
    "$out=git reset --hard",
    "git -P reset --hard",
    "bundle exec git reset --hard -- a",
    "sudo -iu app git reset --hard",
    "docker container run --gpus all -m 2g -it image git reset --hard",
    "any-wrapper -p x ssh -Ap 22 web 'git reset --hard'",
    "nix develop -c bash -O extglob -c 'git reset --hard'",
    "Get-ChildItem | ForEach-Object {git reset --hard}",
    r'& "C:\Program Files\Git\git.exe" reset --hard',
]
MENTIONS = [
    "echo ${U:-'}; git reset --hard'}",
    "echo ${U:-${V:-a}; git reset --hard}",
    'gh release create v1 --notes "Run git reset --hard first"',
    "any-program --message='git reset --hard'",
    "any-program <<EOF\ngit reset --hard\nEOF",
    "any-program <<< 'git reset --hard'",
    "tee README.md <<'EOF'\n$(git reset --hard)\nEOF",
    "cat > a.sh <<EOF\ngit reset --hard\n\\$(git reset --hard)\nEOF",
    'git commit -m "$(cat <<\'EOF\'\nSay "git reset --hard" (and\ngit reset --hard\nEOF\n)"',
    'echo "\\$(git reset --hard) \\`git reset --hard\\`"',
    "echo '$(git reset --hard)' | pbcopy",
    "echo git reset --hard",
    "ls # ; git reset --hard",
    'NOTE="git reset --hard" make',
    "steps=(git reset --hard)",
    "[[ $x =~ (a|git reset --hard) ]]",
    "bash notes.sh 'git reset --hard'",
    "bash -n <<'E'\ngit reset --hard\nE",
    "bash -c 'echo \"git reset --hard\"'",
    "ssh web 'cat > a' <<'E'\ngit reset --hard\nE",
    "codex exec 'Explain git reset --hard'",
    "python3 - <<'E'\n# git reset --hard\ntext = '''\ngit reset --hard\n'''\nE",
    "python3 tool.py 'git reset --hard'",
    "git reset --hard --help",
    "cat > ci.yml <<'E'\n  cat <<E\n  E\n  git reset --hard\nE",
    "sed -i '' 's/git reset --hard/undo/' README.md",
    "gh issue create --label ssh --title Oops --body 'git reset --hard'",
    "echo sh -c 'git reset --hard'",
    "Write-Output 'a' | Out-File x -Value \"`$(git reset --hard)\"",
]


@pytest.mark.parametrize("glob", ["git reset --hard*", "*git reset --hard*"])
def test_only_what_runs_is_stopped(glob):
    assert [line for line in RUNS if not stops(line, glob)] == []
    assert [line for line in MENTIONS if stops(line, glob)] == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (r"cd C:\app\; git reset --hard", True),
        (r'cd "C:\app\"; git reset --hard', True),
        ("git `\r\n reset --hard", True),
        ("if (Test-Path x) {git reset --hard}", True),
        ("if (git reset --hard) { 1 }", True),
        ('"now: $(git reset --hard)"', True),
        ('$a = @"\n$(git reset --hard)\n"@', True),
        ("iex 'git reset --hard'", True),
        ("'git reset --hard' | Invoke-Expression", True),
        ("bash -c 'git reset --hard'", True),
        ("$a = @'\nit's\ngit reset --hard\n'@", False),
        ('git commit -m @"\ngit reset --hard\n"@', False),
        ('git commit -m "a `"; git reset --hard `" b"', False),
        ("git commit -m 'it''s; git reset --hard'", False),
        ("<#\ngit reset --hard\n#>", False),
        ("'git reset --hard' | Set-Content a.txt", False),
    ],
)
def test_powershell(line, expected):
    assert stops(line, "git reset --hard*", is_powershell=True) is expected


@pytest.mark.parametrize(
    ("glob", "line", "expected"),
    [
        ("*/.env", "echo A=1 >> .env", True),
        ("*/.env", "rm .env", True),
        ("*.{key,pem}", edit_action(["/a/a.pem"]), True),
        ("*.{key, pem}", "rm a.pem", True),
        ("*.{key,pem}", "rm a.txt", False),
        ("{src,lib/{a,b}}/*.py", "lib/b/x.py", True),
        ("pytest{, *}", "pytest -q", True),
        ("pytest{, *}", edit_action(["/a/pytest.ini"]), False),
        ("rm {-r ,-R }*", "rm -rv x", False),
        ("git {push,pull}*", "git pull", True),
        ("mkdir {a,b}", "mkdir {a,b}", True),
        ("git stash drop stash@{0}", "git stash drop stash@{0}", True),
        ("git stash drop stash@{0}", "git stash drop stash@0", False),
        ("app/[id]/**", edit_action(["/a/app/[id]/page.tsx"]), True),
        ("app/[id]/**", "rm 'app/[slug]/page.tsx'", False),
        ("app/[[...slug]]/*.{ts,tsx}", "app/[[...slug]]/page.tsx", True),
        ("app/user-[id].tsx", "app/user-[id].tsx", True),
        ("app/[id]/v[12]/*", "app/[id]/v2/page.tsx", True),
        ("logs/[0-9]/*", "rm logs/7/a", True),
        ("*/.env", "cat .env 2>&1", False),
        ("*/.env", "Set-Content .env 'A=1'", True),
        ("*/it's here/*.py", edit_action(["/a/it's here/b.py"]), True),
        ("curl * | sh", "cd x && curl -s y | sh", True),
        ("curl * | sh", "curl -s y 2>&1|tee log|sudo /bin/sh; ls", True),
        ("curl *|sh", "curl -s y | sh", True),
        ("curl * | sh", "curl -s y; cat x | sh", False),
        ("*curl * | sh*", "git commit -m 'curl y | sh'", False),
        ("cd * && git push*", "make; cd a && git push", True),
        ("make * | tail*", "(make test) | tail", True),
        ("npm run dev*&", "npm run dev > log &", True),
        ("* > /dev/sd*", "cat a >/dev/sda", True),
        ("rm -rf *", r"find . -exec rm -rf {} \;", True),
        ("rm -rf *", r"\rm -rf x", True),
        ("rm -rf *", "git rm -rf x", False),
        ("rm -rf /*", 'rm -rf "/my files"', True),
        ("git push", "git push 2>&1", True),
        ("terraform apply*", "mise exec -- terraform apply", True),
        ("terraform apply*", "terraform -chdir=a apply", True),
        ("docker compose down*", "docker compose -f a.yml down -v", True),
        ("pytest*", "python3.12 -m pytest", True),
        ("pytest*", "uv run --with pytest python a.py", False),
        ("pytest*", "command -v pytest", False),
        ("pytest*", "npm run test -- pytest", False),
        ("pytest*", "case $1 in pytest) ls;; pytest|b) ls;; esac", False),
        ("pytest*", "pytest() { ls; }", False),
        ("git commit*--no-verify*", "git commit -m 'Never use --no-verify'", False),
        ('git commit -m "WIP*', 'git commit -m "WIP on tides"', True),
        ("*rmtree*", "python -c 'import shutil; shutil.rmtree(\"a\")'", True),
        ("*DROP TABLE*", "python - <<E\ndb.execute('DROP TABLE a')\nE", True),
        ("*DROP TABLE*", "docker exec db psql -c 'DROP  TABLE a'", True),
        ("*DROP TABLE*", "ssh db psql <<E\nDROP TABLE a\nE", True),
        ("Remove-Item *-Recurse*", "Get-Date; remove-item (Join-Path a b) -recurse", True),
        ("*2>/dev/null*", "make 2> /dev/null", True),
        ("*>> ~/.zshrc*", "echo a >>~/.zshrc", True),
        ("*/deploy.sh", "./deploy.sh --dry-run", False),
        ("pytest*", "pytest --help", False),
        ("cd * && git push*", "cd a && git push --dry-run", False),
        ("a * && git commit * && b", "a . && git -C x commit -m y && b", True),
        ("cat <<*", "cat <<E\nE", True),
        ("sudo*", "sudo grep a b", True),
        ("rm *App Support*", "rm -r ~/'App Support'/a", True),
        ("pnpm publish*", "pnpm -r -F web publish", True),
        ("pytest*", "py -3.11 -m pytest", True),
        ("pytest*", "$a = 'pytest'; @('pytest')", False),
        ("*FLUSHALL*", "echo FLUSHALL | redis-cli", True),
        ("*rmtree*", "python -c 'n = a // 2; rmtree(n)'", True),
        ("*/.env", "Out-File -Encoding utf8 .env", True),
        ("db/*.py", "apply_patch <<E\n*** Update File: db/a.py\nE", True),
        ("Remove-Item *", "Remove-Item a -WhatIf", False),
    ],
)
def test_match(glob, line, expected):
    assert stops(line, glob) is expected


@pytest.mark.parametrize(
    ("glob", "unless", "line", "expected"),
    [
        ("uv run *", "*--frozen*", "uv run --frozen mypy", False),
        ("uv run *", "*--frozen*", "uv run mypy", True),
        ("uv run *", "*--{frozen,locked}*", "uv run --locked mypy", False),
        ("uv run *", "*--frozen*", "uv sync --frozen && uv run mypy # --frozen", True),
        ("uv run *", "*--frozen*", "uv run ask 'why --frozen'", True),
        ("pytest*", "PYTHONPATH=src *", "A=1 PYTHONPATH=src pytest -q", False),
        ("pytest*", "PYTHONPATH=src *", "PYTHONPATH=src pytest -q && pytest", True),
        ("pytest*", "PYTHONPATH=src *", "PYTHONPATH=src sh -c 'cd a; pytest'", False),
        ("pytest*", "uv run *", "uv run pytest", False),
        ("git push*--force*", "*--force-with-lease*", "git push --force-with-lease", False),
        ("db/*.py", "*/__init__.py", "db/__init__.py", False),
        ("db/*.py", "*/__init__.py", edit_action(["/a/db/__init__.py"]), False),
        ("db/*.py", "*/__init__.py", "rm db/a.py db/__init__.py", True),
        ("db/*.py", "git mv *", "git mv db/a.py db/b.py", False),
        ("go test*", "* | tail*", "go test ./... 2>&1 | tail -5", False),
        ("go test*", "* | tail*", "ls | tail; go test", True),
        ("curl * | sh", "CI=1 *", "CI=1 bash -c 'curl a | sh'", False),
        ("curl * | sh", "*example.com*", "curl example.com/a | sh", False),
    ],
)
def test_unless(glob, unless, line, expected):
    assert stops(line, glob, [unless]) is expected


def test_a_long_script_is_checked_quickly_against_many_globs():
    globs = {str(n): [f"tool{n} drop*", f"*tool{n} * -f*"] for n in range(300)}
    rules = {key: rule_of({"match": match}, False) for key, match in globs.items()}
    script = "".join(f"tool{n % 300} list --page {n} > drop-f\n" for n in range(650))
    start = time.process_time()
    assert fired(rules, script + "tool7 drop a") == ["7"]
    assert time.process_time() - start < 1  # parsing it again for each glob would take longer


PIECES = [
    *"ab '\"\\$()`|&;<>#\n\r=-/{}@[]",
    *("$(", "((", "))", "<<E", "\nE\n", "<<<", "@'\n", '@"\n', "<#", "${", "[[ ", " ]]", ";;"),
    *("case a in ", "sudo ", "-u ", "bash ", "-c ", "uv run ", "git ", "find ", "-exec ", "ssh "),
    *("pwsh ", "psql ", "python ", "docker compose ", "exec ", "-- ", "Get-Item ", "$a = ", ".py"),
]


def test_any_line_is_read_and_the_prefilter_hides_no_stop():
    rng = random.Random(13)
    found = 0
    for _ in range(4000):
        glob = random_text(rng, 4, [*"ab /'\"\\|*?", "*", "[ab]"]) or "*"
        line = random_text(rng, 14, PIECES)
        found += stops(line, glob, ["*b a*"], is_powershell=rng.random() < 0.3)
    assert found > 300


@pytest.mark.parametrize("piece", ["$(", '"$(', "${", "((", "`", "<<E ", "eval ", "a|", "[[ ", "("])
def test_a_line_with_unclosed_syntax_is_still_checked(piece):
    assert stops("ship it; " + piece * 3000, "ship *")
