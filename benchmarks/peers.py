"""Wall time, judge calls and memory beside evalproof and statgate, in one run.

python benchmarks/peers.py [--runs N] [--quick]

The peers are installed from PyPI into a scratch environment. Both tools grade the same stored answers of NQ301 and
EVOUNA against the same loopback judge, which takes 0.2 s a call. In one row they also ask a live product, as
products.py does. Every run starts with a cold cache.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from judge_server import BAD, GOOD, mark_judge
from products import KINDS, PRODUCT_SECONDS, live_check, live_gate
from public_data import data_rows
from tabulate import tabulate
from timing import GATEKEEPER, Timed, timed, write_rows

PEERS = ["evalproof==0.2.1", "statgate==0.1.1"]
LATENCY, TUNED_CONCURRENCY, RUBRIC = 0.2, 32, "A reference gives this answer, in any wording."
JUDGED = [
    ("nq301", "fid-kd", "dpr"),
    ("nq301", "fid", "ance-fid"),
    ("nq301", "gar-fid", "r2-d2"),
    ("evouna", "chatgpt-4", "gpt-3.5"),
    ("evouna", "chatgpt-4", "bing-chat"),
    ("evouna", "fid", "chatgpt-3.5"),
]
STORED_SYSTEM = """
import json
ANSWERS = json.load(open("answers.json"))
def baseline(question): return ANSWERS["baseline"][question]
def candidate(question): return ANSWERS["candidate"][question]
"""
LIVE_CASES = 300
LIVE_SYSTEM = f"""
import time
from app import text
def answer(question, version):
    time.sleep({PRODUCT_SECONDS})
    return text(question, version)
def baseline(question): return answer(question, "Old")
def candidate(question): return answer(question, "New")
"""


def install_peers(folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", *PEERS], check=True)


def verdict_of(row):
    """GPT-4's recorded verdict where there is one, and otherwise people's label."""
    return row["judges"]["gpt-4"] if "judges" in row else row["label"]


def marked(row):
    return row["output"] + (GOOD if verdict_of(row) == "pass" else BAD)


def write_suites(folder, cases, outputs, ours, theirs):
    """`outputs` has each side's answers in the order of `cases`."""
    folder.mkdir()
    write_rows(folder / "cases.jsonl", cases)
    for side, answers in outputs.items():
        write_rows(
            folder / f"{side}.jsonl", ({"case_id": c["id"], "output": a} for c, a in zip(cases, answers, strict=True))
        )
    by_input = {side: dict(zip((c["input"] for c in cases), answers, strict=True)) for side, answers in outputs.items()}
    (folder / "answers.json").write_text(json.dumps(by_input))
    (folder / "stored.py").write_text(STORED_SYSTEM)
    gate = {"version": 1, "cases": "cases.jsonl", "baseline": "baseline.jsonl", "candidate": "candidate.jsonl"}
    (folder / "gatekeeper.yaml").write_text(json.dumps(gate | ours))
    suite = {"name": "peer", "dataset": "cases.jsonl", "system": {"target": "python:stored:baseline"}}
    (folder / "suite.yaml").write_text(json.dumps(suite | {"gate": {"metric": "correct"}} | theirs))


def peer_judge(judge):
    return {
        "judge": {"target": "openai:marks", "base_url": judge.url},
        "scorers": [{"name": "correct", "type": "llm_judge", "params": {"rubric": RUBRIC}}],
        "concurrency": TUNED_CONCURRENCY,
    }


def judged_suites(folder, name, baseline, candidate, judge):
    rows = [row for row in data_rows(name, "systems") if verdict_of(row)]
    old, new = ({row["input"]: row for row in rows if row["system"] == system} for system in (baseline, candidate))
    inputs = [question for question in old if question in new]
    cases = [{"id": old[q]["case_id"], "input": q, "reference": "; ".join(old[q]["reference"])} for q in inputs]
    ours = {
        "criteria": [{"name": "correct", "type": "judge", "rubric": RUBRIC, "anchors": "anchors.jsonl"}],
        "judge": {"base_url": judge.url, "model": "marks"},
    }
    outputs = {"baseline": [marked(old[q]) for q in inputs], "candidate": [marked(new[q]) for q in inputs]}
    write_suites(folder, cases, outputs, ours, peer_judge(judge))
    anchors = random.Random(1).sample([row for row in rows if row["label"]], 100)
    write_rows(
        folder / "anchors.jsonl",
        (
            {
                "input": f"{i}. {r['input']}",
                "reference": "; ".join(r["reference"]),
                "output": marked(r),
                "label": r["label"],
            }
            for i, r in enumerate(anchors)
        ),
    )
    judge.latency.value = 0
    timed(folder, GATEKEEPER, "calibrate", codes=(0,))
    judge.latency.value = LATENCY
    return len(cases)


def live_suites(folder, judge):
    """evalproof does not await, so it gets a plain function that waits as long, which it runs in threads."""
    live_gate(folder, KINDS["async"], LIVE_CASES, judge)
    (folder / "live.py").write_text(LIVE_SYSTEM)
    suite = {"name": "peer", "dataset": "cases.jsonl", "system": {"target": "python:live:baseline"}}
    (folder / "suite.yaml").write_text(json.dumps(suite | {"gate": {"metric": "correct"}} | peer_judge(judge)))


def ours(folder):
    shutil.rmtree(folder / ".gatekeeper", ignore_errors=True)
    return timed(folder, GATEKEEPER, "check")


def theirs(folder, evalproof, whole=True, module="stored"):
    """Both sides and the comparison or, if not `whole`, the scoring of one side alone."""
    shutil.rmtree(folder / ".evalproof", ignore_errors=True)
    sides = ("baseline", "candidate") if whole else ("candidate",)
    steps = [
        ["run", "suite.yaml", "--system", f"python:{module}:{side}", "--out", f"{side}.json", "--quiet"]
        for side in sides
    ]
    steps += [["compare", "baseline.json", "candidate.json", "--suite", "suite.yaml"]] if whole else []
    done = [timed(folder, evalproof, *step, codes=(0,), env={"OPENAI_API_KEY": "none"}) for step in steps]
    return Timed(sum(each.seconds for each in done), max(each.megabytes for each in done), 0, "")


def compare(work, runs, judge, mine, peer):
    """The tools take turns, so that a slow spell of the machine falls on both."""
    samples = [[], []]
    for _ in range(runs):
        for sample, run in zip(samples, (mine, peer), strict=True):
            before = judge.calls.value
            done = run()
            sample.append((done.seconds, judge.calls.value - before, done.megabytes, done.code))
    (s, calls, mb, code), (peer_s, peer_calls, peer_mb, _) = (
        [statistics.median(c) for c in zip(*x, strict=True)] for x in samples
    )
    verdict = {0: "pass", 10: "block", 12: "review"}[code] if calls else ""
    used = f"{calls:,.0f} / {peer_calls:,.0f} ({calls / peer_calls:.0%})" if peer_calls else ""
    row = [work, verdict, f"{s:.2f} / {peer_s:.2f}", f"{peer_s / s:.1f}", used, f"{mb:.0f} / {peer_mb:.0f}"]
    print(*row, sep="  ", file=sys.stderr)
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=3, help="each figure is the median of this many")
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave it for a profiler")
    parser.add_argument("--quick", action="store_true", help="leave out the 3,000 judged cases, which take longest")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, mark_judge() as judge:
        scratch, rows = (options.keep or Path(temporary)).resolve(), []
        install_peers(scratch / "peers")
        evalproof, statgate = scratch / "peers/bin/evalproof", scratch / "peers/bin/statgate"

        def add(work, mine, peer, runs=options.runs):
            rows.append(compare(work, runs, judge, mine, peer))

        live_suites(live := scratch / "live", judge)
        add(
            f"{LIVE_CASES} cases, a live function on both sides",
            lambda: live_check(live),
            lambda: theirs(live, evalproof, module="live"),
        )

        for name, baseline, candidate in JUDGED:
            if options.quick and name == "evouna":
                continue
            folder = scratch / f"{baseline}-{candidate}"
            n = judged_suites(folder, name, baseline, candidate, judge)
            add(
                f"{n:,} cases, {baseline} to {candidate}",
                lambda f=folder: ours(f),
                lambda f=folder: theirs(f, evalproof),
            )

        source = [row for row in data_rows("evouna", "systems") if row["reference"]][:10_000]
        cases = [
            {"id": f"c{i}", "input": f"{i}. {row['input']}", "reference": row["reference"][0]}
            for i, row in enumerate(source)
        ]
        outputs = {
            "baseline": [row["output"] for row in source],
            "candidate": [row["output"].strip(".") for row in source],
        }
        exact = scratch / "exact"
        write_suites(
            exact,
            cases,
            outputs,
            {"criteria": [{"name": "correct", "type": "match"}]},
            {"scorers": [{"name": "correct", "type": "exact_match"}]},
        )
        add(
            "10,000 cases, exact match; the peer scores one side",
            lambda: ours(exact),
            lambda: theirs(exact, evalproof, False),
            9,
        )
        add("10,000 cases, exact match; the peer's whole gate", lambda: ours(exact), lambda: theirs(exact, evalproof))
        add(
            "--help, beside statgate",
            lambda: timed(scratch, GATEKEEPER, "--help"),
            lambda: timed(scratch, statgate, "--help"),
            9,
        )
    print(
        tabulate(
            rows, ["Submission", "Verdict", "Seconds, ours / peer", "Times as fast", "Judge calls", "MB"], "github"
        )
    )


if __name__ == "__main__":
    main()
