"""How many calls to keep in flight, learnt from how the endpoint answers."""

import asyncio
import math
from collections import deque
from time import monotonic

START = 128
MOST = 240
"""With the files that a process has open anyway, this stays under macOS's default limit of 256."""
FEWEST_WHEN_QUEUED = 8
STARTED_TOGETHER = 4
"""In one turn of the event loop. If all started together, none would be sent until the last had been prepared."""


class Pacer:
    def __init__(self, ceiling: int | None, start: int = START) -> None:
        self._ceiling = ceiling or MOST
        self._limit = float(min(start, self._ceiling))
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._fastest = math.inf
        self._slowed_at = self._resume_at = -math.inf
        self._may_start = STARTED_TOGETHER
        self.in_flight = 0

    @property
    def limit(self) -> int:
        return int(self._limit)

    async def __aenter__(self) -> None:
        if not self._waiting and self._has_room():
            self._let_one_in()
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                await self.__aexit__()
            raise

    async def __aexit__(self, *_: object) -> None:
        self.in_flight -= 1
        if self._waiting:
            # Deferred, so that the caller can first tell what the reply said about the pace.
            asyncio.get_running_loop().call_soon(self._admit)

    def _admit(self) -> None:
        while self._waiting and self._has_room():
            if not (turn := self._waiting.popleft()).cancelled():
                turn.set_result(None)
                self._let_one_in()

    def _has_room(self) -> bool:
        return self._may_start > 0 and self.in_flight < self.limit and monotonic() >= self._resume_at

    def _let_one_in(self) -> None:
        self.in_flight += 1
        self._may_start -= 1
        if not self._may_start:
            asyncio.get_running_loop().call_soon(self._admit_more)

    def _admit_more(self) -> None:
        self._may_start = STARTED_TOGETHER
        self._admit()

    def answered(self, seconds: float) -> None:
        self._fastest = min(self._fastest, seconds)
        if seconds > max(8 * self._fastest, 2.0):
            # The calls are standing in the server's queue, where more of them only wait longer.
            self._limit = max(self._limit - 1, min(self._limit, FEWEST_WHEN_QUEUED))
        else:
            step = 1 if self._slowed_at == -math.inf else 1 / self._limit
            self._limit = min(self._limit + step, self._ceiling)

    def throttled(self, sent_at: float, wait: float) -> None:
        """Everyone waits, and the limit halves once for all the calls that were sent at the old pace."""
        now = monotonic()
        if sent_at > self._slowed_at:
            self._limit, self._slowed_at = max(1.0, self._limit / 2), now
        if now + wait > self._resume_at:
            self._resume_at = now + wait
            asyncio.get_running_loop().call_later(wait + 0.02, self._admit)
