"""The random draw of answers from a pool.

A judge's error rates are shares of the bad answers and of the good ones. More bad answers in the draw leave both as
they are, as long as no answer is likelier for looking easy or hard, or for what a judge said of it or of its run.
So the draw may favour a version of the product, and only for the labels that people gave to its other answers.
Beyond that it is systematic: spread over segments, likeness to the reference and length, each in its true share.
"""

import math
import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from gatekeeper.domain.rows import Case
from gatekeeper.judge.pieces import PIECES, Question, answer_values
from gatekeeper.labelling.pool import ByVersion, Pool
from gatekeeper.text.strings import as_text, digest, plain

SKIMMED = 2_000
"""Characters of an answer that are compared with the reference."""
CONSIDERED, CONSIDERED_FOR_EACH = 2_000, 20
"""A larger pool is first cut at random to so many cases, or to so many for each answer that is wanted."""
PRIOR_LABELS = 8
"""A version starts with this many labels at the rate of all versions, so that one label does not decide the draw."""
SHARPNESS = 4
"""A version's weight is its rate of wanted labels to this power."""
_WORD = re.compile(r"\w+")

Weights = Mapping[str, float]
"""By version. One that is not named has the weight 1."""


class Offer(NamedTuple):
    """A question that people could be asked."""

    fingerprint: str
    question: Question
    segments: dict[str, str]

    @classmethod
    def of(cls, question: Question, segments: dict[str, str]) -> Self:
        return cls(fingerprint(question), question, segments)


class _Entry(NamedTuple):
    """What the draw is spread over, in that order. It stands for an offer, which is too large to keep for each case."""

    segments: str
    likeness: tuple[int, ...]
    length: int
    fingerprint: str
    place: int
    """Of the case in the pool."""

    @classmethod
    def of(cls, offer: Offer, place: int) -> Self:
        segments, outputs = sys.intern(repr(sorted(offer.segments.items()))), offer.question.outputs
        return cls(segments, _likeness(offer.question, outputs), sum(map(len, outputs)), offer.fingerprint, place)


def fingerprint(question: Question) -> str:
    """The same for questions that a person would call the same, in either order."""
    answers = [
        [_squeezed(text) for name, value in values.items() if value for text in PIECES[name].texts(value)]
        for values in question.answers
    ]
    return digest(input_of(question), sorted(answers))


def input_of(question: Question) -> str:
    return _squeezed(question.input)


def version_weights(pool: Pool, labelled: Sequence[tuple[Question, bool]]) -> Weights:
    """`labelled` has single answers, once for each label, with whether more of that label are wanted."""
    by_text: dict[tuple[str, str], list[bool]] = {}
    for question, wanted in labelled:
        by_text.setdefault((question.input, question.outputs[0]), []).append(wanted)
    inputs = {text for text, _ in by_text}
    labels, hits = Counter[str](), Counter[str]()
    for case, by_version in pool:
        if (text := as_text(case.input)) in inputs:
            for version, answers in by_version.items():
                for output in {answer.shown for answer in answers}:
                    found = by_text.get((text, output), [])
                    labels[version] += len(found)
                    hits[version] += sum(found)
    if not hits.total():
        return {}
    overall = hits.total() / labels.total()
    return {
        version: ((hits[version] / overall + PRIOR_LABELS) / (number + PRIOR_LABELS)) ** SHARPNESS
        for version, number in labels.items()
    }


def draw(
    pool: Pool, answers: int, weights: Weights, size: int, is_open: Callable[[Offer], bool], asked: Container[str]
) -> list[Offer]:
    """Up to `size` questions of so many `answers`. An input that was `asked` comes only when the others are used."""
    picked: dict[str, Offer] = {}
    places = sorted(range(len(pool)), key=lambda place: digest(pool[place][0].case_id))

    def still_open(place: int) -> Iterator[Offer]:
        found = offers(*pool[place], answers, weights)
        return (offer for offer in found if offer.fingerprint not in picked and is_open(offer))

    def pick_one_a_case(new_inputs_only: bool) -> int:
        entries: dict[str, _Entry] = {}
        for place in places:
            if len(entries) >= max(CONSIDERED, CONSIDERED_FOR_EACH * size):
                break
            if offer := next(still_open(place), None):
                name = input_of(offer.question) if new_inputs_only else offer.fingerprint
                if not (new_inputs_only and name in asked):
                    entry = _Entry.of(offer, place)
                    entries[name] = min(entry, entries.get(name, entry), key=lambda each: each.fingerprint)
        chosen = [next(still_open(entry.place)) for entry in _spread(sorted(entries.values()), size - len(picked))]
        picked.update((offer.fingerprint, offer) for offer in chosen)
        return len(chosen)

    pick_one_a_case(new_inputs_only=True)
    while len(picked) < size:
        if not pick_one_a_case(new_inputs_only=False):
            break
    return list(picked.values())


def offers(case: Case, by_version: ByVersion, answers: int, weights: Weights) -> Iterator[Offer]:
    """Each distinct answer, alone or beside the next, in a random order that follows from the text and the weights.

    A version comes first as often as its weight says, however many repeats and runs it has.
    """
    distinct, chances = {}, dict[str, float]()
    for version, given in by_version.items():
        for answer in given:
            name = digest(case.input, answer_values(case, answer), length=12)
            distinct[name] = answer
            chances[name] = chances.get(name, 0.0) + weights.get(version, 1.0) / len(given)

    def place(name: str) -> float:
        """Exponential with the answer's chance as its rate, so each answer has the least in its share of cases."""
        return -math.log((int(name, 16) + 1) / 16 ** len(name)) / chances[name]

    ordered = [distinct[name] for name in sorted(distinct, key=place)]
    if answers > 1:
        ordered = list({fingerprint(Question.about(case, answer)): answer for answer in ordered}.values())
    for start in range(len(ordered) - answers + 1):
        yield Offer.of(Question.about(case, *ordered[start : start + answers]), case.segments)


def _spread(ordered: list[_Entry], size: int) -> list[_Entry]:
    """Every entry has the same chance."""
    if size >= len(ordered):
        return ordered
    start = random.Random(digest([entry.fingerprint for entry in ordered])).random()
    return [ordered[int((start + number) * len(ordered) / size)] for number in range(size)]


def _likeness(question: Question, outputs: tuple[str, ...]) -> tuple[int, ...]:
    """For each answer, whether it has few, some or most of a reference's words. It hints at a pass with no judge."""
    references = [found for text in question.texts("reference") if (found := _words(text))]
    if not references:
        return ()
    return tuple(round(2 * max(len(r & said) / len(r) for r in references)) for said in map(_words, outputs))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text[:SKIMMED].casefold()))


def _squeezed(text: str) -> str:
    return " ".join(plain(text).casefold().split())
