"""The `airmend` command: one module per subcommand.

These modules import the library inside their functions, so that `--help` answers at once.
"""

import atexit
import gc


def main() -> None:
    """Run the command."""
    # Searching the libraries' objects for garbage, as they load and again at the end, would take
    # a tenth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)

    from airmend.cli.app import app, stop_tidily_on_signals

    stop_tidily_on_signals()
    app(prog_name="airmend")
