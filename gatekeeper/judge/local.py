"""The local judge: one forward pass a verdict, which is read from the logits of the reply's first word."""

import json
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatekeeper.config.model import ModelSpec
from gatekeeper.domain.judgement import Judgement
from gatekeeper.domain.rows import Missing
from gatekeeper.errors import CannotCheck, ModelUnavailable
from gatekeeper.judge import local_prompt
from gatekeeper.judge.pieces import Question
from gatekeeper.judge.prompt import JudgePrompt
from gatekeeper.judge.scales.base import Scale
from gatekeeper.models.local.model import LocalModel
from gatekeeper.models.local.sharing import common_length
from gatekeeper.text.strings import digest

if TYPE_CHECKING:
    from gatekeeper.models.local.engine import Engine

PARSER_VERSION = "logits-1"
LEAST_CHANCE = 0.02
"""A model that is less likely than this to start with either word is not answering the question."""
REASON_TOKENS = 48
CHARACTERS_A_TOKEN = 4

Asked = tuple[JudgePrompt, Question]
Chances = tuple[float, float]
"""The log-probabilities of a scale's first two words."""


class Reading(NamedTuple):
    tokens: int
    chances: Chances | Missing


class LocalJudge:
    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        if spec.parameters:
            raise CannotCheck("The local judge samples nothing, so it takes no `parameters`.")
        self._spec, self._model = spec, LocalModel(spec, folder)
        self._expected: list[JudgePrompt] = []
        self._ahead: dict[Asked, Reading] = {}
        """What was worked out for one criterion while another had the same passages or steps in the model."""
        self._has_answered = False
        self.calls = 0

    def expect(self, prompt: JudgePrompt) -> None:
        if prompt not in self._expected:
            self._expected.append(prompt)

    @cached_property
    def jitter(self) -> float:
        """A quantised model also rounds what it computes, which magnifies any change in the order of a sum."""
        return 0.15 if self._model.file.quantisation in ("F32", "F16", "BF16") else 0.4

    @property
    def _name(self) -> str:
        """The model is known by its content, so the same file under another name is the same judge."""
        return f"sha256:{self._model.file.hash[:16]}"

    @property
    def window(self) -> int:
        return self._model.window

    def identity(self, prompt: JudgePrompt) -> dict[str, str]:
        samples = [
            Question.written("input\ninput", ["reference"] * 2, *[text] * prompt.scale.answers) for text in ("", "a\nb")
        ]
        return {
            "model": self._name,
            "prompt": digest([local_prompt.messages(JudgePrompt(prompt.scale, ""), one) for one in samples], length=12),
            "reply schema": digest(local_prompt.local_words(prompt.scale), length=12),
            "parser": PARSER_VERSION,
            "parameters": "{}",
        }

    def settings(self) -> dict[str, Any]:
        return self._model.settings()

    def estimate_tokens(self, prompt: JudgePrompt, question: Question) -> tuple[int, int]:
        characters = sum(len(message["content"]) for message in local_prompt.messages(prompt, question))
        return characters // CHARACTERS_A_TOKEN, 0

    async def grade(self, prompt: JudgePrompt, question: Question) -> Judgement:
        judgement = await self._model.call(self._grade, prompt, question)
        self.calls += 1
        return judgement

    async def explain(self, prompt: JudgePrompt, question: Question, judgement: Judgement) -> str:
        if judgement.reason or judgement.verdict is None:
            return judgement.reason
        return await self._model.call(self._explain, prompt, (question, judgement.verdict))

    async def close(self) -> None:
        await self._model.close()

    def _grade(self, engine: "Engine", prompt: JudgePrompt, questions: list[Question]) -> list[Judgement]:
        started, scale = time.monotonic(), prompt.scale
        wanted = dict.fromkeys((prompt, order) for question in questions for order in _orders(scale, question))
        readings = {asked: self._ahead.pop(asked) for asked in wanted if asked in self._ahead}
        new = [asked for asked in wanted if asked not in readings]
        others = [asked for _, question in new for asked in self._for_other_criteria(prompt, question)]
        for asked, reading in _evaluate(engine, _prefix(engine, prompt), new + others).items():
            (readings if asked in wanted else self._ahead)[asked] = reading
        seconds = round((time.monotonic() - started) / len(questions), 3)

        judgements = []
        for question in questions:
            judgement = _judgement(scale, [readings[prompt, order] for order in _orders(scale, question)])
            judgements.append(replace(judgement, output_tokens=0, seconds=seconds, model=self._name))
        if not self._has_answered and all(judgement.lean is None for judgement in judgements):
            self._refuse_if_it_never_answers(engine, prompt)
        self._has_answered = True
        return judgements

    def _for_other_criteria(self, prompt: JudgePrompt, question: Question) -> Iterator[Asked]:
        """Those whose prompts start with the same passages or steps, and so cost only their own rubric now."""
        for other in self._expected:
            if other is not prompt and other.scale is prompt.scale and not (other.examples or prompt.examples):
                seen = question.limited_to(other.sees)
                if seen.has_context_or_steps and (other, seen) not in self._ahead:
                    yield other, seen

    def _refuse_if_it_never_answers(self, engine: "Engine", prompt: JudgePrompt) -> None:
        """It is asked a question whose answer it has just been shown."""
        rubric, question, _ = prompt.scale.lessons[-1]
        (reading,) = _evaluate(engine, [], [(JudgePrompt(prompt.scale, rubric), question)]).values()
        if not isinstance(reading.chances, Missing) and not _would_answer([reading.chances]):
            raise ModelUnavailable(
                f"{self._spec.name} cannot be a local judge, since its replies do not start with the verdict. "
                "If it has to reason first, serve it with llama-server or Ollama, and give `base_url`"
            )

    def _explain(self, engine: "Engine", prompt: JudgePrompt, graded: list[tuple[Question, str]]) -> list[str]:
        from gatekeeper.models.local.llama import Sampling

        prompts = [
            engine.template.answer_tokens(
                local_prompt.messages(prompt, question), local_prompt.reason_opening(prompt.scale, word)
            )
            for question, word in graded
        ]
        fitting = [tokens for tokens in prompts if not engine.misfit(tokens)]
        samplings = [Sampling(REASON_TOKENS)] * len(fitting)
        replies = iter(engine.generate(_prefix(engine, prompt), fitting, samplings) if fitting else ())
        reasons = []
        for tokens in prompts:
            reply = None if engine.misfit(tokens) else next(replies)
            text = " ".join(reply.text.decode(errors="replace").split()) if reply else ""
            reasons.append(text[:1].upper() + text[1:] + ("…" if reply and not reply.finished else ""))
        return reasons


def _evaluate(engine: "Engine", prefix: list[int], asked: list[Asked]) -> dict[Asked, Reading]:
    prompts = {each: engine.template.answer_tokens(local_prompt.messages(*each)) for each in asked}
    readings = {
        each: Reading(len(tokens), Missing(cause))
        for each, tokens in prompts.items()
        if (cause := engine.misfit(tokens))
    }
    fitting = {each: tokens for each, tokens in prompts.items() if each not in readings}
    logits = engine.next_logits(prefix, list(fitting.values())) if fitting else []
    for (each, tokens), scores in zip(fitting.items(), logits, strict=True):
        words = [engine.weights.tokenise(grade.local_word)[0] for grade in each[0].scale.grades[:2]]
        readings[each] = Reading(len(tokens), _log_chances(scores, words))
    return readings


def _prefix(engine: "Engine", prompt: JudgePrompt) -> list[int]:
    """The tokens that all of a criterion's prompts start with."""
    samples = [Question.written(text, None, *[""] * prompt.scale.answers) for text in ("", "?")]
    one, other = (engine.template.answer_tokens(local_prompt.messages(prompt, sample)) for sample in samples)
    return one[: common_length(one, other)]


def _log_chances(logits: NDArray[np.float32], tokens: list[int]) -> Chances:
    shifted = logits - logits.max()
    first, second = shifted[tokens] - np.log(np.exp(shifted).sum())
    return float(first), float(second)


def _orders(scale: Scale, question: Question) -> list[Question]:
    """A lean rests on every order. The gate asks for them all anyway, and one batch evaluates a prompt once."""
    return [question.in_order(swapped) for swapped in scale.orders]


def _judgement(scale: Scale, readings: list[Reading]) -> Judgement:
    """There is a reading for each order."""
    judgement, chances = Judgement(input_tokens=readings[0].tokens), []
    for reading in readings:
        if isinstance(reading.chances, Missing):
            return replace(judgement, missing=reading.chances.cause)
        chances.append(reading.chances)
    first, second = (grade.local_word for grade in scale.grades[:2])
    judgement.raw = json.dumps([{first: round(one, 3), second: round(other, 3)} for one, other in chances])
    if not _would_answer(chances):
        return replace(judgement, missing=f"the model would reply neither {first} nor {second}")
    lean = round(scale.lean([one - other for one, other in chances]), 4)
    return replace(judgement, verdict=scale.word_for(lean, 0.0), lean=lean)


def _would_answer(chances: list[Chances]) -> bool:
    return bool(np.isfinite(chances).all() and np.exp(chances).sum(axis=1).min() >= LEAST_CHANCE)
