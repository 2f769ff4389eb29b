"""A Python function: named, and then called in worker processes, or given as a callable."""

import os
import sys
from collections.abc import Callable
from inspect import isasyncgenfunction, iscoroutinefunction
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, model_validator

from gatekeeper.config.runner import RunContext, Runner, Workdir
from gatekeeper.domain.rows import Answer
from gatekeeper.errors import CannotCheck
from gatekeeper.products.base import failed, too_long
from gatekeeper.products.code import CodeProduct, CodeRunner, JsonText
from gatekeeper.text.strings import digest
from gatekeeper.user_code.environment import find_python
from gatekeeper.user_code.naming import Function, name_of, refuse_interpreter, text_or_callable
from gatekeeper.user_code.worker import Exited, Reply, TimedOut, TooLong, WorkerSettings

if TYPE_CHECKING:
    from gatekeeper.products.workers import Workers
    from gatekeeper.user_code.threads import DaemonThread

LOST_A_SHARED_WORKER = (
    "A process of the product crashed or hung with several cases in it. They were asked again, each in its own."
)


class PythonProduct(CodeProduct):
    """A Python function from the input to the answer.

    Its module is looked for in the gate file's folder, then in the environment, then in `src/`. It may be `async` or
    give a stream of texts, and what it prints is discarded.
    """

    tested_keys = ("python",)

    python: Annotated[Function, text_or_callable(r"^[\w.]+:[\w.]+$")] = Field(
        description="The function, as `module:function`."
    )
    interpreter: str | None = Field(None, description="The Python that runs it. The default is your project's.")

    @model_validator(mode="after")
    def _one_process(self) -> Self:
        refuse_interpreter(self.python, self.interpreter)
        return self

    @property
    def is_external(self) -> bool:
        return callable(self.python)

    def prepare(self, context: RunContext) -> Runner:
        if isinstance(self.python, str):
            return WorkerRunner(self, self.python, context)
        return CallableRunner(self, self.python, context)


class WorkerRunner(CodeRunner):
    def __init__(self, product: PythonProduct, function: str, context: RunContext) -> None:
        module = function.partition(":")[0].replace(".", "/")
        super().__init__(product, context, function, [f"{module}.py", f"{module}/__init__.py"])
        self._product, self._function = product, function
        self._workers: Workers | None = None

    @property
    def window(self) -> int:
        return self.concurrency or (self._workers.window if self._workers else super().window)

    async def start(self, workdir: Workdir) -> None:
        from gatekeeper.products.workers import Workers

        settings = WorkerSettings(
            self._function,
            is_product=True,
            timeout=self._product.timeout,
            python=find_python(workdir.working_folder, self._product.interpreter),
            folder=workdir.folder,
            root=workdir.root,
            env=workdir.env,
        )
        self._workers = Workers(settings, workdir, most=super().window)
        await self._workers.start_one()

    async def attempt(self, question: Any) -> Answer:
        assert self._workers is not None
        try:
            return _answer(await self._workers.call(question))
        except Exited as failure:
            return failed(f"Python {failure.with_stderr}")
        except TooLong:
            return too_long()
        except TimedOut:
            return self.timed_out()

    async def close(self) -> None:
        if self._workers:
            await self._workers.close()

    def notes(self, answers: list[Answer]) -> list[str]:
        lost = self._workers and self._workers.lost_a_shared_one
        return super().notes(answers) + ([LOST_A_SHARED_WORKER] if lost else [])


class CallableRunner(CodeRunner):
    def __init__(self, product: PythonProduct, function: Callable[..., Any], context: RunContext) -> None:
        if context.at_base:
            raise CannotCheck(f"{name_of(function)} is a callable in this process, so it cannot be run at a commit.")
        super().__init__(product, context, name_of(function), [])
        # Its code cannot be hashed, and two callables can have one name.
        self.provenance.version = digest(self.provenance.version, os.getpid(), id(function))
        self._function, self._is_async = function, iscoroutinefunction(function) or isasyncgenfunction(function)
        self._threads: list[DaemonThread] = []
        self._idle: list[DaemonThread] = []

    @property
    def takes_turns(self) -> bool:
        """Two callables can each set one variable, such as a module's prompt."""
        return True

    @property
    def window(self) -> int:
        return sys.maxsize if self._is_async and not self.concurrency else super().window

    async def attempt(self, question: Any) -> Answer:
        from gatekeeper.user_code.callables import call_product

        if self._idle:
            thread = self._idle.pop()
        else:
            thread = _new_thread()
            self._threads.append(thread)
        try:
            reply = await call_product(thread, self._function, question, self.timeout)
        except TimedOut:
            thread.end()
            return self.timed_out()
        self._idle.append(thread)
        return _answer(reply)

    async def close(self) -> None:
        for thread in self._threads:
            thread.end()


def _new_thread() -> "DaemonThread":
    # Reading a gate file imports this module, and must not pay for asyncio.
    from gatekeeper.user_code.threads import DaemonThread

    return DaemonThread()


def _answer(reply: Reply) -> Answer:
    if "error" in reply:
        return failed(reply["error"] + reply["where"])
    return Answer("", JsonText(reply["value"]) if reply["is_json"] else reply["value"], latency_s=reply["seconds"])
