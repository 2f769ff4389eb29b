"""A line for each criterion of each check. It lies in the cache, which CI keeps where it keeps no records.

Appends of several processes do not mix, and a line that a kill or a full disk cut short is passed over.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from gatekeeper.domain.past_check import PastCheck, past_checks_of
from gatekeeper.domain.record import Record
from gatekeeper.errors import BadInput
from gatekeeper.store.home import Home
from gatekeeper.store.runs import read_record
from gatekeeper.text.adapters import adapter

HISTORY_FORMAT = 1
NAME = "history.jsonl"
RECORD_NAMES = ("record.json", "report.json")
"""The action's artifact has a record's content under the second name, also when it holds no record."""


def history_file(home: Home) -> Path:
    return home.path / "cache" / NAME


def append_history(home: Home, record: Record) -> None:
    # The record is stored already, and a point on a plot is not worth its verdict.
    with suppress(OSError):
        _append(home.folder("cache") / NAME, [record])


def keep_history(home: Home, records: Iterable[Record]) -> None:
    """Of records that are about to be deleted. It is outside the cache, which people clear."""
    _append(home.path / NAME, records, durable=True)


def load_history(home: Home, gate_file: str, criterion: str) -> list[PastCheck]:
    """The checks that judged the anchors, oldest first."""
    checks = (check for check in _read_lines(history_file(home)) if check.judge is not None)
    return [check for check in checks if (check.gate_file, check.criterion) == (gate_file, criterion)]


def checks_under(folder: Path, unread: list[str]) -> list[PastCheck]:
    """From the histories and records anywhere in a folder. `unread` gets a sentence for each that cannot be read."""
    files = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    checks = [check for file in files if file.name == NAME for check in _read_lines(file)]
    known = {check.run for check in checks}
    for file in files:
        if file.name in RECORD_NAMES and file.parent.name not in known and not file.parent.name.startswith(".2"):
            try:
                checks += past_checks_of(read_record(file))
            except BadInput as error:
                unread.append(str(error))
    return checks


def once_each(checks: Sequence[PastCheck]) -> list[PastCheck]:
    """Oldest first. A record says more than the line that an older release wrote for it."""
    ordered = sorted(checks, key=lambda check: (check.created, check.run is not None))
    return list({(check.created, check.gate_file, check.criterion): check for check in ordered}.values())


def _append(file: Path, records: Iterable[Record], durable: bool = False) -> None:
    rows = (asdict(check) for record in records for check in past_checks_of(record))
    rows = ({key: value for key, value in row.items() if value is not None} for row in rows)
    lines = "".join(json.dumps({"format": HISTORY_FORMAT} | row, separators=(",", ":")) + "\n" for row in rows)
    if lines:
        with file.open("ab") as stream:
            # The first line break ends whatever a killed process left unfinished.
            stream.write(b"\n" + lines.encode())
            stream.flush()
            if durable:
                os.fsync(stream.fileno())


def _read_lines(file: Path) -> Iterator[PastCheck]:
    for number, line in enumerate(file.read_bytes().splitlines() if file.exists() else (), 1):
        with suppress(ValueError, KeyError, TypeError):
            row = json.loads(line)
            if row["format"] > HISTORY_FORMAT:
                cause = f"this history has format {row['format']}. Upgrade Gatekeeper, or delete the file."
                raise BadInput(str(file), number, cause)
            yield adapter(PastCheck).validate_python(row)
