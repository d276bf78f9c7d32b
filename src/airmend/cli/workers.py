"""--jobs and --scheduler, which every command that fits models shares."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

import airmend
from airmend.cli.options import declared

_OPTIONS = {
    "jobs": Annotated[
        int | None, Option(metavar="N", min=1, help="How many cores to use. Default: all, up to 8.")
    ],
    "scheduler": Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run the tasks on this Dask cluster, which you must trust."),
    ],
}


def uses_workers(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `airmend.workers`, and run it under them."""

    @functools.wraps(command)
    def with_workers(**given: Any) -> None:
        with airmend.workers(**{name: given.pop(name) for name in _OPTIONS}):
            command(**given)

    parameters = list(inspect.signature(command, eval_str=True).parameters.values())
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _OPTIONS.items()
    ]
    return declared(with_workers, parameters)
