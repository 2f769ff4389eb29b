"""Runs the real command in a process of its own, forked from one that has done the imports already.

Importing takes most of a short command's time. A child gets its own folder, environment and streams, calls
`gatekeeper.cli.main` and ends. It cannot show a fault in starting up, in the order of imports or in Python's own
shutdown, so a test of those uses `Workspace.run(..., fresh=True)`.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import select
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

LIBRARIES = ["babel", "numpy", "numpy.random", "psutil", "regex", "rich.console", "rich.progress"]
LIBRARIES += ["aiohttp", "anyio._backends._asyncio", "concurrent.futures.thread", "rapidfuzz.distance"]
LIBRARIES += ["_strptime", "dotenv.parser", "encodings.idna", "encodings.utf_8_sig", "zstandard"]
"""Those that the product, or the openai package, imports on first use. One that is absent costs only time."""
NOT_PRELOADED = {"__main__", "startup", "sitecustomize", "local"}
"""Parts of a module's name. These modules run something or read the environment when they are imported."""
READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")
"""How the names begin of the variables that Python reads before it runs anything."""
MESSAGE_BYTES = 2**20


def start_variables(env):
    return {name: value for name, value in env.items() if name.startswith(READ_AT_START)}


def write_script(file, line):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{line}\n")
    file.chmod(0o755)


class ForkServer:
    """Runs one command at a time."""

    def __init__(self, env):
        self.start_variables, self._lock = start_variables(env), threading.Lock()
        ours, theirs = socket.socketpair()
        with theirs:
            # -P keeps this folder's modules from standing in for a user's.
            self._process = subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs, env=env)
        self._socket, self._replies = ours, ours.makefile()
        self._programs = tempfile.TemporaryDirectory()
        client = [sys.executable, "-I", "-S", str(Path(__file__).with_name("fork_client.py"))]
        write_script(Path(self._programs.name, "gatekeeper"), f'exec {shlex.join(client)} "$@"')
        atexit.register(self._close)

    def run(self, argv, cwd, env, stdin, timeout):
        """The exit code, and the bytes of standard output and of standard error."""
        (out, child_out), (err, child_err) = os.pipe(), os.pipe()
        with self._lock, tempfile.TemporaryFile() as given:
            given.write(stdin)
            given.seek(0)
            request = json.dumps({"argv": argv, "cwd": str(cwd), "env": env}) + "\n"
            socket.send_fds(self._socket, [request.encode()], [given.fileno(), child_out, child_err])
            os.close(child_out)
            os.close(child_err)
            pid = int(self._replies.readline())
            try:
                written = _read_to_the_end([out, err], timeout)
            except BaseException:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                raise
            finally:
                os.close(out)
                os.close(err)
                code = int(self._replies.readline())
        return code, *written

    def bash(self, arguments, env, **options):
        """As `subprocess.run`. The shell's `gatekeeper` is forked from here, and gets no signal that the shell does."""
        channel = self._socket.fileno()
        env = env | {"FORK_SERVER": str(channel), "PATH": f"{self._programs.name}{os.pathsep}{env['PATH']}"}
        with self._lock:
            return subprocess.run(["bash", *arguments], env=env, pass_fds=[channel], **options)

    def _close(self):
        self._programs.cleanup()
        self._replies.close()
        self._socket.close()
        self._process.wait()


def _read_to_the_end(pipes, timeout):
    written, still_open, deadline = {pipe: bytearray() for pipe in pipes}, set(pipes), time.monotonic() + timeout
    while still_open:
        ready = select.select(still_open, [], [], max(0, deadline - time.monotonic()))[0]
        if not ready:
            raise TimeoutError(f"the command did not end in {timeout} seconds")
        for pipe in ready:
            chunk = os.read(pipe, 2**16)
            written[pipe] += chunk
            if not chunk:
                still_open.remove(pipe)
    return [bytes(written[pipe]) for pipe in pipes]


def _preload(package):
    for found in pkgutil.iter_modules(package.__path__):
        if found.name not in NOT_PRELOADED:
            # A module that cannot be imported fails again in the command that needs it, and so in its test.
            with suppress(Exception):
                module = importlib.import_module(f"{package.__name__}.{found.name}")
                if found.ispkg:
                    _preload(module)


def _build_validators(model):
    """The product puts this off until a model is first used."""
    for subclass in model.__subclasses__():
        if subclass.__module__.startswith("gatekeeper."):
            subclass.model_rebuild(raise_errors=False)
        _build_validators(subclass)


def _read_ahead():
    """What the product works out on first use, and then keeps, whatever the folder and the environment."""
    from gatekeeper.calibration.calibrated import Calibration
    from gatekeeper.config.policy_file import builtin_tiers
    from gatekeeper.domain.past_check import PastCheck
    from gatekeeper.domain.record import Record
    from gatekeeper.domain.rows import Provenance
    from gatekeeper.labelling.labels import Batch
    from gatekeeper.store.answers import CachedAnswer
    from gatekeeper.store.runs import ROWS, Scores
    from gatekeeper.text.adapters import adapter

    builtin_tiers()
    for kind in (Record, Scores, *ROWS.values(), CachedAnswer, Calibration, PastCheck, Provenance, Batch):
        adapter(kind)


def _receive(channel):
    line, streams, _, _ = socket.recv_fds(channel, MESSAGE_BYTES, 3)
    if not line:
        sys.exit()
    while not line.endswith(b"\n"):
        line += channel.recv(MESSAGE_BYTES)
    return json.loads(line), streams


def _serve():
    """Returns only in a child, with its request and its three streams."""
    with socket.socket(fileno=os.dup(0)) as channel:
        while True:
            request, streams = _receive(channel)
            pid = os.fork()
            if pid == 0:
                return request, streams
            for stream in streams:
                os.close(stream)
            channel.sendall(b"%d\n" % pid)
            channel.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _become(request, streams):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    sys.argv = request["argv"]
    tempfile.tempdir = None


def _exit(code):
    """What Python does at its end, but for taking every module apart, which costs more than many a command."""
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


if __name__ == "__main__":
    gc.disable()
    from pydantic import BaseModel

    import gatekeeper
    from gatekeeper.cli import main

    for library in LIBRARIES:
        with suppress(ImportError):
            importlib.import_module(library)
    _preload(gatekeeper)
    _build_validators(BaseModel)
    _read_ahead()
    gc.freeze()
    gc.enable()
    _become(*_serve())
    try:
        main()
    except SystemExit as ending:
        if not isinstance(ending.code, int):
            raise
        _exit(ending.code)
