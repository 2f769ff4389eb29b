import os
import pty
import re
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.hostile import hostile
from support.records import every_block

from gatekeeper.cli import output
from gatekeeper.reports import document as doc
from gatekeeper.reports import text

SHOW = """
import sys
from gatekeeper.cli.output import show
from gatekeeper.domain.record import Record
from gatekeeper.reports.check import check_document
record = Record(verdict="pass", notes=["::error::今天 ##[error]"])
show(sys.argv[1], record, lambda: check_document(record))
sys.exit(3 if "rich" in sys.modules else 0)
"""


def columns(line):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in line)


def show(form, stdout=subprocess.PIPE, **env):
    return subprocess.run([sys.executable, "-c", SHOW, form], stdout=stdout, env={"TERM": "xterm"} | env)


@given(hostile, st.sampled_from([60, 80, 100]), st.sampled_from([1, 9]))
def test_any_text_fits_the_width_and_controls_nothing(piece, width, times):
    lines = text.render(every_block(piece * times), width).split("\n")
    assert max(map(columns, lines)) <= width
    assert not [c for line in lines for c in line if unicodedata.category(c) == "Cc" or c in "\u202e\u2028"]


def test_a_table_too_wide_for_the_page_continues_below():
    table = doc.Table(["run", *(f"column{i}" for i in range(20))], [["a", *(f"{i}.0%" for i in range(20))]])
    page = text.render(doc.Document("T", [table]), 80)
    assert re.findall(r"(\d+)\.0%", page) == [str(i) for i in range(20)]
    assert max(map(len, page.splitlines())) <= 80


def test_a_command_is_not_broken_across_lines():
    paragraph = doc.Paragraph(("word " * 14, doc.Literally("gatekeeper label --review")))
    assert "\n`gatekeeper label --review`\n" in text.render(doc.Document("T", [paragraph]), 80)


def test_an_interval_is_drawn_against_the_margin_and_zero():
    chart = doc.Intervals([doc.Interval("a", -0.15, -0.2, -0.05, 0.1), doc.Interval("b", 0.02, -0.03, 0.05, 0.1)])
    worse, same = (line.split()[-1] for line in text.render(doc.Document("T", [chart])).splitlines()[-2:])
    assert re.fullmatch("─+●─+╫─+·+│·+", worse) and re.fullmatch("░+║·+─+┼─+●─+", same)


def test_a_pipe_gets_plain_utf8_in_any_locale_without_loading_rich():
    done = show("text", PYTHONIOENCODING="ascii", LC_ALL="C")
    assert done.returncode == 0 and done.stdout.decode().startswith("✓ Pass\n") and b"\x1b" not in done.stdout


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_on_a_terminal(env, coloured):
    reader, terminal = pty.openpty()
    show("text", terminal, **env)
    printed = os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)
    assert b"Pass" in printed and (b"\x1b[" in printed) == coloured


def test_workflow_commands_are_stopped_around_text_in_actions():
    lines = show("text", GITHUB_ACTIONS="true").stdout.decode().splitlines()
    token = lines[0].removeprefix("::stop-commands::")
    assert len(token) == 32 and lines[-1] == f"::{token}::"


@pytest.mark.parametrize("form", ["json", "markdown", "html", "junit"])
def test_other_formats_hold_no_workflow_command(form):
    printed = show(form).stdout.decode()
    assert "今天" in printed and "##[" not in printed and not re.search(r"^\s*::", printed, re.MULTILINE)


def test_a_report_in_a_file_is_plain(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    file = tmp_path / "new" / "report.txt"
    output.show("text", None, lambda: doc.Document("Title"), file)
    assert file.read_text() == "Title\n" and capsys.readouterr() == ("", f"Wrote {file}\n")


@pytest.mark.parametrize(("estimate", "drawn"), [(-0.1001, "●╫"), (-0.0999, "╫●")])
def test_an_estimate_at_the_margin_does_not_hide_it(estimate, drawn):
    assert drawn in text.render(doc.Document("T", [doc.Intervals([doc.Interval("a", estimate, -0.2, 0, 0.1)])]))
