"""Options that several commands take. Lists are separated by commas, and split by the library."""

from collections.abc import Callable, Iterable
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from airmend.core.errors import InputError

Output = Annotated[
    str,
    Option(
        "-o",
        "--output",
        metavar="FILE",
        help="A .csv, .csv.gz, .parquet or .xlsx file, or - for CSV on standard output.",
    ),
]
Folder = Annotated[
    Path, Option("-o", "--output", metavar="DIR", help="The folder for the results.")
]
Variables = Annotated[
    str | None,
    Option(metavar="NAMES", help="What to estimate, such as pm25,no2. Default: every pollutant."),
]
Inputs = Annotated[
    str | None, Option(metavar="NAMES", help="Numeric columns to use as model inputs.")
]
Pollutants = Annotated[
    str | None, Option(metavar="NAMES", help="Such as pm25,no2. Default: every pollutant.")
]
Confounders = Annotated[
    str | None, Option(metavar="NAMES", help="Numeric columns to allow for, like the weather.")
]
Method = Annotated[str, Option(metavar="NAME", help="One of those that `airmend methods` lists.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A setting of the method. May be repeated."),
]
Level = Annotated[float, Option(metavar="PERCENT", help="How often intervals should cover.")]
Quantiles = Annotated[
    str | None, Option(metavar="PERCENTS", help="Further quantiles to give, such as 10,25,75.")
]
Check = Annotated[bool, Option(help="Check the readings first, and set aside the rejected ones.")]
Overrides = Annotated[
    Path | None,
    Option(metavar="FILE", help="Readings to keep or reject, such as an edited findings.csv."),
]
MaxGap = Annotated[
    str, Option(metavar="DURATION", help="Leave longer gaps empty; `none` fills every gap.")
]
Horizon = Annotated[
    str | None,
    Option(metavar="DURATION", help="How far ahead. Default: 72h, or 7D for daily data."),
]
Future = Annotated[
    list[str] | None,
    Option(metavar="FILE", help="A weather or chemical model forecast. May be repeated."),
]
KnownAs = Annotated[
    str,
    Option(
        metavar="KIND",
        help="`forecast` allows for error in the future values; `observed` trusts them fully.",
    ),
]
Above = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=VALUE",
        help="Give the chance of passing this: pm25=75, or a daily peak such as o3_max1h=180 or "
        "o3_max8h=120. May be repeated.",
    ),
]
Groups = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=STATIONS",
        help="Also give the chance that any of these stations passes. May be repeated, or be one "
        "file with the columns station and group.",
    ),
]
Archive = Annotated[
    Path | None,
    Option(metavar="DIR", help="Also keep the forecast here, for `airmend verify`."),
]
Scale = Annotated[
    str | None,
    Option(metavar="NAME", help="The AQI scale. Default: that of the files' country, or us."),
]
Country = Annotated[
    str | None, Option(metavar="CODE", help="Allow for this country's holidays, such as IN.")
]
Model = Annotated[Path | None, Option(metavar="FILE", help="Use this saved model; fit nothing.")]
SaveModel = Annotated[Path | None, Option(metavar="FILE", help="Save the fitted model here.")]
Seed = Annotated[int, Option(metavar="N", min=0, help="The seed of every random step.")]


def valued(metavar: str, help: str) -> Any:
    """An option that takes a value, short enough to declare in a command's signature."""
    return Option(metavar=metavar, help=help)


def declared(command: Callable[..., None], parameters: Iterable[Parameter]) -> Callable[..., None]:
    """Show Typer these parameters for a command that takes them as keywords."""
    keywords = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    command.__signature__ = Signature(keywords)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in keywords}
    return command


def parse_pairs(option: str, texts: Iterable[str] | None) -> dict[str, str]:
    """Read the values of a repeatable NAME=VALUE option.

    >>> parse_pairs("--set", ["k=5", "order=1,0,1"])
    {'k': '5', 'order': '1,0,1'}
    """
    pairs = {}
    for text in texts or []:
        name, equals, value = text.rpartition("=")
        if not (name.strip() and equals):
            raise InputError(f"{option} takes NAME=VALUE, not {text!r}.")
        pairs[name.strip()] = value.strip()
    return pairs


def parse_groups(texts: list[str] | None) -> dict[str, str] | Path | None:
    """Read the values of --groups: pairs such as north=A,B, or the name of one file."""
    if texts and len(texts) == 1 and "=" not in texts[0]:
        return Path(texts[0])
    return parse_pairs("--groups", texts) or None
