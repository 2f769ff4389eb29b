"""The gate file."""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import Field, SerializeAsAny

from gatekeeper.domain.judgement import Ask, JudgeKind, Judgement
from gatekeeper.domain.model_spec import ModelSpec, Price
from gatekeeper.domain.privacy import Privacy
from gatekeeper.domain.record import CaseScore
from gatekeeper.domain.rows import Answer, Case, Missing, Pair
from gatekeeper.domain.sources import AnswerSource
from gatekeeper.domain.spec import Spec

Rule = Callable[[Case, Answer], str | None]
"""Gives the exact reason why an answer breaks a contract, or None. It is never given an answer with an `error`."""

Scorer = Callable[[Case, Answer], float | Missing]
"""Gives a score from 0 to 1. It is never given an answer with an `error`."""


class Contract(Spec):
    name: str = Field(min_length=1)
    type: str

    @abstractmethod
    def prepare(self, folder: Path) -> Rule: ...

    def files(self, folder: Path) -> list[str]:
        """The files, relative to the gate file, that define this contract."""
        return []


class Criterion(Spec):
    name: str = Field(min_length=1)
    type: str
    tier: str | None = Field(None, description="This criterion's own tier, in place of the gate's.")


class ComputedCriterion(Criterion):
    """A criterion that needs no judge."""

    @abstractmethod
    def prepare(self, locale: str | None) -> Scorer:
        """`locale` is the gate's, for cases that name none."""

    def explain(self, case: Case, answer: Answer, locale: str | None) -> str | None:
        """Why an answer lost marks, for the few cases that a report shows."""
        return None


class JudgedCriterion(Criterion):
    type: JudgeKind
    rubric: str = Field(min_length=1, description="What the judge is asked.")
    anchors: str | None = Field(None, description="Answers that people labelled, which the judge is held to.")
    examples: str | None = Field(None, description="Labelled answers that the judge is shown. Never anchors.")

    @abstractmethod
    def asks(self, pair: Pair) -> list[Ask]: ...

    @abstractmethod
    def combine(self, pair: Pair, replies: list[tuple[Ask, Judgement]]) -> CaseScore:
        """The case's score, from the replies to `asks` in their order."""


class Budget(Spec):
    """Running out ends in `review`, never in `pass`."""

    calls: int | None = Field(None, ge=1, description="Judge calls for one check.")
    cost: float | None = Field(None, gt=0, description="Money for one check's judge calls. Needs `prices`.")


class Gate(Spec):
    version: Literal[1] = 1
    cases: str | None = Field(None, description="Without it, the answers' own rows define the cases.")
    baseline: AnswerSource | None = Field(None, description="Without it, the candidate as it is at --base-ref.")
    candidate: AnswerSource | None = None
    policy: str | None = Field(None, description="Changes to the built-in policy.")
    tier: str = "standard"
    contracts: list[SerializeAsAny[Contract]] = Field([], description="Deterministic checks of each answer.")
    criteria: list[SerializeAsAny[Criterion]] = Field([], description="Scores that are compared with the baseline's.")
    judge: ModelSpec | None = None
    repeats: int = Field(1, ge=1, le=100, description="How often a product answers each case.")
    locale: str | None = Field(None, description="How to read 1,234 and 03/04/2025 in a case that names no locale.")
    prices: dict[str, Price] = Field({}, description="By model name, for the judge and for chat products.")
    budget: Budget = Field(default_factory=Budget)
    privacy: Privacy = Field(default_factory=Privacy)

    @property
    def judged(self) -> list[JudgedCriterion]:
        return [criterion for criterion in self.criteria if isinstance(criterion, JudgedCriterion)]
