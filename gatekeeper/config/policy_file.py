"""Reading a policy file, and laying it over the built-in policy."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from functools import cache
from typing import Any

from gatekeeper.config.keywords import KeywordSettings
from gatekeeper.config.policy import Policy
from gatekeeper.config.settings import Settings, open_settings, take_version, validate
from gatekeeper.inputs.tree import Folder, Source, require
from gatekeeper.shipped import shipped
from gatekeeper.text.spelling import is_slip


@cache
def builtin_tiers() -> dict[str, Any]:
    path = "policies/builtin.yaml"
    tiers: dict[str, Any] = open_settings(require(Folder(shipped(path).parents[1]), path), "policy").data["tiers"]
    return tiers


def read_policy(source: Source | None) -> Policy:
    if source is None:
        return Policy.model_validate({"tiers": builtin_tiers()})
    return _over_builtin(open_settings(source, "policy"))


def policy_from_values(values: Mapping[str, Any]) -> Policy:
    """`values` has the keys of a policy file."""
    keywords = KeywordSettings(values, under="policy")
    take_version(keywords, "policy")
    return _over_builtin(keywords)


def _over_builtin(file: Settings) -> Policy:
    builtin = builtin_tiers()
    changes = file.data.get("tiers")
    if changes is not None and not isinstance(changes, dict):
        raise file.fault(("tiers",), "`tiers` should have the tiers' names as keys, such as `standard:`")
    for key in file.data:
        if key in builtin or key in builtin["standard"]:
            where = "`tiers:`" if key in builtin else "a tier, as in `tiers:`, then `standard:`"
            raise file.fault((key,), f"`{key}` belongs under {where}")
    changes = changes or {}
    tiers = {name: _tier(tier, changes.get(name)) for name, tier in builtin.items()}
    # This also settles the values that new tiers inherit, so a fault is named where it was typed.
    validate(file, Policy, {"tiers": tiers})
    new_names = [name for name in changes if name not in builtin]
    for name in new_names:
        # A misspelt name would make a new tier, and leave the one in use as lax as it was.
        if meant := next((known for known in builtin if is_slip(name.casefold(), known)), None):
            cause = f"`{name}` would be a new tier. Did you mean `{meant}`? If not, choose a less similar name."
            raise file.fault(("tiers", name), cause)
        tiers[name] = _tier(tiers["standard"], changes[name])
    return validate(file, Policy, file.data | {"tiers": tiers})


def _tier(base: Any, changes: Any) -> Any:
    tier = _overlay(base, changes)
    if isinstance(changes, dict) and "tolerance" not in changes:
        # Where either is no number, validation says so.
        with suppress(TypeError, ValueError, KeyError):
            if 0 < float(tier["margin"]) < float(tier["tolerance"]):
                tier["tolerance"] = tier["margin"]
    return tier


def _overlay(base: Any, changes: Any) -> Any:
    if not isinstance(base, dict) or not isinstance(changes, dict | None):
        return changes
    return deepcopy(base) | {key: _overlay(base.get(key), value) for key, value in (changes or {}).items()}
