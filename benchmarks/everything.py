"""Every figure in the docs, from each benchmark in turn. It takes hours on two cores.

python benchmarks/everything.py [NAME ...]

Run prepare_data.py first. The local_* scripts and decoding_modes need the `local` extra.
"""

import subprocess
import sys
from pathlib import Path

ARGUMENTS = {
    "anchor_draws": ["--seeds 500"],
    "rounds": ["engine", "command 200 600"],
    "local_agreement": ["answers", "passages", "criteria"],
    "decoding_modes": ["--invoices 40"],
}
"""For each run of a benchmark. These come last, and every other script here runs once with none."""


def benchmarks():
    files = sorted(Path(__file__).parent.glob("*.py"))
    scripts = [file.stem for file in files if '__name__ == "__main__"' in file.read_text(encoding="utf-8")]
    return {name: [""] for name in scripts if name not in {"everything", "prepare_data", *ARGUMENTS}} | ARGUMENTS


def main(*names):
    runs, failed = benchmarks(), []
    if not set(names) <= set(runs):
        return f"{__doc__}\nThe names are {', '.join(runs)}."
    for name in names or runs:
        for arguments in runs[name]:
            print(f"\n## {name} {arguments}\n", flush=True)
            if subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *arguments.split()]).returncode:
                failed.append(name)
    return f"These missed a goal or could not run: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
