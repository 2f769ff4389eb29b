"""The worker processes of a product's function.

A worker takes one case at a time, until its replies show that the function mostly waits on the event loop. So a plain
function never has company in its process, and nor does an `async` one that blocks the loop.
"""

import asyncio
import os
from collections import deque
from contextlib import suppress
from operator import attrgetter
from time import monotonic
from typing import Any

from gatekeeper.config.runner import Workdir
from gatekeeper.products.base import CannotStart
from gatekeeper.products.child import Child
from gatekeeper.products.load import USUAL
from gatekeeper.products.memory import free_bytes, process_bytes
from gatekeeper.text.secrets import scrub_error
from gatekeeper.user_code.processes import GRACE_SECONDS
from gatekeeper.user_code.worker import (
    REPLY_BYTES,
    Exited,
    NoReply,
    Reply,
    TimedOut,
    TooLong,
    WorkerSettings,
    request_line,
    take_replies,
    why_ended,
)
from gatekeeper.user_code.worker_script import IMPORT

BUSY_SHARE = 0.25
"""How much of its time a shared worker's loop may be busy. More would show in the latency."""
REMEMBERED = 0.9
"""The weight of the earlier replies, since a first call often loads something."""
INSTANT_SECONDS = 0.0002
"""Calls as quick as this take less time than handing them over does."""
ONE_WORKER_CALLS = 500
"""One worker makes so many instant calls while another would start."""
INSTANT_WINDOW = 4
"""More instant calls at once only wait for Gatekeeper itself."""
SILENT_SECONDS = 0.02
"""With no reply for so long, the calls are not instant, whatever the earlier ones were."""


class _Worker(Child):
    def __init__(self, settings: WorkerSettings) -> None:
        super().__init__(REPLY_BYTES)
        self.cases = 0
        self.has_answered = self.is_lost = False
        self.had_company: set[int] = set()
        """The numbers of the calls that ran beside another."""
        self._settings = settings
        self._replies: dict[int, asyncio.Future[Reply | NoReply]] = {}

    async def load(self, workdir: Workdir) -> Reply:
        self._replies[IMPORT] = asyncio.get_running_loop().create_future()
        await self.spawn(self._settings.command, workdir)
        return await self._reply(IMPORT, self._settings.import_timeout)

    async def call(self, number: int, question: Any) -> Reply:
        if self._replies:
            self.had_company |= {number} if len(self._replies) > 1 else {number, *self._replies}
        self._replies[number] = asyncio.get_running_loop().create_future()
        self.send(request_line(number, question))
        if self.closed or self.overflowed:
            self._fail_all()
        return await self._reply(number, self._settings.timeout)

    async def _reply(self, number: int, seconds: float) -> Reply:
        timer = asyncio.get_running_loop().call_later(seconds, self._settle, number, TimedOut(seconds))
        try:
            reply = await self._replies[number]
            if isinstance(reply, NoReply):
                raise reply
        except BaseException:
            self.is_lost = True
            raise
        finally:
            timer.cancel()
            del self._replies[number]
        return reply

    def _settle(self, number: int, reply: Reply | NoReply) -> None:
        if number in self._replies and not self._replies[number].done():
            self._replies[number].set_result(reply)

    def _fail_all(self) -> None:
        for number in self._replies:
            self._settle(
                number, TooLong() if self.overflowed else why_ended(self.status, self.stderr, self._settings.timeout)
            )

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        super().pipe_data_received(fd, data)
        if self.overflowed:
            self._fail_all()
        elif fd == 1 and b"\n" in data:
            for reply in take_replies(self.stdout):
                self._settle(reply["number"], reply)

    def process_exited(self) -> None:
        super().process_exited()
        self.is_lost = True
        # What it wrote last may still be in the pipe, which a process that it started can hold open for ever.
        asyncio.get_running_loop().call_later(GRACE_SECONDS, self._fail_all)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._fail_all()

    async def end(self) -> None:
        if self.is_spawned and not (self.is_lost or self._replies):
            # An orderly exit lets the function flush its traces and remove its temporary files.
            self.send(b"\n")
            await self.until(lambda: self.exited_at, 2 * GRACE_SECONDS)
        await self.stop()


class Workers:
    """A case goes to whichever worker first has room, and more workers start while cases wait."""

    def __init__(self, settings: WorkerSettings, workdir: Workdir, most: int) -> None:
        self._settings, self._workdir, self._most = settings, workdir, most
        self._all: set[_Worker] = set()
        self._ready: list[_Worker] = []
        self._starting: set[asyncio.Task[None]] = set()
        self._ending: set[asyncio.Task[None]] = set()
        self._waiting = deque[asyncio.Future[_Worker]]()
        self._calls = 0
        self._busy_seconds = self._call_seconds = 0.0
        self._heard_at = 0.0
        self._next_look: asyncio.TimerHandle | None = None
        self._process_bytes = 0
        self.lost_a_shared_one = False

    @property
    def window(self) -> int:
        if 0 < self._mean_seconds < INSTANT_SECONDS:
            return INSTANT_WINDOW
        return max(1, self._most) * self._cases_each

    @property
    def _mean_seconds(self) -> float:
        """Of the latest calls. It is 0 until one has answered."""
        return (1 - REMEMBERED) * self._call_seconds

    @property
    def _cases_each(self) -> int:
        if self.lost_a_shared_one or not self._busy_seconds:
            return 1
        return max(1, int(BUSY_SHARE * self._call_seconds / self._busy_seconds))

    async def start_one(self) -> None:
        self._all.add(worker := _Worker(self._settings))
        try:
            reply = await worker.load(self._workdir)
        except Exited as failure:
            cause = f"Python {failure.with_stderr}"
        except TimedOut as failure:
            cause = f"its import took over {failure.seconds:g} s"
        except TooLong:
            cause = "Python printed too much while it started"
        else:
            if "error" not in reply:
                self._ready.append(worker)
                return
            cause = reply["error"] + reply["where"]
        self._end(worker)
        if "No module" in cause:
            cause += f". It ran under {self._settings.python}; `interpreter` names another Python"
        raise CannotStart(scrub_error(cause))

    async def call(self, question: Any) -> Reply:
        """Raises `NoReply` only for a case that had its worker to itself, since any other may be blameless."""
        self._heard_at = self._heard_at or monotonic()
        while True:
            worker = await self._turn()
            self._calls += 1
            number = IMPORT + self._calls
            try:
                reply = await worker.call(number, question)
            except NoReply:
                if number not in worker.had_company:
                    raise
                self.lost_a_shared_one = True
            else:
                worker.has_answered, self._heard_at = True, monotonic()
                self._busy_seconds = REMEMBERED * self._busy_seconds + reply["busy"]
                self._call_seconds = REMEMBERED * self._call_seconds + reply.get("seconds", 0)
                return reply
            finally:
                worker.had_company.discard(number)
                worker.cases -= 1
                if self._waiting or worker.is_lost:
                    asyncio.get_running_loop().call_soon(self._hand_out)

    async def close(self) -> None:
        self._waiting.clear()
        for task in self._starting:
            task.cancel()
        await asyncio.gather(*self._starting, return_exceptions=True)
        self._ready.clear()
        for worker in list(self._all):
            self._end(worker)
        await asyncio.gather(*self._ending)

    async def _turn(self) -> _Worker:
        if not self._waiting and (worker := self._least_busy()):
            worker.cases += 1
            return worker
        turn: asyncio.Future[_Worker] = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._hand_out()
        return await turn

    def _least_busy(self) -> _Worker | None:
        """Of those that have room for another case."""
        usable = [each for each in self._ready if not each.is_lost and (each.has_answered or not each.cases)]
        worker = min(usable, key=attrgetter("cases"), default=None)
        return worker if worker and worker.cases < self._cases_each else None

    def _hand_out(self) -> None:
        for lost in [each for each in self._ready if each.is_lost and not each.cases]:
            self._ready.remove(lost)
            self._end(lost)
        while self._waiting and (worker := self._least_busy()):
            if not (turn := self._waiting.popleft()).cancelled():
                turn.set_result(worker)
                worker.cases += 1
        if not self._waiting:
            return
        if not self._one_is_enough():
            self._start_more()
        elif not self._next_look:
            self._next_look = asyncio.get_running_loop().call_later(SILENT_SECONDS, self._look_again)

    def _one_is_enough(self) -> bool:
        may_be_instant = self._mean_seconds < INSTANT_SECONDS and monotonic() - self._heard_at < SILENT_SECONDS
        return may_be_instant and self._calls < ONE_WORKER_CALLS and bool(self._ready)

    def _look_again(self) -> None:
        self._next_look = None
        self._hand_out()

    def _start_more(self) -> None:
        usable, cases_each = [each for each in self._ready if not each.is_lost], self._cases_each
        # A new worker will have room for more once it has answered.
        coming = (len(self._starting) + sum(not each.has_answered for each in usable)) * (cases_each - 1)
        while len(self._waiting) > coming + len(self._starting) and self._may_start(usable):
            self._starting.add(task := asyncio.create_task(self.start_one()))
            task.add_done_callback(self._started)
            coming += cases_each - 1

    def _may_start(self, usable: list[_Worker]) -> bool:
        # One that is ending may still hold a port or a lock that the next needs.
        workers = len(self._ready) + len(self._starting) + len(self._ending)
        if not workers:
            return True
        # Imports keep the processor busy, so beyond the usual number they start a few at a time.
        if workers >= self._most or (workers >= USUAL and len(self._starting) >= (os.cpu_count() or 1)):
            return False
        if usable:
            self._process_bytes = max(self._process_bytes, process_bytes(usable[0].pid))
        return free_bytes() >= self._process_bytes * (len(self._starting) + 1)

    def _started(self, task: asyncio.Task[None]) -> None:
        self._starting.remove(task)
        if task.cancelled():
            return
        if error := task.exception():
            # There may be no room for another, as on a GPU. Those that run can do the work.
            self._most = sum(not each.is_lost for each in self._ready) + len(self._starting)
            while self._waiting and not self._most:
                with suppress(asyncio.InvalidStateError):
                    self._waiting.popleft().set_exception(error)
        self._hand_out()

    def _end(self, worker: _Worker) -> None:
        self._all.remove(worker)
        self._ending.add(task := asyncio.create_task(worker.end()))
        task.add_done_callback(self._ended)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._ending.remove(task)
        self._hand_out()
