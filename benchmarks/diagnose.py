"""How often `diagnose` names the right cause, and how often a wrong one.

python benchmarks/diagnose.py [--only real|mixed] [--cases 200] [--seed 1000]

Three real changes of NQ301 go through the command, with recorded verdicts. The mixed cases run the real calibration,
checks and diagnosis in this process, with a synthetic model in place of the HTTP call. It exits with 1 on a wrong real
cause, or on 2% of wrong mixed ones.
"""

import argparse
import gc
import json
import random
import re
import shutil
import socket
import sys
import tempfile
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from public_data import data_rows
from replay import nq301_judge
from tabulate import tabulate
from timing import GATEKEEPER, timed, write_rows

import gatekeeper
from gatekeeper.analysis.diagnose.diagnose import DiagnoseRequest, diagnose
from gatekeeper.calibration.calibrate import calibrate
from gatekeeper.calibration.job import CalibrateRequest
from gatekeeper.domain.progress import Silent
from gatekeeper.models.completion import Completion
from gatekeeper.models.endpoint import Endpoint
from gatekeeper.project import open_project

CAUSES = ("product", "judge", "dataset")
REAL = [
    (("instructgpt-zeroshot", "text-davinci-003"), ("instructgpt-zeroshot", "gpt-4"), {"judge"}),
    (("fid-kd", "gpt-4"), ("dpr", "gpt-4"), {"product"}),
    (("instructgpt-zeroshot", "text-davinci-003"), ("dpr", "gpt-4"), {"product", "judge"}),
]


def write_gate(folder, url, model):
    criterion = {"name": "correct", "type": "judge", "rubric": "The answer is right.", "anchors": "correct.jsonl"}
    gate = {"baseline": "baseline.jsonl", "candidate": "candidate.jsonl", "criteria": [criterion]}
    (folder / "gatekeeper.yaml").write_text(json.dumps(gate | {"judge": {"base_url": url, "model": model}}))


def real(folder):
    systems = {}
    for row in data_rows("nq301", "systems"):
        answer = {key: row[key] for key in ("case_id", "input", "reference", "output")}
        systems.setdefault(row["system"], []).append(answer)
    judged = [row for row in data_rows("nq301", "answers") if all(row["judges"].values())]
    keys = ("answer_id", "input", "reference", "output", "label")
    write_rows(folder / "correct.jsonl", ({k: row[k] for k in keys} for row in random.Random(0).sample(judged, 100)))
    write_rows(folder / "baseline.jsonl", systems["fid"])
    rows, wrong = [], 0
    with nq301_judge("text-davinci-003") as davinci, nq301_judge("gpt-4") as gpt4:
        for options in (["--exhaustive"], []):
            for *runs, expected in REAL:
                for system, model in runs:
                    write_gate(folder, (gpt4 if model == "gpt-4" else davinci).url, model)
                    write_rows(folder / "candidate.jsonl", systems[system])
                    timed(folder, GATEKEEPER, "calibrate", codes=(0,))
                    timed(folder, GATEKEEPER, "check", *options)
                report = json.loads(timed(folder, GATEKEEPER, "diagnose", "--format", "json", codes=(0,)).output)
                found, named = report["criteria"][0], set(report["causes"])
                # A check that stopped early may hold too little to prove a cause, but never enough for a wrong one.
                wrong += named != expected if options else not named <= expected | {"noise"}
                cells = [spell(found["change"]), *(spell(found["parts"][cause]) for cause in (*CAUSES, "noise"))]
                used = f"{found['old']['cases']}, {found['new']['cases']}"
                title = " to ".join(f"{system} by {model}" for system, model in runs)
                rows.append([title, used, *cells, ", ".join(report["causes"]), report["judge"]["calls"]])
    print(
        tabulate(rows, ["Change", "Cases", "Whole", "Product", "Judge", "Dataset", "Noise", "Named", "Calls"], "github")
    )
    return wrong


def spell(part):
    figure = f"{part['estimate'] * 100:+.1f}"
    return (
        "0"
        if part["lower"] == part["upper"]
        else f"{figure} ({part['lower'] * 100:+.1f} to {part['upper'] * 100:+.1f})"
    )


@dataclass(frozen=True)
class Model:
    """Passes an answer whose merit, as it misreads it, is above its bar. `flips` of its verdicts are random."""

    name: str
    bar: float
    flips: float


BAR = 0.35
BARS = {"usual": BAR, "twin": BAR, "strict": 0.47, "lenient": 0.29}
FLIPS = (0.0, 0.02)


class World:
    """The model behind the endpoint, whatever name is asked for."""

    def __init__(self, folder, port):
        self.url = f"http://127.0.0.1:{port}/v1"
        self.folder, self.model, self.chance, self.calibrations = folder, None, random.Random(0), {}
        self.gate, self.calibration = folder / "gatekeeper.yaml", folder / "correct.calibration.json"
        merits = [(i + 0.5) / 100 for i in range(100)]
        anchors = (
            {"input": f"Anchor {m}", "output": f"merit {m:.4f}", "label": "pass" if m > BAR else "fail"} for m in merits
        )
        write_rows(folder / "correct.jsonl", anchors)

    async def complete(self, messages, **_):
        prompt, model = messages[-1]["content"], self.model
        merit = re.search(r"merit (-?\d\.\d+)", prompt)[1]
        misread = (zlib.crc32(f"{merit} {model.name}".encode() * 3) % 1001 / 1000 - 0.5) * 0.08
        passes = float(merit) + misread - 0.3 * ("demanding" in prompt) > model.bar
        passes ^= self.chance.random() < model.flips
        return Completion(json.dumps({"reason": "", "verdict": "pass" if passes else "fail"}))

    def use(self, model, name, calibrated):
        self.model = model
        write_gate(self.folder, self.url, name)
        if calibrated and (model, name) not in self.calibrations:
            self.calibration.unlink(missing_ok=True)
            calibrate(open_project(self.gate), CalibrateRequest(), Silent())
            self.calibrations[model, name] = self.calibration.read_bytes()
        if calibrated:
            self.calibration.write_bytes(self.calibrations[model, name])

    def check(self, cases, baseline, candidate, exhaustive):
        for side, merits in (("baseline", baseline), ("candidate", candidate)):
            rows = (case | {"output": f"merit {merits[case['case_id']]:.4f}"} for case in cases)
            write_rows(self.folder / f"{side}.jsonl", rows)
        gatekeeper.check(self.gate, exhaustive=exhaustive)


def mixed_case(world, seed):
    """Gives the true causes with their signs, the changes that have no effect on average, and the finding."""
    draw = world.chance = random.Random(seed)
    shutil.rmtree(world.folder / ".gatekeeper", ignore_errors=True)
    n, flips = draw.choice([100, 300, 600]), draw.choice(FLIPS)

    def case(i, kind):
        return {"case_id": f"{seed}-{i}", "input": f"Question {i}", "reference": "plain", "segments": {"kind": kind}}

    old_cases = [case(i, draw.choice(["easy", "hard"])) for i in range(n)]
    dataset = draw.choice(["same"] * 4 + ["more", "harder", "easier", "references"])
    new_cases = {
        "more": old_cases + [case(n + i, draw.choice(["easy", "hard"])) for i in range(n // 3)],
        "harder": old_cases + [case(n + i, "hard") for i in range(n // 2)],
        "easier": [each for i, each in enumerate(old_cases) if each["segments"]["kind"] == "easy" or i % 3 == 0],
        "references": [each | {"reference": "demanding"} if i % 3 == 0 else each for i, each in enumerate(old_cases)],
    }.get(dataset, old_cases)
    ease = {c["case_id"]: draw.random() * 0.7 + 0.32 * (c["segments"]["kind"] == "easy") for c in old_cases + new_cases}

    def answers(skill):
        return {key: value + skill + draw.uniform(-0.1, 0.1) for key, value in ease.items()}

    product, old = draw.choice(["same", "same", "again", "again", "worse", "worse", "better"]), answers(0)
    skill = {"worse": -draw.uniform(0.05, 0.15), "better": draw.uniform(0.05, 0.15)}.get(product, 0)
    new, baseline = old if product == "same" else answers(skill), answers(0)
    judge = draw.choice(["usual"] * 4 + ["twin", "strict", "strict", "lenient"])
    first, second = (Model(name, BARS[name], flips) for name in ("usual", judge))
    way = draw.choice(["calibrated", "calibrated", "renamed", "silent", "silent, then calibrated"])

    world.use(first, "usual", calibrated=True)
    world.check(old_cases, baseline, old, draw.random() < 0.5)
    world.use(second, "usual" if "silent" in way else judge, calibrated="calibrated" in way)
    world.check(new_cases, old if draw.random() < 0.3 else baseline, new, draw.random() < 0.5)
    today = draw.choice(["same"] * 8 + ["no calls", "third"])
    stand_in = today == "third" and judge != "usual" and "calibrated" not in way
    if today == "third" and not stand_in:
        world.use(Model("third", 0.42, flips), "third", calibrated=draw.random() < 0.5)
    finding = diagnose(DiagnoseRequest(world.gate, calls=today != "no calls"), Silent()).criteria[0]

    signs = {"worse": -1, "better": 1, "strict": -1, "lenient": 1, "harder": -1, "easier": 1, "references": -1}
    changes = dict(zip(CAUSES, (product, judge, dataset), strict=True))
    idle = {cause for cause, change in changes.items() if change in ("again", "twin", "more")}
    return {cause: signs[change] for cause, change in changes.items() if change in signs}, idle, finding


def mixed(folder, seeds):
    # The gate file needs an address. This one is ours, and nothing is sent to it.
    unused = socket.create_server(("127.0.0.1", 0))
    world, tally = World(folder, unused.getsockname()[1]), Counter()
    with unused, patch.object(Endpoint, "complete", world.complete):
        for seed in seeds:
            true, idle, finding = mixed_case(world, seed)
            named = {cause: finding.parts[cause].estimate for cause in finding.causes if cause != "noise"}
            # Another judge, or other cases, did move these two figures when nothing else differs at all.
            alone = idle - {"product"} if len(idle) == 1 and not true else set()
            wrong = [cause for cause, size in named.items() if size * true.get(cause, 0) <= 0 and cause not in alone]
            whole = all(figure.cases == figure.of for figure in (finding.old, finding.new))
            wrong += ["noise"] * (finding.causes == ["noise"] and whole)
            if wrong:
                print(f"Seed {seed}: {finding.answer}, but the true causes are {sorted(true)}.", file=sys.stderr)
            tally.update(wrong=bool(wrong), caused=bool(true), exact=bool(true) and named.keys() == true.keys())
            tally["some"] += bool(named.keys() & true.keys())
            for cause in true:
                tally[cause] += 1
                tally[cause, "named"] += cause in named
                tally[cause, "open"] += cause in finding.suspects and bool(finding.experiments)
    print(f"\nA wrong cause: {tally['wrong']} of {len(seeds)} (seeds {seeds[0]} to {seeds[-1]}).")
    print("Of {caused} with a true cause: all of them named in {exact}, at least one in {some}.".format_map(tally))
    rows = [[cause, tally[cause], tally[cause, "named"], tally[cause, "open"]] for cause in CAUSES]
    print(tabulate(rows, ["True cause", "Cases", "Named", "Left open, with an experiment"], "github"))
    return tally["wrong"] >= 0.02 * len(seeds)


def main():
    gc.set_threshold(200_000, 20, 20)  # As the command does.
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=["real", "mixed"])
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1000, help="of the first case")
    options, failed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        if options.only != "mixed":
            failed = real(Path(one))
        if options.only != "real":
            failed += mixed(Path(other), range(options.seed, options.seed + options.cases))
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
