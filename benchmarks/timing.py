"""Timing a command, and a loopback judge to time it against."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

GATEKEEPER = str(Path(sys.executable).with_name("gatekeeper"))
GOOD, BAD = " (+)", " (-)"
"""An answer ends in the mark of the verdict that it should get, so that one judge serves any tool's prompt."""

# A child's peak memory starts at its parent's, so a small process stands between.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as figures:
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(os.waitstatus_to_exitcode(status), seconds, usage.ru_maxrss, cpu, file=figures)
"""


@dataclass
class Timed:
    seconds: float
    megabytes: float
    code: int
    output: str
    cpu_seconds: float = 0.0


def timed(folder, *command, codes=(0, 10, 11, 12), env=None):
    with tempfile.NamedTemporaryFile("r") as figures:
        launch = [sys.executable, "-S", "-c", _LAUNCHER, figures.name, *map(str, command)]
        done = subprocess.run(launch, cwd=folder, env=os.environ | (env or {}), capture_output=True, text=True)
        code, seconds, peak, cpu = figures.read().split()
    if int(code) not in codes:
        sys.exit(f"{' '.join(map(str, command))} exited with {code}:\n{done.stderr}")
    megabytes = int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Timed(float(seconds), megabytes, int(code), done.stdout, float(cpu))


def read_rows(file):
    with Path(file).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_rows(file, rows):
    with Path(file).open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(row) + "\n" for row in rows)


class MarkJudge:
    """`latency` can be changed while it runs. `calls` counts the requests that reached it."""

    def __init__(self):
        context = get_context("spawn")
        self.latency, self.calls, self._ports = context.RawValue("d"), context.RawValue("q"), context.SimpleQueue()
        self.process = context.Process(target=_serve, args=(self.latency, self.calls, self._ports), daemon=True)
        self.process.start()
        self.url = f"http://127.0.0.1:{self._ports.get()}/v1"


@contextmanager
def mark_judge():
    judge = MarkJudge()
    try:
        yield judge
    finally:
        judge.process.kill()


def _serve(latency, calls, ports):
    from aiohttp import web

    def completion(passed):
        content = json.dumps({"reason": "As marked.", "verdict": "pass" if passed else "fail", "pass": passed})
        choice = {"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
        return json.dumps({"choices": [choice], "usage": {"prompt_tokens": 200, "completion_tokens": 20}}).encode()

    replies = {passed: completion(passed) for passed in (False, True)}

    async def handle(request):
        calls.value += 1
        passed = GOOD.encode() in await request.read()
        await asyncio.sleep(latency.value)
        return web.Response(body=replies[passed], content_type="application/json")

    async def serve():
        runner = web.ServerRunner(web.Server(handle, access_log=None, handler_cancellation=True))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        ports.put(runner.addresses[0][1])
        await asyncio.Event().wait()

    asyncio.run(serve())
