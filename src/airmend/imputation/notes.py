"""Telling the user which series could not be treated as usual."""

import numpy as np

from airmend.core.arrays import Mask
from airmend.core.errors import counted
from airmend.core.messages import note, warn
from airmend.imputation.gaps import FEW_READINGS, thin_series
from airmend.imputation.record import Record
from airmend.models.columns import name_series


def note_thin_series(record: Record) -> None:
    """Name the series that are empty, constant or very short."""
    empty, thin = np.isnan(record.readings).all(axis=0), thin_series(record.readings)
    if empty.any():
        note(f"Left empty, for want of any reading: {_series(record, empty)}.")
    if thin.any():
        warn(
            f"Constant, or with under {FEW_READINGS} readings, so fills are rough: "
            f"{_series(record, thin)}."
        )


def note_left_empty(record: Record, known: Mask, wanted: Mask, done: Mask) -> None:
    """Say why cells stay empty. `known` marks the (station, target) series that were fitted."""
    missing = record.empty()
    strangers = ~known & missing.any(axis=0) & np.isfinite(record.readings).any(axis=0)
    if strangers.any():
        warn(f"Not filled, since the model has never seen them: {_series(record, strangers)}.")
    if skipped := int((missing & known & ~wanted).sum()):
        note(
            f"Left {counted(skipped, 'cell')} empty in long gaps, or before a series' first "
            "reading or after its last. --max-gap none fills them."
        )
    if (failed := (wanted & ~done).max(axis=0)).any():
        warn(f"The method gave no estimate for some cells of: {_series(record, failed)}.")


def _series(record: Record, which: Mask | np.bool_) -> str:
    return name_series(record.grid.stations, record.targets, np.asarray(which))
