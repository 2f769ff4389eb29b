import json
import re

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from support.pages import unpacked
from support.workspace import Workspace, answers

import gatekeeper

HOSTILE = "</script><img src=x onerror=alert(1)> ![a](https://a.test/x) [b](javascript:alert(1)) <!-- $few -->"
ARABIC = "مرحبا بالعالم\n\n```py\nprint(1);\n```\n\n- واحد\n- اثنان\n\nIn English."


def shop(workspace):
    """Of 120 cases, 60 get worse on `quality` and 5 better, one breaks a contract, and one gets worse on `tone`."""

    def rows(side, scores):
        return [
            row | {"scores": {"quality": score, "tone": 1}, "segments": {"language": "de" if i % 4 else "en"}}
            for i, (row, score) in enumerate(zip(answers(side, scores), scores, strict=True))
        ]

    old, new = rows("old", [0] * 5 + [1] * 115), rows("new", [1] * 60 + [0] * 60)
    for side, tool in (old, "refund"), (new, "delete_account"):
        side[119] |= {"output": "Done", "tool_calls": [{"name": tool}], "context": [f"About {tool}"]}
        side[118] |= {"case_id": HOSTILE, "input": HOSTILE + "W" * 200, "segments": {"language": HOSTILE}}
    new[118]["output"], new[117]["output"], new[7]["output"] = f"# Hi\n\n{HOSTILE}", ARABIC, "Sorry."
    new[0]["scores"]["tone"] = 0.5
    workspace.sides(old, new)
    workspace.gate(
        criteria=[{"name": name, "type": "score"} for name in ("quality", "tone")],
        contracts=[{"name": "polite", "type": "not_matches", "pattern": "Sorry", "allow": 0.1}],
    )


def listed(workspace, *options):
    return json.loads(workspace.run("cases", "--format", "json", *options).out)["cases"]


def test_the_report_leads_to_every_case_that_got_worse(workspace):
    shop(workspace)
    report = " ".join(workspace.run("check").out.split())
    words = re.search(r"`gatekeeper (cases \S+)`", report)[1].split()
    text = workspace.run(*words).out
    assert "62 of 120 cases" in text and "WRONG new 60" in text and "delete_account()" in text
    cases = listed(workspace)
    assert [case["outcome"] for case in cases] == ["failed"] + ["worse"] * 61
    assert (cases[0]["case_id"], cases[-1]["case_id"]) == ("q7", "q0")
    assert len(listed(workspace, "--outcome", "better")) == 5 and len(listed(workspace, "--outcome", "all")) == 120


def test_a_stored_check_gives_the_same_page_and_so_does_python(workspace):
    shop(workspace)
    page = workspace.run("check", "--format", "html").out
    assert workspace.run("cases", "-o", "again.html").code == 0
    assert (workspace.path / "again.html").read_text(encoding="utf-8") == page
    assert "WRONG new 116" in unpacked(gatekeeper.check(workspace.path / "gatekeeper.yaml").report("html"))
    assert "checked no cases" in workspace.run("cases", workspace.run("run", "--format", "json").json["id"]).error


def test_a_page_that_nobody_asked_for_says_what_it_leaves_out(workspace):
    workspace.scored([1] * 40, [1] * 20 + [0] * 20)
    rows = answers("new", [1] * 20 + [0] * 20)
    long = [row | {"output": f"{i} " + "word " * 40_000, "scores": {"quality": i < 20}} for i, row in enumerate(rows)]
    workspace.write("candidate.jsonl", long)
    file = workspace.path / ".gatekeeper/reports/gatekeeper.html"
    workspace.run("check")
    page = unpacked(file.read_text(encoding="utf-8"))
    assert "the first 15 of 40 cases" in page and "Question 34?" in page and "Question 3?" not in page
    workspace.check()
    page = file.read_text(encoding="utf-8")
    assert "<script" not in page and "For a page with every case" in page


@pytest.mark.parametrize(
    ("kind", "grades"),
    [
        ("judge", ["pass", "fail"]),
        ("pairwise", ["baseline wins, with the candidate as B", "baseline wins, with the candidate as A"]),
    ],
)
def test_a_case_has_the_judges_reasons(workspace, endpoint, kind, grades):
    workspace.judged(endpoint, [True] * 30, [False] * 30, kind)
    workspace.check("--exhaustive")
    remarks = listed(workspace)[-1]["remarks"]
    assert [each["grade"] for each in remarks] == grades and all(each["text"] for each in remarks)
    assert unpacked(workspace.run("cases", "--format", "html").out).count(f"correct: {grades[1]}<") == 30


def test_each_repeat_is_shown_with_its_explanation_and_alike_ones_once(workspace):
    def side(*totals):
        case = {"case_id": "a", "input": "Bill", "reference": {"total": 5}}
        return [case | {"repeat": i, "output": json.dumps({"total": total})} for i, total in enumerate(totals)]

    workspace.sides(side(5, 5, 5), side(5, 6, 5))
    workspace.gate(criteria=[{"name": "fields", "type": "fields"}])
    page = unpacked(workspace.run("check", "--format", "html").out)
    assert re.findall("<h3>(Repeat.*?)</h3>", page) == ["Repeats 1, 3", "Repeat 2"]
    [remark] = listed(workspace)[0]["remarks"]
    assert (remark["side"], remark["repeat"]) == ("candidate", 1) and "total is 6" in remark["text"]


@pytest.mark.parametrize("privacy", [{"hide_answers": True}, {"mask": ["delete_account|worse|Question"]}])
def test_todays_privacy_holds_for_an_older_check(workspace, privacy):
    shop(workspace)
    workspace.check()
    workspace.gate(privacy=privacy)
    for form in "html", "json", "text":
        shown = unpacked(workspace.run("cases", "--format", form).out)
        assert "q119" in shown and "Question" not in shown and "About delete_account" not in shown


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("shop"))
    shop(workspace)
    workspace.run("check")
    return workspace.path / ".gatekeeper/reports/gatekeeper.html"


def wait_for(page, count):
    page.wait(lambda: page.text("#found").startswith(f"{count} of 120"))
    if count:
        page.wait(lambda: page.text(".case[open] .body"))
    return page.texts(".case > summary > code")


def search(page, text, count):
    page.one("[name=search]").send_keys(text)
    return wait_for(page, count)


@pytest.mark.browser
def test_the_filters_narrow_the_list(visit, file):
    page = visit(file)

    def choose(name, value, count):
        Select(page.one(f"[name={name}]")).select_by_value(value)
        return wait_for(page, count)

    assert wait_for(page, 120)[:2] == ["q7", "q60"] and not page.all("#few")
    assert choose("contract", "polite", 1) == ["q7"]
    choose("contract", "", 120)
    choose("outcome", "worse", 61)
    page.click("#more")
    assert len(page.all(".case")) == 61 and not page.text("#more")
    choose("segment", "language=en", 16)
    assert choose("criterion", "tone", 1) == ["q0"]
    assert search(page, "no such text", 0) == []


@pytest.mark.browser
def test_the_keyboard_alone_finds_and_opens_cases(visit, file):
    page = visit(file)
    wait_for(page, 120)
    page.press("j", "j", "j", "k")
    assert page.texts(".case[open] > summary > code") == ["q60"]
    page.press("/", "DELETE_acc", Keys.ENTER)
    assert wait_for(page, 1) == ["q119"]
    assert page.texts(".body pre mark") == ["refund", "delete_account"] and "Both sides' answer" in page.text(".body")
    page.wait(lambda: page.run("return document.activeElement.matches('.case > summary')"))
    page.press(Keys.ENTER)
    assert not page.all(".case[open]")


@pytest.mark.browser
@pytest.mark.parametrize("width", [360, 1200])
def test_hostile_text_stays_text_and_its_source_is_a_click_away(visit, file, width):
    page = visit(file, width=width)
    wait_for(page, 120)
    search(page, "onerror", 1)
    assert page.text(".body .rendered").split() == f"Hi {HOSTILE}".split()
    page.click(".body .source summary")
    assert page.text(".body .source .plain") == f"# Hi\n\n{HOSTILE}" and not page.text(".body .rendered")
    assert not page.all("img, .body a") and not page.scrolls_sideways
    assert (page.errors, page.requests) == ([], [])


@pytest.mark.browser
def test_each_block_has_its_own_direction(visit, file):
    page = visit(file)
    wait_for(page, 120)
    search(page, "مرحبا", 1)
    script = "return [...document.querySelectorAll('.body .rendered > *')].map(e => getComputedStyle(e).direction)"
    assert page.run(script) == ["rtl", "ltr", "rtl", "ltr"]


def test_a_large_suite_gets_a_shorter_page_unasked(workspace):
    workspace.scored([1] * 2000, [0] * 2000)
    workspace.run("check")
    page = unpacked((workspace.path / ".gatekeeper/reports/gatekeeper.html").read_text(encoding="utf-8"))
    assert 100 < int(re.search(r"the first ([\d,]+) of 2,000 cases", page)[1].replace(",", "")) < 1000
