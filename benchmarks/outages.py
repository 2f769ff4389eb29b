"""How the commands end when their endpoint breaks down, at the default settings.

python benchmarks/outages.py [WORD ...]

Each must exit with 1 within a minute of the first failure, print one line of error, and stay under 1 GB. The words
choose among the rows. Most of the time is spent waiting, so the rows overlap.
"""

import re
import resource
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.endpoint import ENDLESS, RESET, FakeEndpoint, Raw, Says, fair, refuses
from support.products import product_gate, start
from support.workspace import Workspace

MOST_SECONDS, MOST_BYTES, AT_ONCE = 60, 2**30, 12
PLAN = re.compile(r"correct: .* judge calls|- ")
"""What `calibrate` says before its first call."""
HANG = Says("late", delay=600)
OUTAGES = {
    "closed port": (None, 0),
    "hang": (HANG, 0),
    "hang midway": (HANG, 0.5),
    "hang on the last calls": (HANG, 0.98),
    "reset": (RESET, 0),
    "reset midway": (RESET, 0.5),
    "503": (refuses(503, "Overloaded."), 0),
    "500 midway": (refuses(500, "Oops."), 0.5),
    "429": (refuses(429, "Slow down."), 0),
    "429, retry after 2 s": (refuses(429, "Slow down.", retry_after="2"), 0),
    "429, retry after 20 s": (refuses(429, "Slow down.", retry_after="20"), 0),
    "endless reply": (Raw(ENDLESS), 0),
    "endless error": (Raw(ENDLESS, 500), 0),
    "endless replies midway": (Raw(ENDLESS), 0.5),
}
"""The reply, and the share of the command's calls that are answered before it starts."""
COMMANDS = {"check": (["check", "--exhaustive"], 180), "calibrate": (["calibrate", "--fresh"], 600)}
COMMANDS |= {"chat product": (["run"], 101)}


def measure(command: str, outage: str, calibration: dict[str, bytes]) -> tuple[bool, str]:
    (arguments, calls), (trouble, share) = COMMANDS[command], OUTAGES[outage]
    began: list[float] = []

    def script(request):
        if request.number < share * calls:
            return fair(request) if request.piece("output") else Says("An answer.")
        began.append(time.monotonic())
        return trouble

    with tempfile.TemporaryDirectory() as folder, FakeEndpoint(script) as endpoint, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        endpoint.url = endpoint.url if trouble else f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        workspace = Workspace(Path(folder))
        if command == "chat product":
            product_gate(workspace, {"base_url": endpoint.url, "model": "fake"}, n=100)
        else:
            workspace.judged(endpoint, [True] * 60, [True] * 60, calibrate=False)
            for name, content in calibration.items():
                workspace.write(name, content)
        started, process, peak = time.monotonic(), start(workspace, *arguments), 0
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, psutil.Process(process.pid).memory_info().rss)
            if peak > MOST_BYTES or time.monotonic() - started > 3 * MOST_SECONDS:
                process.kill()
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        seconds = time.monotonic() - min(began, default=started)
        said = [line for line in process.communicate()[1].splitlines() if not PLAN.match(line)]
    clear = len(said) == 1 and said[0].startswith("Error: The endpoint")
    good = process.returncode == 1 and seconds < MOST_SECONDS and clear
    figures = f"exit {process.returncode:3} {seconds:4.0f} s {peak / 2**20:5.0f} MB"
    return good, f"{command:13}{outage:24}{figures}  {'ok' if good else 'FAULT ' + ' | '.join(said)[:600]}"


def main() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory() as folder, FakeEndpoint() as endpoint:
        Workspace(Path(folder)).judged(endpoint, [True], [True])
        calibration = {file.name: file.read_bytes() for file in Path(folder).glob("*.calibration.json")}
    rows = [(command, outage) for outage in OUTAGES for command in COMMANDS]
    rows = [row for row in rows if all(word in " ".join(row) for word in sys.argv[1:])]
    faults = 0
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for good, line in pool.map(lambda row: measure(*row, calibration), rows):
            faults += not good
            print(line, flush=True)
    print(f"{len(rows) - faults} of {len(rows)} ended as they should")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
