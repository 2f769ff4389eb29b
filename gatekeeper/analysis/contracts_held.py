"""Contracts as a metric, so that the scorer can give their level."""

from pathlib import Path

from gatekeeper.config.breach import first_breach
from gatekeeper.config.kinds import ComputedCriterion, Contract, Measure
from gatekeeper.domain.rows import Answer, Case


class ContractsHeld(ComputedCriterion):
    type: str = "contracts"
    contracts: list[Contract]

    def applies_to(self, case: Case) -> bool:
        return any(contract.applies_to(case) for contract in self.contracts)

    def reads(self, case: Case, answer: Answer) -> object:
        return [contract.reads(case, answer) for contract in self.contracts]

    def prepare(self, folder: Path, locale: str | None) -> Measure:
        rules = [(contract, contract.prepare(folder)) for contract in self.contracts]

        def measure(case: Case, answer: Answer) -> float:
            for contract, rule in rules:
                if contract.applies_to(case) and first_breach(rule, case, [answer]) is not None:
                    return 0.0
            return 1.0

        return measure
