"""How every page shows an input, a reference, an answer, its passages and its steps. `answer.css` has the styles."""

import json
import re
from collections.abc import Sequence
from typing import Any

from gatekeeper.domain.rows import Passage, Step
from gatekeeper.reports.answer_markdown import Source, markdown_html
from gatekeeper.text.differences import Range, differing, differing_items
from gatekeeper.text.escape import visible, without_commands
from gatekeeper.text.strings import as_text

_ROLES = ("system", "developer", "user", "assistant", "tool")
_JSON_PART = re.compile(r'"(?:[^"\\]++|\\.)*+"|\[\s*\]|\{\s*\}|[^\s"\[\]{},:]+|\S')
_DEEPEST_INDENT = 20


def value_html(value: Any) -> str:
    """Safe HTML for text, any JSON value, a list of `Step` or a list of `Passage`."""
    return without_commands(_value(value))


def compared_html(one: Any, other: Any) -> tuple[str, str]:
    """The same for two values, with what each has and the other lacks marked."""
    if one == other:
        return (shown := value_html(one)), shown
    if isinstance(one, str) and isinstance(other, str):
        first, second = _compared_texts(one, other)
    elif _is_list_of(one, Step | Passage) and _is_list_of(other, Step | Passage):
        found, compared = differing_items(list(map(repr, one)), list(map(repr, other))), _Compared()
        first = _items(one, compared, other, found)
        second = _items(other, compared, one, [(new, old) for old, new in found])
    else:
        first, second = _value(one), _value(other)
    return without_commands(first), without_commands(second)


def _is_list_of(value: Any, kind: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, kind) for item in value)


def _value(value: Any) -> str:
    if _is_list_of(value, Step | Passage):
        return _items(value, _Compared())
    if _is_list_of(value, str):
        return f'<ul class="texts">{"".join(f"<li>{_value(text)}</li>" for text in value)}</ul>'
    text = as_text(value)
    parsed = _parsed(text)
    if parsed and _is_list_of(parsed, dict) and all(turn.get("role") in _ROLES for turn in parsed):
        return _with_source(f'<ol class="turns">{"".join(map(_turn, parsed))}</ol>', Source(visible(text)))
    return _text(text, _laid_out(text))


def _compared_texts(one: str, other: str) -> tuple[str, str]:
    old, new = _laid_out(one), _laid_out(other)
    old_marks, new_marks = differing(visible(old or one), visible(new or other))
    return _text(one, old, old_marks), _text(other, new, new_marks)


def _text(text: str, as_json: str | None, marks: Sequence[Range] = ()) -> str:
    if not text.strip():
        return '<div class="value quiet">(empty)</div>'
    source = Source(shown := visible(as_json or text), _worth_marking(marks, shown))
    if as_json:
        return _with_source(f'<pre dir="ltr">{source.html()}</pre>', Source(visible(text)))
    if rendered := markdown_html(source):
        return _with_source(rendered, source)
    return f'<div class="value plain{" columns" if "   " in shown else ""}" dir="auto">{source.html()}</div>'


def _worth_marking(marks: Sequence[Range], text: str) -> Sequence[Range]:
    """A mark over nearly all of a long text points at nothing."""
    return () if len(text) > 200 and any(end - start > 0.9 * len(text) for start, end in marks) else marks


def _with_source(rendered: str, source: Source) -> str:
    written = f'<details class="source"><summary>Source</summary><div class="plain">{source.html()}</div></details>'
    return f'<div class="value">{written}<div class="rendered">{rendered}</div></div>'


def _parsed(text: str) -> Any:
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def _laid_out(text: str) -> str | None:
    """JSON with a line for each value. Writing it from the parsed value would lose a repeated key, and 1.50's zero."""
    if not _parsed(text):
        return None
    parts, depth = [], 0
    for part in _JSON_PART.findall(text):
        if part in ("{", "[", ","):
            depth += part != ","
            part += "\n" + "  " * min(depth, _DEEPEST_INDENT)
        elif part in ("}", "]"):
            depth -= 1
            part = "\n" + "  " * min(depth, _DEEPEST_INDENT) + part
        parts.append(": " if part == ":" else part)
    return "".join(parts)


def _turn(turn: dict[str, Any]) -> str:
    content = turn.get("content")
    rest = {key: value for key, value in turn.items() if key not in ("role", "content")}
    shown = "".join(_text(text, _laid_out(text)) for text in (as_text(part) for part in (content, rest) if part))
    return f'<li class="{turn["role"]}"><b>{turn["role"].title()}</b>{shown}</li>'


class _Compared:
    """Comparing two texts gives the HTML of both, so the other side's is kept for its turn."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, str], str] = {}

    def html(self, text: str, against: str | None) -> str:
        if not against:
            return _value(text)
        if (text, against) not in self._kept:
            self._kept[text, against], self._kept[against, text] = _compared_texts(text, against)
        return self._kept[text, against]


def _items(
    items: Sequence[Any], compared: _Compared, others: Sequence[Any] = (), found: Sequence[tuple[Range, Range]] = ()
) -> str:
    """Steps or passages. Each one that `others` lack is marked, and compared with the one in its place."""
    if not items:
        return '<div class="value quiet">(none)</div>'
    in_place = {
        index: others[there + index - start] if there + index - start < there_end else None
        for (start, end), (there, there_end) in found
        for index in range(start, end)
    }
    rows = []
    for index, item in enumerate(items):
        other = in_place.get(index)
        title, body = _step(item, other, compared) if isinstance(item, Step) else _passage(item)
        kind = "user" if isinstance(item, Step) and item.role == "user" else ""
        differs = " <mark>differs</mark>" if index in in_place else ""
        rows.append(f'<li class="{kind}"><b>{index + 1}. {title}{differs}</b>{body}</li>')
    return f'<ol class="turns">{"".join(rows)}</ol>'


def _passage(passage: Passage) -> tuple[str, str]:
    name = "Passage" if passage.id is None else f"<code>{Source(visible(passage.id)).html()}</code>"
    return name, _value(passage.text)


def _step(step: Step, other: Step | None, compared: _Compared) -> tuple[str, str]:
    who = Source(visible(step.role.title())).html()
    body = compared.html(step.text, other.text if other else None) if step.text else ""
    if step.call:
        who, call = f"{who} calls", visible(str(step.call))
        marks = differing(call, visible(str(other.call)))[0] if other and other.call else ()
        body += f'<div class="value"><pre dir="ltr">{Source(call, marks).html()}</pre></div>'
    if step.result is not None:
        body += f"<b>Result</b>{compared.html(step.result, other.result if other else None)}"
    return who, body
