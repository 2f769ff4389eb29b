"""Reading the gate file."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from gatekeeper.config.gate import AnswerSource, FileNames, Gate
from gatekeeper.config.keywords import KeywordSettings
from gatekeeper.config.kinds import Check, Kinds, Product
from gatekeeper.config.model import ModelSpec, overridden
from gatekeeper.config.settings import Settings, keys_of, open_settings, take_version, validate
from gatekeeper.inputs.stored_answers import StoredAnswers
from gatekeeper.inputs.tree import Source
from gatekeeper.text.spelling import suggest
from gatekeeper.text.strings import shorten

CheckKind = TypeVar("CheckKind", bound=Check)

_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# Some providers' keys are valid names of variables. No name that a person chose has such a run.
_RANDOM_RUN = re.compile(r"(?<![^\W_])(?:(?=[A-Za-z]*[0-9])|(?=[^\W_]*[a-z])(?=[^\W_]*[A-Z]))[^\W_]{24}")


def read_gate(source: Source, kinds: Kinds) -> Gate:
    return _gate(open_settings(source, "gate file"), kinds)


def gate_from_values(values: Mapping[str, Any], kinds: Kinds, source: Source | None = None) -> Gate:
    """Each of `values` takes the place of the same key of the gate file `source`. None is the same as not given."""
    given = {key: value for key, value in values.items() if value is not None}
    keywords = KeywordSettings(given, open_settings(source, "gate file") if source else None)
    take_version(keywords, "gate")
    return _gate(keywords, kinds)


def _gate(file: Settings, kinds: Kinds) -> Gate:
    for key in ("judge", "baseline", "candidate"):
        _refuse_pasted_key(file, (key,), file.data.get(key))
    if file.data.get("judge") is not None:
        # Before the criteria that take keys from it, so that a fault is named where it stands.
        validate(file, ModelSpec, file.data["judge"], ("judge",))
    parts = {
        "contracts": _checks(file, "contracts", kinds.contracts),
        "criteria": _checks(file, "criteria", kinds.criteria),
        "baseline": _side(file, "baseline", kinds.products),
        "candidate": _side(file, "candidate", kinds.products),
    }
    gate = validate(file, Gate, file.data | parts)
    if not gate.contracts and not gate.criteria:
        raise file.fault((), "the gate has no contract and no criterion, so it would check nothing. Add one.")
    first = next((criterion for criterion in gate.criteria if criterion.needs_judge and not criterion.own_judge), None)
    if first and gate.judge is None:
        cause = f"the criterion `{first.name}` needs a judge. Add `judge:` with `base_url` and `model`, or `local`."
        raise file.fault(("criteria", gate.criteria.index(first)), cause)
    for judge in gate.judges:
        if gate.budget.cost is not None and judge.name not in gate.prices:
            cause = f"`budget.cost` cannot be kept without a price. Add `{judge.name}` to `prices`."
            raise file.fault(("budget", "cost"), cause)
    repeats = max([gate.repeats, *(criterion.pass_k or 1 for criterion in gate.criteria)])
    return gate.model_copy(update={"repeats": repeats})


def _checks(file: Settings, key: str, kinds: Mapping[str, type[CheckKind]]) -> list[CheckKind]:
    items = file.data.get(key)
    if items is None:
        return []
    if not isinstance(items, list):
        hint = " Start each entry with `- `." if file.line((key,)) else ""
        raise file.fault((key,), f"`{key}` should be a list.{hint}")
    checks: list[CheckKind] = []
    lines: dict[str, int | None] = {}
    types = f"The types are {', '.join(kinds)}."
    for index, item in enumerate(items):
        at = (key, index)
        if not isinstance(item, dict) or item.get("type") is None:
            words = item if isinstance(item, dict) else {}
            slip = next((word for word in words if suggest(word, ["type"])), None)
            hint = f"Did you mean `type` for `{slip}`?" if slip and slip != "type" else types
            raise file.fault(at, f"each entry of `{key}` needs a `name` and a `type`. {hint}")
        kind = str(item["type"])
        if kind not in kinds:
            raise file.fault((*at, "type"), f"unknown type `{shorten(kind, 30)}`. {suggest(kind, kinds, types)}")
        if isinstance(item.get("judge"), dict):
            _refuse_pasted_key(file, (*at, "judge"), item["judge"])
            item = item | {"judge": overridden(file.data.get("judge"), item["judge"])}
        check = validate(file, kinds[kind], item, at)
        if check.name in lines:
            where = f", here and on line {lines[check.name]}" if lines[check.name] else ""
            raise file.fault(at, f"two {key} are named `{check.name}`{where}")
        lines[check.name] = file.line(at)
        checks.append(check)
    return checks


def _side(file: Settings, key: str, products: Mapping[str, type[Product]]) -> AnswerSource | None:
    value = file.data.get(key)
    if value is None:
        return None
    if isinstance(value, str):
        return FileNames(file=value)
    if isinstance(value, list):
        from pydantic import RootModel

        return FileNames(file=validate(file, RootModel[list[str]], value, (key,)).root)
    given = list(value) if isinstance(value, dict) else []
    if "file" in given:
        return validate(file, StoredAnswers, value, (key,))
    if kind := _product_kind(given, products):
        return validate(file, kind, value, (key,))

    *marks, last = (f"`{mark}`" for mark in ("file", *products))
    cause = f"`{key}`: give a file's name, or one of the keys {', '.join(marks)} and {last}"
    if isinstance(value, dict):
        known = keys_of(StoredAnswers) + [name for kind in products.values() for name in keys_of(kind)]
        hints = (suggest(name, known) for name in given if name not in known)
        cause = f"{cause}. {next(filter(None, hints), '')}".strip()
    raise file.fault((key,), cause)


def _product_kind(keys: list[str], products: Mapping[str, type[Product]]) -> type[Product] | None:
    # By name first, which imports no other kind.
    for mark in products:
        if mark in keys:
            return products[mark]
    return next((kind for kind in products.values() if set(kind.also_marked_by) & set(keys)), None)


def _refuse_pasted_key(file: Settings, at: tuple[str | int, ...], settings: object) -> None:
    """Later messages name the variable, so a key in its place must stop here."""
    name = settings.get("api_key_env") if isinstance(settings, dict) else None
    if name is not None and (not _VARIABLE.fullmatch(str(name)) or _RANDOM_RUN.search(str(name))):
        cause = (
            f"`{at[-1]}.api_key_env` takes the name of an environment variable, such as JUDGE_API_KEY, with no `$`. "
            "If this is the key itself, take it out of the file and revoke it."
        )
        raise file.fault((*at, "api_key_env"), cause)
