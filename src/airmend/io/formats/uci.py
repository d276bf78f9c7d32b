"""Two data sets of the UCI Machine Learning Repository."""

from airmend.io.formats.declaration import Format, ignoring

BEIJING = Format(  # Zhang et al. (2017)
    "UCI Beijing Multi-Site",
    lambda block: block.has("year", "hour", "dewp", "wspm"),
    columns=ignoring("no"),  # A row number
    units={"co": "ug/m3"},
    utc_offset=8,
    country="china",
    carries=True,
)
AIR_QUALITY = Format(  # De Vito et al. (2008). Only the (GT) columns come from reference analysers.
    "UCI Air Quality",
    lambda block: block.has("no2gt") or block.has("cogt"),
    columns={"cogt": "co", "noxgt": "nox", "no2gt": "no2", "t": "temp"},
    units={"nox": "ppb"},
    missing=(-200,),
    date_order="dmy",
    country="europe",
    carries=True,
)
