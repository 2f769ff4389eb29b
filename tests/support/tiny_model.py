"""A Llama with random weights and one token a byte, laid out as on the hub. It says nothing sensible, but quickly."""

import json

import numpy as np

TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n"
)
MARKERS = {"<|im_start|>": True, "<|im_end|>": True, "<think>": False}
WIDTH, HEADS, SHARED_HEADS, LAYERS = 256, 4, 2, 2


def byte_spellings():
    """Byte-level tokenizers spell a printable byte as itself, and number the others from 256."""
    printable = {*range(33, 127), *range(161, 173), *range(174, 256)}
    others = [byte for byte in range(256) if byte not in printable]
    return [chr(byte if byte in printable else 256 + others.index(byte)) for byte in range(256)]


def write_tiny_model(folder, seed=0, template=TEMPLATE, **config):
    folder.mkdir(parents=True, exist_ok=True)
    vocabulary = {text: number for number, text in enumerate([*byte_spellings(), "th"])}
    size = len(vocabulary) + len(MARKERS)
    files = {
        "config.json": {
            "model_type": "llama",
            "architectures": ["LlamaForCausalLM"],
            "num_hidden_layers": LAYERS,
            "hidden_size": WIDTH,
            "intermediate_size": WIDTH,
            "num_attention_heads": HEADS,
            "num_key_value_heads": SHARED_HEADS,
            "max_position_embeddings": 8192,
            "rms_norm_eps": 1e-5,
            "vocab_size": size,
        }
        | config,
        "tokenizer.json": {
            "model": {"type": "BPE", "vocab": vocabulary, "merges": ["t h"]},
            "pre_tokenizer": {
                "pretokenizers": [
                    {"type": "Digits", "individual_digits": True},
                    {"type": "ByteLevel", "use_regex": True},
                ]
            },
            "added_tokens": [
                {"id": number, "content": text, "special": special}
                for number, (text, special) in enumerate(MARKERS.items(), len(vocabulary))
            ],
        },
        "tokenizer_config.json": {"bos_token": "<|im_start|>", "eos_token": "<|im_end|>", "chat_template": template},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    write_safetensors(folder / "model.safetensors", tiny_weights(seed, size))
    return folder


def tiny_weights(seed, size):
    draw = np.random.RandomState(seed)

    def matrix(rows, scale=1):
        return draw.randint(-64, 65, (rows, WIDTH)) * scale / 512

    weights = {"model.embed_tokens": matrix(size, 4), "lm_head": matrix(size), "model.norm": np.ones(WIDTH)}
    # One direction that every token has makes the first letters of Yes, No, A and B likely, as in a real judge.
    weights["model.embed_tokens"][:, 0] = 16
    weights["lm_head"][:, 0] = 0
    weights["lm_head"][list(b"YNAB"), 0] = 0.5
    for layer in range(LAYERS):
        shared = WIDTH * SHARED_HEADS // HEADS
        parts = {f"self_attn.{name}_proj": matrix(shared if name in "kv" else WIDTH, 0.5) for name in "qkvo"}
        parts |= {f"mlp.{name}_proj": matrix(WIDTH, 0.25) for name in ("gate", "up", "down")}
        parts |= {name: np.ones(WIDTH) for name in ("input_layernorm", "post_attention_layernorm")}
        weights |= {f"model.layers.{layer}.{name}": values for name, values in parts.items()}
    return {f"{name}.weight": values for name, values in weights.items()}


def write_safetensors(file, weights):
    header, body = {}, b""
    for name, values in weights.items():
        data = (values.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": [len(body), len(body) + len(data)]}
        body += data
    text = json.dumps(header).encode()
    file.write_bytes(len(text).to_bytes(8, "little") + text + body)
