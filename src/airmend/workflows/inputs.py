"""The files that a job reads, which none of its outputs may replace."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from airmend import io
from airmend.quality import Data, Prepared


def input_files(*sources: Data | None) -> list[Path]:
    """The files among these sources. Tables, prepared data and absent options have none."""
    given = (each for each in sources if not (each is None or isinstance(each, Prepared)))
    return [path for each in given for path in io.expand(each)]


def option_files(options: Mapping[str, Any]) -> list[Path]:
    """The files that `prepare`'s options name."""
    return input_files(*map(options.get, ["overrides", "stations", "modelled"]))
