"""People's labels in the verdict.

They replace the judge on a sample that no result had a say in, so they need no judge factor. A case with no label
counts at its worst for the claim, which is why a verdict on some labels would also be the verdict on all of them.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from gatekeeper.config.policy import Tier
from gatekeeper.decision.evidence import CriterionEvidence
from gatekeeper.decision.review_evidence import LabelledCase, ReviewLabels
from gatekeeper.decision.segments import REVIEW_LEVEL, has_collapsed, sign_test
from gatekeeper.domain.record import CriterionResult, LabelResult, Reason, ReasonCode
from gatekeeper.domain.rows import Case
from gatekeeper.stats.interval import Differences
from gatekeeper.stats.rates import SLACK
from gatekeeper.stats.review import SHARE, looks, sample_size
from gatekeeper.stats.schedule import block_share
from gatekeeper.stats.stopping import Outcome, Thresholds, final_outcome
from gatekeeper.text.strings import count, in_points

SETTLED_OVERALL: tuple[ReasonCode, ...] = ("inconclusive", "grader_hacking", "anchors_unlike", "regression")
"""A regression is among them only where unlike anchors have made it a review."""


@dataclass
class LabelSample:
    """One sample of the suite, or of a segment, with the labels that it has so far."""

    labels: ReviewLabels
    cases: list[Case]
    of: int
    limits: Thresholds
    segment: str | None = None

    @cached_property
    def labelled(self) -> list[LabelledCase]:
        return [self.labels.read(case) for case in self.cases]

    @cached_property
    def worst(self) -> Differences:
        return Differences(case.low for case in self.labelled)

    @cached_property
    def best(self) -> Differences:
        return Differences(case.high for case in self.labelled)

    @property
    def people(self) -> list[str]:
        return sorted({person for case in self.labelled for person in case.people})

    @property
    def finished(self) -> bool:
        return all(case.people for case in self.labelled if case.item)

    @cached_property
    def outcome(self) -> Outcome:
        if not self.people:
            return "review"
        if self.segment is None:
            return final_outcome(self.worst, self.best, self.limits)
        floor = -self.limits.tolerance + SLACK
        if self.best.mean <= floor and sign_test(self.best) <= self.limits.block_alpha:
            return "block"
        # A part of a segment has too little power for the test, so there the drop itself must be small.
        whole = len(self.cases) == self.of and not has_collapsed(self.worst)
        return "pass" if self.worst.mean > floor or (whole and sign_test(self.worst) > REVIEW_LEVEL) else "review"


def overall_samples(labels: ReviewLabels, limits: Thresholds, confirming: bool) -> list[LabelSample]:
    """`limits` have no judge factor. Each sample contains the ones before it."""
    total = len(labels.order)
    return [
        LabelSample(labels, labels.order[: look.size], total, look.limits) for look in looks(total, limits, confirming)
    ]


def segment_sample(labels: ReviewLabels, name: str, limits: Thresholds, segments: int) -> LabelSample:
    """The segment was picked for its result, so a block allows for all `segments`. Its cases were not."""
    cases = [case for case in labels.order if name in case.segment_names]
    most = sample_size(limits.margin, limits.pass_alpha * SHARE / 2)
    return LabelSample(labels, cases[:most], len(cases), _for_segment(limits, segments), name)


def with_labels(
    item: CriterionEvidence, result: CriterionResult, reasons: list[Reason], notes: list[str]
) -> list[Reason]:
    """The reasons that remain. Labels never clear a block, or a doubt about the judge."""
    labels, tally, tier = item.labels, item.tally, item.tier
    if not (labels and tally and labels.order) or any(reason.verdict != "review" for reason in reasons):
        return reasons
    block_alpha = tally.limits.block_alpha / block_share(item.share)
    limits = Thresholds(tier.margin, tier.tolerance, tier.false_pass, block_alpha)
    overall = _decisive(labels, limits, confirming=all(reason.code != "inconclusive" for reason in reasons))
    awaited = any(reason.code in SETTLED_OVERALL for reason in reasons)
    samples = [overall] if overall.people and (awaited or overall.finished or overall.outcome != "review") else []
    if overall.outcome != "review":
        reasons = [reason for reason in reasons if reason.code not in SETTLED_OVERALL]
        result.more_cases = result.repeats_needed = None
    samples += _settle_segments(overall, limits, result, reasons)
    for sample in samples:
        sentence = _record(sample, result, tier)
        if sample.outcome == "block":
            reasons.append(Reason("segment_regression" if sample.segment else "regression", sentence, "block"))
        else:
            notes.append(f"{sentence}.")
    if awaited and not samples:
        notes.append(f'The labels of "{result.name}" in reviews/ are on other answers, so they do not count.')
    return reasons


def _settle_segments(
    overall: LabelSample, limits: Thresholds, result: CriterionResult, reasons: list[Reason]
) -> list[LabelSample]:
    """Sets the segments' flags by the labels, takes out the reasons that they settle, and gives the samples."""
    flagged = iter([reason for reason in reasons if reason.code == "segment_regression"])
    parts, samples = _by_segment(overall, _for_segment(limits, len(result.segments) or 1)), []
    for segment in result.segments:
        part = parts.get(segment.name)
        if segment.flag:
            reason, sample = next(flagged), segment_sample(overall.labels, segment.name, limits, len(result.segments))
            if sample.people:
                samples.append(sample)
            if sample.outcome != "review":
                reasons.remove(reason)
                segment.flag = "block" if sample.outcome == "block" else None
        elif part and part.outcome == "block":
            # People can see harm that the judge missed, and a good average must not hide it.
            samples.append(part)
            segment.flag = "block"
    return samples


def _decisive(labels: ReviewLabels, limits: Thresholds, confirming: bool) -> LabelSample:
    samples = overall_samples(labels, limits, confirming)
    # A drop that people confirmed stays confirmed when the judge is luckier on another run.
    either = samples + (overall_samples(labels, limits, False) if confirming else [])
    return (
        next((each for each in either if each.outcome == "block"), None)
        or next((each for each in samples if each.outcome == "pass"), None)
        or next((each for each in reversed(samples) if each.finished), samples[0])
    )


def _for_segment(limits: Thresholds, segments: int) -> Thresholds:
    return replace(limits, block_alpha=limits.block_alpha * SHARE / segments)


def _by_segment(sample: LabelSample, limits: Thresholds) -> dict[str, LabelSample]:
    sizes, drawn = Counter(name for case in sample.labels.order for name in case.segment_names), defaultdict(list)
    for case in sample.cases:
        for name in case.segment_names:
            drawn[name].append(case)
    return {name: LabelSample(sample.labels, cases, sizes[name], limits, name) for name, cases in drawn.items()}


def _record(sample: LabelSample, result: CriterionResult, tier: Tier) -> str:
    """Adds the figures to the result, and gives them as a sentence."""
    view, alpha = sample.best if sample.outcome == "block" else sample.worst, tier.false_block / 2
    figures = LabelResult(
        segment=sample.segment,
        outcome=sample.outcome,
        cases=len(sample.cases),
        labelled=sum(bool(case.people) for case in sample.labelled),
        missing=sum(case.low != case.high for case in sample.labelled),
        people=sample.people,
        difference=view.mean,
        lower=sample.worst.lower(alpha),
        upper=sample.best.upper(alpha),
        pass_bound=sample.worst.lower(sample.limits.pass_alpha),
    )
    result.labels.append(figures)

    drop = f'a drop of {in_points(sample.limits.margin)} in "{result.name}"'
    harm = f'harm to "{result.name}" in {sample.segment}'
    claim = {
        "block": f"confirm the {harm}" if sample.segment else f'confirm that "{result.name}" fell',
        "pass": f"do not bear out the {harm}" if sample.segment else f"rule out {drop}",
        "review": f"leave open the {harm}" if sample.segment else f"cannot rule out {drop}",
    }[sample.outcome]
    cases = f"all {sample.of:,} cases" if figures.cases == sample.of else f"{figures.cases:,} random cases"
    change = f"{view.mean * 100:+.1f} points ({figures.lower * 100:+.1f} to {figures.upper * 100:+.1f})"
    sentence = f"Blind labels by {count(len(figures.people), 'person', 'people')} {claim}: {change} on {cases}"
    if figures.missing:
        worst = "for the candidate" if sample.outcome == "block" else "against the candidate"
        sentence += f", counting {worst} the {figures.missing:,} with no label or an even split"
    return sentence
