"""A trial (one mask or split), one method's run on it, and checkpoints of finished runs."""

from __future__ import annotations

import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd

from airmend.comparison.candidates import Candidate
from airmend.core.arrays import Floats, Ints
from airmend.core.files import PathLike, staged_file
from airmend.core.flags import HI, LO, quantile_column
from airmend.core.grid import Grid
from airmend.scoring.metrics import CRPS_QUANTILES, crps

OUTCOME = ["predicted", "lo", "hi", "crps"]


@dataclass(frozen=True, eq=False)
class Trial:
    """One mask or split, numbered in the results' `trial` column. A method is fitted once for it.

    Attributes:
        hidden: The readings that no method is shown, as flat positions in the data's grid.
        cells: What is to be predicted, a row for each cell, with its `observed` value.
    """

    scenario: str
    seed: int
    hidden: Ints
    cells: pd.DataFrame

    def shown(self, grid: Grid) -> Grid:
        """The data without the hidden readings."""
        lost = np.zeros(grid.values.shape, bool)
        lost.flat[self.hidden] = True
        return grid.hide(lost)


class Run(NamedTuple):
    """One method's result on one trial. `outcome` has a row per cell, and `OUTCOME`'s columns."""

    outcome: Floats
    fit_seconds: float = np.nan
    predict_seconds: float = np.nan
    error: str | None = None
    notes: str = ""
    resumed: bool = False


Evaluate = Callable[[Candidate, Trial], Run]


def outcome_of(answer: pd.DataFrame, cells: pd.DataFrame) -> Floats:
    """`Run.outcome` for these cells, from a filler's or forecaster's table; NaN if it lacks one."""
    keys = pd.MultiIndex.from_frame(answer[["time", "station"]])
    rows = keys.get_indexer(pd.MultiIndex.from_frame(cells[["time", "station"]]))
    outcome = np.full((len(cells), len(OUTCOME)), np.nan)
    for name in cells["variable"].unique():
        own = (cells["variable"] == name).to_numpy() & (rows >= 0)
        columns = [name, name + LO, name + HI, *(quantile_column(name, p) for p in CRPS_QUANTILES)]
        values = answer.reindex(columns=columns).to_numpy(float)[rows[own]]
        values[np.isinf(values)] = np.nan
        score = crps(cells["observed"].to_numpy()[own], values[:, 3:])
        outcome[own] = np.column_stack([values[:, :3], score])
    return outcome


class Checkpoints:
    """A folder of finished runs, each named by a digest of all that went into it.

    A user's own object is never kept, since nothing can tell whether its code has changed. A saved
    model that training starts from counts by its content.
    """

    def __init__(self, folder: PathLike | None, context: object) -> None:
        self.folder = None if folder is None else Path(folder)
        self.context = None if folder is None else joblib.hash(context, "sha1")

    def path(self, candidate: Candidate, trial: Trial) -> Path | None:
        """The file for a candidate's run on a trial; None if such a run is never kept."""
        if self.folder is None or not candidate.named:
            return None
        cells = pd.util.hash_pandas_object(trial.cells, index=False).to_numpy()
        parts: tuple = self.context, replace(candidate, label=""), trial.seed, trial.hidden, cells
        parts += tuple(Path(path).read_bytes() for path in candidate.warm_starts)
        return self.folder / f"{joblib.hash(parts, 'sha1')}.npz"

    @staticmethod
    def load(path: Path) -> Run | None:
        """The run that is kept at a path; None if it is absent or damaged."""
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as kept:
                run = Run(kept["outcome"], *json.loads(kept["about"].item()))
            return run._replace(resumed=True)
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
            return None

    @staticmethod
    def save(path: Path, run: Run) -> None:
        """Keep a run, whole or not at all."""
        with staged_file(path) as scratch:
            np.savez(scratch, outcome=run.outcome, about=json.dumps(run[1:-1]))
