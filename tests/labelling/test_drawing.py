"""The draw from a pool that is too large to look at whole."""

from collections import Counter

from gatekeeper.domain.rows import Answer, Case
from gatekeeper.labelling.drawing import CONSIDERED, draw

SIZE = 3 * CONSIDERED
POOL = [
    (Case(f"c{i}", f"Question {i}?", segments={"third": str(3 * i // SIZE)}), {"v": [Answer(f"c{i}", f"Answer {i}")]})
    for i in range(SIZE)
]


def test_every_part_of_a_large_file_has_its_share_in_any_order_of_rows():
    drawn = draw(POOL, 1, {}, 90, lambda _: True, ())
    shares = Counter(offer.segments["third"] for offer in drawn)
    assert shares.total() == 90 and all(27 <= shares[third] <= 33 for third in "012")
    assert draw(POOL[::-1], 1, {}, 90, lambda _: True, ()) == drawn


def test_the_last_open_answers_of_a_large_file_are_found():
    left = {f"Answer {i}" for i in range(0, SIZE, 600)}
    drawn = draw(POOL, 1, {}, 20, lambda offer: offer.question.outputs[0] in left, ())
    assert {offer.question.outputs[0] for offer in drawn} == left
