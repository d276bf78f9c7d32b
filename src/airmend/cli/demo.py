"""`airmend demo`."""

from pathlib import Path

import airmend
from airmend.cli import options
from airmend.cli.terminal import conclude
from airmend.cli.workers import uses_workers


@uses_workers
def demo(output: options.Folder = Path("airmend-demo"), seed: options.Seed = 0) -> None:
    """Do the whole job on a synthetic network, with no download.

    \b
    Example:
      airmend demo -o airmend-demo
    """
    from airmend.report.run_page.contents import account

    conclude(account(airmend.demo(output, seed)), output)
