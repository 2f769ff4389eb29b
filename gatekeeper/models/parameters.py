"""The parameters that an endpoint is sent, and which of them may change when it refuses one."""

import json
import re
from functools import lru_cache
from typing import Any

from pydantic_core import to_json

from gatekeeper.config.model import ModelSpec
from gatekeeper.models.chat import DEFAULT_PARAMETERS, ChatOptions
from gatekeeper.models.response_format import response_format

TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
_SCHEMA_WORDS = re.compile(r"response_format|json_schema|structured output|grammar", re.I)


class Parameters:
    """Gatekeeper's own defaults give way. What the gate file says does not, except for a judge's token limit."""

    def __init__(self, spec: ModelSpec, options: ChatOptions) -> None:
        wanted = DEFAULT_PARAMETERS | options.defaults
        if (limit := wanted.pop("max_tokens", None)) and not spec.parameters.keys() & TOKEN_LIMITS:
            wanted["max_completion_tokens" if spec.is_openai else "max_tokens"] = limit
        self._values = {name: value for name, value in (wanted | spec.parameters).items() if value is not None}
        self._written, self._under_test = spec.parameters.keys() & self._values.keys(), options.under_test
        self._refused: set[str] = set()
        self._strict = True

    def in_use(self) -> dict[str, Any]:
        if "response_format" in self._refused:
            return self._values | {"response_format": None}
        return self._values | ({} if self._strict else {"response_format": {"strict": False}})

    def for_call(self, schema: dict[str, Any] | None, *, limited: bool) -> dict[str, Any]:
        values = {name: value for name, value in self._values.items() if limited or name not in TOKEN_LIMITS}
        if schema is not None and "response_format" not in self._refused:
            values["response_format"] = _response_format(to_json(schema), self._strict)
        return values

    def can_leave_out_limit(self, sent: dict[str, Any]) -> bool:
        """Where the context has less room than the limit, the context is limit enough."""
        limits = sent.keys() & TOKEN_LIMITS
        return bool(limits) and not (self._under_test and limits & self._written)

    def adapt(self, sent: dict[str, Any], message: str) -> bool:
        """Drop or rename a parameter that the error names. True if the call is worth making again."""
        if self._refused & sent.keys():
            return True
        if names_schema(sent, message):
            if self._under_test:
                # Strict mode takes only some keywords, and which ones differs between providers.
                was_strict: bool = sent["response_format"]["json_schema"]["strict"]
                self._strict = False
                return was_strict
            self._refused.add("response_format")
            return True
        name = next((name for name in self._named(message) if self._gives_way(name)), None)
        if name is None:
            return False
        self._refused.add(name)
        value = self._values.pop(name)
        if other := self._other_limit(name):
            self._values[other] = value
            self._written |= {other} if name in self._written else set()
        return True

    def written_in(self, message: str) -> str | None:
        """The gate file's parameter that an error names."""
        return next((name for name in self._named(message) if name in self._written), None)

    def _named(self, message: str) -> list[str]:
        found = {name: re.search(rf"\b{re.escape(name)}\b", message) for name in self._values}
        places = {name: place.start() for name, place in found.items() if place}
        return sorted(places, key=places.__getitem__)

    def _gives_way(self, name: str) -> bool:
        return name not in self._written or (not self._under_test and self._other_limit(name) is not None)

    def _other_limit(self, name: str) -> str | None:
        others = (other for other in TOKEN_LIMITS if other != name and other not in self._refused)
        return next(others, None) if name in TOKEN_LIMITS else None


@lru_cache
def _response_format(schema: bytes, strict: bool) -> dict[str, Any]:
    return response_format(json.loads(schema), strict=strict)


def names_schema(sent: dict[str, Any], message: str) -> bool:
    return "response_format" in sent and bool(_SCHEMA_WORDS.search(message))
