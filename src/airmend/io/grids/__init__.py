"""A model's gridded output, sampled at places: netCDF, GRIB, Datasets and tables of cells.

`opening` finds and opens grids, and `sampling` reads only what lies around the places. `fields`
says what their variables are, `times` when they hold, and `cells` where a place lies among their
cells. `stations` turns grids into the reader's tables.
"""

from airmend.io.grids.opening import GridSource, split_grids
from airmend.io.grids.sampling import open_grid

__all__ = ["GridSource", "open_grid", "split_grids"]
