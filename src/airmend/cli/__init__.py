"""The `airmend` command: one module per subcommand.

These modules import the library inside their functions, so that `--help` answers at once.
"""


def main() -> None:
    """Run the command."""
    from airmend.cli.app import app, stop_tidily_on_signals

    stop_tidily_on_signals()
    app(prog_name="airmend")
