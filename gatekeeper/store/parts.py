"""The large files of a record: without keys, compressed, and on disk only once where records have the same."""

import filecmp
import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

from gatekeeper.errors import BadInput
from gatekeeper.text.secrets import KEY_MARK, keys_in_json, known_keys

COMPRESSED = ".zst"
DAMAGED = "this part of the record is damaged"
CHUNK_BYTES = 2**14


def write_part(file: Path, chunks: Iterable[bytes]) -> None:
    import zstandard

    keys = keys_in_json(known_keys())
    # The default level takes three times as long, for a tenth less.
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    with file.open("wb", buffering=2**20) as stream:
        is_compressed = file.suffix == COMPRESSED
        with compressor.stream_writer(stream, closefd=False) if is_compressed else nullcontext(stream) as writer:
            for chunk in chunks:
                for key in keys:
                    chunk = chunk.replace(key, KEY_MARK.encode())
                writer.write(chunk)
        stream.flush()
        os.fsync(stream.fileno())


def read_part(file: Path) -> bytes:
    return b"".join(_chunks(file))


def read_lines(file: Path) -> Iterator[bytes]:
    """Some whole lines at a time."""
    unfinished: list[bytes] = []
    for chunk in _chunks(file):
        if end := chunk.rfind(b"\n") + 1:
            yield b"".join([*unfinished, chunk[:end]])
            unfinished.clear()
        unfinished.append(chunk[end:])
    if rest := b"".join(unfinished):
        yield rest


def _chunks(file: Path) -> Iterator[bytes]:
    with file.open("rb") as stream:
        chunks = iter(partial(stream.read, CHUNK_BYTES), b"")
        if file.suffix != COMPRESSED:
            yield from chunks
            return
        import zstandard

        # A stream reader would take a file that was cut short for a whole one.
        reader = zstandard.ZstdDecompressor().decompressobj()
        with suppress(zstandard.ZstdError):
            yield from map(reader.decompress, chunks)
            if reader.eof:
                return
    raise BadInput(str(file), None, DAMAGED)


def share_parts(folder: Path, others: Iterable[Path]) -> None:
    """A part that another record has too becomes a hard link, so each folder stays whole when the other goes."""
    # A file system without hard links only costs space.
    with suppress(OSError):
        by_size: dict[int, list[Path]] = {}
        for other in others:
            for file in other.glob(f"*{COMPRESSED}"):
                by_size.setdefault(file.lstat().st_size, []).append(file)
        for file in sorted(folder.glob(f"*{COMPRESSED}")):
            alike = by_size.setdefault(file.stat().st_size, [])
            if twin := next((each for each in alike if filecmp.cmp(file, each, shallow=False)), None):
                link = folder / "link"
                link.hardlink_to(twin)
                link.replace(file)
            alike.append(file)
