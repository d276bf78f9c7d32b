"""Stations' coordinates from a list of the user's."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import numpy as np
import pandas as pd

from airmend.core.errors import InputError, counted, listed
from airmend.core.files import PathLike
from airmend.core.geometry import EARTH_RADIUS, unit_vectors
from airmend.core.messages import warn
from airmend.core.variables import PLACE
from airmend.io.layout.headers import fold, parse_header
from airmend.io.layout.lists import read_rows
from airmend.io.selection import match_names
from airmend.io.text.cells import frame_cells, spell
from airmend.io.text.numbers import parse_numbers

_POINTS = ("point", "samplingpoint", "samplingpointid")
_SAME_PLACE = 1  # km
_unused: ContextVar[list[int] | None] = ContextVar("unused", default=None)


class PlaceList(NamedTuple):
    """A list of stations or other places, row by row.

    Attributes:
        names: The columns that name them, as text.
        places: `lat` and `lon`, with NaN for a blank.
        others: The remaining columns, as they were read.
    """

    names: pd.DataFrame
    places: pd.DataFrame
    others: pd.DataFrame


def read_sites(source: PathLike | pd.DataFrame) -> tuple[dict[str, str], bool]:
    """The site that a list gives to each sampling point, and whether it has coordinates too."""
    rows = read_rows(source)
    roles = {name: parse_header(str(name)).role for name in rows}
    names = [name for name in rows if roles[name] == "station"]
    points = [name for name in rows if fold(str(name)) in _POINTS]
    sites = sorted(names, key=lambda name: "eoi" not in fold(str(name)))
    point, site = [*points, *sites, None, None][:2]
    placed = set(PLACE) <= set(roles.values())
    if site is None or not (points or fold(str(site)).startswith("site")):
        return {}, placed
    return dict(zip(rows[point].map(spell), rows[site].map(spell), strict=True)), placed


def read_places(source: PathLike | pd.DataFrame, aliases: bool = True) -> pd.DataFrame:
    """A list of stations as `lat` and `lon`, indexed by every code and name that it gives them.

    Without `aliases`, each has only the first. `row` is the position in the list. A name that comes
    again keeps its first place, and is `doubtful` if a later one is far from that.
    """
    names, places, _ = read_place_list(source)
    names = names if aliases else names.iloc[:, :1]
    listing = pd.concat(places.assign(row=range(len(places))).set_axis(names[n]) for n in names)
    listing = listing.dropna()
    first = listing.groupby(level=0)[PLACE].transform("first")
    chords = unit_vectors(*listing[PLACE].to_numpy().T) - unit_vectors(*first.to_numpy().T)
    far = listing.index[EARTH_RADIUS * np.linalg.norm(chords, axis=1) > _SAME_PLACE]
    return listing.assign(doubtful=listing.index.isin(far))[~listing.index.duplicated()]


def read_place_list(source: PathLike | pd.DataFrame, kind: str = "stations") -> PlaceList:
    """Read a file or table with a name, a latitude and a longitude in each row.

    A list of "places" without a known header for its names takes its first column, or else numbers.
    """
    rows = read_rows(source)
    place = f"The list of {kind}" if isinstance(source, pd.DataFrame) else str(source)
    rows = rows.reset_index() if rows.index.name else rows
    roles = {name: parse_header(str(name)).role for name in rows}
    names = [n for n in rows if roles[n] == "station" or fold(str(n)) in ("id", "code", "name")]
    found = {role: name for name, role in reversed(roles.items()) if role in PLACE}
    if kind == "places" and not names:  # They need match nothing, so any label will do.
        if rows.columns[0] in found.values():
            rows.insert(0, "station", range(1, len(rows) + 1))
        names = [rows.columns[0]]
    if not names or len(found) < len(PLACE):
        raise InputError(f"{place} needs the columns station, lat and lon. It has: {listed(rows)}.")
    places = {}
    for role, limit in zip(PLACE, (90, 360), strict=True):
        cells = frame_cells(rows[found[role]])
        numbers = parse_numbers(cells, {".", ","})
        wrong = np.abs(numbers.values) > limit
        if (wrong := wrong if numbers.unreadable is None else wrong | numbers.unreadable).any():
            raise InputError(
                f"{place}, row {rows.index[wrong.argmax()]}: {cells[int(wrong.argmax())]} is not a "
                f"possible {role}. Give decimal degrees, and check the order of the columns."
            )
        places[role] = numbers.values
    others = rows.drop(columns=[*names, *found.values()])
    return PlaceList(rows[names].map(spell), pd.DataFrame(places, rows.index), others)


def places_of(stations: Collection[str], listing: pd.DataFrame) -> pd.DataFrame:
    """The rows of `read_places` for those stations that match one place in it."""
    rows, found = listing[PLACE].to_numpy(), {}
    for station, matches in zip(stations, match_names(stations, listing.index), strict=True):
        if matches and (rows[matches] == rows[matches[0]]).all():
            found[station] = matches[0]
    return listing.take(list(found.values())).set_axis(list(found))


def with_places(table: pd.DataFrame, places: pd.DataFrame) -> pd.DataFrame:
    """Add the coordinates that `places_of` found; a station without any keeps its own."""
    codes, stations = pd.factorize(table["station"])
    found = places[PLACE].reindex(stations).to_numpy()[codes]
    own = table.reindex(columns=PLACE).to_numpy(float)
    return table.assign(**dict(zip(PLACE, np.where(np.isnan(found), own, found).T, strict=True)))


def warn_of_unplaced(table: pd.DataFrame) -> None:
    """Warn of the stations that a list left without coordinates."""
    lacking = table.loc[table["lat"].isna(), "station"].unique()
    if len(lacking):
        warn(f"--stations gives no coordinates for {listed(lacking)}.")


def warn_of_doubtful(places: pd.DataFrame) -> None:
    """Warn of those stations of `places_of` that the list puts in more than one place."""
    if names := sorted(places.index[places["doubtful"]]):
        warn(f"--stations gives several places for {listed(names)}. The first is used.")


def warn_of_unused(listing: pd.DataFrame, places: pd.DataFrame) -> None:
    """Count the listed places that have no readings. They may be homes, so none is named."""
    unused = sorted(set(listing["row"]) - set(places["row"]))
    if (expected := _unused.get()) is not None:
        expected[:] = unused
    elif unused:
        warn(
            f"--stations lists {counted(len(unused), 'place')} with no readings. "
            "For the air at such places, use `airmend estimate`."
        )


@contextmanager
def unused_places_expected(expected: bool = True) -> Iterator[list[int]]:
    """Yield the positions of the listed places that a `read` finds no readings for.

    If they are `expected`, it does not warn of them.
    """
    rows: list[int] = []
    token = _unused.set(rows if expected else None)
    try:
        yield rows
    finally:
        _unused.reset(token)
