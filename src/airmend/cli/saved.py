"""What `fill`, `forecast` and `estimate` share around --model and --save-model."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from typer import Context

from airmend.core.errors import InputError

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
    from airmend.workflows import saved_models

    named = typed(context, method=None, known_as=None)
    command, flags = str(context.info_name), {"settings": "--set"}
    return saved_models.load_like(path, asked, command, typed=named, flags=flags)
