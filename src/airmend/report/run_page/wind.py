"""Where the pollution comes from: the polar plot, the rose, and the chance of a high hour."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, round_significant
from airmend.core.options import DAY, HOUR, parse_share
from airmend.report import charts, wording
from airmend.report.charts import Spec, layer, legend, tooltips
from airmend.report.drawing import Figure
from airmend.report.page import Section, panel
from airmend.report.run_page.data import RunData, VariableData
from airmend.trends.wind import (
    CALM,
    HIGH,
    POLAR_RINGS,
    POLAR_SECTORS,
    Sectors,
    compass_point,
    high_chance,
    polar_means,
    sectors,
)

_FEWEST_READINGS = 100
_MOST_STATIONS = 40  # On a page. `figure` offers them all.
_FASTEST = 0.99  # The quantile of the wind speed at the polar plot's rim.
_CLASSES = (0.25, 0.5, 0.75, 0.9)  # The quantiles at which the rose changes colour.
_CLEAR_LOBE = 1.5  # Times the share of high readings that any direction would have.
_HEIGHT = 330
_RADIUS: Spec = {
    "type": "linear",
    "domain": [0, 1],
    "rangeMin": 0,
    "rangeMax": {"expr": "min(width, height) / 2 - 20"},
}


class _Windy(NamedTuple):
    """Readings and the wind beside them, shaped (time, station)."""

    stations: list[str]
    values: Floats
    direction: Floats
    speed: Floats
    sectors: Sectors


def polar(data: VariableData) -> Figure | None:
    """The mean reading by the wind's speed and direction."""
    windy = _windy(data, needs_speed=True)
    if windy is None:
        return None
    fastest = max(float(np.nanquantile(windy.speed[np.isfinite(windy.values)], _FASTEST)), 1)
    means = polar_means(windy.values, windy.direction, windy.speed, fastest)
    station, ring, sector = np.nonzero(np.isfinite(means))
    if not len(station):
        return None
    cells = pd.DataFrame({"station": pd.Categorical.from_codes(station, windy.stations)})
    cells = cells.assign(
        speed=(ring + 0.5) * fastest / POLAR_RINGS,
        degrees=sector * 360 / POLAR_SECTORS,
        value=means[station, ring, sector],
    )
    place = _calculated(
        ring=f"floor(datum.speed * {POLAR_RINGS / fastest})",
        inner=f"datum.ring / {POLAR_RINGS}",
        outer=f"(datum.ring + 1.04) / {POLAR_RINGS}",  # Cells overlap, or seams would show.
    )
    title = wording.with_unit("Mean", data.name)
    colour = charts.gradient("value", title, 0, 1) | {"scale": {"scheme": "yellowgreenblue"}}
    lines = tooltips(degrees=("From (°)", ".0f"), speed=("m/s", ".1f"), value=(title, ",.3r"))
    arcs = _arcs("cells", 1.12 / POLAR_SECTORS, place, color=colour, tooltip=lines)
    speeds = _ticks(fastest)
    rings = pd.DataFrame({"at": speeds / fastest, "label": [f"{each:g} m/s" for each in speeds]})
    caption = (
        "The angle is where the wind came from, and the distance from the centre its speed. A high "
        "centre points to sources close by; a high edge to a distant or tall one, or a street "
        "canyon. From readings alone, smoothed, and blank where such a wind hardly ever blew."
    )
    return _round_figure(f"{data.label} by wind", caption, [arcs], {"cells": cells}, rings, windy)


def rose(data: VariableData) -> Figure | None:
    """How often the wind blew from each direction, divided by the concentration that it brought."""
    windy = _windy(data)
    if windy is None:
        return None
    wind, held = windy.sectors, np.isfinite(windy.values)
    edges = np.unique(round_significant(np.quantile(windy.values[held], _CLASSES), 2))
    between = (f"{low:g} to {high:g}" for low, high in pairwise(edges))
    names = [f"Up to {edges[0]:g}", *between, f"Over {edges[-1]:g}"]
    shape = (len(windy.stations), wind.size + 1, len(names))
    where = np.nonzero(held)[1], wind.number[held], np.searchsorted(edges, windy.values[held])
    counts = np.bincount(np.ravel_multi_index(where, shape), minlength=np.prod(shape))
    shares = counts.reshape(shape)[:, :-1] / held.sum(0)[:, None, None]
    longest = shares.sum(2).max(1).clip(0.01)
    outer = shares.cumsum(2) / longest[:, None, None]
    axes: dict[str, Any] = {"station": windy.stations, "degrees": wind.degrees, "level": names}
    inner = outer - shares / longest[:, None, None]
    petals = charts.long_table(axes, share=shares, outer=outer, inner=inner)
    title = wording.with_unit(data.label, data.name)
    colour = legend(charts.severity(names), "level", title=title)
    lines = tooltips(degrees=("From (°)", ".0f"), level=title, share=("Share of the time", ".1%"))
    arcs = _arcs("petals", 0.88 / wind.size, color=colour, tooltip=lines)
    caption = (
        "A petal's length is the share of the time for which the wind came from there, and its "
        f"colours are the readings then. Calms, under {CALM:g} m/s, have no petal."
    )
    rings = _share_rings(windy, longest)
    return _round_figure(f"{data.label} rose", caption, [arcs], {"petals": petals}, rings, windy)


def high_hours(data: VariableData) -> Figure | None:
    """The chance of a reading in the station's highest tenth, by the wind's direction."""
    windy = _windy(data)
    if windy is None:
        return None
    wedges = _high_chances(data, windy)
    longest = wedges.groupby("station", sort=False)[["hi", "chance"]].max().max(axis=1)
    longest = longest.fillna(0).clip(lower=1.5 * (1 - HIGH))
    scale = wedges["station"].map(longest)
    wedges = wedges.assign(inner=0.0, outer=wedges["chance"] / scale, usual=(1 - HIGH) / scale)
    wedges = wedges.assign(near=wedges["lo"] / scale, far=wedges["hi"] / scale)
    lines = tooltips(
        degrees=("From (°)", ".0f"),
        threshold=(wording.with_unit("Above", data.name), ",.3r"),
        chance=("Chance", ".1%"),
        lo=("At least", ".1%"),
        hi=("At most", ".1%"),
    )
    width, ends = 0.88 / windy.sectors.size, _calculated(inner="datum.near", outer="datum.far")
    ring = {"type": "arc", "filled": False, "stroke": charts.RED, "strokeDash": [4, 3]}
    layers = [
        _arcs("wedges", width, color={"value": charts.SKY}, tooltip=lines),
        _arcs("wedges", 0, ends, stroke={"value": charts.INK}),
        layer("usual", ring, radius=_radius("usual")),
    ]
    tables = {"wedges": wedges, "usual": wedges[["station", "usual"]].drop_duplicates()}
    caption = (
        f"How often a wind from there brings one of the station's highest {1 - HIGH:.0%} of "
        f"readings. If direction did not matter, each wedge would end at the dashed ring. Lines "
        f"are {data.run.level} intervals."
    )
    title = f"The chance of a high {data.label} {_period(data)}"
    return _round_figure(title, caption, layers, tables, _share_rings(windy, longest), windy)


def wind_headline(run: RunData) -> list[str]:
    """A sentence on the direction that is surest to bring high readings, if one stands out."""
    for data in run.first_variable.values():
        windy = _windy(data)
        chances = pd.DataFrame() if windy is None else _high_chances(data, windy)
        if len(chances) and chances["lo"].max() > _CLEAR_LOBE * (1 - HIGH):
            best = chances.loc[chances["lo"].idxmax()]
            where = f" at {best['station']}" if len(run.grid.stations) > 1 else ""
            return [
                f"With the wind from the {compass_point(best['degrees'])}, {data.label}{where} was "
                f"above {wording.amount(best['threshold'], data.name)} in {best['chance']:.0%} of "
                f"{_period(data)}s, against {1 - HIGH:.0%} of all."
            ]
    return []


def section(run: RunData) -> Section:
    """The section on the wind."""
    panels = [panel(draw, run.by_variable, half=True) for draw in FIGURES]
    intro = (
        "Readings by the wind at their own station. A direction points towards a source, except in "
        "a street between tall buildings, where the air at the kerb moves against the wind."
    )
    return Section("Wind", "Where it comes from", intro, panels)


def _windy(data: VariableData, needs_speed: bool = False) -> _Windy | None:
    """The stations that have enough readings with a wind."""
    if "wd" not in data.run.result.filled:
        return None
    direction, speed = (data.run.weather(name)[:, data.columns] for name in ("wd", "ws"))
    held = data.measured & np.isfinite(direction + speed if needs_speed else direction)
    count = held.sum(0)
    chosen = np.argsort(-count, kind="stable")[: _MOST_STATIONS if data.run.thinned else None]
    chosen = np.sort(chosen[count[chosen] >= _FEWEST_READINGS])
    if not len(chosen):
        return None
    values, direction, speed = (
        each if len(chosen) == len(count) else each[:, chosen]
        for each in (np.where(held, data.values(), np.nan), direction, speed)
    )
    stations = [data.stations[at] for at in chosen]
    return _Windy(stations, values, direction, speed, sectors(direction, speed))


def _period(data: VariableData) -> str:
    return {HOUR: "hour", DAY: "day"}.get(data.step, "reading")


def _high_chances(data: VariableData, windy: _Windy) -> pd.DataFrame:
    wind, level = windy.sectors, parse_share("level", data.run.result.level)
    threshold, found = high_chance(data.times, windy.values, wind, level)
    arrays = {"chance": found.mean, "lo": found.lo, "hi": found.hi}
    blowing = {name: each[:, :-1] for name, each in arrays.items()}
    table = charts.long_table({"station": windy.stations, "degrees": wind.degrees}, **blowing)
    return table.assign(threshold=threshold.repeat(wind.size))


def _ticks(largest: float) -> Floats:
    """Two to five round numbers up to `largest`."""
    power = 10 ** np.floor(np.log10(largest / 2))
    step = next(power * each for each in (5, 2, 1) if largest >= 2 * power * each)
    return (step * np.arange(1, largest // step + 1)).round(6)


def _share_rings(windy: _Windy, longest: Any) -> pd.DataFrame:
    rows = [
        (station, share / most, f"{100 * share:g}%")
        for station, most in zip(windy.stations, longest, strict=True)
        for share in _ticks(most)
    ]
    return pd.DataFrame(rows, columns=["station", "at", "label"])


def _calculated(**fields: str) -> list[Spec]:
    return [{"calculate": expression, "as": name} for name, expression in fields.items()]


def _radius(field: str) -> Spec:
    return {"field": field, "type": "quantitative", "scale": _RADIUS, "stack": None}


def _angle(field: str) -> Spec:
    return {"field": field, "type": "quantitative", "scale": None, "stack": None}


def _arcs(table: str, width: float, transform: Any = (), **encoding: Any) -> Spec:
    """Arcs from `inner` to `outer`, around `degrees`, that each take this share of the circle."""
    sides = _calculated(
        left=f"(datum.degrees / 180 - {width}) * PI", right=f"(datum.degrees / 180 + {width}) * PI"
    )
    place = {"theta": _angle("left"), "theta2": "right", "radius": _radius("outer")}
    drawn = [*transform, {"filter": "isValid(datum.outer)"}, *sides]
    return layer(table, "arc", drawn, **place, radius2="inner", **encoding)


def _round_figure(
    title: str,
    caption: str,
    layers: list[Spec],
    tables: dict[str, pd.DataFrame],
    rings: pd.DataFrame,
    windy: _Windy,
) -> Figure:
    """A figure of these layers under labelled rings and the points of the compass."""
    compass = pd.DataFrame({"label": list("NESW"), "angle": np.arange(4) * np.pi / 2, "at": 1.0})
    circle = {"type": "arc", "filled": False, "stroke": charts.FAINT, "strokeWidth": 0.7}
    label = {"type": "text", "theta": 0.75 * np.pi, "fontSize": 10.5}
    halo = {"stroke": "white", "strokeWidth": 3, "strokeOpacity": 0.8, "strokeJoin": "round"}
    point = {"type": "text", "radiusOffset": 12, "fontWeight": "bold", "color": charts.MUTED}
    at = {"radius": _radius("at")}
    guides = [
        layer("rings", circle, **at),
        layer("rings", label | halo, text="label", **at),
        layer("rings", label, text="label", **at),
        layer("compass", point, text="label", theta=_angle("angle"), **at),
    ]
    chart = {"height": _HEIGHT, "layer": [*layers, *guides]}
    tables = tables | {"rings": rings, "compass": compass}
    return Figure(title, caption, chart, tables, tuple(windy.stations), guides=("rings", "compass"))


FIGURES = (polar, rose, high_hours)
