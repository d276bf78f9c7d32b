"""What a format declares. Everything else is done by the pipeline that all formats share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from airmend.core.gases import GASES
from airmend.io.layout.blocks import Block
from airmend.io.layout.headers import IGNORE

MIXING_RATIOS = dict.fromkeys(GASES, "ppb") | {"co": "ppm"}  # As many networks give their gases
NO_UNITS = "no units given, so gases taken as µg/m³ and CO as mg/m³"


@dataclass(frozen=True)
class Format:
    """How one kind of file differs from a plain table.

    Attributes:
        name: As shown to the user.
        recognise: Whether a block is of this format.
        columns: The role of each header key or parameter that `headers` does not settle.
        units: Those of variables whose unit the file does not give.
        missing: Numbers that stand for no reading.
        is_valid: Whether a validity flag, stripped and in lower case, lets its reading stand.
        period_ending: Whether a stamp marks the end of its period; if not, it is kept as written.
        rain_before: Whether rain covers the period before its stamp, while the rest are instants.
        date_order: How 01/02/2024 is read if the dates themselves do not tell.
        utc_offset: The clock of all such files.
        civil_zone: The zone whose daylight saving the stamps follow.
        local: Whether an offset of zero is the station's own clock, and not merely UTC.
        country: Whose standards apply: the name of a scale, or else an ISO code.
        carries: Whether unknown columns are kept; if not, they are bookkeeping.
        model: Whether the values are a model's output.
        file_per_monitor: Whether repeats between files are separate monitors, to be averaged.
        named_by_file: Whether the file's name is the station's, even if it is read alone.
        padded: Whether empty rows run on to the end of the period asked for, even into the future.
        laid_out: Whether the layout, titles and hours 1 to 24 are worked out as in anyone's table.
        site_of: Where stations are sampling points, the site in a point's name, if there is one.
        prepare: Adjusts a block once its columns have their roles.
    """

    name: str
    recognise: Callable[[Block], bool]
    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    missing: tuple[float, ...] = ()
    is_valid: Callable[[str], bool] | None = None
    period_ending: bool = False
    rain_before: bool = False
    date_order: str | None = None
    utc_offset: float | None = None
    civil_zone: str | None = None
    local: bool = False
    country: str | None = None
    carries: bool = False
    model: bool = False
    file_per_monitor: bool = False
    named_by_file: bool = False
    padded: bool = False
    laid_out: bool = False
    site_of: Callable[[str], str | None] | None = None
    prepare: Callable[[Block], None] | None = None


def ignoring(keys: str) -> dict[str, str]:
    """The entries of `Format.columns` that leave out these keys, given with spaces between."""
    return dict.fromkeys(keys.split(), IGNORE)
