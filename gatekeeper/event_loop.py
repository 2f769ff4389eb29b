"""The one event loop of the process, on a thread of its own.

It works where the caller has a loop running already, as a notebook does. It is never closed, because an async client
in a user's module stays bound to the first loop that used it.
"""

import asyncio
import os
import threading
from collections.abc import Coroutine, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from gatekeeper.interrupts import deferred_interrupts

T = TypeVar("T")
WAKE_SECONDS = 0.2


def run_async(work: Coroutine[Any, Any, T]) -> T:
    """Waits for `work`. An interrupt cancels it, and is raised once the work has cleaned up after itself."""
    loop, ended, tasks = _loop(), Future[asyncio.Task[T]](), list[asyncio.Task[T]]()

    def start() -> None:
        tasks.append(loop.create_task(work))
        tasks[0].add_done_callback(ended.set_result)

    def cancel() -> None:
        tasks[0].cancel()

    loop.call_soon_threadsafe(start)
    with deferred_interrupts(lambda: loop.call_soon_threadsafe(cancel)):
        task = _wait_for(ended)
    return task.result()


def _wait_for(future: Future[T]) -> T:
    """The system can hand a signal to any thread, and its handler then runs only when the main one next wakes."""
    while not future.done():
        wait([future], WAKE_SECONDS)
    return future.result()


async def all_or_none(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Runs all of it at once. When one part fails, the others are cancelled, so none is left on the loop."""
    tasks = [asyncio.create_task(part) for part in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=_run_forever, args=(loop,), name="gatekeeper", daemon=True).start()
    return loop


def _run_forever(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # asyncio lets these out of any task that raises them, such as one that a user's callable started.
        with suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_loop.cache_clear)
