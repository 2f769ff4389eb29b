"""A check as one web page: its report, and every case.

The cases are packed in groups that the page unpacks when one is opened, so that it starts quickly however many it has.
"""

import zlib
from base64 import b64encode
from collections.abc import Iterator
from itertools import islice
from string import Template
from typing import Any

from pydantic_core import to_json

from gatekeeper.analysis.cases import CaseDetail, CaseList
from gatekeeper.domain.record import Record
from gatekeeper.reports import check_criteria, html
from gatekeeper.reports import document as doc
from gatekeeper.reports.cases import STATUSES, change
from gatekeeper.reports.check import MOST_CASES, way_to_the_rest
from gatekeeper.reports.html_text import inline
from gatekeeper.reports.remedies import command
from gatekeeper.text.escape import line
from gatekeeper.text.strings import as_text, count, shorten

ALL = 500_000_000
QUICK, QUICK_WHEN_LARGE = 3_000_000, 500_000
"""The characters of cases that a page may have: what a browser can hold, and what takes a moment to write."""
QUICK_CASES = 300
"""A quick page that has so many takes no more of the cases that scored the same."""
LARGE_SUITE = 1000
IN_A_PACK = 50


def quick_room(record: Record) -> int:
    """For a page that nobody asked for. Few people open that of a pass, and a large suite's cases take time to sort."""
    if record.n <= LARGE_SUITE:
        return QUICK
    return 0 if record.verdict == "pass" else QUICK_WHEN_LARGE


def check_page(document: doc.Document, cases: CaseList, room: int = ALL) -> str:
    """`document` is the check's report. The page says when it had no `room` for some cases."""
    record = cases.record
    if not len(cases):
        return html.render(document)
    rows, packs, made = [], [], _entries(cases, room)
    while group := list(islice(made, IN_A_PACK)):
        rows += [row for row, _ in group]
        packs.append(_packed("pack", [content for _, content in group]))
    left_out = _left_out(record, len(rows), len(cases), room)
    replaced = list(way_to_the_rest(record))
    banner, *rest, facts = (block for block in document.blocks if block not in replaced)
    if not rows:
        return html.render(doc.Document(document.title, [banner, *rest, *left_out, facts]))
    # The report's own few cases stay for a reader whose browser or CI server runs no script.
    few = list(check_criteria.cases(record, MOST_CASES))
    rest = [block for block in rest if block not in few]
    index = {
        "rows": rows,
        "inAPack": IN_A_PACK,
        "statuses": {outcome: [status.text, inline(status)] for outcome, status in STATUSES.items()},
    }
    section = Template(html.asset("check_page.html")).substitute(
        few=html.blocks(few), left_out=html.blocks(left_out), data=_packed("index", index) + "".join(packs)
    )
    body = [html.blocks([banner]), '<a id="to-cases" href="#cases" hidden>Go to the cases</a>', html.blocks(rest)]
    script = html.asset("check_page_data.js") + html.asset("check_page.js")
    return html.page(document, "\n".join([*body, section, html.blocks([facts])]), ["check_page.css"], script)


def _entries(cases: CaseList, room: int) -> Iterator[tuple[dict[str, Any], tuple[str, str]]]:
    """For each case, its line in the list, and then its HTML and the text to search."""
    if not room:
        return
    from gatekeeper.reports.case_html import case_html, searched_text

    most = QUICK_CASES if room < ALL else len(cases)
    for position, detail in enumerate(cases):
        if position >= most and detail.outcome in ("same", "unscored"):
            return
        shown = case_html(cases.record, detail)
        yield _row(cases.record, detail), (shown, searched_text(detail))
        if (room := room - len(shown)) <= 0:
            return


def _row(record: Record, detail: CaseDetail) -> dict[str, Any]:
    return {
        "id": line(shorten(detail.case_id, 100)),
        "outcome": detail.outcome,
        "input": line(shorten(_question(detail.case.input), 160)),
        "segments": list(map(line, detail.case.segment_names)),
        "findings": [
            [each.kind, line(each.name), each.outcome, line(change(record, each))] for each in detail.findings
        ],
    }


def _question(value: Any) -> str:
    """Of a conversation, its last turn."""
    match value:
        case [*_, {"role": _, "content": str(said)}]:
            return said
        case _:
            return as_text(value)


def _left_out(record: Record, shown: int, total: int, room: int) -> list[doc.Block]:
    if shown == total:
        return []
    has = f"This page has the first {shown:,} of {count(total, 'case')}, worse ones first. " if shown else ""
    if room < ALL:
        way = "For a page with every case, run ", command(record, f"cases {record.id} -o cases.html")
    else:
        way = "A browser could not hold more. For the rest, run ", command(record, f"cases {record.id} --outcome all")
    return [doc.Paragraph((has, *way, "."), "doubt" if shown else "quiet")]


def _packed(kind: str, value: object) -> str:
    return f'<script type="text/plain" class="{kind}">{b64encode(zlib.compress(to_json(value), 3)).decode()}</script>\n'
