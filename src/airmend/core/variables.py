"""The variables of the standard table: their names, units and instruments."""

import re
from typing import NamedTuple


class Variable(NamedTuple):
    """How a column is shown to people."""

    label: str
    unit: str


POLLUTANTS = {
    "pm25": Variable("PM2.5", "µg/m³"),
    "pm10": Variable("PM10", "µg/m³"),
    "no2": Variable("NO2", "µg/m³"),
    "no": Variable("NO", "µg/m³"),
    "nox": Variable("NOx", "µg/m³"),
    "so2": Variable("SO2", "µg/m³"),
    "o3": Variable("O3", "µg/m³"),
    "nh3": Variable("NH3", "µg/m³"),
    "co": Variable("CO", "mg/m³"),
}
WEATHER = {
    "temp": Variable("Temperature", "°C"),
    "dew": Variable("Dew point", "°C"),
    "rh": Variable("Relative humidity", "%"),
    "pres": Variable("Pressure", "hPa"),
    "ws": Variable("Wind speed", "m/s"),
    "wd": Variable("Wind direction", "°"),
    "rain": Variable("Rain", "mm"),
    "blh": Variable("Boundary-layer height", "m"),
    "radiation": Variable("Solar radiation", "W/m²"),
}
VARIABLES = POLLUTANTS | WEATHER
HOUR_BEFORE = ("rain", "radiation")  # Weather services stamp these at the end of their period.

KEYS = ["time", "station"]
PLACE = ["lat", "lon"]
UTC_OFFSET = "utc_offset"
ORIGIN = "origin"  # When a forecast was issued.
SOURCE, MODEL = "source", "model"  # The column, and its value, that mark a model's output.
AVERAGED_DAYS = "averaged_days"  # Marks means over more than a day, which must not pass for days.
MODEL_SUFFIX = "_model"  # A chemical transport model's values beside measurements.
INDEX_PREFIX = "aqi_"  # Index values, which are not concentrations.

NITROGEN_OXIDES = ("no", "no2", "nox")


_DAILY_MAXIMUM = re.compile(rf"({'|'.join(POLLUTANTS)})_max(\d+)h")


def pollutant_of(column: str) -> str:
    """The pollutant whose daily maxima a column holds; any other column stands for itself.

    >>> pollutant_of("o3_max8h"), pollutant_of("temp")
    ('o3', 'temp')
    """
    maximum = _DAILY_MAXIMUM.fullmatch(str(column))
    return maximum[1] if maximum else column


def is_pollutant(column: str) -> bool:
    """Whether a column holds a pollutant's concentrations or their daily maxima."""
    return pollutant_of(column) in POLLUTANTS


def describe(name: str) -> Variable:
    """The label and unit of a column; the user's own columns keep their name and have no unit.

    >>> describe("o3_max8h")
    Variable(label='O3 8-hour maximum', unit='µg/m³')
    """
    if maximum := _DAILY_MAXIMUM.fullmatch(str(name)):
        label, unit = POLLUTANTS[maximum[1]]
        return Variable(f"{label} {maximum[2]}-hour maximum", unit)
    return VARIABLES.get(name, Variable(name, ""))


def same_analyser(name: str) -> tuple[str, ...]:
    """The variables that go missing with this one, and from which it could be worked out."""
    return NITROGEN_OXIDES if name in NITROGEN_OXIDES else (name,)
