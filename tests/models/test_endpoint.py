"""The endpoint client against a loopback server that misbehaves."""

import asyncio
import gzip
import json
import socket
import time
from pathlib import Path

import pytest
from support.endpoint import ENDLESS, RESET, FakeEndpoint, Raw, Says, refuses

from gatekeeper import models
from gatekeeper.config.model import ModelSpec
from gatekeeper.domain.rows import ToolCall
from gatekeeper.errors import ModelUnavailable
from gatekeeper.judge.base import open_judge
from gatekeeper.judge.pieces import Question
from gatekeeper.judge.prompt import JudgePrompt
from gatekeeper.judge.scales import SCALES
from gatekeeper.models import endpoint as module
from gatekeeper.models import open_chat
from gatekeeper.models.completion import Completion
from gatekeeper.models.transport import Transport
from gatekeeper.models.wire import read_completion

OK = Says("fine")


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(module, "FIRST_WAIT", 0.002)


def ask(url, prompts=("hello",), client=None, schema=None, **spec):
    client = client or open_chat(
        ModelSpec(base_url=url, model="m", **spec), Path(), {"max_tokens": 9}, under_test=False
    )

    async def run():
        try:
            return await asyncio.gather(
                *(client.complete([{"role": "user", "content": p}], schema=schema) for p in prompts)
            )
        finally:
            await client.close()

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Says("half", finish="length"), "cut off"),
        (Says("", finish="content_filter"), "content filter"),
        (Says(None, message={"refusal": "I will not."}), "refused"),
        (Raw("<html>Sign in</html>", content_type="text/html"), "not a chat completion"),
        (Raw({"choices": None}), "not a chat completion"),
        (Raw({"choices": []}), "not a chat completion"),
        (Raw({"error": {"message": "upstream refused", "code": 400}}), "upstream refused"),
        (Raw('{"choices": [{"mess'), "not a chat completion"),
        (Raw({"choices": [{"message": {"content": 7}}]}), "not a chat completion"),
        (Raw("[" * 100_000), "not a chat completion"),
        (refuses(400, "The prompt exceeds the maximum context length"), "too long"),
    ],
)
def test_what_is_no_whole_reply_has_a_cause(endpoint, reply, cause):
    endpoint.script = lambda _: reply
    assert cause in ask(endpoint.url)[0].problem and endpoint.calls == 1


@pytest.mark.parametrize(
    ("reply", "word"),
    [
        (refuses(401, "No."), "key"),
        (refuses(400, "API key not valid."), "key"),
        (refuses(403, "No."), "key"),
        (refuses(429, "Pay up.", "insufficient_quota"), "quota"),
        (refuses(402, "Pay up."), "quota"),
        (refuses(404, "No such model."), "no such model"),
        (refuses(400, "Invalid model name passed in model=m."), "no such model"),
        (refuses(429, "Later.", retry_after="3600"), "rate limit"),
        (Raw("", 307, {"location": "/elsewhere"}), "base_url"),
    ],
)
def test_what_will_not_heal_stops_at_once(endpoint, reply, word):
    endpoint.script = lambda _: reply
    with pytest.raises(ModelUnavailable, match=word):
        ask(endpoint.url)
    assert endpoint.calls == 1


@pytest.mark.parametrize("trouble", [refuses(500, "Oops."), refuses(429, "Slow."), RESET, Says("late", delay=30)])
def test_passing_trouble_is_retried(endpoint, trouble):
    endpoint.script = lambda request: trouble if request.number == 2 else OK
    assert [reply.text for reply in ask(endpoint.url, "abcd", timeout=2, concurrency=1)] == ["fine"] * 4


@pytest.mark.parametrize("trouble", [refuses(503, "Oops."), refuses(429, "Slow."), RESET, Says("late", delay=30)])
@pytest.mark.parametrize("healthy_calls", [0, 5])
def test_an_endpoint_that_is_down_ends_the_run(endpoint, monkeypatch, trouble, healthy_calls):
    monkeypatch.setattr(module, "LONGEST_WAIT", 0.002)
    endpoint.script = lambda request: OK if request.number < healthy_calls else trouble
    with pytest.raises(ModelUnavailable, match="not answering"):
        ask(endpoint.url, "x" * 20, timeout=1)
    assert endpoint.calls <= 20 * 10 + 1


def test_a_closed_port_ends_the_run():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ModelUnavailable, match="connection failed"):
            ask(f"http://127.0.0.1:{unused.getsockname()[1]}/v1")


def test_a_prompt_that_breaks_the_server_fails_alone(endpoint):
    endpoint.script = lambda request: refuses(500, "Oops.") if request.prompt == "poison" else OK
    replies = ask(endpoint.url, ["a", "b", *["poison"] * 10])
    assert [bool(reply.problem) for reply in replies] == [False] * 2 + [True] * 10


def test_a_refusal_that_outruns_the_first_answer_fails_alone(endpoint):
    endpoint.script = lambda r: refuses(403, "Flagged.") if r.prompt == "rude" else Says("fine", delay=0.2)
    assert [bool(reply.problem) for reply in ask(endpoint.url, ["rude", "a"])] == [True, False]


def test_a_hang_is_not_waited_out_twice_when_nothing_else_is_answered(endpoint):
    endpoint.script = lambda request: Says("late", delay=30) if request.number else OK
    with pytest.raises(ModelUnavailable, match="not answering"):
        ask(endpoint.url, "ab", timeout=1, concurrency=1)
    assert [request.prompt for request in endpoint.requests] == ["a", "b", "a"]


def test_a_rate_limit_that_never_lets_a_call_through_is_an_outage(endpoint, monkeypatch):
    monkeypatch.setattr(module, "LONGEST_OUTAGE", 0.1)
    endpoint.script = lambda _: refuses(429, "Slow.", retry_after="0.2")
    with pytest.raises(ModelUnavailable, match="not answering"):
        ask(endpoint.url)
    assert endpoint.calls == 2


@pytest.mark.parametrize("status", [200, 500])
def test_an_endless_reply_fails_alone(endpoint, status):
    endpoint.script = lambda request: Raw(ENDLESS, status) if request.prompt == "more" else OK
    whole, endless = ask(endpoint.url, ["a", "more"])
    assert whole.text == "fine" and "larger than the limit" in endless.problem


def test_the_limit_is_on_what_a_compressed_reply_unpacks_to(endpoint):
    def packed(request):
        body = b'{"choices": [{"message": {"content": "%s"}}]}' % (b"x" * int(request.prompt))
        return Raw(gzip.compress(body, 1), headers={"content-encoding": "gzip"})

    endpoint.script = packed
    *whole, huge = ask(endpoint.url, ["2000000"] * 4 + ["33000000"])
    assert [len(reply.text) for reply in whole] == [2_000_000] * 4 and "larger than the limit" in huge.problem


def test_a_server_with_one_slot_causes_no_timeout():
    with FakeEndpoint(lambda _: OK, delay=0.05, slots=1) as server:
        assert {reply.text for reply in ask(server.url, "x" * 60, timeout=1.5)} == {"fine"}
        assert server.calls == 60


def test_the_pace_backs_off_to_what_the_endpoint_allows(endpoint):
    endpoint.delay, refused_at = 0.01, []

    def limited(request):
        if endpoint.open <= 10:
            return OK
        refused_at.append(request.number)
        return refuses(429, "Slow.", retry_after="0")

    endpoint.script = limited
    assert {reply.text for reply in ask(endpoint.url, "x" * 500)} == {"fine"}
    assert len(refused_at) < 400


def test_retry_after_is_obeyed(endpoint):
    arrivals = []
    endpoint.script = lambda r: (
        arrivals.append(time.monotonic()) or (OK if r.number else refuses(429, "Slow.", retry_after="0.5"))
    )
    ask(endpoint.url)
    assert arrivals[1] - arrivals[0] >= 0.5


def test_concurrency_is_a_ceiling(endpoint):
    endpoint.script, endpoint.delay = lambda _: OK, 0.02
    ask(endpoint.url, "x" * 40, concurrency=3)
    assert endpoint.most_open == 3


def test_calls_that_start_in_turns_are_all_in_flight_before_any_reply(endpoint):
    async def run():
        client = open_chat(ModelSpec(base_url=endpoint.url, model="m"), Path(), {}, under_test=False)
        calls = asyncio.gather(*(client.complete([{"role": "user", "content": "x"}]) for _ in range(50)))
        async with asyncio.timeout(60):
            while endpoint.open < 50:
                await asyncio.sleep(0.01)
        calls.cancel()
        await asyncio.gather(calls, return_exceptions=True)
        await client.close()

    endpoint.script, endpoint.delay = lambda _: OK, 600
    asyncio.run(run())
    assert endpoint.calls == 50


def test_refused_parameters_are_dropped_or_renamed_and_recorded(endpoint):
    def picky(request):
        if "max_tokens" in request.body:
            return refuses(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        name = next((name for name in ("temperature", "response_format") if name in request.body), None)
        return refuses(400, f"'{name}' is not supported.") if name else OK

    endpoint.script = picky
    client = open_chat(ModelSpec(base_url=endpoint.url, model="m"), Path(), {"max_tokens": 9}, under_test=False)
    assert {reply.text for reply in ask(None, "x" * 30, client, {"type": "object"})} == {"fine"}
    assert client.settings() == {"seed": 0, "max_completion_tokens": 9, "response_format": None}


def test_a_grammar_that_a_product_needs_is_never_dropped(endpoint):
    endpoint.script = lambda _: refuses(400, "response_format is not supported")
    with pytest.raises(ModelUnavailable, match="decoding: prompt"):
        ask(None, client=open_chat(ModelSpec(base_url=endpoint.url, model="m"), Path()), schema={"type": "object"})


@pytest.mark.parametrize("own_key", [None, "own-key-12345"])
def test_nothing_meant_for_openai_reaches_another_endpoint(endpoint, monkeypatch, own_key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer private\nX-Team: private")
    monkeypatch.setenv("OWN", own_key or "")
    endpoint.script = lambda _: OK
    ask(endpoint.url, api_key_env="OWN" if own_key else None)
    headers = endpoint.requests[0].headers
    assert "private" not in str(headers) and headers["authorization"] == f"Bearer {own_key or 'none'}"
    assert not [name for name in headers if name.startswith(("x-", "openai"))]


def test_an_address_in_the_environment_is_neither_followed_nor_passed_over(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    with pytest.raises(ModelUnavailable, match="base_url"):
        Transport(ModelSpec(model="m"))


def test_an_empty_key_variable_is_named(endpoint, monkeypatch):
    monkeypatch.setenv("OWN", "")
    with pytest.raises(ModelUnavailable, match="OWN is empty"):
        ask(endpoint.url, api_key_env="OWN")


def test_a_new_back_end_serves_the_judge_and_a_chat_product(monkeypatch):
    class Canned:
        def __init__(self, spec, options):
            pass

        async def complete(self, messages, schema=None, tools=None):
            return Completion('{"reason": "It is.", "verdict": "pass"}')

    monkeypatch.setattr(module, "Canned", Canned, raising=False)
    line = models.BackEnd("endpoint:Canned", lambda spec: spec.model == "canned")
    monkeypatch.setattr(models, "BACK_ENDS", [line, *models.BACK_ENDS])
    spec = ModelSpec(base_url="http://127.0.0.1:1", model="canned")
    assert isinstance(open_chat(spec, Path()), Canned)
    grading = open_judge(spec, Path()).grade(
        JudgePrompt(SCALES["judge"], "Is it right?"), Question.written("2 + 2", None, "4")
    )
    assert asyncio.run(grading).verdict == "pass"


@pytest.mark.parametrize(
    ("given", "read"),
    [('{"q": 1}', {"q": 1}), ({"q": "\ud800"}, {"q": "\ufffd"}), (None, {}), ("", {}), ('{"q":', '{"q":')],
)
def test_the_arguments_of_a_tool_call_are_read_as_in_a_file(given, read):
    message = {"tool_calls": [{"function": {"name": "search", "arguments": given}}]}
    reply = read_completion(json.dumps({"choices": [{"message": message}]}), {})
    assert reply.tool_calls == [ToolCall("search", read)]
