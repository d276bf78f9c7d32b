"""`Sources`: what is fetched for some stations, as series at their steps and on their clocks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints
from airmend.core.errors import InputError, choose, counted, listed
from airmend.core.messages import note, warn
from airmend.core.options import DAY, HOUR, Names, parse_names
from airmend.core.steps import Steps
from airmend.core.variables import HOUR_BEFORE, KEYS, PLACE, SOURCE, UTC_OFFSET
from airmend.io.joining.repeats import DESCRIPTIVE
from airmend.services import open_meteo
from airmend.services.levels import OVERLAP, at_level_of
from airmend.services.open_meteo import (
    CAMS,
    EARLIER_RUNS,
    FORECAST,
    REANALYSIS,
    Point,
    Product,
    Span,
    day_of,
)
from airmend.services.periods import over_periods
from airmend.services.sites import GRID, Location, choose_sites

WEATHER, NONE = "weather", "none"
WEATHER_SOURCE, CREDIT = "weather_source", "Open-Meteo"  # The column that marks fetched weather.

_PRODUCTS = {WEATHER: REANALYSIS, "cams": CAMS}
_CREDITS = {WEATHER: "ERA5 and national weather models", "cams": "CAMS"}
_REANALYSIS_DELAY = 14 * DAY  # At the longest.


def parse_fetch(fetch: Names | None) -> tuple[str, ...]:
    """Read what to fetch.

    >>> parse_fetch("CAMS, weather"), parse_fetch("none")
    (('weather', 'cams'), ())
    """
    names = parse_names(WEATHER if fetch is True else fetch or None)
    names = [choose("source for --fetch", name.lower(), [*_PRODUCTS, NONE]) for name in names]
    return tuple(name for name in _PRODUCTS if name in names)


def variables_of(names: Sequence[str]) -> list[str]:
    """The columns that these sources give."""
    return [each for name in names for each in _PRODUCTS[name].variables]


@dataclass(frozen=True, eq=False)
class Sources:
    """What to fetch, and where. The values themselves stay in the cache.

    Attributes:
        names: `weather`, `cams` or both.
        sites: Each `station`, the `lat` and `lon` of its point, and its clock's `utc_offset`.
    """

    names: tuple[str, ...]
    sites: pd.DataFrame

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        fetch: Names | None,
        location: Location | None = None,
        known: pd.DataFrame | None = None,
    ) -> Sources | None:
        """The sources for a table's stations, if any are asked for. `known` are earlier `sites`."""
        if not (names := parse_fetch(fetch)):
            if location is not None and fetch is None:
                raise InputError("--location is for --fetch. Add --fetch weather, or leave it out.")
            return None
        return cls(names, choose_sites(table, location, known))

    def credit(self) -> None:
        """Say whose data these are, on what terms, and what is sent for them."""
        models = " and from ".join(_CREDITS[name] for name in self.names)
        note(
            f"Data by Open-Meteo.com, from {models} (CC BY 4.0; the free service is for "
            f"non-commercial use). It is sent only dates and {counted(len(self.points), 'point')}: "
            f"the stations' coordinates, rounded to {GRID}°."
        )

    def local_now(self) -> pd.Timestamp:
        """The time on the stations' clock, or on the latest of several."""
        return open_meteo.now() + self.sites[UTC_OFFSET].min() * HOUR

    @property
    def variables(self) -> list[str]:
        """The columns that the sources give."""
        return variables_of(self.names)

    @property
    def points(self) -> list[Point]:
        """The latitudes and longitudes that are sent."""
        return list(self.sites[PLACE].drop_duplicates().itertuples(index=False, name=None))

    def hourly(
        self, first: pd.Timestamp, last: pd.Timestamp, levelled: bool = False
    ) -> list[pd.DataFrame]:
        """For each point, the best values now known, for every hour in UTC of a local period.

        Weather is the reanalysis as far as that reaches, and then the latest forecast. With
        `levelled`, that is brought to the level of the reanalysis.
        """
        found = _downloaded(self._hourly_spans(first, last, levelled), self.points)
        for at, forecast in enumerate(found.pop(FORECAST, [])):
            past = found[REANALYSIS][at]
            found[REANALYSIS][at] = past.fillna(
                at_level_of(past, forecast) if levelled else forecast
            )
        return [pd.concat(parts, axis=1) for parts in zip(*found.values(), strict=True)]

    def issued(
        self, first: pd.Timestamp, last: pd.Timestamp, days: int
    ) -> list[list[pd.DataFrame]]:
        """What was forecast 1, 2, ... `days` earlier, each as `hourly` gives it when `levelled`."""
        found = _downloaded(self._issued_spans(first, last, days), self.points)
        past = found.pop(REANALYSIS)
        return [list(map(at_level_of, past, runs)) for runs in found.values()]

    def foretell(self, first: pd.Timestamp, last: pd.Timestamp, days: int) -> None:
        """Warn once, beforehand, if `hourly` and `issued` together will pass the free limits."""
        from airmend.services.downloads import foretell

        spans = self._hourly_spans(first, last, levelled=True)
        since = max(first, day_of(EARLIER_RUNS[1].days[0]))
        if days and WEATHER in self.names and since <= last:
            for product, span in self._issued_spans(since, last, days).items():
                spans[product] = min(span, spans.get(product, span))
        foretell(spans, self.points)

    def at_stations(
        self,
        hourly: Sequence[pd.DataFrame],
        stations: Sequence[str],
        times: pd.DatetimeIndex,
        step: pd.Timedelta,
    ) -> tuple[Floats, Ints]:
        """Each point's `hourly` values over local periods, shaped (time, series, variable).

        Stations that share a point and a clock share a series, and the second result has its
        position for each. One that `sites` lacks, such as a city's mean, takes the commonest.
        """
        points = self.sites.groupby(PLACE, sort=False).ngroup()
        keys = list(zip(points, self.sites[UTC_OFFSET], strict=True))
        own, commonest = (
            dict(zip(self.sites["station"], keys, strict=True)),
            max(keys, key=keys.count),
        )
        series, distinct = pd.factorize(pd.Series([own.get(each, commonest) for each in stations]))
        values = [over_periods(hourly[at], times - offset * HOUR, step) for at, offset in distinct]
        return np.stack(values, axis=1), series

    def rows(self, hourly: Sequence[pd.DataFrame], spans: pd.DataFrame) -> pd.DataFrame:
        """A table with each `station` of `spans`, from its `first` to its `last` at its `step`."""
        counts = _counts(spans)
        starts, times = counts.cumsum() - counts, np.empty(counts.sum(), "M8[us]")
        columns = np.empty((hourly[0].shape[1], len(times)))
        for (first, last, step), group in spans.groupby(["first", "last", "step"]):
            stamps = pd.date_range(first, last, freq=step, unit="us")
            values, series = self.at_stations(hourly, group["station"], stamps, step)
            for start, at in zip(starts[group.index], series, strict=True):
                own = slice(start, start + len(stamps))
                times[own], columns[:, own] = stamps, values[:, at].T
        keys = {"time": times, "station": spans["station"].array.repeat(counts)}
        return pd.DataFrame(keys | dict(zip(hourly[0], columns, strict=True)), copy=False)

    def joined(
        self, table: pd.DataFrame, steps: Steps, for_forecast: bool = False
    ) -> tuple[pd.DataFrame, Steps]:
        """A regular table with the fetched columns, at every step of each station's span.

        A station that has readings of its own in a column keeps that column as it is. Not so
        `for_forecast`, where the past of a variable must be of one kind with its future.
        """
        spans = station_spans(table, steps)
        end = (spans["last"] + spans["step"]).max()
        rows = self.rows(self.hourly(spans["first"].min(), end, for_forecast), spans)
        if empty := [name for name in self.variables if rows[name].isna().all()]:
            warn(f"Open-Meteo has no {listed(empty)} for this place and period.")
        shared = [name for name in self.variables if name in table]
        own = table[shared].notna().groupby(table["station"]).any()
        if not for_forecast and own.any(axis=None):
            note(f"Stations that have {listed(own.columns[own.any()])} keep their own readings.")
        elif own.any(axis=None) and WEATHER_SOURCE not in table:
            note(
                f"The forecast takes the past of {listed(own.columns[own.any()])} from Open-Meteo "
                "too, so that it is of one kind with the future."
            )
        joined, counts = _at_rows(table, rows, spans), _counts(spans)
        for name in self.variables:
            if name in shared and not for_forecast:
                joined[name] = joined[name].where(own[name].to_numpy().repeat(counts), rows[name])
            elif name in shared or name not in empty:
                joined[name] = rows[name]
        if WEATHER in self.names and WEATHER_SOURCE not in table:
            marks = [_mark(own.columns[each]) for each in own.to_numpy(bool)]
            joined[WEATHER_SOURCE] = pd.Categorical(marks).repeat(counts)
        return joined, Steps(joined, spans["step"].to_numpy("m8[us]").repeat(counts))

    def _hourly_spans(
        self, first: pd.Timestamp, last: pd.Timestamp, levelled: bool
    ) -> dict[Product, Span]:
        first, last = self._in_utc(first, last)
        spans: dict[Product, Span] = {_PRODUCTS[name]: (first, last) for name in self.names}
        recent = day_of(0) - _REANALYSIS_DELAY
        if WEATHER in self.names and last >= recent:
            spans[FORECAST] = max(first, recent), last
            if levelled:
                first = min(first, recent - OVERLAP)
                spans |= {REANALYSIS: (first, last), FORECAST: (recent - OVERLAP, last)}
        return spans

    def _issued_spans(
        self, first: pd.Timestamp, last: pd.Timestamp, days: int
    ) -> dict[Product, Span]:
        products = [REANALYSIS, *list(EARLIER_RUNS.values())[:days]]
        return dict.fromkeys(products, self._in_utc(first - OVERLAP, last))

    def _in_utc(self, first: pd.Timestamp, last: pd.Timestamp) -> Span:
        offsets = self.sites[UTC_OFFSET]
        return first - offsets.max() * HOUR, last - (offsets.min() - 1) * HOUR


def _counts(spans: pd.DataFrame) -> Ints:
    return ((spans["last"] - spans["first"]) // spans["step"]).to_numpy() + 1


def _at_rows(table: pd.DataFrame, rows: pd.DataFrame, spans: pd.DataFrame) -> pd.DataFrame:
    """The table with the keys of `rows`, which include its own. New rows describe their station."""
    if len(table) == len(rows) and table["station"].is_monotonic_increasing:
        return table.set_axis(rows.index)
    counts, station = _counts(spans), pd.Index(spans["station"]).get_indexer(table["station"])
    first, step = (spans[name].to_numpy()[station] for name in ("first", "step"))
    at = (counts.cumsum() - counts)[station] + (table["time"].to_numpy() - first) // step
    full = table.set_axis(at).reindex(rows.index).assign(time=rows["time"], station=rows["station"])
    for name in table.columns.intersection([*DESCRIPTIVE, SOURCE, WEATHER_SOURCE]):
        usual = table[name].groupby(station).first().array.repeat(counts)
        full[name] = full[name].fillna(pd.Series(usual))
    full.attrs = table.attrs
    return full


def _mark(measured: pd.Index) -> str:
    return f"{CREDIT} except {' '.join(measured)}" if len(measured) else CREDIT


def station_spans(table: pd.DataFrame, steps: Steps) -> pd.DataFrame:
    """Each `station`, the times of its `first` and `last` rows, and the `step` between them."""
    rows = table[KEYS].assign(step=steps.rows).groupby("station", as_index=False)
    return rows.agg(first=("time", "min"), last=("time", "max"), step=("step", "min"))


def _downloaded(
    spans: dict[Product, Span], points: list[Point]
) -> dict[Product, list[pd.DataFrame]]:
    """The series on the same unbroken hours, each value on the hour that it covers."""
    from airmend.services.downloads import download  # It loads the HTTP library.

    first, last = min(spans.values())
    hours = pd.date_range(first.normalize(), last, freq="h", unit="us")

    def aligned(values: pd.DataFrame) -> pd.DataFrame:
        late = values.columns.intersection(HOUR_BEFORE)
        moved = {name: values[name].reindex(hours + HOUR).to_numpy() for name in late}
        return values.reindex(hours).assign(**moved)

    found = download(spans, points)
    return {product: list(map(aligned, series)) for product, series in found.items()}
