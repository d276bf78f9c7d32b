"""The look of every figure, and shorthand for the Vega-Lite that they share.

Users' text enters a chart only as data, a scale's domain or an axis title, never as part of an
expression. The parameter `room` is the figure's whole width, in pixels.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from airmend.core.options import DAY, HOUR

Spec = dict[str, Any]

INK, MUTED, FAINT, GRID, PALE = "#1b2733", "#566472", "#b4bec8", "#e9edf1", "#bcdaec"
# Okabe and Ito's colours, which stay apart under every common form of colour blindness.
BLUE, ORANGE, GREEN = "#0072b2", "#e69f00", "#009e73"
RED, PINK, SKY = "#d55e00", "#cc79a7", "#56b4e9"
DISTINCT = (BLUE, ORANGE, GREEN, RED, PINK, SKY, "#6b4c9a", "#8c8c8c")
# From clean to foul air. After the first, each is darker than the last, so the order needs no hue.
SEVERITY = ("#b5e0e2", "#f9e98e", "#f6b05f", "#e0664a", "#a03474", "#451a50")

NARROW = "room < 440"  # The expression that is true on a phone.
ROW_HEIGHT = 20
MOST_ROWS = 30  # Stations in a figure that gives each a row.
SPARE = "spare"  # The column that marks the rows of the other stations; see `station_rows`.
# Seven patterns to the eight colours, so that no two of 56 lines look alike.
DASHES = ([1, 0], [7, 4], [1, 4], [9, 4, 1, 4], [3, 4], [14, 5], [7, 4, 1, 4, 1, 4])

_DARK_BELOW = 125  # The brightness, out of 255, under which a colour needs white lettering.
_LABELS = {"labelColor": MUTED, "labelFontSize": 11.5}
_TITLES = {"titleColor": MUTED, "titleFontSize": 12, "titleFontWeight": "normal"}
THEME: Spec = {
    "font": "Inter, Segoe UI, Helvetica Neue, Arial, sans-serif",
    "aria": False,
    "padding": {"left": 2, "top": 6, "right": 10, "bottom": 4},
    "view": {"stroke": None},
    "title": {"anchor": "start", "color": INK, "fontSize": 14, "offset": 10, "subtitleColor": RED},
    "axis": {
        **_LABELS,
        **_TITLES,
        "titlePadding": 8,
        "gridColor": GRID,
        "domainColor": FAINT,
        "tickColor": FAINT,
        "labelSeparation": 6,
    },
    "axisX": {"grid": False, "labelAngle": 0},
    "axisY": {"domain": False, "ticks": False, "labelPadding": 6},
    "legend": {
        **_LABELS,
        **_TITLES,
        "orient": "top",
        "offset": 10,
        "columnPadding": 14,
        "labelLimit": 220,
        "titleLimit": 280,
        "gradientLength": 180,
        "gradientThickness": 9,
        "symbolOpacity": 1,
        "layout": {"top": {"direction": "vertical", "margin": 4}},
    },
    "line": {"strokeWidth": 2, "strokeJoin": "round", "strokeCap": "round"},
    "text": {"color": INK, "fontSize": 11.5},
}

_DAY_AND_MONTH = "%-d %b"
_TIME_LABELS = {
    **dict.fromkeys(["minutes", "hours"], "%H:%M"),
    **dict.fromkeys(["date", "week"], _DAY_AND_MONTH),
    **dict.fromkeys(["month", "quarter"], "%b"),
    "year": "%Y",
}
# Within two months, the first of a month is a day like the others, and not just "Mar" or "2024".
_DAYS_IN_FULL = (
    "span(domain('x')) < 5e9 && datum.value % 864e5 == 0"
    f" ? utcFormat(datum.value, '{_DAY_AND_MONTH}') : datum.label"
)


def milliseconds(time: Any) -> Any:
    """One time or an array of them, as milliseconds since 1970."""
    counts = np.asarray(time, "M8[ms]").astype(np.int64)
    return counts if counts.ndim else int(counts)


def long_table(axes: Mapping[str, Iterable[Any]], **arrays: np.ndarray) -> pd.DataFrame:
    """Arrays of one shape as the columns of a table, after a column for each of their `axes`.

    >>> long_table({"station": "ab", "hour": [6, 7]}, value=np.eye(2)).to_numpy().tolist()
    [['a', 6, 1.0], ['a', 7, 0.0], ['b', 6, 0.0], ['b', 7, 1.0]]
    """
    labels = [each if isinstance(each, pd.Index) else pd.Index([*each]) for each in axes.values()]
    places = np.indices([len(each) for each in labels]).reshape(len(labels), -1)
    keys = {name: each.take(at) for name, each, at in zip(axes, labels, places, strict=True)}
    return pd.DataFrame(keys | {name: each.ravel() for name, each in arrays.items()})


def by_screen(phone: object, desk: object) -> Spec:
    """A Vega expression with one value on a narrow screen, and another on a wide one."""
    return {"expr": f"{NARROW} ? {phone} : {desk}"}


def layer(table: str, mark: Spec | str, transform: Sequence[Spec] = (), /, **encoding: Any) -> Spec:
    """One kind of mark, drawn from a named table. A channel given as text is that field."""
    channels = {k: {"field": v} if isinstance(v, str) else v for k, v in encoding.items()}
    return {"data": {"name": table}, "transform": [*transform], "mark": mark, "encoding": channels}


def quantity(field: str, title: str | None, axis: Spec | None = None, **scale: Any) -> Spec:
    """The encoding of a numeric axis. Further keywords set its scale."""
    return {
        "field": field,
        "type": "quantitative",
        "title": title,
        "scale": scale,
        "axis": {"tickCount": 5, **(axis or {})},
    }


def temporal(field: str, title: Spec | str | None = None, **scale: Any) -> Spec:
    """A time axis that shows the table's own clock, wherever the reader is."""
    return {
        "field": field,
        "type": "temporal",
        "scale": {"type": "utc", **scale},
        "axis": {
            "format": _TIME_LABELS,
            "labelExpr": _DAYS_IN_FULL,
            "tickCount": by_screen(4, 8),
            "title": title,
        },
    }


def lead_axis(field: str, steps: pd.Series, step: pd.Timedelta) -> tuple[Spec, pd.Series]:
    """The encoding of an axis of forecast leads, and `steps` in its unit (hours or days)."""
    unit, word = (DAY, "Days") if step >= DAY else (HOUR, "Hours")
    ahead = steps * (step / unit)
    ticks: Spec = {"tickMinStep": 1}
    if unit == HOUR and ahead.max() > 24:
        ticks = {"values": list(range(0, int(ahead.max()) + 1, 12)), "tickCount": 20}
    return quantity(field, f"{word} ahead", ticks, nice=False, zero=unit == HOUR), ahead


def nominal(
    field: str, order: Iterable[Any], title: str | None = None, padding: float = 0.2, **axis: Any
) -> Spec:
    """An axis of names, in a given order. `padding` is the share of a row that is left clear."""
    return {
        "field": field,
        "type": "nominal",
        "title": title,
        "scale": {"domain": list(order), "type": "band", "paddingInner": padding},
        "axis": {"labelLimit": by_screen(105, 220), "ticks": False, "labelPadding": 6, **axis},
    }


def station_rows(listed: Iterable[str] = (), padding: float = 0.2, **axis: Any) -> Spec:
    """An axis with a row for each `listed` station, and then for the one that the reader adds.

    In the table, `with_spares` marks the rows of the stations that are not listed. With none
    listed, the axis follows the table's order; a chart of several layers needs that.
    """
    bold = {"expr": "datum.value == added ? 'bold' : 'normal'"}
    rows = nominal("station", listed, padding=padding, labelFontWeight=bold, **axis)
    if order := rows["scale"].pop("domain"):
        rows["scale"]["domain"] = {"unionWith": order}
    return {**rows, "sort": None}


def with_spares(table: pd.DataFrame, shown: pd.Series) -> pd.DataFrame:
    """A table whose other rows appear only when the reader chooses their station."""
    return table if shown.all() else table.assign(**{SPARE: ~shown})


def lines(colours: Mapping[str, str], field: str, dashes: Iterable[Sequence[int]] = DASHES) -> Spec:
    """The colour and dash encodings of lines, which can then be told apart in grey too."""
    colour = legend(colours, field, symbolType="stroke", symbolSize=640, symbolStrokeWidth=2)
    patterns = [pattern for pattern, _ in zip(cycle(dashes), colours, strict=False)]
    dash = {**colour, "scale": {"domain": list(colours), "range": patterns}}
    return {"color": colour, "strokeDash": dash}


def legend(colours: Mapping[str, str], field: str | None = None, **options: Any) -> Spec:
    """Colours with a legend. Without a `field`, add `datum` to say which entry a layer is."""
    columns = {"expr": _most_columns(list(colours), options.get("symbolSize", 100) ** 0.5)}
    return {
        **({"field": field} if field else {}),
        "type": "nominal",
        "scale": {"domain": list(colours), "range": list(colours.values())},
        "legend": {"title": None, "columns": columns, **options},
    }


def _most_columns(labels: Sequence[str], symbol: float) -> str:
    """An expression for how many columns of a legend fit in the room beside the vertical axis."""
    choice = "1"
    for count in range(2, len(labels) + 1):
        letters = sum(max(map(len, labels[column::count])) for column in range(count))
        needed = round(6 * letters + (18 + symbol) * count)
        choice = f"max(0.72 * room, room - 130) > {needed} ? {count} : {choice}"
    return choice


def gradient(field: str, title: str, lowest: float, highest: float) -> Spec:
    """A colour encoding that darkens from the `lowest` value to the `highest`."""
    domain = [float(lowest), float(highest) if highest > lowest else float(lowest) + 1]
    return {
        "field": field,
        "type": "quantitative",
        "scale": {"scheme": "yellowgreenblue", "domain": domain, "clamp": True},
        "legend": {"title": title, "tickCount": 4},
    }


def bar_labels(table: str, length: str, text: str, row: Spec) -> Spec:
    """A layer that writes the field `text` just past the end of each horizontal bar."""
    mark = {"type": "text", "align": "left", "dx": 5, "color": MUTED}
    return layer(table, mark, x={"field": length, "type": "quantitative"}, y=row, text=text)


def tooltips(**lines: str | tuple[str, str]) -> list[Spec]:
    """A tooltip. Each field is given its label, or its label and a number format."""
    return [
        {"field": field, "type": "nominal", "title": line}
        if isinstance(line, str)
        else {"field": field, "type": "quantitative", "title": line[0], "format": line[1]}
        for field, line in lines.items()
    ]


def time_label(field: str, daily: bool) -> Spec:
    """A transform that writes a time out in the field `when`, for a tooltip."""
    pattern = "%a %-d %b %Y" if daily else "%a %-d %b %Y, %H:%M"
    return {"calculate": f"utcFormat(datum.{field}, '{pattern}')", "as": "when"}


def severity(categories: Sequence[str]) -> dict[str, str]:
    """A colour for each of an index's categories, from best to worst."""
    anchors = np.array([list(bytes.fromhex(colour[1:])) for colour in SEVERITY])
    places = np.linspace(0, len(anchors) - 1, len(categories))
    channels = [np.interp(places, range(len(anchors)), channel) for channel in anchors.T]
    mixed = np.rint(channels).T.astype(np.uint8)
    return {name: "#" + rgb.tobytes().hex() for name, rgb in zip(categories, mixed, strict=True)}


def ink_on(colour: str) -> str:
    """The colour of lettering that can be read on a background.

    >>> ink_on("#f9e98e") == INK, ink_on("#451a50")
    (True, 'white')
    """
    brightness = np.dot(list(bytes.fromhex(colour[1:])), [0.299, 0.587, 0.114])
    return INK if brightness > _DARK_BELOW else "white"
