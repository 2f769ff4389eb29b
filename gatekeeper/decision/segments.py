"""Step 5: a drop that the average hides. Every pair of critical segment and criterion is one test."""

from collections.abc import Sequence
from functools import cache

from gatekeeper.decision.evidence import CriterionEvidence
from gatekeeper.decision.sample import Sample
from gatekeeper.decision.tally import Tally
from gatekeeper.domain.record import SegmentResult
from gatekeeper.stats.interval import Differences
from gatekeeper.stats.rates import SLACK, at_least, binomial_cdf
from gatekeeper.stats.schedule import block_share
from gatekeeper.stats.segments import tarone_divisor

REVIEW_LEVEL = 0.10
COLLAPSE_LEVEL, COLLAPSE_LOSSES, COLLAPSE_DROP = 0.025, 3, 0.5


def examine_segments(tallies: Sequence[tuple[CriterionEvidence, Tally]]) -> dict[str, list[SegmentResult]]:
    """By criterion, worst first. A review stands only in the last round, so its level is not shared among rounds."""
    samples = [sample for _, tally in tallies for sample in tally.segments.values() if sample.n]
    tests = sum(len(tally.segments) for _, tally in tallies)

    @cache
    def level(alpha: float, blocking: bool) -> float:
        # A segment that an early stop left unfinished counts as large as it would have grown.
        sizes = [
            round((each.discordant if blocking else each.worst.wins + each.worst.losses) * each.total / each.n)
            for each in samples
        ]
        return alpha / tarone_divisor(sizes, alpha)

    def examine(name: str, sample: Sample, item: CriterionEvidence, tally: Tally) -> SegmentResult:
        def hurt(view: Differences, at: float) -> bool:
            return sample.complete and view.mean <= -tally.limits.tolerance + SLACK and sign_test(view) <= at

        blocks = hurt(sample.best, level(item.tier.false_block / 2 * block_share(item.share), blocking=True))
        view = sample.best if blocks else sample.worst
        result = SegmentResult(name, sample.n, view.wins, view.losses, view.mean, sign_test(view))
        if blocks:
            result.flag = "block"
        elif hurt(view, level(REVIEW_LEVEL, blocking=False)) or (
            sample.complete and _beyond_the_suite(view, tally.overall.worst, COLLAPSE_LEVEL / tests)
        ):
            result.flag = "review"
        return result

    return {
        item.criterion.name: sorted(
            (
                examine(f"{axis}={value}", sample, item, tally)
                for (axis, value), sample in tally.segments.items()
                if sample.n
            ),
            key=lambda result: (result.flag != "block", result.flag is None, result.p, result.difference, result.name),
        )
        for item, tally in tallies
    }


def sign_test(view: Differences) -> float:
    return binomial_cdf(view.wins, view.wins + view.losses)


def has_collapsed(view: Differences) -> bool:
    return view.losses >= COLLAPSE_LOSSES and view.mean <= -COLLAPSE_DROP + SLACK


def _beyond_the_suite(segment: Differences, suite: Differences, level: float) -> bool:
    """The sign test cannot see a small segment fail whole. The suite's own rate of losses can."""
    if not has_collapsed(segment):
        return False
    # After an early stop, the segment's losses may all lie past the prefix.
    rate = max(suite.losses, segment.losses) / suite.n if suite.n > segment.n else 1.0
    return at_least(segment.losses, segment.n, rate) <= level
