"""`study`: rerun a published protocol on the user's files."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from airmend import io
from airmend.core.errors import choose
from airmend.core.extras import missing_extra
from airmend.core.files import PathLike
from airmend.core.options import parse_count
from airmend.core.versions import versions
from airmend.core.wording import repeating
from airmend.forecasting.methods import METHODS as FORECASTERS
from airmend.quality import prepare
from airmend.workflows.inputs import option_files
from airmend.workflows.studies.design import Design, Rerun
from airmend.workflows.studies.result import CHECKPOINTS, QUICK, Study, require_folder
from airmend.workflows.studies.series import study_series

NAMES = ("seoul", "shanghai", "india")


def study(
    name: str,
    data: io.Source,
    output: PathLike | None = None,
    quick: bool = False,
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    **reading: Any,
) -> Study:
    """Rerun a published study, judge its claims, and set `auto` beside its methods.

    Args:
        name: `seoul`, `shanghai` or `india`.
        data: A table, or files, as `read` takes them.
        output: A folder for the report, tables and figures. A rerun resumes from it.
        quick: Train little and test on few cases, to see that everything runs.
        settings: Changes to every network, such as `{"epochs": 100, "batches": 0}`.
        seed: The first seed of every random step.
        reading: Options of `read`.
    """
    command = repeating(study, locals())
    name = choose("study", str(name).lower(), NAMES)
    if not FORECASTERS.installed("lstm"):
        raise missing_extra("The studies train neural networks, which need the deep extra", "deep")
    settings, seed = dict(settings or {}), parse_count("seed", seed)
    FORECASTERS.create("lstm", settings)
    files = io.expand(data)
    if output is not None:
        require_folder(output, files + option_files(reading))

    design: Design = import_module(f"{__package__}.{name}.protocol").DESIGN
    series, inputs, differences = study_series(design, prepare(data, **reading))
    resume = None if output is None else Path(output, CHECKPOINTS)
    rerun = Rerun(series, inputs, quick, seed, settings, resume, differences)
    conclusions = design.run(rerun)
    options = {"study": name, "quick": quick, "seed": seed, "settings": settings}
    shared = {"command": command} | ({"warning": QUICK} if quick else {})
    for comparison in rerun.comparisons.values():
        comparison.settings.update(shared)
        comparison.settings["data"]["files"] = list(map(str, files))
    source = {"files": list(map(str, files)), "reading": reading, "versions": dict(versions())}
    result = Study(
        design, conclusions, rerun.comparisons, rerun.differences, options | source | shared
    )
    if output is not None:
        result.save(output)
    return result
