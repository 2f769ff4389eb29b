"""A Llama-family safetensors model, written as GGUF with numpy alone.

The same weights must give the same bytes on every machine, because a calibration holds the file's hash. So only the
quantisations that are plain rounding are offered: llama.cpp's K-quants search for their scales in arithmetic that
varies with the compiler.
"""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from gatekeeper.errors import ModelUnavailable

_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}
_DTYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


class Unconvertible(ModelUnavailable):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the model cannot be converted, because {cause}; name a GGUF file as hf:REPO/FILE.gguf")


def check_convertible(source: Path) -> None:
    """Needs only the small files, so that a refusal comes before gigabytes are downloaded."""
    _describe(source, None)


def convert(source: Path, target: Path, quantisation: str, track: Callable[[list[str]], Iterable[str]] = iter) -> None:
    writer, config = _describe(source, target)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    tensors = _tensors(source, config)
    kinds = {name: _kind(name, tensors, quantisation) for name in tensors}
    for name, tensor in tensors.items():
        size = int(np.prod(gguf.quant_shape_to_byte_shape(tensor.shape, kinds[name])))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, raw_dtype=kinds[name])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    for name in track(list(tensors)):
        values = _as_floats(tensors[name])
        if count := heads.get(name.split(".")[-2]):
            values = _interleave_halves(values, count)
        writer.write_tensor_data(gguf.quantize(values, kinds[name]))
    writer.close()


def _describe(source: Path, target: Path | None) -> tuple[Any, dict[str, Any]]:
    config = _read(source / "config.json")
    architecture = _ARCHITECTURES.get(config.get("model_type", ""))
    if architecture is None:
        raise Unconvertible(f"its type is {config.get('model_type')}, not {' or '.join(_ARCHITECTURES)}")
    if config.get("quantization_config"):
        raise Unconvertible("its weights are already quantised")
    config.setdefault("num_key_value_heads", config["num_attention_heads"])
    config["head_dim"] = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    config["rope"] = {"rope_theta": config.get("rope_theta", 10000.0), "rope_type": rope.get("type", "default"), **rope}
    if config["rope"]["rope_type"] not in ("default", "llama3"):
        raise Unconvertible(f"it scales positions by {config['rope']['rope_type']}")

    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(config["head_dim"])
    writer.add_value_length(config["head_dim"])
    writer.add_rope_dimension_count(config["head_dim"])
    writer.add_rope_freq_base(config["rope"]["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer, source, config["vocab_size"])
    return writer, config


def _add_tokenizer(writer: Any, source: Path, size: int) -> None:
    tokenizer, settings = _read(source / "tokenizer.json"), _read(source / "tokenizer_config.json")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_splitting(tokenizer))
    entries = [(f"[PAD{number}]", gguf.TokenType.UNUSED) for number in range(size)]
    for text, number in tokenizer["model"]["vocab"].items():
        entries[number] = (text, gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        control = added["special"] or added["content"].startswith("<|")
        entries[added["id"]] = (added["content"], gguf.TokenType.CONTROL if control else gguf.TokenType.USER_DEFINED)
    texts = [text for text, _ in entries]
    writer.add_token_list(texts)
    writer.add_token_types([int(kind) for _, kind in entries])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    for key, add in (("bos_token", writer.add_bos_token_id), ("eos_token", writer.add_eos_token_id)):
        if token := settings.get(key):
            add(texts.index(token if isinstance(token, str) else token["content"]))
    # A model that wants a first token has it in its chat template.
    writer.add_add_bos_token(False)
    file = source / "chat_template.jinja"
    template = file.read_text(encoding="utf-8") if file.exists() else settings.get("chat_template")
    if not isinstance(template, str):
        raise ModelUnavailable("the model has no chat template; use its instruct version")
    writer.add_chat_template(template)


def _splitting(tokenizer: dict[str, Any]) -> str:
    """llama.cpp's name for how the tokenizer splits text before merging. A wrong one would silently hurt the model."""
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    if tokenizer["model"]["type"] == "BPE" and not tokenizer.get("normalizer"):
        match steps:
            case [{"type": "Digits", "individual_digits": True}, {"type": "ByteLevel", "use_regex": True}]:
                return "smollm"
            case [{"pattern": {"Regex": pattern}}, {"type": "ByteLevel"}] if r"\p{L}+|\p{N}{1,3}| ?" in pattern:
                return "llama-bpe"
    raise Unconvertible("its tokenizer is neither SmolLM's nor Llama 3's")


def _read(file: Path) -> dict[str, Any]:
    if not file.exists():
        raise Unconvertible(f"it has no {file.name}")
    content: dict[str, Any] = json.loads(file.read_bytes())
    return content


def _tensors(source: Path, config: dict[str, Any]) -> dict[str, NDArray[Any]]:
    """The weights under their GGUF names, mapped rather than read."""
    names = gguf.get_tensor_name_map(_ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    tensors: dict[str, NDArray[Any]] = {}
    for file in sorted(source.glob("model*.safetensors")):
        data = np.asarray(np.memmap(file, mode="r"))
        start = 8 + int.from_bytes(data[:8].tobytes(), "little")
        for name, entry in json.loads(data[8:start].tobytes()).items():
            if name == "__metadata__" or name.endswith(".inv_freq"):
                continue
            known = names.get_name(name, try_suffixes=(".weight", ".bias"))
            if known is None or entry["dtype"] not in _DTYPES:
                raise Unconvertible(f"its tensor {name} is of an unknown kind")
            first, last = entry["data_offsets"]
            tensors[known] = data[start + first : start + last].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
    if not tensors:
        raise Unconvertible("it has no safetensors weights")
    if config["rope"]["rope_type"] == "llama3":
        tensors["rope_freqs.weight"] = _slowdowns(config["rope"], config["head_dim"])
    return dict(sorted(tensors.items()))


def _slowdowns(rope: dict[str, Any], width: int) -> NDArray[np.float32]:
    """Llama 3.1 stretches its context by slowing the slow rotations, leaving the fast ones, and blending between."""
    turns = rope["original_max_position_embeddings"] / (
        2 * np.pi * rope["rope_theta"] ** (np.arange(0, width, 2) / width)
    )
    speed = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [1 / rope["factor"], 1])
    return np.asarray(1 / speed, dtype=np.float32)


def _kind(name: str, tensors: dict[str, NDArray[Any]], quantisation: str) -> Any:
    if tensors[name].ndim == 1:
        return gguf.GGMLQuantizationType.F32
    if tensors[name].shape[-1] % 32:
        return gguf.GGMLQuantizationType.F16
    # Verdicts are read from these, and they cost next to nothing in a prompt.
    if quantisation == "Q4_0" and name in ("token_embd.weight", "output.weight"):
        return gguf.GGMLQuantizationType.Q8_0
    return gguf.GGMLQuantizationType[quantisation]


def _as_floats(tensor: NDArray[Any]) -> NDArray[np.float32]:
    if tensor.dtype == np.uint16:  # numpy has no bfloat16, which is the upper half of a float32.
        return np.asarray(np.left_shift(tensor, 16, dtype=np.uint32)).view(np.float32)
    return tensor.astype(np.float32)


def _interleave_halves(rows: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Hugging Face rotates row i of a head with row i + half, and llama.cpp rotates neighbours."""
    order = np.arange(len(rows)).reshape(heads, 2, -1).transpose(0, 2, 1).ravel()
    return rows[order]
