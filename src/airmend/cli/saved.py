"""What `fill`, `forecast` and `estimate` share around --model and --save-model."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from typer import Context

from airmend.core.errors import InputError, listed

Model = TypeVar("Model", bound=Any)


def require_outputs(
    output: str, save_model: Path | None, protected: Sequence[Path], table: bool = True
) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or each other."""
    from airmend import io
    from airmend.core.files import require_writable

    (io.require_output if table else require_writable)(output, protected)
    if save_model:
        require_writable(save_model, protected)
        if save_model.resolve() == Path(output).resolve():
            raise InputError("--save-model and -o name the same file. Give each its own.")


def typed(context: Context, **options: Any) -> dict[str, Any]:
    """Those options that are on the command line, even if at their default."""
    return {
        name: value
        for name, value in options.items()
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE"
    }


def load_like(path: Path, asked: Model, context: Context) -> Model:
    """Open a saved model, unless the options in `asked` call for a different one."""
    from airmend.models.saving import load

    saved, command = load(path), context.info_name
    if not isinstance(saved, type(asked)):
        raise InputError(
            f"{path} is not a {command} model. Make one with airmend {command} --save-model."
        )
    defaults, options = type(asked)().get_params(), asked.get_params()
    given = {name: value for name, value in options.items() if value != defaults[name]}
    given |= typed(context, **{name: options.get(name) for name in ("method", "known_as")})
    if fixed := [name for name, value in given.items() if value != getattr(saved, name)]:
        flags = [f"--{name}".replace("_", "-").replace("settings", "set") for name in fixed]
        raise InputError(
            f"A saved model has its own {listed(flags)}. Leave that out, or fit a new model."
        )
    return saved
