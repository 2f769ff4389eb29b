"""JSON Schema, with formats checked, references resolved at once, and nothing fetched.

jsonschema vets the schema. jsonschema-rs applies it to answers, because it is many times faster, knows every format,
and takes 19.99 for a multiple of 0.01.
"""

import posixpath
import re
from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

import jsonschema
import jsonschema_rs
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from gatekeeper.domain.patterns import BadPattern, PatternTimeout, compile_pattern
from gatekeeper.domain.privacy import scrub
from gatekeeper.domain.spelling import is_slip, suggest
from gatekeeper.domain.text import shorten
from gatekeeper.errors import BadInput, CannotCheck

# References are URLs, so a schema without an `$id` gets one, deep enough for `../` to work.
_HOME = "https://schema.invalid/" + "_/" * 20 + "_"
_DRAFTS = {
    "json-schema.org/schema": "Draft202012Validator",
    "json-schema.org/draft/2020-12/schema": "Draft202012Validator",
    "json-schema.org/draft/2019-09/schema": "Draft201909Validator",
    "json-schema.org/draft-07/schema": "Draft7Validator",
    "json-schema.org/draft-06/schema": "Draft6Validator",
    "json-schema.org/draft-04/schema": "Draft4Validator",
}
_ANNOTATIONS = {"title", "description", "default", "examples", "example", "deprecated", "definitions", "id"}
_COMPANIONS = {"then", "else", "minContains", "maxContains", "required", "exclusiveMinimum", "exclusiveMaximum"}
_FORMATS = (
    *(
        "date",
        "time",
        "date-time",
        "duration",
        "email",
        "idn-email",
        "hostname",
        "idn-hostname",
        "ipv4",
        "ipv6",
        "uuid",
    ),
    *("uri", "uri-reference", "iri", "iri-reference", "uri-template", "json-pointer", "relative-json-pointer", "regex"),
)
# OpenAPI's and pydantic's. They say how to store or show a value, and forbid none.
_HINT_FORMATS = ("int32", "int64", "float", "double", "binary", "password")
_BACKTRACKS = re.compile(r"\(\?<?[=!]|\\[1-9k]")


def compile_schema(schema: Any, name: str, read: Callable[[str], Any] | None = None) -> Callable[[Any], str | None]:
    """Give a function from a JSON value to the reason why it breaks the schema, or None.

    `name` is the schema's file, for messages. `read` loads a file that it refers to, by a path relative to that one.
    """
    if not isinstance(schema, dict):
        raise BadInput(name, None, 'a JSON Schema is an object, such as {"type": "object"}')
    stopped: list[CannotCheck] = []
    try:
        vetted = _VettedSchema(schema, name, read)
        validator = getattr(jsonschema_rs, vetted.draft_name)(
            vetted.root.contents,
            base_uri=_HOME,
            retriever=lambda uri: vetted.retrieve(uri).contents,
            validate_formats=True,
            formats={each: _format_check(each) for each in ("uuid", "duration")},
            keywords={"pattern": _timed_pattern(stopped)} if vetted.backtracks else None,
        )
    except (ValueError, TypeError, AttributeError, jsonschema_rs.ReferencingError) as error:
        # The libraries raise plain errors for a broken `$id`, or a pointer into something that is no schema.
        cause = str(error).partition("\n")[0]
        raise BadInput(name, None, f"this is no valid JSON Schema: {cause}") from None

    def reason(value: Any) -> str | None:
        found = None if validator.is_valid(value) else "it does not follow the schema"
        if found and not stopped:
            found = next(map(_describe, validator.iter_errors(value)), found)
        if stopped:
            # Under `not`, a pattern that gave up would count for the answer.
            fault = stopped[-1]
            stopped.clear()
            if not isinstance(fault, PatternTimeout):
                raise fault
            return str(fault)
        return found

    return reason


def _describe(error: jsonschema_rs.ValidationError) -> str:
    # Of the branches of `anyOf`, the one that got furthest is the one that was meant.
    branches = [each for branch in getattr(error.kind, "context", None) or () for each in branch[:1]]
    nearest = max(branches, key=lambda each: (len(each.instance_path), each.kind.name != "type"), default=None)
    if nearest and "more than one" not in error.message:
        return _describe(nearest)
    message = scrub(error.message)
    return _at(error.instance_path, message if len(message) < 260 else f"{message[:80]} … {message[-160:]}")


def _at(path: Iterable[str | int], message: str) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{shorten(part, 60)}" for part in path)
    return f"{place.removeprefix('.')}: {message}" if place else message


def _format_check(name: str) -> Callable[[str], bool]:
    """For formats that older drafts lack, and that their users write all the same."""
    return jsonschema_rs.Draft202012Validator({"format": name}, validate_formats=True).is_valid


def _timed_pattern(stopped: list[CannotCheck]) -> type:
    """The library's patterns run in linear time, except those that look around or back, so these get our time limit."""

    class TimedPattern:
        def __init__(self, parent_schema: Any, text: str, schema_path: Any) -> None:
            self.text = text
            linear = jsonschema_rs.Draft202012Validator({"pattern": text}).is_valid
            self.matches = compile_pattern(text).search if _BACKTRACKS.search(text) else linear

        def validate(self, value: Any) -> None:
            try:
                if isinstance(value, str) and not self.matches(value):
                    raise ValueError(f'"{value}" does not match "{self.text}"')
            except CannotCheck as fault:
                stopped.append(fault)

    return TimedPattern


class _VettedSchema:
    """Refuses what a validator would ignore in silence, or meet only on some later answer."""

    def __init__(self, schema: dict[str, Any], name: str, read: Callable[[str], Any] | None) -> None:
        self._name, self._read = name, read
        named = str(schema.get("$schema", "json-schema.org/schema")).split("://")[-1].rstrip("#")
        if named not in _DRAFTS:
            raise BadInput(name, None, "`$schema` names no draft of JSON Schema from 4 to 2020-12")
        self.draft_name = _DRAFTS[named]
        self.backtracks = False
        self._draft: Any = getattr(jsonschema, self.draft_name)
        self._dialect = specification_with(self._draft.ID_OF(self._draft.META_SCHEMA))
        self._files: dict[str, Resource[Any]] = {}
        self._seen: set[int] = set()
        self._fault: CannotCheck | None = None
        self.root = self._resource(schema, name)
        self._base = urljoin(_HOME, self.root.id() or "")
        registry: Any = Registry(retrieve=self.retrieve)  # type: ignore[call-arg]
        self._inspect(self.root, registry.with_resource(self._base, self.root).crawl().resolver(self._base))
        if schema and schema.keys().isdisjoint(self._draft.VALIDATORS):
            self._refuse("it has no keyword such as `type` or `properties`, so it would accept anything")

    def retrieve(self, uri: str) -> Resource[Any]:
        target, base = urlsplit(uri), urlsplit(self._base)
        if self._read is None or target[:2] != base[:2] or not target.path.startswith("/"):
            raise LookupError(uri)
        path = unquote(posixpath.relpath(target.path, posixpath.dirname(base.path) or "/"))
        if path not in self._files:
            try:
                self._files[path] = self._resource(self._read(path), path)
            except CannotCheck as fault:
                # The library wraps it in an error that says less.
                self._fault = fault
                raise
        return self._files[path]

    def _resource(self, schema: Any, name: str) -> Resource[Any]:
        meta = self._draft(self._draft.META_SCHEMA)
        if error := jsonschema.exceptions.best_match(meta.iter_errors(schema)):
            cause = _at(error.absolute_path, shorten(error.message, 200))
            raise BadInput(name, None, f"this is no valid JSON Schema: {cause}")
        return self._dialect.create_resource(deepcopy(schema))

    def _inspect(self, root: Resource[Any], resolver: Any) -> None:
        waiting = [(root, resolver)]
        while waiting:
            resource, resolver = waiting.pop()
            schema = resource.contents
            if not isinstance(schema, dict) or id(schema) in self._seen:
                continue
            self._seen.add(id(schema))
            # The root's draft holds throughout.
            schema.pop("$schema", None)
            self._inspect_keywords(schema)
            if isinstance(reference := schema.get("$ref"), str):
                try:
                    found = resolver.lookup(reference)
                except (Unresolvable, ValueError):
                    cause = f"`$ref: {reference}` leads nowhere. Only this schema and local files are read."
                    raise self._fault or BadInput(self._name, None, cause) from None
                if id(found.contents) not in self._seen:
                    self._resource(found.contents, self._name)
                    waiting.append((self._dialect.create_resource(found.contents), found.resolver))
            waiting += [(part, resolver.in_subresource(part)) for part in resource.subresources()]

    def _inspect_keywords(self, schema: dict[str, Any]) -> None:
        known = sorted({*self._draft.VALIDATORS, *_COMPANIONS})
        for key in sorted(schema.keys() - known - _ANNOTATIONS):
            if key in jsonschema.Draft202012Validator.VALIDATORS or key in jsonschema.Draft7Validator.VALIDATORS:
                self._refuse(f"`{key}` checks nothing in this draft. Name its draft in `$schema`.")
            squashed = key.casefold().replace("_", "").replace("-", "")
            if meant := next((word for word in known if is_slip(squashed, word.casefold())), None):
                self._refuse(f"`{key}` is no keyword, so it checks nothing. Did you mean `{meant}`?")
            if isinstance(schema[key], dict) and "type" in schema[key] and not key.startswith(("$", "x-")):
                wrapped = "The schema is wrapped: keep only what is under it."
                hint = wrapped if key == "schema" else "A field belongs under `properties`."
                self._refuse(f"`{key}` is no keyword, so it checks nothing. {hint}")
        if "format" in schema and schema["format"] not in (*_FORMATS, *_HINT_FORMATS):
            hint = suggest(schema["format"], _FORMATS, "Use `pattern` for it.")
            self._refuse(f"the format `{schema['format']}` cannot be checked. {hint}")
        if _BACKTRACKS.search(schema.get("pattern", "")):
            self.backtracks = True
            try:
                compile_pattern(schema["pattern"])
            except BadPattern as error:
                self._refuse(str(error))

    def _refuse(self, cause: str) -> None:
        raise BadInput(self._name, None, cause)
