"""One file of answers: our own rows, or another tool's export."""

import hashlib
from dataclasses import replace
from itertools import pairwise
from typing import Any

from gatekeeper.domain.rows import Case, Provenance, Side
from gatekeeper.errors import BadInput
from gatekeeper.inputs.exports import read_export
from gatekeeper.inputs.row_files import ORIGIN
from gatekeeper.inputs.rows import read_answers
from gatekeeper.inputs.stored_answers import StoredAnswers
from gatekeeper.inputs.tree import Source
from gatekeeper.text.adapters import adapter

ORIGIN_FORMAT = 1


def read_side(source: Source, stored: StoredAnswers, cases: list[Case] | None) -> list[Side]:
    """One side, or one for each of the runs whose files were joined into this one."""
    export = None if stored.columns else read_export(source)
    if export is not None:
        from gatekeeper.inputs.exports.pairing import settle

        answers, model, notes = settle(export, source.name, stored, cases)
        return [Side(Provenance(source.name, _version(source), model=model), answers, notes)]
    if stored.system or stored.id_key:
        raise BadInput(
            source.name, None, "`system` and `id_key` are for other tools' exports, and this file is not one"
        )
    answers = read_answers(source, stored.columns)
    plain = Provenance(source.name, _version(source))
    starts = {
        i: answer.metadata.pop(ORIGIN)
        for i, answer in enumerate(answers)
        if answer.metadata and ORIGIN in answer.metadata
    }
    if not starts:
        return [Side(plain, answers)]
    cuts = sorted({0, *starts, len(answers)})
    return [
        Side(_origin(starts[start], plain, answers[start].line) if start in starts else plain, answers[start:end])
        for start, end in pairwise(cuts)
    ]


def _version(source: Source) -> str:
    hashed = hashlib.sha256()
    with source.open() as stream:
        while block := stream.read(2**20):
            hashed.update(block)
    return hashed.hexdigest()[:16]


def _origin(given: Any, plain: Provenance, line: int | None) -> Provenance:
    try:
        if given["format"] > ORIGIN_FORMAT:
            cause = (
                f"the file has format {given['format']}, and this Gatekeeper reads up to {ORIGIN_FORMAT}; upgrade it"
            )
            raise BadInput(plain.source, line, cause)
        origin: Provenance = adapter(Provenance).validate_python(given)
        return replace(origin, source=plain.source, version=plain.version)
    except (ValueError, LookupError, TypeError):
        raise BadInput(plain.source, line, f"`{ORIGIN}` is not as `gatekeeper run` wrote it") from None
