"""The output equals a reference."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from gatekeeper.config.kinds import ComputedCriterion, Measure
from gatekeeper.domain.rows import Answer, Case, Missing, is_choice
from gatekeeper.text.json_difference import first_difference
from gatekeeper.text.json_text import may_close_a_tag, strip_reasoning
from gatekeeper.text.strict_json import InvalidJSON, loads
from gatekeeper.text.strings import plain

WHOLE_LIST = Missing("the answer is the reference's whole list of accepted answers; to expect a list, write [[...]]")
# As JSON, Python and a spreadsheet write them.
BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}


class Match(ComputedCriterion):
    """The answer equals a reference, apart from space at its ends and a reasoning block before it."""

    type: Literal["match"]
    ignore_case: bool = Field(False, description="Treat upper and lower case as the same.")

    def prepare(self, folder: Path, locale: str | None) -> Measure:
        return self._score

    def reads(self, case: Case, answer: Answer) -> object:
        return case.reference, answer.output

    def _score(self, case: Case, answer: Answer) -> float | Missing:
        reference = case.reference
        if answer.output == reference:
            return 1.0
        if not (accepted := accepted_answers(reference)):
            return Missing("the case has no reference")
        texts = [answer.output]
        if may_close_a_tag(answer.output) and (said := strip_reasoning(answer.output)):
            texts.append(said)
        for text in texts:
            output = self._plain(text)
            for each in accepted:
                if self._is_text(each, output) if isinstance(each, str) else _is_value(each, text):
                    return 1.0
        # With 0 for the baseline's right list and 1 for any one of its items, a broken candidate would pass.
        is_whole = accepted is reference and texts[-1].lstrip().startswith("[") and _is_value(reference, texts[-1])
        return WHOLE_LIST if is_whole else 0.0

    def _plain(self, text: str) -> str:
        return plain(text).casefold() if self.ignore_case else plain(text)

    def _is_text(self, accepted: str, output: str) -> bool:
        accepted = self._plain(accepted)
        return accepted == output or (output in BOOLEANS and BOOLEANS[output] is BOOLEANS.get(accepted))


def _is_value(value: Any, text: str) -> bool:
    if isinstance(value, bool):
        return BOOLEANS.get(text.strip()) is value
    if isinstance(value, list) and text.strip() == repr(value):
        return True  # A table does not show whether its cell was a list, or this very text.
    try:
        return first_difference(value, loads(text), more_keys=False) is None
    except InvalidJSON:
        return False


def accepted_answers(reference: Any) -> list[Any]:
    if reference is None:
        return []
    return reference if isinstance(reference, list) and is_choice(reference) else [reference]
