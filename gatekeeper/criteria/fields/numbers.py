"""Reading a number as people write it."""

import re
from decimal import Decimal

from gatekeeper.criteria.fields.locales import Conventions

# A short list, because many ISO codes are also words: "TOP 10" and "PHP 8" are not amounts.
_CURRENCY = r"[$€£¥₹₽₩₺₴₪]|usd|eur|gbp|chf|jpy|cny|cad|aud|nzd|inr|brl|mxn|sek|nok|dkk|pln|czk"
_SAME_CURRENCY = {"€": "eur", "£": "gbp", "₹": "inr"}
_AMOUNT = re.compile(rf"([-−+]?)(?:({_CURRENCY}) ?)?([-−]?)([\d.,][\d.,'’ ]*?)(?: ?({_CURRENCY}))?")
_DIGITS = re.compile(
    # Groups of three, or the Indian groups of two before a last three. A leading zero marks an identifier.
    r"(?P<whole>0?|[1-9]\d*|[1-9]\d{0,2}(?P<group>[.,'’ ])(?:(?:\d{3}(?P=group))*|(?:\d{2},)+)\d{3})"
    r"(?:(?P<point>[.,])(?P<fraction>\d+))?"
)
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


def read_amount(text: str, locale: Conventions) -> tuple[Decimal, str | None] | None:
    """The number and its currency. `text` is in lower case, with single spaces."""
    amount = _AMOUNT.fullmatch(text)
    if amount is None:
        return None
    first_sign, before, second_sign, digits, after = amount.groups()
    if (first_sign and second_sign) or (before and after):
        return None
    number = _read_digits(digits, locale)
    # +4930123456 is a telephone number.
    if number is None or (first_sign == "+" and not re.search("[.,]", digits)):
        return None
    currency = before or after
    negative = (first_sign or second_sign) in ("-", "−")
    return number.copy_negate() if negative else number, _SAME_CURRENCY.get(currency, currency)


def _read_digits(digits: str, locale: Conventions) -> Decimal | None:
    if ambiguous := _AMBIGUOUS.fullmatch(digits):
        mark = ambiguous[1]
        meaning = {locale.decimal: ".", locale.group: ""}.get(mark)
        return None if meaning is None else Decimal(digits.replace(mark, meaning))
    parts = _DIGITS.fullmatch(digits)
    if parts is None or (parts["point"] and parts["point"] == parts["group"]):
        return None
    if len(set(re.findall(r"\D", parts["whole"]))) > 1:
        return None
    whole = parts["whole"].replace(parts["group"] or " ", "")
    return Decimal(f"{whole or 0}.{parts['fraction'] or 0}")
