import json

import pytest
from support.endpoint import Says, refuses
from support.products import product_gate, run

SCHEMA = {"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]}


def chat_gate(workspace, endpoint, n=2, **product):
    workspace.write("schema.json", SCHEMA)
    prices = {"m": {"input": 1e6, "output": 2e6}}
    product_gate(workspace, {"base_url": endpoint.url, "model": "m"} | product, n=n, prices=prices)


def test_what_is_sent_and_what_is_recorded(workspace, endpoint):
    endpoint.script = lambda request: Says(request.prompt.upper(), delay=1.5 * (request.number == 0))
    workspace.write("prompt.txt", "\ufeffShout.\r\nAlways.\r\n")
    chat_gate(workspace, endpoint, system_prompt_file="prompt.txt", prompt_version="v3", quantisation="Q4")
    record, rows = run(workspace)
    assert [row["output"] for row in rows] == ["WORD0", "WORD1"]
    assert endpoint.calls == 3 and max(row["latency_s"] for row in rows) < 1.5
    for request in endpoint.requests:
        assert request.body["messages"][0] == {"role": "system", "content": "Shout.\nAlways."}
        assert (request.body["temperature"], request.body["seed"]) == (0, 0) and "WORD" not in json.dumps(request.body)
    assert rows[0]["cost"] == rows[0]["input_tokens"] + 2 * rows[0]["output_tokens"] > 0
    made = record["candidate"]
    assert (made["model"], made["prompt_version"], made["quantisation"]) == ("m", "v3", "Q4")
    assert made["parameters"] == {"temperature": 0, "seed": 0}


@pytest.mark.parametrize(
    ("decoding", "in_prompt", "grammars", "second"),
    [
        ("prompt", True, [False], '{"total": "x"}'),
        ("grammar", False, [True], '{"total": 2}'),
        ("prompt-then-grammar", True, [False, True], '{"total": 2}'),
    ],
)
def test_decoding_modes(workspace, endpoint, decoding, in_prompt, grammars, second):
    def model(request):
        if "response_format" in request.body:
            return Says('{"total": 2}')
        return Says('{"total": "x"}' if request.prompt == "word1" else '{"total": 1}')

    endpoint.script = model
    chat_gate(workspace, endpoint, schema="schema.json", decoding=decoding)
    rows = run(workspace)[1]
    asked = [request.body for request in endpoint.requests if request.prompt == "word1"]
    assert ["response_format" in body for body in asked] == grammars
    assert ("total" in json.dumps(asked[0]["messages"])) == in_prompt
    assert rows[1]["output"] == second
    assert rows[1]["input_tokens"] == len(grammars) * rows[0]["input_tokens"]
    assert rows[1]["cost"] == len(grammars) * rows[0]["cost"]


def test_a_budget_spent_on_reasoning_is_named(workspace, endpoint):
    endpoint.script = lambda request: Says(None, "length", {"reasoning_content": "Let me think"})
    chat_gate(workspace, endpoint, schema="schema.json", decoding="grammar")
    record, rows = run(workspace)
    assert rows[0]["error"] == "m spent its token budget on reasoning under the grammar and returned nothing"
    assert "2 times" in record["notes"][0] and "decoding: prompt" in record["notes"][0]


def test_tools_and_conversations(workspace, endpoint):
    call = {"type": "function", "function": {"name": "search", "arguments": '{"q": "x"}'}}
    endpoint.script = lambda request: Says(None, "tool_calls", {"tool_calls": [call]})
    tools = [{"type": "function", "function": {"name": "search"}}]
    workspace.write("tools.json", json.dumps(tools))
    chat_gate(workspace, endpoint, tools="tools.json", schema="schema.json", decoding="prompt-then-grammar")
    turns = [{"role": role, "content": "Hi"} for role in ("user", "assistant", "user")]
    workspace.write("cases.jsonl", [{"id": 1, "input": turns}])
    (row,) = run(workspace)[1]
    assert row["tool_calls"] == [{"name": "search", "arguments": {"q": "x"}}] and not row.get("error")
    assert endpoint.calls == 2
    assert endpoint.requests[1].body["tools"] == tools and endpoint.requests[1].body["messages"][1:] == turns


def test_repeats_of_a_model_that_samples_have_no_fixed_seed(workspace, endpoint):
    endpoint.script = lambda request: Says("x")
    chat_gate(workspace, endpoint, parameters={"temperature": 0.7})
    assert len(run(workspace, "--repeats", "3")[1]) == 6
    assert not any("seed" in request.body for request in endpoint.requests)


def test_a_refused_key_stops_at_the_warm_up(workspace, endpoint):
    endpoint.script = lambda request: refuses(401, "No")
    chat_gate(workspace, endpoint, n=50)
    assert "refused the key" in workspace.run("run").error and endpoint.calls == 1


@pytest.mark.parametrize(
    ("product", "words"),
    [
        ({"system_prompt": "schema.json"}, "system_prompt_file"),
        ({"system_prompt_file": "absent.txt"}, "absent.txt: there is no such file"),
        ({"decoding": "grammar"}, "needs a `schema`"),
        ({"tools": "schema.json"}, "JSON array"),
    ],
)
def test_mistakes_are_named_before_any_call(workspace, endpoint, product, words):
    chat_gate(workspace, endpoint, **product)
    assert words in workspace.run("run").error and endpoint.calls == 0
