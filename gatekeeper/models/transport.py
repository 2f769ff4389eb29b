"""One HTTP call through the openai package, with no key or header that the endpoint should not get."""

import os
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from aiohttp import ClientError
from pydantic_core import to_json

from gatekeeper.domain.judgement import Completion
from gatekeeper.domain.model_spec import ModelSpec
from gatekeeper.domain.privacy import protect, scrub
from gatekeeper.errors import ModelUnavailable
from gatekeeper.models.wire import Refusal, read_completion, read_error

CONNECT_SECONDS = 10


class Transport:
    def __init__(self, spec: ModelSpec) -> None:
        key = _key(spec)
        headers: dict[str, Any] = {}
        if not spec.is_openai:
            inherited = [line.partition(":")[0].strip() for line in os.getenv("OPENAI_CUSTOM_HEADERS", "").split("\n")]
            headers = dict.fromkeys([*filter(None, inherited), "OpenAI-Organization", "OpenAI-Project"], openai.omit)
            headers = {name: omit for name, omit in headers.items() if name.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {key}"
        self._client = openai.AsyncOpenAI(
            base_url=spec.url,
            api_key=key,
            default_headers=headers,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            # A redirect would send the answers to a host that the gate file does not name.
            http_client=openai.DefaultAioHttpClient(follow_redirects=False),
        )

    async def send(self, body: dict[str, Any]) -> Completion | Refusal:
        try:
            reply = await self._client.post("/chat/completions", cast_to=httpx2.Response, content=to_json(body))
        except openai.APIStatusError as error:
            return read_error(error.status_code, error.response.text, error.response.headers)
        except (openai.APIConnectionError, ClientError, OSError) as error:
            return Refusal("passing", scrub(f"the connection failed: {error.__cause__ or error}"))
        return read_completion(reply.text, reply.headers.get("x-request-id"))

    async def close(self) -> None:
        await self._client.close()


def _key(spec: ModelSpec) -> str:
    variable = spec.api_key_env or ("OPENAI_API_KEY" if spec.is_openai else None)
    if variable is None:
        return "none"
    protect(variable)
    key = os.environ.get(variable, "").strip()
    host = urlsplit(spec.url).hostname
    if not key:
        raise ModelUnavailable(f"{variable} is empty or not set, and {host} needs a key. A fork's run gets no secrets.")
    if not (key.isascii() and key.isprintable()):
        raise ModelUnavailable(f"The key in {variable} has a line break or another character that no key has.")
    return key
