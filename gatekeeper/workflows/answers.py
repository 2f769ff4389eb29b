"""One side's answers, from stored files or from a product."""

import hashlib
from typing import TYPE_CHECKING

from gatekeeper.domain.progress import Progress
from gatekeeper.domain.rows import Case, Provenance, Side
from gatekeeper.domain.sources import Product, StoredAnswers
from gatekeeper.domain.text import digest
from gatekeeper.errors import CannotCheck
from gatekeeper.inputs.rows import read_answers
from gatekeeper.inputs.tree import require
from gatekeeper.workflows.project import Project

if TYPE_CHECKING:
    from gatekeeper.inputs.git import GitTree


def load_side(
    project: Project,
    source: StoredAnswers | Product,
    cases: list[Case] | None,
    *,
    base: "GitTree | None" = None,
    repeats: int,
    cache: bool,
    progress: Progress,
) -> Side:
    """With `base`, the files are read at that commit."""
    if not isinstance(source, StoredAnswers):
        raise CannotCheck("Only stored answers can be loaded.")
    answers, hashes = [], []
    for name in source.files:
        file = require(base or project.tree, name)
        answers += read_answers(file)
        with file.open() as stream:
            hashes.append(hashlib.file_digest(stream, "sha256").hexdigest())  # type: ignore[arg-type]
    return Side(Provenance(", ".join(source.files), digest(hashes), base.commit if base else None), answers)
