"""--jobs and --scheduler, which every command that fits models shares."""

import functools
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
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
        _load_lightgbm_alone()
        with airmend.workers(**{name: given.pop(name) for name in _OPTIONS}):
            command(**given)

    parameters = list(inspect.signature(command, eval_str=True).parameters.values())
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _OPTIONS.items()
    ]
    return declared(with_workers, parameters)


def _load_lightgbm_alone() -> None:
    """Hide scikit-learn from LightGBM, which would load it for classes that no command uses.

    That saves most of a second. The library cannot do so, since its callers may want those classes.
    """
    if "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]
        with suppress(OSError):  # OpenMP is missing, which matters only to a method with trees.
            import_module("lightgbm")
        del sys.modules["sklearn"]
