"""The optional model, against a scripted server on loopback."""

import json
import os
import time
from email.utils import formatdate
from pathlib import Path

import pytest

from otto import Memory, OttoError
from otto.cli import main
from otto.text.secrets import MASK

from model_server import SILENCE, Reply, Server, by_topic, error, says
from support import TOKEN

KEY = "local/key+" + "q7Zr" * 4
DECIDED = "Decided to move the billing queue to Redis 7.2 because the old broker lost messages."
FAILED = "The invoice export did not finish within six minutes on `db-east`."
LATER = "Priya shipped the offline mode for drivers."
SHORT = "Decided to move billing to Redis 7.2, as the broker lost messages."
WORDED = says({"lines": [{"text": SHORT, "from": [0]}]})
TOPICS = by_topic("noodle|food", "stolen|thief")
OWN = "; Otto used its own method"
UNUSED = "the model's reply was not used, as "
ANSWERED = "the model's server answered "


def rows(**cases):
    return [pytest.param(*case, id=name.replace("_", "-")) for name, case in cases.items()]


@pytest.fixture
def server():
    yield (server := Server())
    server.stop()


@pytest.fixture
def other():
    yield (server := Server())
    server.stop()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that Otto would have slept."""
    monkeypatch.setattr(time, "sleep", (waits := []).append)
    return waits


@pytest.fixture
def chat(graph, server):
    graph.add("episodes/2026-02-02.md", f"- {DECIDED}\n- {FAILED}")
    graph.add("episodes/2026-02-03.md", f"- {LATER}")
    return Memory(graph, model="tiny", model_url=server.url)


@pytest.fixture
def finder(graph, server):
    graph.add("notes/lunch.md", "The team eats at the noodle bar.")
    graph.add("notes/laptop.md", "Report a stolen computer at once.")
    server.answers(TOPICS)
    return Memory(graph, embedding_model="mini", model_url=server.url)


def names(found):
    return [hit.name for hit in found.hits]


def proposed(memory):
    done = memory.dream(dry_run=True)
    return [(one.kind, one.text or one.paths) for one in done.proposals], done.notices


def own_rollups(graph, memory):
    """The notices, given that the rollups are just those that Otto makes with no model."""
    done = memory.rollup(dry_run=True)
    assert done.diff == graph.memory.rollup(dry_run=True).diff != ""
    return done.notices


# Rollups


@pytest.mark.parametrize(
    "wrapping", ["%s", "```json\n%s\n```", '<think>Say {"a": 1}?</think>\n%s'], ids=repr
)
def test_a_model_words_rollups(graph, server, chat, wrapping):
    server.answers(says(wrapping % json.dumps({"lines": [{"text": SHORT, "from": [0]}]})))
    assert chat.rollup().notices == []
    _, head, body = graph.read("rollups/2026-W06.md").split("---\n")
    assert "worded_by: tiny\n" in head
    assert body == (
        f"\n## Decisions and lessons\n- {SHORT} (2026-02-02)\n"
        f"\n## 2026-02-02\n- {FAILED}\n\n## 2026-02-03\n- {LATER}\n"
    )
    assert (server.requests[0].path, server.requests[0].body["model"]) == (
        "/v1/chat/completions",
        "tiny",
    )
    server.answers(WORDED)
    assert (chat.rollup().written, server.requests) == ([], [])


@pytest.mark.parametrize(
    ("text", "sources"),
    rows(
        invented=("The office cat adopted a second keyboard.", [0]),
        number=(SHORT.replace("7.2", "7.4"), [0]),
        piece_of_a_number=(SHORT.replace("7.2", "7"), [0]),
        spelled_number=(FAILED.replace("six", "nine"), [1]),
        name=(SHORT.replace("Redis", "Kafka"), [0]),
        first_name=(LATER.replace("Priya", "Marco"), [2]),
        code=(FAILED.replace("db-east", "db-west"), [1]),
        link=(SHORT + " [[billing]]", [0]),
        markup=(SHORT + " <!--", [0]),
        negation_added=(SHORT.replace("to move", "not to move"), [0]),
        negation_lost=(FAILED.replace("did not", "did"), [1]),
        two_days=(f"{DECIDED} {LATER}", [0, 2]),
        swallowed_line=(FAILED, [0, 1]),
        wrong_source=(SHORT, [2]),
        no_source=(SHORT, []),
        blank=("", [0]),
    ),
)
def test_a_line_that_its_sources_do_not_support_is_not_used(graph, server, chat, text, sources):
    server.answers(says({"lines": [{"text": text, "from": sources}]}))
    assert own_rollups(graph, chat) == [f"{UNUSED}it says what its sources do not (3 times){OWN}"]


def test_a_bad_line_does_not_cost_the_good_ones(graph, server, chat):
    lines = [{"text": SHORT, "from": [0]}, {"text": "Marco shipped nothing.", "from": [2]}]
    server.answers(says({"lines": lines}))
    (notice,) = chat.rollup().notices
    week = graph.read("rollups/2026-W06.md")
    assert (SHORT in week, LATER in week, "Marco" in week) == (True, True, False)
    assert notice == f"a line of the model's says what its sources do not (3 times){OWN}"


@pytest.mark.parametrize(
    ("reply", "why"),
    rows(
        cut_off=(says('{"lines": [{"te', "length"), "it was cut short (length)"),
        filtered=(says("", "content_filter"), "it was cut short (content_filter)"),
        prose=(says("Here is a summary."), "it is not JSON"),
        blank=(says(""), "it is empty, or a refusal"),
        only_thought=(says("<think>{}</think>\n"), "it is empty, or a refusal"),
        null=(says(None), "it is empty, or a refusal"),
        no_body=(Reply(b""), "it is not JSON"),
        web_page=(Reply(b"<html>\xff"), "it is not JSON"),
        no_choice=(Reply({"choices": []}), "it is not a chat completion"),
        other_shape=(says({"summary": "Fine."}), "it does not cite the lines that it was given"),
        no_lines=(says({"lines": []}), "it does not cite the lines that it was given"),
        unknown_line=(
            says({"lines": [{"text": SHORT, "from": [9]}]}),
            "it does not cite the lines that it was given",
        ),
    ),
)
def test_a_bad_reply_is_not_used(graph, server, chat, reply, why):
    graph.add("episodes/2026-03-10.md", f"- {LATER}")
    server.answers(reply)
    assert own_rollups(graph, chat) == [f"{UNUSED}{why} (3 times){OWN}"]
    assert len(server.requests) == 3  # of five periods


@pytest.mark.parametrize(
    ("reply", "tries", "notice"),
    rows(
        key=(error(401), 1, '401: "No."; check OTTO_API_KEY'),
        unknown_model=(
            Reply({"error": 'model "tiny" not found'}, 404),
            1,
            '404: "model "tiny" not found"; check its address and the model\'s name',
        ),
        bad_request=(error(400), 2, '400: "No."'),
        busy=(error(429), 3, '429: "No."'),
        busy_for_long=(error(429, retry_after="3600"), 1, '429: "No."'),
        no_credit=(error(429, code="insufficient_quota"), 1, '429: "No."'),
        broken=(error(500), 3, '500: "No."'),
        gateway=(Reply(b"Bad\ngateway\x1b", 502), 3, r'502: "Bad\ngateway\x1b"'),
        told_to_stop=(error(503, x_should_retry="false"), 1, '503: "No."'),
        told_to_retry=(error(403, x_should_retry="true"), 3, '403: "No."'),
        minimax=(Reply({"base_resp": {"status_code": 1004, "status_msg": "No."}}), 1, '"No."'),
    ),
)
def test_a_server_that_refuses_is_given_up(graph, server, chat, reply, tries, notice):
    server.answers(reply)
    assert own_rollups(graph, chat) == [ANSWERED + notice + OWN]
    assert len(server.requests) == tries


@pytest.mark.parametrize(
    ("reply", "why"),
    rows(
        dead=(None, "refused"),
        silent=(SILENCE, "timed out"),
        hangs_up=(Reply(b"", None), "closed connection"),
        not_http=(Reply(b"+PONG\r\n", None), "it does not speak HTTP"),
    ),
)
def test_a_server_that_does_not_answer(graph, server, chat, waits, monkeypatch, reply, why):
    monkeypatch.setenv("OTTO_MODEL_TIMEOUT", "0.02" if reply is SILENCE else "30")
    server.answers(reply) if reply else server.stop()
    (notice,) = own_rollups(graph, chat)
    assert notice.startswith(f"the model at {server.url} did not answer (")
    assert (why in notice, notice.endswith(OWN), len(waits)) == (True, True, 2)


@pytest.mark.parametrize(
    ("reply", "least", "most"),
    rows(
        backoff=(error(503), 0.375, 0.5),
        seconds=(error(429, retry_after="1.5"), 1.5, 1.5),
        milliseconds=(error(429, retry_after="9", retry_after_ms="250"), 0.25, 0.25),
        past_date=(error(429, retry_after=formatdate(0, usegmt=True)), 0, 0),
        nonsense=(error(429, retry_after="soon"), 0.375, 0.5),
    ),
)
def test_a_passing_failure_is_waited_out(server, chat, waits, reply, least, most):
    server.answers(reply, WORDED)
    done = chat.rollup(dry_run=True)
    assert (done.notices, done.diff.count(SHORT)) == ([], 3)
    assert [least <= wait <= most for wait in waits] == [True]


def test_a_server_without_json_mode_is_asked_without_it(server, chat):
    server.answers(error(400, "Unknown field response_format"), WORDED)
    assert chat.rollup(dry_run=True).notices == []
    assert ["response_format" in one.body for one in server.requests] == [True] + [False] * 3


@pytest.mark.parametrize("status", [400, 413, 500])
def test_a_request_that_is_too_large_costs_only_itself(server, chat, status):
    server.answers(error(status, "It exceeds the context size"), WORDED)
    done = chat.rollup(dry_run=True)
    assert done.notices == [f'{ANSWERED}{status}: "It exceeds the context size"{OWN}']
    assert done.diff.count(SHORT) == 2
    assert ["response_format" in one.body for one in server.requests] == [True] * 3


def test_requests_fit_a_small_context(graph, server, chat):
    def echo(request):
        return says({"lines": [{"text": request.material[0]["text"], "from": [0]}]})

    lines = [" ".join(f"part{n}x{k}" for k in range(20)) for n in range(30)]
    graph.add("episodes/2026-02-04.md", "".join(f"- Decided on {line}.\n" for line in lines))
    graph.configure(rollupWeekShare=0.9)
    server.answers(echo)
    assert chat.rollup(dry_run=True).notices == []
    sizes = [len(one.body["messages"][-1]["content"].encode()) for one in server.requests]
    assert len(sizes) > 3 and max(sizes) <= 4000


# Dreams

POOL = "The database pool size is 10.", "Bumped the database pool size to 20."
TWINS = (
    "Run `make ship-prod` from the main branch.",
    "Run `make ship-prod` from the main branch now.",
)


@pytest.mark.parametrize(
    ("reply", "verdicts", "notices"),
    rows(
        change=(says({"verdict": "change"}), ["change"], []),
        duplicate=(says({"verdict": "duplicate"}), ["duplicate"], []),
        nothing=(says({"verdict": "nothing"}), [], []),
        no_verdict=(says({"verdict": ["no"]}), [None], [f"{UNUSED}it gives no verdict{OWN}"]),
        down=(error(503), [None], [f'{ANSWERED}503: "No."{OWN}']),
    ),
)
def test_a_model_gives_its_verdict_and_writes_nothing(graph, server, reply, verdicts, notices):
    graph.add("notes/fact.md", POOL[0], updated="2026-02-01")
    graph.add("episodes/2026-02-02.md", f"- {POOL[1]}")
    server.answers(reply)
    done = Memory(graph, model="tiny", model_url=server.url).dream(apply=True, dry_run=True)
    assert ([proposal.verdict for proposal in done.proposals], done.applied) == (verdicts, [])
    assert done.notices[:-1] == notices
    assert server.requests[0].material == [
        {"date": "2026-02-01", "text": POOL[0]},
        {"date": "2026-02-02", "text": POOL[1]},
    ]


def test_long_notes_are_cut_by_their_bytes(graph, server):
    for name in ("alfa", "beta"):
        graph.add(f"notes/{name}.md", TWINS[0] + "\n" + "部署之前先跑测试。" * 150)
    server.answers(says({"verdict": "nothing"}))
    assert proposed(Memory(graph, model="tiny", model_url=server.url))[0] == []
    sizes = [len(note["text"].encode()) for note in server.requests[0].material]
    assert [1900 < size <= 2000 for size in sizes] == [True, True]


def test_embeddings_gather_a_fact_that_is_said_in_other_words(graph, server):
    sayings = [
        "The staging cluster sleeps overnight, which saves a fair amount of money.",
        "Nobody can reach the staging cluster between dusk and dawn.",
        "Each evening a timer cuts the power of the staging cluster.",
    ]
    for at, saying in enumerate(sayings, 2):
        graph.add(f"episodes/2026-02-0{at}.md", f"- {saying}")
    memory = Memory(graph, embedding_model="mini", model_url=server.url)
    server.answers(error(500))
    assert proposed(memory) == ([], [f'{ANSWERED}500: "No."{OWN}'])
    server.answers(by_topic("staging"))
    assert proposed(memory) == proposed(memory) == ([("fact", sayings[0])], [])
    assert (server.embedded, proposed(graph.memory)) == (sayings, ([], []))


# Search


def test_embeddings_find_a_paraphrase(graph, finder):
    assert names(graph.memory.search("food")) == []
    first, *_ = found = finder.search("food")
    notices = found.notices
    assert (first.name, notices) == ("lunch", [])
    assert "noodle bar" in first.snippet
    assert "stolen computer" in finder.context("thief").text
    assert "lunch" not in names(finder.search("food", scope="notes/laptop"))


def test_what_is_far_from_the_query_is_not_added(finder):
    assert names(finder.search("food")) == ["lunch"]
    assert [one.path for one in finder.context("thief").sources] == ["notes/laptop.md"]


def test_a_copy_comes_after_its_original(graph, finder):
    graph.add("notes/digest.md", "The team eats at the noodle bar.", copy="true")
    assert names(finder.search("food")) == ["lunch", "digest"]


def test_context_that_is_offered_unasked_sends_nothing(server, finder):
    assert "noodle" in finder.context("noodle bar", clear=True).text
    assert server.requests == []


def test_each_passage_is_embedded_once(graph, server, finder):
    def sent(memory=finder, model=TOPICS):
        server.answers(model)
        found = memory.search("food")
        assert (names(found)[0], found.notices) == ("lunch", [])
        return len(server.embedded) - 1  # less the query

    assert [sent(), sent()] == [3, 0]
    (cache,) = Path(os.environ["OTTO_CACHE_DIR"]).glob("*.vectors")
    assert os.name == "nt" or cache.stat().st_mode & 0o077 == 0
    graph.add("notes/laptop.md", "Report a stolen phone at once.")
    assert sent() == 1
    size = cache.stat().st_size
    (graph / "notes/laptop.md").unlink()
    assert sent() == 0 and cache.stat().st_size < size
    cache.write_bytes(cache.read_bytes()[:-9])
    assert sent() == 2
    assert sent(model=by_topic("noodle|food")) == 2  # another size under the same name
    assert sent(Memory(graph, embedding_model="next", model_url=server.url)) == 2


def test_a_run_that_fails_keeps_the_vectors_that_it_has(graph, server, finder):
    graph.add("notes/long.md", "\n".join(f"{n} {'word ' * 60}" for n in range(70)))
    server.answers(TOPICS, TOPICS, error(401))
    assert finder.search("food").notices
    server.answers(TOPICS)
    assert (names(finder.search("food"))[0], len(server.embedded)) == ("lunch", 1 + 73 - 64)


@pytest.mark.parametrize(
    "refusal",
    [error(413), error(400, "maximum context length"), error(500, "input is too large")],
    ids=["413", "openai", "llama"],
)
def test_a_server_that_takes_little_is_sent_less(graph, server, finder, waits, refusal):
    graph.add("notes/lunch.md", "The noodle bar. " * 20)
    server.answers(lambda one: refusal if len("".join(one.body["input"])) > 150 else TOPICS(one))
    found = finder.search("food")
    assert (names(found)[0], found.notices, waits) == ("lunch", [], [])


def vectors(vector):
    return lambda one: Reply(
        {"data": [{"index": at, "embedding": vector} for at in range(len(one.body["input"]))]}
    )


NO_VECTOR = f"{UNUSED}it does not hold a vector for each text"


@pytest.mark.parametrize(
    ("script", "notice"),
    rows(
        down=([error(503)], f'{ANSWERED}503: "No."'),
        always_too_large=([error(413)], f'{ANSWERED}413: "No."'),
        minimax=([Reply({"vectors": [[1, 0]]})], NO_VECTOR),
        too_few=([TOPICS, Reply({"data": [{"index": 0, "embedding": [1, 0, 0]}]})], NO_VECTOR),
        zeros=([vectors([0, 0])], NO_VECTOR),
        not_a_number=([vectors([float("nan"), 1])], NO_VECTOR),
        base64=([vectors("AAAA")], NO_VECTOR),
        other_size=([TOPICS, vectors([1, 0])], f"{UNUSED}its vectors have changed in size"),
    ),
)
def test_search_falls_back_on_words(graph, server, finder, script, notice):
    server.answers(*script)
    notices = [f"{notice}; Otto searched by words alone"]
    found = finder.search("noodle")
    assert (found, found.notices) == (graph.memory.search("noodle"), notices)
    server.answers(*script)
    assert finder.context("noodle") == graph.memory.context("noodle")._replace(notices=notices)


# What is sent, and where


def run_all(graph, *flags):
    for command in (["rollup"], ["dream"], ["search", "noodle"], ["context", "noodle"]):
        assert main([*command, "--dir", str(graph.root), *flags]) == 0


@pytest.fixture
def named(server, chat, finder, monkeypatch):
    """Both models are named in the environment."""
    settings = {"MODEL_URL": server.url, "MODEL": "tiny", "EMBEDDING_MODEL": "mini", "API_KEY": KEY}
    for name, value in settings.items():
        monkeypatch.setenv(f"OTTO_{name}", value)


def test_the_settings_of_other_programs_send_nothing(graph, server, chat, finder, monkeypatch):
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE", "OLLAMA_HOST", "OTTO_MODEL_URL"):
        monkeypatch.setenv(name, server.url)
    for name in ("OPENAI_API_KEY", "MINIMAX_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_MODEL", "MODEL"):
        monkeypatch.setenv(name, KEY)
    run_all(graph)
    assert server.requests == []
    finder.search("food")
    assert {one.headers.get("Authorization") for one in server.requests} == {None}


def test_flags_come_before_variables(graph, server, other, named):
    place = ["--dir", str(graph.root)]
    other.answers(WORDED)
    assert main(["rollup", "--dry-run", "--model", "", *place]) == 0
    url = f"{other.url}/chat/completions"
    assert main(["rollup", "--model", "big", "--model-url", url, *place]) == 0
    asked = {(one.path, one.body["model"]) for one in other.requests}
    assert (server.requests, asked) == ([], {("/v1/chat/completions", "big")})


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_followed(graph, server, other, chat, monkeypatch, status):
    monkeypatch.setenv("OTTO_API_KEY", KEY)
    server.answers(error(status, location=f"{other.url}/chat/completions"))
    notice = f"{ANSWERED}{status}: a redirect, which is never followed{OWN}"
    assert (own_rollups(graph, chat), other.requests) == ([notice], [])
    assert [one.headers["Authorization"] for one in server.requests] == [f"Bearer {KEY}"]


def test_plain_http_goes_through_no_proxy(other, finder, monkeypatch):
    monkeypatch.setenv("http_proxy", other.url)
    monkeypatch.setenv("no_proxy", "")
    assert (finder.search("food").notices, other.requests) == ([], [])


def test_each_server_gets_only_its_own_key(graph, other, named, monkeypatch):
    memory = Memory(graph, embedding_url=other.url)
    other.answers(error(401))
    assert "; check OTTO_EMBEDDING_KEY;" in memory.search("food").notices[0]
    monkeypatch.setenv("OTTO_EMBEDDING_KEY", "second")
    memory.search("food")
    assert [one.headers.get("Authorization") for one in other.requests] == [None, "Bearer second"]


@pytest.mark.parametrize(
    ("key", "reply"),
    rows(
        quoted=(KEY, error(401, f"Wrong key {KEY}")),
        escaped=(KEY, Reply(json.dumps({"error": KEY}).replace("/", r"\/").encode(), 401)),
        short=("q7Zr", error(401, "Wrong key q7Zr")),
        plain_text=(KEY, Reply(KEY.encode(), 500)),
        minimax=(KEY, Reply({"base_resp": {"status_code": 1004, "status_msg": KEY}})),
        in_a_line=("qwzr" * 3, says({"lines": [{"text": f"{SHORT} {'qwzr' * 3}", "from": [0]}]})),
    ),
)
def test_the_key_is_never_shown(graph, server, named, capsys, monkeypatch, key, reply):
    monkeypatch.setenv("OTTO_API_KEY", key)
    server.answers(reply)
    run_all(graph)
    printed = "".join(capsys.readouterr())
    cached = [file.read_bytes() for file in Path(os.environ["OTTO_CACHE_DIR"]).rglob("*.*")]
    assert "its own method" in printed and key[-4:] not in printed
    assert key[-4:].encode() not in b"".join([*graph.files().values(), *cached])


def test_a_key_of_digits_spoils_no_vector(finder, monkeypatch):
    monkeypatch.setenv("OTTO_API_KEY", "12345678")
    assert finder.search("food").notices == []


def test_secrets_are_masked_before_they_are_sent(graph, server, named):
    graph.add("notes/pool.md", description=f"The database pool size is 10 for {TOKEN}")
    graph.add("episodes/2026-02-04.md", f"- The database pool size is 20 for {TOKEN}")
    for name, text in zip(("alfa", "beta"), TWINS, strict=True):
        graph.add(f"notes/{name}.md", f"{text} Use {TOKEN}.")
    verdicts = says({"verdict": "nothing", "lines": [{"text": SHORT, "from": [0]}]})
    server.answers(lambda one: TOPICS(one) if "input" in one.body else verdicts)
    run_all(graph)
    Memory(graph).search(f"whose is {TOKEN}")
    sent = [json.dumps(one.body) for one in server.requests]
    assert [text for text in sent if TOKEN[4:] in text] == []
    for task in ("Rewrite", "pool size is 20", "ship-prod", '"input"', "whose is"):
        assert any(task in text and MASK in text for text in sent), task


@pytest.mark.parametrize(
    ("settings", "message"),
    rows(
        no_address=({"MODEL_URL": ""}, "a model is named, but no address"),
        no_scheme=({"MODEL_URL": "127.0.0.1/v1"}, "not a plain http or https one"),
        file=({"MODEL_URL": "file:///v1"}, "not a plain http or https one"),
        login=({"MODEL_URL": "http://me:q7Zr@127.0.0.1/v1"}, "it holds a login or a query"),
        query=({"MODEL_URL": "http://127.0.0.1/v1?key=q7Zr"}, "it holds a login or a query"),
        key=({"API_KEY": "q7Zr\nq7Zr"}, "OTTO_API_KEY holds a character"),
        timeout=({"MODEL_TIMEOUT": "0"}, 'OTTO_MODEL_TIMEOUT is "0"'),
    ),
)
def test_a_bad_setting_is_an_error(graph, server, named, monkeypatch, settings, message):
    for name, value in settings.items():
        monkeypatch.setenv(f"OTTO_{name}", value)
    with pytest.raises(OttoError, match=message) as caught:
        graph.memory.rollup()
    assert ("q7Zr" in str(caught.value), server.requests) == (False, [])


def test_an_address_without_a_model_is_an_error(graph, server):
    with pytest.raises(OttoError, match="add --model NAME"):
        Memory(graph, model_url=server.url).rollup()
    with pytest.raises(OttoError, match="add --embedding-model NAME"):
        Memory(graph, embedding_url=server.url).search("food")


def test_a_server_that_omits_the_first_index_and_refuses_a_format_is_used(server, finder):
    def answer(request):
        if "encoding_format" in request.body:
            return error(400, "encoding_format is not supported")
        reply = TOPICS(request)
        del reply.body["data"][-1]["index"]
        return reply

    server.answers(answer)
    found = finder.search("food")
    assert (names(found)[0], found.notices) == ("lunch", [])


def test_content_may_be_a_list_of_parts(graph, server, chat):
    answer = json.dumps({"lines": [{"text": SHORT, "from": [0]}]})
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "{}"}]}
    server.answers(says([thinking, {"type": "text", "text": answer}]))
    assert chat.rollup().notices == [] and SHORT in graph.read("rollups/2026-W06.md")
