import sys

import pytest

from gatekeeper.errors import CannotCheck


@pytest.fixture
def function(workspace, contract):
    def write(source, **settings):
        workspace.write("checks.py", source)
        return contract("python", function="checks:check", interpreter=sys.executable, **settings)

    return write


def test_only_true_passes(function, reasons):
    rule = function("import os, sys\ndef check(output):\n    return eval(output)", timeout=0.5)
    expected = {
        "True": None,
        "False": "checks:check returned False",
        "'no source'": "checks:check says: no source",
        "None": "checks:check returned None, and should return True, False or a reason",
        "1": "checks:check returned 1, and should return True, False or a reason",
        "''": "checks:check returned '', and should return True, False or a reason",
        "1 / 0": "checks:check raised ZeroDivisionError: division by zero",
        "sys.exit(0)": "checks:check raised SystemExit: 0",
        "input()": "checks:check raised EOFError: EOF when reading a line",
        "os._exit(0)": "checks:check ended its process with status 0",
        "sum(range(10**12))": "checks:check took more than 0.5 s",
        "os.write(1, b'{\"reason\": null}\\n') < 0": "checks:check returned False",
        "2 > 1": None,
    }
    assert reasons(rule, *expected) == list(expected.values())


def test_a_function_gets_what_it_names(function, reasons):
    rule = function("async def check(input, reference, output, mine=1):\n    return f'{input} {reference} {output}'")
    assert reasons(rule, "ö") == ["checks:check says: Why? because ö"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def check(answer): return True", "asks for `answer`"),
        ("def check(): return True", "asks for nothing"),
        ("def other(output): return True", "has no attribute 'check'"),
        ("def check(", "SyntaxError"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("import os; os._exit(0)", "while it was imported"),
        ("import os\ndef check(output): os._exit(0)", "gave no result for 6 answers"),
    ],
)
def test_a_function_that_cannot_work_stops_the_check(function, reasons, source, words):
    with pytest.raises(CannotCheck, match=words):
        reasons(function(source), *"abcdefgh")


def test_what_it_prints_reaches_neither_report_nor_log(workspace):
    workspace.write("checks.py", "import sys\nprint('LOUD')\ndef check(output): print('LOUD', file=sys.stderr)")
    workspace.write("candidate.jsonl", [{"case_id": "a", "output": "x"}])
    workspace.gate(
        candidate="candidate.jsonl", contracts=[{"name": "own", "type": "python", "function": "checks:check"}]
    )
    outcome = workspace.check()
    assert outcome.verdict == "block" and "LOUD" not in outcome.out + outcome.err
    assert not list(workspace.path.rglob("__pycache__"))


def test_its_files_are_the_local_modules_that_it_imports(workspace, function):
    sources = {
        "helpers.py": "def late():\n    import checks, app.rules.money",
        "src/app/__init__.py": "",
        "src/app/rules/__init__.py": "from . import dates",
        "src/app/rules/dates.py": "from ..shared import *",
        "src/app/rules/money.py": "",
        "src/app/shared.py": "",
    }
    for name, source in (sources | {"unused.py": "", "src/app/unused.py": ""}).items():
        workspace.write(name, source)
    assert function("import json\nfrom helpers import late").files(workspace.path) == ["checks.py", *sources]
