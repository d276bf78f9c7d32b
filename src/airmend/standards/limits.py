"""Limit values: what their files hold."""

from dataclasses import dataclass, field
from typing import Literal

from airmend.core.arrays import Floats, Mask
from airmend.core.errors import InputError
from airmend.core.files import PathLike
from airmend.core.messages import note
from airmend.standards import datafiles
from airmend.standards.countries import scale_of
from airmend.standards.precision import Rounding, Written
from airmend.standards.scales import Scale, load_scale
from airmend.standards.windows import DayRule

Average = Literal["year", "peak_season", "day", "8h", "hour", "15min"]

WHO = "who"


@dataclass(frozen=True)
class Limit(Written):
    """A level, and how often a year's averages may lie above it.

    Attributes:
        allowed: How many days or hours may. Used unless `percentile` or `rank` is given.
        percentile: This percentile must not, taken by rank.
        rank: The highest but `rank` - 1 must not.
        daily_peaks: An hourly limit is judged on each day's highest hour.
        two_days_running: Whether the level may be passed on consecutive days.
        years: The verdict rests on the mean over this many years, up to the one in question.
        least_years: How many of them must be complete; by default, all.
        judged: False for a level whose exceedances are counted but decide nothing.
        required: False for a level that can fail a year, but that a pass does not wait for.
        short_days_above: A day with too few 8-hour means counts if its highest is above the level.
        round_count: The mean of several years' exceedances is rounded to a whole number.
        rounding: How values are brought to the `precision` before they are compared.
    """

    level: float
    allowed: int = 0
    percentile: float | None = None
    rank: int | None = None
    daily_peaks: bool = False
    two_days_running: bool = True
    years: int = 1
    least_years: int | None = None
    judged: bool = True
    required: bool = True
    short_days_above: bool = False
    round_count: bool = False
    rounding: Rounding = "nearest"

    def __post_init__(self) -> None:
        if self.percentile is not None and not 0 < self.percentile < 100:
            raise InputError(f"A percentile must lie between 0 and 100, not {self.percentile:g}.")
        counts = [self.years, self.least_years, self.rank, self.allowed + 1]
        if self.level <= 0 or any(count is not None and count < 1 for count in counts):
            raise InputError("level, rank and years must be positive, and allowed at least 0.")

    def exceeded(self, pollutant: str, values: Floats) -> Mask:
        """Where values in the table's unit are above the level. Equal is not above."""
        factor = self.factor(pollutant)
        above = values > (self.level - 2 * (self.precision or 1e-6)) * factor  # Round only these.
        above[above] = self.rounded(values[above] / factor, self.rounding) > self.level
        return above


@dataclass(frozen=True)
class Capture:
    """How much of a period longer than a day must have readings.

    Attributes:
        percent: Of the period's time. It applies wherever no rule below does.
        month_days: Valid days in a month.
        february_days: Likewise in February, if it differs.
        year_days: Valid days in a year.
        year_months: Months of a year that meet the rule for a month.
        quarter_percent: Valid days in each quarter of a year.
        ozone_summer_months: Months from April to September with 27 daily 8-hour maxima. This alone
            decides whether a year is judged against ozone's 8-hour level.
    """

    percent: float = 75
    month_days: int | None = None
    february_days: int | None = None
    year_days: int | None = None
    year_months: int | None = None
    quarter_percent: float | None = None
    ozone_summer_months: int | None = None


@dataclass(frozen=True)
class Standard:
    """A set of limits with its capture rules. docs/summaries.md explains each key."""

    edition: str
    limits: dict[str, dict[Average, Limit]]
    mean_of: Literal["hours", "days"] = "hours"
    day: DayRule = field(default_factory=DayRule)
    capture: Capture = Capture()

    def __post_init__(self) -> None:
        for pollutant, limits in self.limits.items():
            for limit in limits.values():
                limit.require_fit(pollutant)


def load_limits(limits: PathLike | Standard) -> Standard:
    """A built-in standard by its name, or the user's own by the path of its TOML file."""
    if isinstance(limits, Standard):
        return limits
    return datafiles.load(Standard, "limits", "limits", limits)


def choose_limits(scale: Scale | None, *countries: str | None) -> Standard:
    """The limits that go with a scale, or else with the first known country, or else the WHO's."""
    national = (load_scale(name).limits for name in map(scale_of, countries) if name)
    name = (scale.limits if scale else None) or next(national, None)
    chosen = load_limits(name or WHO)
    reason = "those of the country" if name else "the default"
    note(f"Limits: {chosen.edition}, {reason}. Choose others with --limits.")
    return chosen
