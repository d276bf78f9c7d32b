"""What the command shows. Notes and progress go to standard error, so that `-o -` stays clean."""

from __future__ import annotations

import logging
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airmend.core.messages import logger, tracked_by
from airmend.core.wording import printable

if TYPE_CHECKING:
    import pandas as pd


def say(text: str) -> None:
    """Print a line on standard error."""
    print(printable(text), file=sys.stderr)


def conclude(findings: Iterable[str], folder: Path) -> None:
    """End a command that writes a report: with what it found, and where the files are."""
    say("\n".join(["", *findings]))
    say(f"The files are in {folder}. Start with {folder / 'report.html'}.")


def show_table(table: pd.DataFrame, digits: int = 2) -> None:
    """Print a small table on standard error, without its index."""
    say(table.to_string(index=False, na_rep="", float_format=f"{{:,.{digits}f}}".format))


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's notes during a block and, on a terminal, its progress."""
    handler, level = _Notes(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with _progress_bars() if sys.stderr.isatty() else nullcontext():
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def _progress_bars() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    bars = Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

    def track(items: Collection[Any], label: str) -> Iterator[Any]:
        task = bars.add_task(printable(label), total=len(items))
        bars.start()
        try:
            for item in items:
                yield item
                bars.advance(task)
        finally:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()

    try:
        with tracked_by(track):
            yield
    finally:
        bars.stop()
