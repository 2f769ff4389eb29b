"""Runs a Python contract's function, under the user's own interpreter, so it uses the standard library alone.

Each request and each reply is a line of JSON. The first reply lists the function's parameters.
"""

from __future__ import annotations

import importlib
import inspect
import json
import os
import signal
import sys
from typing import Any


def verdict(function: Any, arguments: dict[str, Any]) -> str | None:
    """Only True passes, so a function that forgets to return cannot."""
    result = function(**arguments)
    if inspect.iscoroutine(result):
        import asyncio

        result = asyncio.run(result)
    # numpy has a bool of its own.
    if type(result).__name__ in ("bool", "bool_"):
        return None if result else "returned False"
    if isinstance(result, str) and result.strip():
        return f"says: {result[:2000]}"
    shown = repr(result) if result is None or isinstance(result, (int, float, str)) else f"a {type(result).__name__}"
    return f"returned {shown}, and should return True, False or a reason"


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error)[:2000]}".removesuffix(": ")


def main(name: str, seconds: str) -> None:
    # What the function prints or reads goes nowhere near the replies, the report or the log.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    sys.path[:1] = [os.path.realpath(folder) for folder in (".", "src")]
    # Bytecode in the tree need not be that of the source, and the source is what reviewers see.
    sys.dont_write_bytecode, sys.pycache_prefix = True, os.devnull
    module, _, attribute = name.partition(":")
    # The alarm's default action ends the process wherever it is stuck, even when Gatekeeper is gone.
    signal.setitimer(signal.ITIMER_REAL, max(float(seconds), 120))
    try:
        function = getattr(importlib.import_module(module), attribute)
        parameters = inspect.signature(function).parameters.values()
    except BaseException as error:
        print(json.dumps({"error": described(error)}), file=replies)
        return
    required = {"**" if each.kind is each.VAR_KEYWORD else each.name: each.default is each.empty for each in parameters}
    reply: dict[str, Any] = {"parameters": required}
    while True:
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(json.dumps(reply), file=replies)
        if not (request := requests.readline()):
            return
        signal.setitimer(signal.ITIMER_REAL, float(seconds))
        try:
            reply = {"reason": verdict(function, json.loads(request))}
        except BaseException as error:
            reply = {"reason": f"raised {described(error)}"}


if __name__ == "__main__":
    main(*sys.argv[1:])
