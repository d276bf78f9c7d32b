"""The report on a run: its headlines, and the order of its sections."""

from math import isnan

from airmend.core.files import PathLike
from airmend.report import wording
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
    trends,
    wind,
)
from airmend.report.run_page.data import RunData

_SECTIONS = (
    availability,
    checks,
    series,
    accuracy,
    forecasts,
    patterns,
    trends,
    wind,
    limits,
    places,
    methods,
)
FIGURES = tuple(draw for module in _SECTIONS for draw in getattr(module, "FIGURES", ()))
_ACCOUNT = (
    availability.extent_headline,
    checks.checks_headline,
    availability.filling_headline,
    accuracy.accuracy_headline,
)
_HEADLINES = (
    patterns.level_headline,
    limits.limits_headlines,
    categories.outlook_headlines,
    categories.silence_headlines,
    forecasts.skill_headline,
    trends.trend_headlines,
    wind.wind_headline,
    *_ACCOUNT,
    availability.gap_headlines,
)
_POINTS = 2_600_000  # Every hour of 12 stations, 6 pollutants and 4 years, in about 5 MB.


def headlines(result: RunResult) -> list[str]:
    """The findings in plain sentences: how bad the air is, what is coming, and then the data."""
    return _headlines(RunData(result))


def account(result: RunResult) -> list[str]:
    """The findings on what was read, rejected and filled, and on the error of the estimates."""
    run = RunData(result)
    return [sentence for write in _ACCOUNT for sentence in write(run)]


def write_report(result: RunResult, path: PathLike) -> None:
    """Write the report on a run as one HTML file that needs no network."""
    run = RunData(result, _POINTS)
    sections = (module.section(run) for module in _SECTIONS)
    Page(
        category="Air quality report",
        title=result.title or f"Air quality at {wording.place(run.grid.stations)}",
        subtitle=wording.dates(*run.grid.times[[0, -1]]),
        warning=warning(run),
        tiles=_tiles(run),
        headlines=_headlines(run),
        sections=[section for section in sections if section],
    ).write(path)


def warning(run: RunData) -> str:
    """What a reader of the page, or of any one figure, must know about the data."""
    if run.result.synthetic:
        return "These data are synthetic: no real place was measured."
    if run.modelled:
        return "These data come from a model. What is called a reading here was not measured."
    return ""


def _tiles(run: RunData) -> list[tuple[str, str]]:
    if not run.by_variable:
        return []
    total, data = availability.step_counts(run).sum(), next(iter(run.by_variable.values()))
    mean, error = data.mean_reading, data.expected_error
    held, kind = ("has a value", "value") if run.modelled else ("was measured", "reading")
    tiles = [
        (wording.percent(total["measured"] / total["expected"]), f"of the record {held}"),
        (f"{total['estimated']:,}", "values were estimated, and are marked so"),
    ]
    if not isnan(mean):
        tiles.insert(0, (wording.amount(mean, data.name), f"mean {data.label} {kind}"))
    if not isnan(error):
        tiles.append((wording.amount(error, data.name), f"mean error of a {data.label} estimate"))
    return tiles


def _headlines(run: RunData) -> list[str]:
    return [sentence for write in _HEADLINES for sentence in write(run)]
