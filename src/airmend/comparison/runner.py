"""Running every candidate on every trial, in parallel, with checkpoints and isolated failures."""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from airmend.comparison.candidates import Candidate
from airmend.comparison.runs import OUTCOME, Checkpoints, Evaluate, Run, Trial
from airmend.core.errors import InputError, counted
from airmend.core.messages import collected_notes, note, progress, warn
from airmend.parallel.tasks import run_tasks

Key = tuple[str, int]  # A candidate's label, and a trial's number.
_Task = tuple[int, Trial, list[Candidate]]

_FEWEST_CELLS = 1_000_000  # Over all tasks. With fewer, processes cost more than they save.
_CELLS_AT_ONCE = 20_000_000  # Each process has its own copy of the data, and its own models.


def run_trials(
    candidates: Sequence[Candidate],
    trials: Sequence[Trial],
    evaluate: Evaluate,
    checkpoints: Checkpoints,
    cells: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `predictions` and `runs` tables of a comparison, on data of so many `cells`."""
    pairs = list(product(range(len(trials)), candidates))
    paths = {(each.label, number): checkpoints.path(each, trials[number]) for number, each in pairs}
    runs = {key: run for key, path in paths.items() if path and (run := checkpoints.load(path))}
    if runs:
        note(f"Resumed {len(runs):,} of {counted(len(pairs), 'run')} from {checkpoints.folder}.")
    waiting = [(number, each) for number, each in pairs if (each.label, number) not in runs]
    for key, run in _evaluate_all(waiting, trials, evaluate, cells):
        if (path := paths[key]) and run.error is None:
            checkpoints.save(path, run)
        runs[key] = run
    runs = {key: runs[key] for key in paths}
    return _predictions([each.label for each in candidates], trials, runs), _runs(trials, runs)


def _evaluate_all(
    pairs: Sequence[tuple[int, Candidate]], trials: Sequence[Trial], evaluate: Evaluate, cells: int
) -> Iterator[tuple[Key, Run]]:
    """Run in parallel the candidates that can go to a worker, and then the others in turn."""
    tasks: dict[Key, _Task] = {}
    for number, candidate in pairs:
        if candidate.runs_on_workers:
            # Forecasters that follow one filler are one task, which fits it once.
            filler = candidate.fill_with
            key = f" after {filler}" if filler else candidate.label, number
            tasks.setdefault(key, (number, trials[number], []))[2].append(candidate)
    worthwhile = cells * len(tasks) > _FEWEST_CELLS
    most_jobs = max(_CELLS_AT_ONCE // cells, 1) if worthwhile else 1
    work = partial(_evaluate_task, evaluate)
    for runs in run_tasks(work, tasks.values(), "processes", "Comparing", most_jobs):
        yield from runs
    staying = [(number, each) for number, each in pairs if not each.runs_on_workers]
    for number, candidate in progress(staying, "Comparing"):
        yield from _evaluate_task(evaluate, (number, trials[number], [candidate]))


def _evaluate_task(evaluate: Evaluate, task: _Task) -> list[tuple[Key, Run]]:
    number, trial, candidates = task
    return [((each.label, number), _evaluate_or_fail(evaluate, each, trial)) for each in candidates]


def _evaluate_or_fail(evaluate: Evaluate, candidate: Candidate, trial: Trial) -> Run:
    """Run a candidate on a trial. Any exception becomes a failed run, so the others go on."""
    try:
        with collected_notes() as said:
            return evaluate(candidate, trial)._replace(notes=" ".join(said))
    except Exception as error:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        cause = " ".join(f"{kind}{error if kind else error.args[0]}".split())
        if kind and not candidate.named:
            cause += _users_line(error)
        warn(f"{candidate.label} failed ({trial.scenario}, seed {trial.seed}): {cause}")
        return Run(np.full((len(trial.cells), len(OUTCOME)), np.nan), error=cause)


def _users_line(error: Exception) -> str:
    """The line of a user's own method at which an error arose."""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if not frame.f_globals.get("__name__", "").startswith("airmend."):
            return f" (in {frame.f_code.co_name}, line {line})"
    return ""


def _predictions(
    labels: Sequence[str], trials: Sequence[Trial], runs: Mapping[Key, Run]
) -> pd.DataFrame:
    parts = [trial.cells.assign(scenario=trial.scenario, seed=trial.seed) for trial in trials]
    cells = pd.concat(parts, keys=range(len(trials)), names=["trial", None])
    cells = cells.reset_index(level="trial").reset_index(drop=True).reset_index(names="cell")
    orders = {"gap": "gap_steps", "case": "time", "scenario": "cell", "scope": "cell"}
    for name in cells.columns.intersection(list(orders)):
        order = cells.groupby(name)[orders[name]].min().sort_values(kind="stable").index
        cells[name] = pd.Categorical(cells[name], order)
    first = ["trial", "scenario", "seed", "cell", "variable", "time", "station"]
    last = ["observed", "persistence"]
    # This table is most of a comparison's memory, so each column is made once and never copied.
    method, cell = np.divmod(np.arange(len(labels) * len(cells)), len(cells))
    columns = {"method": pd.Categorical.from_codes(method, labels)}
    for name in *first, *cells.columns.drop([*first, *last]), *last:
        columns[name] = cells.pop(name).array.take(cell)
    outcomes = [runs[key].outcome for key in product(labels, range(len(trials)))]
    for at, name in enumerate(OUTCOME):
        columns[name] = np.concatenate([outcome[:, at] for outcome in outcomes])
    return pd.DataFrame(columns, copy=False)


def _runs(trials: Sequence[Trial], runs: Mapping[Key, Run]) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for (label, number), run in runs.items():
        trial, about = trials[number], run._asdict()
        empty = int(np.isnan(about.pop("outcome")[:, 0]).sum())
        keys = {"method": label, "trial": number, "scenario": trial.scenario, "seed": trial.seed}
        rows.append(keys | {"cells": len(trial.cells), "empty": empty} | about)
    return pd.DataFrame(rows)
