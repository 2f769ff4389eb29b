from pathlib import Path
from typing import Literal

from gatekeeper.contracts.json_answer import JsonContract, ValueRule


class ValidJson(JsonContract):
    """The answer is JSON, with no NaN and no key given twice."""

    type: Literal["valid_json"]

    def prepare_for_value(self, folder: Path) -> ValueRule:
        return lambda value: None
