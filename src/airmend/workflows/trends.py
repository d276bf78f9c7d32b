"""`trend` and `effect`, and the files that they write."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from airmend import io
from airmend.core.errors import InputError
from airmend.core.files import PathLike, staged_folder
from airmend.core.messages import collected_notes, note
from airmend.core.options import Names
from airmend.core.variables import is_pollutant
from airmend.core.wording import respelt
from airmend.io.selection import Moment
from airmend.quality import Data, Overrides, Prepared
from airmend.report.trend_page.effects import write_effects
from airmend.report.trend_page.trends import write_trends
from airmend.trends import Effects, Trends, find_effects, find_trends
from airmend.trends.analysis import SHORTEST_RECORD
from airmend.workflows.inputs import input_files, option_files
from airmend.workflows.outputs import REPORT, job_settings, require_files

Found = TypeVar("Found", Trends, Effects)

# Each file's name, and the field that it holds.
_TREND_FILES = {"trend": "slopes", "changes": "changes", "years": "years", "months": "months"}
_EFFECT_FILES = {"effect": "effects", "placebos": "placebos", "days": "days"}


def trend(
    data: Data,
    output: PathLike | None = None,
    *,
    variables: Names | None = None,
    inputs: Names | None = None,
    level: float = 90,
    check: bool = True,
    overrides: Overrides | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """The slope of each station and of the network, raw and with the weather taken out.

    Args:
        data: A table, or files, as `read` takes them. Estimates in it are never used.
        output: A folder for the slopes, the sudden changes, the years, the months and report.html.
            `airmend.trends.find_trends` returns those tables.
        variables: By default, every pollutant.
        inputs: Further numeric columns, whose effect is to be taken out with the weather's.
        level: How often the intervals should hold the truth.
        check: Leave out the readings that `check` rejects.
        overrides: Readings to keep or reject, as for `check`.
        reading: Options of `read`, and `fetch="weather"`.

    Returns:
        `station variable slope slope_lo slope_hi slope_pct slope_pct_lo slope_pct_hi` in units and
        percent a year. They are normalised where `basis` says so; `raw_slope` and the like never
        are. A record under two years has a `reason` in their place. docs/trends.md has the rest.

    >>> import airmend
    >>> trend(airmend.generate(stations=1, days=800, step="1D"), variables="no2")["basis"].item()
    'normalized'
    """
    options = {"variables": variables, "inputs": inputs, "level": level, "check": check}
    return report_trends(data, output, **options, overrides=overrides, **reading).slopes


def effect(
    data: Data,
    since: Moment,
    treated: Names | None = None,
    output: PathLike | None = None,
    *,
    until: Moment | None = None,
    controls: Names | None = None,
    variables: Names | None = None,
    inputs: Names | None = None,
    level: float = 90,
    check: bool = True,
    overrides: Overrides | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """What the treated stations measured after a measure began, against what was expected.

    Args:
        data: A table, or files, as `read` takes them. Estimates in it are never used.
        since: The first day of the measure.
        treated: The stations that it should have affected. By default, all but the `controls`.
        output: A folder for the effects, the placebo tests, the days and report.html.
            `airmend.trends.find_effects` returns those tables.
        until: The last day. By default, that of the data.
        controls: Stations that it did not affect. By default all the others; with "none", or with
            no others, the weather and the calendar alone say what to expect.
        reading: Options of `read`, and `fetch="weather"`.

    The other options are those of `trend`.

    Returns:
        `station variable effect_pct effect_pct_lo effect_pct_hi`, the same in units as `effect`,
        `observed`, `expected` and a `verdict`. docs/trends.md has the rest.

    >>> import airmend
    >>> data = airmend.generate(stations=3, days=200, step="1D")
    >>> data.loc[(data["station"] == "Centre") & (data["time"] >= "2024-02"), "no2"] *= 0.6
    >>> effect(data, "2024-02-01", ["Centre"], variables="no2")["verdict"].item()
    'fall'
    """
    options = {name: value for name, value in locals().items() if name not in ("data", "reading")}
    return report_effects(data, **options, **reading).effects


def report_trends(data: Data, output: PathLike | None, **options: Any) -> Trends:
    """Find the trends and, if there is an `output`, write their files there."""
    return _reported(find_trends, write_trends, _TREND_FILES, data, output, options)


def report_effects(data: Data, output: PathLike | None, **options: Any) -> Effects:
    """Find the effects and, if there is an `output`, write their files there."""
    return _reported(find_effects, write_effects, _EFFECT_FILES, data, output, options)


def trends_of_run(data: Prepared, variables: Sequence[str], level: float) -> Trends | None:
    """The trends of a run's pollutants, if any has a slope."""
    names, times = list(filter(is_pollutant, variables)), data.table["time"]
    if not names or times.max() - times.min() < SHORTEST_RECORD:
        return None
    try:
        with collected_notes() as notes:
            found = find_trends(data, names, level=level, check=data.check)
    except InputError as error:
        note(f"No trends were worked out. {error.args[0]}")
        return None
    for text in notes:
        note(text)
    return found if found.slopes["slope"].notna().any() else None


def _reported(
    find: Callable[..., Found],
    write_page: Callable[[Found, Path, Sequence[str], Mapping[str, Any]], None],
    files: Mapping[str, str],
    data: Data,
    output: PathLike | None,
    options: dict[str, Any],
) -> Found:
    if output is None:
        return find(data, **options)
    inputs = input_files(data) + option_files(options)
    require_files(output, (f"{name}.csv" for name in files), inputs)
    with collected_notes(shown=True) as notes:
        found = find(data, **options)
    settings = job_settings(inputs, options)
    with staged_folder(output) as scratch:
        for name, field in files.items():
            io.write(getattr(found, field), scratch / f"{name}.csv")
        write_page(found, scratch / REPORT, list(map(respelt, notes)), settings)
    return found
