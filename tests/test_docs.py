"""The manual is true: its YAML loads, its commands exist and run, and its links lead somewhere."""

import re
import shlex
import shutil
from typing import get_args

import click
import pytest
import yaml
from support.workspace import REPOSITORY

from gatekeeper.cli import gatekeeper
from gatekeeper.domain.record import ReasonCode
from gatekeeper.inputs.policy_file import read_policy
from gatekeeper.inputs.tree import Folder, require
from gatekeeper.workflows.project import CONTRACTS, CRITERIA, read_gate

PAGES = [*REPOSITORY.glob("*.md"), *sorted(REPOSITORY.glob("docs/*.md")), *REPOSITORY.glob("examples/*/*.md")]
PAGES += REPOSITORY.glob("anchors/*.md")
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
            workspace.write(
                "gate.yaml", text + yaml.safe_dump({key: rest[key] for key in rest.keys() - settings.keys()})
            )
            assert read_gate(require(Folder(workspace.path), "gate.yaml"), CONTRACTS, CRITERIA).contracts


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


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(any(commands(text)) for text in blocks(page, "sh"))],
    ids=lambda page: page.name,
)
def test_sh_blocks_run(page, workspace):
    """In order, in a folder that has the examples and what `init` writes."""
    shutil.copytree(REPOSITORY / "examples", workspace.path / "examples", ignore=shutil.ignore_patterns(".gatekeeper"))
    listed = [words for text in blocks(page, "sh") for words in commands(text)]
    for words in listed if ["init"] in listed else [["init"], *listed]:
        done = workspace.run(*words)
        assert done.code in (0, 10), f"{words}: {done.out}{done.err}"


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
    entries = re.findall(r"^## `(\w+)`", (REPOSITORY / "docs/reasons.md").read_text(encoding="utf-8"), re.M)
    assert sorted(entries) == sorted(get_args(ReasonCode))
    readme = (REPOSITORY / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in REPOSITORY.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
