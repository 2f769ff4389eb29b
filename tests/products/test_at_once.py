"""Both sides at once, and many cases in one worker."""

from collections import Counter

import pytest
from support.products import logged, outputs, product_gate, run

FUNCTION = {"python": "app:answer", "retries": 0}


def test_the_sides_answer_at_once(workspace):
    # Each call waits for the other side to have begun.
    script = "touch $1.log; until [ -e $2.log ]; do sleep 0.02; done; tr a-z A-Z"
    workspace.write("app.sh", script)
    sides = [{"command": f"sh app.sh {names}", "timeout": 20, "retries": 0} for names in ("new old", "old new")]
    product_gate(workspace, sides[0], n=3, baseline=sides[1])
    criterion = workspace.check().criterion
    assert (criterion["baseline"], criterion["candidate"], criterion["missing"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("settings", "gate"),
    [
        ({"concurrency": 8}, {}),
        ({}, {"contracts": [{"name": "quick", "type": "latency", "max_seconds": 60}]}),
        ({}, {"contracts": [{"name": "quick", "type": "python", "function": "checks:quick"}]}),
    ],
    ids=["concurrency", "timed", "timed by a function"],
)
def test_when_the_sides_take_turns(workspace, settings, gate):
    workspace.write("checks.py", "def quick(latency_s): return latency_s < 60")
    old, new = ({"command": f"echo {name} >> calls.log; tr a-z A-Z"} for name in ("old", "new"))
    product_gate(workspace, new, baseline=old | settings, **gate)
    workspace.check()
    assert logged(workspace) == ["old"] * 6 + ["new"] * 6


def test_an_error_names_its_side(workspace):
    product_gate(workspace, {"python": "absent:answer"}, baseline={"command": "tr a-z A-Z"})
    assert "The candidate could not be run" in workspace.check().error


COMPANY = """import asyncio, os, time
inside = 0
async def answer(text):
    global inside
    inside += 1
    company = inside
    await asyncio.sleep(WAIT)
    time.sleep(BLOCK)
    inside -= 1
    return str(company)
"""


@pytest.mark.parametrize(("wait", "block", "shares"), [(0.5, 0, True), (0.01, 0.1, False)], ids=["waits", "blocks"])
def test_a_worker_is_shared_only_by_a_function_that_leaves_its_loop_free(workspace, wait, block, shares):
    workspace.write("app.py", COMPANY.replace("WAIT", str(wait)).replace("BLOCK", str(block)))
    product_gate(workspace, FUNCTION, n=30)
    assert (set(outputs(workspace)) != {"1"}) == shares


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("os._exit(3)", "Python exited with status 3"),
        ("time.sleep(100)", "no answer within 3 s (`timeout`)"),
    ],
)
def test_a_fault_in_a_shared_worker_fails_only_its_own_case(workspace, fault, error):
    source = f"""import asyncio, contextlib, os, time
inside = 0
async def answer(text):
    global inside
    inside += 1
    if inside > 1:
        with contextlib.suppress(FileExistsError), open("guilty.log", "x") as file: file.write(text)
    if os.path.exists("guilty.log") and open("guilty.log").read() == text:
        {fault}
    await asyncio.sleep(0.9)
    inside -= 1
    return "fine"
"""
    workspace.write("app.py", source)
    product_gate(workspace, FUNCTION | {"timeout": 3}, n=30)
    record, rows = run(workspace)
    assert Counter(row.get("error") for row in rows) == {None: 29, error: 1}
    assert [row["case_id"] for row in rows if "error" in row] == [
        logged(workspace, "guilty.log")[0].replace("word", "c")
    ]
    assert "with several cases in it" in record["notes"][0]


LOCKS = "import fcntl, signal, time\nlock = open('lock.log', 'w')\nfcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)\n"


def test_a_worker_that_timed_out_is_gone_before_the_next_starts(workspace):
    hangs = "def answer(text): time.sleep(100 * (text == 'word1')); return 'fine'"
    workspace.write("app.py", f"{LOCKS}signal.signal(signal.SIGTERM, signal.SIG_IGN)\n{hangs}")
    product_gate(workspace, FUNCTION | {"concurrency": 1, "timeout": 1, "retries": 1}, n=2)
    assert outputs(workspace) == ["fine", "no answer within 1 s (`timeout`)"]


def test_a_product_with_room_for_one_process_answers_every_case(workspace):
    workspace.write("app.py", LOCKS + "def answer(text): time.sleep(0.1); return 'fine'")
    product_gate(workspace, FUNCTION, n=12)
    assert outputs(workspace) == ["fine"] * 12


def test_a_function_that_turns_slow_after_instant_calls_gets_more_workers(workspace):
    source = """import glob, os, time
calls = 0
def answer(text):
    global calls
    calls += 1
    if calls > 10 or glob.glob("*.log"):
        open(f"{os.getpid()}.log", "w").close()
        while len(glob.glob("*.log")) < 3:
            time.sleep(0.01)
    return "fine"
"""
    workspace.write("app.py", source)
    product_gate(workspace, FUNCTION | {"timeout": 30}, n=100)
    assert outputs(workspace) == ["fine"] * 100
