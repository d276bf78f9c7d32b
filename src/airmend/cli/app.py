"""The subcommands, and how any of them ends."""

import errno
import signal
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from airmend import __version__
from airmend.cli.terminal import reporting, say
from airmend.core.errors import InputError
from airmend.core.wording import on_command_line

# Each module holds a function, or a Typer of further subcommands, that has the module's name.
_PURPOSES = {
    "Start here": "run demo",
    "Get the data in order": "convert fetch check fill",
    "Look ahead": "forecast verify",
    "Assess the air": "aqi summarize estimate normalize trend effect plot",
    "Test methods": "compare study methods",
}
COMMANDS = " ".join(_PURPOSES.values()).split()


class _Airmend(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for purpose, names in _PURPOSES.items():
            with formatter.section(purpose):
                formatter.write_dl(
                    [
                        (name.ljust(10), self.commands[name].get_short_help_str(limit=200))
                        for name in names.split()
                    ]
                )

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        commands = [command, *getattr(command, "commands", {}).values()] if command else []
        options = (each for one in commands for each in one.params if each.opts[0].startswith("-"))
        ctx.with_resource(on_command_line({o.name: max(o.opts, key=len) for o in options}, args))
        return name, command, rest

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, _with_all_readings(args))

    def invoke(self, ctx: Any) -> Any:
        try:
            with reporting():
                return super().invoke(ctx)
        except InputError as error:
            say(f"Error: {error}")
            raise typer.Exit(2) from None
        except MemoryError:
            say(
                "Error: Out of memory or threads. Select with --start, --end or --station, or use "
                "--step.\nFrom Parquet to Parquet, `fill --stations-at-once N` needs less."
            )
            raise typer.Exit(2) from None
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            # Only with `-o -`, since a file's writer names the file.
            say("Error: The disk is full. Free some space, or write to another place.")
            raise typer.Exit(2) from None
        except KeyboardInterrupt as stop:
            say("Interrupted. No output was left half written.")
            raise typer.Exit(128 + (stop.args[0] if stop.args else signal.SIGINT)) from None


def _with_all_readings(args: list[str]) -> list[str]:
    """Let --against take every file up to the next option, as a shell's glob supplies them.

    >>> _with_all_readings(["a", "--against", "b", "c", "-o", "d"])
    ['a', '--against', 'b', '--against', 'c', '-o', 'd']
    """
    spread: list[str] = []
    for word in args:
        further = spread[-2:-1] == ["--against"] and not word.startswith("-")
        spread += ["--against", word] if further else [word]
    return spread


def stop_tidily_on_signals() -> None:
    """Treat `kill` and a closed terminal like Ctrl-C, so that workers and scratch files go too."""

    def interrupt(number: int, frame: object) -> None:
        raise KeyboardInterrupt(number)

    for name in "SIGTERM", "SIGHUP":  # Windows lacks the second, and nohup ignores it.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, interrupt)


app = typer.Typer(
    cls=_Airmend,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"airmend {__version__}")
        raise typer.Exit


@app.callback()
def _airmend(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn air-quality monitoring files into checked, complete series and forecasts.

    \b
    Examples:
      airmend demo
      airmend run downloads/*.csv -o out
    """


for _name in COMMANDS:
    _command = getattr(import_module(f"airmend.cli.{_name}"), _name)
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command()(_command)
