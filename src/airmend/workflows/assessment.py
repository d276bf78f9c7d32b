"""Air-quality indices and summaries of files or tables."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from airmend.core.errors import InputError, choose, counted, listed
from airmend.core.files import PathLike
from airmend.core.flags import FLAG, FLAGS, LO, is_estimate
from airmend.core.messages import note, warn
from airmend.core.options import DAY, HOUR, Names, parse_count, parse_names, parse_share
from airmend.core.variables import INDEX_PREFIX, KEYS, MODEL, ORIGIN, POLLUTANTS, SOURCE, describe
from airmend.io.joining.joins import is_model
from airmend.io.names import standard_names, with_values_named
from airmend.io.row_labels import labelled_like
from airmend.quality import Data, Overrides, Prepared, prepare
from airmend.standards.averaging import parse_capture
from airmend.standards.index import index_table, stands_alone
from airmend.standards.limits import Capture, Standard, load_limits
from airmend.standards.outlook import indexed_pollutants
from airmend.standards.scales import Scale, choose_scale, load_scale
from airmend.standards.series import StationSeries, columns_of
from airmend.standards.summary import Summary
from airmend.workflows.groups import GROUPINGS, summarize_groups

DRAWS = 39  # The second lowest and second highest then bound a 90% interval.


def aqi(
    data: Data,
    scale: PathLike | Scale | None = None,
    *,
    by: str | None = None,
    partial: bool | None = None,
    check: bool = True,
    overrides: Overrides | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Work out an air-quality index under its own averaging, rounding and minimum-data rules.

    Args:
        data: A table, or files, as `read` takes them. Estimates in it are used, and marked.
        scale: A built-in scale's name, or a TOML file. By default that of the files' country, or
            else the US one.
        by: "hour" for the running index of each hour, or "day" for that of each calendar day. By
            default, "hour" if the data are hourly or finer.
        partial: Give an index even where there are fewer pollutants than the scale asks for. By
            default only a table of one pollutant, or of particles alone, gets one.
        check: Leave out the readings that `check` rejects.
        overrides: Readings to keep or reject, as for `check`.
        reading: Options of `read`.

    Returns:
        `time station aqi category pollutant`, a sub-index such as `aqi_pm25` for each pollutant,
        `estimated` (whether an estimate went in), `complete` (whether the scale's minimum is met),
        `advice` and `scale`. Data with readings such as <2.5 also get `censored`.

    >>> day = pd.DataFrame({"time": ["2024-01-01"], "pm25": [35.9]})
    >>> aqi(day, "us")[["aqi", "category"]].to_numpy().tolist()
    [[102.0, 'Unhealthy for Sensitive Groups']]
    """
    scale = None if scale is None else load_scale(scale)
    by = None if by is None else choose("period", by, ("hour", "day"))
    prepared = prepare(data, check, overrides, **reading)
    table, numeric = prepared.table, _numeric(prepared.table)
    scale = choose_scale(scale, table.attrs.get("country"))
    coarse = prepared.step_for([n for n in scale.pollutants if n in numeric]) > HOUR
    if by == "hour" and coarse:
        raise InputError("An hourly index needs hourly data of every series. Use --by day.")
    daily = coarse or by == "day"
    pollutants = indexed_pollutants(scale, numeric, daily)
    _require_any(table, pollutants, f"the scale's pollutants ({listed(scale.pollutants)})")
    held = [name for name in pollutants if table[columns_of(name, numeric)].notna().any(axis=None)]
    alone = partial is None and stands_alone(scale, held)
    partial = partial or alone
    if alone:
        only = " and ".join(describe(name).label for name in held)
        warn(f"This is the index of {only} alone. The overall one needs {scale.needs}.")
        scale = replace(scale, edition=f"{scale.edition}; {only} only")
    _, parts = _checked(prepared, pollutants)
    result = _joined(index_table(each, scale, pollutants, daily, partial) for each in parts)
    if ORIGIN in table:
        warn("`airmend forecast --scale` gives each day's category with its probability.")
    if _source(table):
        result = result.assign(estimated=True)
    same_rows = prepared.steps.rows.min() == (DAY if daily else HOUR)
    return labelled_like(result, data, reading) if same_rows else result


def summarize(
    data: Data,
    by: str = "year",
    limits: PathLike | Standard = "who",
    *,
    with_who: bool = False,
    variables: Names | None = None,
    percentiles: Iterable[float] | str = (50, 95, 98),
    capture: float | None = None,
    draws: int | Iterable[pd.DataFrame] = DRAWS,
    level: float = 90,
    check: bool = True,
    overrides: Overrides | None = None,
    seed: int = 0,
    **reading: Any,
) -> pd.DataFrame:
    """Means, percentiles, exceedances and verdicts under a standard's capture rule.

    Args:
        data: A table, or files, as `read` takes them.
        by: "day", "month", "season" or "year". "hour", "weekday" and "wd" pool the whole
            record by that, and give means with intervals but no limits.
        limits: A built-in standard's name, or a TOML file.
        with_who: Add `who_verdict`, `who_days_above` and the like, by the WHO's guidelines.
        variables: By default, every pollutant.
        percentiles: Of the daily means, each from 0 to 100.
        capture: A percentage to ask of a month, season or year in place of the standard's rule.
        draws: For the intervals of a filled table: completed tables, as from `Filler.draws`, or how
            many to make from the table's own intervals. 0 gives none.
        level: How often those intervals should cover the truth. With a number of draws, it must
            be the level at which the table was filled.
        check: Leave out the readings that `check` rejects.
        overrides: Readings to keep or reject, as for `check`.
        seed: The seed of the draws that are made here.
        reading: Options of `read`.

    Returns:
        One row per station, period and variable: `time station variable capture mean` and more,
        all from readings alone. A filled table also gets `mean_filled`, `mean_filled_lo`,
        `mean_filled_hi` and so on. docs/summaries.md lists the columns.

    >>> april_on = pd.DataFrame({"time": pd.date_range("2023-04-01", "2023-12-31"), "pm25": 8.0})
    >>> summarize(april_on)[["capture", "mean", "verdict"]].round().to_numpy().tolist()
    [[75.0, 8.0, 'fail']]
    """
    by = choose("period", by, ("day", "month", "season", "year", *GROUPINGS))
    standard, share, points = load_limits(limits), parse_share("level", level), _points(percentiles)
    if capture is not None:
        needed = parse_capture(capture)
        edition = f"{standard.edition}, capture {needed:.0%}"
        standard = replace(standard, edition=edition, capture=Capture(100 * needed))
    if isinstance(draws, pd.DataFrame):
        raise InputError("draws takes several tables, as Filler.draws yields them, or a number.")
    if isinstance(draws, str) or not isinstance(draws, Iterable):
        draws = parse_count("draws", draws)  # type: ignore[arg-type]
    reading = with_values_named(reading, data, variables)
    prepared = prepare(data, check, overrides, **reading)
    names = _summarized(prepared.table, standard_names(variables, prepared.table), standard)
    if by in GROUPINGS:
        return summarize_groups(prepared, names, by, share)
    table, parts = _checked(prepared, names, share)
    columns = [each for name in names for each in columns_of(name, table)]
    flagged = [
        name
        for name in columns
        if is_estimate(table, name).any()
        or (name + LO in table and name + FLAG in table and table[name + FLAG].dtype == FLAGS)
    ]
    if not flagged and not isinstance(draws, int):
        raise InputError("draws go with a filled table. Summarize the result of fill instead.")
    summaries = [Summary(each, names, standard, by, points, share, with_who) for each in parts]
    if isinstance(draws, int):
        draws = _draws(table, flagged, draws, share, seed)
    drawn = [[summary.drawn(draw) for summary in summaries] for draw in draws]
    if 0 < len(drawn) < (1 + share) / (1 - share) - 1e-9:
        warn(f"With {counted(len(drawn), 'draw')}, intervals cover less than {share:.0%}.")
    result = _joined(
        summary.table([each[at] for each in drawn] if flagged else None)
        for at, summary in enumerate(summaries)
    )
    if source := _source(table):
        warn("These values come from a model, so they get no verdict.")
        result[SOURCE] = source
        result[result.columns[result.columns.str.endswith(("verdict", "reason"))]] = None
    _note_empty_means(result, by, standard)
    return result


def _note_empty_means(result: pd.DataFrame, by: str, standard: Standard) -> None:
    if short := int((~result["complete"] & (result["capture"] > 0)).sum()):
        filled = "`mean_filled` or " if "mean_filled" in result else ""
        shorter = ", or use --by month" if by == "year" and not result["complete"].any() else ""
        note(
            f"In {short:,} of {counted(len(result), 'summary row')}, the readings are too few for "
            f"the capture rule ({standard.edition}), so `mean` is empty. "
            f"See {filled}`available_mean`{shorter}."
        )


def _summarized(table: pd.DataFrame, asked: list[str], standard: Standard) -> list[str]:
    """The variables to summarize."""
    numeric = _numeric(table)
    known = [n for n in dict.fromkeys([*POLLUTANTS, *standard.limits]) if columns_of(n, numeric)]
    for name in asked:
        if choose("variable", name, dict.fromkeys(known + numeric)) in ("wd", "rain"):
            raise InputError(f"{name} has no plain mean. Use `airmend convert --step` for it.")
    _require_any(table, asked or known, "the pollutants")
    return asked or known


def _numeric(table: pd.DataFrame) -> list[str]:
    return [name for name, kind in table.dtypes.items() if kind.kind in "fiu"]


def _require_any(table: pd.DataFrame, found: Sequence[str], wanted: str) -> None:
    if found:
        return
    indexed = any(str(name).startswith(INDEX_PREFIX) for name in table)
    remedy = (
        "They hold index values: convert those with --from-aqi, such as --from-aqi us-2012."
        if indexed
        else f"Their columns are {listed(table.columns)}."
    )
    raise InputError(f"The data have none of {wanted}. {remedy}")


def _points(percentiles: Iterable[float] | str) -> list[float]:
    try:
        points = [float(each) for each in parse_names(percentiles)]  # type: ignore[arg-type]
        if all(0 <= point <= 100 for point in points):
            return list(dict.fromkeys(points))
    except (TypeError, ValueError):
        pass
    raise InputError(f"percentiles must be numbers from 0 to 100 like 50,98, not {percentiles!r}.")


def _checked(
    data: Prepared, names: Sequence[str], level: float = 0.9
) -> tuple[pd.DataFrame, list[StationSeries]]:
    """The table without its rejected readings, and these variables laid out for averaging.

    A forecast gives its expected values, since a mean of medians is too low, and is not checked.
    """
    columns = [each for name in names for each in columns_of(name, data.table)]
    if ORIGIN in data.table:
        expected = {
            name: data.table[mean] for name in columns if (mean := f"{name}_mean") in data.table
        }
        if expected:
            note(f"Using the forecast's means, such as {min(expected)}_mean, not its medians.")
        data = replace(data, table=data.table.assign(**expected), check=False)
    data = data.checked(columns, level)
    return data.table, StationSeries.split(data.table, data.steps, columns)


def _source(table: pd.DataFrame) -> str | None:
    """What a table holds, unless that is measurements."""
    return "forecast" if ORIGIN in table else MODEL if is_model(table) else None


def _draws(
    table: pd.DataFrame, flagged: list[str], count: int, level: float, seed: int
) -> Iterable[pd.DataFrame]:
    names = [name for name in flagged if is_estimate(table, name).any()]
    if not (names and count):
        return ()
    from airmend.imputation.draws import table_draws

    return table_draws(table, names, count, level, seed)


def _joined(results: Iterable[pd.DataFrame]) -> pd.DataFrame:
    parts = list(results)
    if len(parts) == 1:
        return parts[0]
    marked = [part["censored"] for part in parts if "censored" in part]
    if marked:
        parts = [
            part.assign(censored=part.get("censored", marked[0].dtype.type(0))) for part in parts
        ]
    return pd.concat(parts).sort_values(KEYS[::-1], kind="stable", ignore_index=True)
