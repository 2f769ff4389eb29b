"""Fuzzes one of the parsers against the invariants in targets.py.

uv run --with atheris --with ada-url python fuzz/run.py reply -max_total_time=60

The targets are reply, wire, json_text, values, links and markdown. Further arguments go to libFuzzer. A finding stops
the run, and prints the text that broke the invariant.
"""

import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
with atheris.instrument_imports(include=["gatekeeper"]):
    import targets

name, *options = sys.argv[1:] or [""]
if name not in targets.TARGETS:
    sys.exit(__doc__)
defaults = ["-max_len=160", "-len_control=0", "-timeout=20", f"-artifact_prefix={tempfile.gettempdir()}/"]
atheris.Setup([sys.argv[0], *defaults, *options], lambda data: targets.TARGETS[name](targets.Draw(data)))
atheris.Fuzz()
