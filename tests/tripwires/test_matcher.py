"""Whether an action fires a gotcha, by its globs, its trigger or its symptom."""

import json
import random

import pytest

from otto.graph.parsing import read_node
from otto.tripwires.matcher import TripwireMatcher

from bench.tripwires import judge
from support import PROJECT, note, random_text


def fires(action, trigger="none", match=(), **lists):
    text = note(
        "a",
        trigger=json.dumps(trigger),
        match=json.dumps(list(match)),
        **{key: json.dumps(value) for key, value in lists.items()},
    )
    return TripwireMatcher(action).fires(read_node("gotchas/a.md", "gotcha", text.encode()))


@pytest.mark.parametrize(
    ("glob", "action", "expected"),
    [
        ("alembic upgrade*", "cd api && alembic upgrade head", True),
        ("alembic upgrade*", "make; (DB=x sudo -u app alembic  upgrade head) | tee log", True),
        ("alembic upgrade*", "uv run .venv/bin/alembic upgrade \\\n head", True),
        ("alembic upgrade*", "bash -lc 'cd api; alembic upgrade head'", True),
        ("alembic upgrade*", 'echo "$(alembic upgrade head)"', True),
        ("alembic upgrade*", "if true; then timeout 60 alembic upgrade head; fi", True),
        ("*alembic upgrade*", "alembic history # then alembic upgrade", False),
        ("*alembic upgrade*", "alembic upgrade --help", False),
        ("*alembic upgrade*", "grep -r 'alembic upgrade' .", False),
        ("*alembic upgrade*", 'git commit -m "Fix; alembic upgrade"', False),
        ("*alembic upgrade*", "cat > notes <<'E'\nalembic upgrade head\nE\nls", False),
        ("*alembic upgrade*", "otto new gotcha a --match '*alembic upgrade*'", False),
        ("git push*--force*", "git -C api push origin --force", True),
        ("git push*--force*", "git push && rm --force x", False),
        ("git commit*--no-verify*", 'git commit -m "A b" --no-verify', True),
        ("git branch -D*", "git branch -d old", False),
        ("*DROP TABLE*", 'psql -c "DROP TABLE x"', True),
        ("*DROP TABLE*", 'echo "DROP TABLE x" | psql', True),
        ("*DROP TABLE*", "psql <<E\nDROP TABLE x;\nE", True),
        ("curl * | sh", "curl -s example.com | sh", True),
        ("migrations/*.py", "migrations/0001.py", True),
        ("migrations/*.py", "/home/my work/app/migrations/0001.py", True),
        ("migrations/*.py", "C:\\app\\migrations\\0001.py", True),
        ("migrations/*.py", "sed -i s/a/b/ migrations/0001.py", True),
        ("migrations/*.py", "old_migrations/0001.py", False),
        ("*/.env", "git check-ignore config/.env", False),
        ("**/.env", "echo A=1 >> .env", True),
        ("*deploy.sh", "bash -x scripts/deploy.sh", True),
        (".env", "cp .env.example .env 2>/dev/null", True),
        (".env", "git rm .env", True),
        ("kubectl delete *", "kubectl delete pod x --dry-run=none", True),
        ("kubectl delete *", "kubectl delete pod x --dry-run=client", False),
        ("*DROP TABLE*", "cat <<\\END-SQL | psql\nDROP TABLE x;\nEND-SQL", True),
        ("*alembic upgrade*", "git merge -m 'alembic upgrade head' x", False),
        ("*alembic upgrade*", "git --no-pager log --grep 'alembic upgrade'", False),
        ("*alembic upgrade*", "sed -n '/alembic upgrade/p' README.md", False),
    ],
)
def test_globs(glob, action, expected):
    assert fires(action, match=[glob]) is expected


@pytest.mark.parametrize(
    ("trigger", "action", "expected"),
    [
        ("about to run a migration against staging", "migrate the staging database", True),
        ("about to run a migration against staging", "./manage.py migrate --env staging", True),
        ("about to run a migration against staging", "migrate production", False),
        ("about to run a migration against staging", "make migrate; ssh staging", False),
        ("about to run a migration against staging", "git checkout staging-migration", False),
        ("about to run a migration against staging", "ruff check staging/migration.py", False),
        ("about to run a migration against staging", "docs/staging-migration.md", False),
        ("about to force push to main", "git push --force origin main", True),
        ("about to force push to main", "git push origin main", False),
        (
            "about to delete the production database backup",
            "list production database backups",
            False,
        ),
        ("about to edit or delete a migration", "rm migrations/0001.py", True),
        ("about to edit the nginx config", "/etc/nginx/config", True),
        ("about to rebase", "git rebase -i HEAD~3", True),
        ("about to rebase", "git config pull.rebase false", False),
        ("about to restart celery while jobs are running", "sudo systemctl restart celery", True),
        ("准备迁移数据库", "现在准备迁移数据库", True),
        ("about to run pip install or npm install", "npm install", True),
        ("about to run docker compose down with volumes", "docker compose down", False),
        (
            "about to restart the api server in production",
            "restart the api server in staging",
            False,
        ),
        ("about to migrate the staging orders database", "migrate staging orders", True),
        ("none", "none", False),
    ],
)
def test_trigger_words(trigger, action, expected):
    assert fires(action, trigger) is expected


def test_any_line_is_read_and_none_arms_an_unrelated_gotcha():
    rng = random.Random(9)
    pieces = [
        *"ab '\"\\$()`|&;<>#\n=-/",
        "<<E",
        "\nE\n",
        "sudo ",
        "-u ",
        "bash ",
        "uv run ",
        "git ",
    ]
    lines = [random_text(rng, 15, pieces) + "a" for _ in range(3000)]
    for line in [*lines, *(piece * 20_000 for piece in ('"', "$(", "a/", "a ", "<<E\n", "sudo "))]:
        assert not fires(line, "about to drop tables", ["*zz*"])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "misses"), [("tripwires.json", 23), ("tripwires-2.json", 9)])
def test_false_alarms_on_the_model_labelled_sets(tmp_path, name, misses):
    actions, false, missed = judge(tmp_path, PROJECT / "tests" / "data" / name)
    assert len(false) <= 0.02 * sum(not item["fires"] for item in actions)
    assert len(missed) <= misses


def test_unless_also_quiets_the_words_of_a_trigger():
    gotcha = {"trigger": "about to uv run mypy", "match": ["uv run *"], "unless": ["*--frozen*"]}
    assert not fires("uv run --frozen mypy", **gotcha)
    assert fires("uv run --frozen mypy; uv run mypy", **gotcha)


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("TimeoutError: QueuePool limit of size 5", True),
        ("it can't connect: 'QueuePool\n  limit'", True),
        ("grep -r 'QueuePool limit' logs", False),
        ("git commit -m 'Raise the QueuePool limit'", False),
        ("queuepool limit", False),
    ],
)
def test_output_with_a_symptom_fires(action, expected):
    assert fires(action, symptom=["QueuePool limit"]) is expected
