"""Write the cases: made-up invoices as a scanner would read them, each with its true values.

python generate.py [--seed N] [--per-cell N] [--output FILE]
"""

import argparse
import json
import re
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

HERE = Path(__file__).parent
VOCABULARY = json.loads((HERE / "vocabulary.json").read_text(encoding="utf-8"))
LENGTHS = {"short": (1, 3), "medium": (4, 7), "long": (8, 14)}
LAYOUTS = ("table", "letter", "receipt")

Invoice = dict[str, Any]


class Region(NamedTuple):
    locale: str
    currency: str
    sign: str
    tax_percent: int
    date_format: str


REGIONS = {
    "en": (Region("en_GB", "GBP", "£", 20, "%d/%m/%Y"), Region("en_US", "USD", "$", 8, "%m/%d/%Y")),
    "de": (Region("de_DE", "EUR", "€", 19, "%d.%m.%Y"),),
}
LABELS = {
    "en": {
        "number": "Invoice no.",
        "date": "Date",
        "due_date": "Due",
        "buyer": "Bill to",
        "columns": ("Item", "Qty", "Price", "Amount"),
        "opening": "We charge for the following goods and services.",
        "subtotal": "Subtotal",
        "tax": "Tax",
        "total": "Total",
        "closing": "Thank you for your order.",
    },
    "de": {
        "number": "Rechnung Nr.",
        "date": "Datum",
        "due_date": "Zahlbar bis",
        "buyer": "Kunde",
        "columns": ("Artikel", "Menge", "Preis", "Betrag"),
        "opening": "Wir berechnen die folgenden Waren und Leistungen.",
        "subtotal": "Netto",
        "tax": "MwSt.",
        "total": "Gesamt",
        "closing": "Vielen Dank für Ihren Auftrag.",
    },
}
LOOK_ALIKES = {"0": "O", "1": "l", "5": "S", "8": "B"}
MISREAD_LETTERS = {"m": "rn", "ü": "u", "ä": "a", "ö": "o", "ß": "B", "e": "c", "h": "b"}


def make_invoice(random: Random, language: str, length: str, region: Region) -> Invoice:
    words = VOCABULARY[language]
    seller, buyer = random.sample(words["companies"], 2)
    issued = date(2025, 1, 1) + timedelta(days=random.randrange(365))
    due = issued + timedelta(days=random.choice([14, 30])) if random.random() < 0.8 else None
    names = random.sample(words["items"], random.randint(*LENGTHS[length]))
    rows = [(name, random.randint(1, 24), random.randint(45, 24_000)) for name in names]
    subtotal = sum(quantity * cents for _, quantity, cents in rows)
    tax = (subtotal * region.tax_percent + 50) // 100
    return {
        "number": random.choice(["SO-2025-", "INV-", "B25/", "RE", "0"]) + f"{random.randrange(1, 10_000):04}",
        "date": issued.isoformat(),
        "due_date": due and due.isoformat(),
        "seller": seller,
        "buyer": buyer,
        "currency": region.currency,
        "line_items": [
            {"name": name, "quantity": quantity, "unit_price": cents / 100, "amount": quantity * cents / 100}
            for name, quantity, cents in rows
        ],
        "subtotal": subtotal / 100,
        "tax": tax / 100,
        "total": (subtotal + tax) / 100,
    }


def print_invoice(random: Random, invoice: Invoice, language: str, layout: str, region: Region) -> str:
    label, words = LABELS[language], VOCABULARY[language]

    def money(value: float) -> str:
        text = f"{value:,.2f}"
        return text.translate(str.maketrans(",.", ".,")) if language == "de" else text

    def address() -> str:
        street, house, town = random.choice(words["streets"]), random.randint(1, 99), random.choice(words["towns"])
        return f"{street} {house}, {town}" if language == "de" else f"{house} {street}, {town}"

    def total(key: str) -> str:
        name = f"{label[key]} {region.tax_percent}%" if key == "tax" else label[key]
        if layout == "letter":
            value = money(invoice[key])
            return f"{name}: {value} {region.sign}" if language == "de" else f"{name}: {region.sign}{value}"
        return f"{name:<{44 if layout == 'table' else 18}}{money(invoice[key]):>12} {region.currency}"

    facts = [f"{label['number']} {invoice['number']}"] + [
        f"{label[key]}: {date.fromisoformat(invoice[key]).strftime(region.date_format)}"
        for key in ("date", "due_date")
        if invoice[key]
    ]
    rows = [(r["name"], r["quantity"], money(r["unit_price"]), money(r["amount"])) for r in invoice["line_items"]]
    buyer = f"{label['buyer']}: {invoice['buyer']}"
    if layout == "table":
        head = [invoice["seller"], address(), "", buyer, address(), "", "    ".join(facts), ""]
        body = ["{:<26}{:>6}{:>12}{:>12}".format(*row) for row in [label["columns"], *rows]] + ["-" * 56]
    elif layout == "letter":
        head = [f"{invoice['seller']} | {address()}", "", buyer, address(), "", *facts, "", label["opening"], ""]
        body = ["{1} x {0} @ {2} = {3}".format(*row) for row in rows] + [""]
    else:
        head = [invoice["seller"].upper(), address(), "=" * 34, *facts, buyer, "=" * 34]
        body = ["{}\n  {:>2} x {:<11}{:>12}".format(*row) for row in rows] + ["=" * 34]
    return "\n".join([*head, *body, total("subtotal"), total("tax"), total("total"), "", str(label["closing"])])


def scan_badly(random: Random, text: str) -> str:
    """Digits become letters that look like them, letters are misread, gaps widen and dust becomes punctuation."""

    def sometimes(chance: float, changes: dict[str, str], text: str) -> str:
        pattern = "|".join(map(re.escape, changes))
        return re.sub(pattern, lambda found: changes[found[0]] if random.random() < chance else found[0], text)

    text = sometimes(0.04, MISREAD_LETTERS, text)
    text = sometimes(0.06, LOOK_ALIKES, text)
    text = sometimes(0.04, {" ": "  "}, text)
    return sometimes(0.06, {"\n": "\n  . '\n"}, text)


def generate(seed: int = 1, per_cell: int = 10) -> Iterator[dict[str, Any]]:
    for language, length, scan, index in product(VOCABULARY, LENGTHS, ("clean", "noisy"), range(per_cell)):
        case_id = f"{language}-{length}-{scan}-{index + 1:02}"
        # A generator for each case, so that asking for more cases leaves the others as they were.
        random = Random(f"{seed} {case_id}")
        region, layout = random.choice(REGIONS[language]), LAYOUTS[index % len(LAYOUTS)]
        invoice = make_invoice(random, language, length, region)
        text = print_invoice(random, invoice, language, layout, region)
        yield {
            "case_id": case_id,
            "segments": {"language": language, "length": length, "scan": scan},
            "locale": region.locale,
            "layout": layout,
            "input": scan_badly(random, text) if scan == "noisy" else text,
            "reference": invoice,
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the invoice cases. The same seed gives the same bytes.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--per-cell", type=int, default=10)
    parser.add_argument("--output", type=Path, default=HERE / "cases.jsonl")
    options = parser.parse_args()
    with options.output.open("w", encoding="utf-8", newline="\n") as file:
        for case in generate(options.seed, options.per_cell):
            file.write(json.dumps(case, ensure_ascii=False) + "\n")
