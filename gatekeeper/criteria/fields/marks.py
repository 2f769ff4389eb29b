"""One answer marked against its reference, field by field."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from gatekeeper.criteria.fields.rows import RowMatch, holds_rows, match_rows
from gatekeeper.criteria.fields.values import Key, is_blank, strict_key

Mode = Literal["strict", "soft"]
Metric = Literal["accuracy", "all_right", "name_f1", "row_f1"]
Outcome = Literal["right", "soft", "missing", "misread", "invented"]

ACCEPTED: dict[Mode, tuple[Outcome, ...]] = {"strict": ("right",), "soft": ("right", "soft")}


class Mark(NamedTuple):
    path: str
    outcome: Outcome
    expected: Any
    given: Any
    rows: RowMatch | None = None


@dataclass(slots=True)
class Marks:
    soft_key: Key
    row_key: str | None
    problem: str | None = None
    """Why the answer has no fields to mark. Then it scores 0, even where the reference is null."""
    fields: list[Mark] = field(default_factory=list)

    def key(self, mode: Mode) -> Key:
        return strict_key if mode == "strict" else self.soft_key

    def score(self, metric: Metric, mode: Mode) -> float:
        if self.problem:
            return 0.0
        if metric in ("name_f1", "row_f1"):
            return self._f1(self.key(mode), by_name=metric == "name_f1")
        accepted = ACCEPTED[mode]
        right = sum([mark.outcome in accepted for mark in self.fields])
        return right / len(self.fields) if metric == "accuracy" else float(right == len(self.fields))

    @property
    def expects_rows(self) -> bool:
        return any(mark.rows and mark.expected is not None for mark in self.fields)

    def add_object(self, expected: dict[str, Any], given: Any, prefix: str = "") -> None:
        members = given if isinstance(given, dict) else {}
        for name, value in expected.items():
            self._add(prefix + name, value, members.get(name))
        for name, value in members.items():
            if name not in expected and not is_blank(value):
                self._add(prefix + name, None, value)
        if not isinstance(given, dict) and not is_blank(given):
            self.fields.append(Mark(prefix.removesuffix("."), "invented", None, given))

    def _add(self, path: str, expected: Any, given: Any) -> None:
        kind = type(expected)
        if kind is type(given) and kind not in (dict, list) and expected == given:
            self.fields.append(Mark(path, "missing" if self.problem else "right", expected, given))
        elif kind is dict and expected:
            self.add_object(expected, given, f"{path}.")
        elif isinstance(given, dict) and is_blank(expected) and not is_blank(given):
            self.add_object({}, given, f"{path}.")
        else:
            rows = self._rows(expected, given)
            self.fields.append(Mark(path, self._outcome(expected, given, rows), expected, given, rows))

    def _rows(self, expected: Any, given: Any) -> RowMatch | None:
        if not holds_rows(given if expected is None else expected):
            return None
        given_rows = given if isinstance(given, list) else [] if is_blank(given) else [given]
        return match_rows(expected or [], given_rows, self.row_key)

    def _outcome(self, expected: Any, given: Any, rows: RowMatch | None) -> Outcome:
        if self.problem:
            return "missing"
        if rows and expected and isinstance(given, list) and all(isinstance(row, dict) for row in expected):
            # The match has done most of the work, and long lists are where the time goes.
            if not rows.lost and not rows.extra:
                return "right"
            if rows.expected == rows.given == rows.matched(self.soft_key, by_name=False):
                return "soft"
        elif strict_key(expected) == strict_key(given):
            return "right"
        elif self.soft_key(expected) == self.soft_key(given):
            return "soft"
        return "missing" if is_blank(given) else "invented" if is_blank(expected) else "misread"

    def _f1(self, key: Key, *, by_name: bool) -> float:
        lists = [mark.rows for mark in self.fields if mark.rows]
        total = sum(rows.expected + rows.given for rows in lists)
        return 2 * sum(rows.matched(key, by_name=by_name) for rows in lists) / total if total else 1.0
