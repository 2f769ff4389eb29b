"""Masking what must not be stored or shown."""

import re
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass, replace
from itertools import accumulate
from typing import Any, TypeVar, cast

from pydantic_core import PydanticSerializationError, to_json

from gatekeeper.text.secrets import KEY_MARK, keys_in_json, known_keys, scrub

T = TypeVar("T")

MASK_MARK, HIDDEN = "[masked]", "(hidden)"

_REMOVED_KEY = re.compile(rf"(?:(?<![\w\])])|(?<=\\[nrt])){re.escape(KEY_MARK)}")
"""After a name or a bracket, the mark is a subscript in code."""
_SERVER_WORDS = re.compile(r"(?:(?<=HTTP \d{3})|(?<=refused)|(?<=completion)): .*", re.DOTALL)

READY_PATTERNS = {
    "email": r"(?<![\w.%+-])[\w.%+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}",
    "card": r"(?<!\d)\d{4,}+(?:[ \u00a0-]\d{3,}+)*+",
    "phone": r"(?<![\w.+-])(?:\+\d{1,3}(?:[ ./-]{0,2}\(?\d\)?){7,12}|(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
    r"|\(?0\d{1,4}\)?[ /-]{1,3}\d{3}(?:[ -]?\d){3,6}|0\d(?:[ .]\d\d){4})(?!\w)",
}

_STRUCTURE = frozenset(
    {"case_id", "key", "id", "answer_id", "record", "created", "verdict", "code", "status", "kind", "type", "subject"}
    | {"name", "criterion", "tier", "why", "flag", "stopped", "identity", "calibration", "dataset_hash", "version"}
    | {"commit", "base_commit", "rescored_from", "order_seed", "gate_file", "cases_file", "policy", "checkout"}
    | {"role"}
)
"""Fields that join a record together. A mask leaves them, so that the record can still be read."""
_USERS_JSON = frozenset({"input", "reference", "arguments", "metadata"})
"""Fields whose keys and numbers are users' data too."""


def has_marks(value: object, *, of_patterns: bool = True, of_keys: bool = True) -> bool:
    """Whether a mask, or the removal of a key, left its mark in the value."""
    if isinstance(value, tuple | list):
        # Item by item, since the text of a whole tuple is slow to make for long answers.
        return any(has_marks(item, of_patterns=of_patterns, of_keys=of_keys) for item in value if item)
    text = str(value)
    if of_patterns and MASK_MARK in text:
        return True
    return of_keys and KEY_MARK in text and bool(_REMOVED_KEY.search(text))


class Mask:
    """Removes keys, and what the gate file asks to mask."""

    def __init__(self, patterns: Iterable[str] = (), hides_answers: bool = False) -> None:
        self._maskers = [_masker(text) for text in sorted(patterns, key=lambda text: text == "phone")]
        self.hides_answers = hides_answers

    @property
    def has_patterns(self) -> bool:
        return bool(self._maskers)

    def __call__(self, text: str) -> str:
        text = scrub(text)
        for masker in self._maskers:
            text = masker(text)
        return text

    def cause(self, text: str) -> str:
        """Why a call failed. A server's own words can quote what it was sent."""
        if not (self.hides_answers and (words := _SERVER_WORDS.search(text))):
            return self(text)
        rest = self(text[: words.start()])
        return rest + ")" * (rest.count("(") - rest.count(")"))

    def json(self, value: Any) -> Any:
        """A copy of a user's JSON value, in which a key or a number can be masked too."""
        if isinstance(value, dict):
            keys = [self(key) if isinstance(key, str) else key for key in value]
            if len(set(keys)) < len(keys):
                keys = [key if key in value else f"{key} {place}" for place, key in enumerate(keys, 1)]
            return dict(zip(keys, map(self.json, value.values()), strict=True))
        if isinstance(value, list):
            return list(map(self.json, value))
        if type(value) is int and (masked := self(str(value))) != str(value):
            return masked
        return self._copy(value)

    def deep(self, value: T) -> T:
        """A dataclass or a JSON value with all of its text masked. It is a copy, unless nothing could change."""
        return cast(T, self._copy(value)) if self._maskers or _may_hold_a_key(value) else value

    def _copy(self, value: Any) -> Any:
        if isinstance(value, str):
            return self(value)
        if isinstance(value, list | tuple):
            return type(value)(map(self._copy, value))
        if isinstance(value, dict):
            return {key: self._copy(item) for key, item in value.items()}
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{each.name: self._field(value, each.name) for each in fields(value)})
        return value

    def _field(self, owner: Any, name: str) -> Any:
        value = getattr(owner, name)
        # A passage's id is users' text, such as a path or an address.
        if name in _STRUCTURE and not (name == "id" and hasattr(owner, "text")):
            return scrub(value) if isinstance(value, str) else value
        return self.json(value) if name in _USERS_JSON else self._copy(value)


def _may_hold_a_key(value: object) -> bool:
    """Nearly every environment has a key and hardly any value does, and this is far quicker than a copy."""
    if not known_keys():
        return False
    if isinstance(value, list):
        return any(map(_may_hold_a_key, value))
    try:
        written = to_json(value)
    except PydanticSerializationError:
        return True
    return any(key in written for key in keys_in_json(known_keys()))


def _masker(text: str) -> Callable[[str], str]:
    if text in READY_PATTERNS:
        ready = re.compile(READY_PATTERNS[text])
        return lambda subject: ready.sub(_mask_card if text == "card" else MASK_MARK, subject)
    from gatekeeper.text.patterns import PatternTimeout, compile_pattern

    pattern = compile_pattern(text)

    def mask(subject: str) -> str:
        try:
            return pattern.sub(MASK_MARK, subject)
        except PatternTimeout:
            return MASK_MARK

    return mask


def _mask_card(found: re.Match[str]) -> str:
    """Luhn's check tells a card from an order number. A card can stand between other numbers, which go with it."""
    groups = re.findall(r"\d+", found[0])
    for start in range(len(groups)):
        for number in accumulate(groups[start : start + 5]):
            if 13 <= len(number) <= 19:
                digits = [int(digit) for digit in reversed(number)]
                if (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0:
                    return MASK_MARK
    return found[0]
