"""Finished runs, kept so that a comparison can resume."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from airmend.comparison.entrants import Entrant
from airmend.comparison.trials import Run, Trial
from airmend.core.files import PathLike, staged_file


class Checkpoints:
    """A folder of finished runs, each named by a digest of all that went into it.

    A user's own object is never kept, since nothing can tell whether its code has changed.
    """

    def __init__(self, folder: PathLike | None, context: object) -> None:
        self.folder = None if folder is None else Path(folder)
        self.context = None if folder is None else joblib.hash(context, "sha1")

    def path(self, entrant: Entrant, trial: Trial) -> Path | None:
        """Where this run is kept, if it may be."""
        if self.folder is None or not entrant.named:
            return None
        cells = pd.util.hash_pandas_object(trial.cells, index=False).to_numpy()
        parts = self.context, replace(entrant, label=""), trial.seed, trial.hidden, cells
        return self.folder / f"{joblib.hash(parts, 'sha1')}.npz"

    @staticmethod
    def load(path: Path) -> Run | None:
        """The run that is kept at a path; None if it is absent or damaged."""
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as kept:
                return Run(kept["outcome"], *json.loads(kept["about"].item()))._replace(
                    resumed=True
                )
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
            return None

    @staticmethod
    def save(path: Path, run: Run) -> None:
        """Keep a run, whole or not at all."""
        with staged_file(path) as scratch:
            np.savez(scratch, outcome=run.outcome, about=json.dumps(run[1:-1]))
