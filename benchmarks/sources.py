"""Reproduce the figures in the SOURCE.md of nq301 and LLMBar through the command, and print ours beside theirs.

python benchmarks/sources.py DATA REPLAY_JUDGE [--only nq301|llmbar]

DATA holds the folders nq301 and llmbar. REPLAY_JUDGE is the script that serves their recorded verdicts on loopback.
It exits with 1 when a figure differs in its last published digit.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tabulate import tabulate
from timing import GATEKEEPER, read_rows, write_rows

NUMBER = r"[+-]?\d[\d,]*(?:\.\d+)?"
Row = dict[str, Any]


def pick(row: Row, *keys: str) -> Row:
    return {key: row[key] for key in keys}


class Source:
    """A SOURCE.md, and the count of our figures that match it."""

    def __init__(self, folder: Path) -> None:
        self.text = (folder / "SOURCE.md").read_text(encoding="utf-8").replace("`", "")
        self.compared = self.different = 0

    def table(self, corner: str) -> tuple[list[str], dict[str, list[str]]]:
        lines = self.text[self.text.index(f"| {corner} |") :].split("\n\n")[0].splitlines()
        headers, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
        return headers, {name: cells for name, *cells in rows}

    def sentence(self, pattern: str) -> Sequence[str]:
        """The numbers that stand where `pattern` has a #."""
        found = re.search(f"({NUMBER})".join(map(re.escape, pattern.split("#"))), self.text)
        if found is None:
            sys.exit(f"SOURCE.md no longer says: {pattern}")
        return found.groups()

    def beside(self, ours: Sequence[float], theirs: Sequence[str]) -> list[str]:
        cells = []
        for value, published in zip(ours, theirs, strict=True):
            figure = published.replace(",", "").removesuffix("%")
            decimals = len(figure.partition(".")[2])
            same = abs(value - float(figure)) <= 0.5 * 10**-decimals + 1e-9
            self.compared, self.different = self.compared + 1, self.different + (not same)
            cells.append(f"{value:.{decimals}f} / {figure}" + ("" if same else " DIFFERS"))
        return cells


def show(title: str, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n{title} (ours / theirs)\n{tabulate(rows, headers, disable_numparse=True)}", flush=True)


@contextmanager
def replaying(script: Path, *options: str) -> Iterator[str]:
    with subprocess.Popen(
        [sys.executable, script, "--port", "0", *options], stdout=subprocess.PIPE, text=True
    ) as judge:
        try:
            assert judge.stdout
            yield judge.stdout.readline().strip()
        finally:
            judge.terminate()


class Gate:
    def __init__(self, folder: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.settings: Row = {"baseline": "baseline.jsonl", "candidate": "candidate.jsonl"}
        self.settings["criteria"] = [{"name": "human", "type": "score"}]

    def write(self, name: str, rows: Sequence[Row]) -> None:
        write_rows(self.folder / name, rows)

    def run(self, *arguments: str) -> Row:
        (self.folder / "gatekeeper.yaml").write_text(json.dumps(self.settings))
        done = subprocess.run([GATEKEEPER, *arguments, "--format", "json"], cwd=self.folder, capture_output=True)
        if not done.stdout:
            sys.exit(done.stderr.decode())
        criterion: Row = json.loads(done.stdout)["criteria"][0]
        return criterion

    def calibrate(self, url: str, kind: str, anchors: Sequence[Row]) -> Row:
        self.write("correct.jsonl", anchors)
        criterion = {"name": "correct", "type": kind, "rubric": "The answer is right.", "anchors": "correct.jsonl"}
        self.settings |= {"criteria": [criterion], "judge": {"base_url": url, "model": "replay"}}
        return self.run("calibrate")

    def compare(self, graded: Sequence[Row], baseline: str, candidate: str) -> Row:
        """On the cases that were graded on both sides."""
        sides = [{row["case_id"]: row for row in graded if row["system"] == name} for name in (baseline, candidate)]
        for name, side in zip(("baseline.jsonl", "candidate.jsonl"), sides, strict=True):
            rows = [row for case, row in side.items() if case in sides[0] and case in sides[1]]
            keys = ("case_id", "input", "reference", "output")
            self.write(name, [pick(row, *keys) | {"scores": {"human": int(row["label"] == "pass")}} for row in rows])
        return self.run("check", "--exhaustive")


def nq301(data: Path, script: Path, scratch: Path) -> Source:
    source, answers, systems = Source(data), read_rows(data / "answers.jsonl"), read_rows(data / "systems.jsonl")
    (headers, published), (names, rates) = source.table("Judge"), source.table("Graded by")
    said = source.sentence(
        "fid-kd to dpr # and fid to fid-kd # by humans; "
        "instructgpt-fewshot to instructgpt-zeroshot # by humans, # by gpt-4 and # by text-davinci-003"
    )
    shots = ("instructgpt-fewshot", "instructgpt-zeroshot")
    pairs = [("Humans", "fid-kd", "dpr"), ("Humans", "fid", "fid-kd"), ("Humans", *shots)]
    pairs += [("gpt-4", *shots), ("text-davinci-003", *shots)]
    exams, levels, changes, people = [], [], [], []

    def grade(gate: Gate, grader: str, graded: Sequence[Row]) -> None:
        ours = [100 * gate.compare(graded, system, system)["candidate"] for system in names[1:]]
        levels.append(source.beside(ours, rates[grader]))
        for (by, old, new), theirs in zip(pairs, said, strict=True):
            if by == grader:
                change = 100 * gate.compare(graded, old, new)["difference"]
                changes.append([f"{old} to {new}", by, *source.beside([change], [theirs])])

    grade(Gate(scratch), "Humans", [row for row in systems if row["label"]])
    for judge in published:
        keys = ("answer_id", "input", "reference", "output", "label")
        # Their kappa is of annotators 1 and 2. Where 2 skipped an answer, Gatekeeper would compare 1 with 3.
        anchors = [pick(row, *keys) | {"labels": row["labels"][:2]} for row in answers if row["judges"][judge]]
        with replaying(script, "--judge", judge) as url:
            exam = Gate(scratch).calibrate(url, "judge", anchors)
            errors = [100 * exam[key] for key in ("false_accept", "false_reject")]
            ours = [exam["anchors"], 100 * exam["agreement"], exam["kappa"], *errors]
            exams.append([judge, *source.beside(ours, published[judge])])
            if len(anchors) == len(answers) and not people:
                kappa, theirs = exam["people"]["kappa"], source.sentence("between the first two is # (# answers)")
                people = source.beside([kappa["value"], kappa["n"]], theirs)
            # Every check judges every anchor again, and these checks only read off the judge's pass rates.
            gate = Gate(scratch)
            gate.settings["tier"] = "low"
            gate.calibrate(url, "judge", anchors[::10])
            grade(gate, judge, [row for row in systems if row["judges"][judge]])
    show("nq301, calibrate: the judges against people, in percent", headers, exams)
    show("nq301, calibrate: the first two annotators", ["Kappa", "Answers"], [people])
    show("nq301, check: pass rates in percent", ["System", *rates], list(zip(names[1:], *levels, strict=True)))
    show("nq301, check: paired changes in points", ["Pair", "Graded by", "Change"], changes)
    return source


def llmbar(data: Path, script: Path, scratch: Path) -> Source:
    source, rows, verdicts = Source(data), [], {}
    headers, published = source.table("Run")
    anchors = [
        pick(row, "input", "output_1", "output_2", "label")
        | {"answer_id": row["pair_id"], "segments": {"set": "natural" if row["subset"] == "natural" else "adversarial"}}
        for row in read_rows(data / "pairs.jsonl")
    ]
    for run, theirs in published.items():
        gate = Gate(scratch)
        with replaying(script, "--pairs", run) as url:
            exam = gate.calibrate(url, "pairwise", anchors)
        stored = json.loads((gate.folder / exam["calibration"]).read_bytes())["anchors"]
        verdicts[run] = [[anchor[order][0] for anchor in stored] for order in ("verdicts", "swapped")]
        accuracy = {part["name"]: part["accuracy"] for part in (exam["overall"], *exam["segments"])}
        shares = [accuracy[name] for name in ("all", "set=natural", "set=adversarial")]
        shares += [exam["order"][key]["value"] for key in ("survives", "picks_first")]
        missing = sum(order.count("?") for order in verdicts[run])
        rows.append([run, *source.beside([*(100 * share for share in shares), missing], theirs)])
    show("LLMBar, calibrate: in percent", [headers[0], *headers[1:4], "Same in both", "Picks first", "Null"], rows)
    orders = zip(verdicts["chatgpt-0301/vanilla"], verdicts["chatgpt-0613/vanilla"], strict=True)
    changed = [sum(old != new for old, new in zip(*order, strict=True)) for order in orders]
    said = [
        *source.sentence("changes # of"),
        *source.sentence("# in the original"),
        *source.sentence("# in the swapped"),
    ]
    title = "LLMBar, calibration files: verdicts that changed from chatgpt-0301 to chatgpt-0613"
    show(title, ["All", "Original order", "Swapped order"], [source.beside([sum(changed), *changed], said)])
    return source


def main() -> None:
    sets = {"nq301": nq301, "llmbar": llmbar}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("replay_judge", type=Path)
    parser.add_argument("--only", choices=sets)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        chosen = [options.only] if options.only else sets
        sources = [sets[name](options.data / name, options.replay_judge, Path(scratch)) for name in chosen]
    compared, different = sum(each.compared for each in sources), sum(each.different for each in sources)
    print(f"\n{compared - different} of {compared} figures match.")
    sys.exit(bool(different))


if __name__ == "__main__":
    main()
