import subprocess
import sys

SCRIPT = """
import asyncio, signal, threading
from gatekeeper.event_loop import run_async

async def work():
    await asyncio.sleep(0.2)
    signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
    await asyncio.sleep(20)
    print("It went on.")

try:
    run_async(work())
except KeyboardInterrupt:
    print("It stopped.")
"""


def test_a_signal_that_the_system_hands_to_another_thread_stops_the_work():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.stdout == "It stopped.\n", done.stderr
