"""Reports. A new format is a module and a line here."""

from collections.abc import Callable

from gatekeeper.domain.spec import Registry
from gatekeeper.reports.document import Document

FORMATS = Registry[Callable[[Document], str]](
    __name__, {"text": "text:render", "markdown": "markdown:render", "html": "html:render"}
)


def render(document: Document, form: str) -> str:
    return FORMATS[form](document)
