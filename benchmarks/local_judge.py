"""The local judge's speed beside two other ways to ask the same model.

python benchmarks/local_judge.py [--llama-server PROGRAM]

It asks about two answers to each of some NQ301 questions. Loading the model and evaluating the shared start of the
prompt are left out of every timing. For a fair peer, compile llama-server from the source that llama-cpp-python ships.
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
from pathlib import Path

import numpy as np
from public_data import data_rows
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
SLOTS, REPLY_TOKENS = 4, 128


def held_out_cases():
    """The answers of each even-numbered question, in a seeded random order. The prompt was chosen on the others."""
    cases, draw = defaultdict(list), random.Random(0)
    for row in data_rows("nq301", "answers"):
        if int(re.search(r"\d+$", row["case_id"])[0]) % 2 == 0:
            cases[row["case_id"]].append(row)
    return [draw.sample(rows, len(rows)) for rows in draw.sample(list(cases.values()), len(cases))]


def question_of(row):
    return Question.written(row["input"], row["reference"], row["output"])


class Clock:
    """Seconds on the wall, and of processor time, which says more on a busy machine. `server` adds its own."""

    def __init__(self, server=None):
        self._server = server
        self._start = self._now()

    def _now(self):
        used = time.process_time()
        if self._server:
            fields = Path(f"/proc/{self._server.pid}/stat").read_text().rpartition(")")[2].split()
            used += (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        return np.array([time.perf_counter(), used])

    def read(self):
        return self._now() - self._start


async def graded(spec, questions, warm_ups=1, server=None):
    judge = open_judge(spec, Path.cwd())
    try:
        await asyncio.gather(*(judge.grade(PROMPT, WARM_UP) for _ in range(warm_ups)))
        clock = Clock(server)
        judgements = await asyncio.gather(*(judge.grade(PROMPT, question) for question in questions))
        return judgements, clock.read()
    finally:
        await judge.close()


def generating_json(path, threads, questions):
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
        clock = Clock()
        return [ask(question) for question in questions], clock.read()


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
            yield f"http://127.0.0.1:{port}/v1", server
        finally:
            server.terminate()


def raw_speed(path, threads, questions):
    """The time of one full step of a plain prompt, and how many tokens the questions need beyond what they share."""
    with closing(Engine(path, None, threads, threading.Event())) as engine:
        prompts = sorted(
            engine.template.answer_tokens(local_prompt.messages(PROMPT, question)) for question in questions
        )
        before = [engine.template.answer_tokens(local_prompt.messages(PROMPT, WARM_UP)), *prompts]
        tokens = sum(len(one) - common_length(one, other) for one, other in zip(prompts, before, strict=False))
        engine.next_logits([], [prompts[0][:8]])
        clock = Clock()
        engine.next_logits([], [(prompts[0] * 2)[:STEP]])
        return clock.read(), tokens


def speed(options, spec, cases):
    """Two answers a case, as in a check."""
    questions = [question_of(row) for rows in cases if len(rows) > 1 for row in rows[:2]][: options.answers]
    path, rows = find_model(spec, Path.cwd()).path, []

    def show(name, verdicts, seconds):
        each = seconds / len(verdicts)
        ratios = each / (rows[0][2:4] if rows else each)
        rows.append([name, len(verdicts), *each, *ratios, verdicts.count(None)])
        print(f"{name}: {each[0]:.2f} s a verdict ({each[1]:.2f} of CPU)", file=sys.stderr)

    judgements, ours = asyncio.run(graded(spec, questions))
    show("local judge", [judgement.verdict for judgement in judgements], ours)
    step, tokens = raw_speed(path, spec.threads, questions)
    show("create_chat_completion, JSON", *generating_json(path, spec.threads, questions))
    if options.llama_server:
        with serving(options.llama_server, path, spec.threads) as (url, server):
            limit = {"max_tokens": REPLY_TOKENS}
            remote = ModelSpec(base_url=url, model="local", concurrency=SLOTS, timeout=900, parameters=limit)
            judgements, seconds = asyncio.run(graded(remote, questions, SLOTS, server))
        show("llama-server", [judgement.verdict for judgement in judgements], seconds)
    headers = ["", "Answers", "s a verdict", "CPU s", "Times ours", "In CPU time", "Missing"]
    print(tabulate(rows, headers, floatfmt=".2f"))
    rate, raw = tokens / ours, STEP / step
    print(
        f"{tokens / len(questions):.0f} new tokens a verdict at {rate[0]:.0f} a second: {rate[0] / raw[0]:.0%} "
        f"of the {raw[0]:.0f} of a plain prompt (in CPU time {rate[1]:.0f} of {raw[1]:.0f}, {rate[1] / raw[1]:.0%})"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="hf:HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--quantisation")
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--answers", type=int, default=16)
    parser.add_argument("--llama-server", metavar="PROGRAM", help="also time this server (Linux)")
    options = parser.parse_args()
    spec = ModelSpec(local=options.model, quantisation=options.quantisation, threads=options.threads)
    quantisation = find_model(spec, Path.cwd()).quantisation
    print(f"{spec.local}, {quantisation}, {spec.threads} threads, load {os.getloadavg()[0]:.1f}", flush=True)
    speed(options, spec, held_out_cases())


if __name__ == "__main__":
    main()
