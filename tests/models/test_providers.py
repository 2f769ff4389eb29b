"""What providers do, each with its source, replayed on loopback. `owner/repo#n` is a GitHub issue or pull request."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel, Field
from support.endpoint import Raw, Says, refuses, rules
from support.workspace import answers, content_of

from gatekeeper.config.model import ModelSpec
from gatekeeper.errors import ModelUnavailable
from gatekeeper.models import endpoint as endpoint_module
from gatekeeper.models import open_chat
from gatekeeper.models.pacing import Pacer
from gatekeeper.models.whole_prompt import WholePrompt

OK = Says("fine")
SYSTEM = {"role": "system", "content": "Grade the answer by the rubric. " * 20}
WORDS = "The parcel left the depot on Monday. "


def user(text):
    return {"role": "user", "content": text}


def completion(usage=None, fingerprint=None, **choice):
    choices = [{"message": {"content": "fine"}, "finish_reason": "stop"} | choice]
    return Raw({"choices": choices, "usage": usage, "system_fingerprint": fingerprint})


def once(reply):
    return lambda request: OK if request.number else reply


def when(holds, reply):
    return lambda request: reply if holds(request.body) else OK


def counting(tokens):
    """Reads the whole prompt, and reports `tokens(text)`."""
    return lambda request: completion(
        {"prompt_tokens": tokens("".join(m["content"] for m in request.body["messages"]))}
    )


def ollama(keeps=2051, fingerprint="fp_ollama", context=4096):
    """Drops the oldest messages but the system's and the last. If that is not enough, it keeps `keeps` tokens."""

    def serve(request):
        system, *rest = (len(message["content"]) // 4 for message in request.body["messages"])
        while len(rest) > 1 and system + sum(rest) > context:
            del rest[0]
        tokens = system + sum(rest)
        return completion({"prompt_tokens": tokens if tokens < context else keeps}, fingerprint)

    return serve


def vllm(message):
    return when(lambda body: "max_tokens" in body, Raw({"object": "error", "message": message, "code": 400}, 400))


def strict_mode(request):
    def fault(node):
        if isinstance(node, list):
            return any(map(fault, node))
        if not isinstance(node, dict):
            return False
        is_open = node.get("type") == "object" and node.get("additionalProperties") is not False
        return is_open or ("$ref" in node and len(node) > 1) or "oneOf" in node or fault(list(node.values()))

    named = request.body["response_format"]["json_schema"]
    if named["strict"] and fault(named["schema"]):
        return refuses(400, "Invalid schema for response_format 'reply'.")
    return Says("strict" if named["strict"] else "loose")


class Party(BaseModel, extra="forbid"):
    kind: Literal["party"]
    parent: "Party | None"


class Nobody(BaseModel, extra="forbid"):
    kind: Literal["nobody"]


class Described(BaseModel, extra="forbid"):
    seller: Party = Field(description="Who sold it.")


class Open(BaseModel, extra="forbid"):
    totals: dict[str, float]


class Tagged(BaseModel, extra="forbid"):
    buyer: Party | Nobody = Field(discriminator="kind")


@dataclass
class Does:
    """`then` has the reply's fields, `problem` and `stops` as part of the message, and the `calls` and `waits`."""

    what: str
    source: str
    server: Callable | Raw | Says
    then: dict
    messages: list = field(default_factory=lambda: [user("hello")])
    parameters: dict = field(default_factory=dict)
    product: bool = False
    schema: type[BaseModel] | None = None


OLLAMA = "ollama/ollama llm/llama_server.go and server/prompt.go"
OPENROUTER = "openrouter.ai/docs/api_reference/errors-and-debugging"
STRICT = "openai/openai-python lib/_pydantic.py"
HONEST = "none: a server that cuts nothing"
CUT, WHOLE = {"problem": "the server cut the prompt"}, {"text": "fine"}
NO_ROOM = (
    "'max_tokens' or 'max_completion_tokens' is too large: 2048. This model's maximum context length is 4096 tokens "
    "and your request has 3000 input tokens (2048 > 4096 - 3000)."
)
OLD_NO_ROOM = (
    "This model's maximum context length is 4096 tokens. However, you requested 5048 tokens (3000 in the messages, "
    "2048 in the completion). Please reduce the length of the messages or completion."
)
RETRY_INFO = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "57s"}
FAILED_JSON = {
    "message": "Generated JSON does not match the expected schema. See 'failed_generation' for more details.",
    "code": "json_validate_failed",
    "failed_generation": '{"reason": "It gives the credit balance, and is too long."}',
}
REFUSES_TEMPERATURE = when(lambda body: "temperature" in body, refuses(400, "Unsupported value: 'temperature'."))
REFUSES_MAX_TOKENS = when(
    lambda body: "max_tokens" in body,
    refuses(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
)
REASONING = "MicrosoftDocs/azure-ai-docs reasoning.md"

# fmt: off
PROVIDERS = [
    Does("Ollama keeps half of its context", OLLAMA, ollama(), CUT, [SYSTEM, user(WORDS * 500)]),
    Does("Ollama cuts text of a token a character", OLLAMA, ollama(), CUT, [SYSTEM, user("1" * 16_000)]),
    Does("Ollama drops an example", OLLAMA, ollama(), CUT, [SYSTEM, user(WORDS * 30), user(WORDS * 400)]),
    Does("Ollama reads a prompt that fits", OLLAMA, ollama(), WHOLE, [SYSTEM, user(WORDS * 400)]),
    Does("Ollama reads a short prompt", OLLAMA, ollama(), WHOLE | {"calls": 1}, [SYSTEM, user(WORDS * 40)]),
    Does("Ollama behind a gateway loses just the rubric", "ollama/ollama#3427", ollama(4096, None), CUT,
         [SYSTEM, user(WORDS * 440)]),
    Does("Ollama behind a gateway has an unusual context", OLLAMA, ollama(1503, None, 3000), CUT,
         [SYSTEM, user(WORDS * 440)]),
    Does("Ollama 0.30 counts only what it had not cached", "ollama/ollama#16428",
         completion({"prompt_tokens": 1}, "fp_ollama"), WHOLE | {"calls": 1}, [SYSTEM, user(WORDS * 400)]),
    Does("A tokeniser takes many characters a token", HONEST, counting(lambda text: len(text) // 20),
         WHOLE | {"calls": 2}, [SYSTEM, user("Посылка покинула распределительный центр. " * 400)]),
    Does("A prompt has just the size of a context", HONEST, counting(len), WHOLE, [user("x" * 4096)]),
    Does("A server reports one count for every prompt", HONEST, counting(lambda _: 500), WHOLE, [user(WORDS * 400)]),
    Does("A server reports no usage", HONEST, completion(), WHOLE | {"calls": 1}, [user(WORDS * 400)]),
    Does("A server reports cached tokens apart", HONEST,
         completion({"prompt_tokens": 200, "cache_read_input_tokens": 3400,
                     "completion_tokens": 9, "total_tokens": 3609}),
         {"input_tokens": 3600, "cached_tokens": 3400, "output_tokens": 9, "calls": 1}, [user(WORDS * 400)]),

    Does("OpenRouter sends a rate limit inside a 200", OPENROUTER,
         once(Raw({"error": {"code": 429, "message": "Rate limited upstream."}})), WHOLE | {"calls": 2}),
    Does("OpenRouter sends an error in the choice", OPENROUTER,
         once(completion(finish_reason="error", error={"code": 502, "message": "Gone."})), WHOLE | {"calls": 2}),
    Does("OpenRouter ends a reply with `error`", OPENROUTER, once(Says("fi", finish="error")), WHOLE | {"calls": 2}),
    Does("OpenRouter says inside a 200 that the credit is spent", OPENROUTER,
         Raw({"error": {"code": 402, "message": "Add credits."}}), {"stops": "quota"}),
    Does("OpenRouter holds credit for the calls in flight", OPENROUTER,
         once(refuses(402, "Insufficient credits.", retry_after="3")), WHOLE | {"waits": [3]}),

    Does("Gemini counts thinking only in the total", "Clarifai/clarifai-python#978",
         completion({"prompt_tokens": 20, "completion_tokens": 424, "total_tokens": 1016}),
         {"input_tokens": 20, "output_tokens": 996, "reasoning_tokens": 572}),
    Does("Gemini names its wait in the body", "google.rpc.RetryInfo, as Gemini's clients read it",
         once(Raw([{"error": {"code": 429, "message": "Check your plan and billing.", "details": [RETRY_INFO]}}], 429)),
         WHOLE | {"waits": [58]}),

    Does("Mistral ends a cut answer with `model_length`", "mistralai/client-python chatcompletionchoice.py",
         Says("half", finish="model_length"), {"problem": "cut off"}),
    Does("DeepSeek runs out of resources", "DeepSeek's finish reasons, as its clients read them",
         once(Says("half", finish="insufficient_system_resource")), WHOLE | {"calls": 2}),
    Does("DeepSeek counts cache hits within the prompt", "browser-use/browser-use#5684",
         completion({"prompt_tokens": 90, "prompt_cache_hit_tokens": 64, "completion_tokens": 9, "total_tokens": 99}),
         {"input_tokens": 90, "cached_tokens": 64, "output_tokens": 9}),

    Does("OpenAI counts cached and reasoning tokens within the others", "openai/openai-python completion_usage.py",
         completion({"prompt_tokens": 90, "completion_tokens": 30, "total_tokens": 120,
                     "prompt_tokens_details": {"cached_tokens": 64},
                     "completion_tokens_details": {"reasoning_tokens": 20}}),
         {"input_tokens": 90, "cached_tokens": 64, "output_tokens": 30, "reasoning_tokens": 20}),
    Does("OpenAI's strict mode refuses a `$ref` with a sibling", STRICT, strict_mode, {"text": "strict", "calls": 1},
         product=True, schema=Described),
    Does("OpenAI's strict mode refuses an open object", STRICT, strict_mode, {"text": "loose", "calls": 1},
         product=True, schema=Open),
    Does("OpenAI's strict mode refuses other keywords", STRICT, strict_mode, {"text": "loose", "calls": 2},
         product=True, schema=Tagged),
    Does("OpenAI refuses the default temperature", REASONING, REFUSES_TEMPERATURE, WHOLE, product=True),
    Does("OpenAI refuses a product's temperature", REASONING, REFUSES_TEMPERATURE, {"problem": "temperature"},
         parameters={"temperature": 0.7}, product=True),
    Does("OpenAI refuses a judge's temperature", REASONING, REFUSES_TEMPERATURE, {"stops": "refuses `temperature`"},
         parameters={"temperature": 0.7}),
    Does("OpenAI refuses a product's `max_tokens`", REASONING, REFUSES_MAX_TOKENS, {"problem": "max_tokens"},
         parameters={"max_tokens": 400}, product=True),
    Does("OpenAI refuses a judge's `max_tokens`", REASONING, REFUSES_MAX_TOKENS, WHOLE, parameters={"max_tokens": 400}),

    Does("vLLM has no room for the token limit", "vLLM's message, as its users quote it", vllm(NO_ROOM), WHOLE),
    Does("Older vLLM has no room for it", "ogx-ai/ogx#4534", vllm(OLD_NO_ROOM), WHOLE),
    Does("vLLM has no room for a product's own limit", "ogx-ai/ogx#4534", vllm(OLD_NO_ROOM),
         {"problem": "room for the token limit"}, parameters={"max_tokens": 2048}, product=True),
    Does("vLLM has no room for the prompt", "vllm-project/vllm#20409", refuses(400, OLD_NO_ROOM),
         {"problem": "too long", "calls": 2}),

    Does("Anthropic takes `temperature` or `top_p`, not both", "Anthropic's message, as its users quote it",
         when(lambda body: {"temperature", "top_p"} <= body.keys(),
              refuses(400, "`temperature` and `top_p` cannot both be specified for this model.")),
         WHOLE, parameters={"top_p": 0.9}, product=True),
    Does("Bedrock's rate limit speaks of too many tokens", "RooCodeInc/Roo-Code#5050",
         once(Raw({"message": "Too many tokens, please wait before trying again."}, 429)), WHOLE),
    Does("Bedrock does not know the model", "Bedrock's message, as its users quote it",
         Raw({"message": "The provided model identifier is invalid."}, 400), {"stops": "no such model"}),

    Does("Groq's flex tier is full", "console.groq.com/docs/flex-processing",
         once(refuses(498, "Try again later.", "capacity_exceeded")), WHOLE),
    Does("Groq quotes a reply that broke the schema", "community.groq.com/t/785", Raw({"error": FAILED_JSON}, 400),
         {"problem": "HTTP 400: Generated JSON", "calls": 1}),
    Does("Groq refuses a prompt over a minute's tokens", "HunorLaczko/ha-groq-cloud-api#27",
         refuses(413, "Request too large on tokens per minute (TPM).", "rate_limit_exceeded"),
         {"problem": "tokens per minute", "calls": 1}),

    Does("Azure filters the prompt", "learn.microsoft.com/answers/questions/5896505",
         refuses(400, "The response was filtered due to the prompt.", "content_filter"),
         {"problem": "a content filter stopped the prompt", "calls": 1}),
    Does("Azure filters the reply", "openai/openai-python chat_completion.py",
         completion(finish_reason="content_filter", message=None), {"problem": "a content filter stopped the reply"}),
]
# fmt: on


@pytest.mark.parametrize("row", PROVIDERS, ids=lambda row: row.what)
def test_a_provider(endpoint, monkeypatch, row):
    waits = []
    monkeypatch.setattr(endpoint_module, "FIRST_WAIT", 0.002)
    monkeypatch.setattr(Pacer, "throttled", lambda self, sent_at, wait: waits.append(wait))
    endpoint.script = row.server if callable(row.server) else lambda _: row.server
    spec = ModelSpec(base_url=endpoint.url, model="m", parameters=row.parameters)
    model = open_chat(spec, Path(), {} if row.product else {"max_tokens": 2048}, under_test=row.product)

    async def ask():
        try:
            asked = model if row.product else WholePrompt(model)
            return await asked.complete(row.messages, schema=row.schema and row.schema.model_json_schema())
        finally:
            await model.close()

    then = dict(row.then)
    if "stops" in then:
        with pytest.raises(ModelUnavailable, match=then["stops"]):
            asyncio.run(ask())
        return
    reply = asyncio.run(ask())
    assert then.pop("problem") in reply.problem if "problem" in then else reply.problem is None
    others = {"calls": endpoint.calls, "waits": waits}
    assert {name: others[name] if name in others else getattr(reply, name) for name in then} == then


def test_low_counts_that_are_honest_cost_one_extra_call_in_all(endpoint):
    endpoint.script = counting(lambda text: len(text) // 20)
    model = open_chat(ModelSpec(base_url=endpoint.url, model="m"), Path())

    async def ask():
        whole = WholePrompt(model)
        replies = await asyncio.gather(*(whole.complete([user(WORDS * (300 + i))], None) for i in range(20)))
        await model.close()
        return replies

    assert not any(reply.problem for reply in asyncio.run(ask())) and endpoint.calls == 21


def test_a_drop_behind_a_cut_prompt_does_not_pass(workspace, endpoint):
    workspace.judged(endpoint, [1] * 40, [1] * 40)
    workspace.write("candidate.jsonl", answers("new", [0] * 40, output="WRONG. " + WORDS * 500))
    honest, cutting = endpoint.script, ollama()

    def serve(request):
        if request.piece("output") and len(request.prompt) < 16_000:
            return honest(request)
        reply = cutting(request)
        reply.body["choices"][0]["message"]["content"] = rules("pass").text
        return reply

    endpoint.script = serve
    done = workspace.check()
    assert done.verdict != "pass" and "the server cut the prompt to 2,051 tokens" in done.out


def test_thinking_and_cached_input_are_priced_for_the_product_and_the_judge(workspace, endpoint):
    workspace.judged(endpoint, [1] * 3, [1] * 3)
    workspace.write("cases.jsonl", [{"case_id": f"q{i}", "input": f"Question {i}?"} for i in range(3)])
    workspace.gate(
        cases="cases.jsonl",
        candidate={"base_url": endpoint.url, "model": "fake"},
        prices={"fake": {"input": 2, "cached_input": 0.5, "output": 10}},
    )
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 3000}
    usage["prompt_tokens_details"] = {"cached_tokens": 800}
    honest = endpoint.script
    endpoint.script = lambda request: completion(
        usage, message={"content": honest(request).text if request.piece("output") else "RIGHT"}
    )
    record, each = workspace.check().json, (200 * 2 + 800 * 0.5 + 2000 * 10) / 1e6
    assert record["judge"]["cost"] == pytest.approx(record["judge"]["input_tokens"] / 1000 * each) != 0
    stored = content_of(next((workspace.path / record["record"]).glob("candidate*")))
    assert [json.loads(line)["cost"] for line in stored.splitlines()] == [pytest.approx(each)] * 3
