"""The cycles by hour, weekday and month, with intervals."""

import json

import numpy as np
import pandas as pd

from airmend.core.options import DAY, parse_share
from airmend.models.features import mean_present
from airmend.report import charts, wording
from airmend.report.charts import layer, quantity, tooltips
from airmend.report.drawing import Figure
from airmend.report.run_page.data import VariableData
from airmend.trends.cycles import calendar_groups, group_means
from airmend.trends.network import NETWORK

# Where each cycle starts on the shared axis, and how far apart its points lie.
_PLACES = {"hour": (0, 1), "weekday": (27, 2), "month": (43, 1.6)}
_TITLES = {"hour": "Hour", "weekday": "Weekday", "month": "Month"}
_HOURS_LABELLED = 6


def cycles(data: VariableData) -> Figure | None:
    """The mean reading at each hour, on each weekday and in each month."""
    values, stations = data.readings().to_numpy(), list(data.stations)
    if len(stations) > 1 and NETWORK not in stations:
        values, stations = np.c_[mean_present(values, 1), values], [NETWORK, *stations]
    level, parts = parse_share("level", data.run.result.level), {}
    labels: dict[float, str] = {}
    for by, (start, apart) in list(_PLACES.items())[data.step >= DAY :]:
        group, names = calendar_groups(data.times, by)
        found = group_means(data.times, values, group, len(names), level)
        places = (start + apart * np.arange(len(names))).round(1)
        columns = {"value": found.mean, "lo": found.lo, "hi": found.hi}
        columns = {"place": np.broadcast_to(places, found.mean.shape), **columns}
        parts[_TITLES[by]] = charts.long_table({"station": stations, "name": names}, **columns)
        named = zip(places.tolist(), names, strict=True)
        if by == "hour":
            labels |= {place: name[:2] for place, name in list(named)[::_HOURS_LABELLED]}
        else:
            labels |= {place: name[0] for place, name in named}
    points = pd.concat(parts.values(), ignore_index=True)
    points["cycle"] = np.repeat(list(parts), [len(part) for part in parts.values()])
    points = points.dropna(subset="value", ignore_index=True)
    if points["lo"].isna().all():
        return None
    written = json.dumps({f"{place:g}": label for place, label in labels.items()})
    ticks = {"values": list(labels), "tickCount": 99, "labelExpr": f"{written}['' + datum.value]"}
    ends = [min(labels) - 1, max(labels) + 1]
    x = quantity("place", None, {**ticks, "labelOverlap": False}, domain=ends, nice=False)
    title = wording.with_unit("Mean", data.name)
    lines = tooltips(name="When", value=(title, ",.3r"), lo=("From", ",.3r"), hi=("To", ",.3r"))
    shared = {"x": x, "detail": "cycle"}
    line = {"type": "line", "color": charts.BLUE, "point": {"size": 16, "color": charts.BLUE}}
    heading = {"type": "text", "align": "left", "dy": -8, "color": charts.MUTED}
    band = {"type": "area", "color": charts.PALE}
    chart = {
        "height": 220,
        "layer": [
            layer("points", band, y=quantity("lo", title, zero=False), y2="hi", **shared),
            layer("points", line, y=quantity("value", title, zero=False), tooltip=lines, **shared),
            layer("headings", heading, x=x, y={"value": 0}, text="cycle"),
        ],
    }
    starts = [(_TITLES[by], start) for by, (start, _) in _PLACES.items() if start in labels]
    tables = {"points": points, "headings": pd.DataFrame(starts, columns=["cycle", "place"])}
    caption = (
        f"From readings alone. Bands are {data.run.level} intervals of the mean, which count whole "
        "weeks as independent, and not single readings."
    )
    return Figure(
        f"The cycles of {data.label}", caption, chart, tables, tuple(stations), guides=("headings",)
    )
