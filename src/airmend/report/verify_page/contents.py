"""The report on issued forecasts: its findings, and the order of its sections."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from airmend.core.errors import counted
from airmend.core.files import PathLike
from airmend.core.variables import ORIGIN, describe
from airmend.report import wording
from airmend.report.compare_page import breakdown, predictions
from airmend.report.page import BulletList, FigurePanel, Page, Section, Table, panel
from airmend.report.verify_page import warnings
from airmend.report.verify_page.data import figure_label, main_scores
from airmend.verification import Verification
from airmend.verification.issued import EVERY
from airmend.verification.warnings import EACH_STATION

FIGURES = (
    breakdown.by_length,
    breakdown.coverage,
    breakdown.by_station,
    predictions.scatter,
    warnings.outcomes,
)
_MOST_EVENTS = 3


def headlines(result: Verification) -> list[str]:
    """The findings in plain sentences: drift, errors, warnings, and what was not scored."""
    parts = (_drift_headlines, _error_headlines, _warning_headlines, _unscored_headlines)
    return [sentence for write in parts for sentence in write(result)]


def write_verification(result: Verification, path: PathLike) -> None:
    """Write the report as one HTML file that needs no network."""
    each, rows, first = main_scores(result), result.pairs[0].rows, result.summary().iloc[0]
    tiles = [
        (wording.amount(first["mae"], first["variable"]), f"mean error of {_label(first)}"),
        (
            wording.amount(first["mae_persistence"], first["variable"]),
            "for repeating the last reading",
        ),
    ]
    if pd.notna(first["coverage"]):
        level = wording.level(result.level)
        tiles.append((f"{first['coverage']:.0f}%", f"of readings fell in the {level} intervals"))
    reliability = warnings.reliability(result)
    notes = wording.for_readers(result.notes, result.stations)
    sections = [
        Section(
            "Errors",
            "How far off the forecasts were",
            "Only readings that passed the checks were used. Repeating the last reading, or "
            "persistence, is the forecast to beat.",
            [
                _scores_table(result),
                *breakdown.panels(each),
                panel(predictions.scatter, each, half=True),
            ],
        ),
        Section(
            "Warnings",
            "Were the bad days called?",
            "Warnings rest on each day's mean, peak or category. Days count from the origin's.",
            [
                panel(warnings.outcomes, each),
                warnings.warnings_table(result),
                warnings.categories_table(result),
                FigurePanel("reliability", {"": reliability} if reliability else {}),
            ],
        ),
        Section(
            "Notes",
            "What was left out",
            "The CSV files beside this page have every score, by day ahead, station and month.",
            [_unscored_table(result), BulletList("Notes", notes)],
        ),
    ]
    Page(
        category="Forecast verification",
        title=f"{counted(rows[ORIGIN].nunique(), 'issued forecast')} verified",
        subtitle=f"{counted(rows['station'].nunique(), 'station')}, "
        + wording.dates(rows["time"].min(), rows["time"].max()),
        tiles=[*tiles, (f"{first['n']:,}", "such values were scored")],
        headlines=headlines(result),
        sections=sections,
    ).write(path)


def _label(row: pd.Series) -> str:
    return figure_label(row["variable"], row["figure"])


def _drift_headlines(result: Verification) -> Iterator[str]:
    table = result.drift
    for row in table[table["status"] == "drifted"].itertuples():
        yield (
            f"The {describe(row.variable).label} model has drifted, and should be refitted: since "
            f"{wording.date(row.since)}, {row.signs}."
        )
    if (table["status"] == "steady").all():
        yield "The latest forecasts show no drift, so the model needs no refit yet."
    elif (table["status"] != "drifted").all():
        yield "It takes two weeks of forecasts to tell whether the model has drifted."


def _error_headlines(result: Verification) -> Iterator[str]:
    overall = result.summary()
    for _, row in overall.merge(result.drift[["variable", "figure"]]).iterrows():
        text = f"{_label(row)}: off by {wording.amount(row['mae'], row['variable'])} on average"
        if pd.notna(row["mae_persistence"]):
            text += f", against {wording.number(row['mae_persistence'])} for persistence"
        if pd.notna(row["coverage"]):
            level = wording.level(result.level)
            text += f". The {level} intervals held {row['coverage']:.0f}% of the readings"
        yield text + "."
    judged = overall.dropna(subset="mqi")
    verdicts = [
        f"{wording.joined(describe(name).label for name in rows['variable'])} "
        f"{'meet' if met else 'miss'}{('s' if met else 'es') * (len(rows) == 1)} it"
        for met, rows in judged.groupby(judged["mqi"] <= 1, sort=False)
    ]
    if verdicts:
        yield f"FAIRMODE's objective is an indicator of at most 1: {', and '.join(verdicts)}."


def _warning_headlines(result: Verification) -> Iterator[str]:
    rows = warnings.daily_warnings(result)
    if rows.empty:
        return
    rows = rows[(rows["area"] == EACH_STATION) & (rows["hits"] + rows["misses"] > 0)]
    # Thresholds come first. Of the categories, the worst that was reached matters most.
    rows = pd.concat([rows[rows["category"].isna()], rows[rows["category"].notna()].tail(2)])
    events = warnings.event_labels(rows.head(_MOST_EVENTS), result.scale)
    for row, event in zip(rows.itertuples(), events, strict=False):
        yield (
            f"{event}: forecasts for {warnings.ahead(row.day)} warned of {row.hits:,} of the "
            f"{counted(row.hits + row.misses, 'station-day')}, with "
            f"{counted(row.false_alarms, 'false alarm')}."
        )
    if len(table := result.categories):
        day = warnings.next_day(table)
        table = table[table["day"] == day]
        apart = np.abs(table["forecast"].cat.codes - table["observed"].cat.codes)
        exact, near = (table["count"][apart <= n].sum() / table["count"].sum() for n in (0, 1))
        yield (
            f"The category for {warnings.ahead(day)} was right {exact:.0%} of the time, and at "
            f"most one off {near:.0%} of the time."
        )


def _unscored_headlines(result: Verification) -> Iterator[str]:
    table, first = result.unscored, result.pairs[0]
    own = (table["variable"] == first.variable) & (table["figure"] == first.figure)
    rows = table[own | (table["variable"] == EVERY)]
    if len(rows):
        reasons = "; ".join(f"{why}: {count:,}" for why, count in rows[["reason", "count"]].values)
        label = figure_label(first.variable, first.figure)
        yield f"Not scored, for {label}: {counted(rows['count'].sum(), 'value')} ({reasons})."


def _scores_table(result: Verification) -> Table:
    rows = result.scores[result.scores["by"] == "all"]
    cells = {
        "Forecast of": rows.apply(_label, axis=1),
        "Values": rows["n"].map("{:,}".format),
        "Mean error": rows["mae"].map(wording.number),
        "That of persistence": rows["mae_persistence"].map(wording.number),
        "Bias": list(map(wording.number, rows["bias"], rows["mae"])),
        "Correlation": rows["r"].map(wording.fraction),
        "In the interval": (rows["coverage"] / 100).map(wording.percent),
        "FAIRMODE indicator": rows["mqi"].map(wording.fraction),
    }
    caption = (
        "Errors are absolute, and in each pollutant's unit. FAIRMODE's indicator sets the error "
        "against that of persistence, and is the value that nine in ten stations meet."
    )
    return Table("Overall scores", pd.DataFrame(cells), caption)


def _unscored_table(result: Verification) -> Table:
    rows = [
        ("Whole rows" if name == EVERY else figure_label(name, figure), why.capitalize(), f"{n:,}")
        for name, figure, why, n in result.unscored.to_numpy()
    ]
    cells = pd.DataFrame(rows, columns=["Forecast of", "Reason", "Values"])
    return Table("Not scored", cells, words=range(2), folded=True)
