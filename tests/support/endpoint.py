"""A chat-completions server on loopback whose replies a test scripts."""

import asyncio
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from aiohttp import web

TAGGED = re.compile(
    r"<(?P<tag>(?P<name>input|reference|(?:context|trajectory|output)(?:_[ab])?)(?:-[0-9a-f]+)?)>"
    r"\n?(?P<text>.*?)\n?</(?P=tag)>",
    re.S,
)


@dataclass
class Request:
    body: dict
    raw_headers: object
    number: int

    @cached_property
    def headers(self):
        return {name.lower(): value for name, value in self.raw_headers.items()}

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    def piece(self, name):
        return next((found["text"] for found in self._tagged if found["name"] == name), None)

    @cached_property
    def _tagged(self):
        return list(TAGGED.finditer(self.prompt))


@dataclass
class Says:
    """A completion. `message` adds to or replaces the keys of its message."""

    text: str | None
    finish: str = "stop"
    message: dict = field(default_factory=dict)
    delay: float = 0.0


@dataclass
class Raw:
    """Any other HTTP reply. A dict is sent as JSON."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    content_type: str = "application/json"
    delay: float = 0.0


RESET = Raw("reset the connection")
ENDLESS = "a body that never ends"


def refuses(status, message, code=None, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw({"error": {"message": message, "code": code}}, status, named)


def rules(verdict, reason="Because."):
    return Says(json.dumps({"reason": reason, "verdict": verdict}))


def fair(request):
    """Passes, or prefers, an answer that contains RIGHT."""
    if request.piece("output") is not None:
        return rules("pass" if "RIGHT" in request.piece("output") else "fail")
    a, b = ("RIGHT" in request.piece(name) for name in ("output_a", "output_b"))
    return rules("tie" if a == b else "A" if a else "B")


class FakeEndpoint:
    """Set `script` to a function from a Request to Says, Raw or RESET. `slots` makes it serve that many at a time."""

    path = "/v1/chat/completions"

    def __init__(self, script=fair, delay=0.0, slots=None):
        self.script, self.delay, self.slots = script, delay, slots
        self.requests, self.open, self.most_open, self.paths = [], 0, 0, []

    @property
    def calls(self):
        return len(self.requests)

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        app = web.Application(client_max_size=2**28)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        self._slots = asyncio.Semaphore(self.slots or 10**6)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _handle(self, http):
        self.paths.append(http.raw_path)
        if http.path != self.path:
            raise web.HTTPNotFound
        body = json.loads(await http.read())
        request = Request(body, http.headers, self.calls)
        self.requests.append(request)
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        try:
            async with self._slots:
                reply = self.script(request)
                await asyncio.sleep(self.delay + reply.delay)
        finally:
            self.open -= 1
        if reply is RESET:
            http.transport.abort()
        if getattr(reply, "body", None) is ENDLESS:
            stream = web.StreamResponse(status=reply.status, headers=reply.headers)
            with suppress(ConnectionError):
                await stream.prepare(http)
                while True:
                    await stream.write(b" " * 2**16)
                    await asyncio.sleep(0)
            return stream
        if isinstance(reply, Says):
            message = {"role": "assistant", "content": reply.text} | reply.message
            usage = {"prompt_tokens": len(str(body["messages"])) // 4, "completion_tokens": len(reply.text or "") // 4}
            choices = [{"index": 0, "message": message, "finish_reason": reply.finish}]
            completion = {"model": body["model"], "system_fingerprint": "fp_test", "choices": choices, "usage": usage}
            reply = Raw(completion, headers={"x-request-id": f"request-{request.number}"})
        body = reply.body if isinstance(reply.body, str | bytes) else json.dumps(reply.body)
        body = body.encode() if isinstance(body, str) else body
        response = web.Response(body=body, status=reply.status, headers=reply.headers, content_type=reply.content_type)
        if reply.headers.get("connection") == "close":
            response.force_close()
        return response
