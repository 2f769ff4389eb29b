"""Strikes the command from inside, so that a blow lands on the same step however busy the machine is.

Python imports this from PYTHONPATH. TRIPWIRE holds a JSON object: `blow`, with `seconds` or with `step` and `nth`; or
`log`, a file that gets the name of every step. Steps are the changes to files and the starts of processes.
"""

import json
import os
import re
import resource
import signal
import sys
import threading

STEPS = {"open", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "sqlite3.connect", "subprocess.Popen"}


def strike():
    os.mkdir(plan["struck"])  # noqa: PTH102
    if plan["blow"] == "full disk":
        resource.setrlimit(resource.RLIMIT_FSIZE, (plan["room"], resource.RLIM_INFINITY))
    else:
        os.kill(os.getpid(), getattr(signal, plan["blow"].split()[0]))


def watch(event, arguments):
    global started
    # The command has started once it has put in its own handlers.
    if not started and event == "import" and signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        started = True
        if "seconds" in plan:
            timer = threading.Timer(plan["seconds"], strike)
            timer.daemon = True
            timer.start()
    if not started or event not in STEPS or (event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        return
    name = str(arguments[0]).rpartition("/")[2]
    if ".pyc" in name or name == "__pycache__":
        return
    step = event + " " + re.sub(r"^\w{8}$|(?<=^tmp)\w+|(?<=base-)\w+|\w*\d[\w-]*|[a-f]{6,}", "#", name)
    if "log" in plan:
        os.write(log, f"{step}\n".encode())
    elif step == plan.get("step"):
        plan["nth"] -= 1
        if plan["nth"] == 0:
            strike()


if plan := json.loads(os.environ.pop("TRIPWIRE", "{}")):
    started = False
    log = os.open(plan.get("log", os.devnull), os.O_WRONLY | os.O_CREAT)
    # A shell starts a background job with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.SIG_IGN if "background" in plan.get("blow", "") else signal.default_int_handler)
    sys.addaudithook(watch)
