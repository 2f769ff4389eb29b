"""Where labels are kept: `reviews/` for those that a verdict uses, and `.gatekeeper/labelling/` for work in hand."""

import glob
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from gatekeeper.errors import BadInput
from gatekeeper.judge.pieces import PIECES, as_json, piece_names
from gatekeeper.labelling.labels import LABEL_FORMAT, Batch, GivenLabel, Item, refuse_newer
from gatekeeper.store.home import Home, write_whole
from gatekeeper.text.adapters import adapter

FOLDER, SUFFIX = "labelling", ".labels.jsonl"


def asides_file(home: Home) -> Path:
    """Skips, and labels on disputes: what must reach neither the anchors nor a verdict."""
    return home.path / FOLDER / f"asides{SUFFIX}"


def write_given_labels(file: Path, labels: Iterable[GivenLabel]) -> None:
    rows = (
        {key: value for key, value in given._asdict().items() if value is not None} | {"format": LABEL_FORMAT}
        for given in sorted(labels)
    )
    write_labels(file, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def write_labels(file: Path, text: str) -> None:
    """A file of labels has one writer at a time, so any other draft is a killed one's, and must not get committed.

    When the last label is taken away, the file goes too.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    for draft in file.parent.glob(f".{glob.escape(file.name)}.*.tmp"):
        draft.unlink()
    if text:
        write_whole(file, text.encode())
    else:
        file.unlink(missing_ok=True)


def one_at_a_time(home: Home) -> AbstractContextManager[object]:
    """Held while labels are merged into a file, so that neither of two at once undoes the other."""
    from filelock import FileLock

    return FileLock(home.folder(FOLDER) / "lock")


def save_batch(home: Home, batch: Batch) -> None:
    write_whole(
        home.folder(FOLDER) / f"{batch.id}.json",
        to_json(asdict(replace(batch, items=[])) | {"items": list(map(_encode_item, batch.items))}),
    )


def load_batches(home: Home) -> Iterator[Batch]:
    """Newest first."""
    for file in sorted(home.path.glob(f"{FOLDER}/[!.]*.json"), key=lambda f: f.stat().st_mtime_ns, reverse=True):
        try:
            content = json.loads(file.read_bytes())
            refuse_newer(str(file), None, content["format"])
            yield adapter(Batch).validate_python(content | {"items": list(map(_decode_item, content["items"]))})
        except (ValueError, LookupError, TypeError) as error:
            raise BadInput(str(file), None, "this batch is damaged; delete it") from error


def _encode_item(item: Item) -> dict[str, Any]:
    """Each piece of the case stands under its name, and each piece of the answers as a list, such as `outputs`."""
    question = item.question
    written = list(map(as_json, question.answers))
    answers = {f"{name}s": [values[name] for values in written] for name in written[0]}
    rest = {"segments": item.segments, "swapped": item.swapped, "anchor": item.anchor, "claims": item.claims}
    return {"id": item.id} | question.case | answers | rest


def _decode_item(row: dict[str, Any]) -> dict[str, Any]:
    case = {name: row.get(name) for name in piece_names(per_answer=False)}
    lists = {
        name: list(map(PIECES[name].read, row[f"{name}s"]))
        for name in piece_names(per_answer=True)
        if f"{name}s" in row
    }
    answers = [dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=True)]
    return row | {"question": {"case": case, "answers": answers}}


@contextmanager
def new_journal(home: Home) -> Iterator[Path]:
    """For labels given in the terminal. It goes when the block ends well, and otherwise waits for the next command."""
    journal = home.folder(FOLDER) / f"sitting-{os.urandom(6).hex()}{SUFFIX}"
    with _holding(journal):
        yield journal
        journal.unlink(missing_ok=True)


def abandoned_journals(home: Home) -> Iterator[Path]:
    """Those of killed processes, oldest first. Each is held until the next is asked for."""
    aged = []
    for journal in home.path.glob(f"{FOLDER}/sitting-*{SUFFIX}"):
        with suppress(FileNotFoundError):
            aged.append((journal.stat().st_mtime_ns, journal))
    for _, journal in sorted(aged):
        from filelock import Timeout

        with suppress(Timeout), _holding(journal):
            if journal.exists():
                yield journal


@contextmanager
def _holding(journal: Path) -> Iterator[None]:
    from filelock import FileLock

    lock = journal.with_suffix(".lock")
    with FileLock(lock, timeout=0):
        yield
    if not journal.exists():
        lock.unlink(missing_ok=True)
