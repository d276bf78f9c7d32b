"""The generated data behind the models in `models/format1`, and the tables that each must give.

The models and the tables in `models/format1/expected` were written by release 0.1.0, and are never
written again. Those in `CASES` were fitted on `training_data` without checks, and with hidden
layers of 16 and 8 units to keep the files small. The others, one for each method, were fitted on
`small_network` for PM2.5, with the settings of `support.quick_methods`.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

END = pd.Timestamp("2024-10-31")  # The eve of Diwali's smoke.
WEATHER = ["temp", "dew", "ws", "wd", "rain"]


class Case(NamedTuple):
    step: str
    days: int
    stations: int
    options: dict
    cities: tuple = ((28.6, 77.2), (19.1, 72.9))


_AHEAD = {"variables": "pm25", "country": "IN", "settings": {"effort": 0.4}}
_REGIONS = {"settings": {"stations": 5, "effort": 0.3}}
CASES = {
    "forecast-daily-years": Case("D", 1300, 4, _AHEAD | {"horizon": "40D", "known": WEATHER}),
    "forecast-hourly-years": Case(
        "h", 760, 4, _AHEAD | {"horizon": "48h", "known": [*WEATHER, "pm25_model"]}
    ),
    "forecast-lone-station": Case("6h", 120, 1, {"variables": "temp", "horizon": "16D"}),
    "fill-daily-regions": Case("D", 1100, 6, _REGIONS | {"variables": "pm25,temp"}),
    "fill-hourly-regions": Case("h", 50, 6, _REGIONS | {"variables": "pm25"}),
    "fill-two-stations": Case("h", 50, 2, {"variables": "pm25"}),
    "fill-lone-station": Case("h", 100, 1, {"variables": "pm25"}),
}


def generated(case):
    """Stations in some cities, with seasons, weather and gaps, until 40 days after `END`."""
    rng = np.random.default_rng(1)
    day = pd.Timedelta(days=1)
    times = pd.date_range(END - case.days * day, END + 40 * day, freq=case.step)
    days = ((times - END) / day).to_numpy()
    season = np.cos(2 * np.pi * (days - 70) / 365.25) * (case.days > 365)
    cycle = np.sin(2 * np.pi * days)

    def wandering(memory):
        kept = np.exp(-(days[1] - days[0]) / memory)
        return np.tanh(lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=len(days))))

    cities = [[wandering(memory) for memory in (1, 1, 2, 2, 1, 3)] for _ in case.cities]
    tables = []
    for number in range(case.stations):
        wind, turn, warmth, damp, storm, haze = cities[number % len(cities)]
        lat, lon = np.add(case.cities[number % len(cities)], rng.normal(0, 0.05, 2))
        level = 0.5 * season + 0.15 * cycle - 0.4 * wind + 0.2 * damp + 0.15 * turn
        level += 0.3 * haze - 0.15 * (times.day_of_week.to_numpy() == 6) - days / 8000
        pm25 = 45 * np.exp(level + 0.12 * wandering(0.3) + 0.05 * number)
        temp = 12 - 14 * season - 3 * cycle + 3 * warmth + 0.3 * wandering(0.1)
        columns = {
            "pm25": pm25,
            "pm10": pm25 * (1.8 + 0.2 * wandering(1)),
            "no2": 30 * np.exp(0.6 * level + 0.2 * wandering(0.2)),
            "co": 0.8 * np.exp(0.5 * level + 0.2 * wandering(0.5)),
            "temp": temp,
            "dew": temp - 7 + 5 * damp,
            "ws": 4 * np.exp(1.2 * wind),
            "wd": (300 + 150 * turn) % 360,
            "rain": 8 * np.maximum(storm - 0.6, 0),
            "pm25_model": 40 * np.exp(0.8 * level + 0.2 * wandering(1)),
        }
        for name in "pm25", "pm10", "temp":
            columns[name][(wandering(3 * (days[1] - days[0])) > 0.93) & (days < -1)] = np.nan
        keys = {"time": times, "station": f"S{number}", "lat": lat, "lon": lon}
        tables.append(pd.DataFrame(keys | columns).round(dict.fromkeys(columns, 2)))
    return pd.concat(tables, ignore_index=True)


def small_network():
    rng = np.random.default_rng(0)
    times = pd.date_range("2024-01-01", periods=800, freq="h")
    city = 30 + 20 * np.sin(np.arange(len(times)) / 17)
    tables = []
    for station in "ABC":
        pm25 = city * rng.uniform(0.8, 1.2, len(times))
        pm10 = pm25 * rng.uniform(1.4, 1.8, len(times))
        tables.append(pd.DataFrame({"time": times, "station": station, "pm25": pm25, "pm10": pm10}))
    table = pd.concat(tables, ignore_index=True).assign(ws=2.0, wd=rng.uniform(0, 360, 2400))
    table.loc[200:203, "pm25"] = np.nan
    return table


def training_data(case):
    table = generated(case).loc[lambda table: table["time"] < END]
    return table if "horizon" in case.options else table.drop(columns=["dew", "pm25_model"])


def results(name, model):
    """The tables that a kept model gives, by name. Its new data are ordinary air."""
    if name not in CASES:
        return on_small_network(name, model)
    case = CASES[name]
    table = generated(case)
    shown = 200 if case.step == "D" else 60 if name.startswith("forecast") else 20
    recent = table[table["time"].between(END - pd.Timedelta(days=shown), END, inclusive="left")]
    if name.startswith("fill"):
        filled = model.transform(recent)
        return {"filled": filled[(filled.filter(like="_flag") == "filled").any(axis=1)]}
    found = {"forecast": model.predict(recent)}
    future = None
    if known := case.options.get("known"):
        future = table.loc[table["time"] >= END, ["time", "station", *known]]
        found["with-future"] = model.predict(recent, future)
    drivers = model.explain(recent, future)
    found["drivers"] = drivers[drivers["station"] == "S0"].sort_values(["time", "driver"])
    return found


def on_small_network(name, model):
    data = small_network()
    if name.startswith("fill"):
        return {"filled": model.transform(data).loc[200:203]}
    known = data["time"] > data["time"].max() - pd.Timedelta("3h")  # Half of the horizon.
    return {"forecast": model.predict(data[~known], data.loc[known, ["time", "station", "wd"]])}


def figures(tables):
    """The estimates, bounds and effects in some `results`, as arrays by table and column."""
    return {
        f"{name} {column}": table[column].to_numpy(np.float32)
        for name, table in tables.items()
        for column in table
        if column == "effect" or column + "_lo" in table or column.endswith(("_lo", "_hi", "_mean"))
    }
