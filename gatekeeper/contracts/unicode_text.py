"""Text as a reader sees it, and as a browser takes a host."""

import re
import unicodedata

INVISIBLE = re.compile("[\u00ad\u034f\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
# Normalising takes quadratic time in a run of accents, and no writing stacks thirty.
_MARK = r"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f])"
_LONG_RUN = re.compile(rf"({_MARK}{{30}}){_MARK}++")


def as_seen(text: str) -> str:
    """With no invisible marks, and one encoding for accents, ligatures and full-width letters."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", _LONG_RUN.sub(r"\1", INVISIBLE.sub("", text)))
