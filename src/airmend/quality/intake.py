"""Reading with `step` or `city_mean`, such that a faulty reading cannot hide in an average."""

from functools import cached_property
from typing import Any

import pandas as pd

from airmend import io
from airmend.core.errors import InputError, counted
from airmend.core.messages import note
from airmend.core.options import DAY, parse_duration
from airmend.core.steps import infer_step
from airmend.quality.overrides import Overrides, require_checks
from airmend.quality.screening import Screening, examine

_AVERAGING = ("step", "step_capture", "city_mean")


class Intake:
    """A source, read with `read`'s options, and checked first if those ask for averages.

    Attributes:
        screening: The verdicts on the readings behind the averages; None if they were not checked.
        checks: The `check` and `overrides` options that are still to be applied to `table`.
    """

    def __init__(
        self, source: io.Source, check: bool, overrides: Overrides | None, **reading: Any
    ) -> None:
        require_checks(check, overrides)
        self._averaging = {name: reading.pop(name) for name in _AVERAGING if name in reading}
        step = self._averaging.get("step")
        self._step = None if step is None else parse_duration("step", step)
        if self._step is not None and self._step > DAY:
            raise InputError(
                f"A step of {step} is longer than a day. For longer means, use `airmend convert "
                "--step` or `airmend summarize --by`."
            )
        self._readings = io.read(source, **reading)
        self.screening: Screening | None = None
        self.checks: dict[str, Any] = {"check": check, "overrides": overrides}
        if check and self._averages():
            self._readings, _ = io.regular_table(self._readings)
            self.screening = examine(self._readings, overrides)
            self.checks = {"check": False, "overrides": None}

    def _averages(self) -> bool:
        coarser = self._step is not None and self._step > infer_step(self._readings)
        return coarser or bool(self._averaging.get("city_mean"))

    @cached_property
    def unchecked(self) -> pd.DataFrame:
        """What `read` gives. Forecasts take this, as their checks must not look ahead."""
        return io.read(self._readings, **self._averaging) if self._averaging else self._readings

    @cached_property
    def table(self) -> pd.DataFrame:
        """The same, but with rejected readings and faulty weather left out of any averages."""
        if self.screening is None:
            return self.unchecked
        grid = self.screening.grid
        unusable = self.screening.unusable[grid.locate(self._readings)]
        if unusable.any():
            note(f"Left {counted(unusable.sum(), 'faulty reading')} out of the averages.")
        kept = {
            name: self._readings[name].mask(cells)
            for name, cells in zip(grid.variables, unusable.T, strict=True)
        }
        return io.read(self._readings.assign(**kept), **self._averaging)
