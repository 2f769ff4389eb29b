"""Noticing that a server cut a prompt to fit its context, as Ollama does without a word.

A token count that looks wrong proves nothing, since tokenisers and ways of counting differ. So the prompt is sent
again with words added where a server starts to cut. One that reads all of it then counts more tokens, and one that
cuts it counts exactly as many as before.
"""

import asyncio
import re
from functools import lru_cache
from typing import Any

from gatekeeper.models.chat import ChatModel, Message
from gatekeeper.models.completion import Completion
from gatekeeper.models.failure import TOO_LONG

OLLAMA = "fp_ollama"
OLLAMA_LEAST_CONTEXT = 2048
LEAST_CUT = 100
"""No cut leaves as few tokens. Such a count is a placeholder, or leaves out what was cached."""
PADDING = "\n" + " ".join(["- ."] * 8)
_PIECE = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|\S{1,8}")
"""Text that nearly always takes a token or more."""


class WholePrompt:
    """Makes calls whose reply has a `problem` if the model did not see the whole prompt."""

    def __init__(self, model: ChatModel) -> None:
        self._model = model
        self._least_tokens_a_piece = 1.0
        self._context_at_least = OLLAMA_LEAST_CONTEXT
        self._counts_tokens = True
        self._first_test = asyncio.Lock()
        self._tested = False

    async def complete(self, messages: list[Message], schema: dict[str, Any]) -> Completion:
        reply = await self._model.complete(messages, schema=schema)
        if reply.problem or not self._is_doubtful(messages, reply):
            return reply
        # The first test may show that this server's counts are always low, which spares the calls in flight theirs.
        async with self._first_test:
            if not self._tested:
                self._tested = True
                return await self._tested_reply(messages, schema, reply)
        return await self._tested_reply(messages, schema, reply) if self._is_doubtful(messages, reply) else reply

    def _is_doubtful(self, messages: list[Message], reply: Completion) -> bool:
        if (tokens := reply.input_tokens or 0) <= LEAST_CUT or not self._counts_tokens:
            return False
        if tokens < _pieces(messages) * self._least_tokens_a_piece:
            return True
        if reply.fingerprint == OLLAMA:
            # It first drops whole messages, the examples, which can leave any count.
            self._context_at_least = max(self._context_at_least, tokens)
            if sum(len(message["content"].encode()) for message in messages) > 2 * self._context_at_least:
                return True
        # The usual sizes of a context, and of the half of one that Ollama keeps.
        return any(abs(tokens - 2**power) <= 4 for power in range(10, 21))

    async def _tested_reply(self, messages: list[Message], schema: dict[str, Any], reply: Completion) -> Completion:
        """`reply`, with the outcome of the test and with its bill."""
        tokens = reply.input_tokens or 0
        tests = [await self._model.complete(_padded(messages), schema=schema)]
        if tests[0].input_tokens == tokens:
            # Some servers report the same count for any prompt.
            tests.append(await self._model.complete([{"role": "user", "content": "Hello."}], schema=schema))
            if (tests[1].input_tokens or 0) >= tokens:
                self._counts_tokens = False
            else:
                reply.problem = (
                    f"the server cut the prompt to {tokens:,} tokens; "
                    "give the model a longer context (for Ollama, OLLAMA_CONTEXT_LENGTH)"
                )
        elif tests[0].input_tokens:
            self._least_tokens_a_piece = min(self._least_tokens_a_piece, 0.9 * tokens / _pieces(messages))
        elif tests[0].problem and TOO_LONG not in tests[0].problem:
            reply.problem = f"the server may have cut the prompt, and the call to find out failed: {tests[0].problem}"
        reply.input_tokens = tokens + sum(test.input_tokens or 0 for test in tests)
        reply.cached_tokens += sum(test.cached_tokens for test in tests)
        reply.output_tokens = sum(each.output_tokens or 0 for each in (reply, *tests))
        return reply


def _pieces(messages: list[Message]) -> int:
    return sum(_pieces_in(message["content"]) for message in messages)


@lru_cache(maxsize=64)
def _pieces_in(text: str) -> int:
    """All but the last of a prompt's messages come again in every call."""
    return len(_PIECE.findall(text))


def _padded(messages: list[Message]) -> list[Message]:
    """At the end of the first message that a server may drop, which keeps the most of its prefix cache."""
    first = next(index for index, message in enumerate(messages) if message["role"] != "system")
    longer = messages[first] | {"content": messages[first]["content"] + PADDING}
    return [*messages[:first], longer, *messages[first + 1 :]]
