"""Connections to one address, for a model's endpoint and for a service. A call goes to no other address."""

import asyncio
import ssl
from collections.abc import Mapping
from contextlib import AsyncExitStack

import aiohttp
from yarl import URL

from gatekeeper.limits import REPLY_BYTES
from gatekeeper.models.proxy import proxy_for

LARGE_BYTES = 250_000


class NoReply(Exception):
    """The message is the cause, and has no part of the URL but the host."""


class Oversize(NoReply):
    def __init__(self) -> None:
        super().__init__(f"the reply is larger than the limit of {REPLY_BYTES // 10**6} MB")


class Connections:
    def __init__(self, url: str, connect_seconds: float | None = None, large_at_once: int | None = None) -> None:
        """With `large_at_once`, only so many replies at a time may grow past LARGE_BYTES, and the others wait."""
        self._proxy = proxy_for(url)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls_context(url, self._proxy), keepalive_timeout=5),
            timeout=aiohttp.ClientTimeout(sock_connect=connect_seconds),
            # A session's cookie would carry one case's conversation into the next.
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        self._room = asyncio.Semaphore(large_at_once) if large_at_once else None

    async def call(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None
    ) -> tuple[aiohttp.ClientResponse, bytes]:
        """The reply and its whole body, no longer compressed. Raises NoReply."""
        try:
            # A redirect would send the cases to a host that the gate file does not name.
            async with self._session.request(
                method, URL(url, encoded=True), data=body, headers=headers, proxy=self._proxy, allow_redirects=False
            ) as reply:
                return reply, await self._read(reply)
        except aiohttp.ClientPayloadError:
            raise NoReply("the reply is cut off") from None
        except aiohttp.ClientResponseError as error:
            # Its own text has the whole URL.
            raise NoReply(f"the connection failed: {error.message}") from None
        except aiohttp.ConnectionTimeoutError:
            raise NoReply("the connection failed: it was not accepted in time") from None
        except (aiohttp.ClientError, OSError) as error:
            raise NoReply(f"the connection failed: {error}") from None

    async def close(self) -> None:
        await self._session.close()

    async def _read(self, reply: aiohttp.ClientResponse) -> bytes:
        body = bytearray()
        async with AsyncExitStack() as until_read:
            until_read.callback(body.clear)  # An error's traceback would keep it alive.
            async for chunk in reply.content.iter_any():
                if self._room and len(body) <= LARGE_BYTES < len(body) + len(chunk):
                    await until_read.enter_async_context(self._room)
                body += chunk
                if len(body) > REPLY_BYTES:
                    raise Oversize
            return bytes(body)


def tls_context(url: str, proxy: str | None) -> ssl.SSLContext:
    """Loading certificates is slow, so a connection with no TLS gets a context that trusts nobody."""
    if url.startswith("http:") and not (proxy or "").startswith("https:"):
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    import httpx2

    return httpx2.create_ssl_context()
