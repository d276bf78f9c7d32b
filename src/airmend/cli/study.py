"""`airmend study`."""

from typing import Annotated

from typer import Argument, Option

import airmend
from airmend.cli import options
from airmend.cli.reading import Source, reads_files
from airmend.cli.terminal import conclude
from airmend.cli.workers import uses_workers

Name = Annotated[str, Argument(metavar="NAME", help="seoul, shanghai or india.")]
Quick = Annotated[bool, Option("--quick", help="Train little, to see that everything runs.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A setting of every network. May be repeated."),
]


@uses_workers
@reads_files
def study(
    source: Source,
    name: Name,
    output: options.Folder,
    quick: Quick = False,
    settings: Settings = None,
    seed: options.Seed = 0,
) -> None:
    """Rerun a published study, and judge its claims. Needs the deep extra.

    \b
    Examples:
      airmend study seoul airkorea/*.xlsx asos-108.csv -o seoul
      airmend study india city_day.csv --station Lucknow --quick -o lucknow
    """
    changes = options.parse_pairs("--set", settings)
    given = {"settings": changes, "seed": seed, **source.options}
    conclude([repr(airmend.study(name, source.files, output, quick, **given))], output)
