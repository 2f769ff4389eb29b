"""Finding JSON objects in what a model wrote around them: reasoning, prose and code fences.

Nothing is repaired. Text that could be read in two ways is refused, because the wrong reading could be a pass.
"""

import re
from collections.abc import Iterator
from typing import Any

from gatekeeper.text.strict_json import InvalidJSON, parse

_NAMES = "think|thinking|thought|thoughts|reason|reasoning|reflection|scratchpad|analysis"
_TAG = re.compile(rf"<(/?)({_NAMES})>|\[(/?)(think)\]", re.IGNORECASE)
_TAG_OR_MEMBER = re.compile(rf'{_TAG.pattern}|"\s*+:\s*+"(?:[^"\\\n]++|\\.)*+"(?=\s*+[,}}])', re.IGNORECASE)
_SPACE = re.compile(r"[\s\ufeff]*")
# A string that never closes runs to the end, so that no stretch of text is scanned twice.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}]', re.DOTALL)
_MEANT_AS_JSON = re.compile(r"""\A\{\s*+(?:["']|\w++\s*+:)|["'”]\s*+:""")
_MORE_MEMBERS = re.compile(r'\s*+,?\s*+"(?:[^"\\{]++|\\.)*+"\s*+:')
_END_OF_VALUE = re.compile(r"\s*+[,}\]]")


class BrokenJson(ValueError):
    """The message names the cause."""


def strip_reasoning(text: str) -> str | None:
    """What follows the leading reasoning blocks, or None when one of them never closes."""
    start = 0
    while opening := _TAG.match(text, _after_space(text, start)):
        if _closes(opening):
            break
        end = _end_of_block(text, opening)
        if end is None:
            return None
        start = end
    # Some chat templates put the opening tag in the prompt, so the reply has only the closing one.
    for tag in _tags_outside_objects(text, start) if may_close_a_tag(text) else ():
        if not _closes(tag):
            break
        start = tag.end()
    return text[start:]


def may_close_a_tag(text: str) -> bool:
    """A quick test. One character is found many times as fast as two."""
    return "/" in text and ("</" in text or "[/" in text)


def json_objects(text: str) -> list[dict[str, Any]]:
    """Every top-level JSON object in the text. Braces in prose, such as `{name}`, are passed over."""
    if "{" not in text:
        return []
    try:
        return [_parse(text)]
    except BrokenJson:
        pass
    found, previous = [], 0
    for start, end in _braced(text, 0):
        try:
            found.append(_parse(text[start:end]))
        except BrokenJson:
            if _MEANT_AS_JSON.search(text[start:end]):
                raise
        else:
            _refuse_fragment(text[previous:start].rstrip(), text, end)
        previous = end
    return found


def answer_object(text: str) -> dict[str, Any]:
    """The one object that an answer gives. Saying it twice is harmless, but two different ones are no answer."""
    answer = strip_reasoning(text)
    if answer is None:
        raise BrokenJson("the reasoning block never closes")
    found = json_objects(answer)
    if not found:
        raise BrokenJson("there is no JSON object")
    if any(other != found[0] for other in found[1:]):
        raise BrokenJson("there are several different JSON objects")
    return found[0]


def _parse(text: str) -> dict[str, Any]:
    try:
        value = parse(text)
    except InvalidJSON as error:
        raise BrokenJson(f"the JSON is not valid: {error}") from error
    if not isinstance(value, dict):
        raise BrokenJson("the JSON is not an object")
    return value


def _refuse_fragment(before: str, text: str, end: int) -> None:
    """An object can be valid alone and still be only a part of what the model meant."""
    if _MORE_MEMBERS.match(text, end):
        raise BrokenJson("the JSON object closes before its last key")
    if before.endswith("["):
        raise BrokenJson("the JSON object is inside an array")
    if before.endswith(":") and before[:-1].rstrip().endswith('"') and _END_OF_VALUE.match(text, end):
        raise BrokenJson("the JSON object is inside another that never opens")


def _braced(text: str, position: int) -> Iterator[tuple[int, int]]:
    """The outermost stretches between braces. One that never closes runs to the end."""
    while (start := text.find("{", position)) >= 0:
        depth, position = 0, len(text)
        for token in _TOKEN.finditer(text, start):
            mark = text[token.start()]
            if mark == "{":
                depth += 1
            elif mark == "}":
                depth -= 1
            if depth == 0:
                position = token.end()
                break
        yield start, position


def _tags_outside_objects(text: str, position: int) -> Iterator[re.Match[str]]:
    """A broken object hides its tags too: an unescaped quote must not let quoted text end the reasoning."""
    if not _TAG.search(text, position):
        return
    for start, end in _braced(text, position):
        if _MEANT_AS_JSON.search(text[start:end]):
            yield from _TAG.finditer(text, position, start)
            position = end
    yield from _TAG.finditer(text, position)


def _end_of_block(text: str, opening: re.Match[str]) -> int | None:
    """Reasoning holds half-written drafts, so here only a whole string after a key hides a closing tag."""
    for found in _TAG_OR_MEMBER.finditer(text, opening.end()):
        if _closes(found) and _name(found) == _name(opening):
            return found.end()
    return None


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _closes(tag: re.Match[str]) -> bool:
    return bool(tag[1] or tag[3])


def _name(tag: re.Match[str]) -> str:
    return (tag[2] or tag[4]).lower()
