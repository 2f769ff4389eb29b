import asyncio
import shutil

import pytest
from support.tiny_model import tiny_weights, write_safetensors, write_tiny_model
from support.workspace import REPOSITORY

from gatekeeper.calibration.file import load_calibration
from gatekeeper.config.model import ModelSpec
from gatekeeper.domain.rows import Passage
from gatekeeper.errors import CannotCheck
from gatekeeper.judge.base import open_judge
from gatekeeper.judge.pieces import Question
from gatekeeper.judge.prompt import JudgePrompt
from gatekeeper.judge.scales import SCALES

pytestmark = [pytest.mark.local, pytest.mark.usefixtures("cache")]

BRIEF = JudgePrompt(SCALES["judge"], "It is right.")


def grader_of(model, **settings):
    return open_judge(ModelSpec(local=model.name, threads=1, **settings), model.parent)


def grade(grader, *calls):
    async def run():
        try:
            return await asyncio.gather(*(grader.grade(*call) for call in calls))
        finally:
            await grader.close()

    return asyncio.run(run())


def about(*outputs):
    return Question.written("Why?", "Because.", *outputs)


def test_each_caller_gets_its_own_verdict_from_mixed_batches(tiny):
    briefs = [BRIEF, JudgePrompt(SCALES["judge"], "Quite another rubric, and a longer one. " * 9)]
    calls = [(briefs[index % 2], about(chr(40 + index) * 8 * index)) for index in range(40)]
    grader = grader_of(tiny)
    together = [judgement.lean for judgement in grade(grader, *calls)]
    alone = [judgement.lean for judgement in grade(grader_of(tiny, concurrency=1), *calls)]
    assert together == pytest.approx(alone, abs=0.02)
    assert max(together) - min(together) > 0.06
    assert grader.calls == 40


def test_a_prompt_that_does_not_fit_is_missing_and_spares_its_batch(tiny):
    long, short = grade(grader_of(tiny, context=4000), (BRIEF, about("word " * 800)), (BRIEF, about("word")))
    assert (long.verdict, long.lean) == (None, None)
    assert long.missing == "the prompt does not fit the context of 4,000 tokens (raise `context`)"
    assert short.verdict == ("pass" if short.lean > 0 else "fail")


@pytest.mark.parametrize("weight", [-1, float("nan")])
def test_a_model_that_never_starts_with_a_verdict_is_refused_by_name(tmp_path, weight):
    from gatekeeper.models.local.convert import convert

    weights = tiny_weights(0, 260)
    weights["lm_head.weight"][list(b"YN"), 0] = weight
    write_safetensors(write_tiny_model(tmp_path) / "model.safetensors", weights)
    convert(tmp_path, tmp_path / "mute.gguf", "F16")
    with pytest.raises(CannotCheck, match=r"mute\.gguf cannot be a local judge"):
        grade(grader_of(tmp_path / "mute.gguf"), (BRIEF, about("So.")))


def test_four_criteria_evaluate_a_long_context_once(tiny):
    prompts = [JudgePrompt(SCALES["judge"], f"Rubric {number}.") for number in range(4)]
    questions = [Question.written("Why?", None, "So.", context=[Passage(f"{i} word " * 150)]) for i in range(3)]

    def run(some):
        async def one_after_another():
            grader = grader_of(tiny, device="cpu")
            for prompt in some:
                grader.expect(prompt)
            await grader.grade(some[0], Question.written("", None, "", context=[]))
            engine = grader._model._engine
            before = engine.evaluated
            leans = [(await grader.grade(prompt, question)).lean for prompt in some for question in questions]
            await grader.close()
            return leans, engine.evaluated - before

        return asyncio.run(one_after_another())

    (together, tokens), (alone, tokens_of_one) = run(prompts), run(prompts[-1:])
    assert together[-3:] == pytest.approx(alone, abs=0.02)
    assert tokens_of_one > 3 * 1000 and tokens < 1.2 * tokens_of_one


def test_the_judge_is_its_weights_and_not_their_name(tiny, tmp_path):
    from gatekeeper.models.local.convert import convert

    shutil.copy(tiny, tmp_path / "copy.gguf")
    convert(write_tiny_model(tmp_path, seed=1), tmp_path / tiny.name, "F16")
    original, copy, other = (
        grader_of(file).identity(BRIEF) for file in (tiny, tmp_path / "copy.gguf", tmp_path / tiny.name)
    )
    assert original == copy
    assert [part for part in original if original[part] != other[part]] == ["model"]


def test_calls_that_were_given_up_are_not_run(tiny):
    async def run():
        grader = grader_of(tiny)
        tasks = [asyncio.create_task(grader.grade(BRIEF, about(f"answer {index}"))) for index in range(200)]
        await tasks[0]
        for task in tasks:
            task.cancel()
        last = await grader.grade(BRIEF, about("last"))
        await grader.close()
        return last, grader.calls

    last, calls = asyncio.run(run())
    assert last.verdict
    assert calls <= 65


def test_a_file_that_is_no_model_stops_every_call(tmp_path):
    (tmp_path / "page.gguf").write_text("<html>Sign in to download this file</html>")
    with pytest.raises(CannotCheck, match=r"could not load page\.gguf: .*magic"):
        grade(grader_of(tmp_path / "page.gguf"), (BRIEF, about("a")), (BRIEF, about("b")))


def test_the_examples_calibration_is_of_todays_prompt(tiny):
    stored = load_calibration(REPOSITORY / "anchors/qa.correct.calibration.json").identity
    today = grader_of(tiny).identity(BRIEF)
    assert [part for part in today if stored[part] != today[part]] == ["model"]
