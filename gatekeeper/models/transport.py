"""One HTTP call through the openai package, with no key or header that the endpoint should not get."""

import os
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from pydantic_core import to_json

from gatekeeper.config.model import ModelSpec
from gatekeeper.errors import ModelUnavailable
from gatekeeper.models.completion import Completion
from gatekeeper.models.connection import Connections, NoReply, Oversize
from gatekeeper.models.failure import FailedCall, read_error
from gatekeeper.models.wire import read_completion
from gatekeeper.text.secrets import protect, scrub

CONNECT_SECONDS = 10
LARGE_AT_ONCE = 2
"""Hundreds of calls are in flight, so only a few replies at a time may grow large."""


class _OverOurConnections(httpx2.AsyncBaseTransport):
    """The openai package's own would read a reply of any size, and takes longer to load and for each call."""

    def __init__(self, url: str) -> None:
        self._connections = Connections(url, CONNECT_SECONDS, LARGE_AT_ONCE)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        # The connections unpack a reply, so it is for them to say which encodings they take.
        asked = {name: value for name, value in request.headers.items() if name != "accept-encoding"}
        reply, body = await self._connections.call(request.method, str(request.url), asked, request.content)
        headers = [(name, value) for name, value in reply.raw_headers if name.lower() != b"content-encoding"]
        return httpx2.Response(reply.status, headers=headers, content=body)

    async def aclose(self) -> None:
        await self._connections.close()


class _OtherProvider(openai.AsyncOpenAI):
    """The package's own headers name the OpenAI account and describe this machine, and they slow every call."""

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": self.user_agent}


class Transport:
    def __init__(self, spec: ModelSpec) -> None:
        # The key and the answers would go to OpenAI, and whoever set this meant them to stay elsewhere.
        if spec.base_url is None and (os.getenv("OPENAI_BASE_URL") or spec.url).rstrip("/") != spec.url:
            raise ModelUnavailable(
                f"OPENAI_BASE_URL is set, but only the gate file says where {spec.model} is. Give it a `base_url`."
            )
        url, headers = spec.address.resolved()
        query = urlsplit(url).query
        self._url = f"{spec.url}/chat/completions{'?' if query else ''}{query}"
        sent = _headers(spec, {name.lower(): value for name, value in headers.items()})
        self._options: openai.RequestOptions = {"headers": sent, "max_retries": 0, "timeout": None}
        # httpx2 would read the environment's proxies, and fail on one that it cannot use even where none applies.
        http = httpx2.AsyncClient(transport=_OverOurConnections(spec.url), trust_env=False)
        http.headers.clear()
        client = openai.AsyncOpenAI if spec.is_openai else _OtherProvider
        self._client = client(base_url=spec.url, api_key="none", http_client=http)

    async def send(self, body: dict[str, Any]) -> Completion | FailedCall:
        try:
            reply = await self._client.post(
                self._url, cast_to=httpx2.Response, content=to_json(body), options=self._options
            )
        except NoReply as error:
            return FailedCall("oversize" if isinstance(error, Oversize) else "passing", scrub(str(error)))
        except openai.APIStatusError as error:
            return read_error(error.status_code, error.response.text, error.response.headers)
        except openai.APIConnectionError as error:
            return FailedCall("passing", scrub(f"the connection failed: {error.__cause__ or error}"))
        return read_completion(reply.text, reply.headers)

    async def close(self) -> None:
        await self._client.close()


def _headers(spec: ModelSpec, given: dict[str, str]) -> dict[str, Any]:
    """Each takes the place of the openai package's own."""
    headers: dict[str, Any] = {"x-stainless-retry-count": openai.omit}
    variable = spec.api_key_env or ("OPENAI_API_KEY" if spec.is_openai else None)
    if variable and "authorization" not in given:
        headers["authorization"] = f"Bearer {_key(spec, variable)}"
    else:
        # Beside a key in another header, a server may check the placeholder first, and refuse it.
        headers["authorization"] = openai.omit if given else "Bearer none"
    return headers | given


def _key(spec: ModelSpec, variable: str) -> str:
    protect(variable)
    key = os.environ.get(variable, "").strip()
    host = urlsplit(spec.url).hostname
    if not key:
        raise ModelUnavailable(f"{variable} is empty or not set, and {host} needs a key. A fork's run gets no secrets.")
    if not (key.isascii() and key.isprintable()):
        raise ModelUnavailable(f"The key in {variable} has a line break or another character that no key has.")
    return key
