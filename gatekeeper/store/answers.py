"""A product's answers, kept so that none is paid for twice.

Each version of a product has one file, to which a line is appended as each answer comes. Appends of several processes
do not mix, and a line that a kill or a full disk cut short is skipped.
"""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gatekeeper.domain.rows import Answer, Case
from gatekeeper.store.home import Home
from gatekeeper.text.adapters import adapter
from gatekeeper.text.strings import digest

FORMAT = 2
MAX_BYTES = 256 * 2**20
MAX_FILES = 200
PARAMETERS = "parameters"
"""The question under which a file has its `parameters`."""


@dataclass(slots=True)
class CachedAnswer:
    question: str
    """A hash, so that the cache holds no input."""
    at: float
    answer: Answer | None = None
    parameters: dict[str, Any] | None = None
    """In place of an answer: what the model was really sent."""


def question_key(case: Case, repeat: int) -> str:
    return digest(case.case_id, case.input, repeat, length=24)


class AnswerCache:
    def __init__(self, home: Home, version: str) -> None:
        folder = home.folder("cache") / "answers"
        folder.mkdir(exist_ok=True)
        self._path = folder / f"{digest(FORMAT, version, length=24)}.jsonl"
        self.failure: OSError | None = None
        """Why some answers were not kept. A run that has paid for them goes on."""

    def read(self, max_age: float) -> dict[str, CachedAnswer]:
        found, oldest = {}, time.time() - max_age
        with suppress(OSError), self._path.open("rb") as stream:
            for line in filter(bytes.strip, stream):
                with suppress(ValidationError):
                    entry = adapter(CachedAnswer).validate_json(line)
                    if entry.at >= oldest:
                        found[entry.question] = entry
            os.utime(self._path)
        return found

    def add(self, question: str, answer: Answer) -> None:
        self.add_all({question: answer}, {})

    def add_all(self, answers: dict[str, Answer], parameters: dict[str, Any]) -> None:
        now = time.time()
        entries = [CachedAnswer(question, now, answer) for question, answer in answers.items()]
        if parameters:
            entries.append(CachedAnswer(PARAMETERS, now, parameters=parameters))
        lines = b"\n".join([adapter(CachedAnswer).serializer.to_json(entry, exclude_none=True) for entry in entries])
        try:
            with self._path.open("ab", buffering=0) as stream:
                # The first line break ends whatever a killed process left unfinished.
                stream.write(b"\n" + lines + b"\n")
        except OSError as error:
            self.failure = error

    def drop(self) -> None:
        self._path.unlink(missing_ok=True)

    def trim(self) -> None:
        """Remove the files that were used longest ago. The one in use stays, whatever its size."""
        files: list[tuple[float, int, Path]] = []
        for path in self._path.parent.iterdir():
            with suppress(FileNotFoundError):
                status = path.stat()
                files.append((status.st_mtime, status.st_size, path))
        total = 0
        for rank, (_, size, path) in enumerate(sorted(files, reverse=True)):
            total += size
            if (total > MAX_BYTES or rank >= MAX_FILES) and path != self._path:
                path.unlink(missing_ok=True)
