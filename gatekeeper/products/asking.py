"""Asks products many questions at once, and leaves nothing running, however it ends."""

import asyncio
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass

from gatekeeper.config.runner import Runner, Workdir
from gatekeeper.domain.rows import Answer, Case
from gatekeeper.event_loop import run_async
from gatekeeper.limits import oversize
from gatekeeper.products.load import Demands, Load
from gatekeeper.text.secrets import scrub_error
from gatekeeper.text.strings import shorten, well_formed

ERROR_CHARACTERS = 1000


@dataclass(eq=False)
class Asking:
    """What one side is asked."""

    runner: Runner
    workdir: Workdir
    questions: Mapping[str, tuple[Case, int]]
    """Each is a case and its repeat."""
    receive: Callable[[str, Answer], None]
    """It gets each answer as it comes, without the id of its case, and can raise to end the run."""
    naming_errors: Callable[[], AbstractContextManager[None]]
    """Says in an error which side it is from."""

    async def start(self) -> None:
        with self.naming_errors():
            await self.runner.start(self.workdir)

    async def ask(self, key: str, load: Load) -> None:
        case, repeat = self.questions[key]
        with self.naming_errors():
            answer = _cleaned(await load.ask(self.runner, case))
            answer.case_id, answer.repeat = "", repeat
            self.receive(key, answer)


Turn = tuple[Asking, str]
"""A side, and the key of one of its questions."""


class _Turns:
    """Which question is asked next. A task goes on to the next by itself, which is quicker than starting another."""

    def __init__(self, sides: list[Asking], demands: Demands) -> None:
        self._queues = {side: deque(side.questions) for side in sides}
        self._running = dict.fromkeys(sides, 0)
        questions = sum(len(side.questions) for side in sides)
        self._load = Load([side.runner for side in sides], questions, demands, on_room=self.fill_the_room)
        self.tasks: set[asyncio.Task[None]] = set()
        self.ended = asyncio.Queue[asyncio.Task[None] | None]()
        """It also gets None when a side has sent its last question."""

    @property
    def all_are_sent(self) -> bool:
        return not any(self._queues.values())

    def fill_the_room(self) -> None:
        self._start(self._take())

    def _start(self, turns: list[Turn]) -> None:
        for turn in turns:
            self.tasks.add(task := asyncio.create_task(self._keep_asking(*turn)))
            task.add_done_callback(self.ended.put_nowait)

    def send_no_more(self) -> None:
        for queue in self._queues.values():
            queue.clear()

    async def _keep_asking(self, side: Asking, key: str) -> None:
        while True:
            try:
                await side.ask(key, self._load)
            except BaseException:
                self.send_no_more()
                raise
            self._running[side] -= 1
            if not (turns := self._take()):
                return
            (side, key), *others = turns
            self._start(others)

    def _take(self) -> list[Turn]:
        """As many questions as there is room for, each from the side that has the fewest in flight."""
        in_flight = {side: running - self._load.undecided[side.runner] for side, running in self._running.items()}
        turns = []
        for _ in range(self._load.room - sum(in_flight.values())):
            with_room = [side for side, queue in self._queues.items() if queue and in_flight[side] < side.runner.window]
            if not with_room:
                break
            side = min(with_room, key=in_flight.__getitem__)
            in_flight[side] += 1
            self._running[side] += 1
            turns.append((side, self._queues[side].popleft()))
            if not self._queues[side]:
                self.ended.put_nowait(None)
        return turns


def ask_all(sides: list[Asking], demands: Demands, meanwhile: Callable[[], object] | None = None) -> None:
    """The sides share one load. `meanwhile` runs on a thread once there is nothing left to send."""
    starting: list[asyncio.Task[None]] = []
    turns = _Turns(sides, demands)

    async def ask_each() -> None:
        starting.extend(asyncio.create_task(side.start()) for side in sides)
        for task in starting:
            await task
        turns.fill_the_room()
        other_work = None
        while turns.tasks:
            if meanwhile and not other_work and turns.all_are_sent:
                other_work = asyncio.get_running_loop().run_in_executor(None, meanwhile)
            if done := await turns.ended.get():
                turns.tasks.remove(done)
                done.result()
        if other_work:
            await other_work

    async def stop_all() -> None:
        turns.send_no_more()
        tasks = [*starting, *turns.tasks]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        closing = [asyncio.create_task(side.runner.close()) for side in sides]
        await asyncio.wait(closing)
        await asyncio.gather(*closing)

    async def ask_then_stop() -> None:
        try:
            await ask_each()
        finally:
            # An interrupt cancels this task, and must not cut the stopping short.
            stopping = asyncio.create_task(stop_all())
            try:
                await asyncio.shield(stopping)
            finally:
                await asyncio.wait([stopping])

    run_async(ask_then_stop())


def _cleaned(answer: Answer) -> Answer:
    """A key stays in the output until that is stored or shown, because a contract may be looking for one."""
    if cause := oversize(answer.output):
        answer.output, answer.error = "", cause
    answer.output = well_formed(answer.output)
    answer.error = answer.error and shorten(scrub_error(well_formed(answer.error)), ERROR_CHARACTERS)
    return answer
