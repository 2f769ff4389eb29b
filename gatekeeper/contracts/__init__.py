"""Deterministic checks of an answer. A new one is a module and a line here."""

from collections.abc import Sequence
from pathlib import Path

from gatekeeper.domain.gate import Contract, Rule
from gatekeeper.domain.patterns import PatternTimeout
from gatekeeper.domain.record import ContractResult, Failure
from gatekeeper.domain.rows import Answer, Case
from gatekeeper.domain.spec import Registry
from gatekeeper.domain.text import shorten, well_formed

CONTRACTS = Registry[type[Contract]](
    __name__,
    {
        "valid_json": "valid_json:ValidJson",
        "json_schema": "json_schema:JsonSchema",
        "required_fields": "required_fields:RequiredFields",
        "sum_matches": "sum_matches:SumMatches",
        "tool_called": "tools:ToolCalled",
        "tool_not_called": "tools:ToolNotCalled",
        "allowed_urls": "allowed_urls:AllowedUrls",
        "contains": "contains:Contains",
        "not_contains": "contains:NotContains",
        "matches": "matches:Matches",
        "not_matches": "matches:NotMatches",
        "length": "length:Length",
        "latency": "latency:Latency",
        "cost": "cost:Cost",
        "python": "python:PythonFunction",
    },
)


def check_contracts(
    contracts: Sequence[Contract], folder: Path, rows: Sequence[tuple[Case, Sequence[Answer]]]
) -> list[ContractResult]:
    """A case fails a contract when any of its answers does."""
    rules = [contract.prepare(folder) for contract in contracts]
    results = []
    for contract, rule in zip(contracts, rules, strict=True):
        failures = [
            Failure(case.case_id, well_formed(shorten(reason, 500)), case.line)
            for case, answers in rows
            if (reason := _first_reason(rule, case, answers)) is not None
        ]
        results.append(ContractResult(contract.name, len(rows), len(failures), failures))
    return results


def _first_reason(rule: Rule, case: Case, answers: Sequence[Answer]) -> str | None:
    for answer in answers:
        try:
            reason = rule(case, answer) if answer.error is None else f"there is no answer: {answer.error}"
        except PatternTimeout as timeout:
            reason = str(timeout)
        if reason is not None:
            return f"repeat {answer.repeat}: {reason}" if len(answers) > 1 else reason
    return None if answers else "there is no answer"
