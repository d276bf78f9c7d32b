"""`airmend estimate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from airmend.cli import options, saved
from airmend.cli.options import valued
from airmend.cli.reading import Source, reads_files
from airmend.cli.terminal import say, show_table
from airmend.cli.workers import uses_workers

if TYPE_CHECKING:
    import pandas as pd

    from airmend.spatial.estimates import Estimates

_OUTPUTS = "A .csv, .csv.gz, .parquet or .xlsx file, .nc for a grid, or - for standard output."


@uses_workers
@reads_files
def estimate(
    source: Source,
    context: Context,
    output: Annotated[str, Option("-o", "--output", metavar="FILE", help=_OUTPUTS)],
    at: Annotated[
        Path | None, valued("FILE", "The places: station, lat, lon, and optionally start and end.")
    ] = None,
    grid: Annotated[str | None, valued("SIZE", "Or a grid with such cells, such as 1km.")] = None,
    bounds: Annotated[
        str | None, valued("S,W,N,E", "The grid's area. Default: around the stations.")
    ] = None,
    by: Annotated[
        str | None, valued("PERIOD", "Means by hour, day, month, season, year or all.")
    ] = None,
    variables: options.Variables = None,
    method: options.Method = "auto",
    settings: options.Settings = None,
    inputs: Annotated[
        str | None, valued("NAMES", "Columns of stations and places to try. Default: all shared.")
    ] = None,
    reach: Annotated[
        str | None, valued("LENGTH", "Leave places empty beyond this from a station, such as 30km.")
    ] = None,
    level: options.Level = 90,
    quantiles: options.Quantiles = None,
    draws: Annotated[int, valued("N", "Add N columns of draws, for multiple imputation.")] = 0,
    check: options.Check = True,
    overrides: options.Overrides = None,
    model: options.Model = None,
    save_model: options.SaveModel = None,
    seed: options.Seed = 0,
) -> None:
    """Estimate the air at places without a station, or on a grid.

    \b
    Examples:
      airmend estimate downloads/ --stations sites.csv --at homes.csv --by day -o exposure.parquet
      airmend estimate downloads/ --stations sites.csv --grid 1km --by year -o map.nc
    """
    from airmend.core.options import parse_names
    from airmend.spatial import Interpolator, netcdf

    protected = source.paths(at, overrides, model)
    if netcdf.is_netcdf(output):
        netcdf.require_netcdf(output, grid is not None)
    saved.require_outputs(output, save_model, protected, table=not netcdf.is_netcdf(output))

    interpolator = Interpolator(
        parse_names(variables) or None,
        method,
        inputs=None if inputs is None else parse_names(inputs),
        settings=options.parse_pairs("--set", settings) or None,
    )
    if model:
        interpolator = saved.load_like(model, interpolator, context)
    shaping = saved.typed(context, level=level, quantiles=quantiles, reach=reach, seed=seed)
    interpolator.set_params(check=check, overrides=overrides, **shaping)

    apply = interpolator.apply if model else interpolator.fit_apply
    estimates = apply(
        source.files, at, grid=grid, bounds=bounds, by=by, draws=draws, **source.options
    )
    estimates.write(output)
    if save_model:
        interpolator.save(save_model)
    _report(estimates, interpolator.errors_)


def _report(estimates: Estimates, errors: pd.DataFrame) -> None:
    from airmend.core.flags import FILLED, MISSING
    from airmend.core.variables import describe

    for name in (field.network.variable for field in estimates.fields):
        counts, unit = estimates.counts, describe(name).unit
        say(f"{name}: {counts[name, FILLED]:,} estimated, {counts[name, MISSING]:,} left empty.")
        say(
            f"Mean absolute error at left-out stations{unit and ', in ' + unit}, "
            "with inverse distance's in brackets:"
        )
        rows = errors[errors["variable"] == name]
        cells = rows.assign(error=[f"{r.mae:.3g} ({r.mae_idw:.3g})" for r in rows.itertuples()])
        table = cells.groupby("distance_km", sort=False)[["stations"]].max()
        for length, part in cells.groupby("mean_of", sort=False):
            table[f"over {length}"] = part.set_index("distance_km")["error"]
        show_table(table.rename_axis("km to nearest").reset_index())
