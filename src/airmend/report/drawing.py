"""A figure: one Vega-Lite chart and its data, drawn alike on the page and on paper."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from airmend import io
from airmend.core.errors import InputError, choose
from airmend.core.files import PathLike, staged_file
from airmend.core.options import parse_count
from airmend.report.charts import SPARE, THEME, Spec, milliseconds

_WIDTH = 720  # CSS pixels, or 190 mm: the full width of a journal's page.
_NARROWEST = 200
_PIXELS_PER_INCH = 300


@dataclass(frozen=True, eq=False, repr=False)
class Figure:
    """A chart that shows itself in a notebook and can be saved.

    Attributes:
        title: What it shows.
        caption: How to read it.
        chart: A Vega-Lite specification that names its data.
        tables: Those data, by name.
        choices: What there is to choose from, if it shows one station, method or year at a time.
        choice_of: What those are. Tables with a column of this name are cut down to the first.
        window: The first and last instant shown, if the chart follows its `start` and `end`
            parameters.
        guides: The tables that only place marks, such as bands, and are not among its `numbers`.
        added: The one station, if any, whose spare rows are shown; see `charts.station_rows`.
        warning: What anyone who sees it must know. It stands under the title.
    """

    title: str
    caption: str
    chart: Spec
    tables: Mapping[str, pd.DataFrame]
    choices: tuple[str, ...] = ()
    choice_of: str = "station"
    window: tuple[pd.Timestamp, pd.Timestamp] | None = None
    guides: tuple[str, ...] = ()
    added: str = ""
    warning: str = ""

    @property
    def spares(self) -> list[str]:
        """The stations that can be `added`, if there are too many to give each a row."""
        return sorted(
            {n for t in self.tables.values() if SPARE in t for n in t["station"].unique()}
        )

    def adding(self, station: str) -> Figure:
        """The same figure with a row for one of its `spares`, whose name is in bold."""
        return replace(self, added=choose("station", station, self.spares))

    def at(self, choice: str) -> Figure:
        """The same figure for one station, method or year among its `choices`."""
        choose(self.choice_of, choice, self.choices)
        tables = {
            name: table[table[self.choice_of] == choice] if self.choice_of in table else table
            for name, table in self.tables.items()
        }
        return replace(self, tables=tables, choices=(choice,))

    def during(self, start: object = None, end: object = None) -> Figure:
        """The same figure zoomed in, from the instant `start` to the instant `end`."""
        if self.window is None:
            raise InputError(f"'{self.title}' cannot be zoomed. Leave start and end out.")
        try:
            first = self.window[0] if start is None else pd.Timestamp(str(start))
            last = self.window[1] if end is None else pd.Timestamp(str(end))
            overlaps = max(first, self.window[0]) < min(last, self.window[1])
        except (ValueError, TypeError):
            overlaps = False
        if not overlaps:
            raise InputError(
                "--start and --end select nothing. Give dates between "
                f"{self.window[0]:%Y-%m-%d} and {self.window[1]:%Y-%m-%d}."
            )
        return replace(self, window=(first, last))

    def layout(self, width: int = _WIDTH) -> Spec:
        """The specification with its theme, size and parameters, but without data."""
        parameters: dict[str, object] = {"room": width, "added": self.added}
        if self.window:
            parameters |= {"start": milliseconds(self.window[0])}
            parameters |= {"end": milliseconds(self.window[1])}
        declared = [{"name": name, "value": value} for name, value in parameters.items()]
        return {
            "width": width,
            "autosize": {"type": "fit-x", "contains": "padding"},
            "config": THEME,
            **self.chart,
            "params": declared + self.chart.get("params", []),
        }

    def to_dict(self, width: int = _WIDTH, title: bool = True) -> Spec:
        """The whole Vega-Lite specification, to restyle with Altair or the Vega editor."""
        heading = {"text": ": ".join([self.title, *self.choices[:1]]) if title else ""}
        heading |= {"subtitle": self.warning} if self.warning else {}
        return {
            "$schema": "https://vega.github.io/schema/vega-lite/v5.json",
            **({"title": heading} if any(heading.values()) else {}),
            **self.layout(width),
            "datasets": {
                name: json.loads(with_numeric_times(table).to_json(orient="records"))
                for name, table in self._shown().items()
            },
        }

    def numbers(self) -> pd.DataFrame:
        """The values that are drawn, as one table. `part` names each row's place in `tables`."""
        parts = {name: rows for name, rows in self._shown().items() if name not in self.guides}
        parts = {name: rows for name, rows in parts.items() if len(rows)} or parts
        table = pd.concat(parts, names=["part"]).reset_index("part")
        if self.window:
            table = table[table["time"].between(*self.window, inclusive="left")]
        return table.drop(columns=SPARE, errors="ignore").reset_index(drop=True)

    def _shown(self) -> dict[str, pd.DataFrame]:
        tables = (self.at(self.choices[0]) if self.choices else self).tables
        return {
            name: rows[~rows[SPARE] | (rows["station"] == self.added)] if SPARE in rows else rows
            for name, rows in tables.items()
        }

    def save(self, path: PathLike, *, width: int = _WIDTH, title: bool = True) -> None:
        """Write the figure as SVG, PDF or a PNG of 300 dots per inch, according to the suffix.

        `width` is in CSS pixels, 96 to the inch. `title=False` leaves the title to a caption.
        A name that ends in .csv gets the figure's `numbers`.
        """
        suffix = picture_format(path)
        if suffix == ".csv":
            io.write(self.numbers(), path)
            return

        import vl_convert

        spec = self.to_dict(parse_count("width", width, least=_NARROWEST), title)
        if suffix == ".png":
            picture = vl_convert.vegalite_to_png(spec, scale=72 / 96, ppi=_PIXELS_PER_INCH)
        elif suffix == ".pdf":
            picture = vl_convert.vegalite_to_pdf(spec)
        else:
            picture = vl_convert.vegalite_to_svg(spec).encode()
        with staged_file(path) as scratch:
            scratch.write_bytes(picture)

    def _repr_svg_(self) -> Any:
        import vl_convert

        return vl_convert.vegalite_to_svg(self.to_dict())

    def __repr__(self) -> str:
        return f"<Figure {self.title!r}>"


def picture_format(path: PathLike) -> str:
    """The suffix of a file that a figure can be saved as."""
    return choose("picture format", Path(path).suffix.lower(), [".png", ".svg", ".pdf", ".csv"])


def with_numeric_times(table: pd.DataFrame) -> pd.DataFrame:
    """A table with its times as numbers, which no browser moves to its own time zone."""
    times = [name for name, kind in table.dtypes.items() if kind.kind == "M"]
    return table.assign(**{name: milliseconds(table[name]) for name in times})
