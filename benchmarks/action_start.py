"""What the action adds to a job before the check begins, from a cold start. The goal is under 15 seconds.

python benchmarks/action_start.py [RUNS]

Each run has an empty runner folder and no download cache. It times action.yml's first two steps, and then the imports
of the third. GitHub's own work, downloading the action and restoring its cache, cannot be timed here.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
STEPS = {"install": ["install.sh"], "plan": ["run.sh", "--plan"], "start": ["run.sh", "--help"]}
GOAL = 15


def cold_start() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as temp:
        event, outputs = Path(temp, "event.json"), Path(temp, "outputs")
        event.write_text("{}")
        Path(temp, "gatekeeper.yaml").write_text("candidate: answers.jsonl\ncriteria: [{name: exact, type: match}]\n")
        unused = ("EVENT_NAME", "SHA", "SERVER_URL", "API_URL", "REPOSITORY", "RUN_ID")
        env = os.environ | {f"GITHUB_{name}": "unused" for name in unused} | {"PIP_NO_CACHE_DIR": "1"}
        env |= {"GITHUB_ACTION_PATH": str(ROOT), "GITHUB_EVENT_PATH": str(event), "GITHUB_OUTPUT": str(outputs)}
        seconds = {}
        for name, (script, *args) in STEPS.items():
            started = time.perf_counter()
            command = ["bash", str(ROOT / "action" / script), *args]
            subprocess.run(command, cwd=temp, env=env | {"RUNNER_TEMP": temp}, check=True, stdout=subprocess.DEVNULL)
            seconds[name] = time.perf_counter() - started
        if "cache-key" not in outputs.read_text():
            sys.exit("The plan step did not read the gate.")
        return seconds | {"in all": sum(seconds.values())}


def main() -> None:
    runs = [cold_start() for _ in range(int(sys.argv[1]) if sys.argv[1:] else 3)]
    for name in runs[0]:
        times = [run[name] for run in runs]
        print(f"{name:8} {statistics.median(times):5.1f} s (median of {len(runs)}, at most {max(times):.1f})")
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"CPU time {(used.ru_utime + used.ru_stime) / len(runs):5.1f} s a run")
    if statistics.median(run["in all"] for run in runs) >= GOAL:
        sys.exit(f"That misses the goal of {GOAL} s.")


if __name__ == "__main__":
    main()
