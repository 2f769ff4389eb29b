"""All that the prompts, scoring, calibration and labelling need to know of a scale."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from gatekeeper.domain.judgement import Judged, Judgement, Subject
from gatekeeper.domain.rows import Answer, Label, Pair, Role
from gatekeeper.domain.scores import CaseScore
from gatekeeper.inputs.row_values import is_blank, shown
from gatekeeper.judge.pieces import Question, Sees
from gatekeeper.text.strings import as_text


class Grade(NamedTuple):
    """One point of a scale."""

    label: Label
    """What anchors and people call it."""
    word: str
    """What a remote judge replies."""
    local_word: str
    """How a local judge's reply starts. Its lean is the log-odds of a scale's first grade against its second."""
    scores: tuple[float, ...]
    """Of each answer that is shown."""
    opposite: Label
    """What a missing reply counts as, on an anchor with this label."""
    letter: str
    """In a calibration file."""
    spellings: tuple[str, ...]
    """Other ways to write the label, in lower case."""
    keys: tuple[str, ...]
    """The key that people press for it, and then any words that they may type in a table."""
    caption: str


@dataclass(slots=True)
class Ask:
    """One question that a case needs."""

    subject: Subject
    repeat: int
    question: Question
    answer: Answer


Replies = list[tuple[Ask, Judgement]]


class Scale(ABC):
    name: str
    grades: tuple[Grade, ...]

    task: str
    """Opens a remote judge's prompt. This and all down to `aggregation` are part of the judge's identity."""
    local_opening = ""
    local_task: str
    """The rubric follows it."""
    local_question = ""
    """It follows the answers. Without one, the task and the rubric do."""
    lessons: tuple[tuple[str, Question, Label], ...]
    """Rubrics with a question and its label. A small model grades better after it has seen the task done."""
    aggregation: str

    label_prompt: str
    pair_prompt: str
    pair_captions: tuple[str, str, str]
    """What people are asked of an anchor, and of both sides' answers in a review: the first, the second or a tie."""

    error_names: tuple[str, str]
    """What a false accept and a false reject are."""
    fits_threshold: bool
    """Whether a calibration chooses the lean that parts the first two grades."""

    @property
    def answers(self) -> int:
        """How many are shown at once."""
        return len(self.grades[0].scores)

    @property
    def compares_sides(self) -> bool:
        return self.answers > 1

    @property
    def orders(self) -> tuple[bool, ...]:
        """For each time that an anchor is shown, whether its answers are swapped."""
        return (False, True) if self.compares_sides else (False,)

    @cached_property
    def by_label(self) -> dict[Label, Grade]:
        return {grade.label: grade for grade in self.grades}

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(grade.word for grade in self.grades)

    @property
    def labels_in_words(self) -> str:
        *first, last = self.by_label
        return f"{', '.join(first)} or {last}"

    def label(self, judgement: Judgement, swapped: bool = False) -> Label | None:
        """The reply in the terms of an anchor's label."""
        if judgement.verdict is None:
            return None
        label = self.grades[self.words.index(judgement.verdict)].label
        return self.turned(label) if swapped else label

    def turned(self, label: Label) -> Label:
        """The same label, for the answers in the other order."""
        scores = self.by_label[label].scores[::-1]
        return next(grade.label for grade in self.grades if grade.scores == scores)

    def goes_against(self, judged: Judged, role: Role) -> bool:
        """Whether the reply on a case gives that side's answer the lowest score."""
        label = self.label(judged.judgement, judged.is_swapped)
        if label is None:
            return False
        roles = ("baseline", "candidate") if self.compares_sides else (judged.subject,)
        return (role, 0) in zip(roles, self.by_label[label].scores, strict=True)

    def read_label(self, value: Any) -> Label:
        word = as_text(value).strip().casefold().replace(",", ".")
        for grade in self.grades:
            if word == grade.label or word in grade.spellings:
                return grade.label
        given = "and is empty" if is_blank(value) else f"not {shown(value)}"
        raise ValueError(f"the label should be {self.labels_in_words}, {given}")

    @abstractmethod
    def asks(self, pair: Pair, sees: Sees) -> list[Ask]: ...

    @abstractmethod
    def combine(self, pair: Pair, replies: Replies) -> CaseScore:
        """The case's score, from the replies to `asks` in their order."""

    @abstractmethod
    def lean(self, leans: Sequence[float]) -> float:
        """A local judge's lean, from those of each order."""

    @abstractmethod
    def word_for(self, lean: float, threshold: float) -> str: ...

    @abstractmethod
    def label_for(self, scores: Sequence[float]) -> Label:
        """The label of answers that have these scores."""

    @abstractmethod
    def settle(self, labels: Collection[Label]) -> Label:
        """The one label for several that weigh the same: those of two orders, or of evenly split people."""

    @abstractmethod
    def errors(self, label: Label, given: Sequence[Label]) -> tuple[float | None, float | None]:
        """An anchor's false accepts and false rejects, where it can show them. One minus both rates is the factor."""

    @abstractmethod
    def joint_error(self, accepts: float, rejects: float) -> float:
        """How far the factor may be off, given how far each rate may be."""

    @abstractmethod
    def drift_label(self, label: Label) -> Label:
        """The reply that the drift test counts, on an anchor with this label."""

    @abstractmethod
    def anchor_groups(self, labels: Counter[Label]) -> dict[str, tuple[int, int]]:
        """By a description, how many anchors there are, and how many fifths of `min_anchors` a tier needs."""

    @abstractmethod
    def by_length(self, anchors: Sequence[tuple[Label, Sequence[int]]]) -> dict[str, list[int]]:
        """From each anchor's label and the lengths of its answers, the anchors' positions in groups."""
