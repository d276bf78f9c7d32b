"""Run the benchmarks, or print their tables. See docs/benchmarks.md."""

import argparse
import sys
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cases import CASES, GROUPS
from benchmarks.inputs import INPUTS, Inputs
from benchmarks.page import markdown, with_results
from benchmarks.profiles import PROFILES
from benchmarks.running import ROOT, load_results, run_cases

PAGE = ROOT / "docs" / "benchmarks.md"


def main(arguments: list[str] | None = None) -> int:
    """Returns the exit status."""
    options = _parser().parse_args(arguments)
    path = options.out / f"{options.profile}.jsonl"
    results = load_results(path)
    if options.action == "run":
        chosen = [
            (case, name)
            for case in CASES.values()
            if case.group in options.group and any(fnmatchcase(case.name, n) for n in options.name)
            for name in case.inputs_in(options.profile)
            if name in options.input
        ]
        if not chosen:
            sys.exit("No case of this profile matches. --profile full has every input.")
        left = [(c, n) for c, n in chosen if options.again or (c.group, c.name, n) not in results]
        print(f"Running {len(left)} of {len(chosen)} cases. The results go to {path}.")
        options.out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory() as folder:
            inputs = Inputs(Path(folder), PROFILES[options.profile].days, options.data.resolve())
            return min(run_cases(left, options.profile, inputs, path), 1)
    if not results:
        sys.exit(f"{path} has no results. Make some with: python -m benchmarks run")
    if options.action == "page":
        PAGE.write_text(with_results(PAGE.read_text(encoding="utf-8"), results), encoding="utf-8")
    else:
        print(markdown(results))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("action", choices=["run", "tables", "page"], help="`page` puts the tables in the manual")
    add("--profile", choices=PROFILES, default="default")
    add("--group", nargs="+", choices=GROUPS, default=GROUPS)
    add("--input", nargs="+", choices=INPUTS, default=INPUTS)
    add("--name", nargs="+", default=["*"], help="cases, such as run or 'Forecaster *'")
    add("--again", action="store_true", help="also run the cases that have a result")
    add("--data", type=Path, default=ROOT.parent / "shared" / "data", help="holds PRSA_Data_*")
    add("--out", type=Path, default=ROOT / "out" / "benchmarks", help="for the results")
    return parser


if __name__ == "__main__":
    sys.exit(main())
