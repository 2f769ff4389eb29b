"""From `local:` to a GGUF file on disk, and its hash."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from gatekeeper.config.model import ModelSpec
from gatekeeper.errors import CannotCheck, ModelUnavailable
from gatekeeper.text.strings import digest

QUANTISATIONS = ("Q4_0", "Q8_0", "F16", "BF16")
DEFAULT_QUANTISATION = "BF16"
"""The weights as published. Rounding them gains little speed on a prompt, and makes leans move with the batch."""

_NAME = r"\w[\w.-]*"
_HUB = re.compile(rf"hf:(?P<repository>{_NAME}/{_NAME})(?:@(?P<revision>{_NAME}))?(?:/(?P<file>(?:{_NAME}/)*{_NAME}))?")
_SHARD = re.compile(r"-00001-of-(\d{5})\.gguf$")


def cache_folder() -> Path:
    return Path(os.environ.get("GATEKEEPER_MODELS") or "~/.cache/gatekeeper/models").expanduser()


@dataclass(frozen=True)
class ModelFile:
    path: Path

    @cached_property
    def quantisation(self) -> str:
        from gatekeeper.models.local.llama import quantisation_of

        return quantisation_of(self.path)

    @cached_property
    def hash(self) -> str:
        """The SHA-256 of the file, or of its parts end to end."""
        parts = [self.path.with_name(name) for name in _parts(self.path.name)]
        try:
            # Unlike the modification time, the change time cannot be set back by a copy that preserves times.
            stamp = digest([(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in map(Path.stat, parts)])
            note = cache_folder() / "hashes" / digest(str(self.path.resolve()))
            with suppress(OSError, ValueError):
                noted, remembered = note.read_text().split()
                if noted == stamp and len(remembered) == 64:
                    return remembered
            hasher = hashlib.sha256()
            for part in parts:
                with part.open("rb") as file:
                    hashlib.file_digest(file, lambda: hasher)
        except OSError as error:
            raise ModelUnavailable(f"the local model {error.filename} cannot be read: {error.strerror}") from error
        with suppress(OSError):  # A read-only cache only costs the time to hash again.
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(f"{stamp} {hasher.hexdigest()}")
        return hasher.hexdigest()


def is_download(spec: ModelSpec) -> bool:
    return (spec.local or "").startswith("hf:")


def find_model(spec: ModelSpec, folder: Path) -> ModelFile:
    """Downloads and converts on first use. After that the hub is never asked, so the judge cannot change unseen."""
    name = spec.local or ""
    if not is_download(spec):
        path = folder / Path(name).expanduser()
        if not path.is_file():
            raise ModelUnavailable(f"the local model {path} is not a file; give a GGUF file, or hf:OWNER/REPO")
        return ModelFile(path)
    place = _HUB.fullmatch(name)
    if not place or not (place["file"] or ".gguf").endswith(".gguf"):
        raise CannotCheck(f"`local: {name}` should be hf:OWNER/REPO or hf:OWNER/REPO/FILE.gguf")
    quantisation = (spec.quantisation or DEFAULT_QUANTISATION).upper()
    if not place["file"] and quantisation not in QUANTISATIONS:
        raise CannotCheck(
            f"`quantisation: {spec.quantisation}` should be one of {', '.join(QUANTISATIONS)}; "
            "for any other, name a GGUF file"
        )
    home = cache_folder() / place["repository"] / (place["revision"] or "main")
    path = home / (place["file"] or f"converted-{quantisation}.gguf")
    if not path.exists():
        try:
            home.mkdir(parents=True, exist_ok=True)
            with FileLock(home / "lock"):
                if not path.exists():
                    _fetch(place, home, path, quantisation)
        except OSError as error:
            raise ModelUnavailable(
                f"{name} cannot be stored in {cache_folder()}: {error.strerror}; GATEKEEPER_MODELS names another folder"
            ) from error
    return ModelFile(path)


def _fetch(place: re.Match[str], home: Path, path: Path, quantisation: str) -> None:
    """`path` appears only when it is whole. An interrupted download stays in the scratch folder, to be resumed."""
    scratch = home / "unfinished"

    def download(patterns: list[str]) -> None:
        _download(place["repository"], place["revision"], patterns, scratch)

    print(f"Downloading {place['repository']} to {home}", file=sys.stderr)
    if place["file"]:
        names = _parts(place["file"])
        download(names)
        if not all((scratch / name).exists() for name in names):
            raise ModelUnavailable(f"{place['repository']} has no file {place['file']}")
        path.parent.mkdir(parents=True, exist_ok=True)
        for name in reversed(names):
            (scratch / name).replace(home / name)
    else:
        from gatekeeper.models.local.convert import check_convertible, convert

        download(["config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"])
        check_convertible(scratch)
        download(["model*.safetensors"])
        convert(scratch, scratch / path.name, quantisation, _progress(f"Converting to {quantisation}"))
        (scratch / path.name).replace(path)
    shutil.rmtree(scratch)


def _download(repository: str, revision: str | None, patterns: list[str], target: Path) -> None:
    from huggingface_hub import HfApi, hf_hub_download
    from huggingface_hub.utils import filter_repo_objects

    try:
        # Not `snapshot_download`, which takes a half-filled folder for the model when the hub cannot be reached.
        listing = HfApi().model_info(repository, revision=revision)
        for name in filter_repo_objects([file.rfilename for file in listing.siblings], allow_patterns=patterns):
            hf_hub_download(repository, name, revision=listing.sha, local_dir=target)
    except Exception as error:  # The hub's errors share no base with those of its HTTP client.
        cause = " ".join(str(error).split("\n")[:3]).strip()
        raise ModelUnavailable(
            f"{repository} could not be downloaded: {cause} Check its name, and set HF_TOKEN for a gated model."
        ) from error


def _progress(description: str) -> Callable[[list[str]], Iterable[str]]:
    from huggingface_hub.utils import tqdm

    return lambda names: tqdm(names, desc=description, unit="tensor", disable=None)


def _parts(name: str) -> list[str]:
    """A large model comes in numbered files, and is named by the first."""
    shard = _SHARD.search(name)
    if not shard:
        return [name]
    return [f"{name[: shard.start()]}-{part:05}-of-{shard[1]}.gguf" for part in range(1, int(shard[1]) + 1)]
