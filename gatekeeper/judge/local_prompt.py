"""The local judge's prompt. A reply's time is its own tokens' time, so the text around a case is kept short."""

import json
from typing import Any

from gatekeeper.judge.pieces import PieceText, Question
from gatekeeper.judge.prompt import JudgePrompt
from gatekeeper.judge.scales.base import Scale

SMALL_MODEL = 2 * 10**9
"""A model with fewer parameters must read the answer last, or it agrees with people far less. A larger one judges as
well with the reference or the rubric last, and then a note to the grader at the answer's end sways it far less."""


def messages(prompt: JudgePrompt, question: Question, answer_last: bool) -> list[dict[str, Any]]:
    """The lessons and the examples are part of the shared prefix, so they cost nothing a question."""
    scale, turns = prompt.scale, []
    examples = [(prompt.rubric, each.question.limited_to(prompt.sees), each.label) for each in prompt.examples]
    for rubric, shown, label in (*scale.lessons, *examples):
        turns += [
            _turn(scale, rubric, shown, answer_last),
            {"role": "assistant", "content": scale.by_label[label].local_word},
        ]
    return [*turns, _turn(scale, prompt.rubric, question, answer_last)]


def local_words(scale: Scale) -> dict[str, str]:
    """How the reply starts, by the word of each grade."""
    return {grade.word: grade.local_word for grade in scale.grades}


def reason_opening(scale: Scale, word: str) -> str:
    return f"{local_words(scale)[word]}, because"


def _turn(scale: Scale, rubric: str, question: Question, answer_last: bool) -> dict[str, Any]:
    """What is shared comes first, so that it is evaluated once.

    That is the rubric, and then what a case's answers have in common. But passages and steps are longer than a rubric,
    so they come before it, and serve every criterion. Without `answer_last`, the reference or else the rubric
    follows the answer.
    """
    shown = [part for part in question.shown_to_judge if part.name == "output" or "".join(part.texts).strip()]
    if not answer_last:
        shown.sort(key=lambda part: part.name == "reference")
    task, material = scale.local_task + rubric.strip(), "\n".join(map(_titled, shown))
    has_reference = any(part.name == "reference" for part in shown)
    is_rubric_last = question.has_context_or_steps or not (answer_last or has_reference)
    parts = [material, task] if is_rubric_last else [task, material]
    return {"role": "user", "content": "\n\n".join([*parts, scale.local_question])}


def _titled(part: PieceText) -> str:
    title, text = f"{part.piece.local_title} {part.letter}".strip(), " or ".join(part.texts)
    if part.name == "output":
        return f"{title}: {_quoted(text)}"
    # Only our own titles start a line, so no text can pose as another part.
    return f"{title}: " + "\n  ".join(text.strip().splitlines())


def _quoted(answer: str) -> str:
    """In quotation marks, an appeal to the grader sways a small model far less. But it overlooks empty ones."""
    return json.dumps(answer, ensure_ascii=False) if answer.strip() else "none was given"
