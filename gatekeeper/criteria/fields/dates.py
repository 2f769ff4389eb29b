"""Reading a date as people write it."""

import re
from datetime import date, datetime, time

from gatekeeper.criteria.fields.locales import Conventions, month_number

_NUMERIC = re.compile(r"(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})\.?")
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d{1,2}) ?[月월] ?(\d{1,2}) ?[日일]")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d.*")
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|º|\.)?"
_MONTH = r"(?P<month>[^\W\d]{3,})\.?"
_YEAR = r"(?P<year>\d{4})(?: ?[гр]\.)?"
_NAMED = (
    re.compile(rf"{_DAY}[ -]?(?:of |de )?{_MONTH},?[ -]?(?:de )?{_YEAR}"),
    re.compile(rf"{_MONTH} {_DAY}(?:, ?| ){_YEAR}"),
)


def read_date(text: str, locale: Conventions) -> date | None:
    """`text` is in lower case, with single spaces. A time other than midnight makes the result a datetime."""
    try:
        if numeric := _NUMERIC.fullmatch(text):
            return _numeric(numeric[1], numeric[3], numeric[4], numeric[2], locale.date_order)
        if parts := _EAST_ASIAN.fullmatch(text):
            return date(*map(int, parts.groups()))
        if _TIMESTAMP.fullmatch(text):
            moment = datetime.fromisoformat(text.upper())
            return moment.date() if moment.time() == time() and not moment.utcoffset() else moment
        for pattern in _NAMED:
            if (named := pattern.fullmatch(text)) and (month := month_number(named["month"], locale)):
                return date(int(named["year"]), month, int(named["day"]))
    except ValueError:
        pass  # Shaped like a date, but not in the calendar.
    return None


def _numeric(first: str, second: str, third: str, mark: str, order: str) -> date | None:
    a, b, c = int(first), int(second), int(third)
    if len(first) == 4 and len(third) <= 2:
        return date(a, b, c)
    if len(first) > 2:
        return None
    if len(third) == 4:
        if a > 12 or b > 12 or a == b:
            order = "dmy" if a > 12 else "mdy"
        if order == "dmy":
            return date(c, b, a)
        return date(c, a, b) if order == "mdy" else None
    # With a short year any part could be the year, and 1.2.10 is more often a version than a date.
    if not order or len(third) != 2 or (mark != "/" and len(first + second) != 4):
        return None
    parts = dict(zip(order, (a, b, c), strict=True))
    return date(parts["y"] + (2000 if parts["y"] < 69 else 1900), parts["m"], parts["d"])
