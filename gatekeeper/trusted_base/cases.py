"""How the cases and the stored baseline differ from the base's."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from gatekeeper.answers.stored import load_stored
from gatekeeper.answers.suite import build_suite
from gatekeeper.config.gate import AnswerSource
from gatekeeper.domain.rows import Case, Side
from gatekeeper.inputs.further_keys import further_name
from gatekeeper.inputs.rows import read_cases
from gatekeeper.inputs.stored_answers import StoredAnswers
from gatekeeper.text.strings import count, listed
from gatekeeper.trusted_base.comparing import GateComparison, canonical, same_lines

PARTS = ("input", "reference", "segments", "group", "expected_calls", "relevant")
SCORING_METADATA = ("locale", "language")


def case_changes(gate: GateComparison, cases: list[Case]) -> list[str]:
    """`cases` are today's."""
    if gate.old.cases:
        return _in_cases_file(gate, gate.old.cases, cases)
    return _in_answer_rows(gate, cases)


def _in_cases_file(gate: GateComparison, path: str, cases: list[Case]) -> list[str]:
    old, new = gate.versions(path)
    if old is None:
        if gate.base.tracks_today(gate.project.folder / path):
            return [f"{path} (the cases) was added."]
        gate.not_in_git.add(path)
        return []
    if new and (gate.new.cases, gate.new.columns) == (path, gate.old.columns) and same_lines(old, new):
        return []
    return _differences(read_cases(old, gate.old.columns), cases, [*PARTS, "context", "metadata"], partial=False)


def _in_answer_rows(gate: GateComparison, cases: list[Case]) -> list[str]:
    # A row's context and the rest of its metadata describe the answer, and change with each run.
    parts = [*PARTS, *SCORING_METADATA]
    candidate, baseline = _stored_at_base(gate, gate.candidate), _stored_at_base(gate, gate.baseline)
    defining = candidate or baseline
    if defining is None:
        return []
    old_cases = build_suite(None, defining, baseline if candidate else None).cases
    if found := _differences(old_cases, cases, parts, partial=candidate is None):
        return found
    if gate.baseline or gate.old.candidate != gate.new.candidate or not isinstance(gate.candidate, StoredAnswers):
        return []
    # Today the base's rows fill in what the candidate's leave out. After the merge nothing will.
    alone = build_suite(None, load_stored(gate.project, gate.candidate, None, None), None).cases
    return _differences(old_cases, alone, parts, partial=False)


def _part(case: Case, name: str) -> Any:
    if name == "segments":
        # A plain column that the policy names is a segment too, and is compared as metadata.
        columns = {key.casefold() for key in case.metadata or {}}
        return {axis: value for axis, value in case.segments.items() if axis.casefold() not in columns}
    return (case.metadata or {}).get(name) if name in SCORING_METADATA else getattr(case, name)


def _context_and_expectations(case: Case) -> object:
    return case.context, case.expected_calls, case.relevant


def _differences(old: Iterable[Case], new: Iterable[Case], parts: Iterable[str], partial: bool) -> list[str]:
    """With `partial`, the old cases may leave out what today's say."""
    today = {case.case_id: case for case in new}
    ids = defaultdict(list)
    for case in old:
        if case.case_id not in today:
            ids["drops"].append(case.case_id)
            continue
        for part in parts:
            was, now = _part(case, part), _part(today[case.case_id], part)
            if part == "metadata" and _context_and_expectations(case) != _context_and_expectations(today[case.case_id]):
                # Those keys are metadata too, and their edit is told once.
                was, now = ({k: v for k, v in (each or {}).items() if not further_name(k)} for each in (was, now))
            if was in (None, "", {}) and (partial or now in (None, "", {})):
                continue
            if repr(was) != repr(now) and canonical(was) != canonical(now):
                ids[f"edits the {part} of"].append(case.case_id)
    return [f"This change {what} {count(len(found), 'case')}: {listed(found)}." for what, found in ids.items()]


def baseline_changes(gate: GateComparison, cases: list[Case] | None) -> list[str]:
    """The check reads the base's baseline, but the next change would be compared with this one's."""
    stored = gate.baseline
    if not isinstance(stored, StoredAnswers):
        return []
    # By their keys, since `a.jsonl` and `{file: a.jsonl}` are the same answers.
    if gate.candidate and dict(stored) == dict(gate.candidate):
        return []
    paths = [path for pattern in stored.files for path in gate.on_either_side(pattern)]
    touched = []
    for path in paths:
        old, new = gate.versions(path)
        if old is None and not gate.base.tracks_today(gate.project.folder / path):
            gate.not_in_git.add(path)
        elif not (old and new and same_lines(old, new)):
            touched.append(path)
    if not touched:
        return []
    if (before := _stored_at_base(gate, stored, cases)) is None:
        return [f"This change supplies its own baseline in {listed(touched)}."]
    was, now = _answers_by_case(before), _answers_by_case(load_stored(gate.project, stored, cases, None))
    ids = [case_id for case_id in was if was[case_id] != now.get(case_id)]
    return [f"This change overwrites the baseline for {count(len(ids), 'case')}: {listed(ids)}."] if ids else []


def _stored_at_base(gate: GateComparison, source: AnswerSource | None, cases: list[Case] | None = None) -> Side | None:
    if isinstance(source, StoredAnswers) and all(gate.base.glob(file) for file in source.files):
        return load_stored(gate.project, source, cases, gate.base)
    return None


def _answers_by_case(side: Side) -> Mapping[str, str]:
    rows = defaultdict(list)
    for a in side.answers:
        parts = (a.content, a.error, a.scores, a.latency_s, a.cost, [getattr(a, part) for part in PARTS])
        rows[a.case_id].append(canonical(parts))
    return {case_id: "\n".join(sorted(found)) for case_id, found in rows.items()}
