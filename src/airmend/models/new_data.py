"""New data for a fitted model, on the clock and at the step that it knows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from airmend import io
from airmend.core.arrays import Floats
from airmend.core.errors import InputError, listed
from airmend.core.messages import warn
from airmend.core.options import DAY, format_duration
from airmend.core.steps import Steps
from airmend.core.variables import UTC_OFFSET
from airmend.quality import Prepared

_FEW_TIMES = 4


class KeepsZone:
    """An estimator that reads new data in the time zone of its training data.

    Attributes:
        timezone_: The zone that those were read with, if one was given.
    """

    timezone_: str | None = None

    def reading_like_fit(self, reading: Mapping[str, Any], data: object = None) -> dict[str, Any]:
        """Options of `read` for new `data`, with the training's time zone unless they give one.

        An offset would not do, since stamps may follow daylight saving. Data that were read in a
        zone, or prepared, are on their clock already.
        """
        placed = isinstance(data, Prepared) or (
            isinstance(data, pd.DataFrame) and "timezone" in data.attrs
        )
        if placed or self.timezone_ is None or reading.get("timezone") is not None:
            return {**reading}
        return {**reading, "timezone": self.timezone_}

    def _keep_zone(self, data: Prepared) -> None:
        self.timezone_ = data.table.attrs.get("timezone")


def for_fitted_model(
    data: Prepared,
    step: pd.Timedelta,
    utc_offsets: Floats,
    targets: Sequence[str],
    columns: Sequence[str],
) -> Prepared:
    """The data on the clock of a model that was fitted on these `columns`.

    Very few rows do not show their step, and are taken to be at the model's `step`. Rows that are
    whole days apart never are, since a day's mean must not pass for the reading at midnight.
    """
    table, rows = on_clock(data.table, utc_offsets, "The data"), data.steps.rows
    if absent := [name for name in columns if name not in table]:
        if set(targets) <= set(absent):
            raise InputError(
                f"The data lack what the model estimates: {listed(targets)}. "
                "Check the file, or name its columns with --column."
            )
        warn(f"The model was fitted with columns that these data lack: {listed(absent)}.")
    if rows[0] > step and table["time"].nunique() <= (_FEW_TIMES if rows[0] < DAY else 1):
        rows = np.broadcast_to(step.to_numpy(), len(table))
    if table is data.table and rows is data.steps.rows:
        return data
    return replace(data, table=table, steps=Steps(table, rows))


def require_step(data: Prepared, step: pd.Timedelta, targets: Sequence[str]) -> None:
    """Refuse data whose targets are not at the `step` that a model was fitted at."""
    if (own := data.step_for(targets)) != step:
        raise InputError(
            f"The model was fitted at a step of {format_duration(step)}, and these data have "
            f"{format_duration(own)}. Use --step, or fit a new model."
        )


def on_clock(table: pd.DataFrame, utc_offsets: Floats, what: str) -> pd.DataFrame:
    """Move a table to the clock that stations with these offsets share.

    A network that spans several clocks keeps local time at each station, so a table in UTC cannot
    be joined to it as a whole.
    """
    clocks = np.unique(utc_offsets[np.isfinite(utc_offsets)])
    if len(clocks) <= 1:
        return io.align_clock(table, float(clocks[0]) if len(clocks) else None)
    if UTC_OFFSET in table and not table[UTC_OFFSET].dropna().isin(clocks).all():
        raise InputError(
            f"{what} are on a clock that none of the stations keeps. Put all files on one clock "
            "with --timezone."
        )
    return table
