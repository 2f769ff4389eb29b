"""Characters that a terminal, a log or a page would obey, made visible."""

import re

from gatekeeper.text.secrets import scrub
from gatekeeper.text.strings import shorten

LONGEST_LINE = 2_000
LONGEST_BLOCK = 4_000

# Controls, direction overrides, invisible characters that hide a difference, and what XML or UTF-8 cannot hold.
# The joiners and the direction marks stay, because Persian, Hindi and emoji need them.
_OBEYED = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\xad\u034f\u115f\u1160\u180e\u200b\u2028-\u202e\u2060-\u206f\u3164\ud800-\udfff"
    r"\ufe00-\ufe0d\ufeff\uffa0\ufff9-\ufffb\ufffe\uffff\U000e0000-\U000e0fff]"
)


def visible(text: str) -> str:
    """Keeps line breaks."""
    if text.isascii() and text.isprintable():
        return text
    return _OBEYED.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n").replace("\t", "    "))


def block(text: str) -> str:
    return visible(shorten(text, LONGEST_BLOCK))


def line(text: str) -> str:
    return visible(shorten(text, LONGEST_LINE)).replace("\n", " ")


def log_line(text: str) -> str:
    """For standard error. On one line, quoted text cannot start a line of a CI log with a command."""
    return line(scrub(text)).replace("##[", "## [")


def without_commands(markup: str) -> str:
    """The same HTML or XML, spelt so that a GitHub Actions log finds no workflow command in it."""
    return markup.replace("##[", "##&#91;").replace("::", ":&#58;")
