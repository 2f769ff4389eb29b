"""One case of a check's page, opened."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from gatekeeper.analysis.cases import CaseDetail, Outcome, Remark
from gatekeeper.domain.record import Record
from gatekeeper.domain.rows import Answer, Case, Step
from gatekeeper.reports import document as doc
from gatekeeper.reports.answer_html import compared_html, value_html
from gatekeeper.reports.cases import STATUSES, change
from gatekeeper.reports.html_text import inline


def case_html(record: Record, detail: CaseDetail) -> str:
    findings = "".join(_finding(each.outcome, change(record, each), each.reason or "") for each in detail.findings)
    parts = [f'<ul class="findings">{findings}</ul>' if findings else ""]
    given = "".join(_part(title, value_html(value)) for title, value in _of_the_case(detail.case).items())
    parts.append(f'<div class="given">{given}</div>')
    repeats = _repeats(detail)
    for numbers, shown in repeats:
        if len(repeats) > 1 or len(numbers) > 1:
            parts.append(f"<h3>Repeat{'s' * (len(numbers) > 1)} {', '.join(str(n + 1) for n in numbers)}</h3>")
        parts.append(shown)
    if detail.released and detail.released[0].quoted not in {answer.quoted for answer in detail.baseline}:
        parts.append(_part("Released answer", value_html(detail.released[0].quoted)))
    line = [f"line {detail.case.line} of {record.cases_file}"] if detail.case.line and record.cases_file else []
    if small_print := " · ".join([*detail.case.segment_names, *line]):
        parts.append(f'<p class="quiet">{inline(small_print)}</p>')
    return "".join(parts)


@lru_cache(maxsize=4096)
def _finding(outcome: Outcome, change: str, reason: str) -> str:
    return f"<li>{inline((STATUSES[outcome], ' ', doc.Stress(change), ' ', reason))}</li>"


def searched_text(detail: CaseDetail) -> str:
    """As it was written, since marks and Markdown break up a phrase in the HTML."""
    texts = [detail.case_id, *detail.case.segment_names, *map(_written, _of_the_case(detail.case).values())]
    for answer in (*detail.baseline, *detail.candidate):
        texts += map(_written, _of_the_answer(detail.case, answer).values())
    texts += [each.reason or "" for each in detail.findings] + [each.text for each in detail.remarks]
    return "\n".join(dict.fromkeys(texts))


def _written(value: Any) -> str:
    return "\n".join(map(str, value)) if isinstance(value, list) else str(value)


def _of_the_case(case: Case) -> dict[str, Any]:
    calls = None if case.expected_calls is None else [Step("assistant", call=call) for call in case.expected_calls]
    parts = {"Input": case.input, "Reference": case.shown_reference}
    parts |= {"Expected calls": calls, "Relevant passages": case.relevant}
    return {title: value for title, value in parts.items() if value is not None and value != ""}


def _of_the_answer(case: Case, answer: Answer) -> dict[str, Any]:
    output = answer.output if answer.error is None else f"{answer.quoted}\n\n{answer.output}".rstrip()
    return {"answer": output, "steps": answer.trajectory, "passages": answer.context_for(case) or []}


def _repeats(detail: CaseDetail) -> list[tuple[list[int], str]]:
    """Repeats that came out alike are shown once. The side with fewer starts again from its first."""
    found: defaultdict[str, list[int]] = defaultdict(list)
    sides = {"baseline": detail.baseline, "candidate": detail.candidate}
    for repeat in range(max(map(len, sides.values()))):
        values, remarks = {}, {}
        for side, answers in sides.items():
            if answers:
                values[side] = _of_the_answer(detail.case, answers[repeat % len(answers)])
                own = [each for each in detail.remarks if each.side == side]
                said = [each for each in own if each.repeat == repeat]
                remarks[side] = said or [each for each in own if each.repeat == repeat % len(answers)]
        found["".join(_side_by_side(values, remarks))].append(repeat)
    return [(numbers, shown) for shown, numbers in found.items()]


def _side_by_side(values: dict[str, dict[str, Any]], remarks: dict[str, list[Remark]]) -> Iterator[str]:
    if any(remarks.values()):
        yield _columns([_remarks(side, said) for side, said in remarks.items()])
    for name in ("answer", "steps", "passages"):
        given = [side[name] for side in values.values()]
        if name != "answer" and not any(given):
            continue
        if len(given) == 2 and given[0] != given[1]:
            old, new = compared_html(*given)
            yield _columns([_part(f"Baseline's {name}", old), _part(f"Candidate's {name}", new)])
        else:
            whose = "Both sides'" if len(given) == 2 else f"{next(iter(values)).title()}'s"
            yield _part(f"{whose} {name}", value_html(given[0]))


def _remarks(side: str, remarks: Sequence[Remark]) -> str:
    items = "".join(
        f"<li>{inline(doc.Stress(': '.join(filter(None, [each.criterion, each.grade]))))}"
        f"{value_html(each.text) if each.text else ''}</li>"
        for each in remarks
    )
    return _part(f"Reasons for the {side}'s score", f'<ul class="texts">{items}</ul>') if items else "<div></div>"


def _columns(parts: list[str]) -> str:
    return f'<div class="sides">{"".join(parts)}</div>'


def _part(title: str, shown: str) -> str:
    return f'<div class="part"><b>{title}</b>{shown}</div>'
