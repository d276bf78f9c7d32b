"""`airmend fill`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from airmend.cli import networks, options, saved
from airmend.cli.fetch import suggest_inputs
from airmend.cli.reading import Source, reads_files
from airmend.cli.terminal import say
from airmend.cli.workers import uses_workers
from airmend.core.errors import InputError
from airmend.core.files import draw_paths, staged_folder

if TYPE_CHECKING:
    from airmend.imputation import Filler
    from airmend.imputation.summary import FillSummary

Draws = Annotated[
    int,
    Option(
        metavar="N",
        min=0,
        help="Also write N completed data sets for multiple imputation, as FILE_draw1 and so on.",
    ),
]
StationsAtOnce = Annotated[
    int | None,
    Option(
        metavar="N",
        min=2,
        help="Fill Parquet to Parquet, N stations at a time. Default: only if it is large.",
    ),
]


@uses_workers
@reads_files
def fill(
    source: Source,
    context: Context,
    output: options.Output,
    variables: options.Variables = None,
    method: options.Method = "auto",
    settings: options.Settings = None,
    tune: networks.Tune = None,
    warm_start: networks.WarmStart = None,
    max_gap: options.MaxGap = "30D",
    level: options.Level = 90,
    quantiles: options.Quantiles = None,
    inputs: options.Inputs = None,
    draws: Draws = 0,
    check: options.Check = True,
    overrides: options.Overrides = None,
    model: options.Model = None,
    save_model: options.SaveModel = None,
    stations_at_once: StationsAtOnce = None,
    seed: options.Seed = 0,
) -> None:
    """Fill gaps, with a flag and an interval for every estimate.

    \b
    Examples:
      airmend fill network.csv -o filled.csv
      airmend fill network.csv --variables pm25 --save-model city.airmend -o filled.csv
      airmend fill latest.csv --model city.airmend -o -
    """
    from airmend.core.options import parse_names
    from airmend.imputation import Filler
    from airmend.imputation.large import fill_parquet, needs_regions
    from airmend.imputation.methods import METHODS

    if draws and output == "-":
        raise InputError("--draws writes several files. Give -o a file name.")
    protected = source.paths(overrides, model, warm_start)
    for path in output, *draw_paths(output, draws):
        saved.require_outputs(str(path), save_model, protected)

    pairs = networks.method_settings(METHODS, method, settings, tune, warm_start)
    filler = Filler(parse_names(variables) or None, method, inputs=parse_names(inputs) or None)
    filler.set_params(settings=pairs or None)
    if model:
        filler = saved.load_like(model, filler, context)
    shaping = saved.typed(context, max_gap=max_gap, level=level, quantiles=quantiles, seed=seed)
    source, fetching = Source(source.files, filler.reading_like_fit(source.options)).split()
    filler.set_params(check=check, overrides=overrides, **shaping, **fetching)

    whole = bool(model or save_model)
    if whole and stations_at_once:
        raise InputError("A saved model covers the whole network. Leave out --stations-at-once.")
    if stations_at_once or (not whole and needs_regions(source.files, output, source.options)):
        given = filler.get_params(deep=False) | source.options
        summary = fill_parquet(
            source.files, output, stations_at_once=stations_at_once, draws=draws, **given
        )
    else:
        summary = _fill_at_once(source, filler, output, draws, save_model)
    _report(summary)


def _fill_at_once(
    source: Source, filler: Filler, output: str, draws: int, save_model: Path | None
) -> FillSummary:
    from airmend import io
    from airmend.core.flags import FILLED, REPLACED
    from airmend.imputation.summary import FillSummary

    data, fitting = source.prepare(filler.check, filler.overrides), not hasattr(filler, "errors_")
    completion = filler.fit_complete(data) if fitting else filler.complete(data)
    filled = completion.table()
    if save_model:
        filler.save(save_model)
    if draws:
        with staged_folder(Path(output).parent) as scratch:
            io.write(filled, scratch / Path(output).name)
            for path, table in zip(draw_paths(output, draws), completion.draws(draws), strict=True):
                io.write(table, scratch / path.name)
    else:
        io.write(filled, output)
    summary = FillSummary.of(filler, filled)
    estimated = summary.counts[[FILLED, REPLACED]].any(axis=None)
    if estimated and fitting and filler.fetch is None and filler.method == "auto":
        suggest_inputs(data.table)
    return summary


def _report(summary: FillSummary) -> None:
    from airmend.core import flags
    from airmend.core.variables import describe

    for name, count in summary.counts.iterrows():
        say(
            f"{name}: {count[flags.FILLED]:,} filled, {count[flags.REPLACED]:,} replaced, "
            f"{count[flags.MISSING]:,} left empty."
        )
        errors = summary.errors[summary.errors["variable"] == name]
        if len(errors):
            bands = ", ".join(f"{row.mae:.3g} ({row.gap})" for row in errors.itertuples())
            unit = describe(name).unit
            say(f"  Mean absolute error by gap length{unit and ', in ' + unit}: {bands}")
