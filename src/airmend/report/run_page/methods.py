"""The report's section on the methods, notes and settings of a run."""

from airmend.report.page import Section, methods_section
from airmend.report.run_page.data import RunData
from airmend.report.wording import for_readers


def section(run: RunData) -> Section:
    """The section on methods, notes and settings."""
    result = run.result
    steps = {
        "Checking. Rules look for missing-value codes, impossible values, changes of unit, stuck, "
        "drifting or biased instruments, and spikes that neither neighbours nor other pollutants "
        "confirm. Readings at full scale in an episode are kept as lower bounds.": (
            result.findings is not None
        ),
        "Filling. Every estimate is marked in the filled table, and readings are left as they "
        f"were. The {run.level} intervals are calibrated on readings that were hidden from the "
        "model.": any(data.estimated.any() for data in run.by_variable.values()),
        "Forecasting. The model sees nothing from after the start of a forecast, and its intervals "
        "are calibrated on held-out forecasts.": result.forecast is not None,
        f"Index. Categories follow {run.scale.edition}, in colours chosen for colour-blind "
        "readers in place of the official ones.": True,
        "Limits. Estimates never count toward data capture or toward a verdict.": (
            result.summary is not None
        ),
        f"Times. Each is the start of its period, {_clock(run)}.": True,
    }
    done = [text for text, ran in steps.items() if ran]
    return methods_section(done, for_readers(result.notes, run.grid.stations), result.settings)


def _clock(run: RunData) -> str:
    offset = run.grid.utc_offsets[0]
    if (run.grid.utc_offsets == offset).all():  # False if any is unknown.
        hours, minutes = divmod(round(60 * abs(offset)), 60)
        return f"on the clock UTC{'−' if offset < 0 else '+'}{hours}:{minutes:02}"
    return "on each station's own clock"
