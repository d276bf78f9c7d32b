"""JSON replies of web services as frames, which are then read like any other table."""

import json
import re
from typing import Any

import pandas as pd

from airmend.core.errors import InputError
from airmend.io.text.limits import require_shape

_LINES = re.compile(rb"\s*\{[^\n]*\}\s*\n\s*\{")


def parse_json(place: str, text: bytes) -> pd.DataFrame:
    """The table in a file of JSON or JSON Lines; an empty frame if it holds none."""
    try:
        if _LINES.match(text):
            text = b"[%b]" % b",".join(line for line in text.splitlines() if line.strip())
        return json_frame(json.loads(text), place)
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(
            f"{place} is not whole JSON ({str(error)[:80]}). Download it again."
        ) from None


def json_frame(document: Any, place: str = "The reply") -> pd.DataFrame:
    """The longest table in a parsed document: a list of records, or lists of one length.

    Nested keys are joined by dots. Beside lists, as in Open-Meteo's replies, each single value
    becomes a column too, and a list of such replies is numbered in `location_id`.

    >>> reply = {"latitude": 50, "hourly": {"rain": [0, 2]}, "hourly_units": {"rain": "mm"}}
    >>> json_frame(reply).to_dict("list")
    {'rain (mm)': [0, 2], 'latitude': [50, 50]}
    >>> json_frame({"results": [{"value": 7, "date": {"utc": "2024-01-01"}}]}).columns.tolist()
    ['value', 'date.utc']
    """
    if isinstance(document, dict):
        if len(frame := _from_lists(document)):
            return frame
        document = max(filter(_is_records, document.values()), key=len, default=[])
    if not _is_records(document):
        return pd.DataFrame()
    if len(_from_lists(document[0])):
        frames = [_from_lists(each).assign(location_id=at) for at, each in enumerate(document)]
        return pd.concat(frames, ignore_index=True)
    records = [_flat(each) for each in document]
    require_shape(place, len(records), len(set().union(*records)))
    return pd.DataFrame(records)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(type(each) is dict for each in value)


def _flat(record: dict, prefix: str = "") -> dict:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = value
    return flat


def _from_lists(document: dict) -> pd.DataFrame:
    def rows(value: Any) -> int:
        lists = list(value.values()) if isinstance(value, dict) else []
        lengths = {len(each) if isinstance(each, list) else 0 for each in lists}
        return lengths.pop() if len(lengths) == 1 else 0

    name = max(document, key=lambda key: rows(document[key]), default="")
    if not rows(document.get(name)):
        return pd.DataFrame()
    units = document.get(f"{name}_units")
    units = units if isinstance(units, dict) else {}
    columns = {
        f"{key} ({units[key]})" if key != "time" and units.get(key) else key: values
        for key, values in document[name].items()
    }
    single = {key: each for key, each in document.items() if not isinstance(each, dict | list)}
    return pd.DataFrame(columns | {key: each for key, each in single.items() if key not in columns})
