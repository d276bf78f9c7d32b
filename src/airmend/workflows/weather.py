"""`fetch_weather`: the table behind `--fetch`."""

from typing import Any

import numpy as np
import pandas as pd

from airmend.core.errors import InputError
from airmend.core.options import DAY, HOUR, Duration, Names, parse_limit
from airmend.core.variables import MODEL, PLACE, SOURCE, UTC_OFFSET
from airmend.quality import Data, prepare
from airmend.services import Location, Sources, open_meteo
from airmend.services.sources import CREDIT, WEATHER_SOURCE, station_spans

_FARTHEST = 15 * DAY


def fetch_weather(
    data: Data,
    fetch: Names = "weather",
    location: Location | None = None,
    horizon: Duration | None = "7D",
    **reading: Any,
) -> pd.DataFrame:
    """Fetch the past and the coming weather at the stations of a table or files, from Open-Meteo.

    Only dates, and coordinates rounded to 0.25°, are sent. The data are CC BY 4.0, and the free
    service is for non-commercial use.

    Args:
        fetch: `weather`, `cams` for that model's pollutants (`pm25_model` and so on), or both.
        location: The latitude and longitude of stations that have none, such as `"28.6,77.2"`.
        horizon: How far to go past the end of the data, or past now if they end within that time
            of it. None stops with the data.
        reading: Options of `read`.

    Returns:
        A standard table at each station's step and on its clock, from its first row on. `lat` and
        `lon` are those of the point that it takes. `weather_source` tells the reanalysis from
        the latest forecast.
    """
    length = parse_limit("horizon", horizon) or pd.Timedelta(0)
    if length > _FARTHEST:
        raise InputError(f"Weather is forecast {_FARTHEST.days} days ahead. Shorten --horizon.")
    prepared = prepare(data, False, **reading).checked([])
    sources = Sources.of(prepared.table, fetch, location)
    if sources is None:
        raise InputError("There is nothing to fetch. Give --fetch weather, cams or both.")
    sources.credit()
    spans, now = station_spans(prepared.table, prepared.steps), sources.local_now()
    last = spans["last"].max()
    spans["last"] = (now if last < now <= last + length else last) + length
    hourly = sources.hourly(spans["first"].min(), spans["last"].max() + spans["step"].max())
    rows = sources.rows(hourly, spans).dropna(how="all", subset=sources.variables)
    rows = rows.merge(sources.sites[["station", *PLACE, UTC_OFFSET]]).assign(**{SOURCE: MODEL})
    if "temp" in rows:
        reanalysed = open_meteo.day_of(open_meteo.REANALYSIS.days[1]) + DAY
        past = rows["time"] - rows[UTC_OFFSET] * HOUR < reanalysed
        rows[WEATHER_SOURCE] = np.where(past, f"{CREDIT} reanalysis", f"{CREDIT} forecast")
    return rows
