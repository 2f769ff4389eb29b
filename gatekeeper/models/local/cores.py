"""How many threads to give llama.cpp. One too many is ruinous, because its threads spin while they wait."""

import os
from contextlib import suppress
from pathlib import Path


def usable_cores(system: Path = Path("/sys")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # A container sees all the host's cores, and only its control group knows the quota.
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = (int(word) for file in files for word in (system / "fs/cgroup" / file).read_text().split())
            if quota > 0:
                cores = min(cores, max(1, quota // period))
    return cores
