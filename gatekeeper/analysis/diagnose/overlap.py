"""Which cases two runs share, and what differs in them."""

import heapq
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

from gatekeeper.analysis.diagnose.runs import StoredRun
from gatekeeper.config.kinds import Criterion
from gatekeeper.domain.rows import Answer, Pair
from gatekeeper.text.strings import same_text


@dataclass
class CaseOverlap:
    """A pair's baseline is what a pairwise judge compares the answers with, and is empty for any other metric."""

    old: dict[str, Pair]
    new: dict[str, Pair]
    masked: set[str]

    @cached_property
    def common(self) -> set[str]:
        """A case with a new input counts as dropped and added. A mask can make the same input look new."""
        return {key for key, _, _ in self.common_pairs}

    @cached_property
    def common_pairs(self) -> list[tuple[str, Pair, Pair]]:
        """Each common case's key, old pair and new pair. In the suite's order they are far quicker to go through."""
        return [
            (key, old, new)
            for key, old in self.old.items()
            if (new := self.new.get(key)) and (key in self.masked or same_text(old.case.input, new.case.input))
        ]

    @cached_property
    def added(self) -> set[str]:
        return self.new.keys() - self.common

    @cached_property
    def dropped(self) -> set[str]:
        return self.old.keys() - self.common

    @cached_property
    def new_references(self) -> set[str]:
        return {key for key, old, new in self.common_pairs if old.case.expected != new.case.expected}

    @cached_property
    def new_baselines(self) -> set[str]:
        return {key for key, old, new in self.common_pairs if not same_answers(old.baseline, new.baseline)}

    @cached_property
    def edited(self) -> set[str]:
        return self.new_references | self.new_baselines

    @cached_property
    def changed(self) -> set[str]:
        """Those whose answers differ, or may differ under a mask."""
        differing = {key for key, old, new in self.common_pairs if not same_answers(old.candidate, new.candidate)}
        return differing | (self.masked & self.common)

    def between(self, key: str) -> Pair:
        """The old answers to the case as it is in the new run."""
        return Pair(self.new[key].case, self.new[key].baseline, self.old[key].candidate)


def overlap_of(old: StoredRun, new: StoredRun, criterion: Criterion | None) -> CaseOverlap:
    """A criterion's figure covers only the cases that had a baseline, where a run has one."""

    def side(stored: StoredRun, baselines: dict[str, list[Answer]] | None) -> dict[str, Pair]:
        pairs = {key: p for key, p in stored.pairs.items() if criterion is None or criterion.applies_to(p.case)}
        if baselines is not None:
            return {key: Pair(p.case, baselines[key], p.candidate) for key, p in pairs.items() if baselines.get(key)}
        everything = criterion is None or not stored.run.baseline
        return {key: Pair(p.case, [], p.candidate) for key, p in pairs.items() if everything or p.baseline}

    before = after = None
    if criterion and criterion.compares_sides:
        # A run with no baseline borrows the other's. With none at all, the old answers are the ones to beat.
        own = [{key: p.baseline for key, p in each.pairs.items() if p.baseline} for each in (old, new)]
        lender = old if own[0] or not own[1] else new
        lent = {
            key: pair.baseline if lender.run.baseline else pair.candidate
            for key, pair in lender.pairs.items()
            if key in old.pairs and key in new.pairs and same_text(old.pairs[key].case.input, new.pairs[key].case.input)
        }
        before, after = own[0] or lent, own[1] or lent
    return CaseOverlap(side(old, before), side(new, after), old.masked | new.masked)


def same_answers(old: list[Answer], new: list[Answer]) -> bool:
    return len(old) == len(new) and all(
        a.content == b.content and (a.error is None) == (b.error is None) for a, b in zip(old, new, strict=True)
    )


def place(case_id: str) -> bytes:
    """One random order for all samples, so that they overlap as far as they can."""
    return blake2b(case_id.encode(), digest_size=8).digest()


def sample(ids: Collection[str], most: int | None) -> Collection[str]:
    return ids if most is None or len(ids) <= most else heapq.nsmallest(most, ids, key=place)
