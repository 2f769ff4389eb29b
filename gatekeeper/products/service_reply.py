"""From a service's reply to an answer. The reply is one value, or a stream of events."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gatekeeper.domain.rows import Answer
from gatekeeper.inputs.finish_reason import cut_off
from gatekeeper.inputs.row_values import read_error
from gatekeeper.inputs.rows import read_answer
from gatekeeper.models.failure import error_message
from gatekeeper.products.base import failed
from gatekeeper.text.field_path import FieldPath, NotThere
from gatekeeper.text.strict_json import InvalidJSON, parse
from gatekeeper.text.strings import as_text

EVENT_STREAM = "text/event-stream"
_JSON_LINES = re.compile(r"application/(x-)?(ndjson|jsonl|json-?lines|stream\+json)")
_LINE_END = re.compile(r"\r\n|\r|\n")
_NO_CONTENT = ("ping", "done", "end")
"""Names of events whose plain text is no part of the answer."""


@dataclass(frozen=True)
class Reply:
    status: int
    content_type: str
    headers: Mapping[str, str]
    text: str
    seconds: float


class ReplyReader:
    def __init__(self, paths: dict[str, str], done: str | None) -> None:
        self._paths, self._done = {key: FieldPath(path) for key, path in paths.items()}, done
        # A classifier's own answer can be "error".
        self._states = {"type", "status"} - {paths.get("output")} if paths else set()

    def read(self, reply: Reply) -> Answer:
        if 300 <= reply.status < 400:
            place = reply.headers.get("location", "").partition("?")[0]
            return failed(f"HTTP {reply.status}: a redirect to {place}, which is not followed. Correct `url`")
        if reply.status >= 400:
            return failed(f"HTTP {reply.status}: {error_message(reply.text)}")
        try:
            answer = read_answer(self._row(reply))
        except ValueError as error:
            return failed(f"HTTP {reply.status}: {error}")
        answer.latency_s = reply.seconds
        return answer

    def _row(self, reply: Reply) -> dict[str, Any]:
        texts = _events(reply)
        values = [self._value(text) for text in texts]
        for value in values:
            _refuse_failure(value, self._states)
        if self._done and self._done not in reply.text:
            raise ValueError(f"the reply is cut off: it lacks {self._done} (`done`)")
        if not self._paths:
            return {"output": "".join(texts)}
        row, missing = {}, {}
        for key, path in self._paths.items():
            try:
                found = [value for value in path.find_any(values) if value is not None]
            except NotThere as error:
                missing[key] = error
            else:
                row[key] = _output(path, found) if key == "output" else _items(found)
        if "tool_calls" in row:
            row["tool_calls"] = _joined_calls(row["tool_calls"])
        # An answer that is a tool call may have no text.
        for key in ("messages",) if row.get("tool_calls") else ("output", "messages"):
            if key in missing:
                raise ValueError(
                    f"`{key}` finds nothing, since {missing[key]}. The reply is {error_message(reply.text)}"
                )
        return row

    def _value(self, text: str) -> Any:
        try:
            return parse(text, nan=True)
        except InvalidJSON as error:
            if self._paths:
                raise ValueError(f"the reply is not JSON ({error}): {error_message(text)}") from None
            return None


def _events(reply: Reply) -> list[str]:
    if reply.content_type == EVENT_STREAM:
        events = list(_server_sent(reply.text))
    elif _JSON_LINES.fullmatch(reply.content_type):
        events = [f"{line}\n" for line in _LINE_END.split(reply.text) if line.strip()]
    else:
        return [reply.text]
    if not events:
        raise ValueError("the stream has no events")
    return events


def _server_sent(text: str) -> Iterator[str]:
    """The data of each event."""
    *lines, unfinished = _LINE_END.split(text)
    if unfinished:
        raise ValueError("the stream is cut off inside an event")
    name, parts = "", list[str]()
    for line in [*lines, ""]:
        field, _, value = line.partition(":")
        if field == "event":
            name = value.strip()
        elif field == "data":
            parts.append(value.removeprefix(" "))
        elif not line:
            data = "\n".join(parts)
            if name == "error":
                raise ValueError(f"the stream holds an error: {error_message(data)}")
            if data not in ("", "[DONE]") and (name not in _NO_CONTENT or data.startswith("{")):
                yield data
            name, parts = "", []


def _refuse_failure(value: Any, states: set[str]) -> None:
    """A status of 200 is sent before the work is done, and many services send it whatever happens."""
    if not isinstance(value, dict):
        return
    if read_error(value.get("error")) or "error" in map(value.get, states):
        raise ValueError(f"the reply holds an error: {error_message(as_text(value))}")
    for choice in value["choices"][:1] if isinstance(value.get("choices"), list) else ():
        if isinstance(choice, dict) and (cause := cut_off(choice.get("finish_reason"))):
            raise ValueError(cause)


def _output(path: FieldPath, found: list[Any]) -> Any:
    """Pieces of text are joined. Of other values, a later event's takes the place of an earlier one's."""
    if not found:
        return None
    if all(isinstance(value, str) for value in found):
        return "".join(found)
    return found[-1] if path.is_single else found


def _items(found: list[Any]) -> list[Any]:
    return [item for value in found for item in (value if isinstance(value, list) else [value])]


def _joined_calls(items: list[Any]) -> list[Any]:
    """In a stream of chat completions, a call's first fragment has its name, and later ones its `index` and no name."""
    calls: list[Any] = []
    begun: dict[int, dict[str, Any]] = {}
    for item in items:
        match item:
            case {"index": int(index), "function": {"name": str(name)} as function} if name:
                begun[index] = {"name": name, "arguments": function.get("arguments")}
                calls.append(begun[index])
            case {"index": int(index), "function": dict(function)} if index in begun:
                parts = begun[index]["arguments"], function.get("arguments")
                begun[index]["arguments"] = "".join(as_text(part) for part in parts if part is not None)
            case _:
                calls.append(item)
    return calls
