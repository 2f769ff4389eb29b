"""Saying in words where an answer lost marks."""

import json
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from typing import Any

from gatekeeper.criteria.fields.marks import ACCEPTED, Marks, Metric, Mode
from gatekeeper.criteria.fields.rows import RowMatch, unmatched
from gatekeeper.criteria.fields.values import Key, is_blank

_SHOWN = 5


def faults(marks: Marks, metric: Metric, mode: Mode) -> list[str]:
    if marks.problem:
        return [marks.problem]
    found: list[str] = []
    for mark in marks.fields:
        if mark.outcome in ACCEPTED[mode]:
            continue
        rows = mark.rows and list(_row_faults(mark.path, mark.rows, marks.key(mode), metric))
        if rows:
            found += rows
        elif metric in ("accuracy", "all_right"):
            found.append(_fault(mark.path, mark.expected, mark.given))
    return found


def summarise(found: list[str]) -> str:
    more = [f"and {len(found) - _SHOWN:,} more"] if len(found) > _SHOWN else []
    return "; ".join(found[:_SHOWN] + more)


def _row_faults(path: str, rows: RowMatch, key: Key, metric: Metric) -> Iterator[str]:
    lost, extra = unmatched(rows.lost, rows.extra, key)
    by_name: dict[Hashable, deque[Any]] = defaultdict(deque)
    for row in extra:
        by_name[key(rows.name_of(row))].append(row)
    for row in lost:
        name = rows.name_of(row)
        if not (partners := by_name.get(key(name))):
            yield f"{path} lacks the row {_quote(name)}"
            continue
        partner = partners.popleft()
        if metric == "name_f1":
            continue
        if isinstance(row, dict) and isinstance(partner, dict):
            for column in row | partner:
                if key(row.get(column)) != key(partner.get(column)):
                    yield _fault(f"{path}[{_quote(name)}].{column}", row.get(column), partner.get(column))
        else:
            yield _fault(f"{path}[{_quote(name)}]", row, partner)
    for partners in by_name.values():
        yield from (f"{path} has the extra row {_quote(rows.name_of(row))}" for row in partners)


def _fault(path: str, expected: Any, given: Any) -> str:
    if is_blank(given) and not is_blank(expected):
        return f"{path} is missing (expected {_quote(expected)})"
    if is_blank(expected) and not is_blank(given):
        return f"{path} is invented ({_quote(given)})"
    return f"{path} is {_quote(given)}, not {_quote(expected)}"


def _quote(value: Any) -> str:
    # A value is shown whole or not at all: half of an e-mail address would get past the privacy mask.
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else f"<{len(text):,} characters>"
