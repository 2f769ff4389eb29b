"""Headers, query strings and variables, and the blocks of docs/recipes/providers.md."""

import asyncio
import re
import ssl
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml
from support.endpoint import Says, refuses
from support.products import outputs, product_gate
from support.workspace import REPOSITORY, content_of

from gatekeeper.config.model import ModelSpec
from gatekeeper.errors import CannotCheck
from gatekeeper.models import open_chat
from gatekeeper.models.connection import tls_context

KEY = "canary+7d41/c09e="
BEARER = {"authorization": f"Bearer {KEY}"}
DOCUMENTED = {
    # github.com/MicrosoftDocs/azure-ai-docs, the REST reference
    "Azure OpenAI": (
        "https://my-resource.openai.azure.com/openai/deployments/my-deployment/chat/completions?api-version=2024-10-21",
        {"api-key": KEY},
    ),
    # docs.anthropic.com/en/api/openai-sdk
    "Anthropic": ("https://api.anthropic.com/v1/chat/completions", BEARER),
    # ai.google.dev/gemini-api/docs/openai
    "Gemini": ("https://generativelanguage.googleapis.com/v1beta/openai/chat/completions", BEARER),
    # docs.aws.amazon.com/bedrock/latest/userguide/inference-chat-completions-mantle.html
    "Bedrock": ("https://bedrock-mantle.us-east-1.api.aws/v1/chat/completions", BEARER),
    # github.com/OpenRouterTeam/docs, api_reference/authentication.mdx
    "OpenRouter": ("https://openrouter.ai/api/v1/chat/completions", BEARER),
    # docs.vllm.ai, serving/openai_compatible_server
    "vLLM": ("http://localhost:8000/v1/chat/completions", BEARER),
    # github.com/ollama/ollama, docs/api/openai-compatibility.mdx. It ignores the key.
    "Ollama": ("http://localhost:11434/v1/chat/completions", {"authorization": "Bearer none"}),
}
PAGE = (REPOSITORY / "docs/recipes/providers.md").read_text(encoding="utf-8")
BLOCKS = dict(re.findall(r"^## ([^\n]+)\n\n```yaml\n(.*?)^```", PAGE, re.M | re.S))


def ask(**settings):
    async def run():
        model = open_chat(ModelSpec(**settings), Path())
        try:
            return await model.complete([{"role": "user", "content": "hello"}])
        finally:
            await model.close()

    return asyncio.run(run())


@pytest.mark.parametrize("provider", sorted({*DOCUMENTED, *BLOCKS}))
def test_a_providers_block_sends_what_the_provider_documents(provider, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-alone")
    for variable in re.findall(r"[A-Z]+_[A-Z_]+", BLOCKS[provider]):
        monkeypatch.setenv(variable, KEY)
    settings, (url, headers) = yaml.safe_load(BLOCKS[provider])["judge"], DOCUMENTED[provider]
    origin = re.match(r"https?://[^/]+", settings["base_url"])[0]
    endpoint.script, endpoint.path = lambda _: Says("fine"), urlsplit(url).path
    on_loopback = settings["base_url"].replace(origin, endpoint.url.removesuffix("/v1"))
    assert ask(**settings | {"base_url": on_loopback}).text == "fine"
    (request,) = endpoint.requests
    assert origin + endpoint.paths[0] == url and request.body["model"] == settings["model"]
    assert {name: value for name, value in request.headers.items() if re.search("auth|key", name)} == headers


def test_a_judge_with_variables(workspace, endpoint):
    """Another key needs no calibration, no key is stored, and a stored run opens without the variables."""
    workspace.judged(endpoint, [True] * 3, [True] * 3)
    judge = {"base_url": "${JUDGE_URL}?v=1&key=${IN_QUERY}", "headers": {"Authorization": "Token ${IN_HEADER}"}}
    workspace.gate(judge=judge | {"model": "fake"})
    assert "IN_HEADER is empty or not set" in workspace.check().error
    variables = {"JUDGE_URL": endpoint.url, "IN_QUERY": KEY, "IN_HEADER": "plainlowercase"}
    plain, workspace.env = workspace.env, workspace.env | variables
    done = workspace.check()
    assert done.verdict != "investigate-judge"
    assert parse_qs(urlsplit(endpoint.paths[-1]).query) == {"v": ["1"], "key": [KEY]}
    assert endpoint.requests[-1].headers["authorization"] == "Token plainlowercase"
    endpoint.script = lambda request: refuses(401, f"{request.headers['authorization']} at {endpoint.paths[-1]}")
    refused = workspace.check()
    assert "Token [key] at /v1/chat/completions?v=1&key=[key]" in refused.out + refused.err
    stored = b"".join(content_of(file) for file in workspace.path.rglob("*") if file.is_file())
    assert b"canary" not in stored and b"plainlowercase" not in stored
    workspace.env = plain
    assert workspace.run("rescore", done.json["record"], "--format", "json").verdict == done.verdict


def test_a_product_inherits_the_judges_address_but_not_its_key(workspace):
    workspace.env |= {"PLACE": "http://127.0.0.1:1", "MINE": KEY}
    judge = {"base_url": "${PLACE}", "model": "m", "headers": {"api-key": "${MINE}"}}
    product_gate(workspace, {"command": 'echo "$PLACE ${MINE:-unset}"'}, 1, judge=judge)
    assert outputs(workspace) == ["http://127.0.0.1:1 unset"]


@pytest.mark.parametrize(
    ("before", "edit", "verdict"),
    [
        ({}, {"base_url": "URL?v=2"}, "pass"),
        ({}, {"base_url": "URL?v=${DEPLOY}"}, "review"),
        ({}, {"headers": {"x-note": "${DEPLOY}"}}, "review"),
        ({"headers": {"api-key": "${DEPLOY}"}}, {"base_url": "URL?v=2"}, "review"),
        ({"headers": {"api-key": "${DEPLOY}"}}, {"model": "another"}, "pass"),
    ],
)
def test_sending_a_variable_elsewhere_is_a_change_to_the_gate(workspace, endpoint, before, edit, verdict):
    endpoint.script, workspace.env["DEPLOY"] = lambda _: Says("fine"), KEY
    product = {"base_url": endpoint.url, "model": "m"} | before
    product_gate(workspace, product, 1)
    workspace.gate(criteria=None, contracts=[{"name": "some", "type": "length", "min": 1}])
    workspace.commit()
    product |= edit
    workspace.gate(candidate=product | {"base_url": product["base_url"].replace("URL", endpoint.url)})
    assert workspace.check("--base-ref", "main").verdict == verdict


@pytest.mark.parametrize(
    ("value", "settings", "cause"),
    [
        ("example.invalid/v1", {"base_url": "${VALUE}"}, "must start with http"),
        ("http://me:hunter22@example.invalid", {"base_url": "${VALUE}"}, "no password"),
        ("hunter22\r\nx-admin: 1", {"base_url": "http://example.invalid", "headers": {"a": "${VALUE}"}}, "line break"),
    ],
)
def test_a_variable_that_cannot_be_used_is_not_quoted(monkeypatch, value, settings, cause):
    monkeypatch.setenv("VALUE", value)
    with pytest.raises(CannotCheck, match=cause) as refused:
        ask(model="m", **settings)
    assert "hunter22" not in str(refused.value)


def test_only_tls_loads_certificates():
    plain = tls_context("http://example.invalid", None)
    assert plain.verify_mode == ssl.CERT_REQUIRED and plain.get_ca_certs() == []
    for url, proxy in (("https://example.invalid", None), ("http://example.invalid", "https://proxy.invalid")):
        context = tls_context(url, proxy)
        assert context.verify_mode == ssl.CERT_REQUIRED
        assert type(context) is not ssl.SSLContext or context.get_ca_certs()
