"""Every call into llama.cpp's C interface, which changes between releases."""

import ctypes
import json
import os
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatekeeper.errors import ModelUnavailable

# OpenMP's threads spin for milliseconds at every barrier, which is ruinous when the product or another job wants the
# same cores. It reads the variable once, as it loads, so the products that we start need not inherit it.
_set_by_user = "GOMP_SPINCOUNT" in os.environ
os.environ.setdefault("GOMP_SPINCOUNT", "2000")
try:
    import llama_cpp
    from llama_cpp.llama_grammar import json_schema_to_gbnf
finally:
    if not _set_by_user:
        del os.environ["GOMP_SPINCOUNT"]

Logits = NDArray[np.float32]

STEP = 512
"""The most tokens that one call of `Context.decode` takes."""

_ERROR = 4
_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])
_errors: deque[str] = deque(maxlen=3)


def _keep_errors(level: int, text: bytes, _: object) -> None:
    if level == _ERROR:
        _errors.append(text.decode(errors="replace").strip())


# llama.cpp would otherwise print hundreds of lines. It holds only a pointer, so the callback is kept here.
_log = llama_cpp.llama_log_callback(_keep_errors)
llama_cpp.llama_log_set(_log, None)
llama_cpp.llama_backend_init()


def _failure(what: str) -> ModelUnavailable:
    cause = _errors[0] if _errors else "no cause given"
    _errors.clear()
    return ModelUnavailable(f"llama.cpp could not {what}: {cause}")


def quantisation_of(path: Path) -> str:
    """What the file says of itself, read without loading its weights."""
    from gguf import LlamaFileType

    options = llama_cpp.llama_model_default_params()
    options.vocab_only = True
    handle = _load(path, options)
    text = ctypes.create_string_buffer(32)
    llama_cpp.llama_model_meta_val_str(handle, b"general.file_type", text, len(text))
    llama_cpp.llama_model_free(handle)
    names = {str(kind.value).encode(): str(kind.name.partition("_")[2]) for kind in LlamaFileType}
    return names.get(text.value) or "unknown"


def _load(path: Path, options: Any) -> Any:
    _errors.clear()
    if handle := llama_cpp.llama_model_load_from_file(bytes(path), options):
        return handle
    raise _failure(f"load {path.name}")


class Weights:
    def __init__(self, path: Path, cpu_only: bool = False) -> None:
        options = llama_cpp.llama_model_default_params()
        options.n_gpu_layers = -1  # All of them. A build or a machine without a GPU ignores it.
        if cpu_only:
            # With no layers there, llama.cpp would still send a GPU the large batches. So it is told of none.
            self._no_devices = (ctypes.c_void_p * 1)()
            options.devices, options.n_gpu_layers = ctypes.addressof(self._no_devices), 0
        self.handle = _load(path, options)
        self.vocabulary = llama_cpp.llama_model_get_vocab(self.handle)
        self.size: int = llama_cpp.llama_vocab_n_tokens(self.vocabulary)
        self.trained_context: int = llama_cpp.llama_model_n_ctx_train(self.handle)
        self.recurrent: bool = llama_cpp.llama_model_is_recurrent(self.handle) or llama_cpp.llama_model_is_hybrid(
            self.handle
        )
        self.template: str = (llama_cpp.llama_model_chat_template(self.handle, None) or b"").decode()
        self.bos: int = llama_cpp.llama_vocab_bos(self.vocabulary)
        self.eos: int = llama_cpp.llama_vocab_eos(self.vocabulary)
        self.wants_bos: bool = llama_cpp.llama_vocab_get_add_bos(self.vocabulary)

    def spelling(self, token: int) -> str:
        text: bytes = llama_cpp.llama_vocab_get_text(self.vocabulary, token) if token >= 0 else b""
        return text.decode(errors="replace")

    def markers(self) -> list[str]:
        """The texts that `tokenise` turns into a token with a meaning of its own, such as the end of a turn."""
        special = (
            llama_cpp.LLAMA_TOKEN_ATTR_CONTROL
            | llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED
            | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN
        )
        tokens = (
            token for token in range(self.size) if llama_cpp.llama_vocab_get_attr(self.vocabulary, token) & special
        )
        return [text for text in map(self.spelling, tokens) if text.strip()]

    def tokenise(self, text: str) -> list[int]:
        data = text.encode()
        tokens = (llama_cpp.llama_token * (3 * len(data) + 8))()
        count = llama_cpp.llama_tokenize(self.vocabulary, data, len(data), tokens, len(tokens), False, True)
        return list(tokens[:count])

    def piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(1024)
        length = llama_cpp.llama_token_to_piece(self.vocabulary, token, buffer, len(buffer), 0, False)
        return buffer.raw[:length]

    def ends_reply(self, token: int) -> bool:
        return bool(llama_cpp.llama_vocab_is_eog(self.vocabulary, token))

    def close(self) -> None:
        llama_cpp.llama_model_free(self.handle)


@dataclass(slots=True)
class BatchToken:
    """A token to evaluate once, for all the sequences that have it in this place."""

    token: int
    position: int
    sequences: list[int]
    wanted: bool = False


class Context:
    """One pool of attention cells that all sequences share."""

    def __init__(self, weights: Weights, cells: int, sequences: int, threads: int) -> None:
        options = llama_cpp.llama_context_default_params()
        options.n_ctx, options.n_seq_max, options.kv_unified = cells, sequences, True
        options.n_batch = options.n_ubatch = STEP
        options.n_threads = options.n_threads_batch = threads
        self._handle = llama_cpp.llama_init_from_model(weights.handle, options)
        if not self._handle:
            raise _failure(f"make room for {cells:,} tokens")
        self.cells, self._size = cells, weights.size
        self._memory = llama_cpp.llama_get_memory(self._handle)
        self._batch = llama_cpp.llama_batch_init(STEP, 0, sequences)

    def decode(self, tokens: Sequence[BatchToken]) -> list[Logits]:
        """The logits after each wanted token."""
        batch = self._batch
        batch.n_tokens = len(tokens)
        for index, each in enumerate(tokens):
            batch.token[index], batch.pos[index], batch.logits[index] = each.token, each.position, each.wanted
            batch.n_seq_id[index] = len(each.sequences)
            for place, sequence in enumerate(each.sequences):
                batch.seq_id[index][place] = sequence
        if llama_cpp.llama_decode(self._handle, batch):
            raise _failure("evaluate a prompt")
        return [
            np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(self._handle, index), (self._size,)).copy()
            for index, each in enumerate(tokens)
            if each.wanted
        ]

    def share(self, source: int, target: int) -> None:
        llama_cpp.llama_memory_seq_cp(self._memory, source, target, -1, -1)

    def forget(self, sequence: int) -> None:
        llama_cpp.llama_memory_seq_rm(self._memory, sequence, -1, -1)

    def save(self, sequence: int) -> "ctypes.Array[ctypes.c_uint8]":
        size: int = llama_cpp.llama_state_seq_get_size(self._handle, sequence)
        state = (ctypes.c_uint8 * size)()
        llama_cpp.llama_state_seq_get_data(self._handle, state, len(state), sequence)
        return state

    def restore(self, sequence: int, state: "ctypes.Array[ctypes.c_uint8]") -> None:
        if not llama_cpp.llama_state_seq_set_data(self._handle, state, len(state), sequence):
            raise _failure("restore a prompt")

    def close(self) -> None:
        llama_cpp.llama_batch_free(self._batch)
        llama_cpp.llama_free(self._handle)


@dataclass(frozen=True, slots=True)
class Sampling:
    max_tokens: int
    temperature: float = 0
    top_k: int = 0
    top_p: float = 1
    seed: int = 0
    grammar: str | None = None


def grammar_for(schema: dict[str, Any]) -> str:
    try:
        grammar: str = json_schema_to_gbnf(json.dumps(schema))
    except Exception as error:  # The converter refuses with assertions, and with whatever else it trips on.
        raise ModelUnavailable(f"llama.cpp cannot turn the schema into a grammar: {error!r}") from error
    # The converter lets a string hold a raw line break, which JSON does not.
    return grammar.replace(r'char ::= [^"\\]', r'char ::= [^"\\\x00-\x1F]')


class Sampler:
    """Chooses the tokens of one reply."""

    def __init__(self, weights: Weights, sampling: Sampling) -> None:
        self._grammar = self._chain = None
        if sampling.grammar:
            self._grammar = llama_cpp.llama_sampler_init_grammar(weights.vocabulary, sampling.grammar.encode(), b"root")
            if not self._grammar:
                raise _failure("use the schema as a grammar")
        if sampling.temperature:
            self._chain = llama_cpp.llama_sampler_chain_init(llama_cpp.llama_sampler_chain_default_params())
            for step in (
                llama_cpp.llama_sampler_init_top_k(sampling.top_k),
                llama_cpp.llama_sampler_init_top_p(sampling.top_p, 1),
                llama_cpp.llama_sampler_init_temp(sampling.temperature),
                llama_cpp.llama_sampler_init_dist(sampling.seed),
            ):
                llama_cpp.llama_sampler_chain_add(self._chain, step)

    def choose(self, logits: Logits) -> int | None:
        """None when the grammar allows no token at all."""
        candidates = np.zeros(len(logits), _CANDIDATE)
        candidates["id"], candidates["logit"] = np.arange(len(logits)), logits
        token = self._draw(candidates)
        if self._grammar:
            # Checking the whole vocabulary is slow, and the model's own choice is nearly always allowed.
            if not len(self._allowed(candidates[token : token + 1])):
                candidates = self._allowed(candidates)
                if not len(candidates):
                    return None
                token = self._draw(candidates)
            llama_cpp.llama_sampler_accept(self._grammar, token)
        return token

    def _draw(self, candidates: NDArray[np.void]) -> int:
        if not self._chain:
            return int(candidates["id"][candidates["logit"].argmax()])
        drawn, selected = _apply(self._chain, candidates)
        return int(drawn["id"][selected])

    def _allowed(self, candidates: NDArray[np.void]) -> NDArray[np.void]:
        checked, _ = _apply(self._grammar, candidates)
        allowed: NDArray[np.void] = checked[np.isfinite(checked["logit"])]
        return allowed

    def close(self) -> None:
        for sampler in filter(None, (self._grammar, self._chain)):
            llama_cpp.llama_sampler_free(sampler)


def _apply(sampler: Any, candidates: NDArray[np.void]) -> tuple[NDArray[np.void], int]:
    changed = candidates.copy()
    array = llama_cpp.llama_token_data_array(
        changed.ctypes.data_as(llama_cpp.llama_token_data_p), len(changed), -1, False
    )
    llama_cpp.llama_sampler_apply(sampler, ctypes.byref(array))
    return changed, array.selected
