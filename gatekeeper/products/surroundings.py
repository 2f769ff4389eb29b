"""What, besides its tracked code, could change a product's answers between an interruption and the next run."""

import os
import re
from pathlib import Path

from gatekeeper.domain.text import digest
from gatekeeper.domain.user_code import up_to_root
from gatekeeper.products.place import ENV_FILES, is_environment

MAX_FILES = 20_000
# These differ from one terminal or CI job to the next.
INCIDENTAL = re.compile(
    r"_|OLDPWD|PWD|SHLVL|COLUMNS|LINES|WINDOWID|HOSTNAME|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|GPG_TTY"
    r"|(GITHUB|RUNNER|ACTIONS|CI|SSH|TERM|ITERM|TMUX|VSCODE|XDG|DBUS|STARSHIP)(_.*)?"
)


def folder_state(folder: Path) -> str | None:
    """For a folder that git does not know. None when it has too many files to tell."""
    files = []
    for parent, folders, names in os.walk(folder):
        skipped = (".git", ".gatekeeper", "__pycache__", "node_modules")
        folders[:] = sorted(name for name in folders if name not in skipped and not is_environment(Path(parent, name)))
        for file in (Path(parent, name) for name in sorted(names) if not name.endswith(".log")):
            if file.is_file():
                status = file.stat()
                files.append((os.fsencode(file.relative_to(folder)).hex(), status.st_size, status.st_mtime_ns))
        if len(files) > MAX_FILES:
            return None
    return digest(files)


def env_files(folder: Path) -> str:
    files = (step / name for step in up_to_root(folder) for name in ENV_FILES)
    return digest([file.read_bytes().hex() for file in files if file.is_file()])


def installed(folder: Path, env: dict[str, str]) -> str:
    """The variables, and the packages of the Python environments at hand."""
    variables = sorted(ascii(item) for item in env.items() if not INCIDENTAL.fullmatch(item[0]))
    environments = [entry for step in up_to_root(folder) for entry in step.iterdir() if is_environment(entry)]
    environments += [Path(env[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if name in env]
    packages = {entry.name for root in environments for entry in root.glob("lib/*/site-packages/*.dist-info")}
    return digest(variables, sorted(packages))
