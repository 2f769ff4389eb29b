"""A user's function in a process of its own, where it cannot end the check or write into the report.

Versions of the code never mix there, and a timeout really stops a call.
"""

import json
import os
import select
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import Any

from pydantic_core import to_json

from gatekeeper.limits import ANSWER_CHARACTERS
from gatekeeper.text.strict_json import parse
from gatekeeper.user_code import worker_script
from gatekeeper.user_code.processes import GRACE_SECONDS, StderrTail, process_groups, signal_groups

Reply = dict[str, Any]
"""See `worker_script.Call.reply`."""

# JSON spells a character outside the basic plane in twelve bytes.
REPLY_BYTES = 12 * ANSWER_CHARACTERS + 4096
POLL_SECONDS = 0.02
"""How soon a timeout is seen, or an exit while something that the worker started holds its pipes."""
_MARK = worker_script.MARK.encode()


class NoReply(Exception):
    """The worker has been stopped, and cannot be used again."""


class TimedOut(NoReply):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Exited(NoReply):
    def __init__(self, status: int, with_stderr: str) -> None:
        self.status, self.with_stderr = status, with_stderr


class TooLong(NoReply):
    pass


@dataclass(frozen=True)
class WorkerSettings:
    function: str
    """module:function"""
    is_product: bool
    timeout: float
    python: str
    folder: Path
    root: Path
    """The top of the repository that holds `folder`."""
    env: dict[str, str] = field(repr=False)
    reports_files: bool = False
    """Whether replies have `files`: the paths in the repository that were newly used, each with how."""

    @property
    def command(self) -> list[str]:
        arguments = {
            "name": self.function,
            "root": str(self.root),
            "timeout": self.timeout,
            "is_product": self.is_product,
            "reports_files": self.reports_files,
        }
        return [self.python, worker_script.__file__, json.dumps(arguments)]

    @property
    def import_timeout(self) -> float:
        return max(self.timeout, worker_script.IMPORT_SECONDS)


def request_line(number: int, arguments: Any) -> bytes:
    """The reply has the same `number`."""
    return to_json([number, arguments]) + b"\n"


def take_replies(printed: bytearray) -> list[Reply]:
    """Removes the whole lines, and gives the replies among them."""
    end = printed.rfind(b"\n") + 1
    lines = bytes(printed[:end]).split(b"\n")
    del printed[:end]
    # A wrapper around Python, or its start-up files, may have printed before the worker took the pipe.
    return [parse(line.removeprefix(_MARK), nan=True) for line in lines if line.startswith(_MARK)]


def why_ended(status: int | None, stderr: StderrTail, seconds: float) -> NoReply:
    if status is None or status == -signal.SIGALRM:
        return TimedOut(seconds)
    return Exited(status, stderr.describe_exit(status))


class Worker:
    """For a contract or a metric, one call at a time. Its methods block. `stop` must be called in the end."""

    _process: "_Process"

    def __init__(self, settings: WorkerSettings) -> None:
        self._settings = settings
        self._is_running = self._is_idle = False

    def start(self) -> Reply:
        """Imports the function. The reply has an `error`, or the function's `parameters`."""
        settings = self._settings
        self._process = _Process(settings.command, settings.folder, settings.env)
        self._is_running = True
        return self._reply(settings.import_timeout)

    def call(self, arguments: Any) -> Reply:
        self._is_idle = False
        self._process.send(request_line(1, arguments))
        return self._reply(self._settings.timeout)

    def stop(self) -> None:
        if not self._is_running:
            return
        self._is_running = False
        try:
            if self._is_idle:
                # An orderly exit lets the function flush its traces and remove its temporary files.
                self._process.send(b"\n")
                self._process.wait_until(self._process.has_exited, 2 * GRACE_SECONDS)
        finally:
            self._process.kill()

    def _reply(self, seconds: float) -> Reply:
        process, deadline = self._process, monotonic() + seconds
        process.transfer()
        while not (replies := take_replies(process.stdout)):
            if process.has_exited():
                process.wait_until(process.pipes_are_closed, GRACE_SECONDS)
                replies = take_replies(process.stdout)
                break
            if len(process.stdout) > REPLY_BYTES or monotonic() > deadline:
                break
            process.transfer()
        if not replies:
            is_too_long = len(process.stdout) > REPLY_BYTES
            cause = TooLong() if is_too_long else why_ended(process.popen.returncode, process.stderr, seconds)
            self.stop()
            raise cause
        self._is_idle = True
        return replies[0]


class _Process:
    """A process whose pipes never block us."""

    def __init__(self, command: list[str], folder: Path, env: dict[str, str]) -> None:
        pipe = subprocess.PIPE
        self.popen = subprocess.Popen(
            command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, env=env, start_new_session=True
        )
        assert self.popen.stdin and self.popen.stdout and self.popen.stderr
        self._pipes = (self.popen.stdin, self.popen.stdout, self.popen.stderr)
        self.stdout, self.stderr = bytearray(), StderrTail()
        self._stdin, self._unsent = self.popen.stdin.fileno(), bytearray()
        os.set_blocking(self._stdin, False)
        self._readers: dict[int, Callable[[bytes], None]] = {
            self.popen.stdout.fileno(): self.stdout.extend,
            self.popen.stderr.fileno(): self.stderr.add,
        }
        self._poll = select.poll()
        for descriptor in self._readers:
            self._poll.register(descriptor, select.POLLIN)

    def has_exited(self) -> bool:
        return self.popen.poll() is not None

    def pipes_are_closed(self) -> bool:
        return not self._readers

    def send(self, data: bytes) -> None:
        """What does not fit in the pipe goes with a later `transfer`."""
        self._unsent += data
        self._write()
        if self._unsent:
            self._poll.register(self._stdin, select.POLLOUT)

    def wait_until(self, happened: Callable[[], bool], seconds: float) -> None:
        deadline = monotonic() + seconds
        while not happened() and monotonic() < deadline:
            self.transfer()

    def kill(self) -> None:
        groups = {self.popen.pid}
        try:
            if not self.has_exited():
                groups = process_groups(self.popen.pid)
                signal_groups(groups, signal.SIGTERM)
                self.wait_until(lambda: self.has_exited() and self.pipes_are_closed(), GRACE_SECONDS)
        finally:
            signal_groups(groups, signal.SIGKILL)
            for pipe in self._pipes:
                pipe.close()
            with suppress(subprocess.TimeoutExpired):
                self.popen.wait(GRACE_SECONDS)

    def transfer(self) -> None:
        """Writes and reads what can be, after waiting for `POLL_SECONDS` at most."""
        if not self._readers:
            with suppress(subprocess.TimeoutExpired):
                self.popen.wait(POLL_SECONDS)
            return
        for descriptor, _ in self._poll.poll(POLL_SECONDS * 1000):
            if descriptor == self._stdin:
                self._write()
                if not self._unsent:
                    self._poll.unregister(descriptor)
            else:
                self._read(descriptor)

    def _read(self, descriptor: int) -> None:
        if data := os.read(descriptor, 2**16):
            self._readers[descriptor](data)
        elif self._readers.pop(descriptor, None):
            self._poll.unregister(descriptor)

    def _write(self) -> None:
        try:
            del self._unsent[: os.write(self._stdin, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent.clear()
