"""What must not be stored or shown."""

from pydantic import Field

from gatekeeper.domain.spec import Spec


class Privacy(Spec):
    mask: list[str] = Field([], description="`email`, `phone`, `card`, or regular expressions of your own.")
    hide_answers: bool = Field(False, description="Keep inputs, answers and text that quotes them out of reports.")
