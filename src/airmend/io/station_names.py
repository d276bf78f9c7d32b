"""Naming the stations of files that do not name them."""

import re
from collections import defaultdict

import pandas as pd

from airmend.core.errors import listed
from airmend.core.messages import note, warn
from airmend.io.joining.joins import has_air, is_model
from airmend.io.joining.repeats import UNNAMED
from airmend.io.layout.headers import variables_in
from airmend.io.layout.pipeline import FileTable
from airmend.io.selection import normalize_name

_MONTHS = "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?"
_MONTHS += "|oct(ober)?|nov(ember)?|dec(ember)?"
_DATES_AND_COPIES = re.compile(
    rf"(?i)(?<!\d)(19|20)\d\d([-_.]?(\d\d|q[1-4])){{0,2}}(?!\d)|(?<![a-z])({_MONTHS})(?![a-z])"
    r"|\(\d+\)|(?<![a-z])(sheet|part|page)[ _-]?\d+"
)


def name_stations(parts: list[FileTable]) -> None:
    """Files that name no station are one site, unless their names or sheets tell them apart."""
    kinds = defaultdict(list)
    for part in parts:
        if not part.named:
            kinds[has_air(part.table), is_model(part.table)].append(part)
    for (air, model), group in kinds.items():
        tabs = defaultdict(set)
        for part in group:
            tabs[part.stem].add(_without_dates(part.tab))
        names = [_name_in_file(part, by_tab=len(tabs[part.stem]) > 1) for part in group]
        if len(set(names)) > 1:
            note(f"Stations are named after their files or sheets: {listed(dict.fromkeys(names))}.")
        elif not group[0].format.named_by_file and (
            (air and not model) or len(group) == len(parts)
        ):
            continue
        for part, name in zip(group, names, strict=True):
            part.table["station"] = pd.Series(name, part.table.index, part.table["station"].dtype)


def warn_of_lookalikes(parts: list[FileTable]) -> None:
    """Warn of stations whose names differ only in letter case, punctuation or leading zeros."""
    spellings = defaultdict(set)
    for name in dict.fromkeys(n for part in parts for n in part.table["station"].unique().tolist()):
        spellings[normalize_name(name)].add(name)
    similar = [
        " and ".join(map(repr, sorted(each))) for each in spellings.values() if len(each) > 1
    ]
    if similar:
        warn(f"Kept as separate stations, though their names nearly agree: {listed(similar, 3)}.")


def _name_in_file(part: FileTable, by_tab: bool) -> str:
    if {"lat", "lon"} <= set(part.table) and part.format.model:
        return f"{part.table['lat'].iloc[0]:g},{part.table['lon'].iloc[0]:g}"
    return _without_dates(part.tab if by_tab else part.stem) or UNNAMED


def _without_dates(name: str) -> str:
    """A file's name without what may differ between two files of one station.

    >>> _without_dates("Dongsi_PM2.5_2021-03 (1)"), _without_dates("sensor 12")
    ('Dongsi', 'sensor 12')
    """
    name = _DATES_AND_COPIES.sub("", name)
    name = min(variables_in(name).values(), default=name)
    return re.sub(r"([ _-])[ _-]+", r"\1", name).strip(" _-.")
