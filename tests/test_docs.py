"""The manual is true: its YAML loads, its commands run, its links lead somewhere, and it leaves nothing out."""

import json
import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from typing import get_args

import click
import pytest
import yaml
from support import labelling
from support.endpoint import FakeEndpoint, Says, fair
from support.workspace import REPOSITORY, Workspace, anchors, answers

from gatekeeper.cli import gatekeeper
from gatekeeper.config.gate_file import read_gate
from gatekeeper.config.policy_file import read_policy
from gatekeeper.domain.record import ReasonCode
from gatekeeper.inputs.rows import read_cases
from gatekeeper.inputs.tree import Folder, require
from gatekeeper.project import KINDS
from schemas.reference import pages as generated_pages

MANUAL = sorted(REPOSITORY.glob("docs/**/*.md"))
PAGES = [*REPOSITORY.glob("*.md"), *MANUAL, *REPOSITORY.glob("examples/*/*.md"), *REPOSITORY.glob("anchors/*.md")]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))


def blocks(page, *languages):
    return [text for language, text in FENCE.findall(page.read_text(encoding="utf-8")) if language in languages]


@every_page
def test_yaml_loads(page, workspace):
    for text in blocks(page, "yaml"):
        name, settings = text.split()[1], yaml.safe_load(text)
        assert text.startswith("# ") and name.endswith((".yaml", ".yml")), text
        if name.endswith(".yml"):
            assert settings  # Workflows have linters of their own.
        elif "tiers" in settings:
            workspace.write("policy.yaml", text)
            assert read_policy(require(Folder(workspace.path), "policy.yaml")).tiers
        else:
            rest = {"contracts": [{"name": "json", "type": "valid_json"}], "judge": {"model": "any"}}
            lacking = "".join(yaml.safe_dump({key: rest[key]}) for key in rest.keys() - settings.keys())
            workspace.write("gate.yaml", text + lacking)
            assert read_gate(require(Folder(workspace.path), "gate.yaml"), KINDS).contracts


@every_page
def test_cases_load(page, workspace):
    for text in blocks(page, "json"):
        workspace.write("cases.jsonl", text)
        assert read_cases(require(Folder(workspace.path), "cases.jsonl"))


def test_the_metric_for_sql_compares_rows(workspace):
    page = REPOSITORY / "docs/reference/products.md"
    workspace.write("metrics.py", *blocks(page, "python"))
    with closing(sqlite3.connect(workspace.path / "shop.db")) as database:
        database.executescript("create table orders (total); insert into orders values (1), (2)")
    case = {"case_id": "all", "input": "All totals", "reference": "select total from orders"}
    tries = ["select total from orders order by total desc", "select 1", "no query", "delete from orders"]
    rows = [case | {"repeat": repeat, "output": output} for repeat, output in enumerate(tries)]
    workspace.sides([case | {"output": case["reference"]}], rows)
    workspace.gate(**yaml.safe_load(*blocks(page, "yaml")))
    assert workspace.check().criterion["candidate"] == 0.25


def commands(text):
    """The arguments of each `gatekeeper` command in a block or a code span."""
    for found in re.finditer(
        r"(?:^|^\$ |uv run (?:--\S+ \w+ )*|&& )gatekeeper ([a-z].*)", text.replace("\\\n", " "), re.M
    ):
        words = shlex.split(found[1], comments=True)
        yield words[: next((i for i, word in enumerate(words) if word in (">", "|", "&&", "||")), None)]


@every_page
def test_commands_and_options_exist(page):
    spans = re.findall(r"`(gatekeeper [^`]+)`", FENCE.sub("", page.read_text(encoding="utf-8")))
    for name, *words in (
        words
        for text in blocks(page, "sh", "console") + spans
        for words in commands(" ".join(text.split()) if text in spans else text)
    ):
        command = gatekeeper.get_command(click.Context(gatekeeper), name)
        assert command, name
        known = {option for parameter in command.params for option in parameter.opts + parameter.secondary_opts}
        assert {word for word in words if re.fullmatch(r"--?[a-z][a-z-]*", word)} <= known | {"--help"}, (name, words)


APP = """
def answer(question):
    number = int(question.split()[1].strip("?"))
    return f"{'RIGHT' if number % 3 else 'WRONG'} {number}"

if __name__ == "__main__":
    print(answer(input()))
"""


def cases(n):
    return [{"case_id": f"q{i}", "input": f"Question {i}?", "reference": f"RIGHT {i}"} for i in range(n)]


def label_with_keys(workspace):
    with labelling.Terminal(workspace) as terminal:
        screen = terminal.press("\r")
        while "[p]" in screen:
            screen = terminal.press("f" if "WRONG" in screen else "p")
        assert "new labels" in terminal.press("\r")


def run_block(workspace, text, fresh=False):
    for line in filter(str.strip, text.replace("\\\n", " ").splitlines()):
        words = shlex.split(line, comments=True)
        if words == ["gatekeeper", "label"]:
            label_with_keys(workspace)
            continue
        stated = re.search(r"#.*exit code (\d+)", line)
        done = workspace.bash("-c", line, fresh=fresh, input="", capture_output=True, text=True)
        assert done.returncode == (int(stated[1]) if stated else 0), f"{line}\n{done.stdout}{done.stderr}"


@pytest.fixture(scope="module")
def judge():
    with FakeEndpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def project(tmp_path_factory, judge):
    """A team's repository: a product, a judge that is fit for every tier, stored answers and two earlier checks."""
    workspace = Workspace(tmp_path_factory.mktemp("project"))
    workspace.write("app.py", APP)
    workspace.write("cases.jsonl", cases(100))
    workspace.write("anchors/correct.jsonl", [row | {"reference": "RIGHT"} for row in anchors(100)])
    for name in ("baseline", "small", "large"):
        workspace.write(f"{name}.jsonl", answers(name, [i % 3 for i in range(100)]))
    workspace.gate(
        cases="cases.jsonl",
        baseline="baseline.jsonl",
        candidate={"python": "app:answer", "concurrency": 2},
        criteria=[{"name": "correct", "type": "judge", "rubric": "It is right.", "anchors": "anchors/correct.jsonl"}],
        judge={"base_url": judge.url, "model": "fake"},
    )
    assert workspace.run("calibrate").code == 0
    workspace.commit()
    assert [workspace.check("--exhaustive").verdict for _ in range(2)] == ["pass", "pass"]
    return workspace.path


INVOICES = REPOSITORY / "examples/invoices"
SOME_INVOICES = [json.loads(line) for line in (INVOICES / "cases.jsonl").read_text(encoding="utf-8").splitlines()[:40]]
WHOLE_JOBS = {
    "quick-start.md": {},
    "recipes/chat-prompt.md": {"cases.jsonl": cases(40), "prompt.txt": "Be helpful.\n"},
    "recipes/rag.md": {},
    "recipes/agent.md": {},
    "recipes/extraction.md": {
        "cases.jsonl": SOME_INVOICES,
        "invoice.schema.json": (INVOICES / "invoice.schema.json").read_text(encoding="utf-8"),
    },
    "recipes/pytest.md": {},
    "recipes/monorepo.md": {},
    "recipes/llm-judge.md": {"cases.jsonl": cases(50), "app.py": APP},
}
"""Each page, with the files that it expects a reader's repository to have. The others start in an empty folder."""
WITH_COMMANDS = [
    page for page in PAGES if blocks(page, "sh") and page not in {REPOSITORY / "docs" / name for name in WHOLE_JOBS}
]


@pytest.mark.parametrize("page", WITH_COMMANDS, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_sh_blocks_run(page, request, workspace):
    if page in MANUAL:
        shutil.copytree(request.getfixturevalue("project"), workspace.path, dirs_exist_ok=True)
    shutil.copytree(REPOSITORY / "examples", workspace.path / "examples", ignore=shutil.ignore_patterns(".gatekeeper"))
    for text in blocks(page, "sh"):
        # The README starts in a clone, where uv supplies the command, and one of its lines runs these very tests.
        run_block(workspace, re.sub(r"^uv run (pytest.*)?", "", text, flags=re.M))


def product_or_judge(request):
    if request.body["model"] != "gpt-4.1-mini":
        return fair(request)
    invoice = next((row["reference"] for row in SOME_INVOICES if row["input"] == request.prompt), None)
    return Says(json.dumps(invoice) if invoice else "RIGHT")


@pytest.mark.parametrize("name", WHOLE_JOBS)
def test_a_recipe_from_top_to_bottom(name, workspace, endpoint):
    endpoint.script = product_or_judge
    for role in ("AUTHOR", "COMMITTER"):
        workspace.env |= {f"GIT_{role}_NAME": "Tests", f"GIT_{role}_EMAIL": "tests@example.com"}
    for file, content in WHOLE_JOBS[name].items():
        workspace.write(file, content)
    if WHOLE_JOBS[name]:
        workspace.commit()
        workspace.git("config", "user.name", "Tests")
    page = (REPOSITORY / "docs" / name).read_text(encoding="utf-8")
    for language, text in FENCE.findall(page.replace("https://api.openai.com/v1", endpoint.url)):
        if language == "sh":
            run_block(workspace, text, fresh=name == "quick-start.md")
        elif language in ("yaml", "python"):
            file, merged = re.match(r"# (\S+)( \(change these keys\))?\n", text).groups()
            before = yaml.safe_load((workspace.path / file).read_text(encoding="utf-8")) if merged else None
            workspace.write(file, before | yaml.safe_load(text) if merged else text)
    assert list(workspace.path.glob("**/.gatekeeper/runs/*/record.json"))


def anchor(heading):
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")


@every_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    for file, section in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if section:
            assert section in map(anchor, re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)), (
                file,
                section,
            )


def test_every_reason_has_an_entry_and_every_page_is_in_the_readme():
    entries = re.findall(r"^- `(\w+)`", (REPOSITORY / "docs/reference/reasons.md").read_text(encoding="utf-8"), re.M)
    assert sorted(entries) == sorted(get_args(ReasonCode))
    readme = (REPOSITORY / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in MANUAL if f"({page.relative_to(REPOSITORY)})" not in readme] == []


def test_the_generated_pages_are_current():
    """Making them also fails on a key or an option that has no description."""
    for file, text in generated_pages().items():
        assert file.read_text(encoding="utf-8") == text, "run python schemas/reference.py"


def test_the_manual_stays_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in (REPOSITORY / "README.md", *MANUAL)) <= 18_000
