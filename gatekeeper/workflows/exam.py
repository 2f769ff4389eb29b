"""From a calibration to what its report says."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from gatekeeper.decision.fitness import objections
from gatekeeper.domain import exam
from gatekeeper.domain.calibration import CalibratedAnchor, Calibration, JudgeQuality, PastCheck
from gatekeeper.domain.gate import JudgedCriterion
from gatekeeper.domain.judgement import Question
from gatekeeper.domain.policy import Costs, Policy
from gatekeeper.domain.privacy import Mask, Privacy
from gatekeeper.domain.progress import Progress
from gatekeeper.domain.rows import OUTPUTS, Anchor, Label
from gatekeeper.domain.text import shorten
from gatekeeper.judge import breakdown, trials
from gatekeeper.judge.agreement import Agreement
from gatekeeper.judge.forms import form_shifts
from gatekeeper.judge.quality import measure_quality
from gatekeeper.judge.sitting import Sitting
from gatekeeper.store.calibrations import calibration_path
from gatekeeper.workflows.project import Project

LONGEST_PASSAGE, LONGEST_REASON = 300, 240


@dataclass
class Findings:
    """What an exam learns beside its verdicts."""

    history: list[PastCheck]
    checks: dict[str, dict[str, Label]] = field(default_factory=dict)
    lacks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    wrong: list[exam.Miss] = field(default_factory=list)
    repeated: bool = True


async def explain_misses(
    sitting: Sitting, rows: breakdown.Rows, privacy: Privacy, progress: Progress
) -> list[exam.Miss]:
    """The anchors that the judge gets wrong. Those that a report shows keep their reasons in their entries."""
    mask, wrong = Mask(privacy), breakdown.wrong_anchors(rows)
    replies = sitting.wrong_replies({entry.key: entry for _, entry in wrong})

    async def explain(anchor: Anchor, entry: CalibratedAnchor, shown: bool) -> exam.Miss:
        miss = exam.Miss(entry.key, entry.name, anchor.line, entry.label, entry.verdicts, entry.swapped, entry.disputed)
        if privacy.hide_answers:
            return miss
        reason = entry.reason
        if entry.key in replies:
            call, reply = replies[entry.key]
            reason = reply.reason if reply.verdict else f"No verdict: {reply.missing}"
            if shown and reply.verdict:
                reason = await sitting.panel.judge.grader.explain(sitting.panel.brief, call.question, reply)
            if reason and entry.swapped:
                reason = f"(A is output {1 + call.swapped}) {reason}"
        miss.reason = shorten(mask(reason), LONGEST_REASON) if reason else None
        if shown:
            miss.passages = {label: shorten(mask(text), LONGEST_PASSAGE) for label, text in _passages(anchor) if text}
            progress.advance()
        return miss

    progress.start("Reading the judge's reasons", min(len(wrong), exam.MOST_SHOWN))
    misses = await asyncio.gather(*(explain(*row, index < exam.MOST_SHOWN) for index, row in enumerate(wrong)))
    reasons = {miss.key: miss.reason for miss in misses[: exam.MOST_SHOWN]}
    for _, entry in rows:
        entry.reason = reasons.get(entry.key)
    return misses


def _passages(anchor: Anchor) -> list[tuple[str, str]]:
    question = Question.of_anchor(anchor)
    names = OUTPUTS["judge" if len(anchor.outputs) == 1 else "pairwise"]
    outputs = [(name, text or "(empty)") for name, text in zip(names, anchor.outputs, strict=True)]
    return [("input", question.input), ("reference", " | ".join(question.references)), *outputs]


def write_up(
    project: Project,
    criterion: JudgedCriterion,
    calibration: Calibration,
    anchors: Sequence[Anchor],
    costs: Costs,
    findings: Findings,
) -> exam.CriterionExam:
    """`calibration.anchors` are in the order of `anchors`."""
    entries, mask = calibration.anchors, Mask(project.gate.privacy)
    rows = list(zip(anchors, entries, strict=True))
    quality, limits = measure_quality(calibration, anchors), project.tier(criterion).judge
    errors = costs.false_accept * quality.false_accept + costs.false_reject * quality.false_reject
    return exam.CriterionExam(
        name=criterion.name,
        type=criterion.type,
        tier=project.tier_name(criterion),
        fit=not objections(quality, limits),
        kappa=quality.kappa,
        false_accept=quality.false_accept,
        false_reject=quality.false_reject,
        flip_rate=quality.flip_rate,
        form_shift=max(quality.form_shifts.values(), default=0.0),
        unreadable=quality.unreadable,
        factor=quality.factor,
        cautious_factor=quality.cautious_factor,
        agreement=Agreement.with_people(entries).observed.value,
        tiers=_fitness(quality, project.policy),
        limits=limits.model_dump(exclude={"cautious", "audit_hacking"}),
        anchors=quality.anchors,
        by_label=quality.by_label,
        overall=breakdown.measure_slice("all", entries),
        expected_cost=exam.ExpectedCost(
            costs.false_accept, costs.false_reject, errors * (50 if criterion.type == "judge" else 100)
        ),
        people=trials.people(rows),
        repeats=trials.repeat_trial(entries, findings.repeated),
        order=trials.order_trial(entries),
        forms=[
            exam.FormResult(**asdict(shift), allowed=shift.form in calibration.allowed_forms)
            for shift in form_shifts(entries)
        ],
        reference=trials.reference_trial(entries),
        checks=[trials.executable_check(name, verdicts, entries) for name, verdicts in findings.checks.items()],
        segments=[replace(part, name=mask(part.name)) for part in breakdown.by_segment(rows)],
        lengths=breakdown.by_length(rows),
        wrong=findings.wrong,
        lacks=findings.lacks,
        notes=list(map(mask, findings.notes)),
        threshold=calibration.threshold if any(entry.held_out for entry in entries) else None,
        identity=calibration.identity,
        anchors_file=str(criterion.anchors),
        calibration=calibration_path(criterion),
        versions=calibration.versions,
        history=findings.history,
    )


def _fitness(quality: JudgeQuality, policy: Policy) -> list[exam.TierFitness]:
    """From the most lenient tier to the strictest."""
    tiers = sorted(policy.tiers.items(), key=lambda named: -named[1].margin)
    found = {name: [exam.Objection(*each) for each in objections(quality, tier.judge)] for name, tier in tiers}
    return [exam.TierFitness(name, not against, against) for name, against in found.items()]
