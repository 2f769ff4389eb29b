"""Kills, interrupts and starves `check`, `run`, `calibrate` and `label`, and counts what was lost.

python benchmarks/crashes.py [--kills 200] [--interrupts 96] [--full-disks 48] [--pairs 14] [--seed 0] [--only NAME]

A blow lands at a seeded point: before a change to a file or the start of a process, after a paid call, or after some
time. One that comes too late is drawn again. tests/support/crashes.py says what must hold afterwards.
"""

import argparse
import random
import sys
import tempfile
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.crashes import INTERRUPTS, SCENARIOS, LabelWithKeys, Scenario, Trial
from support.endpoint import FakeEndpoint

PAIR = "two at once"


def draw_point(scenario: Scenario, blow: str, rng: random.Random) -> dict:
    """Each kind of step is as likely as another, so that one that is repeated for every answer hides none."""
    step = rng.choice(sorted(scenario.steps))
    points = [{"step": step, "nth": rng.randint(1, scenario.steps[step])}] * 2
    points.append({"seconds": round(rng.uniform(0, scenario.seconds), 3)})
    if blow == "full disk":
        return rng.choice(points) | {"room": rng.choice([0, 1, 100, 1000, 5000])}
    return rng.choice(points + ([{"call": rng.randint(1, scenario.calls)}] if scenario.calls else []))


def land(scenario: Scenario, blow: str, rng: random.Random) -> Trial:
    while True:
        point = {} if blow == PAIR else draw_point(scenario, blow, rng)
        trial = scenario.twice_at_once() if blow == PAIR else scenario.strike(blow, **point)
        for fault in trial.faults:
            print(f"{type(scenario).__name__}, {blow} at {point}: {fault}", flush=True)
        if trial.struck or trial.faults:
            return trial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in {"kills": 200, "interrupts": 96, "full-disks": 48, "pairs": 14, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    trials: dict[str, list[Trial]] = defaultdict(list)
    for kind in SCENARIOS:
        if options.only not in kind.__name__:
            continue
        blows = ["SIGKILL"] * (options.kills // len(SCENARIOS))
        blows += islice(cycle(INTERRUPTS), options.interrupts // len(SCENARIOS))
        blows += ["full disk"] * (options.full_disks // len(SCENARIOS))
        blows += [] if kind is LabelWithKeys else [PAIR] * (options.pairs // (len(SCENARIOS) - 1))
        with tempfile.TemporaryDirectory() as folder, FakeEndpoint() as endpoint:
            scenario, rng = kind(Path(folder).resolve(), endpoint), random.Random(f"{options.seed} {kind.__name__}")
            for blow in blows:
                trials[blow].append(land(scenario, blow, rng))
        print(f"{kind.__name__}: {len(blows)} trials, {len(scenario.steps)} kinds of step", file=sys.stderr)
    print(f"{'Blow':26} {'Trials':>6} {'With a fault':>13} {'Most calls paid again':>22}")
    for blow, done in trials.items():
        again = "" if blow in (PAIR, "full disk") else max(trial.paid_again for trial in done)
        print(f"{blow:26} {len(done):6} {sum(bool(trial.faults) for trial in done):13} {again:>22}")
    sys.exit(any(trial.faults for done in trials.values() for trial in done))


if __name__ == "__main__":
    main()
