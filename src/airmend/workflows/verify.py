"""`verify`: score the forecasts that were issued, and report on them."""

from dataclasses import replace
from typing import Any

import pandas as pd

from airmend import io
from airmend.core.files import PathLike, staged_folder
from airmend.core.messages import collected_notes
from airmend.core.options import Names, parse_share
from airmend.core.wording import respelt
from airmend.forecasting.inputs.options import Limits, parse_above
from airmend.io.names import standard_names, with_values_named
from airmend.quality import Data, Overrides, prepare
from airmend.report.verify_page.contents import write_verification
from airmend.standards.scales import Scale, choose_scale, load_scale, name_of
from airmend.verification import Verification, score_issued
from airmend.verification.issued import read_issued
from airmend.verification.result import TABLES
from airmend.workflows.inputs import input_files, option_files
from airmend.workflows.outputs import REPORT, require_files


def verify(
    forecasts: io.Source,
    against: Data,
    output: PathLike | None = None,
    *,
    variables: Names | None = None,
    above: Limits | None = None,
    scale: PathLike | None = None,
    level: float = 90,
    warn_at: float = 50,
    check: bool = True,
    overrides: Overrides | None = None,
    **reading: Any,
) -> Verification:
    """Score issued forecasts on the checked readings that followed, beside persistence.

    Args:
        forecasts: An archive, or any files or tables with `origin` and `time`, by step or by day.
            Bounds such as `pm25_lo` and chances such as `o3_max1h_above_180` are scored too.
        against: The readings, as `read` takes them. Estimates among them are never used.
        output: A folder for the tables and report.html. They appear together.
        variables: By default, every pollutant that is both forecast and measured.
        above: Thresholds to count warnings at, beside those whose chances were issued.
        scale: The index of the categories. By default the forecasts' own, or the country's.
        level: How often the issued intervals were meant to cover the truth.
        warn_at: The chance from which a forecast counts as a warning.
        reading: Options of `read`, for the readings. `timezone` and `date_order` serve both sides.

    >>> import airmend
    >>> data = airmend.generate(stations=2, days=20)
    >>> issued = airmend.forecast(data[data["time"] < "2023-09-15"], "48h", "pm25", "persistence")
    >>> verify(issued, against=data).summary()["figure"].tolist()
    ['1h', 'mean24h', 'index']
    """
    thresholds = parse_above(above)
    shares = parse_share("level", level), parse_share("warn_at", warn_at)
    index = None if scale is None else load_scale(scale)
    if output is not None:
        inputs = input_files(forecasts, against, overrides) + option_files(reading)
        require_files(output, (f"{name}.csv" for name in TABLES), inputs)

    with collected_notes(shown=True) as notes:
        data = prepare(against, check, overrides, **with_values_named(reading, against, variables))
        issued = read_issued(forecasts, reading, data.table, shares[0])
        index = (
            index or _issued_scale(issued) or choose_scale(None, data.table.attrs.get("country"))
        )
        names = standard_names(variables, data.table)
        result = score_issued(issued, data, names, thresholds, index, *shares)
    result = replace(result, notes=list(map(respelt, notes)))
    if output is not None:
        with staged_folder(output) as scratch:
            for name in TABLES:
                io.write(getattr(result, name), scratch / f"{name}.csv")
            write_verification(result, scratch / REPORT)
    return result


def _issued_scale(issued: dict[pd.Timedelta, pd.DataFrame]) -> Scale | None:
    """The built-in scale that most of the issued categories are on, if they name one."""
    named = (table["scale"].mode() for table in issued.values() if "scale" in table)
    editions = (edition for each in named for edition in each)
    return next(map(load_scale, filter(None, map(name_of, editions))), None)
