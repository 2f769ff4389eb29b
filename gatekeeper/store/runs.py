"""Run records. Each is a folder that appears whole and is never changed."""

import io
import json
import os
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields, replace
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from operator import is_
from pathlib import Path
from typing import Any

from pydantic_core import SchemaSerializer, core_schema, to_json

from gatekeeper.domain.judgement import Judged
from gatekeeper.domain.record import RECORD_FORMAT, Record, Run
from gatekeeper.domain.rows import Answer, Case
from gatekeeper.domain.scores import CaseScore
from gatekeeper.errors import BadInput, CannotCheck
from gatekeeper.store.home import Home
from gatekeeper.store.parts import COMPRESSED, DAMAGED, read_lines, read_part, share_parts, write_part
from gatekeeper.text.adapters import adapter
from gatekeeper.text.masking import MASK_MARK, Mask
from gatekeeper.text.secrets import KEY_MARK
from gatekeeper.text.strings import count
from gatekeeper.version import __version__

Scores = dict[str, list[CaseScore]]

ROWS = {"cases": Case, "baseline": Answer, "candidate": Answer, "judgements": Judged, "released": Answer}
OPTIONAL_ROWS = ("released",)
PARTS = ("scores.json", *(f"{part}.jsonl" for part in ROWS))
"""Format 2 compresses these, and format 1 did not."""
RECORD_FILES = ("record.json", *PARTS, *(name + COMPRESSED for name in PARTS))
OF_THE_CASE = ("input", "reference", "segments", "group", "expected_calls", "relevant")
"""What an answer's row said of its case. A record holds the case itself."""
BY_AGE = {"latest": 0, "previous": 1}
ABANDONED_AFTER = 24 * 3600
ROWS_A_WRITE = 100
SHARED_WITH = 20
"""How many of the newest records are searched for the same parts."""


def save_run(home: Home, run: Run, mask: Mask) -> Run:
    """Gives the run back with its record as it was stored: named, dated and masked."""
    runs, now = home.folder("runs"), datetime.now(UTC)
    name = f"{now:%Y%m%dT%H%M%SZ}-{os.urandom(3).hex()}{'-rescored' if run.record.rescored_from else ''}"
    record = replace(mask.deep(run.record), id=name, record=home.shown(runs / name), gatekeeper=__version__)
    record.created = now.isoformat(timespec="microseconds")

    def lines(rows: Iterable[Any], kind: type) -> Iterator[bytes]:
        left, as_json = map(mask.deep, rows) if mask.has_patterns else iter(rows), _row_serializer(kind).to_json
        while some := list(islice(left, ROWS_A_WRITE)):
            yield b"\n".join(map(as_json, some)) + b"\n"

    _remove_abandoned(runs)
    draft = runs / f".{name}"
    try:
        draft.mkdir()
        for part, kind in ROWS.items():
            if getattr(run, part) or part not in OPTIONAL_ROWS:
                write_part(draft / f"{part}.jsonl{COMPRESSED}", lines(getattr(run, part), kind))
        scores = mask.deep(run.scores) if mask.has_patterns else run.scores
        write_part(draft / f"scores.json{COMPRESSED}", [adapter(Scores).dump_json(scores), b"\n"])
        share_parts(draft, sorted(runs.glob("2*"))[-SHARED_WITH:])
        write_part(draft / "record.json", [to_json(record, indent=1), b"\n"])
        draft.rename(runs / name)
    except OSError as error:
        raise CannotCheck(f"The record could not be stored in {runs}: {error.strerror}.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return replace(run, record=record)


def _row_serializer(kind: type) -> SchemaSerializer:
    """It leaves out a row's own keys that are null, and no others."""
    names = [field.name for field in fields(kind) if not (kind is Answer and field.name in OF_THE_CASE)]
    is_null = partial(is_, None)
    keys = [
        core_schema.dataclass_field(name, core_schema.any_schema(), serialization_exclude_if=is_null) for name in names
    ]
    schema = core_schema.dataclass_schema(
        kind, core_schema.dataclass_args_schema(kind.__name__, keys), names, slots=True
    )
    return SchemaSerializer(schema, {"ser_json_inf_nan": "constants"})


def load_record(folder: Path) -> Record:
    file = folder / "record.json"
    if not file.is_file():
        raise BadInput(str(folder), None, "this is no stored run: it has no record.json")
    return read_record(file)


def read_record(file: Path) -> Record:
    content = file.read_bytes()
    try:
        version = json.loads(content)["format"]
        newer = version > RECORD_FORMAT
    except (ValueError, LookupError, TypeError) as error:
        raise BadInput(str(file), None, "this is not a record that Gatekeeper wrote") from error
    if newer:
        cause = f"the record has format {version}, and this Gatekeeper reads up to {RECORD_FORMAT}; upgrade it"
        raise BadInput(str(file), None, cause)
    record: Record = _parse(Record, content, file)
    return record


def load_run(folder: Path) -> Run:
    run = Run(load_record(folder), may_be_masked=False)
    ending = COMPRESSED if run.record.format > 1 else ""
    for part, kind in ROWS.items():
        file = folder / f"{part}.jsonl{ending}"
        if part in OPTIONAL_ROWS and not file.exists():
            continue
        rows, has_mark = _read_rows(kind, file)
        setattr(run, part, rows)
        run.may_be_masked |= has_mark
    file = folder / f"scores.json{ending}"
    run.scores = _parse(Scores, read_part(file), file)
    return run


def list_runs(home: Home) -> list[Path]:
    """Oldest first."""
    records = home.path.glob("runs/[!.]*/record.json")
    return [file.parent for file in sorted(records, key=lambda f: (f.parent.name[:16], f.stat().st_mtime_ns))]


def recent_runs(home: Home, kinds: Collection[str] = ("check", "run")) -> Iterator[tuple[Path, Record]]:
    """Newest first. A check of the anchors has no answers, and a rescored copy has no new ones, so neither counts."""
    for folder in reversed(list_runs(home)):
        record = load_record(folder)
        if record.kind in kinds and not record.rescored_from:
            yield folder, record


def find_run(home: Home, name: str, kinds: Collection[str] = ("check", "run")) -> Path:
    """`name` is a folder, an id or the start or end of one. `latest` and `previous` are the newest of these `kinds`."""
    for path in (Path(name), home.gate_folder / name):
        if (path / "record.json").is_file() or (path.name == "record.json" and path.is_file()):
            return path if path.is_dir() else path.parent
    runs = list_runs(home)
    if runs and name in BY_AGE:
        newest_first = [folder for folder, _ in islice(recent_runs(home, kinds), BY_AGE[name] + 1)]
        if len(newest_first) > BY_AGE[name]:
            return newest_first[-1]
        commands = " and ".join(f"`gatekeeper {kind}`" for kind in kinds)
        raise CannotCheck(
            f"`{name}` counts the answers that {commands} stored, which is {count(len(newest_first), 'run')}."
        )
    found = [run for run in runs if run.name.startswith(name) or run.name.endswith(name)]
    if len(found) == 1:
        return found[0]
    if not runs:
        raise CannotCheck(
            f"There are no stored runs in {home.path}. `gatekeeper check` and `gatekeeper run` make them."
        )
    newest = ", ".join(run.name for run in (found or runs)[-5:])
    raise CannotCheck(
        f"{'Several stored runs match' if found else 'No stored run matches'} {name!r}. Newest: {newest}."
    )


def delete_run(folder: Path) -> None:
    """It becomes a draft first, so that a kill leaves no half of a record."""
    draft = folder.rename(folder.with_name(f".{folder.name}"))
    if draft.is_symlink():
        draft.unlink()
    else:
        shutil.rmtree(draft)


def _remove_abandoned(runs: Path) -> None:
    """A killed process leaves its draft. A young one may belong to a process that is still writing."""
    for draft in runs.glob(".2*"):
        started = datetime.strptime(draft.name[1:17], "%Y%m%dT%H%M%S%z")
        if time.time() - started.timestamp() > ABANDONED_AFTER:
            shutil.rmtree(draft, ignore_errors=True)


def _parse(kind: Any, content: bytes, file: Path) -> Any:
    try:
        return adapter(kind).validate_json(content)
    except ValueError as error:
        raise BadInput(str(file), None, DAMAGED) from error


def _read_rows(kind: Any, file: Path) -> tuple[list[Any], bool]:
    """With whether any of them has the mark of a mask or of a removed key."""
    rows: list[Any] = []
    parse, has_mark = adapter(kind).validator.validate_json, False
    for lines in read_lines(file):
        has_mark = has_mark or (b"[" in lines and (MASK_MARK.encode() in lines or KEY_MARK.encode() in lines))
        try:
            for line in io.BytesIO(lines):
                rows.append(parse(line))
        except ValueError as error:
            raise BadInput(str(file), len(rows) + 1, DAMAGED) from error
    return rows, has_mark
