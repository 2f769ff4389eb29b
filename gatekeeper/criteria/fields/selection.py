"""Choosing fields by dotted paths. A path goes through a list, so `line_items.amount` is a column."""

from collections.abc import Sequence
from typing import Any

Paths = Sequence[Sequence[str]]


def split(path: str) -> list[str]:
    return path.removeprefix("$.").replace("[*]", "").split(".")


def has_path(value: Any, path: Sequence[str]) -> bool:
    """A null or an empty list on the way counts: the reference says there that nothing is expected."""
    if not path or value is None or value == []:
        return True
    if isinstance(value, list):
        return any(has_path(row, path) for row in value)
    return isinstance(value, dict) and path[0] in value and has_path(value[path[0]], path[1:])


def select(value: Any, paths: Paths, *, keep: bool) -> Any:
    """Keep only the fields at `paths`, or drop them."""
    if not paths:
        return value
    if isinstance(value, list):
        return [select(row, paths, keep=keep) for row in value]
    if not isinstance(value, dict):
        return value
    chosen = {}
    for name, item in value.items():
        below = [path[1:] for path in paths if path[0] == name]
        if below and all(below):
            chosen[name] = select(item, below, keep=keep)
        elif bool(below) == keep:
            chosen[name] = item
    return chosen
