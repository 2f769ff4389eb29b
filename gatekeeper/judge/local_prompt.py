"""The local judge's prompt. A reply's time is its own tokens' time, so the text around a case is kept short."""

import json
from typing import Any

from gatekeeper.judge.pieces import Question
from gatekeeper.judge.prompt import JudgePrompt
from gatekeeper.judge.scales.base import Scale


def messages(prompt: JudgePrompt, question: Question) -> list[dict[str, Any]]:
    """The lessons and the examples are part of the shared prefix, so they cost nothing a question."""
    scale, turns = prompt.scale, []
    examples = [(prompt.rubric, each.question.limited_to(prompt.sees), each.label) for each in prompt.examples]
    for rubric, shown, label in (*scale.lessons, *examples):
        turns += [_turn(scale, rubric, shown), {"role": "assistant", "content": scale.by_label[label].local_word}]
    turns.append(_turn(scale, prompt.rubric, question))
    # Some chat templates refuse a system message.
    turns[0]["content"] = _paragraphs(scale.local_opening, turns[0]["content"])
    return turns


def local_words(scale: Scale) -> dict[str, str]:
    """How the reply starts, by the word of each grade."""
    return {grade.word: grade.local_word for grade in scale.grades}


def reason_opening(scale: Scale, word: str) -> str:
    return f"{local_words(scale)[word]}, because"


def _turn(scale: Scale, rubric: str, question: Question) -> dict[str, Any]:
    """What is shared comes first, so that it is evaluated once. Passages and steps then serve every criterion.

    A rubric that ends the turn costs its tokens for each answer, but the text around an answer sways the model less.
    """
    lines = []
    for part in question.shown_to_judge:
        title, text = f"{part.piece.local_title} {part.letter}".strip(), " or ".join(part.texts)
        if part.name == "output":
            lines.append(f"{title}: {_quoted(text)}")
        elif text.strip():
            # Only our own titles start a line, so no text can pose as another part.
            lines.append(f"{title}: " + "\n  ".join(text.strip().splitlines()))
    task, material = scale.local_task + rubric.strip(), "\n".join(lines)
    task_is_the_question = not scale.local_question
    parts = [material, task] if task_is_the_question or question.has_context_or_steps else [task, material]
    return {"role": "user", "content": _paragraphs(*parts, scale.local_question)}


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _quoted(answer: str) -> str:
    """In quotation marks, an appeal to the grader sways a small model far less. But it overlooks empty ones."""
    return json.dumps(answer, ensure_ascii=False) if answer.strip() else "none was given"
