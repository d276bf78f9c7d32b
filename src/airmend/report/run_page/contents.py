"""The report on a run: its findings, and the order of its sections."""

from math import isnan

from airmend.core.errors import counted
from airmend.core.files import PathLike
from airmend.report import wording
from airmend.report.bundling import chart_library
from airmend.report.page import Page
from airmend.report.result import RunResult
from airmend.report.run_page import (
    accuracy,
    availability,
    categories,
    checks,
    forecasts,
    limits,
    methods,
    patterns,
    places,
    series,
)
from airmend.report.run_page.record import Record

_SECTIONS = (availability, checks, series, accuracy, forecasts, patterns, limits, places, methods)
FIGURES = tuple(draw for module in _SECTIONS for draw in getattr(module, "FIGURES", ()))
_FINDINGS = (
    availability.what_was_read,
    checks.what_was_found,
    availability.what_was_filled,
    accuracy.how_accurate,
    availability.weak_spots,
    limits.how_it_compares,
    categories.what_is_coming,
    forecasts.how_skilful,
)
_POINTS = 2_600_000  # Every hour of 12 stations, 6 pollutants and 4 years, in about 5 MB.


def headlines(result: RunResult) -> list[str]:
    """The findings in plain sentences.

    The first four, or fewer, say what was read, rejected, filled and left empty, and how far off
    the estimates are.
    """
    return _headlines(Record(result))


def write_report(result: RunResult, path: PathLike) -> None:
    """Write the report on a run as one HTML file that needs no network."""
    record = Record(result, _POINTS)
    chart_library()
    stations, times = record.grid.stations, record.grid.times
    place = stations[0] if len(stations) == 1 else counted(len(stations), "station")
    sections = (module.section(record) for module in _SECTIONS)
    Page(
        kicker="Air quality report",
        title=result.title or f"Air quality at {place}",
        subtitle=f"{wording.date(times[0])} to {wording.date(times[-1])}",
        warning=_warning(record),
        tiles=_tiles(record),
        findings=_headlines(record),
        sections=[section for section in sections if section],
    ).write(path)


def _warning(record: Record) -> str:
    if record.result.synthetic:
        return "These data are synthetic: no real place was measured."
    if record.modelled:
        return "These data come from a model. What this page calls a reading was not measured."
    return ""


def _tiles(record: Record) -> list[tuple[str, str]]:
    if not record.tracks:
        return []
    total, track = availability.tally(record).sum(), next(iter(record.tracks.values()))
    mean, error = track.mean_reading, accuracy.expected_error(track)
    held, kind = ("has a value", "value") if record.modelled else ("was measured", "reading")
    tiles = [
        (wording.percent(total["measured"] / total["expected"]), f"of the record {held}"),
        (f"{total['estimated']:,}", "values were estimated, and are flagged"),
    ]
    if not isnan(mean):
        tiles.insert(0, (wording.amount(mean, track.name), f"mean {track.label} {kind}"))
    if not isnan(error):
        tiles.append((wording.amount(error, track.name), f"mean error of a {track.label} estimate"))
    return tiles


def _headlines(record: Record) -> list[str]:
    return [sentence for tell in _FINDINGS for sentence in tell(record)]
