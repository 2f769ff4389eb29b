"""A service: one HTTP call a case."""

import asyncio
import re
import sys
from time import monotonic
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, JsonValue, model_validator

from gatekeeper.config.address import Address, Headers, Url
from gatekeeper.config.runner import RunContext, Runner, Workdir
from gatekeeper.domain.rows import Answer
from gatekeeper.errors import CannotCheck
from gatekeeper.products.base import CannotStart, failed
from gatekeeper.products.code import CodeProduct, CodeRunner
from gatekeeper.products.command import named_files
from gatekeeper.products.service_reply import ReplyReader
from gatekeeper.products.service_request import PORT, Request
from gatekeeper.text.field_path import NotThere, PathText

if TYPE_CHECKING:
    from gatekeeper.products.service_client import Client
    from gatekeeper.products.service_process import ServiceProcess

PATHS = ("output", "context", "messages", "tool_calls")
RESTART_SECONDS = 5.0
"""How long a service that was up may refuse connections."""


class ServiceProduct(CodeProduct):
    """An HTTP service, which is called once for each case."""

    # `url` could name a service that is not the change's, and it says where the headers go.
    tested_keys = ("start", "ready", "start_timeout", "body", *PATHS)
    also_marked_by = ("start",)

    url: Url = Field(
        description="Where each case is sent. It may hold `{port}`, `{input}`, `{input.FIELD}` and `${NAME}`."
    )
    start: str | None = Field(None, description="A command that serves on `{port}` and stays in the foreground.")
    ready: str | None = Field(
        None,
        description="A path that gives 200 once the service can answer. A container needs one, since its port opens "
        "at once.",
    )
    start_timeout: float = Field(120, gt=0, description="How many seconds the service may take to be ready.")
    headers: Headers | None = Field(
        None, description="Headers for the service. `${NAME}` reads a variable, and the values are kept secret."
    )
    body: JsonValue = Field(
        None, description='The JSON to post. The default is `{input: "{input}"}`, or a GET when the input is in `url`.'
    )
    output: PathText | None = Field(
        None, description="The path of the answer in the reply, such as `data.answer`. The default is the whole reply."
    )
    context: PathText | None = Field(None, description="The path of the retrieved passages.")
    messages: PathText | None = Field(None, description="The path of the whole run.")
    tool_calls: PathText | None = Field(None, description="The path of the tool calls.")
    done: str | None = Field(
        None,
        min_length=1,
        description="Text that every whole stream has, such as `[DONE]`. Only this shows that a stream ended early.",
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.address.check()
        Request(self.url, self.body).check()
        if self.start is None and PORT.search(self.url):
            raise ValueError("`url` has {port}, so it needs a `start`")
        if self.start is not None and not (PORT.search(self.start) and ":{port}" in self.url):
            raise ValueError(
                "`start` and `url` both need {port}, as in `PORT={port} npm start` and http://127.0.0.1:{port}/ask. "
                "On a fixed port, another version could give the answers"
            )
        if self.ready is not None and not re.fullmatch("/[!-~]*", self.ready):
            raise ValueError("`ready` is a path, such as /health")
        if self.paths and self.returns == "row":
            raise ValueError("with `returns: row` the whole reply is the row, so it takes no paths")
        if self.paths and not (self.output or self.messages):
            raise ValueError("give the path of `output` too, or that of `messages`")
        return self

    @property
    def address(self) -> Address:
        return Address("url", self.url, self.headers or {})

    @property
    def key_variables(self) -> set[str]:
        return self.address.key_variables

    @property
    def paths(self) -> dict[str, str]:
        return {key: path for key in PATHS if (path := getattr(self, key))}

    @property
    def is_external(self) -> bool:
        return self.start is None

    def prepare(self, context: RunContext) -> Runner:
        if context.at_base and self.is_external:
            raise CannotCheck(
                "A `url` with no `start` is a service that runs already, so it cannot be run at a commit."
            )
        return ServiceRunner(self, context)


class ServiceRunner(CodeRunner):
    def __init__(self, product: ServiceProduct, context: RunContext) -> None:
        as_recorded = product.model_copy(update=product.model_dump(mode="json", include={"url"}) | {"headers": None})
        super().__init__(as_recorded, context, product.start or as_recorded.url, named_files(product.start or ""))
        self._product, self._reader = product, ReplyReader(product.paths, product.done)
        self._client: Client | None = None
        self._process: ServiceProcess | None = None

    @property
    def window(self) -> int:
        return self.concurrency or sys.maxsize

    async def start(self, workdir: Workdir) -> None:
        # Reading a gate file imports this module, and must not pay for aiohttp.
        from gatekeeper.products.service_client import Client
        from gatekeeper.products.service_process import service_in

        product = self._product
        url, headers = product.address.resolved()
        if product.start:
            self._process = await service_in(workdir, product.start)
            url = PORT.sub(str(self._process.port), url)
        self._request, self._client = Request(url, product.body), Client(url, headers, product.timeout)
        if self._process or product.ready:
            late = f"was not ready within {product.start_timeout:g} s (`start_timeout`)"
            await self._wait_until_ready(product.ready, product.start_timeout, late)
        if self._process:
            self._process.note_descendants()

    async def attempt(self, question: Any) -> Answer:
        from gatekeeper.models.connection import NoReply

        assert self._client is not None
        try:
            reply = await self._client.send(*self._request.for_input(question))
            answer = self._reader.read(reply)
        except NotThere as error:
            return failed(f"the input lacks what `url` or `body` names: {error}")
        except TimeoutError:
            answer = self.timed_out()
        except NoReply as error:
            answer = failed(str(error))
            if self._process:
                # A service that is only busy may have no time for `ready`.
                await self._wait_until_ready(None, RESTART_SECONDS, "stopped answering")
        else:
            if self._process and reply.status >= 500 and (exception := self._process.last_exception):
                answer.error = f"{answer.error} (the last exception in its log is {exception})"
        if self._process:
            await self._process.raise_if_ended()
        return answer

    async def close(self) -> None:
        """The service stays up for the next round, and ends with its workdir."""
        if self._client:
            await self._client.close()

    def finish(self, answers: list[Answer]) -> None:
        """A reply may leave out a list that is empty. When all of them do, the path is wrong."""
        answered = [answer for answer in answers if answer.error is None]
        for key in sorted(self._product.paths.keys() & {"context", "tool_calls"}):
            lacking = [answer for answer in answered if getattr(answer, key) is None]
            if len(lacking) == len(answered) and any(answer.repeat == 0 for answer in answered):
                raise CannotStart(
                    f"None of its replies has {self._product.paths[key]}, the path of `{key}`. "
                    "Correct the path, or have the service give an empty list there"
                )
            for answer in lacking:
                setattr(answer, key, [])

    async def _wait_until_ready(self, path: str | None, seconds: float, late: str) -> None:
        assert self._client is not None
        started = monotonic()
        while fault := await self._client.why_not_ready(path):
            waited = monotonic() - started
            if self._process:
                await self._process.raise_if_ended()
            if waited > seconds:
                raise CannotStart(f"The service {late}: {fault}", self._process.log if self._process else "")
            await asyncio.sleep(min(0.02 + waited / 20, 1))
