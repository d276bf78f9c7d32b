"""A grid's variables as the inputs of a model that cannot read a compass."""

from collections.abc import Sequence

import numpy as np

from airmend.core.arrays import Floats
from airmend.core.geometry import wind_components
from airmend.models.features import deviation_present, mean_present, median_present

WIND = ("wind_east", "wind_north")


def with_wind_vector(values: Floats, variables: Sequence[str]) -> tuple[Floats, list[str]]:
    """Replace the wind direction on the last axis by the two components of `WIND`, placed last.

    Without a speed among the variables, the vector has a length of one.

    >>> values, names = with_wind_vector(np.array([[270.0, 2.0]]), ["wd", "ws"])
    >>> values.round().tolist(), names
    ([[2.0, 2.0, 0.0]], ['ws', 'wind_east', 'wind_north'])
    """
    names = list(variables)
    if "wd" not in names:
        return values, names
    at = names.index("wd")
    speed = values[..., names.index("ws")] if "ws" in names else np.ones(values.shape[:-1])
    vector = np.stack(wind_components(speed, values[..., at]), axis=-1)
    names.remove("wd")
    return np.concatenate([np.delete(values, at, axis=-1), vector], axis=-1), [*names, *WIND]


def network_median(values: Floats) -> Floats:
    """The median over the stations of an array shaped (..., station, variable); NaN if none."""
    return median_present(values, -2)


def moments(columns: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation along the first axis, ignoring NaN.

    The mean of an empty column is NaN. The deviation of an empty or constant one is infinite, so
    that dividing by it silences the column, whatever it holds later.
    """
    mean, deviation = mean_present(columns, 0), deviation_present(columns, 0)
    return mean, np.where(deviation > 1e-9 * np.abs(mean), deviation, np.inf)


def standardised(columns: Floats, mean: Floats, deviation: Floats) -> Floats:
    """Columns in deviations from their `moments`, with zero in place of NaN."""
    return np.nan_to_num((columns - mean) / deviation)
