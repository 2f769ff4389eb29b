"""What asking again does to the verdicts on a product that samples.

python benchmarks/rounds.py engine [RUNS] [CASES CRITERIA ERROR [MAX_REPEATS]]
python benchmarks/rounds.py command [EQUAL_BUILDS [DROPS]]

The product is right 80% of the time, two runs of it differ on an eighth of the cases, and each change swaps the luck
of a tenth of them. A drop is of 10 points, in the first criterion alone.

`engine` calls `gatekeeper.check` in this process. No judge is called: a metric errs as one would, and the margin
shrinks by that judge's factor. `command` runs the real command on a product in its own process, with a loopback
judge that is calibrated afresh for every ten runs. Its answers are not seeded.
"""

import json
import os
import random
import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

import gatekeeper
from gatekeeper.stats.rates import wilson

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import support.workspace
from support.endpoint import FakeEndpoint, rules
from support.workspace import Workspace

REALISTIC = (150, 4, 0.08)
"""Cases, criteria, and the share of wrong verdicts."""
CHANCES, WEIGHTS = (0, 0.5, 1), (0.075, 0.25, 0.675)
RESHUFFLED, DROP = 0.1, 0.1
ANCHORS, RUNS_A_CALIBRATION = 100, 10
PRODUCT = """
import json, random

BUILDS = json.load(open("builds.json"))

def answer(chances):
    return f"Answer {random.getrandbits(48):015} with parts " + "".join(str(int(random.random() < p)) for p in chances)

def before(text):
    return answer(BUILDS[0][int(text)])

def after(text):
    return answer(BUILDS[1][int(text)])
"""


def builds(cases, criteria, drop, seed):
    """Before and after the change: by case and criterion, the chance of a right answer."""
    draws = random.Random(seed)
    before = [draws.choices(CHANCES, WEIGHTS, k=criteria) for _ in range(cases)]
    after = [draws.choices(CHANCES, WEIGHTS, k=criteria) if draws.random() < RESHUFFLED else [*each] for each in before]
    for chances in after:
        chances[0] *= draws.random() >= drop / 0.8
    return before, after


def judged(side, case, repeat, chances, error):
    """By criterion, whether the judge passes this answer."""
    luck = random.Random(f"{side} {case} {repeat}")
    return [(luck.random() < chance) != (luck.random() < error) for chance in chances[int(case)]]


def through_the_engine(runs, cases=REALISTIC[0], criteria=REALISTIC[1], error=REALISTIC[2], max_repeats=8):
    """Gives each check's kind of build, verdict, repeats and judge's calls."""

    def product(side, chances):
        asked = Counter()

        async def answer(text):
            asked[text] += 1
            scores = judged(side, text, asked[text], chances, error)
            return "".join(str(int(score)) for score in scores) + f" {side} {asked[text]}"

        return answer

    def criterion(index):
        return {"name": f"c{index}", "type": "python", "function": lambda output: output[index] == "1"}

    factor = 1 - 2 * error
    for seed in range(runs):
        for kind, drop in (("equal", 0), ("drop", DROP)):
            before, after = builds(cases, criteria, drop, f"{seed} {kind}")
            record = gatekeeper.check(
                cases=[{"case_id": i, "input": str(i)} for i in range(cases)],
                baseline=product(f"{seed} {kind} old", before),
                candidate=product(f"{seed} {kind} new", after),
                criteria=[criterion(index) for index in range(criteria)],
                policy={"version": 1, "tiers": {"standard": {"margin": 0.1 * factor, "tolerance": 0.05 * factor}}},
                max_repeats=max_repeats,
            ).record
            shutil.rmtree(record.record)
            yield kind, record.verdict, record.rounds[-1].repeats, 0


def erring_judge(request):
    """It is wrong on a share of the answers, and always on the same ones."""
    part = int(re.search(r"Part (\d) is right", str(request.body["messages"]))[1])
    number, parts = re.search(r"(\d{15}) with parts (\d+)", request.piece("output"), re.IGNORECASE).groups()
    errs = random.Random(int(number) * 10 + part).random() < REALISTIC[2]
    return rules("pass" if (parts[part] == "1") != errs else "fail")


def calibrate(workspace, criteria):
    for file in workspace.path.glob("anchors*"):
        file.unlink()
    for part in range(criteria):
        outputs = (f"Answer {random.getrandbits(48):015} with parts {str(i % 2) * criteria}" for i in range(ANCHORS))
        rows = [{"input": str(i), "output": text, "label": ("fail", "pass")[i % 2]} for i, text in enumerate(outputs)]
        workspace.write(f"anchors{part}.jsonl", rows)
    done = workspace.run("calibrate")
    assert done.code == 0, done.out + done.err


def through_the_command(equal_builds, drops=None):
    (cases, criteria, _), workspace = REALISTIC, Workspace(Path.cwd())
    support.workspace.TIMEOUT = None  # A check makes thousands of calls, which is slow on a busy machine.
    workspace.write("app.py", PRODUCT)
    workspace.write("cases.jsonl", [{"case_id": i, "input": str(i)} for i in range(cases)])
    with FakeEndpoint(erring_judge) as endpoint:
        workspace.gate(
            cases="cases.jsonl",
            baseline={"python": "app:before", "interpreter": sys.executable, "concurrency": 1},
            candidate={"python": "app:after", "interpreter": sys.executable, "concurrency": 1},
            judge={"base_url": endpoint.url, "model": "erring"},
            criteria=[
                {"name": f"c{i}", "type": "judge", "rubric": f"Part {i} is right.", "anchors": f"anchors{i}.jsonl"}
                for i in range(criteria)
            ],
        )
        drops = equal_builds if drops is None else drops
        for seed in range(max(equal_builds, drops)):
            kinds = [("equal", 0, 1)] if seed < equal_builds else []
            kinds += [("drop", DROP, 1)] if seed < drops else []
            if seed % RUNS_A_CALIBRATION == 0:
                calibrate(workspace, criteria)
                if seed < equal_builds:
                    kinds.append(("equal, with `repeats: 8`", 0, 8))
                    forecast = workspace.check("--dry-run").json
                    print("--dry-run", forecast["unchanged_passes"], forecast["likely_calls"], file=sys.stderr)
            for kind, drop, repeats in kinds:
                workspace.write("builds.json", json.dumps(builds(cases, criteria, drop, f"{seed} {kind}")))
                workspace.gate(repeats=repeats)
                endpoint.requests.clear()
                record = workspace.check().json
                yield kind, record["verdict"], record["rounds"][-1]["candidate"], endpoint.calls
            workspace.gate(repeats=1)


def rate(verdicts, wanted):
    lower, upper = wilson(verdicts.count(wanted), len(verdicts), 0.025)
    return f"{verdicts.count(wanted) / len(verdicts):.1%} ({lower * 100:.1f} to {upper * 100:.1f})"


def main(way, *numbers):
    by_kind = defaultdict(list)
    for kind, *check in {"engine": through_the_engine, "command": through_the_command}[way](*numbers or [100]):
        print(kind, *check, file=sys.stderr)
        by_kind[kind].append(check)
    rows = []
    for kind, checks in by_kind.items():
        verdicts, repeats, calls = zip(*checks, strict=True)
        rates = rate(verdicts, "pass"), rate(verdicts, "block")
        rows.append([kind, len(checks), *rates, f"{fmean(repeats):.1f}", f"{fmean(calls):,.0f}"])
    print(tabulate(rows, ["Build", "Checks", "Passes", "Is blocked", "Repeats", "Judge's calls"], "github"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(sys.argv[1], *map(json.loads, sys.argv[2:]))
