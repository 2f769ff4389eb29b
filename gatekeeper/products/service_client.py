"""Calls to a service. They wait while it says that it is busy."""

import asyncio
import random
from time import monotonic
from urllib.parse import urlsplit

from gatekeeper.models.connection import Connections, NoReply
from gatekeeper.models.endpoint import ATTEMPTS, FIRST_WAIT, LONGEST_RETRY_AFTER, LONGEST_WAIT
from gatekeeper.models.failure import retry_after
from gatekeeper.models.pacing import Pacer
from gatekeeper.products.base import CannotStart
from gatekeeper.products.service_reply import Reply

READY_SECONDS = 5.0
"""For one look at whether the service is ready."""


class Client:
    def __init__(self, url: str, headers: dict[str, str], timeout: float) -> None:
        self._address, self._timeout = urlsplit(url), timeout
        self._headers = {name.lower(): value for name, value in headers.items()}
        self._connections = Connections(url)
        self._pacer = Pacer(None)
        self._busy_since: float | None = None

    async def send(self, url: str, body: bytes | None) -> Reply:
        """Raises NoReply or TimeoutError."""
        for tries in range(ATTEMPTS["throttled"]):
            async with self._pacer, asyncio.timeout(self._timeout):
                sent_at, reply = monotonic(), await self._call(url, body)
            asked = retry_after(reply.headers, "")
            if reply.status != 429 and (reply.status < 500 or asked is None):
                self._busy_since = None
                self._pacer.answered(reply.seconds)
                break
            wait = max(asked or 0, min(FIRST_WAIT * 2**tries, LONGEST_WAIT) * random.uniform(0.5, 1))
            self._busy_since = self._busy_since or sent_at
            if monotonic() + wait - self._busy_since > LONGEST_RETRY_AFTER:
                raise CannotStart(f"The service keeps to its rate limit for over two minutes (HTTP {reply.status})")
            self._pacer.throttled(sent_at, wait)
        return reply

    async def why_not_ready(self, path: str | None) -> str | None:
        """With no `path`, it is ready once its port accepts."""
        address = self._address
        try:
            async with asyncio.timeout(READY_SECONDS):
                if path:
                    status = (await self._call(f"{address.scheme}://{address.netloc}{path}", None)).status
                    return None if 200 <= status < 300 else f"`ready` gives HTTP {status}"
                _, connection = await asyncio.open_connection(address.hostname, address.port)
                connection.close()
                return None
        except TimeoutError:
            # A port that nobody has is refused at once, so this one has a full queue.
            return "`ready` gives no reply" if path else None
        except (NoReply, OSError):
            return f"nothing answers at {address.netloc}"

    async def close(self) -> None:
        await self._connections.close()

    async def _call(self, url: str, body: bytes | None) -> Reply:
        method, headers = ("GET", {}) if body is None else ("POST", {"content-type": "application/json"})
        started = monotonic()
        reply, data = await self._connections.call(method, url, headers | self._headers, body)
        return Reply(reply.status, reply.content_type, reply.headers, _text(data, reply.charset), monotonic() - started)


def _text(data: bytes, charset: str | None) -> str:
    try:
        return data.decode(charset or "utf-8", "replace").removeprefix("\ufeff")
    except LookupError:
        raise NoReply(f"the reply is in an unknown encoding, {charset}") from None
