"""What a trace keeps of a command, an error or a request: never a credential."""

import json

import pytest

from otto.graph.layouts import OTTO
from otto.tripwires.redaction import safe_call, safe_line
from otto.tripwires.traces import Traces

from hosting import Host
from support import PASSWORD


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        (
            "DB=wombats make seed -j2 2>&1 | tee db.log",
            "DB=(masked) make seed -j2 2>&1 | tee db.log",
        ),
        (
            "PW=abc CI=true uv run alembic upgrade head",
            "PW=(masked) CI=true uv run alembic upgrade head",
        ),
        (
            "echo -n abc | docker login --password-stdin",
            "echo -n (masked) | docker login --password-stdin",
        ),
        ("gpg -d a.gpg <<< wombats", "gpg -d a.gpg <<< (masked)"),
        ("htpasswd -b users.txt ana wombats", "htpasswd -b users.txt ana (masked)"),
        ("mysqladmin password wombats", "mysqladmin password (masked)"),
        ("./unlock.sh wombats", "./unlock.sh (masked)"),
        ("unzip -Pwombats a.zip", "unzip (masked) a.zip"),
        ("tool --from-literal=db=wombats", "tool --from-literal=(masked)"),
        ("psql -c \"ALTER USER a WITH 'wombats'\"", 'psql -c "…"'),
        ("curl 'https://ferry.io/a?sig=wombats'", "curl (masked)"),
        ("make # with wombats", "make # with (masked)"),
        ("DB=Zq7/wombat A=wombat2.0 B=wom.bat make", "DB=(masked) A=(masked) B=(masked) make"),
        ("psql app:wombats@db/x", "psql (masked)"),
        ("./seed.sh wombats", "./seed.sh (masked)"),
        ("ldapsearch -wwombats", "ldapsearch (masked)"),
        ("RAILS_ENV=development NODE_OPTIONS=--max-old-space-size=4096 make", None),
        ("apt-get install -y libpq-dev", None),
        ("GOCACHE=/tmp/go go test ./... -run=$NAME", None),
        ("npm run test:e2e -- --headed 'src/*.ts'", None),
    ],
)
def test_a_trace_keeps_only_the_words_that_are_harmless(line, kept):
    assert safe_call(line)[0] == (kept or line)


def test_an_error_loses_what_its_command_lost():
    _, error = safe_call("DB=wombats make seed", "Error: wombats was refused by Int32Array")
    assert error == "Error: (masked) was refused by Int32Array"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Basic {} was refused", "d29tYmF0cw"),
        ("az login -p {} failed", "wombats"),
        ("mysqlcheck -p{} ferry", "wombats"),
        ("mysql.exe -e 'use `a`' -p{} ferry", "wombats"),
        ("mongostat 'db?a=1&b=2' -p {}", "wombats"),
        ("postgres://app:{}@db/x", "wom/bats"),
        ("DB_PASSWORD={} is wrong", "wom`bats"),
        ("DB_PASSWORD={} is wrong", '"wom\nbats"'),
    ],
)
def test_an_error_or_an_example_loses_even_an_unsure_credential(text, value):
    assert safe_line(text.format(value)) == text.format("(masked)")


def stored(graph):
    return json.dumps([data.decode() for data in graph.files().values()])


@pytest.mark.parametrize("value", [PASSWORD, "wombats"])
@pytest.mark.parametrize(
    "fix",
    [
        "DB_PW={} make seed",
        "SEED={} make seed",
        "echo {} | docker login --password-stdin && make seed",
        "unseal -w {} && make seed",
    ],
)
def test_a_password_in_a_fix_reaches_no_trace_and_no_proposal(project, graph, fix, value):
    host = Host(project, "claude-code")
    told = ""
    for _ in range(2):
        told += host.after("make seed", "Exit code 1\nError: the seed database is locked")
        told += host.after(fix.format(value)) + host.next_start()
    assert "- fixed: " in told
    assert ("otto new gotcha" in told) == ("|" not in fix)
    assert "wombat" not in told + stored(graph)


@pytest.mark.parametrize(
    "prompt",
    [
        f"Remember that the staging password is {PASSWORD}",
        "Remember that wombats is the staging password.",
        "Remember: the passphrase for the key is three wombats dig grass",
        "Remember the login: ana / wombats",
        "The token for staging is wombats.\n\nRemember that.",
        "Remember the staging passwords: wombats and grass",
        "Remember that the staging pass is wombats",
        "Remember to log in to staging as admin with wombats",
        "Remember: user ana, password wombats.",
        "Remember that staging takes wombat2024",
        "Remember this password:\n\nwombats",
        f"From now on, connect with {PASSWORD}.",
    ],
)
def test_a_password_in_a_request_is_not_stored_or_shown(project, graph, prompt):
    host = Host(project, "claude-code")
    assert "asked you to remember" in host.context("UserPromptSubmit", prompt=prompt)
    start = host.next_start()
    assert "- asked to remember: " in start
    assert "wombat" not in start + stored(graph)


@pytest.mark.parametrize(
    "prompt",
    [
        "Remember to pass --frozen, and that the primary key is a UUID in every table.",
        "Remember that the login page is at /signin, and the token limit is 4096.",
        "Remember to run pwd before deleting.",
        "From now on, never log passwords or credentials.",
    ],
)
def test_a_request_that_gives_no_credential_is_kept(project, prompt):
    host = Host(project, "claude-code")
    host.context("UserPromptSubmit", prompt=prompt)
    assert prompt in host.next_start()


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("PGPASSWORD={} psql", "p@ssw0rdXYZ"),
        ("psql postgres://bob:{}@db/app", "p@ss"),
        ("redis://:{}@db", "hunter2"),
        ("deploy --api-key {} --now", "hunter2"),
        ("deploy --client-secret={}", "'hunter 2'"),
        ("curl -u {} localhost", "bob:hunter2"),
        ("curl localhost -sSu {}", "'bob:hunter 2'"),
        ("mysql -u bob -p{} app", "hunter2"),
        ("docker login -u bob -p {}", "hunter2"),
        ("sshpass -p {} ssh -p 22 db", "hunter2"),
        ("sqlcmd -U sa -P {}", "hunter2"),
        ("vault login {}", "hunter2"),
        ("redis-cli -a {} ping", "hunter2"),
        ("DB_PASS={} make", "hunter2"),
        ("STRIPE_KEY={} make", "hunter2"),
        ("SECRET_KEY_BASE={} make", "hunter2"),
        ("password = {}", '"hunter2"'),
        ('"token": {}, "a": 1', '"hunter2"'),
        ("token: {}", "hunter2"),
        ("X-Api-Key: {}", "hunter2"),
        ("Authorization: Bearer {}", "hunter2"),
        ("aws configure set aws_secret_access_key {}", "hunter2"),
        ("SyntaxError: Unexpected token: foo", ""),
        ("KeyError: 'size'", ""),
        ("password authentication failed for user bob", ""),
        ("mysql -p app; mkdir -p a", ""),
        ("docker run -u 1000:1000 -p 80:80 app", ""),
        ("docker login --password-stdin registry", ""),
        ("MONKEY=1 BYPASS=1 run max_tokens=9 primary_key=True", ""),
        ("if token == other", ""),
    ],
)
def test_a_trace_masks_credentials_and_nothing_else(graph, text, secret):
    traces = Traces(graph.memory.dir, OTTO)
    traces.add("s", "failed", text.format(secret), text.format(secret))
    (event,) = traces.events("s")
    assert event.subject == event.detail == text.format("(masked)")
