"""The local judge's speed beside two other ways to ask the same model.

python benchmarks/local_judge.py [--llama-server PROGRAM]

It asks about two answers to each of some NQ301 questions, in batches that are timed apart. Intervals are 95%, from
Student's t on the batches' logarithms. Loading the model and evaluating the shared start of the prompt are left out of
every timing. For a fair peer, compile llama-server from the source that llama-cpp-python ships.
"""

import argparse
import asyncio
import json
import os
import random
import re
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from collections import defaultdict
from contextlib import closing, contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
from public_data import data_rows
from scipy import stats
from tabulate import tabulate

from gatekeeper.config.model import ModelSpec
from gatekeeper.judge import local_prompt
from gatekeeper.judge import remote_prompt as prompt
from gatekeeper.judge.base import open_judge
from gatekeeper.judge.pieces import Question
from gatekeeper.judge.prompt import JudgePrompt
from gatekeeper.judge.scales import SCALES
from gatekeeper.models.local.cores import usable_cores
from gatekeeper.models.local.engine import Engine
from gatekeeper.models.local.files import find_model
from gatekeeper.models.local.llama import STEP, llama_cpp
from gatekeeper.models.local.sharing import common_length

PROMPT = JudgePrompt(SCALES["judge"], "The answer has the meaning of a reference answer, in any words.")
WARM_UP = Question.written("What is two and two?", "four", "4")
SLOTS, REPLY_TOKENS, IN_A_BATCH = 4, 128, 8


def held_out_cases():
    """The answers of each even-numbered question, in a seeded random order. The prompt was chosen on the others."""
    cases, draw = defaultdict(list), random.Random(0)
    for row in data_rows("nq301", "answers"):
        if int(re.search(r"\d+$", row["case_id"])[0]) % 2 == 0:
            cases[row["case_id"]].append(row)
    return [draw.sample(rows, len(rows)) for rows in draw.sample(list(cases.values()), len(cases))]


def question_of(row):
    return Question.written(row["input"], row["reference"], row["output"])


def timed_batches(batches, seconds):
    """Adds to `seconds` the time that the caller spends on each."""
    for batch in batches:
        started = time.perf_counter()
        yield batch
        seconds.append(time.perf_counter() - started)


async def graded(spec, batches, warm_ups=1):
    """All the judgements, and each batch's seconds."""
    judge, judgements, seconds = open_judge(spec, Path.cwd()), [], []
    try:
        await asyncio.gather(*(judge.grade(PROMPT, WARM_UP) for _ in range(warm_ups)))
        for batch in timed_batches(batches, seconds):
            judgements += await asyncio.gather(*(judge.grade(PROMPT, question) for question in batch))
        return judgements, np.array(seconds)
    finally:
        await judge.close()


def generating_json(path, threads, batches):
    """The plain binding with the remote judge's prompt. It keeps the start that a prompt shares with the last one."""

    def ask(question):
        reply = model.create_chat_completion(
            [*prompt.shared_messages(PROMPT), {"role": "user", "content": prompt.tagged(question)}],
            response_format={"type": "json_object", "schema": prompt.reply_schema(PROMPT.scale)},
            temperature=0,
            max_tokens=REPLY_TOKENS,
        )
        with suppress(ValueError):
            return json.loads(reply["choices"][0]["message"]["content"])["verdict"]

    options = {"n_threads": threads, "n_threads_batch": threads, "n_gpu_layers": -1, "verbose": False}
    with closing(llama_cpp.Llama(str(path), n_ctx=1024, **options)) as model:
        ask(WARM_UP)
        seconds = []
        return [ask(question) for batch in timed_batches(batches, seconds) for question in batch], np.array(seconds)


@contextmanager
def serving(program, path, threads):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        program,
        "-m",
        path,
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "-t",
        threads,
        "-np",
        SLOTS,
        "-c",
        1024 * SLOTS,
    ]
    with subprocess.Popen(map(str, command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.2)
            else:
                sys.exit(f"{program} exited with {server.returncode}")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def raw_speed(path, threads, batches):
    """For each batch, a plain prompt's tokens a second, and how many tokens the batch needs beyond what it shares."""
    with closing(Engine(path, None, threads, threading.Event())) as engine:

        def prompt_of(question):
            return engine.template.answer_tokens(local_prompt.messages(PROMPT, question))

        def new_tokens(batch):
            prompts = [prompt_of(WARM_UP), *sorted(map(prompt_of, batch))]
            return sum(len(one) - common_length(one, before) for before, one in pairwise(prompts))

        plain, seconds = (prompt_of(WARM_UP) * 2)[:STEP], []
        engine.next_logits([], [plain[:8]])
        for _ in timed_batches(batches, seconds):
            engine.next_logits([], [plain])
        return STEP / np.array(seconds), np.array(list(map(new_tokens, batches)))


def typical(values, style=".2f"):
    """The geometric mean, with its interval."""
    logs = np.log(values)
    reach = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
    mean, low, high = np.exp(logs.mean() + np.array([0, -reach, reach]))
    return f"{mean:{style}} ({low:{style}} to {high:{style}})"


def speed(options, spec, cases):
    """Two answers a case, as in a check."""
    questions = [question_of(row) for rows in cases if len(rows) > 1 for row in rows[:2]]
    batches = [questions[number * IN_A_BATCH :][:IN_A_BATCH] for number in range(options.batches)]
    path, rows = find_model(spec, Path.cwd()).path, []
    judgements, ours = asyncio.run(graded(spec, batches))

    def show(name, verdicts, seconds):
        rows.append([name, len(verdicts), typical(seconds / IN_A_BATCH), typical(seconds / ours), verdicts.count(None)])
        print(*rows[-1], sep="  ", file=sys.stderr)

    show("local judge", [judgement.verdict for judgement in judgements], ours)
    raw, tokens = raw_speed(path, spec.threads, batches)
    show("create_chat_completion, JSON", *generating_json(path, spec.threads, batches))
    if options.llama_server:
        with serving(options.llama_server, path, spec.threads) as url:
            limit = {"max_tokens": REPLY_TOKENS}
            remote = ModelSpec(base_url=url, model="local", concurrency=SLOTS, timeout=900, parameters=limit)
            judgements, seconds = asyncio.run(graded(remote, batches, SLOTS))
        show("llama-server", [judgement.verdict for judgement in judgements], seconds)
    print(tabulate(rows, ["", "Answers", "Seconds a verdict", "Times ours", "Missing"]))
    print(
        f"{tokens.mean() / IN_A_BATCH:.0f} new tokens a verdict, at {typical(tokens / ours / raw, '.0%')} "
        f"of a plain prompt's {typical(raw, '.0f')} a second"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="hf:HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--quantisation")
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--batches", type=int, default=5)
    parser.add_argument("--llama-server", metavar="PROGRAM", help="also time this server")
    options = parser.parse_args()
    spec = ModelSpec(local=options.model, quantisation=options.quantisation, threads=options.threads)
    quantisation = find_model(spec, Path.cwd()).quantisation
    print(f"{spec.local}, {quantisation}, {spec.threads} threads, load {os.getloadavg()[0]:.1f}", flush=True)
    speed(options, spec, held_out_cases())


if __name__ == "__main__":
    main()
