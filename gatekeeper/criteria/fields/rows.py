"""Matching the rows of two lists, whatever their order."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from gatekeeper.criteria.fields.values import Key, strict_key

_USUAL_NAMES = ("name", "description", "title", "item", "label", "sku", "id")


@dataclass(slots=True)
class RowMatch:
    """Rows are matched one to one, so a repeated row earns nothing."""

    expected: int
    given: int
    name: str | None
    """The key that names a row. None when rows have no name but themselves."""
    lost: list[Any]
    """Expected rows without a strictly equal one in the answer."""
    extra: list[Any]

    def matched(self, key: Key, *, by_name: bool) -> int:
        if not self.lost:
            return self.expected
        lost, _ = unmatched(self.lost, self.extra, (lambda row: key(self.name_of(row))) if by_name else key)
        return self.expected - len(lost)

    def name_of(self, row: Any) -> Any:
        name = row.get(self.name) if isinstance(row, dict) else None
        return row if name is None else name


def holds_rows(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(row, dict | str) for row in value)


def match_rows(expected: list[Any], given: list[Any], row_key: str | None) -> RowMatch:
    # Most lists and most rows are right to the byte, which is far cheaper to see than a key is to make.
    lost, extra = ([], []) if to_json(expected) == to_json(given) else unmatched(expected, given, to_json)
    lost, extra = unmatched(lost, extra, strict_key)
    return RowMatch(len(expected), len(given), _name_key(expected or given, row_key), lost, extra)


def unmatched(expected: list[Any], given: list[Any], key: Key) -> tuple[list[Any], list[Any]]:
    """The rows of each list that have no partner in the other."""
    if not expected or not given:
        return expected, given
    expected_keys, given_keys = list(map(key, expected)), list(map(key, given))
    return _beyond(expected, expected_keys, Counter(given_keys)), _beyond(given, given_keys, Counter(expected_keys))


def _beyond(rows: list[Any], keys: list[Any], partners: Counter[Any]) -> list[Any]:
    left = []
    for row, key in zip(rows, keys, strict=True):
        if partners.get(key):
            partners[key] -= 1
        else:
            left.append(row)
    return left


def _name_key(rows: list[Any], row_key: str | None) -> str | None:
    first = rows[0] if rows and isinstance(rows[0], dict) else {}
    for key in (row_key, *_USUAL_NAMES):
        if key in first:
            return key
    return next((key for key, value in first.items() if isinstance(value, str)), None)
