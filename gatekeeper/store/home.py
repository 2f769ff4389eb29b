"""The `.gatekeeper/` folder beside a gate file, and the one way to replace a file."""

import os
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.domain.text import digest

NAME = ".gatekeeper"


@dataclass(frozen=True)
class Home:
    gate_folder: Path

    @property
    def path(self) -> Path:
        path = self.gate_folder / NAME
        # The image sets this, for a checkout that its user may not write to.
        spare = os.environ.get("GATEKEEPER_SPARE_HOME")
        if spare and not os.access(path if path.exists() else self.gate_folder, os.W_OK):
            return Path(spare, digest(str(self.gate_folder)), NAME)
        return path

    def shown(self, path: Path) -> str:
        """As a record names it: relative to the gate file where it can be."""
        return (path.relative_to(self.gate_folder) if path.is_relative_to(self.gate_folder) else path).as_posix()

    def folder(self, name: str) -> Path:
        """`runs`, `cache`, `reports` and so on, made on first use."""
        folder = self.path / name
        folder.mkdir(parents=True, exist_ok=True)
        ignore = self.path / ".gitignore"
        if not ignore.exists():
            write_whole(ignore, b"*\n")
        return folder


def write_whole(path: Path, content: bytes) -> None:
    """After a crash or on a full disk, `path` has its old content or its new one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
