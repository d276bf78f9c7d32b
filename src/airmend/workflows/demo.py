"""The main job on a generated network, with no download."""

from dataclasses import replace
from typing import cast

from airmend.core.files import PathLike
from airmend.core.messages import warn
from airmend.report import RunResult
from airmend.report.saved import RUN_FILES
from airmend.workflows.outputs import require_files
from airmend.workflows.pipeline import run, write_results
from airmend.workflows.synthetic import generate


def demo(output: PathLike | None = None, seed: int = 0) -> RunResult:
    """Generate a network and `run` on it. `output` also gets the network, to try commands on."""
    if output is not None:
        require_files(output, RUN_FILES)
    network = generate(seed=seed)
    warn("These data are synthetic: no real place was measured.")
    result = replace(
        cast(RunResult, run(network, scale="us", limits="who", seed=seed)),
        synthetic=True,
        title="Demo network",
    )
    if output is not None:
        write_results(result, output, synthetic_network=network)
    return result
