"""Calls a user's function, one input at a time, in a process of its own.

It runs under the user's own interpreter, so it uses the standard library alone. Each request and each reply is a
line of JSON. The first reply says whether the function could be imported.
"""

# ruff: noqa: PTH109, PTH118

from __future__ import annotations

import importlib
import json
import os
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Callable, Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import IO, Any

MARK = "gatekeeper-worker:"


def compile_afresh(root: str) -> None:
    """Cached bytecode misses an edit that keeps a file's size and second, and writing it would litter the tree."""
    cached = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        if self.path.startswith(root + os.sep) and "site-packages" not in self.path:
            return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)
        return cached(self, fullname)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def load(name: str, base: str | None) -> Callable[[Any], Any]:
    module_name, _, attributes = name.partition(":")
    found: Any = importlib.import_module(module_name)
    file = os.path.realpath(getattr(found, "__file__", None) or os.sep)
    if base and not file.startswith(base + os.sep):
        raise ImportError(f"{module_name} comes from {file}, which is not the base's code")
    for attribute in attributes.split("."):
        found = getattr(found, attribute)
    if not callable(found):
        raise TypeError(f"{name} is not a function")
    return found  # type: ignore[no-any-return]


def plain(value: Any) -> Any:
    """What `json` cannot write by itself."""
    import dataclasses
    import datetime
    import decimal
    import enum

    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, enum.Enum):
        return value.value
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"the function returned a value of type {type(value).__name__}, which is neither text nor JSON")


class Caller:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function
        self.loop: Any = None

    def __call__(self, question: Any) -> dict[str, Any]:
        started = time.perf_counter()
        value = self.function(question)
        if isinstance(value, Awaitable) or hasattr(value, "__aiter__"):
            if self.loop is None:
                import asyncio

                # One loop for all calls, because a module's async client stays bound to the first.
                self.loop = asyncio.new_event_loop()
                started = time.perf_counter()
            value = self.loop.run_until_complete(finish(value))
        if isinstance(value, Iterator):
            value = "".join(value)
        seconds = time.perf_counter() - started
        if value is None:
            return {"error": "the function returned None"}
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=plain)
        return {"output": text, "seconds": seconds}


async def finish(value: Any) -> Any:
    return await value if isinstance(value, Awaitable) else "".join([piece async for piece in value])


def describe(error: BaseException) -> dict[str, Any]:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(os.getcwd())]
    frames = [frame for frame in frames if "site-packages" not in frame.filename and frame.filename != __file__]
    where = f" ({os.path.relpath(frames[-1].filename)}, line {frames[-1].lineno})" if frames else ""
    return {"error": f"{type(error).__name__}: {str(error)[:2000]}{where}"}


def listen(requests: IO[str], waiting: queue.SimpleQueue[str]) -> None:
    """The end of the requests means that Gatekeeper is gone, perhaps killed, and nobody else will stop us."""
    for line in requests:
        waiting.put(line)
    if hasattr(os, "killpg"):
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def main(name: str, root: str) -> None:
    # From here on, whatever the function prints or reads goes nowhere near the requests and replies.
    requests, replies = os.fdopen(os.dup(0), encoding="ascii"), os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    waiting: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=listen, args=(requests, waiting), daemon=True).start()

    def reply(message: dict[str, Any]) -> None:
        replies.write(f"\n{MARK}{json.dumps(message)}\n")
        replies.flush()

    here = os.path.realpath(os.path.join(__file__, os.pardir))
    sys.path[:] = [os.getcwd(), *(entry for entry in sys.path if os.path.realpath(entry) != here)]
    sys.path.append(os.path.join(os.getcwd(), "src"))
    del sys.argv[1:]
    compile_afresh(root)
    try:
        call = Caller(load(name, os.environ.get("GATEKEEPER_BASE_TREE")))
    except BaseException as error:
        reply(describe(error))
        return
    reply({})
    while (line := waiting.get()).strip():
        try:
            reply(call(json.loads(line)))
        except BaseException as error:
            reply(describe(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
