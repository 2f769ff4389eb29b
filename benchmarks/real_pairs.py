"""The gate on all 132 ordered pairs of NQ301's 12 systems, judged by GPT-4's recorded verdicts.

python benchmarks/real_pairs.py DATA REPLAY_JUDGE

DATA holds nq301/. REPLAY_JUDGE is a script that serves the recorded verdicts on loopback and prints its URL.
Each verdict is set beside the one that the same rule gives on people's labels.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import permutations
from pathlib import Path

from tabulate import tabulate
from timing import GATEKEEPER, read_rows, timed, write_rows

VERDICTS = ["pass", "review", "block"]
RUBRIC = "A reference gives this answer, in any wording."


def check(folder, old, new, known, *options):
    """On the cases where `known` holds for both systems."""
    ids = [case_id for case_id in old if known(old[case_id]) and known(new[case_id])]
    write_rows(folder / "cases.jsonl", ({key: old[i][key] for key in ("case_id", "input", "reference")} for i in ids))
    for side, rows in (("baseline", old), ("candidate", new)):
        answers = (
            {"case_id": i, "output": rows[i]["output"], "scores": {"people": int(rows[i]["label"] == "pass")}}
            for i in ids
        )
        write_rows(folder / f"{side}.jsonl", answers)
    shutil.rmtree(folder / ".gatekeeper", ignore_errors=True)
    return json.loads(timed(folder, GATEKEEPER, "check", "--format", "json", *options).output)


def main(data, replay_judge):
    systems = {}
    for row in read_rows(data / "nq301" / "systems.jsonl"):
        systems.setdefault(row["system"], {})[row["case_id"]] = row
    judged = [row for row in read_rows(data / "nq301" / "answers.jsonl") if all(row["judges"].values())]
    keys = ("answer_id", "input", "reference", "output", "label")
    serve = [sys.executable, replay_judge, "--judge", "gpt-4", "--port", "0"]
    with tempfile.TemporaryDirectory() as scratch, subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            folder, url = Path(scratch), server.stdout.readline().strip()
            write_rows(
                folder / "anchors.jsonl", ({k: row[k] for k in keys} for row in random.Random(0).sample(judged, 100))
            )
            gate = {"version": 1, "cases": "cases.jsonl", "baseline": "baseline.jsonl", "candidate": "candidate.jsonl"}
            criterion = {"name": "correct", "type": "judge", "rubric": RUBRIC, "anchors": "anchors.jsonl"}
            judge = {"criteria": [criterion], "judge": {"base_url": url, "model": "gpt-4"}}
            (folder / "gatekeeper.yaml").write_text(json.dumps(gate | judge))
            (folder / "people.yaml").write_text(json.dumps(gate | {"criteria": [{"name": "people", "type": "score"}]}))
            timed(folder, GATEKEEPER, "calibrate", codes=(0,))
            table, differing, calls, every = Counter(), [], 0, 0
            for old, new in permutations(systems.values(), 2):
                people = check(folder, old, new, lambda row: row["label"], "-c", "people.yaml")
                early, full = (
                    check(folder, old, new, lambda row: row["judges"]["gpt-4"], *more)
                    for more in ([], ["--exhaustive"])
                )
                table[people["verdict"], early["verdict"]] += 1
                if early["verdict"] != full["verdict"]:
                    differing.append(f"{early['verdict']} for {full['verdict']}, where people give {people['verdict']}")
                calls, every = calls + early["judge"]["calls"], every + 2 * early["n"]
        finally:
            server.kill()
    rows = [[f"People: {people}", *(table[people, verdict] for verdict in VERDICTS)] for people in VERDICTS]
    print(tabulate(rows, ["", *(f"GPT-4: {verdict}" for verdict in VERDICTS)], "github"))
    pairs = table.total()
    print(f"\n{len(differing)} of {pairs} verdicts differ from --exhaustive.", *differing, sep="\n  ")
    print(f"A check took {calls / pairs:.0f} calls on average, anchors included; it has {every / pairs:.0f} answers.")
    return 1 if table["block", "pass"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]) if len(sys.argv) == 3 else __doc__)
