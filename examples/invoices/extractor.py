"""The product: it reads a scanned invoice's text and answers with JSON.

Scanners mistake 0, 1, 5 and 8 for O, l, S and B. `released` loses every amount and date that has such a letter in it.
`careful` and `eager` are two versions of the fix.
"""

import json
import re
from difflib import get_close_matches

TO_DIGITS = str.maketrans("OlSB", "0158")

# In these patterns, # stands for a digit.
MONEY = r"#(?:#|[.,])*[.,]##"
DATE = r"\b(##)[./](##)[./](####)\b"
ROWS = [
    rf"^(?P<quantity>#+) +x +(?P<name>.+?) +@ +(?P<price>{MONEY}) += +(?P<amount>{MONEY})$",
    rf"^(?P<name>\w.*)\n +(?P<quantity>#+) +x +(?P<price>{MONEY}) +(?P<amount>{MONEY})$",
    rf"^(?P<name>\w.*?) +(?P<quantity>#+) +(?P<price>{MONEY}) +(?P<amount>{MONEY})$",
]
LABELS = {
    "invoice": "number",
    "rechnung": "number",
    "date:": "date",
    "datum:": "date",
    "due:": "due_date",
    "zahlbar": "due_date",
    "bill": "buyer",
    "kunde:": "buyer",
    "subtotal": "subtotal",
    "netto": "subtotal",
    "tax": "tax",
    "mwst.": "tax",
    "total": "total",
    "gesamt": "total",
}
CURRENCIES = {"EUR": "EUR|€", "GBP": "GBP|£", "USD": r"USD|\$"}


def released(text: str) -> str:
    return extract(text, digit=r"\d")


def careful(text: str) -> str:
    """Take such a letter for a digit only where an amount or a date belongs."""
    return extract(text, digit=r"[\dOlSB]")


def eager(text: str) -> str:
    """First repair every word that looks like a number. It also ruins "Notebook B5" and "SO-2025-0417"."""
    return released(re.sub(r"\S*\d\S*|\b[OlSB]+\b", lambda word: word[0].translate(TO_DIGITS), text))


def extract(text: str, digit: str) -> str:
    text = "\n".join(line for line in text.splitlines() if re.search(r"\w", line))
    found = labelled(text)
    currency = next((code for code, marks in CURRENCIES.items() if re.search(marks, text)), None)

    def find(pattern: str, within: str) -> list[re.Match[str]]:
        return list(re.finditer(pattern.replace("#", digit), within, re.MULTILINE))

    def money(key: str) -> float | None:
        amounts = find(rf"(?<![\w.,]){MONEY}(?![\w.,])", found.get(key, ""))
        return whole(amounts[0][0]) / 100 if amounts else None

    def date(key: str) -> str | None:
        for parts in find(DATE, found.get(key, "")):
            first, second, year = map(whole, parts.groups())
            month, day = (first, second) if currency == "USD" else (second, first)
            return f"{year}-{month:02}-{day:02}"
        return None

    invoice = {
        "number": found.get("number", "").rpartition(" ")[2],
        "date": date("date"),
        "due_date": date("due_date"),
        "seller": text.partition("\n")[0].partition("|")[0].strip(),
        "buyer": found.get("buyer", "").partition(":")[2].strip(),
        "currency": currency,
        "line_items": [
            {
                "name": row["name"],
                "quantity": whole(row["quantity"]),
                "unit_price": whole(row["price"]) / 100,
                "amount": whole(row["amount"]) / 100,
            }
            for row in max((find(layout, text) for layout in ROWS), key=len)
        ],
        "subtotal": money("subtotal"),
        "tax": money("tax"),
        "total": money("total"),
    }
    return json.dumps(invoice, ensure_ascii=False)


def labelled(text: str) -> dict[str, str]:
    """The first stretch of text for each label. A label may have a misread letter in it."""
    found: dict[str, str] = {}
    for line in text.splitlines():
        for part in re.split(r" {3,}(?=\w+(?: +bis)?:)", line.strip()):
            for label in get_close_matches(part.split()[0].lower(), LABELS, n=1, cutoff=0.7):
                found.setdefault(LABELS[label], part)
    return found


def whole(text: str) -> int:
    """The digits as one number, so an amount gives its cents."""
    return int(re.sub(r"\D", "", text.translate(TO_DIGITS)))
