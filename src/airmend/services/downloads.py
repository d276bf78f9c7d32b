"""Asking for what the cache lacks, within the free service's limits."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from pathlib import Path
from time import monotonic, sleep

import numpy as np
import pandas as pd
import requests

from airmend.core.errors import counted
from airmend.core.files import require_writable
from airmend.core.messages import note, progress, warn
from airmend.services.cache import CachedSeries, cache_folder
from airmend.services.client import KEY, URL, Client, Request
from airmend.services.open_meteo import (
    CALLS_A_DAY,
    CALLS_A_MINUTE,
    CALLS_AN_HOUR,
    LimitError,
    Point,
    Product,
    ServiceError,
    Span,
    day_of,
)

# A shorter request costs the same, so gaps this near share one.
_CHEAPEST = np.timedelta64(14, "D")
_LONGEST = np.timedelta64(366, "D")
_CALLS_FOR_A_NOTE = 10
_foretold: dict[Path, Span] = {}  # The days of each cache file that a warning has counted.
_spent: deque[tuple[float, float]] = deque()  # When this process spent how many of the free calls.


def download(
    spans: Mapping[Product, Span], points: Sequence[Point]
) -> dict[Product, list[pd.DataFrame]]:
    """Each product's hourly values at each point, for as much of its span as the service covers.

    Every reply is cached as it comes, so a job that stops is resumed by running it again.
    """
    client = Client.from_environment()
    series, plan = _planned(client, spans, points)
    if plan:
        require_writable(series[plan[0].product, plan[0].point].path)
        if not _warn_of_limits(client, plan, series):
            _announce(client, plan)
        try:
            _carry_out(client, plan, series)
        except BaseException:  # The job that resumes this one gets its own warning.
            _foretold.clear()
            raise
    days = {product: _days(product, *span) for product, span in spans.items()}
    found: dict[Product, list[pd.DataFrame]] = {product: [] for product in spans}
    for (product, _), cached in series.items():
        found[product].append(cached.values[cached.values.index.normalize().isin(days[product])])
    return found


def foretell(spans: Mapping[Product, Span], points: Sequence[Point]) -> None:
    """Warn now if a job that downloads in several stages will pass the free limits.

    Its stages then give no warning of their own.
    """
    client = Client.from_environment()
    series, plan = _planned(client, spans, points)
    _warn_of_limits(client, plan, series)


def _planned(
    client: Client, spans: Mapping[Product, Span], points: Sequence[Point]
) -> tuple[dict[tuple[Product, Point], CachedSeries], list[Request]]:
    """What the cache holds, and the requests for the rest."""
    series = {
        (product, point): CachedSeries(client.url, product, point)
        for product in spans
        for point in points
    }
    plan = [
        Request(product, point, *stretch)
        for (product, point), cached in series.items()
        for stretch in _stretches(cached.lacking(_days(product, *spans[product])))
    ]
    return series, plan


def _days(product: Product, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
    earliest, latest = map(day_of, product.days)
    return pd.date_range(max(first.normalize(), earliest), min(last, latest), unit="us")


def _stretches(days: pd.DatetimeIndex) -> Iterator[tuple[pd.Timestamp, pd.Timestamp]]:
    """The first and the last day of each request. None is longer than a year."""
    for run in np.split(days.to_numpy(), np.flatnonzero(np.diff(days) > _CHEAPEST) + 1):
        while len(run):
            some, run = np.split(run, [np.searchsorted(run, run[0] + _LONGEST)])
            yield pd.Timestamp(some[0]), pd.Timestamp(some[-1])


def _size(plan: list[Request]) -> tuple[float, str]:
    calls = sum(request.calls for request in plan)
    points = counted(len({request.point for request in plan}), "point")
    text = f"Fetching from Open-Meteo for {points}, which counts as {counted(ceil(calls), 'call')}."
    return calls, text


def _warn_of_limits(
    client: Client, plan: list[Request], series: Mapping[tuple[Product, Point], CachedSeries]
) -> bool:
    """Whether a warning, now or earlier in the job, says that the hour's calls will not do."""
    days_of: dict[Path, Span] = {}
    for product, point, first, last in plan:
        path = series[product, point].path
        days_of[path] = days_of.get(path, (first, last))[0], last
    if all(
        path in _foretold and _foretold[path][0] <= first and last <= _foretold[path][1]
        for path, (first, last) in days_of.items()
    ):
        return True
    calls, text = _size(plan)
    if client.key or (calls := calls + _spent_within(3600)) <= CALLS_AN_HOUR:
        return False
    days = ceil(calls / CALLS_A_DAY)
    warn(
        f"{text} The free service allows {CALLS_AN_HOUR:,} an hour and {CALLS_A_DAY:,} a day, "
        f"so there it takes {ceil(calls / CALLS_AN_HOUR)} runs of this command, an "
        f"hour apart{f', over {days} days' if days > 1 else ''}. Each resumes the last. To "
        f"need fewer, select with --start or --station, or set {KEY} or {URL}."
    )
    _foretold.update(days_of)
    return True


def _announce(client: Client, plan: list[Request]) -> None:
    calls, text = _size(plan)
    if client.is_free and calls > CALLS_A_MINUTE:
        note(f"{text} At the free service's pace, that is {ceil(calls / CALLS_A_MINUTE)} minutes.")
    elif calls >= _CALLS_FOR_A_NOTE:
        note(text)


def _carry_out(
    client: Client, plan: list[Request], series: Mapping[tuple[Product, Point], CachedSeries]
) -> None:
    holes = 0
    with requests.Session() as session:
        for done, request in enumerate(progress(plan, "Fetching", if_many=True)):
            try:
                if client.is_free:
                    _wait_for_turn(request.calls)
                values = client.get(session, request)
            except ServiceError as error:
                kept = f"{done} of {len(plan)} replies are kept in {cache_folder()}. " * (done > 0)
                raise type(error)(f"{error}\n{kept}Run this again later to resume.") from None
            null = request.holes(values)
            series[request.product, request.point].add(values, null.index[null].normalize())
            holes += null.sum()
    if holes:
        warn(f"Open-Meteo left {counted(holes, 'hour')} null. The next run asks for them again.")


def _wait_for_turn(calls: float) -> None:
    if _spent_within(3600) >= CALLS_AN_HOUR:
        raise LimitError(f"The {CALLS_AN_HOUR:,} free calls of this hour to Open-Meteo are spent.")
    while _spent_within(60) >= CALLS_A_MINUTE:
        sleep(1)
    _spent.append((monotonic(), calls))


def _spent_within(seconds: float) -> float:
    while _spent and _spent[0][0] < monotonic() - 3600:
        _spent.popleft()
    return sum(calls for time, calls in _spent if time >= monotonic() - seconds)
