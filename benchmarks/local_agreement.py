"""How far the local judge agrees with people.

python benchmarks/local_agreement.py answers [--in-forms 60]    NQ301's held-out answers, and some of them in each form
python benchmarks/local_agreement.py passages [--cases 20]      MTRAG's answers, beside ragas's recorded faithfulness
python benchmarks/local_agreement.py criteria [--cases 20]      what four criteria cost on those, beside one

Kappa is cross-validated as in `gatekeeper calibrate`. Intervals are 95%, from resampling whole questions or
conversations, because the answers of one are alike.
"""

import argparse
import asyncio
import random
from pathlib import Path

import numpy as np
from local_judge import graded, held_out_cases, question_of
from public_data import data_rows
from scipy.stats import mannwhitneyu, spearmanr

from gatekeeper.calibration.calibrated import FORMS
from gatekeeper.calibration.forms import in_form
from gatekeeper.config.model import ModelSpec
from gatekeeper.domain.rows import Passage
from gatekeeper.judge.base import open_judge
from gatekeeper.judge.pieces import Question
from gatekeeper.judge.prompt import JudgePrompt
from gatekeeper.judge.scales import SCALES
from gatekeeper.stats.threshold import fit_threshold, held_out_passes

RUBRICS = (
    # That of `gatekeeper init --template rag`.
    "Every factual claim in the output is stated in the context, or follows directly from it. A claim that the "
    "context lacks fails, even if it is true. An output that makes no factual claim passes.",
    "The answer addresses the question.",
    "The answer leaves out nothing in the context that the question asks for.",
    "The answer is clear and polite.",
)
FAITHFUL = 3.5
"""The least mean of people's scores, from 1 to 4, that counts as a pass."""


def with_interval(figure, units, style=".2f"):
    """`figure` takes the positions of some answers, and `units` names each answer's question or conversation."""
    groups, draw = [np.flatnonzero(np.array(units) == unit) for unit in sorted(set(units))], np.random.default_rng(0)
    samples = (np.concatenate([groups[i] for i in draw.integers(len(groups), size=len(groups))]) for _ in range(2000))
    low, high = np.nanquantile([figure(sample) for sample in samples], [0.025, 0.975])
    return f"{figure(np.arange(len(units))):{style}} ({low:{style}} to {high:{style}})"


def kappa(verdicts, passes):
    chance = verdicts.mean() * passes.mean() + (1 - verdicts.mean()) * (1 - passes.mean())
    return ((verdicts == passes).mean() - chance) / (1 - chance)


def agreement(scores, passes, units):
    verdicts = np.array(held_out_passes(scores, passes, 1, 1))
    area = mannwhitneyu(scores[passes], scores[~passes]).statistic / passes.sum() / (~passes).sum()
    return (
        f"kappa {with_interval(lambda some: kappa(verdicts[some], passes[some]), units)}, "
        f"false accept {verdicts[~passes].mean():.0%}, false reject {1 - verdicts[passes].mean():.0%}, AUC {area:.3f}"
    )


def leans_of(judgements):
    if missing := [judgement.missing for judgement in judgements if judgement.lean is None]:
        raise SystemExit(f"{len(missing)} verdicts are missing: {missing[0]}")
    return np.array([judgement.lean for judgement in judgements])


def on_answers(options, spec):
    cases = held_out_cases()
    rows = [row for case in cases for row in case][: options.answers]
    leans = leans_of(asyncio.run(graded(spec, [list(map(question_of, rows))]))[0])
    passes, units = np.array([row["label"] == "pass" for row in rows]), [row["case_id"] for row in rows]
    print(f"{len(rows)} answers to {len(set(units))} questions: {agreement(leans, passes, units)}", flush=True)

    # One answer a question, and as many good ones as bad.
    firsts = sorted(np.unique(units, return_index=True)[1])
    tried = [i for good in (True, False) for i in [i for i in firsts if passes[i] == good][: options.in_forms // 2]]
    threshold = fit_threshold(leans, passes, 1, 1)
    questions = [question_of(rows[i] | {"output": in_form(rows[i]["output"], form)}) for i in tried for form in FORMS]
    if not questions:
        return
    in_forms = leans_of(asyncio.run(graded(spec, [questions]))[0]).reshape(len(tried), len(FORMS))
    for form, changed in zip(FORMS, in_forms.T, strict=True):
        moves, good = 100.0 * (changed > threshold) - 100.0 * (leans[tried] > threshold), passes[tried]
        print(
            f"{form}: {with_interval(lambda some, moves=moves: moves[some].mean(), tried, '+.0f')} points on "
            f"{len(tried)} answers ({moves[good].mean():+.0f} on the good, {moves[~good].mean():+.0f} on the bad)"
        )


async def by_rubrics(spec, rubrics, questions):
    """The first rubric's judgements, and the tokens that the model evaluated for them all."""
    judge, prompts = open_judge(spec, Path.cwd()), [JudgePrompt(SCALES["judge"], rubric) for rubric in rubrics]
    try:
        for prompt in prompts:
            judge.expect(prompt)
        await judge.grade(prompts[0], Question.written("Why?", None, "So.", context=[]))
        before = judge._model._engine.evaluated
        results = [await asyncio.gather(*(judge.grade(prompt, each) for each in questions)) for prompt in prompts]
        return results[0], judge._model._engine.evaluated - before
    finally:
        await judge.close()


def on_passages(options, spec):
    with_passages = [case for case in data_rows("mtrag", "cases") if case["contexts"]]
    cases = {case["case_id"]: case for case in random.Random(0).sample(with_passages, options.cases)}
    rows = [row for row in data_rows("mtrag", "answers") if row["case_id"] in cases]
    rows.sort(key=lambda row: row["case_id"])
    asked = [cases[row["case_id"]] for row in rows]
    questions = [
        Question.written(case["input"], None, row["output"], context=list(map(Passage, case["contexts"])))
        for row, case in zip(rows, asked, strict=True)
    ]
    leans = leans_of(asyncio.run(by_rubrics(spec, RUBRICS[:1], questions))[0])
    people = np.array([np.mean(row["human"]["faithfulness"]) for row in rows])
    units = [case["conversation"] for case in asked]
    print(f"{len(rows)} answers to {len(cases)} turns, of which {(people >= FAITHFUL).sum()} are faithful")
    for name, scores in (("local judge", leans), ("ragas", np.array([row["judges"]["rl_f"] for row in rows]))):
        rank = with_interval(lambda some, scores=scores: spearmanr(scores[some], people[some])[0], units)
        print(f"{name}: Spearman {rank}, {agreement(scores, people >= FAITHFUL, units)}", flush=True)


def on_criteria(options, spec):
    """One answer a turn, so that nothing but the criteria shares a context."""
    answers = {row["case_id"]: row["output"] for row in data_rows("mtrag", "answers")}
    with_passages = [case for case in data_rows("mtrag", "cases") if case["contexts"]]
    questions = [
        Question.written(case["input"], None, answers[case["case_id"]], context=list(map(Passage, case["contexts"])))
        for case in random.Random(0).sample(with_passages, options.cases)
    ]
    one, four = (asyncio.run(by_rubrics(spec, rubrics, questions))[1] for rubrics in (RUBRICS[:1], RUBRICS))
    print(f"{len(questions)} answers: {one:,} tokens for one criterion, and {four / one:.2f} times that for four")


def main():
    parts = {"answers": on_answers, "passages": on_passages, "criteria": on_criteria}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--model", default="hf:HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--quantisation")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--answers", type=int, help="only the first so many")
    parser.add_argument("--in-forms", type=int, default=60)
    parser.add_argument("--cases", type=int, default=20)
    options = parser.parse_args()
    spec = ModelSpec(local=options.model, quantisation=options.quantisation, threads=options.threads)
    parts[options.part](options, spec)


if __name__ == "__main__":
    main()
