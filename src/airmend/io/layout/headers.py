"""What column headers mean, in the languages of `text/words.toml`.

A column's role is the name of a standard column, or one of the parts that a table is built from
(`STRUCTURE`).
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from airmend.core.variables import MODEL_SUFFIX, PLACE, POLLUTANTS, UTC_OFFSET, VARIABLES, WEATHER
from airmend.io.text.units import parse_unit, units_of
from airmend.io.text.words import plain, words

DATE_PARTS = ("year", "month", "day", "day_of_year")
TIMING = frozenset({"time", "utc", "end", "zone", *DATE_PARTS, "hour", "minute"})
LONG = frozenset({"parameter", "value", "unit", "flag"})
IGNORE = "ignore"
STRUCTURE = TIMING | LONG | {"station", "period", IGNORE}

_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_NOT_A_READING = re.compile(
    r"ma(x|ks|ssim)|^(daily)?min|^8h|aqi|[ie]nde(x|ks)|indice|model|forecast|predict|previs"
    r"|pro[gn]+os|capture|count$|flag|^s(t?d)$|limit|grenzwert|최[대고저소]|지수|最[大高低小]|指数|予測"
)
_SIZE = re.compile(r"(?:pm|mp)?(25|10)(?:[uμ]?m|micras|micrometros)?")
_WORD = re.compile(r"(?i)[pm]{2}[ _-]?(?:2[._,]?5|10)(?!\d)|\d+(?=[a-z]{2}|o3)|[^\W_]+")
_COMMON_WORDS = ("no", "co", "temp", "nem")  # In a longer name, variables only if in capitals.
_CONSTITUENTS = frozenset({"Pb", "Cd", "Ni", "As", "BaP", "EC", "OC"})
_CAMEL = re.compile("(?<=[a-z])(?=[A-Z])")
_MOST_WORDS = 4
_SHORTEST_PHRASE = 7
_LOOSE = 1000  # Added to the rank of a header that is known only without some of its words.
_LONGEST = 120


class Header(NamedTuple):
    """A header taken apart. `unit` is as written if it looks like a unit but is not known."""

    key: str
    unit: str | None
    role: str | None
    rank: int

    @property
    def is_loose(self) -> bool:
        """Whether the role was found only by leaving words out."""
        return self.rank >= _LOOSE


def fold(text: str) -> str:
    """The letters and digits of a text, in lower case.

    >>> fold("PM<sub>2.5</sub> "), fold("오 존"), fold("NO₂"), fold("PM1.0")
    ('pm25', '오존', 'no2', 'pm1')
    """
    return re.sub(r"</?su[bp]>|(?<=pm1)[._,]0|(?<=pm.1)[._,]0|[\W_]", "", plain(text))


def keys_for(entry: str, day_first: bool = False) -> list[str]:
    """The `words` of an entry, as keys."""
    return [fold(word) for word in words(entry, day_first)]


def _meanings() -> dict[str, tuple[str, int]]:
    roles = {role: keys_for(role) for role in (*STRUCTURE, *VARIABLES, *PLACE, UTC_OFFSET)}
    roles["station"] += keys_for("city")
    roles["flag"] = keys_for("valid") + roles["flag"]
    roles |= {f"{name}_max{n}h": [f"{name}max{n}h"] for name in POLLUTANTS for n in (1, 8)}
    return {key: (role, keys.index(key)) for role, keys in roles.items() for key in keys}


_MEANINGS = _meanings()
_PARTICLES = frozenset(keys_for("particles"))
_SIZELESS = _PARTICLES | {"pm", "mp"}
_WEATHER_HINTS = frozenset(keys_for("weather"))
_FILLERS = "|".join(sorted(keys_for("filler"), key=len, reverse=True))
_FILLER = re.compile(f"^({_FILLERS}|modelled)+|({_FILLERS})+$")


@lru_cache(maxsize=16_384)
def parse_header(header: str) -> Header:
    """Find a header's key, unit and role.

    >>> parse_header("PM2.5 (µg/m³)")[:3], parse_header("Temperature_F")[:3]
    (('pm25', 'ug/m3', 'pm25'), ('temperature', '°F', 'temp'))
    >>> parse_header("Feinstaub (PM2,5)").role, parse_header("Pb(PM10)").role
    ('pm25', None)
    """
    text, unit = _without_unit(unicodedata.normalize("NFKC", _first_language(header)).strip())
    key = fold(text)
    if key in _MEANINGS:
        return Header(key, unit, *_MEANINGS[key])
    bare = fold(_BRACKETS.sub("", text))
    inside = [fold(each) for each in _BRACKETS.findall(text)]
    meaning = _loose_meaning(bare, inside)
    if meaning is None:
        return Header(key, unit, None, 0)
    role, rank = meaning
    odd = [each for each in _BRACKETS.findall(text) if re.search(r"/|^pp.$|°", each)]
    if role in VARIABLES and odd:
        return Header(bare, odd[0], role, rank)
    if role in VARIABLES and any(map(_NOT_A_READING.search, inside)):
        return Header(key, unit, None, 0)
    if role in POLLUTANTS and "modelled" in bare:
        role += MODEL_SUFFIX
    role = "utc" if role == "time" and {"utc", "gmt"} & set(inside) else role
    return Header(key, unit, role, rank + _LOOSE)


def _first_language(header: str) -> str:
    """Canada's headers are like `City//Ville`."""
    return header[:_LONGEST].partition("//")[0]


def _loose_meaning(bare: str, inside: list[str]) -> tuple[str, int] | None:
    """That of a header without its brackets and filler, or of the words in its brackets."""
    short = _FILLER.sub("", bare)
    if short in _PARTICLES or re.search("partic|dust|먼지|颗粒", short):
        for match in filter(None, map(_SIZE.fullmatch, inside)):
            return f"pm{match[1]}", 0
    if meaning := _MEANINGS.get(bare) or _MEANINGS.get(short):
        return meaning
    for at in range(2, len(short) - 1):  # Such as "Ozone O3" or "Partículas < 2.5 µm"
        for name, rest in (short[:at], short[at:]), (short[at:], short[:at]):
            if name in _PARTICLES and (size := _SIZE.fullmatch(rest)):
                return f"pm{size[1]}", 0
            if rest in POLLUTANTS and _role(name) == rest != name:
                return rest, 0
    spelt = [each for each in inside if len(each) > 8 and _role(each) in WEATHER]
    return _MEANINGS[spelt[0]] if spelt and len(short) <= 5 else None  # "UR (Umidade Relativa)"


def _role(key: str) -> str:
    return _MEANINGS.get(key, ("", 0))[0]


def _without_unit(text: str) -> tuple[str, str | None]:
    for match in _BRACKETS.finditer(text):
        if unit := parse_unit(match[1]):
            return text.replace(match[0], ""), unit
    for match in re.finditer(r"[\s_,]+(?:- )?([ie][nm] )?", text):
        name, unit = text[: match.start()], parse_unit(text[match.end() :])
        if not unit:
            continue
        inside = list(map(fold, _BRACKETS.findall(name)))
        role, _ = _loose_meaning(fold(_BRACKETS.sub("", name)), inside) or ("", 0)
        if unit in units_of(role) or unit in ("ug/m3", "mg/m3", "ppb", "ppm"):
            return name, unit
    return text, None


def count_variables(row: list[str]) -> int:
    """How many cells of a row are the headers of known variables."""
    return sum(parse_header(cell).role in VARIABLES for cell in row)


def lacks_size(header: str) -> bool:
    """Whether a header names particles, but neither PM2.5 nor PM10."""
    parsed = parse_header(header)
    return parsed.role is None and parsed.key in _SIZELESS


def mentions(text: str) -> Iterator[tuple[str, int, int]]:
    """Each variable that a text names, with the start and the end of its name."""
    found, at = list(_WORD.finditer(text)), 0
    while at < len(found):
        for count in range(min(_MOST_WORDS, len(found) - at), 0, -1):
            start, end = found[at].start(), found[at + count - 1].end()
            key = fold(name := text[start:end])
            common = key in _COMMON_WORDS and not name.isupper()
            split = count > 1 and len(key) < _SHORTEST_PHRASE  # As in "Site No 2"
            held = _role(key) in ("pm25", "pm10") and _is_constituent(text[:start], text[end:])
            if _role(key) in VARIABLES and not (common or split or held):
                yield _role(key), start, end
                break
        at += count


def _is_constituent(before: str, after: str) -> bool:
    """Whether the words round a size of particles name something in them, as in `PM10_Pb`."""
    beside = [word for word in _WORD.findall(before)[-2:] if word not in ("in", "im", "en", "w")]
    return not _CONSTITUENTS.isdisjoint([*beside[-1:], *_WORD.findall(after)[:1]])


def hints_at_weather(header: str) -> bool:
    """Whether a header that names no known variable has a word or a unit of the weather."""
    unit = parse_header(header).unit
    if unit and any(unit in units_of(name) for name in WEATHER) and unit not in ("m", "km", "in"):
        return True
    return not _WEATHER_HINTS.isdisjoint(re.findall(r"[^\W\d_]+", plain(_CAMEL.sub(" ", header))))


def variables_in(text: str) -> dict[str, str]:
    """The variables that a name mentions, each with what is left of the name without it.

    >>> variables_in("Dongsi_PM2.5"), variables_in("2019NO2"), variables_in("no data")
    ({'pm25': 'Dongsi'}, {'no2': '2019'}, {})
    """
    return {
        role: (text[:start] + text[end:]).strip(" _-.:/") for role, start, end in mentions(text)
    }


def without_particles(name: str) -> str:
    """What `variables_in` leaves of a name, less a word for particles that went with their size.

    >>> without_particles("Ost Feinstaub ()"), without_particles("Lyon - Particules fines")
    ('Ost', 'Lyon')
    """
    bare = name.replace("()", "").strip()
    for word in list(_WORD.finditer(bare))[1:]:
        if fold(bare[word.start() :]) in _PARTICLES:
            return bare[: word.start()].strip(" _-.:/")
    return bare or name
