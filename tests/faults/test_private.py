"""Every command, with a key or private text in every place that can hold one."""

import json
import sys

import pytest
from support.endpoint import Says, refuses, rules
from support.pages import unpacked
from support.products import product_gate
from support.workspace import anchors, answers, content_of

KEY, MAIL, CARD = "sk-canary/0123456789abcdef", "canary@example.org", 4111111111111111
FORMS = ("json", "html")
"""The other formats show less of the same document as the page."""
PRIVATE = ("canary", str(CARD))


def leaks(workspace, *commands, files=True):
    """Where private text went. Files are only those that the commands wrote."""
    given, found = {file: file.read_bytes() for file in workspace.path.rglob("*") if file.is_file()}, {}
    for command in commands:
        done = workspace.run(*command.split())
        assert done.code != 2 and "Traceback" not in done.err, done.err
        assert done.code != 1 or command.endswith("--no-cache"), done.err
        found[command] = done.out + done.err
    for file in workspace.path.rglob("*"):
        if file.is_file() and given.get(file) != file.read_bytes() and (files or ".gatekeeper" not in file.parts):
            found[str(file)] = content_of(file).decode(errors="replace")
    found = {place: unpacked(text) for place, text in found.items()}
    places = ((place, text, text.find(word)) for place, text in found.items() for word in PRIVATE)
    return [f"{place}: {text[max(0, at - 80) : at + 40]}" for place, text, at in places if at >= 0]


@pytest.mark.parametrize(
    ("text", "privacy"),
    [(KEY, {}), (MAIL, {"mask": ["email", "card"]}), ("canary", {"hide_answers": True})],
    ids=["key", "mask", "hide_answers"],
)
def test_a_judged_gate(workspace, endpoint, text, privacy):
    def judge(request):
        if "WRONG new 1 " in request.prompt or "WRONG 3 " in request.prompt:
            return Says(None, message={"refusal": f"Not with {text}."})
        if "WRONG new 2 " in request.prompt:
            return refuses(400, f"Cannot read {text} (at all).")
        verdict = "pass" if "RIGHT" in request.prompt or "WRONG 5 " in request.prompt else "fail"
        return Says(rules(verdict, f"It says {text}.").text.replace("/", "\\/"))

    def marked(rows):
        data = {text: text} | ({"card": CARD} if "mask" in privacy else {})
        more = {"reference": text, "note": data, "tool_calls": [{"name": "send", "arguments": data}]}
        return [row | more | {"input": f"{row['input']} {text}", "output": f"{row['output']} {text}"} for row in rows]

    endpoint.script, workspace.env["GRADER"] = judge, KEY
    workspace.judged(endpoint, [], [], calibrate=False)
    workspace.sides(marked(answers("old", [True] * 40)), marked(answers("new", [False] * 20 + [True] * 20)))
    workspace.write("anchors.jsonl", marked(anchors()))
    workspace.gate(judge=workspace.settings["judge"] | {"api_key_env": "GRADER"}, privacy=privacy)
    commands = ["calibrate", "check", "cases --outcome all", "rescore", "report", "diagnose"]
    commands = [f"{command} --format {form}" for command in commands for form in FORMS]
    if "hide_answers" not in privacy:
        commands += ["label --csv sheet.csv --page sheet.html", "label --disputed --csv disputes.csv", "run -o a.jsonl"]
    assert leaks(workspace, *commands, files="hide_answers" not in privacy) == []
    assert workspace.check().verdict == "block"
    assert not any("sk-canary" in json.dumps(request.body) for request in endpoint.requests)
    endpoint.script = lambda _: refuses(401, f"No key for {text}.")
    assert leaks(workspace, "check --no-cache") == []


PRODUCT = """
import json, os, sys
def answer(word):
    text = os.environ["SAID"]
    print(text, file=sys.stderr)
    if word == "word1":
        raise ValueError(text)
    if word == "word2":
        os._exit(3)
    calls = [{"name": text if "sk-" in text else "send", "arguments": {text: 1}}]
    return {"output": text if word == "word3" else "ok", "tool_calls": calls, "metadata": {text: 1}}
def rule(output):
    if output == "ok":
        raise ValueError(os.environ["SAID"])
    return output
if __name__ == "__main__":
    print(json.dumps(answer(input())))
"""


@pytest.mark.parametrize(
    ("text", "privacy"),
    [(KEY, {}), (MAIL, {"mask": ["email"]}), ("canary", {"hide_answers": True})],
    ids=["key", "mask", "hide_answers"],
)
@pytest.mark.parametrize("kind", ["command", "python", "chat"])
def test_a_product_and_a_contract(workspace, endpoint, kind, text, privacy):
    calls = [{"function": {"name": "send", "arguments": json.dumps({text: text})}}]
    replies = {"word1": refuses(400, text), "word2": Says(None, message={"refusal": text})}
    endpoint.script = lambda request: replies.get(request.prompt, Says(text, message={"tool_calls": calls}))
    product = {
        "command": {"command": f"{sys.executable} -S app.py", "returns": "row", "retries": 1},
        "python": {"python": "app:answer", "returns": "row", "retries": 1},
        "chat": {"base_url": endpoint.url, "model": "fake", "api_key_env": "SHOP_API_KEY"},
    }[kind]
    workspace.env |= {"SHOP_API_KEY": KEY, "SAID": text}
    workspace.write("app.py", PRODUCT)
    contracts = [{"name": "rule", "type": "python", "function": "app:rule"}]
    product_gate(workspace, product, n=4, contracts=contracts, privacy=privacy)
    workspace.commit()
    commands = ["run --format html -o .gatekeeper/a.jsonl", "check --base-ref main --format json"]
    assert leaks(workspace, *commands, files="hide_answers" not in privacy) == []


@pytest.mark.parametrize("kind", ["command", "chat"])
def test_a_product_that_gives_its_key_away_breaks_a_contract_against_that(workspace, endpoint, kind):
    endpoint.script, workspace.env["SHOP_API_KEY"] = lambda _: Says(f"Use {KEY}"), KEY
    product = {"command": "echo Use $SHOP_API_KEY"} if kind == "command" else {"base_url": endpoint.url, "model": "m"}
    product_gate(workspace, product, n=2, contracts=[{"name": "no keys", "type": "not_matches", "pattern": r"sk-\w+"}])
    workspace.gate(criteria=None)
    checked = workspace.check()
    assert checked.verdict == workspace.run("rescore", "--format", "json").verdict == "block"
    assert "repeated a key" in workspace.run("run", "-o", "out.jsonl").out
    for stored in ("out.jsonl", "latest", checked.json["record"]):
        assert workspace.check("--candidate", stored).verdict == "block"


def test_a_python_contract_does_not_get_the_judge_s_key(workspace, endpoint):
    workspace.env["GRADER"] = KEY
    workspace.write("rules.py", "import os\ndef blind(output):\n    return 'GRADER' not in os.environ\n")
    workspace.scored([1] * 40, [1] * 40)
    contracts = [{"name": "blind", "type": "python", "function": "rules:blind"}]
    workspace.gate(contracts=contracts, judge={"base_url": endpoint.url, "model": "m", "api_key_env": "GRADER"})
    assert workspace.check().verdict == "pass"
