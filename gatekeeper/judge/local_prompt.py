"""The embedded judge's prompt. A verdict's time is its own tokens' time, so the text around a case is kept short."""

from typing import Any

from gatekeeper.domain.judgement import Brief, JudgeKind, Question

WORDS: dict[JudgeKind, dict[str, str]] = {
    "judge": {"pass": "Yes", "fail": "No"},
    "pairwise": {"A": "A", "B": "B", "tie": "Neither"},
}
"""How the reply for each verdict starts. The lean is the log-odds of the first against the second."""

_HEADS = {"judge": "Grade the answer by this rubric: ", "pairwise": "Compare answers A and B by this rubric: "}
_ASKS = {"judge": "Does the answer meet the rubric?", "pairwise": "Which answer is better? Reply A or B."}


def messages(brief: Brief, question: Question) -> list[dict[str, Any]]:
    turns = []
    for example in brief.examples:
        word = WORDS[brief.kind][{"1": "A", "2": "B"}.get(example.label, example.label)]
        turns += [_turn(brief, Question.of_anchor(example)), {"role": "assistant", "content": word}]
    return [*turns, _turn(brief, question)]


def reason_opening(kind: JudgeKind, verdict: str) -> str:
    return f"{WORDS[kind][verdict]}, because"


def _turn(brief: Brief, question: Question) -> dict[str, Any]:
    """What a case's answers have in common comes before them, so that it is evaluated once."""
    names = ("Answer",) if brief.kind == "judge" else ("Answer A", "Answer B")
    fields = [("Question", question.input), ("Reference answer", " or ".join(question.references))]
    fields = [field for field in fields if field[1]] + list(zip(names, question.outputs, strict=True))
    lines = "\n".join(f"{name}: {_indented(text)}" for name, text in fields)
    return {"role": "user", "content": f"{_HEADS[brief.kind]}{brief.rubric.strip()}\n\n{lines}\n\n{_ASKS[brief.kind]}"}


def _indented(text: str) -> str:
    """Only our own labels start a line, so an answer cannot supply its own reference."""
    return "\n  ".join(text.strip().splitlines()) or "(empty)"
