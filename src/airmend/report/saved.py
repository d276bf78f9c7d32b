"""A run's files, and reading a run's or a comparison's folder back to draw from it."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from airmend import io
from airmend.comparison import result as comparison
from airmend.comparison.result import SETTINGS_FILE, Comparison
from airmend.core.errors import InputError
from airmend.core.files import PathLike, write_json
from airmend.core.messages import collected_notes, progress
from airmend.core.options import parse_share
from airmend.core.variables import KEYS, ORIGIN
from airmend.io.text.cells import unescape_formulas
from airmend.report.result import RunResult
from airmend.standards.scales import Scale, name_of
from airmend.trends import Trends

_TABLES = ("filled", "findings", "forecast", "outlook", "summary")  # Fields of RunResult.
# What only the figures need goes in a folder of its own.
_DETAILS = ("fill_errors", "forecast_errors", "drivers", "model_errors")
_TRENDS = ("slopes", "changes", "years", "months")
_FOLDER, _FACTS = "details", "details/report.json"
RUN_FILES = (
    *(f"{name}.csv" for name in _TABLES),
    *(f"{_FOLDER}/{name}.parquet" for name in _DETAILS + _TRENDS),
    _FACTS,
    SETTINGS_FILE,
)
_TEXTS = ("station", "variable", "method", "group", "scenario", "category")


def save_run(result: RunResult, folder: Path, **others: pd.DataFrame) -> None:
    """Write `RUN_FILES` and any other tables. One that the run lacks is empty, not left over."""
    tables = {name: getattr(result, name) for name in _TABLES}
    write_tables(tables | others, result.settings, folder)
    details = {name: getattr(result, name) for name in _DETAILS}
    details |= {name: getattr(result.trends, name, None) for name in _TRENDS}
    if result.drivers is not None:  # The figure shows their means over the leads.
        each = result.drivers.groupby(["station", "variable", "driver"], sort=False, observed=True)
        details["drivers"] = each["effect"].mean().reset_index()
    (folder / _FOLDER).mkdir()
    for name, table in details.items():
        table = pd.DataFrame() if table is None else table
        table.to_parquet(folder / _FOLDER / f"{name}.parquet", index=False)
    facts = {name: getattr(result, name) for name in ("level", "notes", "title", "synthetic")}
    write_json(facts | {"scale": _scale_name(result)}, folder / _FACTS)


def write_tables(
    tables: Mapping[str, pd.DataFrame | None], settings: Mapping[str, Any], folder: Path
) -> None:
    """Write a run's settings, and its tables as CSV. One that is None gets only a header."""
    for name, table in progress(tables.items(), "Writing the tables"):
        io.write(pd.DataFrame(columns=KEYS) if table is None else table, folder / f"{name}.csv")
    write_json(settings, folder / SETTINGS_FILE)


def is_saved(source: object) -> bool:
    """Whether this is the path of a folder of airmend's results, and not of data."""
    if not isinstance(source, str | os.PathLike) or not os.path.isdir(source):  # noqa: PTH112
        return False
    names = {path.name for path in Path(source).iterdir()}
    return SETTINGS_FILE in names and bool(names & {"report.html", "filled.csv", "predictions.csv"})


def load_result(folder: PathLike) -> RunResult | Comparison:
    """What `run` or `compare` wrote in a folder."""
    folder = Path(folder)
    try:
        if (folder / "predictions.csv").is_file():
            return _load_comparison(folder)
        if (folder / "filled.csv").is_file():
            return _load_run(folder)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The results in {folder} are incomplete or were edited ({error}). Write them again."
        ) from error
    raise InputError(
        f"{folder} is not a folder that a run or a comparison wrote. Give one of "
        "those, such as a study's comparisons/NAME, or give `airmend plot` the data's files."
    )


def _load_run(folder: Path) -> RunResult:
    settings = _document(folder / SETTINGS_FILE)
    facts = {name: settings["options"][name] for name in ("level", "scale")}
    tables = {name: _table(folder / f"{name}.csv") for name in _TABLES[1:]}
    if (folder / _FACTS).is_file():  # Release 0.1.0 wrote no details.
        facts = _document(folder / _FACTS)
        for name in _DETAILS + _TRENDS:
            tables[name] = pd.read_parquet(folder / _FOLDER / f"{name}.parquet")
    fields: dict[str, Any] = {name: table for name, table in tables.items() if len(table)}
    if "slopes" in fields:
        level = parse_share("level", facts["level"])
        fields["trends"] = Trends(**{name: tables[name] for name in _TRENDS}, level=level)
    with collected_notes():
        filled = io.read(folder / "filled.csv")
    fields = {name: each for name, each in fields.items() if name not in _TRENDS}
    return RunResult(filled, settings=settings, **fields, **facts)


def _load_comparison(folder: Path) -> Comparison:
    settings = _document(folder / SETTINGS_FILE)
    tables = {name: _table(folder / f"{name}.csv") for name in comparison.TABLES}
    predictions, runs = tables.pop("predictions"), tables.pop("runs")
    labels = pd.CategoricalDtype([each["label"] for each in settings["methods"]])
    predictions["method"] = predictions["method"].astype(labels)
    result = Comparison(settings["task"], predictions, runs, settings, settings.pop("notes"))
    vars(result).update(tables)  # The scores as they were worked out, with their groups in order.
    return result


def _scale_name(result: RunResult) -> str | None:
    """The name that loads the run's scale again, or the path of the user's own."""
    if not isinstance(result.scale, Scale):
        return None if result.scale is None else str(result.scale)
    given = result.settings.get("options", {}).get("scale")
    if str(given).lower().endswith(".toml"):
        return str(Path(given).resolve())
    return given or name_of(result.scale.edition)


def _document(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _table(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=dict.fromkeys(_TEXTS, str), keep_default_na=False, na_values="")
    for name in table.columns.intersection(_TEXTS):
        table[name] = unescape_formulas(
            pa.array(table[name], pa.string(), from_pandas=True)
        ).to_pandas()
    for name in table.columns.intersection(["time", ORIGIN]):
        table[name] = pd.to_datetime(table[name], format="ISO8601").astype("M8[us]")
    return table
