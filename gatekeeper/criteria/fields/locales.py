"""What a locale says about numbers and dates. Babel is imported only when a locale or a month's name needs it."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from gatekeeper.domain.rows import Case, Missing

if TYPE_CHECKING:
    from babel import Locale

# No month's name means different months in two of these, so they are understood under any locale.
_ALWAYS_UNDERSTOOD = ("en", "de", "fr", "es", "it", "pt", "nl")


@dataclass(frozen=True, eq=False)
class Conventions:
    name: str = ""
    decimal: str = ""
    group: str = ""
    date_order: str = ""
    """Such as `dmy`."""


NO_LOCALE = Conventions()


@lru_cache(maxsize=1024)
def conventions(name: str) -> Conventions | None:
    """For `de`, `de-CH`, `de_DE.UTF-8` or `German`. None when there is no such locale."""
    locale = _locale(name.strip())
    if locale is None:
        return None
    symbols = locale.number_symbols["latn"]
    pattern = re.sub(r"'[^']*'", "", locale.date_formats["short"].pattern).lower()
    order = "".join(sorted("dmy", key=pattern.find))
    return Conventions(str(locale), symbols["decimal"], symbols["group"], order)


def case_conventions(case: Case, gate_locale: str | None) -> Conventions | Missing:
    default = (gate_locale and conventions(gate_locale)) or NO_LOCALE
    if name := _stated(case, "locale"):
        return conventions(name) or Missing(f"the case's locale, {name!r}, is unknown")
    if name := _stated(case, "language"):
        found = conventions(name) or NO_LOCALE
        # `en` says less than the gate's `en_GB`, and alone it would mean American dates.
        return default if default.name.startswith(f"{found.name}_") else found
    return default


def month_number(word: str, locale: Conventions) -> int | None:
    names = (locale.name, *_ALWAYS_UNDERSTOOD) if locale.name else _ALWAYS_UNDERSTOOD
    return next((_months(name)[word] for name in names if word in _months(name)), None)


def _stated(case: Case, key: str) -> str | None:
    value = (case.metadata or {}).get(key) or case.segments.get(key)
    return str(value) if value else None


def _locale(name: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    codes = {language.casefold(): code for code, language in Locale("en").languages.items()}
    try:
        return Locale.parse(codes.get(name.casefold(), name).replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        return None


@cache
def _months(name: str) -> dict[str, int]:
    from babel import Locale

    months = Locale.parse(name).months
    return {
        word.casefold().rstrip("."): number
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, word in months[context][width].items()
    }
