from itertools import combinations, permutations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatekeeper.criteria.trajectory import NO_ARGUMENTS, NO_CALLS, NOTHING_EXPECTED, Trajectory
from gatekeeper.domain.rows import Answer, Case, ToolCall

FIND, REFUND, MAIL = ToolCall("find", {"order": 41}), ToolCall("refund", {"order": 41}), ToolCall("mail", {})


def judged(expected, made, **settings):
    criterion = Trajectory(name="calls", type="trajectory", **settings)
    case, answer = Case("a", expected_calls=expected), Answer("a", tool_calls=made)
    return criterion.prepare(Path(), None)(case, answer), criterion.explain(case, answer, None)


@pytest.mark.parametrize(
    ("expected", "made", "settings", "score"),
    [
        ([], [], {}, 1),
        ([], [FIND], {}, 0),
        ([REFUND], [REFUND, REFUND], {}, 0),
        ([REFUND], [FIND, REFUND], {"only": ["ref*"]}, 1),
        ([FIND, REFUND], [REFUND], {"only": ["ref*"]}, 1),
        ([REFUND], [ToolCall("refund", {"order": 41.0})], {}, 1),
        ([REFUND], [ToolCall("refund", {"order": "41"})], {}, 0),
        ([ToolCall("set", {"on": 1})], [ToolCall("set", {"on": True})], {}, 0),
        ([REFUND], [ToolCall("refund", {"order": 41, "all": True})], {}, 0),
        ([REFUND], [ToolCall("refund", {"order": 7})], {"arguments": "ignore"}, 1),
        ([MAIL], [ToolCall("mail", '{"to": ')], {"arguments": "subset"}, 0),
        ([ToolCall("refund")], [REFUND], {}, 1),
        ([MAIL], [ToolCall("mail")], {}, 1),
        ([REFUND], [ToolCall("refund")], {}, NO_ARGUMENTS),
        ([REFUND], [ToolCall("delete")], {}, 0),
        ([], None, {}, NO_CALLS),
        (None, [], {}, NOTHING_EXPECTED),
    ],
)
def test_what_matches(expected, made, settings, score):
    assert judged(expected, made, **settings)[0] == score


@pytest.mark.parametrize(
    ("made", "why"),
    [
        ([FIND], 'refund({"order": 41}) was not called'),
        ([FIND, REFUND, MAIL], "mail was not expected"),
        ([FIND, ToolCall("refund", {"order": 14})], "refund was called with other arguments: order is 14, not 41"),
        ([REFUND, FIND], "the order is wrong: it called refund, find, and should have called find, refund"),
    ],
)
def test_a_failure_names_the_call(made, why):
    assert judged([FIND, REFUND], made, order="exact") == (0, why)


CALLS = st.builds(ToolCall, st.sampled_from("aab"), st.dictionaries(st.sampled_from("xy"), st.just(1)))


@given(st.lists(CALLS, max_size=4), st.lists(CALLS, max_size=5))
def test_every_order_agrees_with_trying_all_pairings(expected, made):
    size = len(expected)
    choices = {
        "any": list(permutations(made, size)),
        "in_order": list(combinations(made, size)),
        "exact": [made[start : start + size] for start in range(len(made) - size + 1)],
    }
    for order, chosen in choices.items():
        fits = any(
            all(
                a.name == b.name and a.arguments.items() <= b.arguments.items()
                for a, b in zip(expected, calls, strict=True)
            )
            for calls in chosen
        )
        for extra in ("allow", "forbid"):
            score, why = judged(expected, made, order=order, extra=extra, arguments="subset")
            assert score == (fits and (extra == "allow" or size == len(made))) == (why is None)


def test_a_loose_expectation_leaves_a_strict_one_its_call():
    x, xy, xyz = (ToolCall("a", dict.fromkeys(keys, 1)) for keys in ("x", "xy", "xyz"))
    assert judged([x, xy, xyz], [xyz, xy, x], arguments="subset") == (1, None)


def test_a_wrong_tool_blocks_and_a_filter_that_keeps_nothing_is_refused(workspace):
    def calls(name, i):
        return [{"name": name, "arguments": {"order": i}}]

    workspace.write(
        "cases.jsonl", [{"case_id": i, "input": i, "expected_calls": calls("refund", i)} for i in range(40)]
    )
    sides = [
        [{"case_id": i, "output": "Done.", "tool_calls": calls(name, i)} for i in range(40)]
        for name in ("refund", "delete")
    ]
    workspace.sides(*sides)
    workspace.gate(cases="cases.jsonl", criteria=[{"name": "calls", "type": "trajectory"}])
    done = workspace.check()
    assert done.verdict == "block"
    assert (
        done.criterion["cases"][0]["reason"]
        == 'refund({"order": 0}) was not called; delete({"order": 0}) was not expected'
    )
    workspace.gate(criteria=[{"name": "calls", "type": "trajectory", "only": ["refnud"]}])
    assert "`only` fits no expected call. The expected tools are refund" in workspace.check().error


@pytest.mark.parametrize(
    ("only", "meant"),
    [
        (["book_*", "refnud"], "refund"),
        (["book_*", "Refund"], "refund"),
        (["bok_*", "refund"], "book_flight"),
        (["book_*", "delete_*"], None),
        (["book_flight", "refund", "refunds"], None),
    ],
)
def test_a_misspelt_tool_beside_a_right_one_is_named(workspace, only, meant):
    made = [{"name": "book_flight", "arguments": {}}, {"name": "refund", "arguments": {}}]
    rows = [
        {"case_id": i, "input": f"{i}", "output": "", "tool_calls": made, "expected_calls": made} for i in range(40)
    ]
    workspace.sides(rows, rows)
    workspace.gate(criteria=[{"name": "calls", "type": "trajectory", "only": only}])
    done = workspace.check()
    assert f"Did you mean `{meant}`?" in done.error if meant else done.verdict == "pass"


def test_of_several_repeats_the_reports_explain_the_one_that_failed(workspace):
    def rows(*tools):
        return [
            {"case_id": i, "input": i, "expected_calls": ["refund"], "repeat": repeat, "output": f"Done {tools}."}
            | {"tool_calls": [{"name": "find", "arguments": {"try": repeat}}, tool]}
            for i in range(30)
            for repeat, tool in enumerate(tools)
        ]

    workspace.sides(rows("refund"), rows("refund", "refund_twice"))
    workspace.gate(criteria=[{"name": "calls", "type": "trajectory", "only": ["refund*"]}])
    why = "refund was not called; refund_twice was not expected"
    assert workspace.check().criterion["cases"][0]["reason"] == why
    assert why in workspace.run("report", "--format", "json").out
