import json
import signal
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.endpoint import ENDLESS, RESET, FakeEndpoint, Raw, Says, refuses
from support.products import PYTHON, is_gone, logged, outputs, product_gate, run, start, wait_for
from support.workspace import content_of

from gatekeeper.products.service import ServiceProduct
from gatekeeper.products.service_reply import EVENT_STREAM, Reply, ReplyReader
from gatekeeper.products.service_request import Request

SERVICE = """
import json, os, subprocess, sys, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from bot import answer

helper = subprocess.Popen(["sleep", "300"], start_new_session=True)
with open(os.environ["PIDS"], "a") as file:
    file.write(f"{os.getpid()} {helper.pid}\\n")
looks = []

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        looks.append(self.path)
        self.send_response(200 if len(looks) > 2 else 503)
        self.end_headers()

    def do_POST(self):
        question = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        said = json.dumps({"answer": answer(question) if len(looks) > 2 else "not loaded"})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(said.encode())

ThreadingHTTPServer.request_queue_size = 256
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
STARTED = {
    "url": "http://127.0.0.1:{port}/",
    "start": f"{PYTHON} serve.py {{port}}",
    "ready": "/up",
    "output": "answer",
}
KEY = "canary-5f2a9c7e1b3d"


def write_bot(workspace, expression):
    workspace.write("src/bot.py", f"import os, random, time\ndef answer(text):\n    return {expression}\n")


def started_gate(workspace, expression="text.upper()", n=6, **more):
    workspace.env |= {"PIDS": str(workspace.path / "pids.log"), "PYTHONPATH": str(workspace.path / "src")}
    workspace.write("serve.py", SERVICE)
    workspace.write(".gitignore", "*.log\n")
    write_bot(workspace, expression)
    product_gate(workspace, STARTED, n, **more)


def assert_stopped(workspace, services):
    pids = logged(workspace, "pids.log")
    assert len(pids) == 2 * services
    wait_for(lambda: all(map(is_gone, pids)), 5)


def running(endpoint, **more):
    return {"url": f"{endpoint.url}/chat/completions", "output": "answer"} | more


def test_each_side_starts_its_own_code_and_no_proxy_stands_between(workspace, endpoint):
    started_gate(workspace, n=30, released=False)
    workspace.env |= {"http_proxy": endpoint.url.removesuffix("/v1"), "no_proxy": "", "NO_PROXY": ""}
    workspace.commit()
    write_bot(workspace, "text")
    done = workspace.check("--base-ref", "main")
    assert (done.verdict, done.criterion["baseline"], done.criterion["candidate"]) == ("block", 1, 0)
    assert_stopped(workspace, 2)


def test_one_start_serves_every_round(workspace):
    started_gate(workspace, n=100, released=False, max_repeats=2)
    write_bot(workspace, "text.upper() if int(text[4:]) >= 8 else str(random.random())")
    workspace.commit()
    write_bot(workspace, "text.upper() if not 8 <= int(text[4:]) < 17 else str(random.random())")
    record = workspace.check("--base-ref", "main").json
    assert len(content_of(workspace.path / record["record"] / "candidate.jsonl.zst").splitlines()) == 200
    assert_stopped(workspace, 2)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (
            "echo starting; echo no database for $BOT_TOKEN >&2; exit 3",
            ["status 3", "starting | no database for [key]"],
        ),
        ("echo loading; sleep 300", ["not ready within 0.3 s", "loading"]),
        ("sleep 300 & true", ["foreground"]),
    ],
)
def test_a_service_that_does_not_come_up(workspace, command, words):
    workspace.env["BOT_TOKEN"] = KEY
    product_gate(workspace, STARTED | {"start": command + " # {port}", "start_timeout": 0.3})
    error = workspace.run("run").error
    assert all(word in error for word in words) and KEY not in error, error


@pytest.mark.parametrize("hidden", [False, True])
def test_a_service_that_dies_gives_no_verdict(workspace, hidden):
    dying = "text.upper() if text != 'word3' else print('out of memory on ' + text) or os._exit(9)"
    started_gate(workspace, dying, privacy={"hide_answers": hidden})
    error = workspace.run("run").error
    assert "exited with status 9" in error and ("out of memory on word3" in error) != hidden
    assert_stopped(workspace, 1)


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_both_services(workspace, blow):
    started_gate(workspace, released=False)
    workspace.commit()
    write_bot(workspace, "open('asked.log', 'w').close() or time.sleep(300)")
    with start(workspace, "check", "--base-ref", "main") as command:
        wait_for(lambda: (workspace.path / "asked.log").exists() and len(logged(workspace, "pids.log")) == 4)
        command.send_signal(blow)
        assert "Traceback" not in command.communicate(timeout=30)[1] and command.returncode == 1
    assert_stopped(workspace, 2)


def test_a_running_service_is_held_to_the_released_answers_and_asked_each_time(workspace, endpoint):
    endpoint.script = lambda request: Raw({"answer": request.body["input"].upper()})
    product_gate(workspace, running(endpoint), 30)
    workspace.commit()
    assert "gatekeeper pin" in workspace.check("--base-ref", "main").error
    assert "no `start`" in workspace.run("run", "--ref", "main").error
    assert workspace.run("pin").code == 0
    workspace.commit()
    right, endpoint.script = endpoint.script, lambda _: Raw({"answer": "no"})
    done = workspace.check("--base-ref", "main")
    assert (done.verdict, done.criterion["baseline"]) == ("block", 1)
    endpoint.script = right
    assert workspace.check("--base-ref", "main").criterion["candidate"] == 1


def test_evidence_is_read_and_secrets_are_kept_nowhere(workspace, endpoint):
    def script(request):
        if request.body["ask"] == ["word0"]:
            return refuses(400, f"bad {request.headers['authorization']} {request.headers['x-api-key']} in-the-query")
        calls = {"calls": [{"name": "find", "arguments": {"n": 1}}]} if request.body["ask"] == ["word1"] else {}
        return Raw({"answer": "yes", "sources": [{"id": "a", "text": "A."}]} | calls)

    endpoint.script, workspace.env["BOT"] = script, KEY
    headers = {"authorization": "Bearer ${BOT}", "x-api-key": "written-out"}
    product = running(endpoint, body={"ask": ["{input}"]}, context="sources[*]", tool_calls="calls", retries=0)
    product_gate(workspace, product | {"headers": headers, "url": product["url"] + "?key=in-the-query"}, 3)
    _, rows = run(workspace)
    assert rows[0]["error"] == "HTTP 400: bad Bearer [key] [key] [key]"
    assert rows[1]["context"] == [{"id": "a", "text": "A."}]
    assert [row["tool_calls"] for row in rows[1:]] == [[{"name": "find", "arguments": {"n": 1}}], []]
    stored = b"".join(content_of(file) for file in (workspace.path / ".gatekeeper").rglob("*") if file.is_file())
    assert [secret for secret in (KEY, "written-out", "in-the-query") if secret.encode() in stored] == []
    workspace.gate(candidate=product | {"tool_calls": "cals"})
    endpoint.script = lambda _: Raw({"answer": "yes", "sources": [], "calls": []})
    assert "None of its replies has cals" in workspace.run("run").error


def test_retries_wait_and_redirects_are_not_followed(workspace, endpoint):
    with FakeEndpoint(lambda _: Says("elsewhere")) as other:
        moved = Raw("", 307, {"location": f"{other.url}/chat/completions?key=1"})
        replies = {
            "word0": [refuses(429, "slow down", retry_after="0.1"), refuses(503, "later", retry_after="0")],
            "word1": [refuses(500, "oops")],
            "word2": [RESET],
            "word3": [moved, moved],
        }
        endpoint.script = lambda request: (replies[request.body["input"]] or [Raw({"answer": "ok"})]).pop(0)
        product_gate(workspace, running(endpoint, retries=1), 4)
        *answered, redirected = outputs(workspace)
    assert answered == ["ok"] * 3 and f"a redirect to {other.url}/chat/completions," in redirected and not other.calls
    endpoint.script = lambda _: refuses(429, "tomorrow", retry_after="9000")
    assert "rate limit" in workspace.run("run").error


def test_a_reply_that_breaks_off_or_never_ends_is_no_answer(workspace, endpoint):
    broken = Raw("data: Yes\n\n", headers={"content-length": "99", "connection": "close"}, content_type=EVENT_STREAM)
    endpoint.script = lambda request: {"word0": Raw("Yes"), "word1": broken}.get(request.body["input"], Raw(ENDLESS))
    product_gate(workspace, running(endpoint, output=None, retries=0, timeout=20), 3)
    assert outputs(workspace) == ["Yes", "the reply is cut off", "the reply is larger than the limit of 32 MB"]


def read(text, content_type="application/json", done=None, **paths):
    return ReplyReader(paths, done).read(Reply(200, content_type, {}, text, 0.1))


@pytest.mark.parametrize(
    ("text", "content_type", "cause"),
    [
        ('{"reply": "hi"}', "application/json", "a is missing"),
        ('{"a": null}', "application/json", "null"),
        ('{"a": "Sorry.", "error": {"message": "no index"}}', "application/json", "no index"),
        ("<html>Sign in</html>", "text/html", "not JSON"),
        ('{"a": "x"}\n{"a": "y', "application/x-ndjson", "not JSON"),
        ('{"a": "x"}\n{"error": "no memory"}\n', "application/x-ndjson", "no memory"),
        ('data: {"a": "x"}\n\ndata: {"a": "y"}', EVENT_STREAM, "cut off"),
        ('data: {"a": "x"}\n\nevent: error\ndata: overloaded\n\n', EVENT_STREAM, "overloaded"),
        ('data: {"a": "x", "choices": [{"finish_reason": "length"}]}\n\n', EVENT_STREAM, "token limit"),
        ('data: {"b": "x"}\n\n', EVENT_STREAM, "a is missing"),
        (": waiting\n\n", EVENT_STREAM, "no events"),
    ],
)
def test_a_200_that_is_no_answer(text, content_type, cause):
    assert cause in read(text, content_type, output="a").error


def test_a_stream_gives_text_and_evidence_from_its_events():
    text = 'event: ping\ndata: 12:00\n\ndata: {"s": ["A"]}\n\ndata: {"a": "Hi"}\n\ndata: {"a": " you", "s": ["B"]}\n\n'
    answer = read(text + "data: [DONE]\n\n", EVENT_STREAM, "[DONE]", output="a", context="s")
    assert (answer.output, [passage.text for passage in answer.context]) == ("Hi you", ["A", "B"])
    assert "cut off" in read(text, EVENT_STREAM, "[DONE]", output="a").error
    assert read("data: Hi\n\ndata:  you\ndata: all\n\n", EVENT_STREAM).output == "Hi you\nall"


def test_the_fragments_of_streamed_tool_calls_are_joined():
    fragments = [
        {"index": 0, "id": "a", "type": "function", "function": {"name": "refund", "arguments": ""}},
        {"index": 0, "function": {"arguments": '{"order"'}},
        {"index": 1, "id": "b", "function": {"name": "notify"}},
        {"index": 0, "function": {"name": None, "arguments": ": 7}"}},
        {"index": 1, "function": {"name": "", "arguments": "{}"}},
        {"index": 0, "function": {"name": "close", "arguments": '{"now": true}'}},
    ]

    def streamed(some):
        text = "".join(f"data: {json.dumps({'delta': {'tool_calls': [each]}})}\n\n" for each in some)
        return read(text, EVENT_STREAM, output="delta.content", tool_calls="delta.tool_calls")

    calls = [(call.name, call.arguments) for call in streamed(fragments).tool_calls]
    assert calls == [("refund", {"order": 7}), ("notify", {}), ("close", {"now": True})]
    assert "needs a `name`" in streamed(fragments[1:]).error


def test_an_item_that_lacks_the_path_hides_no_other():
    steps = [{"say": "Wait."}, {"call": {"name": "delete_account"}}, {"say": " Done."}]
    answer = read(
        json.dumps({"steps": steps, "s": []}), output="steps[*].say", tool_calls="steps[*].call", context="s[*]"
    )
    assert (answer.output, answer.tool_calls[0].name, answer.context) == ("Wait. Done.", "delete_account", [])
    # An empty list does not show that the rest of the path is right.
    assert read('{"a": "Hi", "steps": []}', output="a", tool_calls="steps[*].cal").tool_calls is None


def test_a_wrapper_that_outlives_its_service_gives_no_verdict(workspace):
    started_gate(workspace, "os._exit(1)", 1)
    workspace.gate(candidate=STARTED | {"start": f"{STARTED['start']}; echo waiting for changes; sleep 300"})
    error = workspace.run("run").error
    assert "stopped answering" in error and "waiting for changes" in error


def test_error_can_be_the_answer():
    assert read('{"type": "error"}', output="type").output == "error"
    assert "holds an error" in read('{"type": "error", "a": "Sorry."}', output="a").error


def test_only_the_address_and_the_headers_are_part_of_the_gate(workspace, endpoint):
    endpoint.script = lambda _: Raw({"answer": "yes", "text": "yes"})
    product_gate(workspace, running(endpoint, headers={"x-api-key": "the-first-key"}), 2)
    workspace.gate(criteria=None, contracts=[{"name": "some", "type": "length", "min": 1}])
    workspace.commit()
    workspace.gate(candidate=workspace.settings["candidate"] | {"output": "text", "body": {"q": "{input}"}})
    assert workspace.check("--base-ref", "main").verdict == "pass"
    workspace.gate(candidate={"url": f"{endpoint.url}/chat/completions?v=2", "headers": {"x-api-key": "the-next-key"}})
    done = workspace.check("--base-ref", "main")
    assert done.verdict == "review" and "candidate.url" in done.out and "headers.x-api-key" in done.out
    assert "the-first-key" not in done.out and "the-next-key" not in done.out


def test_ready_is_a_path_on_the_same_host(workspace, endpoint):
    with FakeEndpoint() as other:
        product_gate(workspace, running(endpoint, ready=other.url.removeprefix("http:"), start_timeout=0.05))
        assert "`ready` gives HTTP 404" in workspace.run("run").error
    assert endpoint.paths and not other.paths


def test_a_run_gives_the_output_and_the_calls():
    turns = [
        {"type": "ai", "content": "", "tool_calls": [{"name": "pay", "args": {}}]},
        {"type": "ai", "content": "Paid."},
    ]
    answer = read(json.dumps({"state": turns}), messages="state")
    assert (answer.output, [call.name for call in answer.tool_calls]) == ("Paid.", ["pay"])


@given(st.lists(st.text(), min_size=1), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_any_pieces_of_text_come_together(pieces, end, as_events):
    lines = [json.dumps({"a": piece}, ensure_ascii=False) + end for piece in pieces]
    text = "".join(f"data: {line}{end}" if as_events else line for line in lines)
    assert read(text, EVENT_STREAM if as_events else "application/jsonl", output="a").output == "".join(pieces)


@given(st.text() | st.sampled_from(['"}, "admin": true', "{input}", "${HOME}", "a&b=c#d", "../x", "%41"]))
def test_any_input_arrives_as_it_is(text):
    request = Request("http://bot/ü/{input.q}?q={input.q}", {"all": "{input}", "say": ["Q: {input.q}"], "n": 1})
    url, body = request.for_input({"q": text})
    parts = urlsplit(url)
    assert list(map(unquote, parts.path.split("/"))) == ["", "ü", text]
    assert parse_qs(parts.query, keep_blank_values=True) == {"q": [text]}
    assert json.loads(body) == {"all": {"q": text}, "say": [f"Q: {text}"], "n": 1}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": "http://127.0.0.1:8000/ask"}, "fixed port"),
        ({"start": "uvicorn bot:app --port ${port}"}, "fixed port"),
        ({"start": None}, "needs a `start`"),
        ({"body": {"q": "{reference}"}}, "no placeholder"),
        ({"body": {"q": {"input": None}}}, "in quotes"),
        ({"body": '{"q": "{input}"}'}, "not a text of JSON"),
        ({"url": "http://{input}:{port}/"}, "no host"),
        ({"output": None, "context": "sources"}, "`output` too"),
        ({"headers": {"x-key": "${{ secrets.KEY }}"}}, "write a variable as"),
    ],
)
def test_settings_that_could_not_test_the_change(settings, cause):
    with pytest.raises(ValueError, match=cause):
        ServiceProduct(**STARTED | settings)
