from xml.etree import ElementTree

import pytest
from hypothesis import given
from support.hostile import hostile
from support.records import criterion, full_record

from gatekeeper.domain.record import Approval, Record
from gatekeeper.reports import junit


def parsed(record):
    return ElementTree.fromstring(junit.render(record).encode())


def failed(record):
    root = parsed(record)
    names = [test.get("name") for test in root.iter("testcase") if test.find("failure") is not None]
    assert int(root.get("failures")) == len(names)
    return names


@given(hostile)
def test_any_text_gives_valid_xml(text):
    assert [test[0].tag for test in parsed(full_record(text)).iter("testcase")] == ["failure"] * 3


@pytest.mark.parametrize("verdict", ["block", "investigate-judge", "review"])
def test_anything_but_pass_is_a_failure(verdict):
    criteria = [criterion("a", verdict), criterion("b", "pass"), criterion("c", None)]
    assert failed(Record(verdict=verdict, criteria=criteria)) == ["verdict", "a"]


def test_an_approved_review_has_no_failure():
    record = Record(verdict="pass", criteria=[criterion("a", "review")], approval=Approval("reviewer", "abc", "today"))
    assert failed(record) == []
