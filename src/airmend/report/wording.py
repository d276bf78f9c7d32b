"""Numbers, dates and names as a reader would write them."""

import math
import re
from collections.abc import Container, Iterable, Sequence

import pandas as pd

from airmend.core.errors import counted, listed
from airmend.core.numbers import NOTHING as NOTHING
from airmend.core.numbers import number as number
from airmend.core.options import DAY, HOUR, parse_share
from airmend.core.variables import VARIABLES, describe
from airmend.scoring.significance import format_p
from airmend.standards.scales import Scale

MONTHS = [pd.Timestamp(2000, month, 1).month_name()[:3] for month in range(1, 13)]

_OPTION = re.compile(r"--[a-z]|`|\b[a-z_]+=")
_FLAG = re.compile(r"--([a-z-]+)")
_TERM = re.compile(
    r"(?<![\w./\\'\"-])"
    rf"(?:(?P<count>\d+)(?P<unit>D|h|min)|(?:{'|'.join(VARIABLES)})(?:_max\d+h)?)"
    r"(?![\w/\\-]|\.\w)"
)
_UNITS = {"D": "day", "h": "hour", "min": "minute"}


def percent(share: float) -> str:
    """A fraction as a percentage, never rounded to 0% or 100%.

    >>> percent(0.0213), percent(0.5), percent(0.00001), percent(0.99999), percent(1)
    ('2.1%', '50.0%', '<0.1%', '>99.9%', '100%')
    """
    if pd.isna(share):
        return NOTHING
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.0%}" if share in (0, 1) else f"{share:.1%}"


def chance(probability: float) -> str:
    """A probability in whole percent, never 0% or 100%, since a sample cannot show certainty.

    >>> chance(0.456), chance(1), chance(0)
    ('46%', '>99%', '<1%')
    """
    if pd.isna(probability):
        return NOTHING
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def fraction(value: float) -> str:
    """A score without a unit, such as R², to three decimals.

    >>> fraction(0.98765), fraction(-0.5)
    ('0.988', '−0.500')
    """
    return NOTHING if pd.isna(value) else f"{value:,.3f}".replace("-", "−")


def p_value(p: float) -> str:
    """A p-value for a table's cell, or a dash if there is none."""
    return NOTHING if pd.isna(p) else format_p(p)


def span(low: float, high: float) -> str:
    """An interval as "low to high", with both ends to the same decimals.

    >>> span(-0.5, 12)
    '−0.5 to 12.0'
    """
    size = max(abs(low), abs(high))
    return f"{number(low, size)} to {number(high, size)}" if math.isfinite(low + high) else NOTHING


def level(value: float) -> str:
    """The level of an interval, given as a percentage or a fraction.

    >>> level(90), level(0.975)
    ('90%', '97.5%')
    """
    return f"{100 * parse_share('level', value):g}%"


def amount(value: float, variable: str) -> str:
    """A value with its unit.

    >>> amount(7.4123, "pm25")
    '7.41 µg/m³'
    """
    return f"{number(value)} {describe(variable).unit}".strip()


def with_unit(text: str, variable: str) -> str:
    """An axis title or a column heading, followed by the variable's unit.

    >>> with_unit("Error", "co"), with_unit("Error", "pollen")
    ('Error (mg/m³)', 'Error')
    """
    unit = describe(variable).unit
    return f"{text} ({unit})" if unit else text


def date(time: pd.Timestamp) -> str:
    """A date written out, such as 1 March 2013."""
    return f"{time.day} {time.month_name()} {time.year}"


def dates(first: pd.Timestamp, last: pd.Timestamp) -> str:
    """Two dates written out, as for a page's subtitle."""
    return f"{date(first)} to {date(last)}"


def weekday(time: pd.Timestamp) -> str:
    """A day of the coming week, such as Tue 31 Oct."""
    return f"{time.day_name()[:3]} {time.day} {MONTHS[time.month - 1]}"


def place(stations: Sequence[str]) -> str:
    """A lone station's name, or else the number of stations."""
    return stations[0] if len(stations) == 1 else counted(len(stations), "station")


def or_worse(category: str, scale: Scale) -> str:
    """The words that follow a category's name if they take in any worse ones."""
    return "" if category == scale.categories[-1].name else " or worse"


def duration(length: pd.Timedelta) -> str:
    """A length of time in the largest unit that suits it.

    >>> duration(HOUR / 4), duration(36 * HOUR), duration(DAY), duration(250 * HOUR)
    ('15 minutes', '36 hours', '1 day', '10 days')
    """
    if length >= 4 * DAY or not length % DAY:
        return counted(round(length / DAY), "day")
    if length >= 4 * HOUR or not length % HOUR:
        return counted(round(length / HOUR), "hour")
    return counted(round(60 * length / HOUR), "minute")


def period(first: pd.Timestamp, last: pd.Timestamp) -> str:
    """Two dates in short, or one if they are the same.

    >>> period(pd.Timestamp("2021-04-30"), pd.Timestamp("2021-05-14"))
    '30 Apr to 14 May 2021'
    """
    start, end = (f"{time.day} {MONTHS[time.month - 1]} {time.year}" for time in (first, last))
    return end if start == end else f"{start.removesuffix(f' {last.year}')} to {end}"


def spelt_out(text: str, names: Container[str] = ()) -> str:
    """Text with its durations and column names in words, but for any that are among `names`.

    >>> spelt_out("25h to 4D"), spelt_out("There is no reading of no, ws or pm25 in pm25.csv.")
    ('25 hours to 4 days', 'There is no reading of NO, wind speed or PM2.5 in pm25.csv.')
    """

    def in_words(term: re.Match[str]) -> str:
        if term[0] in names or (term[0] == "no" and re.match(r" (?!at )\w", text[term.end() :])):
            return term[0]
        if term["count"]:
            return counted(int(term["count"]), _UNITS[term["unit"]])
        label = describe(term[0]).label
        return label.lower() if label[1].islower() else label

    return _TERM.sub(in_words, text)


def for_readers(notes: Iterable[str], names: Container[str] = ()) -> list[str]:
    """Notes for those who get a page but did not make it: in words, without advice on options.

    >>> for_readers(["No pm25 for 2D. --max-gap none fills it.", "--stations lacks A; use `b`."])
    ['No PM2.5 for 2 days.', 'The stations option lacks A.']
    """
    texts = []
    for note in notes:
        first, *rest = re.split(r"(?<=[.;]) ", note)
        if not first.startswith("`airmend"):
            first = _FLAG.sub(r"the \1 option", first).replace("`", "")
            text = " ".join([first, *(clause for clause in rest if not _OPTION.search(clause))])
            texts.append(re.sub("^the ", "The ", re.sub(";$", ".", spelt_out(text, names))))
    return texts


def step_adjective(step: pd.Timedelta) -> str:
    """The adjective for a time step.

    >>> step_adjective(HOUR), step_adjective(HOUR / 4)
    ('hourly', '15-minute')
    """
    return {HOUR: "hourly", DAY: "daily"}.get(step, duration(step).replace(" ", "-").rstrip("s"))


def joined(names: Iterable[object], most: int = 9) -> str:
    """Names joined with commas and "and"; any beyond `most` are only counted.

    >>> joined("abc"), joined("a"), joined("abcd", most=2)
    ('a, b and c', 'a', 'a, b and 2 more')
    """
    words = [str(name) for name in names]
    if 1 < len(words) <= most:
        return f"{', '.join(words[:-1])} and {words[-1]}"
    return listed(words, most)
