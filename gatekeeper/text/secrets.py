"""The secrets in the environment and in `.env` files, which nothing may store or show.

A *key* is a secret that no ordinary text contains, and is removed everywhere. A password such as `postgres` is also a
word that a right answer can have, so it is removed only from errors, which are never scored.
"""

import os
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

from pydantic_core import to_json

from gatekeeper.text.secret_values import IN_A_URL, env_file_values, is_secret_name, secrets_inside, spellings
from gatekeeper.text.strings import well_formed

KEY_MARK = "[key]"
SHORTEST_KEY = 8
"""Shorter values, such as `ollama` or `EMPTY`, are placeholders that ordinary text can contain."""
SHORTEST_PASSWORD = 3
SHORTEST_SETTING = 6
"""Of a value in a `.env` file whose name says nothing of a secret."""
FRAGMENT = 12
"""So much of a key is removed from an error that has cut it short or wrapped it."""

_KEY_NAME = re.compile(r"(?:^|_)(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD)(?:_|$)(?!FILE|PATH|DIR|ID$|URL|NAME)")
_SWITCHES = frozenset({"true", "false", "yes", "off", "none", "null"})

_named_keys: set[str] = set()
_named_passwords: set[str] = set()
_from_files: dict[Path, frozenset[tuple[str, str]]] = {}


key_variables: set[str] = set()
"""Those that the gate file names as keys."""


def protect(variable: str | None) -> None:
    """Treat this environment variable as a key, whatever its name, and even after it is unset."""
    key_variables.update(filter(None, [variable]))
    if variable:
        protect_value(os.environ.get(variable, "").strip(), is_key=True)


def protect_value(value: str, *, is_key: bool) -> None:
    """As a key, or else as a password."""
    named = _named_keys if is_key else _named_passwords
    if value not in named and len(value) >= (SHORTEST_KEY if is_key else SHORTEST_PASSWORD):
        named.add(value)
        known_keys.cache_clear()
        _in_errors.cache_clear()


def protect_env_files(folder: Path) -> None:
    """Treat as secrets the values in the `.env` files that code which runs in `folder` may load."""
    values = frozenset(env_file_values(folder))
    if values != _from_files.get(folder, frozenset()):
        _from_files[folder] = values
        known_keys.cache_clear()


@cache
def known_keys() -> tuple[str, ...]:
    """In each of their spellings. Longest first, so that a key that contains another goes whole."""
    keys = set(_named_keys)
    for name, raw in os.environ.items():
        value = raw.strip()
        is_long = len(value) >= 20 or (len(value) >= 12 and not value.isalpha())
        if is_long and _KEY_NAME.search(name.upper()) and not value.startswith(("/", "~")):
            keys.add(value)
    keys.update(filter(_looks_random, _passwords()))
    return tuple(sorted({spelling for key in keys for spelling in spellings(key)}, key=len, reverse=True))


@lru_cache(maxsize=1)
def keys_in_json(keys: tuple[str, ...]) -> list[bytes]:
    """As `to_json` spells them inside a text."""
    return [to_json(well_formed(key))[1:-1] for key in keys]


def scrub(text: str) -> str:
    for key in known_keys():
        text = text.replace(key, KEY_MARK)
    return text


def scrub_error(text: str) -> str:
    """For an exception's message or a process's standard error."""
    words, fragments = _in_errors(known_keys(), frozenset(os.environ.items()), frozenset(_from_files.values()))
    hidden = [found.span(1) for found in IN_A_URL.finditer(text)]
    hidden += [found.span(1) for found in words.finditer(text)]
    if fragments:
        hidden += [(at, at + FRAGMENT) for at in range(len(text)) if text[at : at + FRAGMENT] in fragments]
    pieces, position = [], -1
    for start, end in sorted(hidden):
        if start > position:
            pieces += [text[max(position, 0) : start], KEY_MARK]
        position = max(position, end)
    return scrub("".join(pieces) + text[max(position, 0) :])


@lru_cache(maxsize=1)
def _in_errors(keys: tuple[str, ...], *_variables: object) -> tuple[re.Pattern[str], frozenset[str]]:
    values = {value for value in _passwords() if len(value) >= SHORTEST_PASSWORD}
    values |= {value for pairs in _from_files.values() for _, value in pairs if len(value) >= SHORTEST_SETTING}
    spelt = {spelling for value in values if value.lower() not in _SWITCHES for spelling in spellings(value)}
    # A short one counts only as a whole word, which can follow an escape such as \n or %3A.
    start, end = r"(?:(?<![^\W_])|(?<=\\[nrt])|(?<=%\w\w))", r"(?![^\W_])"
    patterns = [
        re.escape(text) if len(text) >= FRAGMENT else start + re.escape(text) + end
        for text in sorted(spelt, key=len, reverse=True)
    ]
    fragments = frozenset(key[at : at + FRAGMENT] for key in keys for at in range(len(key) - FRAGMENT + 1))
    return re.compile(f"(?=({'|'.join(patterns) or '(?!)'}))"), fragments


def _passwords() -> Iterator[str]:
    """Whatever a variable's name, or a value's shape, marks as secret."""
    yield from _named_passwords
    for name, raw in (*os.environ.items(), *(pair for pairs in _from_files.values() for pair in pairs)):
        value = raw.strip()
        if is_secret_name(name) and not (value.startswith(("/", "~")) and _is_path(value)):
            yield value
            # An error can quote one line of a private key, or the token after `Bearer`.
            yield from (part for part in value.split() if part != value and _looks_random(part))
        yield from secrets_inside(value)


def _is_path(value: str) -> bool:
    return os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111


def _looks_random(value: str) -> bool:
    """Unlike `postgres`, `your-api-key-here`, an address or a file's name."""
    if len(value) < 12 or re.search(r"\s|://|\.[a-z]{2,4}$", value):
        return False
    has_digit, has_letter = bool(re.search(r"\d", value)), bool(re.search(r"[^\W\d_]", value))
    return (has_digit and has_letter) or (len(value) >= 20 and value not in (value.lower(), value.upper()))
