"""A generated monitoring network that behaves like a real one, for the demo and the tests."""

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats
from airmend.core.errors import InputError
from airmend.core.geometry import distances, wind_direction
from airmend.core.grid import Grid
from airmend.core.options import DAY, HOUR, Duration, parse_count, parse_duration

_START = pd.Timestamp("2023-09-01")
_CENTRE = (45.0, 10.0)
_STATIONS_PER_CITY = 12  # A larger network spreads over a larger area.
_NAMES = ("Centre", "Harbour", "Hillside", "Parkland", "Ring Road", "Works")
_POLLUTANTS = ("pm25", "pm10", "no2", "o3")
_DECIMALS = 1

Fields = dict[str, Floats]  # Each is shaped (time, station), or (time, 1) if all stations share it.


def generate(
    stations: int = 6,
    days: int = 120,
    step: Duration = "1h",
    seed: int = 0,
    *,
    gaps: bool = True,
    faults: bool = True,
) -> pd.DataFrame:
    """Make a synthetic network as a standard table. Nothing in it was measured.

    Particles build up in calm weather and are cleared by wind and rain. NO2 follows the traffic,
    ozone follows the sun, and stations resemble one another more the closer they stand.

    Args:
        stations: How many stations.
        days: The length of the record, which starts on 1 September 2023.
        step: The time step; it must divide a day.
        seed: The same seed gives the same air, with or without `gaps` and `faults`.
        gaps: Remove readings, as analysers, stations and the whole network go out.
        faults: Add missing-value codes, stuck analysers, spikes and dropouts to zero.

    >>> generate(stations=2, days=3).shape
    (144, 14)
    """
    stations, days = parse_count("stations", stations, 1), parse_count("days", days, 1)
    period = parse_duration("step", step)
    tick = min(period, HOUR)
    ticks = period // tick
    if DAY % period or period % tick:
        raise InputError("step must divide a day, in whole hours if above one: 15min, 3h or 1D.")
    air_rng, gap_rng, fault_rng = np.random.default_rng(parse_count("seed", seed)).spawn(3)
    times = pd.date_range(_START, periods=days * (DAY // tick), freq=tick, unit="us")
    spread = 0.1 * max(stations / _STATIONS_PER_CITY, 1) ** 0.5
    places = (_CENTRE + air_rng.uniform(-spread, spread, (stations, 2))).round(4)

    weather = _weather(times, air_rng)
    fields = _air(times, weather, places, air_rng) | weather
    fields = {name: _coarsen(name, field, ticks, stations) for name, field in fields.items()}
    fields["wd"] = wind_direction(fields.pop("east"), fields.pop("north"))
    variables = (*_POLLUTANTS, "temp", "rh", "pres", "ws", "wd", "rain")
    values = np.stack([fields[name] for name in variables], axis=2).round(_DECIMALS)
    pollutants = values[:, :, : len(_POLLUTANTS)]
    if faults:
        _add_faults(pollutants, fault_rng)
    if gaps:
        _add_gaps(pollutants, gap_rng)
    names = [f"{_NAMES[n % len(_NAMES)]} {n // len(_NAMES) + 1}" for n in range(stations)]
    names = names if stations > len(_NAMES) else list(_NAMES[:stations])
    unknown_clock = np.full(stations, np.nan)
    grid = Grid(times[::ticks], period, tuple(names), variables, values, places, unknown_clock)
    return grid.select(stations=sorted(names)).to_table()


def _wander(times: pd.DatetimeIndex, hours: float, rng: np.random.Generator, n: int = 1) -> Floats:
    """`n` series of unit variance that forget their past over `hours`."""
    memory = np.exp(-(times.freq / HOUR) / hours)
    shocks = rng.standard_normal((len(times), n))
    shocks[1:] *= np.sqrt((1 + memory) / (1 - memory))
    return pd.DataFrame(shocks).ewm(alpha=1 - memory, adjust=False).mean().to_numpy()


def _cycles(times: pd.DatetimeIndex) -> tuple[Floats, Floats, Floats]:
    """The hour of the day, then afternoon and winter as waves from -1 to 1."""
    hour = (times.hour + times.minute / 60).to_numpy()[:, None]
    day = times.day_of_year.to_numpy()[:, None]
    return hour, np.cos(2 * np.pi * (hour - 14) / 24), np.cos(2 * np.pi * (day - 15) / 365)


def _weather(times: pd.DatetimeIndex, rng: np.random.Generator) -> Fields:
    _, afternoon, winter = _cycles(times)
    high_pressure = _wander(times, 90, rng)
    speed = np.exp(0.8 - 0.3 * high_pressure + 0.2 * afternoon + 0.3 * _wander(times, 14, rng))
    heading = 1.5 * _wander(times, 40, rng)
    rain = 2 * np.maximum(0.8 * _wander(times, 6, rng) - 0.6 * high_pressure - 1.5, 0)
    humidity = 68 + 8 * winter - 14 * afternoon + 9 * _wander(times, 30, rng) + 20 * (rain > 0)
    return {
        "temp": 13 - 10 * winter + 4 * afternoon + 2.5 * _wander(times, 60, rng),
        "rh": humidity.clip(15, 100),
        "pres": 1013 + 7 * high_pressure,
        "ws": speed,
        "east": speed * np.cos(heading),
        "north": speed * np.sin(heading),
        "rain": rain * (times.freq / HOUR),
    }


def _air(
    times: pd.DatetimeIndex, weather: Fields, places: Floats, rng: np.random.Generator
) -> Fields:
    hour, afternoon, winter = _cycles(times)
    hours_per_tick = times.freq / HOUR
    likeness = np.linalg.cholesky(
        np.exp(-distances(places, places) / 15) + 1e-6 * np.eye(len(places))
    )

    def local(size: float, hours: float) -> Floats:
        """A factor near 1: each site's own level, air shared with neighbours, and noise."""
        site = rng.normal(0, 0.15, len(places))
        shared = size * _wander(times, hours, rng, len(places)) @ likeness.T
        return np.exp(site + shared + rng.normal(0, 0.05, shared.shape))

    rush = np.exp(-((hour - 8) ** 2) / 5) + 0.9 * np.exp(-((hour - 18.5) ** 2) / 7)
    traffic = 0.45 + rush * np.where(times.day_of_week.to_numpy()[:, None] < 5, 1, 0.5)
    mixing = 1 + 0.3 * afternoon
    emitted = (1.7 + 0.6 * winter) * (0.7 + 0.4 * traffic) * np.exp(0.3 * _wander(times, 50, rng))
    cleared = 0.012 * mixing * weather["ws"] ** 2 + 0.2 * weather["rain"] / hours_per_tick + 0.008
    haze = _accumulate(emitted / cleared, np.exp(-cleared * hours_per_tick))
    pm25 = (3 + haze) * (0.75 + weather["rh"] / 280) * local(0.22, 8)
    coarse = (8 + 2 * weather["ws"] + 0.3 * haze) * local(0.35, 5)
    no2 = (12 + 0.25 * haze + 45 * traffic / (mixing * (0.8 + 0.3 * weather["ws"]))) * local(0.2, 4)
    oxidant = (72 - 22 * winter) * (1 + 0.4 * afternoon) * local(0.12, 20)
    return {"pm25": pm25, "pm10": pm25 + coarse, "no2": no2, "o3": oxidant * np.exp(-no2 / 70)}


def _accumulate(balance: Floats, kept: Floats) -> Floats:
    """A box of air that moves towards `balance`, keeping the share `kept` of its last level."""
    level = np.empty_like(balance)
    current = np.median(balance)
    for tick in range(len(level)):
        current = level[tick] = balance[tick] + kept[tick] * (current - balance[tick])
    return level


def _coarsen(name: str, field: Floats, ticks: int, stations: int) -> Floats:
    periods = field.reshape(-1, ticks, field.shape[1])
    coarse = periods.sum(axis=1) if name == "rain" else periods.mean(axis=1)
    return np.broadcast_to(coarse, (len(coarse), stations))


def _add_gaps(pollutants: Floats, rng: np.random.Generator) -> None:
    steps, stations, variables = pollutants.shape
    pollutants[rng.random(pollutants.shape) < 0.008] = np.nan
    for _ in range(round(steps * stations / 200)):
        start, length = rng.integers(steps), min(int(rng.lognormal(2, 1.1)) + 1, steps // 20 + 1)
        lost = rng.integers(variables) if rng.random() < 0.6 else slice(None)
        pollutants[start : start + length, rng.integers(stations), lost] = np.nan
    for start in rng.integers(steps, size=steps // 1200):
        pollutants[start : start + rng.integers(2, 10)] = np.nan


def _add_faults(pollutants: Floats, rng: np.random.Generator) -> None:
    steps, stations, variables = pollutants.shape
    for number in range(round(steps * stations / 600)):
        start = rng.integers(steps)
        series = pollutants[start:, rng.integers(stations), rng.integers(variables)]
        match number % 4:
            case 0:
                series[: rng.integers(1, 5)] = -999
            case 1:
                series[0] = round(600 + 8 * abs(series[0]))
            case 2:
                series[: rng.integers(1, 4)] = 0
            case 3:
                series[: min(rng.integers(20, 40), steps // 20 + 1)] = series[0]
