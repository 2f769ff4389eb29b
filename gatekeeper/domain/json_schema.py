"""JSON Schema, with formats checked, references resolved at once, and nothing fetched."""

import posixpath
from collections.abc import Callable, Iterator
from copy import deepcopy
from fractions import Fraction
from functools import cache
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry, Resource
from referencing.exceptions import NoSuchResource, Unresolvable
from referencing.jsonschema import specification_with

from gatekeeper.domain.patterns import BadPattern, Pattern, PatternTimeout, compile_pattern
from gatekeeper.domain.spelling import is_slip, suggest
from gatekeeper.domain.text import shorten
from gatekeeper.errors import BadInput, CannotCheck

# References are URLs, so a schema without an `$id` gets one, deep enough for `../` to work.
_HOME = "https://schema.invalid/" + "_/" * 20 + "_"
_ANNOTATIONS = {"title", "description", "default", "examples", "example", "deprecated", "definitions", "id"}
_COMPANIONS = {"then", "else", "minContains", "maxContains", "required", "exclusiveMinimum", "exclusiveMaximum"}
# OpenAPI's and pydantic's. They say how to store or show a value, and forbid none.
_HINT_FORMATS = {"int32", "int64", "float", "double", "byte", "binary", "password"}


def compile_schema(schema: Any, name: str, read: Callable[[str], Any] | None = None) -> Callable[[Any], str | None]:
    """Give a function from a JSON value to the reason why it breaks the schema, or None.

    `name` is the schema's file, for messages. `read` loads a file that it refers to, by a path relative to that one.
    """
    validator = _Compiler(schema, name, read).validator()

    def reason(value: Any) -> str | None:
        try:
            error = best_match(validator.iter_errors(value))
        except PatternTimeout as timeout:
            return str(timeout)
        except RecursionError:
            return "the schema refers to itself too often for this value to be checked"
        return None if error is None else _describe(error)

    return reason


def _describe(error: ValidationError) -> str:
    value = repr(error.instance)
    message = shorten(error.message.replace(value, shorten(value, 80), 1), 300)
    return f"{error.json_path.removeprefix('$').removeprefix('.')}: {message}" if error.absolute_path else message


class _Compiler:
    def __init__(self, schema: Any, name: str, read: Callable[[str], Any] | None) -> None:
        if not isinstance(schema, dict):
            raise BadInput(name, None, 'a JSON Schema is an object, such as {"type": "object"}')
        self.schema, self.name, self.read = schema, name, read
        self.pattern: Callable[[str], Pattern] = cache(compile_pattern)
        self.draft: Any = self._draft(schema)
        self.dialect = specification_with(self.draft.ID_OF(self.draft.META_SCHEMA))
        self.base = urljoin(_HOME, str(self.draft.ID_OF(schema) or ""))
        self.seen: set[int] = set()
        self.fault: CannotCheck | None = None

    def validator(self) -> Any:
        root = self._resource(self.schema, self.name)
        registry: Any = Registry(retrieve=cache(self._retrieve))  # type: ignore[call-arg]
        registry = registry.with_resources([(_HOME, root), (self.base, root)]).crawl()
        self._inspect(root, registry.resolver(self.base))
        keywords = {
            "pattern": self._match,
            "patternProperties": self._pattern_properties,
            "additionalProperties": self._additional_properties,
            "multipleOf": _multiple_of,
        }
        extended: Any = validators.extend(self.draft, keywords)  # type: ignore[no-untyped-call]
        start = {"$ref": self.base} if self.read else root.contents
        return extended(start, registry=registry, format_checker=Draft202012Validator.FORMAT_CHECKER)

    def _draft(self, schema: dict[str, Any]) -> Any:
        if "$schema" not in schema:
            return Draft202012Validator
        named = str(schema["$schema"]).partition("://")[2].rstrip("#")
        for draft in (
            "Draft202012Validator",
            "Draft201909Validator",
            "Draft7Validator",
            "Draft6Validator",
            "Draft4Validator",
        ):
            found = getattr(validators, draft)
            if found.ID_OF(found.META_SCHEMA).partition("://")[2].rstrip("#") == named:
                return found
        if named == "json-schema.org/schema":
            return Draft202012Validator
        raise BadInput(self.name, None, "`$schema` names no draft of JSON Schema from 4 to 2020-12")

    def _resource(self, schema: Any, name: str) -> Resource[Any]:
        try:
            self.draft.check_schema(schema, format_checker=None)
        except SchemaError as error:
            raise BadInput(name, None, f"this is no valid JSON Schema: {_describe(error)}") from None  # type: ignore[arg-type]
        return self.dialect.create_resource(deepcopy(schema))

    def _retrieve(self, uri: str) -> Resource[Any]:
        target, base = urlsplit(uri), urlsplit(self.base)
        if self.read is None or target[:2] != base[:2] or not target.path.startswith("/"):
            raise NoSuchResource(ref=uri)  # type: ignore[call-arg]
        path = unquote(posixpath.relpath(target.path, posixpath.dirname(base.path) or "/"))
        try:
            return self._resource(self.read(path), path)
        except CannotCheck as fault:
            # The library wraps it in an error that says less.
            self.fault = fault
            raise

    def _inspect(self, resource: Resource[Any], resolver: Any) -> None:
        """Refuse what the library would ignore in silence, or meet only on some later answer."""
        schema = resource.contents
        if not isinstance(schema, dict) or id(schema) in self.seen:
            return
        self.seen.add(id(schema))
        # On meeting `$schema` the library goes back to its own validator, which has no time limits.
        schema.pop("$schema", None)
        self._inspect_keywords(schema)
        for reference in (schema.get("$ref"), schema.get("$dynamicRef")):
            if isinstance(reference, str):
                try:
                    found = resolver.lookup(reference)
                except (Unresolvable, ValueError):
                    cause = f"`$ref: {reference}` leads nowhere. Only this schema and files beside it are read."
                    raise self.fault or BadInput(self.name, None, cause) from None
                if id(found.contents) not in self.seen:
                    self._resource(found.contents, self.name)
                self._inspect(self.dialect.create_resource(found.contents), found.resolver)
        for part in resource.subresources():
            self._inspect(part, resolver.in_subresource(part))

    def _inspect_keywords(self, schema: dict[str, Any]) -> None:
        known = {*self.draft.VALIDATORS, *_COMPANIONS}
        for key in sorted(schema.keys() - known - _ANNOTATIONS):
            squashed = key.casefold().replace("_", "").replace("-", "")
            if meant := next((word for word in sorted(known) if is_slip(squashed, word.casefold())), None):
                raise BadInput(self.name, None, f"`{key}` is no keyword, so it checks nothing. Did you mean `{meant}`?")
            if key in Draft202012Validator.VALIDATORS or key in ("dependencies", "additionalItems"):
                raise BadInput(self.name, None, f"`{key}` checks nothing in this draft. Name its draft in `$schema`.")
        formats = Draft202012Validator.FORMAT_CHECKER.checkers
        if "format" in schema and schema["format"] not in {*formats, *_HINT_FORMATS}:
            hint = suggest(schema["format"], formats, "Use `pattern` for it.")
            raise BadInput(self.name, None, f"the format `{schema['format']}` cannot be checked. {hint}")
        try:
            for text in (*schema.get("patternProperties", ()), *([schema["pattern"]] if "pattern" in schema else ())):
                self.pattern(text)
        except BadPattern as error:
            raise BadInput(self.name, None, str(error)) from None

    def _match(self, validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not self.pattern(pattern).search(value):
            yield ValidationError(f"{value!r} does not match {pattern!r}")

    def _pattern_properties(self, validator: Any, patterns: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        for key in value if isinstance(value, dict) else ():
            for pattern, part in patterns.items():
                if self.pattern(pattern).search(key):
                    yield from validator.descend(value[key], part, path=key, schema_path=pattern)

    def _additional_properties(self, validator: Any, part: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        named, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
        for key in value if isinstance(value, dict) else ():
            if key in named or any(self.pattern(pattern).search(key) for pattern in patterns):
                continue
            if part is False:
                yield ValidationError(f"the property {key!r} is not allowed")
            else:
                yield from validator.descend(value[key], part, path=key)


def _multiple_of(validator: Any, step: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    """In decimals, as written: in floats, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")
