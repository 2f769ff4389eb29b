"""Every command and report format at several sizes. Time and memory should grow no faster than the input.

python benchmarks/scale.py [--sizes 100 10000 100000] [--only WORD]

Long answers of 100,000 cases need about 10 GB of free disk.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate
from timing import BAD, GATEKEEPER, GOOD, mark_judge, timed, write_rows

WORDS = ["order", "parcel", "refund", "invoice", "address", "account", "delivery", "payment", "support", "window"]
FORMATS = ("text", "markdown", "json", "html")
SEGMENTS, LONG_WORDS = 200, 1300


def write_gate(folder, n, words, judge):
    """One case in ten fails on each side. A twentieth as many anchors as cases, and at least 60."""
    draws = random.Random(n)
    padding = " ".join(draws.choices(WORDS, k=words))

    def answer(i, side):
        good = draws.random() > 0.1
        return {
            "case_id": f"c{i}",
            "output": f"{side} {i} {padding}{GOOD if good else BAD}",
            "scores": {"graded": draws.random()},
        }

    cases = (
        {
            "case_id": f"c{i}",
            "input": f"Where is order {i}?",
            "reference": f"Order {i} has left.",
            "segments": {"topic": f"t{i % SEGMENTS}"},
        }
        for i in range(n)
    )
    write_rows(folder / "cases.jsonl", cases)
    for side in ("baseline", "candidate"):
        write_rows(folder / f"{side}.jsonl", (answer(i, side) for i in range(n)))
    labels = [("pass", GOOD), ("fail", BAD)]
    anchors = (
        {"input": f"Anchor {i}?", "output": f"{i}{labels[i % 2][1]}", "label": labels[i % 2][0]}
        for i in range(max(60, n // 20))
    )
    write_rows(folder / "anchors.jsonl", anchors)
    (folder / "app.py").write_text("def answer(question):\n    return question.upper()\n")
    gate = {"version": 1, "cases": "cases.jsonl", "baseline": "baseline.jsonl", "candidate": "candidate.jsonl"}
    gates = {
        "gatekeeper": {
            "contracts": [{"name": "links", "type": "allowed_urls", "hosts": ["example.com"]}],
            "criteria": [{"name": "exact", "type": "match"}, {"name": "graded", "type": "score"}],
        },
        "broken": {"contracts": [{"name": "json", "type": "valid_json"}]},
        "product": {"candidate": {"python": "app:answer"}, "criteria": [{"name": "exact", "type": "match"}]},
        "judged": {
            "criteria": [{"name": "correct", "type": "judge", "rubric": "It is right.", "anchors": "anchors.jsonl"}],
            "judge": {"base_url": judge.url, "model": "marks"},
        },
    }
    for name, settings in gates.items():
        (folder / f"{name}.yaml").write_text(json.dumps(gate | settings))


def commands(long):
    """In order, since some read what others stored."""
    judged = ["-c", "judged.yaml"]
    for form in ("text",) if long else (*FORMATS, "junit"):
        yield f"check, every case breaks a contract, {form}", ["check", "-c", "broken.yaml", "--format", form]
        yield f"check, {form}", ["check", "--format", form]
    for form in ("html",) if long else FORMATS:
        yield f"report, {form}", ["report", "--format", form]
    yield "rescore", ["rescore", "latest"]
    yield "diagnose", ["diagnose", "previous", "latest"]
    if not long:
        yield "run, a Python product", ["run", "-c", "product.yaml"]
        yield "label, a batch as CSV", ["label", *judged, "--csv", "batch.csv"]
        yield "calibrate", ["calibrate", *judged]
        yield "check --anchors-only", ["check", *judged, "--anchors-only"]
        yield "check --dry-run", ["check", *judged, "--dry-run"]
        yield "check, judged", ["check", *judged]
        yield "check, judged, from the cache", ["check", *judged]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000, 100_000])
    parser.add_argument("--only", default="", help="time only the rows whose name has this")
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave it for a profiler")
    options, table = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as temporary, mark_judge() as judge:
        for long in (False, True):
            wanted = [(f"{'10 kB answers: ' * long}{name}", arguments) for name, arguments in commands(long)]
            for n in options.sizes if any(options.only in name for name, _ in wanted) else ():
                folder = (options.keep or Path(temporary)) / f"{n}-{'long' if long else 'short'}"
                folder.mkdir(parents=True, exist_ok=True)
                write_gate(folder, n, LONG_WORDS if long else 6, judge)
                for name, arguments in wanted:
                    if options.only in name:
                        done = timed(folder, GATEKEEPER, *arguments)
                        table.setdefault(name, []).append(f"{done.seconds:.2f} s, {done.megabytes:,.0f} MB")
                        print(f"{n:>7,} {name}: {table[name][-1]}", file=sys.stderr)
                if not options.keep:
                    shutil.rmtree(folder)
    print(
        tabulate(
            [[name, *cells] for name, cells in table.items()], ["Cases", *(f"{n:,}" for n in options.sizes)], "github"
        )
    )


if __name__ == "__main__":
    main()
