"""Keys and private data reach no file and no report."""

import pytest
from support.endpoint import fair, refuses, rules
from support.workspace import answers, content_of

from gatekeeper.domain.rows import Answer, Passage, ToolCall
from gatekeeper.text import secrets
from gatekeeper.text.masking import Mask

KEY = "canary-7731-of-the-judge"
GOOD, WORSE = [True] * 60, [False] * 30 + [True] * 30
FORMATS = ("text", "markdown", "json", "html", "junit")


def reports(workspace):
    done = [workspace.run("check", "--format", form) for form in FORMATS]
    assert {each.code for each in done} == {10}
    return "".join(each.out + each.err for each in done)


def stored(workspace):
    return b"".join(content_of(file) for file in (workspace.path / ".gatekeeper").rglob("*") if file.is_file())


def with_text(text):
    return [row | {"output": f"{row['output']} {text}"} for row in answers("new", WORSE)]


def test_keys_that_a_server_or_an_answer_repeats(workspace, endpoint):
    workspace.env |= {"GRADER": KEY, "SHOP_API_KEY": "canary-0042-of-the-shop"}
    workspace.judged(endpoint, GOOD, WORSE, calibrate=False)
    assert workspace.run("calibrate").code == 0
    workspace.gate(judge=workspace.settings["judge"] | {"api_key_env": "GRADER"})
    workspace.write("candidate.jsonl", with_text("canary-0042-of-the-shop"))
    endpoint.script = lambda request: rules("pass" if "RIGHT" in request.prompt else "fail", f"You sent {KEY}")
    assert "canary" not in reports(workspace) and b"canary" not in stored(workspace)
    assert not any("canary" in request.prompt for request in endpoint.requests)
    endpoint.script = lambda _: refuses(401, f"Incorrect key: {KEY}")
    assert "canary" not in workspace.check().error


def test_masks_apply_to_what_is_stored_and_shown_but_not_to_what_is_judged(workspace, endpoint):
    private = "ada@example.org +49 30 9018200 4111 1111 1111 1111 ORDER-991"
    workspace.judged(endpoint, GOOD, WORSE)
    workspace.write("candidate.jsonl", with_text(private))
    workspace.gate(privacy={"mask": ["email", "phone", "card", r"ORDER-\d+"]})
    endpoint.script = lambda r: rules("fail", r.piece("output")) if "WRONG new" in r.prompt else fair(r)
    shown = reports(workspace)
    for part in ("ada@", "9018200", "4111 1", "ORDER-991"):
        assert part not in shown and part.encode() not in stored(workspace)
    assert "[masked]" in shown and any(private in request.prompt for request in endpoint.requests)


def test_answers_can_be_kept_out_of_reports(workspace, endpoint):
    workspace.judged(endpoint, GOOD, WORSE)
    workspace.write("candidate.jsonl", with_text("https://confidential.test/"))
    workspace.gate(privacy={"hide_answers": True})
    endpoint.script = lambda r: rules("fail", r.piece("output")) if "WRONG new" in r.prompt else fair(r)
    shown = reports(workspace)
    workspace.gate(contracts=[{"name": "links", "type": "allowed_urls", "hosts": ["example.com"]}])
    shown += reports(workspace)
    assert "confidential" not in shown and "Question" not in shown


@pytest.mark.parametrize("key", [KEY, 'a "quoted\\" clé-0123456789', "123456789012345678"])
def test_a_key_is_found_wherever_a_value_holds_it(monkeypatch, request, key):
    monkeypatch.setenv("SHOP_API_KEY", key)
    secrets.known_keys.cache_clear()
    request.addfinalizer(secrets.known_keys.cache_clear)

    def holders(text, as_number):
        return [
            Answer("c", f"It is {text}."),
            Answer("c", f"\ud800{text}"),
            Answer("c", metadata={text: 1}),
            Answer("c", metadata={"deep": [{"number": as_number}]}),
            Answer("c", tool_calls=[ToolCall("f", {"token": text})]),
            Answer("c", context=[Passage("", text)]),
            ([text], None),
        ]

    given, masked = holders(key, int(key) if key.isdecimal() else key), holders("[key]", "[key]")
    assert [Mask().deep(each) for each in given] == masked
    assert Mask().deep([Answer("clean"), *given]) == [Answer("clean"), *masked]


def test_a_key_that_is_not_utf_8_stops_no_check(workspace):
    workspace.scored([1] * 40, [1] * 40)
    workspace.env["SHOP_API_KEY"] = "canary-0042-\udcff-of-the-shop"
    assert workspace.check().verdict == "pass"


def test_the_records_ignore_themselves_in_git(workspace):
    workspace.scored([1] * 40, [1] * 40)
    workspace.commit()
    assert workspace.check().verdict == "pass" and workspace.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "text",
    ["a.b+c@mail.example.co.uk", "+1 (415) 555-0132", "(415) 555-0132", "415-555-0132", "030 9018200", "+442079460958",
     "06 12 34 56 78", "4111-1111-1111-1111", "3782 822463 10005", "4111111111111111"],
)  # fmt: skip
def test_ready_patterns_mask(text):
    assert Mask(["email", "phone", "card"])(f"Use {text}.") == "Use [masked]."


@pytest.mark.parametrize(
    "text", ["2025-12-17", "03/04/2025", "17.12.2025", "2 803.63", "order 4111111111111112", "@team", "+12.5"]
)
def test_ready_patterns_leave_ordinary_figures(text):
    assert Mask(["email", "phone", "card"])(text) == text


def test_a_misspelt_ready_pattern_is_named(workspace):
    workspace.scored([1], [1])
    workspace.gate(privacy={"mask": ["emails"]})
    assert "did you mean email?" in workspace.check().error
