"""Opening a saved model for a job whose options may call for a different one."""

import os
from collections.abc import Collection, Mapping
from copy import copy
from typing import Any, TypeVar

import pandas as pd

from airmend.core.errors import InputError, listed
from airmend.core.files import PathLike
from airmend.models.saving import load

Model = TypeVar("Model", bound=Any)


def load_like(
    model: PathLike | Model,
    asked: Model,
    command: str,
    *,
    typed: Collection[str] = (),
    changeable: Collection[str] = (),
    flags: Mapping[str, str] | None = None,
) -> Model:
    """Open or copy a fitted model of `asked`'s class, unless its options differ from that one's.

    Args:
        asked: An unfitted model. Its options count if they are not at their default.
        command: The one that saves such a model.
        typed: Options that count even at their default.
        changeable: Options that need no new fit. The model takes them from `asked`.
        flags: The flag of each option that is not named after it.
    """
    saved = load(model) if isinstance(model, str | os.PathLike) else copy(model)
    if not isinstance(saved, type(asked)):
        raise InputError(
            f"{model} is not a model for {command}. Make one with `airmend {command} --save-model`."
        )
    defaults, options = type(asked)().get_params(), asked.get_params()
    given = {n: each for n, each in options.items() if n in typed or _differs(each, defaults[n])}
    changed = {name: given.pop(name) for name in changeable if name in given}
    if fixed := [name for name, each in given.items() if _differs(each, getattr(saved, name))]:
        names = ((flags or {}).get(name, "--" + name.replace("_", "-")) for name in fixed)
        raise InputError(
            f"A saved model has its own {listed(names)}. Leave that out, or fit a new model."
        )
    return saved.set_params(**changed)


def _differs(one: object, other: object) -> bool:
    tables = isinstance(one, pd.DataFrame) or isinstance(other, pd.DataFrame)
    return one is not other and (tables or bool(one != other))
