"""Turning users' values into text and hashes."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

_MARK = r"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f])"
STACKED_ACCENTS = re.compile(rf"({_MARK}{{30}}){_MARK}++")
"""Normalising takes quadratic time in a run of accents, and no writing stacks thirty."""
_UNFINISHED = re.compile(r"[ ().+-]{0,2}\d[\d ().+-]*+(?![\w@])|[\w@.%+-]+", re.ASCII)
"""Matched against the end of a text, backwards."""


def as_text(value: Any) -> str:
    """Text as it is, and any other JSON value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON can spell but UTF-8 cannot. All text passes here on its way in."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def plain(text: str) -> str:
    """Without what a reader cannot see: space at the ends, the kind of line end, the way that an accent is encoded."""
    text = text.strip().replace("\r\n", "\n")
    if text.isascii() or unicodedata.is_normalized("NFC", text) or STACKED_ACCENTS.search(text):
        return text
    return unicodedata.normalize("NFC", text)


def same_text(one: Any, other: Any) -> bool:
    """Whether two JSON values read alike."""
    return one == other or plain(as_text(one)) == plain(as_text(other))


def shorten(text: str, limit: int) -> str:
    """The cut falls before a word or a run of numbers, because a mask cannot find half of an address."""
    if len(text) <= limit:
        return text
    kept = text[: limit - 1]
    unfinished = _UNFINISHED.match(kept[: -min(100, limit // 2) - 2 : -1])
    back = unfinished.end() if unfinished and unfinished.end() <= min(100, limit // 2) else 0
    return kept[: len(kept) - back] + "…"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: list[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def file_name(name: str) -> str:
    """Safe on any file system, and different for different names. Committed files are found by it."""
    safe = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:60].strip("-")
    return safe if safe == name else f"{safe}-{digest(name, length=6)}".lstrip("-")


def digest(*parts: Any, length: int = 16) -> str:
    """A hash of JSON values and dataclasses. Stored files hold these, so the encoding must never change."""
    return hashlib.sha256(to_json(parts)).hexdigest()[:length]


def in_points(share: float) -> str:
    return f"{abs(share) * 100:.1f} points"


def texts_in(value: Any) -> Iterator[str]:
    """Each text of a JSON value, at any depth. Keys are left out."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
