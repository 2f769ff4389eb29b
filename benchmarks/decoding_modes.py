"""A local model extracts the example's invoices in each decoding mode, through the real command.

python benchmarks/decoding_modes.py [--model NAME] [--invoices N] [--keep FOLDER]

The invoices are the first of each cell in turn, shortest cells first, so that a small n still covers both languages and
both kinds of scan.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import yaml
from tabulate import tabulate
from timing import GATEKEEPER, read_rows, timed, write_rows

EXAMPLE = Path(__file__).parents[1] / "examples" / "invoices"
MODES = ("prompt", "grammar", "prompt-then-grammar")
LENGTHS = ("short", "medium", "long")
SYSTEM_PROMPT = "Extract the data of the user's invoice."


def chosen_cases(invoices):
    def place(case):
        return LENGTHS.index(case["segments"]["length"]), case["case_id"].rpartition("-")[2]

    return sorted(read_rows(EXAMPLE / "cases.jsonl"), key=place)[:invoices]


def answer(folder, product, mode):
    gate = yaml.safe_load((EXAMPLE / "gatekeeper.yaml").read_text(encoding="utf-8"))
    del gate["baseline"]
    (folder / "gatekeeper.yaml").write_text(yaml.safe_dump(gate | {"candidate": product | {"decoding": mode}}))
    return timed(folder, GATEKEEPER, "run", "--no-cache", "-o", f"{mode}.jsonl").seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="hf:HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--invoices", type=int, default=12)
    parser.add_argument("--max-tokens", type=int, default=400)
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the answers there")
    options = parser.parse_args()
    product = {
        "local": options.model,
        "system_prompt": SYSTEM_PROMPT,
        "schema": "invoice.schema.json",
        "parameters": {"max_tokens": options.max_tokens},
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(EXAMPLE / "invoice.schema.json", folder)
        write_rows(folder / "cases.jsonl", chosen_cases(options.invoices))
        seconds = [answer(folder, product, mode) for mode in MODES]
        files = [f"{mode}.jsonl" for mode in MODES]
        columns = json.loads(timed(folder, GATEKEEPER, "report", *files, "--format", "json").output)["columns"]
        tokens = [sum(row.get("output_tokens", 0) for row in read_rows(folder / file)) for file in files]

    def level(of):
        return f"{of['mean']:.0%} ({of['lower']:.0%} to {of['upper']:.0%})" if of["n"] else "no score"

    rows = [[name, *(level(column["metrics"][name]) for column in columns)] for name in columns[0]["metrics"]]
    rows.append(["answers that are an error", *(column["errors"] for column in columns)])
    rows.append(["output tokens an invoice", *(round(total / options.invoices) for total in tokens)])
    rows.append(["seconds an invoice", *(round(total / options.invoices) for total in seconds)])
    print(tabulate(rows, [f"{options.model}, n = {columns[0]['n']}", *MODES]))


if __name__ == "__main__":
    main()
