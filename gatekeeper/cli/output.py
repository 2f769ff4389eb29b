"""Reports on standard output."""

import os
import shutil
import sys
from collections.abc import Callable

import click
from pydantic_core import to_json

from gatekeeper import reports
from gatekeeper.domain.record import Record
from gatekeeper.reports.document import Document

WIDEST, NARROWEST = 100, 60


def show(form: str, data: object, document: Callable[[], Document]) -> None:
    """Print the dataclass `data` as JSON, a `Record` as JUnit XML, or else the document."""
    if form == "json":
        # The same JSON, in a spelling that a GitHub Actions log does not obey.
        _write(to_json(data, indent=2, inf_nan_mode="null").replace(b"##[", b"##\\u005b") + b"\n")
    elif form == "junit" and isinstance(data, Record):
        from gatekeeper.reports import junit

        _write(junit.render(data).encode())
    elif form == "text":
        _write(_without_commands(_text(document())).encode())
    else:
        _write(reports.render(document(), form).encode())


def _write(content: bytes) -> None:
    """Bytes, so that a report is UTF-8 whatever the locale."""
    click.echo(content, nl=False)


def _text(document: Document) -> str:
    from gatekeeper.reports import text

    if not sys.stdout.isatty():
        return text.render(document, WIDEST)
    from rich.color import ColorSystem
    from rich.console import Console
    from rich.style import Style

    def paint(words: str, style: str) -> str:
        return Style.parse(style).render(words, color_system=ColorSystem.STANDARD)

    console = Console()
    plain = console.no_color or console.color_system is None or console.legacy_windows
    width = max(NARROWEST, min(WIDEST, shutil.get_terminal_size().columns))
    return text.render(document, width, None if plain else paint)


def _without_commands(report: str) -> str:
    if not os.environ.get("GITHUB_ACTIONS"):
        return report
    token = os.urandom(16).hex()
    return f"::stop-commands::{token}\n{report}::{token}::\n"
