"""One recogniser serves the law, the write guard, traces, proposals and the page."""

import json
from pathlib import Path

import pytest
from hosting import Host

from otto import OttoError
from otto.text.secrets import MASK, find_secrets, mask
from otto.tripwires.redaction import safe_call, safe_line

# Put together here, so that no scanner takes this file for a leak.
PASSWORD = "Zq7" + "wombat"
PART = "q7Zk2Lm9Xw4Rt6Vb8Nc3Hd5Jf1Gs0Py"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("PGPASSWORD={} psql", PASSWORD),
        ("export DB_PW='{}'", "wombat 77 grass"),
        ("MYSQL_PWD={}; make", "wombatsdiggrass"),
        ("DB_PASSWORD_PROD={}", PASSWORD),
        *(("DB_PASSWORD={} make", PASSWORD + tail) for tail in ("123", "test", ".Xy", ";Tail9")),
        *(("DB_PASSWORD='{}'", value) for value in ("Zq7$Wombat", "Zq7(wombat", "!wombat7")),
        ("AWS_SECRET_ACCESS_KEY={}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYzzq+TTuvw"),
        ("STRIPE_KEY={}", PART),
        ("echo {} | docker login --password-stdin", PASSWORD),
        ("The password for the staging database is {}", PASSWORD),
        ("postgres://app:{}@db.example.com/x", PASSWORD),
        ("redis://:{}@localhost:6379", "womb@t77"),
        ("mysql://app:{}@db.ferry.io/x", "wombat"),
        ("https://ferry.io/?user=a&password={}&next=b", "wombat77"),
        ("Run `mysql -u app -p{} ferry`.", PASSWORD),
        ("curl -u app:{} localhost", PASSWORD),
        ("deploy --password {} now", "wombat77"),
        ("sshpass -p {} ssh db", PASSWORD),
        ("The staging password is {}.", PASSWORD),
        ("- **Password:** `{}`", "Wombat77!"),
        ("密码：{}，别外传", PASSWORD),
        ('{{"api_key": "{}"}}', PART),
        ("Authorization: Bearer {}", PART),
        ("{}", f"ghs_{PART}{PART}.{PART}-x.{PART}_y"),
        ("Use {}.", f"ghs_12345_{PART}.{PART}.{PART}"),
        ("{}", f"glpat-{PART}.01.{PART}"),
    ],
)
def test_a_credential_is_masked_whole(text, value):
    assert mask(text.format(value)) == text.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "postgres://user:password@localhost",
        "postgres://ferry:ferry@db.ferry.io, postgres://app:postgres@localhost/x",
        "postgres://app:${DB_PASSWORD}@db.ferry.io, https://ferry.io:8443/@ana",
        "PGPASSWORD=postgres DB_PASSWORD=$SECRET2 DB_PW=<yours> PASSWORD=*** PW=...",
        "DB_PASSWORD=my-secret-pw1 MYSQL_PASSWORD=ferry123 PASSWORD=changeme2",
        'PGPASSWORD="$(cat /run/pw1)" PASSWORD_FILE=/run/Secrets/db1 TOKEN_TTL=3600s',
        f"AUTH_CLIENT_ID={PART} cache_key={PART} SECRET_NAME=Ferry2Prod9x",
        "password = os.environ['DB_PW2']; password=settings.db_pw2; token: Oauth2AccessToken",
        "The password is base64-encoded. A password is required. Password: argon2id",
        "password: DB_PASSWORD_V2, and the token is sha256",
        f"Bearer {PART}... as the log has it",
        "mysql -p ferry_2024; mkdir -p build2024; docker login --password-stdin registry1",
        "docker run --name mongo -p 27017:27017 mongo:7; docker run mysql -p3306:3306",
        "cargo test login -p auth-service; cd login && mkdir -p components2",
        "docker compose -f mongo.yml -p myproject1 up",
        "login(user, password=hashed_value); first_pass=completed_ok; PASS=1234/1300",
        "password: min_length=8. Use --password interactively.",
        f"NEXT_PUBLIC_MAP_KEY={PART}",
        "max_tokens=200000 bypass=Zq7wombat OLDPWD=/home/ana2",
    ],
)
def test_a_placeholder_or_a_mention_is_no_credential(text):
    assert find_secrets(text) == []


def test_a_write_refuses_a_password_and_the_law_and_the_page_know_it(graph):
    line = f"PGPASSWORD={PASSWORD} psql postgres://app:{PASSWORD}@db.example.com/x"
    with pytest.raises(OttoError, match="would break secret") as refusal:
        graph.memory.wrap(gist=line)
    assert PASSWORD not in str(refusal.value)
    assert graph.memory.wrap(gist="Use postgres://user:password@localhost").ok
    assert set(graph.add("a.md", line).findings()) == {("secret", "a.md", 5)}
    assert PASSWORD not in Path(graph.memory.view().path).read_text("utf-8")


def test_an_import_masks_every_part_of_a_token(graph, tmp_path):
    (tmp_path / "CLAUDE.md").write_text(f"Use ghs_{PART}{PART}.{PART}.{PART} to push.\n")
    graph.memory.import_(tmp_path / "CLAUDE.md")
    assert [path for path, data in graph.files().items() if PART.encode() in data] == []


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
