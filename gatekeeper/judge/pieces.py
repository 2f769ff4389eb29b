"""What the judge and people are shown of a case. Prompts, anchors and labelling all follow `PIECES`."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from gatekeeper.domain.rows import Answer, Case
from gatekeeper.inputs.messages import as_messages, read_messages
from gatekeeper.inputs.passages import read_passages
from gatekeeper.judge.context_and_steps import further_steps, passages_text, steps_text
from gatekeeper.text.strings import as_text, digest, plain

Values = dict[str, Any]
"""By the name of their piece."""
Sees = Collection[str] | None
"""The names of the pieces that a criterion's judge is shown. None is all of them."""


def one_text(value: Any) -> tuple[str, ...]:
    return () if value is None else (as_text(value),)


def unless_empty(value: Any) -> tuple[str, ...]:
    return () if value == "" else one_text(value)


def each_item(value: Any) -> tuple[str, ...]:
    return tuple(map(as_text, value)) if isinstance(value, list) else one_text(value)


@dataclass(frozen=True)
class Piece:
    title: str
    """For people."""
    local_title: str
    """In the local judge's prompt."""
    of: Callable[[Case, Answer], Any]
    """None where there is no such piece. Then it is not shown, and has no part in any key."""
    texts: Callable[[Any], tuple[str, ...]] = one_text
    per_answer: bool = False
    title_of_several: str | None = None
    read: Callable[[Any], Any] = lambda value: value
    """From the JSON that a file has for it. Raises ValueError with the cause."""
    write: Callable[[Any], Any] = lambda value: value


PIECES = {
    "input": Piece("Input", "Question", lambda case, answer: case.input, unless_empty),
    "reference": Piece(
        "Reference",
        "Reference answer",
        lambda case, answer: case.shown_reference,
        each_item,
        title_of_several="Accepted references",
    ),
    "context": Piece(
        "Context",
        "Context",
        lambda case, answer: answer.context_for(case),
        passages_text,
        per_answer=True,
        read=read_passages,
        write=lambda passages: list(map(asdict, passages)),
    ),
    "trajectory": Piece(
        "Steps", "Steps", further_steps, steps_text, per_answer=True, read=read_messages, write=as_messages
    ),
    "output": Piece("Answer", "Answer", lambda case, answer: answer.shown, per_answer=True),
}
"""In the order in which they are shown. The name is the piece's tag in a prompt, and its key in an anchor's row."""


class PieceText(NamedTuple):
    """One piece of one question, as text."""

    name: str
    number: int | None
    """1 or 2, for a piece of one of two answers."""
    texts: tuple[str, ...]

    @property
    def piece(self) -> Piece:
        return PIECES[self.name]

    @property
    def key(self) -> str:
        return row_key(self.name, self.number)

    @property
    def letter(self) -> str:
        """What a judge calls the answer, where there are two."""
        return {None: "", 1: "A", 2: "B"}[self.number]

    @property
    def title(self) -> str:
        if len(self.texts) > 1 and self.piece.title_of_several:
            return self.piece.title_of_several
        return f"{self.piece.title} {self.number}" if self.number else self.piece.title


@dataclass(frozen=True, eq=False)
class Question:
    """All that is shown of one case, with one answer or two. It never says which side an answer is from."""

    case: Values
    answers: tuple[Values, ...]

    @classmethod
    def about(cls, case: Case, *answers: Answer) -> Self:
        shared = {name: piece.of(case, answers[0]) for name, piece in PIECES.items() if not piece.per_answer}
        return cls(shared, tuple(answer_values(case, answer) for answer in answers))

    @classmethod
    def written(cls, input: Any, reference: Any, *outputs: str, **pieces: Any) -> Self:
        return cls({"input": input, "reference": reference}, tuple(pieces | {"output": output} for output in outputs))

    @classmethod
    def from_row(cls, row: Mapping[str, Any], answers: int) -> Self:
        def values(per_answer: bool, number: int | None) -> Values:
            return {name: PIECES[name].read(row.get(row_key(name, number))) for name in piece_names(per_answer)}

        return cls(values(False, None), tuple(values(True, number) for number in answer_numbers(answers)))

    def row(self) -> Values:
        row = as_json(self.case)
        for number, values in zip(answer_numbers(len(self.answers)), self.answers, strict=True):
            row |= {row_key(name, number): value for name, value in as_json(values).items()}
        return {key: value for key, value in row.items() if value is not None}

    @cached_property
    def shown(self) -> tuple[PieceText, ...]:
        """Those of the case, and then those of each answer. Two questions are equal when these are."""
        parts = [(None, self.case), *zip(answer_numbers(len(self.answers)), self.answers, strict=True)]
        return tuple(
            PieceText(name, number, texts)
            for number, values in parts
            for name, value in values.items()
            if (texts := PIECES[name].texts(value))
        )

    @property
    def shown_to_judge(self) -> list[PieceText]:
        """Passages or steps that two answers have in common stand once, before them."""
        if len(self.answers) == 1:
            return list(self.shown)
        first = {part.name: part.texts for part in self.shown if part.number == 1 and part.name != "output"}
        common = [part for part in self.shown if part.number == 2 and first.get(part.name) == part.texts]
        names = {part.name for part in common}
        return [
            *(part for part in self.shown if part.number is None),
            *(part._replace(number=None) for part in common),
            *(part for part in self.shown if part.number and part.name not in names),
        ]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Question) and self.shown == other.shown

    def __hash__(self) -> int:
        return hash(self.shown)

    def texts(self, name: str) -> tuple[str, ...]:
        """Without `shown`, which is too slow and too large to work out for every answer of a draw."""
        texts: tuple[str, ...] = ()
        for values in (self.case, *self.answers):
            if name in values:
                texts += PIECES[name].texts(values[name])
        return texts

    @property
    def input(self) -> str:
        return "".join(self.texts("input"))

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.texts("output")

    @property
    def has_context_or_steps(self) -> bool:
        return any(_further_pieces(values) for values in self.answers)

    @property
    def answers_read_alike(self) -> bool:
        return len(set(self.answer_hashes(None))) == 1

    def in_order(self, swapped: bool) -> Self:
        return replace(self, answers=self.answers[::-1]) if swapped else self

    def with_output(self, index: int, output: str) -> Self:
        answers = list(self.answers)
        answers[index] = answers[index] | {"output": output}
        return replace(self, answers=tuple(answers))

    def limited_to(self, sees: Sees) -> Self:
        if sees is None:
            return self

        def limited(values: Values) -> Values:
            return {name: value if name in sees else None for name, value in values.items()}

        return replace(self, case=limited(self.case), answers=tuple(map(limited, self.answers)))

    def without(self, name: str) -> Self:
        return replace(self, case=self.case | {name: None})

    def changed_by(self, change: Callable[[Any], Any]) -> Self:
        def changed(values: Values) -> Values:
            return {name: change(value) for name, value in values.items()}

        return replace(self, case=changed(self.case), answers=tuple(map(changed, self.answers)))

    @cached_property
    def key(self) -> str:
        """Calibrations hold this, so it must stay as it is for a question with no further piece."""
        further = [_further_pieces(values) for values in (self.case, *self.answers)]
        first = self.case["input"], self.case["reference"], self.outputs
        return digest(*first, further, length=12) if any(further) else digest(*first, length=12)

    def answer_hashes(self, scope: object) -> list[str]:
        """Equal for answers that read alike. Files of labels hold these, so they too must stay as they are."""
        references = [plain(text) for text in self.texts("reference")]
        asked = digest(scope, plain(self.input), references, *_further_pieces(self.case))
        return [digest(asked, plain(values["output"] or ""), *_further_pieces(values)) for values in self.answers]


def answer_values(case: Case, answer: Answer) -> Values:
    return {name: piece.of(case, answer) for name, piece in PIECES.items() if piece.per_answer}


def as_json(values: Values) -> dict[str, Any]:
    return {name: None if value is None else PIECES[name].write(value) for name, value in values.items()}


def piece_names(per_answer: bool) -> list[str]:
    return [name for name, piece in PIECES.items() if piece.per_answer == per_answer]


def row_key(name: str, number: int | None) -> str:
    return f"{name}_{number}" if number else name


def answer_keys(name: str, answers: int) -> list[str]:
    """Where an anchor's row has this piece of each of its answers."""
    return [row_key(name, number) for number in answer_numbers(answers)]


def answer_numbers(answers: int) -> list[int | None]:
    return [None] if answers == 1 else list(range(1, answers + 1))


def _further_pieces(values: Values) -> list[tuple[str, Any]]:
    first = ("input", "reference", "output")
    return [(name, value) for name, value in values.items() if name not in first and value is not None]
