"""Running one process, and watching it with all the processes that it starts."""

import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_INTERVAL = 0.02  # Seconds between looks at the memory.
_LOOKS_A_SEARCH = 5  # Finding new processes costs more than looking at the known ones.


class Usage(NamedTuple):
    """What a process tree took. `megabytes` is the highest sum of its resident memory."""

    status: int
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: list[str], log: Path, folder: Path | None = None) -> Usage:
    """Run a command in a folder, with its output sent to a file."""
    cpu: dict[int, float] = {}
    peak, looks, start = 0, 0, time.perf_counter()
    with log.open("wb") as output:
        root = psutil.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
    tree = [root]
    try:
        while root.poll() is None:
            if not looks % _LOOKS_A_SEARCH:
                tree = family(root)
            held = 0
            for process in tree:
                with suppress(psutil.Error):
                    cpu[process.pid] = sum(process.cpu_times()[:2])
                    held += process.memory_info().rss
            peak, looks = max(peak, held), looks + 1
            time.sleep(_INTERVAL)
    except BaseException:
        for process in tree:
            with suppress(psutil.Error):
                process.kill()
        raise
    return Usage(root.returncode, time.perf_counter() - start, sum(cpu.values()), peak / 1e6)


def family(root: psutil.Process) -> list[psutil.Process]:
    """A process and its living descendants."""
    with suppress(psutil.Error):
        return [root, *root.children(recursive=True)]
    return []


def cpu_so_far() -> float:
    """The CPU seconds of this process and its descendants, living or ended."""
    total = 0.0
    for process in family(psutil.Process()):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total
