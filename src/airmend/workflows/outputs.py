"""What the jobs that write a folder share: its checks, its page's name and its settings."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from airmend.core.files import PathLike, require_writable, setting_text
from airmend.core.versions import versions

REPORT = "report.html"


def require_files(folder: PathLike, names: Iterable[str], inputs: Sequence[Path] = ()) -> None:
    """Refuse a folder where these files and the page cannot be written, or would replace inputs."""
    for name in (*names, REPORT):
        require_writable(Path(folder, name), inputs)


def job_settings(inputs: Iterable[Path], options: Mapping[str, Any]) -> dict[str, Any]:
    """The files, options and versions that repeat a job, as values that JSON can hold."""
    return {
        "inputs": [{"file": str(path), "bytes": path.stat().st_size} for path in inputs],
        "options": json.loads(json.dumps(options, default=_as_text)),
        "versions": versions(),
    }


def _as_text(option: object) -> str:
    if isinstance(option, pd.DataFrame):
        return f"a table of {len(option):,} rows"
    return setting_text(option)
