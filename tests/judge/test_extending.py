"""A new scale or piece is one entry, which calibration, checks and labelling all follow."""

import csv
import io
import sys
from types import ModuleType

import pytest
from support.endpoint import rules
from support.workspace import anchors

import gatekeeper
from gatekeeper.calibration.calibrate import calibrate
from gatekeeper.calibration.job import CalibrateRequest
from gatekeeper.criteria import CRITERIA
from gatekeeper.domain.progress import Silent
from gatekeeper.judge import local_prompt
from gatekeeper.judge.pieces import PIECES, Piece, Question, each_item
from gatekeeper.judge.scales import SCALES
from gatekeeper.judge.scales.base import Grade
from gatekeeper.judge.scales.pass_fail import PassFail
from gatekeeper.labelling.anchor_file import add_labels
from gatekeeper.labelling.batches import find_batch
from gatekeeper.labelling.labels import Change
from gatekeeper.labelling.picking import anchor_batches
from gatekeeper.project import open_project
from gatekeeper.reports import label_table, render
from gatekeeper.reports.calibration import calibration_document


def project_of(workspace):
    return open_project(workspace.path / "gatekeeper.yaml")


class ThreeGrades(PassFail):
    grades = (*PassFail.grades, Grade("half", "half", "Partly", (0.5,), "fail", "H", (), ("h",), "Half"))


def test_a_new_scale(workspace, endpoint, monkeypatch):
    module = ModuleType("three")
    module.SCALE = ThreeGrades()
    monkeypatch.setitem(sys.modules, "gatekeeper.judge.scales.three", module)
    monkeypatch.setitem(SCALES._entries, "three", "three:SCALE")
    monkeypatch.setitem(CRITERIA._entries, "three", CRITERIA._entries["judge"])  # As on import.

    def grade(request):
        output = request.piece("output")
        return rules("fail" if "WRONG" in output else "half" if "new" in output else "pass")

    endpoint.script = grade
    workspace.judged(endpoint, [True] * 60, [True] * 60, kind="three", calibrate=False)
    workspace.write("anchors.jsonl", anchors() + [{"input": i, "output": "new", "label": "Half"} for i in range(10)])
    project = project_of(workspace)
    report = calibrate(project, CalibrateRequest(), Silent())
    assert report.fit and report.criteria[0].by_label == {"pass": 30, "fail": 30, "half": 10}
    assert "fit" in render(calibration_document(report), "text")
    result = gatekeeper.check(project.file)
    assert (result.verdict, result.criteria["correct"].candidate) == ("block", 0.5) and "50%" in result.report()
    assert [choice.key for choice in anchor_batches(project, project.judged, (), 5)[0].choices] == ["p", "f", "h"]


@pytest.fixture
def with_notes(monkeypatch):
    notes = Piece("Notes", "Notes", lambda case, answer: (answer.metadata or {}).get("notes"), each_item, True)
    monkeypatch.setitem(PIECES, "notes", notes)


def test_a_new_piece_reaches_both_prompts_the_anchors_and_labelling(workspace, endpoint, with_notes):
    workspace.judged(endpoint, [True] * 60, [True] * 60)
    rows = [
        {"case_id": f"q{i}", "input": f"Question {i}?", "output": f"RIGHT old {i}", "notes": ["seen"]}
        for i in range(60)
    ]
    workspace.write("candidate.jsonl", rows)
    project = project_of(workspace)
    criterion = project.judged[0]

    # The calibration was made without the piece, and answers that differ only in it are not the same answer.
    assert [reason.code for reason in gatekeeper.check(project.file, exhaustive=True).reasons] == ["anchors_unlike"]
    assert sum("<notes>\nseen\n</notes>" in request.prompt for request in endpoint.requests) == 60

    batch = find_batch(
        project, anchor_batches(project, [criterion], (str(workspace.path / "candidate.jsonl"),), 5)[0].id
    )
    table = csv.DictReader(io.StringIO(label_table.render([batch], None).decode("utf-8-sig")))
    assert [row["notes"] for row in table] == ["seen"] * 5
    add_labels(project, criterion, "one", [Change(batch.items[0], "pass", repeated=False)])
    question = project.anchors(criterion)[-1].question
    assert question == batch.items[0].question
    assert question.key != Question.written(question.input, None, *question.outputs).key
    assert "Notes: seen" in local_prompt.messages(project.prompt(criterion, []), question)[-1]["content"]
