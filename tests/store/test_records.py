"""Records open whole in every later release. Never regenerate a record-N/: add a folder for a new format."""

import json
import random
import shutil
from pathlib import Path

import pytest
from pydantic_core import to_jsonable_python
from support.workspace import answers, content_of

from gatekeeper.store.parts import CHUNK_BYTES, read_lines, write_part
from gatekeeper.store.runs import load_run

FIXTURE = Path(__file__).with_name("record-1")
every_format = pytest.mark.parametrize("version", [1, 2])


def holds(loaded, stored):
    """A later release may add keys, but loses none."""
    if isinstance(stored, dict):
        return all(key in loaded and holds(loaded[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(loaded) == len(stored) and all(map(holds, loaded, stored))
    return loaded == stored


@every_format
def test_each_format_opens_whole(version):
    folder = FIXTURE.with_name(f"record-{version}")
    run, stored = to_jsonable_python(load_run(folder)), {}
    for file in folder.iterdir():
        part, kind = file.name.split(".")[:2]
        content = content_of(file)
        stored[part] = json.loads(content) if kind == "json" else list(map(json.loads, content.splitlines()))
    assert len(stored) >= 6 and all(stored.values()) and holds(run, stored) and run["record"]["format"] == version
    assert run["candidate"][0]["tool_calls"] == [{"name": "search", "arguments": {"q": "Größe"}}]


def copied(workspace, version):
    workspace.scored([1], [1])
    return Path(shutil.copytree(FIXTURE.with_name(f"record-{version}"), workspace.path / "old"))


@every_format
def test_the_commands_open_each_format(workspace, version):
    copied(workspace, version)
    assert "Review" in workspace.run("report", "old").out
    assert workspace.run("rescore", "old").code == 12
    workspace.gate(baseline="old", candidate="old")
    workspace.commit()
    assert workspace.check("--base-ref", "main").criterion["baseline"] == 0.5


@pytest.mark.parametrize("command", [["report"], ["rescore"], ["diagnose", FIXTURE], ["check", "--baseline"]])
def test_a_newer_format_is_refused_by_name(workspace, command):
    workspace.write("old/record.json", json.loads((copied(workspace, 1) / "record.json").read_bytes()) | {"format": 3})
    assert "format 3" in workspace.run(*command, "old").error


@pytest.mark.parametrize(("version", "name", "where"), [(1, "cases.jsonl", ", line 3"), (2, "cases.jsonl.zst", ":")])
def test_a_part_that_was_cut_short_is_named(workspace, version, name, where):
    workspace.write(f"old/{name}", (copied(workspace, version) / name).read_bytes()[:-20])
    assert name + where in workspace.run("report", "old").error


@pytest.mark.parametrize("ending", ["", ".zst"])
def test_lines_of_any_length_are_read_whole(tmp_path, ending):
    draws, file = random.Random(0), tmp_path / f"rows.jsonl{ending}"
    sizes = [0, 1, CHUNK_BYTES - 1, CHUNK_BYTES, 20 * CHUNK_BYTES, *draws.choices(range(3000), k=200), 5]
    lines = [draws.randbytes(size).replace(b"\n", b" ") for size in sizes]
    write_part(file, [b"\n".join(lines)])
    assert [line for some in read_lines(file) for line in some.removesuffix(b"\n").split(b"\n")] == lines


def test_what_two_records_share_is_stored_once_and_outlasts_either(workspace):
    workspace.scored([1] * 40, [1] * 40)
    first = workspace.path / workspace.check().json["record"]
    workspace.write("candidate.jsonl", answers("newer", [True] * 40, scores={"quality": 0.5}))
    second = workspace.path / workspace.check().json["record"]
    shared = {file.name.split(".")[0] for file in second.iterdir() if file.samefile(first / file.name)}
    assert shared == {"cases", "baseline", "judgements"}
    shutil.rmtree(first)
    assert len(load_run(second).baseline) == 40


def test_a_side_of_a_record_can_be_named_as_a_file(workspace):
    workspace.scored([1] * 40, [0.5] * 40)
    record = workspace.check().json["record"]
    sides = [f"{record}/candidate.jsonl", f"{record}/baseline.jsonl.zst"]
    turned = workspace.check("--baseline", sides[0], "--candidate", sides[1]).criterion
    assert (turned["baseline"], turned["candidate"]) == (0.5, 1)
    assert workspace.run("report", *sides).code == 0
    shutil.copy(workspace.path / sides[1], workspace.path / "candidate.jsonl.zst")
    assert workspace.check().criterion["candidate"] == 0.5


def test_a_later_check_changes_no_record(workspace):
    workspace.scored([1] * 40, [1] * 40)
    first = workspace.path / workspace.check().json["record"]
    before = {file: file.read_bytes() for file in first.iterdir()}
    assert workspace.path / workspace.check().json["record"] != first
    assert {file: file.read_bytes() for file in first.iterdir()} == before


def test_a_row_leaves_out_its_own_nulls_and_keeps_those_of_the_user(workspace):
    rows = answers("new", [1], metadata={"note": None}, tool_calls=[{"name": "ping", "arguments": {"to": None}}])
    workspace.sides(rows, rows)
    workspace.gate(criteria=[], contracts=[{"name": "short", "type": "length", "max": 99}])
    folder = workspace.path / workspace.check().json["record"]
    stored = json.loads(content_of(folder / "candidate.jsonl.zst"))
    assert None not in stored.values()
    assert (stored["metadata"], stored["tool_calls"][0]["arguments"]) == ({"note": None}, {"to": None})
