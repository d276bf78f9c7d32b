"""Faulty weather sensors. These rules also work one-sided, so that forecasts can use them."""

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.flags import SUSPECT
from airmend.core.options import DAY, HOUR
from airmend.core.runs import find_runs
from airmend.quality.evidence import Evidence, Verdict, Verdicts
from airmend.quality.neighbours import NOBODY
from airmend.quality.windows import MAD_TO_SIGMA, median, shifted

# How long a sensor may show one value. Fog holds the humidity, and a trade wind the vane.
_LONGEST_STEADY_DAYS = {"temp": 1, "dew": 1, "pres": 2, "rh": 3, "ws": 3, "wd": 3}
_FEWEST_STEADY = 20  # Readings.

_GALE = 20.0  # m/s
_BONE_DRY = 3.0  # %
_DOWNPOUR = 20.0  # mm an hour
_LARGEST_STEP = {"pres": 5.0, "temp": 8.0}  # From one hour to the next, but for a rare front.

# The largest lasting difference between the stations of a region, hills and coasts included.
_LARGEST_DIFFERENCE = {"temp": 12.0, "dew": 15.0, "rh": 45.0, "pres": 70.0, "ws": 10.0}
_SIGMAS = 3


def weather_stuck(evidence: Evidence) -> Verdicts:
    """A weather sensor that shows one value for days."""
    for name, days in _LONGEST_STEADY_DAYS.items():
        if name not in evidence.values:
            continue
        values = evidence.values[name]
        repeat = values == shifted(values, 1)
        least = max(evidence.grid.steps_in(days * DAY), _FEWEST_STEADY)
        stations, starts, repeats = find_runs(repeat)
        long = repeats + 1 >= least
        stuck = np.zeros(values.shape, bool)
        for station, start, count in zip(stations[long], starts[long], repeats[long], strict=True):
            first = start - 1 + (least - 1 if evidence.causal else 0)  # It takes time to show.
            stuck[first : start + count, station] = True
        yield Verdict(name, stuck, SUSPECT)


def weather_implausible(evidence: Evidence) -> Verdicts:
    """Days of gale, downpour or bone-dry air, a jumping sensor, or dew above the temperature."""
    values = evidence.values

    def lasting(name: str, cells: Mask, window: pd.Timedelta, share: float = 0.5) -> Mask:
        window = max(window, 7 * evidence.grid.step)
        return evidence.usual(cells, ~np.isnan(values[name]), window, share)

    if "ws" in values:
        gale = values["ws"] > _GALE
        yield Verdict("ws", gale & lasting("ws", gale, 3 * DAY), SUSPECT)
    if "rh" in values:
        dry = values["rh"] < _BONE_DRY
        yield Verdict("rh", dry & lasting("rh", dry, 3 * DAY), SUSPECT)
    if "rain" in values:  # Some gauges report only when it rains, hence the long window.
        downpour = values["rain"] > _DOWNPOUR * max(evidence.grid.step / HOUR, 1)
        yield Verdict("rain", downpour & lasting("rain", downpour, 60 * DAY), SUSPECT)
    for name, largest in _LARGEST_STEP.items():
        if name in values and evidence.grid.step <= HOUR:
            change = values[name] - shifted(values[name], evidence.grid.steps_in(HOUR))
            yield Verdict(name, lasting(name, np.abs(change) > largest, 3 * DAY, 0.2), SUSPECT)
    if "dew" in values and "temp" in values:
        yield Verdict("dew", values["dew"] > values["temp"] + 2, SUSPECT)


def weather_apart(evidence: Evidence) -> Verdicts:
    """A weather sensor that stays far from those of its region, while they agree."""
    names = [name for name in _LARGEST_DIFFERENCE if name in evidence.values]
    regions = _regions(evidence) if names else []
    for name in names:
        values, largest = evidence.values[name], _LARGEST_DIFFERENCE[name]
        if name == "pres":  # It tells of altitude, so an old reading still counts.
            values = pd.DataFrame(values).ffill().to_numpy()
        distance = np.zeros(values.shape)
        for stations in regions:
            distance[:, stations] = _distance(values[:, stations], largest)
        lasting = evidence.usual(distance > 1, ~np.isnan(values), DAY)
        yield Verdict(name, distance > np.where(lasting, 1, 2), SUSPECT)


def _regions(evidence: Evidence) -> list[Ints]:
    """Groups of three or more stations: those in one degree square, and those without coordinates.

    A station whose pollutants follow no other's is far away, and joins no group.
    """
    lat, lon = np.nan_to_num(np.floor(evidence.grid.places), nan=999).T  # Unknown is one square.
    square = 1000 * lat + lon
    if not evidence.causal and evidence.pollutants:
        square[np.all([each[:, 0] == NOBODY for each in evidence.neighbours.values()], 0)] = np.nan
    squares, sizes = np.unique(square, return_counts=True, equal_nan=False)
    return [np.flatnonzero(square == each) for each in squares[sizes >= 3]]


def _distance(values: Floats, largest: float) -> Floats:
    """How far each reading is from the region's median, as a share of the limit."""
    shares = np.zeros(values.shape)
    wide = np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1) > largest
    distance = np.abs(values[wide] - median(values[wide])[:, None])
    limit = np.maximum(_SIGMAS * MAD_TO_SIGMA * median(distance), largest)
    shares[wide] = distance / limit[:, None]
    return shares
