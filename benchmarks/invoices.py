"""Score and report 10,000 invoices through the real command. The goal is under 10 seconds and 500 MB in all.

python benchmarks/invoices.py [--invoices N] [--keep FOLDER]

The example's extractor answers beforehand, so its own time is left out. `check` then holds the candidate to the
example's contracts and scores both sides, and `report` scores both again under every metric and writes the page.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from runpy import run_path

import yaml
from timing import GATEKEEPER, timed

EXAMPLE = Path(__file__).parents[1] / "examples" / "invoices"
CELLS = 12
MOST_SECONDS, MOST_MEGABYTES = 10, 500


def prepare(folder: Path, invoices: int) -> None:
    generate, extractor = run_path(str(EXAMPLE / "generate.py"))["generate"], run_path(str(EXAMPLE / "extractor.py"))
    with (
        (folder / "cases.jsonl").open("w") as cases,
        (folder / "baseline.jsonl").open("w") as baseline,
        (folder / "candidate.jsonl").open("w") as candidate,
    ):
        for _, case in zip(range(invoices), generate(per_cell=-(-invoices // CELLS)), strict=False):
            print(json.dumps(case), file=cases)
            for file, version in ((baseline, "released"), (candidate, "careful")):
                print(json.dumps({"case_id": case["case_id"], "output": extractor[version](case["input"])}), file=file)
    gate = yaml.safe_load((EXAMPLE / "gatekeeper.yaml").read_text(encoding="utf-8"))
    gate |= {"baseline": "baseline.jsonl", "candidate": "candidate.jsonl", "policy": "policy.yaml"}
    (folder / "gatekeeper.yaml").write_text(yaml.safe_dump(gate))
    # Among this many, a few scans defeat the extractor, and a broken contract would end the check before any scoring.
    (folder / "policy.yaml").write_text("version: 1\ntiers: {standard: {max_contract_failures: 0.01}}\n")
    shutil.copy(EXAMPLE / "invoice.schema.json", folder)


def measure(folder: Path, *arguments: str) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in megabytes."""
    run = timed(folder, GATEKEEPER, *arguments, codes=(0,))
    print(f"{arguments[0]:<7}{run.seconds:6.1f} s{run.megabytes:6.0f} MB   (CPU {run.cpu_seconds:.1f} s)")
    return run.seconds, run.megabytes


def main() -> int:
    parser = argparse.ArgumentParser(description="Score and report many invoices through the real command.")
    parser.add_argument("--invoices", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave it for a profiler")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        prepare(folder, options.invoices)
        print(f"{options.invoices:,} invoices, each with a baseline and a candidate answer")
        seconds, megabytes = zip(measure(folder, "check"), measure(folder, "report", "-o", "report.html"), strict=True)
    met = sum(seconds) < MOST_SECONDS and max(megabytes) < MOST_MEGABYTES
    goal = f"goal of {MOST_SECONDS} s and {MOST_MEGABYTES} MB {'met' if met else 'missed'}"
    print(f"in all {sum(seconds):6.1f} s{max(megabytes):6.0f} MB   ({goal})")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
