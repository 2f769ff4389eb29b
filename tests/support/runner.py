"""Enough of GitHub's runner to run action.yml's own steps on a shallow checkout of a real merge commit."""

import json
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import yaml

from support.fork_server import write_script
from support.github_api import REPOSITORY as NAME
from support.github_api import TOKEN
from support.workspace import REPOSITORY, Workspace

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
INSTALLS = {"Install Gatekeeper": "environment", "Install llama.cpp": "llama"}
FORKING_PYTHON = 'while [ "$1" != gatekeeper ]; do shift; done; exec "$@"'
"""It leaves out Python's own options, so a test of those sets `Hub.installs`."""


def evaluate(expression, context):
    """The expressions that action.yml uses: names, quoted text, ==, != and &&."""

    def value(word):
        return word[1:-1] if word.startswith("'") else context.get(word, "")

    def holds(words):
        if words == ["always()"]:
            return True
        left, operator, right = words
        return (value(left) == value(right)) == {"==": True, "!=": False}[operator]

    return all(holds(term.split()) for term in expression.split("&&"))


def fill(text, context):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context.get(found[1], ""), str(text))


def commands(log):
    """The workflow commands that the runner would obey, as (name, properties, message)."""
    found, stopped = [], None
    for line in re.split(r"\r\n|\r|\n", log):
        new, old = re.match(r"\s*::([\w-]+) ?(.*?)::(.*)", line), re.search(r"##\[([\w-]+)()[^\]]*\](.*)", line)
        if not (command := new or old):
            continue
        if stopped:
            stopped = None if command[1] == stopped else stopped
        elif command[1] == "stop-commands":
            stopped = command[3]
        else:
            pairs = (pair.split("=", 1) for pair in command[2].split(",") if pair)
            found.append((command[1], {name: unquote(value) for name, value in pairs}, unquote(command[3])))
    assert stopped is None, "commands were left stopped"
    return found


@dataclass
class Job:
    checkout: Path
    code: int = 0
    log: str = ""
    summary: str = ""
    page: str = ""
    outputs: dict = field(default_factory=dict)
    artifacts: dict = field(default_factory=dict)

    @property
    def result(self):
        assert self.outputs["verdict"], self.log
        return self.outputs["verdict"], self.code

    @property
    def record(self):
        assert self.outputs["json"], self.log
        return json.loads(Path(self.outputs["json"]).read_text())

    @property
    def commands(self):
        return commands(self.log)


class Hub:
    """A repository on GitHub, with one pull request. `origin` is a Workspace, to edit and commit in."""

    def __init__(self, folder, github):
        self.folder, self.github, self.server = folder, github, github.url
        self.origin = Workspace(github.repositories / NAME)
        self.origin.path.mkdir(parents=True)
        self.caches, self.env, self.installs = {}, {}, False

    def branch(self):
        """Commit what is there as `main`, and start the pull request's branch."""
        self.base = self.origin.commit("base")
        self.origin.git("checkout", "-b", "change")

    def push(self, fork=False):
        """Commit on the branch, and build the merge commit as GitHub does."""
        git = self.origin.git
        self.head = self.origin.commit()
        git("checkout", "--detach", "main")
        git("merge", "--no-ff", "-m", "merge", "change")
        self.merge = git("rev-parse", "HEAD")
        git("update-ref", "refs/pull/7/merge", self.merge)
        git("checkout", "change")
        self.github.read_only = fork
        self.github.pull = {
            "number": 7,
            "user": {"login": "author"},
            "head": {"sha": self.head, "repo": {"full_name": "author/shop" if fork else NAME}},
            "base": {"sha": self.base, "ref": "main"},
        }

    def pull_request(self, event="pull_request", **options):
        return self.run(event, {"pull_request": self.github.pull}, self.merge, "refs/pull/7/merge", **options)

    def run(self, event, payload, sha, ref, depth=2, at=None, **inputs):
        home = Path(tempfile.mkdtemp(dir=self.folder))
        checkout, temp = Workspace(home / "shop"), home / "temp"
        for folder in (checkout.path, temp):
            folder.mkdir()
        checkout.git("init")
        checkout.git("fetch", f"--depth={depth}", self.origin.path.as_uri(), at or sha)
        checkout.git("checkout", "--detach", "FETCH_HEAD")
        checkout.git("remote", "add", "origin", f"{self.github.url}/{NAME}")
        (temp / "event.json").write_text(json.dumps({"repository": {"default_branch": "main"}} | payload))
        env = checkout.env | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(REPOSITORY),
            "GITHUB_API_URL": self.github.api,
            "GITHUB_SERVER_URL": self.server,
            "GITHUB_REPOSITORY": NAME,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(temp / "event.json"),
            "GITHUB_SHA": sha,
            "GITHUB_REF": ref,
            "GITHUB_RUN_ID": "42",
            "GITHUB_WORKSPACE": str(checkout.path),
            "RUNNER_TEMP": str(temp),
        }
        given = {name.replace("_", "-"): value for name, value in inputs.items()}
        assert given.keys() <= ACTION["inputs"].keys()
        context = {"github.token": TOKEN, "runner.temp": str(temp)}
        for name, spec in ACTION["inputs"].items():
            context[f"inputs.{name}"] = given.get(name, fill(spec.get("default", ""), context))
        return self._steps(Job(checkout.path), env | self.env, context, temp)

    def _steps(self, job, env, context, temp):
        for step in ACTION["runs"]["steps"]:
            condition = step.get("if", "always()")
            if not evaluate(condition, context) or (job.code and "always()" not in step.get("if", "")):
                continue
            if step["name"] in INSTALLS and not self.installs:
                installed = temp / "gatekeeper-action" / INSTALLS[step["name"]]
                installed.mkdir(parents=True, exist_ok=True)
                if installed.name == "environment":
                    write_script(installed / "bin/python", FORKING_PYTHON)
                continue
            if "run" in step:
                outputs = self._script(job, step, env | {k: fill(v, context) for k, v in step.get("env", {}).items()})
            else:
                outputs = self._action(job, step["uses"], {k: fill(v, context) for k, v in step["with"].items()})
            context |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in outputs.items()}
            context[f"steps.{step.get('id')}.outcome"] = "failure" if job.code else "success"
        job.outputs = {name: fill(spec["value"], context) for name, spec in ACTION["outputs"].items()}
        return job

    def _script(self, job, step, env):
        assert "${{" not in step["run"]
        files = Path(tempfile.mkdtemp(dir=env["RUNNER_TEMP"]))
        for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
            env[name] = str(files / name)
            (files / name).touch()
        done = Workspace(job.checkout).bash(
            *("--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]),
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        job.code, job.log = job.code or done.returncode, job.log + done.stdout
        job.summary += (files / "GITHUB_STEP_SUMMARY").read_text()
        pairs = re.findall(r"^([\w-]+)<<(\w+)\n(.*?)\n\2$", (files / "GITHUB_OUTPUT").read_text(), re.M | re.S)
        return {name: value for name, _, value in pairs}

    def _action(self, job, uses, given):
        path = Path(given["path"])
        match uses.partition("@")[0]:
            case "actions/cache/save":
                assert given["key"] not in self.caches
                self.caches[given["key"]] = shutil.copytree(path, tempfile.mkdtemp(dir=self.folder), dirs_exist_ok=True)
            case "actions/cache/restore":
                for key in reversed(self.caches):
                    if key.startswith(given.get("restore-keys", given["key"])):
                        shutil.copytree(self.caches[key], path, dirs_exist_ok=True)
                        return {"cache-hit": str(key == given["key"]).lower(), "cache-matched-key": key}
            case "actions/upload-artifact" if given.get("archive") == "False":
                job.page = path.read_text(encoding="utf-8")
                return {"artifact-url": f"{self.server}/{NAME}/actions/runs/42/artifacts/5"}
            case "actions/upload-artifact":
                job.artifacts[given["name"]] = sorted(file.name for file in path.rglob("*") if file.is_file())
            case other:
                raise AssertionError(f"no stand-in for {other}")
        return {}
