"""The FILES argument and the reading options, which every command that takes data shares."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from airmend.cli.options import declared, parse_pairs, valued

if TYPE_CHECKING:
    import pandas as pd

    from airmend.quality import Overrides, Prepared


@dataclass(frozen=True)
class Source:
    """The user's files, and those of `read`'s keywords that were given."""

    files: list[str]
    options: dict[str, Any]

    def paths(self, *others: Path | None) -> list[Path]:
        """Every file that will be read, with those of other options; none may be an output."""
        from airmend.io import expand

        stations = [self.options["stations"]] if "stations" in self.options else []
        files = expand([*self.files, *self.options.get("modelled", []), *stations])
        return [*files, *filter(None, others)]

    def read(self) -> pd.DataFrame:
        """The standard table."""
        from airmend.io import read
        from airmend.quality import prepare

        source, fetching = self.split()
        table = read(source.files, **source.options)
        return prepare(table, False, **fetching).table if fetching else table

    def split(self) -> tuple[Source, dict[str, Any]]:
        """The source without --fetch and --location, and those, for an estimator to take."""
        from airmend.io.options import FETCHING

        options = dict(self.options)
        fetching = {name: options.pop(name) for name in FETCHING if name in options}
        return Source(self.files, options), fetching

    def prepare(self, check: bool, overrides: Overrides | None) -> Prepared:
        """The data, whose readings are checked before any averaging."""
        from airmend.quality import prepare

        return prepare(self.files, check, overrides, **self.options)


def _source(
    files: Annotated[list[str], Argument(metavar="FILES", help="Files, globs or folders.")],
    start: Annotated[str | None, valued("DATE", "The first date or time to keep.")] = None,
    end: Annotated[str | None, valued("DATE", "The last to keep; a date includes its day.")] = None,
    station: Annotated[list[str] | None, valued("NAMES", "Keep only these stations.")] = None,
    step: Annotated[str | None, valued("DURATION", "Average to this step, such as 1D.")] = None,
    step_capture: Annotated[
        float | None, valued("PERCENT", "How much of a step an average needs. Default: 75.")
    ] = None,
    city_mean: Annotated[bool, Option("--city-mean", help="Average the stations.")] = False,
    stations: Annotated[str | None, valued("FILE", "A list of station, lat and lon.")] = None,
    column: Annotated[
        list[str] | None, valued("HEADER=NAME", "What a column holds, such as Datum=time.")
    ] = None,
    unit: Annotated[list[str] | None, valued("NAME=UNIT", "A unit, such as no2=ppb.")] = None,
    timezone: Annotated[
        str | None, valued("ZONE", "The stations' zone, such as Asia/Kolkata or +05:30.")
    ] = None,
    time_label: Annotated[
        str | None, valued("start|end", "Which end of its period a stamp marks.")
    ] = None,
    date_order: Annotated[str | None, valued("dmy|mdy|ymd", "How to read 01/02/2024.")] = None,
    encoding: Annotated[
        str | None, valued("NAME", "That of text files, such as big5. Default: detected.")
    ] = None,
    prefer: Annotated[
        str | None, valued("first|last", "Which of two conflicting rows wins.")
    ] = None,
    modelled: Annotated[
        list[str] | None, valued("FILE", "A chemical model's output, to join as an input.")
    ] = None,
    correct: Annotated[str | None, valued("epa", "Correct PurpleAir PM2.5 for humidity.")] = None,
    from_aqi: Annotated[
        str | None, valued("SCALE", "Turn index values into approximate concentrations.")
    ] = None,
    fetch: Annotated[
        str | None, valued("NAMES", "Get `weather` or `weather,cams` from Open-Meteo.")
    ] = None,
    location: Annotated[
        str | None, valued("LAT,LON", "Where to fetch for stations without coordinates.")
    ] = None,
) -> Source:
    given = locals() | {
        "column": parse_pairs("--column", column),
        "unit": parse_pairs("--unit", unit),
    }
    del given["files"]
    options = {name: value for name, value in given.items() if value or isinstance(value, float)}
    return Source(files, options)


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's first parameter, a `Source`, by FILES and the reading options."""
    shared = inspect.signature(_source, eval_str=True).parameters
    own = list(inspect.signature(command, eval_str=True).parameters.values())[1:]

    @functools.wraps(command)
    def with_source(**given: Any) -> None:
        source = _source(**{name: given.pop(name) for name in shared})
        command(source, **given)

    return declared(with_source, [*own, *shared.values()])
