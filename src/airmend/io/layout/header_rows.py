"""What the rows above and below a header say: each column's station, variable and unit."""

import re
import unicodedata
from collections import Counter

from airmend.core.variables import POLLUTANTS, VARIABLES
from airmend.io.layout.blocks import Block, Column, label_over
from airmend.io.layout.headers import count_variables, mentions, parse_header
from airmend.io.text.units import INDEX, parse_unit, units_of

_MOST_ABOVE = 8
_UNIT = re.compile(
    r"(?i)(?:(?P<times>(?:(?<=\bin )|(?<=[(\[x:] )|(?<=[(\[x]))(?:10|0[.,]1) ?)|(?P<level>\d ?))?"
    r"(?<![a-z])(?P<unit>(?:[μumk]|mc|micro)g ?[-/.·]? ?n?m(?:\^|\*\*)?"
    r"[-\N{MINUS SIGN}]?3n?|pp[bm]v?|pphm"
    r"|parts per [bm]illion|m(?:icro|illi)grams per cubic met(?:er|re)|[微毫]克/立方米)(?![a-z])"
)
_EXCEPT = re.compile(r"(?i);|\b(?:except\w*|but|sauf|salvo|außer|exceto|tranne|behalve)\b")
_LIMIT = re.compile(r"(?i)limit|guideline|standard|threshold|grenzwert|norm")


def read_header_rows(block: Block, columns: list[Column]) -> None:
    """Give these columns of numbers what the rows over and under their headers name."""
    places = {column.position for column in columns}
    first = min(places)
    above = [row for row in block.above[::-1][:_MOST_ABOVE] if any(row[first:])]
    written = [[row[each.position].strip() for each in columns] for row in above]
    spread = [[label_over(row[first:], each.position - first) for each in columns] for row in above]
    below = [list(row) for row in zip(*(each.below for each in columns), strict=False)]
    labelled = [
        labels
        for row, labels in zip(above, spread, strict=True)
        if any(
            parse_header(cell).role == "station" for at, cell in enumerate(row) if at not in places
        )
    ]
    for row in written:
        units = list(map(parse_unit, row))
        if sum(map(bool, units)) > 1:  # One alone may be a title's, and meant for all.
            for column, unit in zip(columns, units, strict=True):
                column.unit = column.unit or unit

    others, renamed = spread + below, False
    if not any(column.role in VARIABLES for column in columns):
        named = [
            labels
            for cells, labels in zip(written + below, others, strict=True)
            if count_variables(cells) > (0 if labelled else 1)
        ]
        if not named:
            return
        names, renamed = max(named, key=count_variables), True
        others = [[column.header for column in columns], *others]
        for column, name in zip(columns, names, strict=True):
            header = parse_header(name)
            column.header, column.unit = name, header.unit or column.unit
            column.role = header.role if header.role in VARIABLES else None

    kinds = [column.role or column.header for column in columns]
    counts = Counter(kinds)
    repeated = any(counts[name] > 1 for name in VARIABLES)
    if not (repeated or (renamed and labelled)):
        return
    telling = [
        row
        for row in others
        if not count_variables(row) and len(set(zip(row, kinds, strict=True))) == len(row)
    ]
    for column, kind, station in zip(
        columns, kinds, [*labelled, *telling, *others, kinds][0], strict=True
    ):
        if others and (renamed or kind in VARIABLES or counts[kind] > 1):
            column.station = station or None


def title_units(rows: list[list[str]]) -> dict[str, list[str]]:
    """The units that titles give to pollutants, the likeliest first.

    One that is given to none in particular may not be meant for all, least of all for CO.

    >>> units = title_units([["Gases in ppb, except CO, which is in 10 µg/m³"]])
    >>> units["no2"], units["co"], "pm10" in units
    (['ppb', ''], ['10 ug/m3'], False)
    """
    general: list[str] = []
    named: dict[str, list[str]] = {}
    for row in rows:
        cells = [cell.strip() for cell in row if cell.strip()]
        line = unicodedata.normalize("NFKC", ", ".join(cells)[:500])
        if cells[1:] and parse_header(cells[0]).role == "unit" and parse_unit(cells[1]) == INDEX:
            general.append(INDEX)
        for clause in _EXCEPT.split(line):
            for unit, names in _clause_units(clause):
                named |= {name: [unit] for name in names if unit in units_of(name)}
                general += [] if names else [unit]
    units = {}
    for name in POLLUTANTS:
        if fitting := [unit for unit in dict.fromkeys(general) if unit in units_of(name)]:
            mixing = [unit for unit in fitting if unit.startswith("pp")]
            fitting = mixing or fitting  # Beside µg/m³, they can only be meant for the gases.
            units[name] = [*fitting, *(["ppm"] if name == "co" and mixing else []), ""]
    return units | named


def _clause_units(clause: str) -> list[tuple[str, list[str]]]:
    """Each unit, with the pollutants named before it or, if a unit leads the clause, after."""
    if not _UNIT.search(clause):
        return []
    found = [each for each in mentions(clause) if each[0] in POLLUTANTS]
    for _, start, end in found:  # Or the 10 of PM10 would pass for a level.
        clause = clause[:start] + " " * (end - start) + clause[end:]
    units = [
        (match.start(), unit)
        for match in _UNIT.finditer(clause)
        if not (match["level"] or (match["times"] and _LIMIT.search(clause)))
        and (unit := parse_unit(match[0].replace("\N{MINUS SIGN}", "")))
    ]
    if not units:
        return []
    after = bool(found) and units[0][0] < found[0][1] and units[-1][0] < found[-1][1]
    edges = [-1, *(start for start, _ in units), len(clause)][after:]
    return [
        (unit, [name for name, start, _ in found if low < start < high])
        for (_, unit), low, high in zip(units, edges, edges[1:], strict=False)
    ]
