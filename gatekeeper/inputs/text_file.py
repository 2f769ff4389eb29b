"""A file's bytes as text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from gatekeeper.errors import BadInput
from gatekeeper.inputs.tree import Source

_NOT_UTF8 = 'this is not UTF-8 text. Save the file as UTF-8 (in a spreadsheet, as "CSV UTF-8").'


@contextmanager
def open_text(source: Source, limit: int) -> Iterator[TextIO]:
    """Every kind of line end reads as a newline."""
    if source.size > limit:
        raise BadInput(source.name, None, f"the file has {source.size:,} bytes, and the limit is {limit:,}")
    try:
        with io.TextIOWrapper(source.open(), encoding="utf-8-sig") as stream:
            yield stream
    except UnicodeDecodeError:
        raise BadInput(source.name, _first_bad_line(source), _NOT_UTF8) from None


def _first_bad_line(source: Source) -> int | None:
    with source.open() as stream:
        for number, line in enumerate(stream, 1):
            try:
                line.decode()
            except UnicodeDecodeError:
                return number
    return None
