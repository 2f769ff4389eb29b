"""One criterion's scores as they come in, in their shuffled order, and when there are enough of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from gatekeeper.config.policy import Tier
from gatekeeper.decision.groups import NO_GROUPS, Groups
from gatekeeper.decision.sample import Sample
from gatekeeper.domain.rows import Case
from gatekeeper.domain.scores import CaseScore
from gatekeeper.stats.schedule import block_share
from gatekeeper.stats.segments import count_is_foreseen
from gatekeeper.stats.stopping import (
    FIRST_LOOK,
    LOOK_EVERY,
    Outcome,
    Thresholds,
    early_outcome,
    final_outcome,
    is_look,
    likely_stop,
    segment_is_clear,
)

FIRST_HORIZON = 120
"""Few checks can stop before this many cases."""


def thresholds(tier: Tier, criteria: int, factor: float = 1.0, share: float = 1.0) -> Thresholds:
    """Half of `false_block` is shared among the criteria. The segments have the other half."""
    block_alpha = tier.false_block / 2 / criteria * block_share(share)
    return Thresholds(tier.margin * factor, tier.tolerance * factor, tier.false_pass * share, block_alpha)


def release_tally(cases: Sequence[Case], tier: Tier, limits: Thresholds, exhaustive: bool, groups: Groups) -> "Tally":
    """Its outcome is `block` for a confirmed drop of the whole margin."""
    return Tally(cases, tier, replace(limits, tolerance=limits.margin), exhaustive, groups)


class Tally:
    """Offer it every case in order, with a group's cases together. A case that it no longer `wants` needs no score.

    After an early pass or review, it wants only the cases of the critical segments that are still open. Those count for
    their segments alone, because the overall estimate must rest on an unbroken prefix.
    """

    def __init__(
        self, cases: Sequence[Case], tier: Tier, limits: Thresholds, exhaustive: bool, groups: Groups = NO_GROUPS
    ) -> None:
        self.limits, self._exhaustive = limits, exhaustive
        self.groups, self.overall = groups, Sample(groups)
        self.n = len(cases)
        self.scores: list[CaseScore] = []
        self.scored = 0
        """So many of the first `scores` are the prefix that `overall` rests on."""
        self.early: Outcome | None = None
        self.segments: dict[tuple[str, str], Sample] = {}
        self._broken = False
        self._horizon, self._foreseen_at = FIRST_HORIZON, FIRST_LOOK - LOOK_EVERY
        for case in cases:
            self.overall.expect(case.case_id)
            for segment in case.segments.items():
                if segment not in self.segments and tier.is_critical(*segment):
                    self.segments[segment] = Sample(groups)
                if segment in self.segments:
                    self.segments[segment].expect(case.case_id)
        self._open = dict(self.segments)

    @property
    def done(self) -> bool:
        return self.overall.complete or self.early == "block" or (self.early is not None and not self._open)

    @property
    def outcome(self) -> Outcome | None:
        """None while the scores so far do not settle it."""
        return self._final_outcome if self.overall.complete else self.early

    @cached_property
    def _final_outcome(self) -> Outcome | None:
        return final_outcome(self.overall.worst, self.overall.best, self.limits) if self.overall.n else None

    def wants(self, case: Case) -> bool:
        return self.early is None or bool(self._open_segments(case))

    def worth_asking(self, position: int) -> bool:
        """Whether the check will probably get this far. It paces the calls, and has no say in the decision."""
        overall = self.overall
        if self._exhaustive or self.early or position <= self.scored + LOOK_EVERY:
            return True
        position = position * overall.total // self.n  # In units.
        if position >= self._horizon and overall.n >= self._foreseen_at + LOOK_EVERY:
            # A forecast of a far stop is rough, so the calls go part of the way, and then it is made again.
            ahead = likely_stop(overall.worst, overall.best, self.limits, overall.total, overall.n) - overall.n
            ahead = min(ahead, max(4 * LOOK_EVERY, int(0.6 * ahead)), 3 * overall.n)
            self._horizon, self._foreseen_at = overall.n + ahead + LOOK_EVERY, overall.n
        return position < self._horizon

    def offer(self, case: Case, score: CaseScore | None) -> None:
        if score is None or not self.wants(case):
            self._broken = True
            return
        self.scores.append(score)
        for segment, sample in self._open_segments(case):
            is_due = sample.add(score) and self.early and sample.n % LOOK_EVERY == 0
            if sample.complete or (is_due and self._is_clear(sample)):
                del self._open[segment]
        if self._broken:
            return
        overall = self.overall
        self.scored += 1
        if not overall.add(score) or self._exhaustive or overall.complete or not is_look(overall.n):
            return
        outcome = early_outcome(overall.worst, overall.best, self.limits, overall.total)
        if outcome and not self.early:
            self._open = {segment: sample for segment, sample in self._open.items() if not self._is_clear(sample)}
        self.early = outcome or self.early

    def leave_out(self, case: Case) -> None:
        """For a case that the criterion turns out not to apply to."""
        self.n -= 1
        self.overall.leave_out(case.case_id)
        for _, sample in self._open_segments(case):
            sample.leave_out(case.case_id)

    def _open_segments(self, case: Case) -> list[tuple[tuple[str, str], Sample]]:
        return [(segment, self._open[segment]) for segment in case.segments.items() if segment in self._open]

    def _is_clear(self, sample: Sample) -> bool:
        """Its size must also be plain, since the other segments' level depends on whether this one counts as a test."""
        level = self.limits.block_alpha / len(self.segments)
        sure = count_is_foreseen(sample.discordant, sample.n, sample.total, level)
        return sure and segment_is_clear(sample.worst, self.limits, sample.total)
