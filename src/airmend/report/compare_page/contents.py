"""The report on a comparison: its headline numbers, and the order of its sections."""

import re
from collections.abc import Mapping
from pathlib import PurePath

from airmend.comparison.result import Comparison
from airmend.comparison.verdict import is_short
from airmend.core.errors import counted
from airmend.core.files import PathLike
from airmend.report import wording
from airmend.report.compare_page import breakdown, predictions, ranking
from airmend.report.compare_page.data import VariableScores, scores_by_variable
from airmend.report.page import BulletList, Command, Page, Section, panel, settings_table

FIGURES = (
    ranking.metrics,
    ranking.agreement,
    ranking.speed,
    ranking.critical_difference,
    *breakdown.FIGURES,
    predictions.series,
    predictions.case,
    predictions.errors,
    predictions.scatter,
)
_FEWEST_TO_JUDGE = 200  # Readings, for the coverage of one kind of gap or one day ahead.
_TASKS = {"fill": "gap-filling method", "forecast": "forecasting method"}
_PROTOCOLS = {
    "fill": "Real readings were hidden before any method or check saw the data. Each method then "
    "filled them, and all were scored on the same readings.",
    "forecast": "Each method forecast from the same origins, with nothing from after an origin, "
    "and all were scored on the same readings.",
}


def write_comparison(result: Comparison, path: PathLike) -> None:
    """Write the report on a comparison as one HTML file that needs no network."""
    each = scores_by_variable(result)
    times = result.predictions["time"].dropna()
    subtitle = wording.joined(data.label for data in each.values())
    if len(times):
        subtitle += f" at {counted(result.predictions['station'].nunique(), 'station')}, tested "
        subtitle += f"from {wording.dates(times.min(), times.max())}"
    if files := result.settings["data"].get("files"):
        subtitle = f"{wording.joined((PurePath(each).name for each in files), 3)}: {subtitle}"
    verdicts = [wording.spelt_out(line, _names(result)) for line in result.verdict.splitlines()]
    Page(
        category="Method comparison",
        title=f"{counted(result.ranking['method'].nunique(), _TASKS[result.task])} compared",
        subtitle=subtitle,
        tiles=_tiles(next(iter(each.values()))),
        headlines=[
            *verdicts,
            *filter(None, map(_local_shortfall, each.values())),
            *result.failures,
        ],
        warning=result.settings.get("warning", ""),
        sections=_sections(result, each),
    ).write(path)


def _names(result: Comparison) -> set[str]:
    """The user's own words, which stay as they are."""
    methods = (
        word for each in result.settings["methods"] for word in re.split(r"\W", each["label"])
    )
    return {*methods, *result.predictions["station"].unique()}


def _local_shortfall(data: VariableScores) -> str:
    """A sentence on the winner's intervals, if they fall short only for some gaps or days."""
    level = data.result.settings["level"]
    if not data.methods or is_short(data.working["coverage"].iloc[0], level):
        return ""
    rows = data.scores[data.scores["by"].isin(["gap", "forecast_day"])]
    rows = rows[(rows["method"] == data.methods[0]) & (rows["n"] >= _FEWEST_TO_JUDGE)]
    if (short := rows[is_short(rows["coverage"], level)]).empty:
        return ""
    worst = short.loc[short["coverage"].idxmin()]
    where = f"in gaps of {wording.spelt_out(worst['group'])}"
    if data.task == "forecast":
        where = f"on day {int(worst['group']) + 1} of a forecast"
    return (
        f"The {level:g}% intervals of {worst['method']} for {data.label} fall short {where}: they "
        f"held {wording.percent(worst['coverage'] / 100)} of {worst['n']:,} readings."
    )


def _tiles(data: VariableScores) -> list[tuple[str, str]]:
    if data.working.empty:
        return []
    best, metric = data.working.iloc[0], data.metric
    tiles = [
        (best["method"], f"ranks first for {data.label}"),
        (wording.amount(best[metric], data.name), f"is its {metric.upper()}"),
    ]
    if len(data.working) > 1 and (second := data.working.iloc[1])[metric] > 0:
        lead = wording.percent(1 - best[metric] / second[metric])
        tiles.append((lead, f"less than that of {second['method']}, in second place"))
    return [*tiles, (f"{best['n']:,.0f}", "values were scored for each method")]


def _sections(result: Comparison, each: Mapping[str, VariableScores]) -> list[Section]:
    return [
        Section(
            "Ranking",
            "The ranking",
            _PROTOCOLS[result.task],
            [
                *map(ranking.ranking_table, each.values()),
                panel(ranking.metrics, each, half=True),
                panel(ranking.agreement, each, half=True),
            ],
        ),
        Section(
            "Significance",
            "Could the differences be chance?",
            "Errors that are close in time go together, so the tests count blocks of time, pooled "
            "over stations, and not single readings.",
            [panel(ranking.critical_difference, each), *map(ranking.tests_table, each.values())],
        ),
        Section(
            "Breakdown",
            "Where each method does well",
            "The method that wins overall need not win everywhere.",
            breakdown.panels(each),
        ),
        Section(
            "Errors",
            "What the errors look like",
            "Look for methods that flatten peaks, or that are always too high or too low.",
            [
                panel(predictions.series, each),
                panel(predictions.case, each),
                panel(predictions.scatter, each, half=True),
                panel(predictions.errors, each, half=True),
            ],
        ),
        Section(
            "Settings",
            "Time and settings",
            "The same data, settings and versions give the same scores.",
            [
                panel(ranking.speed, each),
                BulletList("Notes", wording.for_readers(result.notes, _names(result))),
                Command("To repeat this comparison", result.settings.get("command", "")),
                settings_table(result.settings),
            ],
        ),
    ]
