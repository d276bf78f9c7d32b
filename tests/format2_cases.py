"""The generated data behind the models in `models/format2`, and the tables that each must give.

The models and the tables in `models/format2/expected` were written by release 0.2.0, with `write`,
and are never written again. Those in `CASES` cover the default methods. The others, one for each
other method that needs no download, were fitted on `small_network` for PM2.5.
"""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from format1_cases import END, Case, figures, generated, on_small_network, small_network
from support import quick_methods

import airmend
from airmend.forecasting.auto import ensemble
from airmend.forecasting.methods import METHODS as FORECASTERS
from airmend.imputation.auto import mixture
from airmend.imputation.methods import METHODS as FILLERS

_ESTIMATORS = {
    "fill": airmend.Filler,
    "forecast": airmend.Forecaster,
    "estimate": airmend.Interpolator,
}
_PLAIN = (28.6, 77.2), (27.2, 78.0), (26.9, 75.8)  # Near enough to share their weather.
_CITY = ((28.6, 77.2),)
_AHEAD = {"variables": "pm25", "country": "IN", "settings": {"effort": 0.4}}
_WARNINGS = {"horizon": "24h", "above": "pm25=45", "groups": {"north": "S0,S3"}}
_REGIONS = {"settings": {"stations": 5, "effort": 0.7}}
CASES = {
    "forecast-regions": Case("h", 70, 6, _AHEAD | _WARNINGS, _PLAIN),
    "forecast-archive": Case("h", 70, 6, _AHEAD | {"horizon": "12h"}, _PLAIN),
    "forecast-daily-years": Case("D", 900, 2, _AHEAD | {"horizon": "40D"}, _CITY),
    "fill-regions": Case("h", 40, 6, _REGIONS | {"variables": "pm25"}),
    "fill-daily": Case("D", 500, 1, {"variables": "pm25,temp"}),
    **{
        f"estimate-{method}": Case(
            "6h", 40, 12, {"variables": "pm25", "method": method, "inputs": "road"}, _CITY
        )
        for method in ("auto", "kriging", "idw", "nearest")
    },
}
_ARCHIVED = ["ws", "wd", "temp", "blh", "pm25_model"]
_UNSEEN = 10  # The last days, by whose errors a forecaster corrects itself.


def fitted(name):
    """A new model of one of `CASES`. Its networks are narrow, to keep the file small."""
    case, task = CASES[name], name.partition("-")[0]
    table, model = _table(name), _ESTIMATORS[task](**case.options, check=False)
    past = table[table["time"] < END - pd.Timedelta(days=_UNSEEN)]
    data = airmend.prepare(past, check=False, timezone="Asia/Kolkata")
    narrow = patch.multiple(ensemble, _HIDDEN=(8, 8), _HIDDEN_IF_KNOWN=(8, 8))
    with narrow, patch.object(mixture, "_HIDDEN", (8, 8)):
        return model.fit(data, _archive(table) if name == "forecast-archive" else None)


def results(name, model):
    """The tables that a kept model gives, by name."""
    if name not in CASES:
        return on_small_network(name, model)
    table = _table(name)
    recent = table[table["time"] < END]
    if name.startswith("fill"):
        filled = model.transform(recent[recent["time"] > recent["time"].median()])
        return {"filled": filled[(filled.filter(like="_flag") == "filled").any(axis=1)]}
    if name.startswith("estimate"):
        places = pd.DataFrame({"station": ["A", "B"], "lat": 28.6, "lon": 77.2, "road": [0, 1]})
        return {
            str(by): model.predict(
                recent[recent["time"] >= END - pd.Timedelta("2D")], places, by=by
            )
            for by in (None, "day")
        }
    issued = model.issue(recent, _archive(table) if model.known_ else None)
    drivers = issued.drivers().query("station == 'S0'").sort_values(["time", "driver"])
    found = {"forecast": issued.table(), "drivers": drivers}
    return found | ({"days": model.periods(recent)} if model.groups else {})


def _table(name):
    table = generated(CASES[name])
    if name.startswith("fill"):
        outage = (table["time"].dt.day % 5 == 0) & table["time"].dt.hour.between(3, 10)
        table["pm25"] = table["pm25"].mask(outage)
        return table.drop(columns=["no2", "co", "dew", "pm25_model"])
    table["blh"] = 150 * table["ws"] + 10 * table["temp"].abs()
    if name.startswith("estimate"):
        table["road"] = table["station"].str[1:].astype(int) % 2
        table["pm25"] *= 1 + table["road"]
    return table


def _archive(table):
    """A run at noon of each day, for the next 36 hours, whose wind is too strong."""
    runs = []
    for days in 0, 1:
        origin = (table["time"] - pd.Timedelta("13h")).dt.floor("D") + pd.Timedelta("12h")
        origin -= pd.Timedelta(days=days)
        run = table[["time", "station", *_ARCHIVED]].assign(origin=origin, ws=1.3 * table["ws"])
        runs.append(run[(run["time"] - origin <= pd.Timedelta("36h")) & (origin < END)])
    return pd.concat(runs, ignore_index=True)


def _each_method():
    data = small_network()
    for method, settings in quick_methods(FILLERS).items():
        if method != "auto":
            yield f"fill-{method}", airmend.Filler("pm25", method, settings=settings).fit(data)
    for method, settings in quick_methods(FORECASTERS).items():
        if method != "auto":
            model = airmend.Forecaster("6h", "pm25", method, known="wd", settings=settings)
            yield f"forecast-{method}", model.fit(data)


def write(folder):
    """Save every model, and what it gives, in a new folder."""
    Path(folder, "expected").mkdir(parents=True)
    for name, model in [*((name, fitted(name)) for name in CASES), *_each_method()]:
        model.save(Path(folder, f"{name}.airmend"))
        np.savez_compressed(Path(folder, "expected", name), **figures(results(name, model)))
