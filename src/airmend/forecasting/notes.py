"""Telling the user which series could not be forecast as usual."""

from collections.abc import Sequence

import numpy as np

from airmend.core.arrays import Mask
from airmend.core.errors import listed
from airmend.core.grid import Grid
from airmend.core.messages import note, warn
from airmend.core.options import HOUR, format_duration
from airmend.forecasting.calibrated import SILENCE
from airmend.models.columns import name_series
from airmend.models.features import any_present

_FEW_READINGS = 10
_USUAL_DELAY = 6 * HOUR


def note_series(history: Grid, targets: Sequence[str], wanted: Mask, given: Mask, new: int) -> None:
    """Name the series that are empty, thin, silent or new, or that the method gave up on.

    The masks are shaped (station, target). The last `new` stations were not in the training data.
    """
    values = history.select(targets).values
    reported = history.times[any_present(values, axis=(1, 2))]
    if len(reported) and history.times[-1] - reported[-1] > max(_USUAL_DELAY, history.step):
        warn(
            f"The last reading is at {reported[-1]}, but the forecast starts after the last row, "
            f"at {history.times[-1]}. To start after that reading, pass its time as --end."
        )
    count = np.isfinite(values).sum(axis=0)
    silent = np.isnan(values[-history.steps_in(SILENCE) - 1 :]).all(axis=0)
    stranger = (np.arange(len(count)) >= len(count) - new)[:, None]
    few = count < _FEW_READINGS
    constant = np.fmax.reduce(values) == np.fmin.reduce(values)
    wider = "so forecast with the network's help and wider intervals"
    blank = (wanted.sum(axis=1) == 0) & (len(targets) > 1)
    if blank.any():
        note(
            f"No forecast at {listed(np.array(history.stations)[blank], 3)}, for want of readings."
        )
    for say, text, which in (
        (note, "Not forecast, for want of any reading", ~wanted & ~blank[:, None]),
        (warn, "The method gave no forecast for some steps of", wanted & ~given),
        (warn, f"New to the model, {wider}", given & stranger),
        (warn, f"Silent for over {format_duration(SILENCE)}, {wider}", given & ~stranger & silent),
        (warn, f"Under {_FEW_READINGS} readings, so forecasts are rough", given & ~silent & few),
        (warn, "Every reading is the same, so forecasts are rough", given & ~few & constant),
    ):
        if which.any():
            say(f"{text}: {name_series(history.stations, targets, which)}.")
