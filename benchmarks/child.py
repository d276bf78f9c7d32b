"""The fresh process in which one call is timed: PROFILE GROUP NAME OUT FILES..."""

import json
import sys
from importlib import import_module
from pathlib import Path
from time import perf_counter

from benchmarks.calls import Setting
from benchmarks.cases import CASES
from benchmarks.measuring import cpu_so_far
from benchmarks.profiles import PROFILES

RESULT = "timed.json"
_SCORES = ("mae", "rmse", "each")


def main(profile: str, group: str, name: str, out: str, *files: str) -> None:
    case = CASES[group, name]
    assert not isinstance(case.job, str), "A command is run as it is."
    if case.needs:
        import_module(case.needs)
    call = case.job(Setting([Path(file) for file in files], Path(out), PROFILES[profile]))
    cpu, start = cpu_so_far(), perf_counter()
    returned = call()
    found = {"seconds": perf_counter() - start, "cpu_seconds": cpu_so_far() - cpu}
    if group.endswith("peer"):
        found |= {key: returned[key] for key in _SCORES if key in returned}
    Path(out, RESULT).write_text(json.dumps(found), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
