"""The calibration file: JSON with one anchor a line, in the order of their keys, to be committed."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gatekeeper.calibration.calibrated import CALIBRATION_FORMAT, FORMS, CalibratedAnchor, Calibration
from gatekeeper.domain.rows import Label
from gatekeeper.errors import BadInput
from gatekeeper.judge.scales import SCALES
from gatekeeper.judge.scales.base import Scale
from gatekeeper.store.home import write_whole
from gatekeeper.text.adapters import adapter
from gatekeeper.text.strings import digest

MISSING = "?"
_CONFLICT = re.compile(rb"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)


def save_calibration(path: Path, calibration: Calibration) -> None:
    content = _encode(calibration)
    parts = [f' "{key}": {_lay_out(value)}' for key, value in (content | {"checksum": digest(content)}).items()]
    write_whole(path, ("{\n" + ",\n".join(parts) + "\n}\n").encode())


def load_calibration(path: Path) -> Calibration | None:
    try:
        raw = path.read_bytes()
    except FileNotFoundError:
        return None
    if conflict := _CONFLICT.search(raw):
        cause = "this is a merge conflict. Take either side whole, then run `gatekeeper calibrate`."
        raise BadInput(str(path), raw.count(b"\n", 0, conflict.start()) + 1, cause)
    try:
        content = json.loads(raw)
        if content["format"] > CALIBRATION_FORMAT:
            cause = (
                f"this calibration has format {content['format']}, and this version of Gatekeeper reads "
                f"format {CALIBRATION_FORMAT}. Upgrade Gatekeeper."
            )
            raise BadInput(str(path), None, cause)
        checksum = content.pop("checksum")
        calibration: Calibration = adapter(Calibration).validate_python(
            content | {"anchors": [_decode_anchor(row, SCALES[content["kind"]]) for row in content["anchors"]]}
        )
        # Of the values and not of the bytes, so that a formatter or other line endings do no harm.
        if digest(_encode(calibration)) == checksum:
            return calibration
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    cause = (
        "this calibration is damaged or was edited by hand. Restore it from git, or delete it and run "
        "`gatekeeper calibrate`, which starts the anchors' versions anew."
    )
    raise BadInput(str(path), None, cause)


def _lay_out(value: Any) -> str:
    if value and isinstance(value, dict):
        return "{\n" + ",\n".join(f"  {_json(key)}: {_json(item)}" for key, item in value.items()) + "\n }"
    if value and isinstance(value, list) and isinstance(value[0], dict):
        return "[\n" + ",\n".join(f"  {_json(item)}" for item in value) + "\n ]"
    return _json(value)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _encode(calibration: Calibration) -> dict[str, Any]:
    entries = sorted(calibration.anchors, key=lambda entry: entry.key)
    return {
        "format": calibration.format,
        "criterion": calibration.criterion,
        "kind": calibration.kind,
        "created": calibration.created,
        "identity": dict(sorted(calibration.identity.items())),
        "served": calibration.served,
        "threshold": float(calibration.threshold),
        "allowed_forms": calibration.allowed_forms,
        "versions": list(map(asdict, calibration.versions)),
        "anchors": [_encode_anchor(entry, calibration.scale) for entry in entries],
    }


def _encode_anchor(entry: CalibratedAnchor, scale: Scale) -> dict[str, Any]:
    def spell(labels: Iterable[Label | None]) -> str:
        return "".join(MISSING if label is None else scale.by_label[label].letter for label in labels)

    row = {
        "key": entry.key,
        "label": entry.label,
        "verdicts": spell(entry.verdicts),
        "swapped": spell(entry.swapped or []),
        "forms": spell(entry.trials[form] for form in FORMS if form in entry.trials),
        "trials": {trial: spell([label]) for trial, label in sorted(entry.trials.items()) if trial not in FORMS},
        "held_out": entry.held_out,
        "leans": entry.leans,
        "trial_leans": dict(sorted(entry.trial_leans.items())),
        "disputed": entry.disputed,
        "name": entry.name,
        "relabel_reason": entry.relabel_reason,
        "reason": entry.reason,
    }
    return {key: value for key, value in row.items() if value}


def _decode_anchor(row: dict[str, Any], scale: Scale) -> dict[str, Any]:
    labels = {grade.letter: grade.label for grade in scale.grades} | {MISSING: None}
    letters = dict(zip(FORMS, row.get("forms", ""), strict=False)) | row.get("trials", {})
    orders = {key: [labels[letter] for letter in row[key]] for key in ("verdicts", "swapped") if key in row}
    return row | orders | {"trials": {trial: labels[letter] for trial, letter in letters.items()}}
