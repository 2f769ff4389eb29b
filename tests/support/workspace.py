"""A scratch folder with a gate in it, and the real command."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path

import yaml
import zstandard

from support.endpoint import fair
from support.fork_server import ForkServer, start_variables

COMMAND = str(Path(sys.executable).with_name("gatekeeper"))
REPOSITORY = Path(__file__).parents[2]
VERDICTS = {0: "pass", 10: "block", 11: "investigate-judge", 12: "review"}
TIMEOUT = 300
USUAL_KEYS = {"version", "baseline", "candidate", "criteria", "judge"}

_calibrations = {}


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code in VERDICTS, self.err
        return json.loads(self.out)

    @property
    def verdict(self):
        assert self.json["verdict"] == VERDICTS[self.code]
        return self.json["verdict"]

    @property
    def codes(self):
        return [reason["code"] for reason in self.json["reasons"]]

    @property
    def criterion(self):
        return self.json["criteria"][0]

    @property
    def error(self):
        """The message of a command that could not check."""
        assert self.code == 1 and "Traceback" not in self.err, self.out + self.err
        return self.err


def answers(side, right, **more):
    """One answer a flag. The `fair` judge passes those whose flag is true."""
    return [
        {"case_id": f"q{i}", "input": f"Question {i}?", "output": f"{'RIGHT' if ok else 'WRONG'} {side} {i}"} | more
        for i, ok in enumerate(right)
    ]


def anchors(n=60, kind="judge"):
    if kind == "pairwise":
        pairs = [(f"RIGHT {i}", f"WRONG {i}")[:: -1 if i % 2 else 1] for i in range(n)]
        return [
            {"input": f"Pair {i}?", "output_1": a, "output_2": b, "label": 1 + i % 2} for i, (a, b) in enumerate(pairs)
        ]
    kinds = [("RIGHT", "pass"), ("WRONG", "fail")]
    return [{"input": f"Anchor {i}?", "output": f"{kinds[i % 2][0]} {i}", "label": kinds[i % 2][1]} for i in range(n)]


def content_of(file):
    """A file's bytes, as they were before any compression."""
    return zstandard.open(file).read() if file.suffix == ".zst" else file.read_bytes()


def _environment():
    env = {k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "OPENAI_", "GIT_"))}
    return env | {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{env['PATH']}"}


@cache
def _fork_servers():
    """Two take turns, so that one command and the next hash their strings differently, as real ones do."""
    return cycle([ForkServer(_environment()) for _ in range(2)])


def _text(written):
    return written.decode().replace("\r\n", "\n").replace("\r", "\n")


class Workspace:
    forks = False
    """conftest.py turns it on. The benchmarks use this class too, and must pay for starting up."""

    def __init__(self, path):
        self.path, self.settings, self.env = path, {"version": 1}, _environment()

    def write(self, name, content):
        """A list becomes JSON Lines, and a dict becomes JSON or YAML by the file's name."""
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        elif isinstance(content, dict):
            content = json.dumps(content) if name.endswith(".json") else yaml.safe_dump(content, sort_keys=False)
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def gate(self, **changes):
        """Change keys of gatekeeper.yaml. None removes a key."""
        for key, value in changes.items():
            self.settings[key] = value
            if value is None:
                del self.settings[key]
        self.write("gatekeeper.yaml", self.settings)

    def policy(self, **standard):
        self.write("policy.yaml", {"version": 1, "tiers": {"standard": standard}})
        self.gate(policy="policy.yaml")

    def sides(self, baseline, candidate):
        self.write("baseline.jsonl", baseline)
        self.write("candidate.jsonl", candidate)
        self.gate(baseline="baseline.jsonl", candidate="candidate.jsonl")

    def scored(self, baseline, candidate, segments=None):
        """A gate on stored scores, with no judge."""
        sides = [answers("old", baseline), answers("new", candidate)]
        for rows, scores in zip(sides, (baseline, candidate), strict=True):
            for i, (row, score) in enumerate(zip(rows, scores, strict=True)):
                row |= {"scores": {"quality": score}, "segments": segments[i] if segments else {}}
        self.sides(*sides)
        self.gate(criteria=[{"name": "quality", "type": "score"}])

    def judged(self, endpoint, baseline, candidate, kind="judge", calibrate=True):
        """A gate whose judge is `endpoint`, on answers that are right where the flag is true."""
        self.sides(answers("old", baseline), answers("new", candidate))
        self.write("anchors.jsonl", anchors(kind=kind))
        self.gate(
            criteria=[{"name": "correct", "type": kind, "rubric": "It is right.", "anchors": "anchors.jsonl"}],
            judge={"base_url": endpoint.url, "model": "fake"},
        )
        if calibrate:
            self._calibrate(endpoint, kind)

    def _calibrate(self, endpoint, kind):
        """The usual gate's calibration takes 600 calls and never differs, so later tests get a copy of its file."""
        file = self.path / "anchors.correct.calibration.json"
        usual = endpoint.script is fair and self.settings.keys() == USUAL_KEYS and not file.exists()
        if usual and kind in _calibrations:
            file.write_bytes(_calibrations[kind])
            return
        done = self.run("calibrate")
        assert done.code == 0, done.out + done.err
        if usual:
            _calibrations[kind] = file.read_bytes()

    def run(self, *args, stdin="", fresh=False):
        """`fresh` starts a new interpreter, as a shell does. Otherwise the command is forked from a preloaded one."""
        argv = [COMMAND, *map(str, args)]
        if server := self._fork_server(self.env, fresh):
            code, out, err = server.run(argv, self.path, self.env, stdin.encode(), TIMEOUT)
        else:
            done = subprocess.run(
                argv, cwd=self.path, env=self.env, input=stdin.encode(), capture_output=True, timeout=TIMEOUT
            )
            code, out, err = done.returncode, done.stdout, done.stderr
        return Outcome(code, _text(out), _text(err))

    def bash(self, *arguments, env=None, fresh=False, **options):
        """As `subprocess.run`, with `gatekeeper` on the path. `fresh` is as in `run`."""
        env = env or self.env
        if server := self._fork_server(env, fresh):
            return server.bash(arguments, env, cwd=self.path, **options)
        return subprocess.run(["bash", *arguments], env=env, cwd=self.path, **options)

    def _fork_server(self, env, fresh):
        server = None if fresh or not self.forks else next(_fork_servers())
        return server if server and server.start_variables == start_variables(env) else None

    def check(self, *args):
        return self.run("check", "--format", "json", *args)

    def git(self, *args):
        identity = ["-c", "user.name=Tests", "-c", "user.email=tests@example.com"]
        done = subprocess.run(
            ["git", *identity, *args], cwd=self.path, env=self.env, check=True, capture_output=True, text=True
        )
        return done.stdout.strip()

    def commit(self, message="change"):
        """Commit everything, in a new repository on `main` if there is none. Gives the commit."""
        if not (self.path / ".git").exists():
            self.git("init", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")
