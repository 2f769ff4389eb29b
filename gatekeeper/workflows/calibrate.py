"""`calibrate`: examine the judge of each criterion, and write the calibration that checks hold it to."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from gatekeeper.domain.calibration import CalibratedAnchor, Calibration
from gatekeeper.domain.exam import CriterionExam, CriterionPlan, Exam, ExamPlan, History
from gatekeeper.domain.gate import JudgedCriterion
from gatekeeper.domain.policy import Costs
from gatekeeper.domain.privacy import Mask
from gatekeeper.domain.progress import Progress
from gatekeeper.domain.spelling import suggest
from gatekeeper.domain.text import count, digest
from gatekeeper.errors import CannotCheck
from gatekeeper.judge.identity import identify
from gatekeeper.judge.session import Judge, Panel
from gatekeeper.judge.sitting import Sitting, apply_threshold
from gatekeeper.judge.versions import namer, next_versions
from gatekeeper.store.calibrations import calibration_path, load_calibration, save_calibration
from gatekeeper.store.history import load_history
from gatekeeper.store.unfinished import Unfinished, exam_turn
from gatekeeper.store.verdicts import VerdictCache
from gatekeeper.workflows import anchor_set
from gatekeeper.workflows.exam import Findings, explain_misses, write_up
from gatekeeper.workflows.project import Project


@dataclass(frozen=True)
class CalibrateRequest:
    criteria: Sequence[str] = ()
    """Empty means every judged criterion."""
    false_accept_cost: float | None = None
    false_reject_cost: float | None = None
    reason: str | None = None
    """Why anchors were relabelled, edited or removed."""
    allowed_forms: Sequence[str] | None = None
    """None keeps those of the last calibration, as long as the rubric is the same."""
    fresh: bool = False
    dry_run: bool = False


def calibrate(project: Project, request: CalibrateRequest, progress: Progress) -> Exam | ExamPlan:
    criteria = _chosen(project, request.criteria)
    with exam_turn(project.home, progress):
        # Every file is read before any call, so that a bad one costs nothing.
        papers = [_Paper(project, criterion, request) for criterion in criteria]
        with closing(VerdictCache(project.home, Mask(project.gate.privacy))) as cache:
            return asyncio.run(_examine(project, papers, cache, request.dry_run, progress))


def past_checks(project: Project, names: Sequence[str]) -> History:
    chosen = _chosen(project, names)
    return History({each.name: load_history(project.home, project.file.name, each.name) for each in chosen})


def _chosen(project: Project, names: Sequence[str]) -> list[JudgedCriterion]:
    judged = {criterion.name: criterion for criterion in project.gate.judged}
    if not judged:
        raise CannotCheck("There is no judge to calibrate: the gate has no criterion of type `judge` or `pairwise`.")
    for name in names:
        if name not in judged:
            known = ", ".join(judged)
            raise CannotCheck(
                f"The gate has no judged criterion {name!r}. It has {known}. {suggest(name, judged)}".strip()
            )
    return [criterion for name, criterion in judged.items() if name in names or not names]


async def _examine(
    project: Project, papers: Sequence["_Paper"], cache: VerdictCache, dry_run: bool, progress: Progress
) -> Exam | ExamPlan:
    in_cases = anchor_set.case_segments(project)
    async with Judge(project.gate, project.folder) as judge:
        plans = [paper.plan(judge, cache, in_cases) for paper in papers]
        for plan in plans:
            progress.say(_announcement(plan))
        if dry_run:
            return ExamPlan(sum(plan.calls for plan in plans), plans)
        results = [await paper.sit(progress) for paper in papers]
    # Only now, so that an exam that is killed during its last criterion does not pay for the others again.
    for paper in papers:
        paper.save()
    for paper in papers:
        paper.unfinished.forget()
    if cache.trouble:
        progress.say(cache.trouble)
    return Exam(all(result.fit for result in results), results, judge.use, project.file.name)


def _announcement(plan: CriterionPlan) -> str:
    anchors = count(plan.anchors - plan.kept, "new anchor" if plan.kept else "anchor")
    parts = [f"{plan.name}: {count(plan.calls, 'judge call')} for {anchors}"]
    if plan.cost is not None:
        parts.append(f", about ${plan.cost:,.2f}")
    if plan.kept:
        parts.append(f". The verdicts on {count(plan.kept, 'anchor')} are kept")
    if plan.resumed:
        parts.append(f". {count(plan.resumed, 'verdict')} from an interrupted run will be used")
    return "\n  ".join(["".join(parts) + ".", *plan.lacks])


class _Paper:
    """One criterion on its way through the exam: read, planned, sat and saved, in that order."""

    def __init__(self, project: Project, criterion: JudgedCriterion, request: CalibrateRequest) -> None:
        self._project, self._criterion, self._request = project, criterion, request
        self._anchors = project.anchors(criterion)
        if not self._anchors:
            raise CannotCheck(_no_anchors(project, criterion))
        self._brief = project.brief(criterion, self._anchors)
        self._file = calibration_path(criterion)
        self._previous = load_calibration(project.folder / self._file)
        self._now = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._versions = next_versions(
            self._previous, self._anchors, str(criterion.anchors), project.gate.privacy, request.reason, self._now
        )
        usual = project.tier(criterion).costs
        self._costs = Costs(
            false_accept=request.false_accept_cost or usual.false_accept,
            false_reject=request.false_reject_cost or usual.false_reject,
        )
        self._findings = Findings(history=load_history(project.home, project.file.name, criterion.name))
        self._findings.checks = anchor_set.check_verdicts(project, self._anchors, self._findings.notes)

    def plan(self, judge: Judge, cache: VerdictCache, in_cases: Counter[tuple[str, str]]) -> CriterionPlan:
        project, criterion = self._project, self._criterion
        self._identity = identify(judge.grader, self._brief, self._anchors)
        subject = digest(self._identity | {"anchors": ""}, self._previous and self._previous.id)
        self.unfinished = Unfinished(project.home, cache, self._file, subject)
        drifts = [datetime.fromisoformat(check.created) for check in self._findings.history if check.drifted]
        self._resuming = not self._request.fresh and self.unfinished.can_resume(max(drifts, default=None))
        self._new_panel = partial(Panel, judge, self._brief, cache=cache, name=self.unfinished.name)
        self._sitting = Sitting(self._new_panel(), self._anchors, self._kept())
        questions, resumed = self._sitting.questions(self._resuming)
        price = judge.price
        cost = sum(price.of(*judge.grader.estimate_tokens(self._brief, each)) for each in questions) if price else None
        mask = Mask(project.gate.privacy)
        self._findings.lacks = list(map(mask, anchor_set.lacks(project, criterion, self._anchors, in_cases)))
        kept = self._sitting.kept
        return CriterionPlan(
            criterion.name, len(self._anchors), kept, len(questions), resumed, cost, self._findings.lacks
        )

    def _kept(self) -> dict[str, CalibratedAnchor]:
        """The last calibration's verdicts, when only the anchors changed and nothing says that the judge did."""
        previous = self._previous
        if previous is None or self._request.fresh:
            return {}
        changed = {
            part
            for part in self._identity | previous.identity
            if self._identity.get(part) != previous.identity.get(part)
        }
        if changed != {"anchors"}:
            return {}
        since = [check for check in self._findings.history if check.calibration == previous.id]
        if since and since[-1].drifted:
            self._findings.notes.append(
                "The last check found that the judge had drifted, so every anchor was judged afresh."
            )
            return {}
        return {entry.key: entry for entry in previous.anchors}

    async def sit(self, progress: Progress) -> CriterionExam:
        if not self._resuming:
            self.unfinished.begin()
        label, sitting = f"Examining {self._criterion.name}", self._sitting
        entries = await sitting.sit(label, progress)
        earlier = set(self._previous.served) if self._previous and sitting.kept else set()
        if swapped := sitting.swapped_models(earlier):
            note = f"The endpoint now answers as {', '.join(swapped)}, so every anchor is judged afresh."
            progress.say(note)
            self._findings.notes.append(note)
            self.unfinished.begin()
            sitting, earlier = Sitting(self._new_panel(), self._anchors, {}), set()
            entries = await sitting.sit(label, progress)
        if sitting.kept:
            self._findings.notes.append(
                f"The verdicts on {count(sitting.kept, 'anchor')} were kept from the last calibration. "
                "The next check tests that they still hold, and --fresh asks for them again."
            )
        privacy = self._project.gate.privacy
        mask, name = Mask(privacy), namer(privacy)
        for anchor, entry in zip(self._anchors, entries, strict=True):
            entry.name, entry.relabel_reason = name(anchor), mask(anchor.relabel_reason or "").strip() or None
        self._calibration = Calibration(
            self._criterion.name,
            self._criterion.type,
            self._identity,
            self._now,
            entries,
            apply_threshold(entries, self._costs),
            versions=[
                replace(version, changes=[replace(change, reason=mask(change.reason)) for change in version.changes])
                for version in self._versions
            ],
            allowed_forms=self._allowed_forms(),
            served=sorted(earlier | set(map(mask, sitting.served))),
        )
        self._findings.wrong = await explain_misses(
            sitting, list(zip(self._anchors, entries, strict=True)), privacy, progress
        )
        self._findings.repeated = sitting.repeats > 1
        return write_up(self._project, self._criterion, self._calibration, self._anchors, self._costs, self._findings)

    def _allowed_forms(self) -> list[str]:
        if self._request.allowed_forms is not None:
            return sorted(set(self._request.allowed_forms))
        same_rubric = self._previous and self._previous.identity.get("rubric") == self._identity["rubric"]
        return self._previous.allowed_forms if self._previous and same_rubric else []

    def save(self) -> None:
        save_calibration(self._project.folder / self._file, self._calibration)


def _no_anchors(project: Project, criterion: JudgedCriterion) -> str:
    if criterion.anchors is None:
        state = "the criterion names no `anchors` file"
    else:
        state = f"{criterion.anchors} {'is empty' if project.tree.find(criterion.anchors) else 'does not exist'}"
    return (
        f"The judge of {criterion.name} has no anchors: {state}. Anchors are answers that people labelled, and the "
        f"{project.tier_name(criterion)} tier needs {project.tier(criterion).judge.min_anchors}. "
        "Run `gatekeeper label` to make them from your product's answers."
    )
