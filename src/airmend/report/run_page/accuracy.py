"""The report's section on the error of the estimates, measured on the user's own data."""

import numpy as np
import pandas as pd

from airmend.report import charts, wording
from airmend.report.charts import layer, nominal, quantity, tooltips
from airmend.report.drawing import Figure
from airmend.report.page import Section, Table, panel
from airmend.report.result import rows_for
from airmend.report.run_page.data import RunData, VariableData


def accuracy_headline(run: RunData) -> list[str]:
    """One sentence on the error of the estimates."""
    parts = [
        f"{wording.amount(data.expected_error, data.name)} for {data.label}"
        for data in run.by_variable.values()
        if data.estimated.any() and not np.isnan(data.expected_error)
    ]
    if not parts:
        return []
    return [f"Tested on hidden readings, estimates are off on average by {wording.joined(parts)}."]


def accuracy(data: VariableData) -> Figure | None:
    """The error of the estimates by the length of the gap."""
    errors = rows_for(data.name, data.run.result.fill_errors, "mae")
    if errors.empty:
        return None
    bars = errors[["gap", "mae", "rmse", "tested"]].assign(
        gap=[wording.spelt_out(gap).capitalize() for gap in errors["gap"]],
        label=[f"{wording.number(row.mae)} ({row.tested:,})" for row in errors.itertuples()],
    )
    title = wording.with_unit("Mean absolute error", data.name)
    row = nominal("gap", bars["gap"], "Length of gap", padding=0.3, labelLimit=130)
    lines = tooltips(
        gap="Gap", mae=("Mean error", ",.3r"), rmse=("RMSE", ",.3r"), tested=("Readings", ",")
    )
    x = quantity("mae", title, {"grid": True}, domain=[0, 1.5 * bars["mae"].max() or 1])
    chart = {
        "height": 44 * len(bars),
        "layer": [
            layer("bars", {"type": "bar", "color": charts.BLUE}, x=x, y=row, tooltip=lines),
            charts.bar_labels("bars", "mae", "label", row),
        ],
    }
    caption = "In brackets, the number of readings that were hidden and then estimated."
    return Figure(f"Error of the {data.label} estimates", caption, chart, {"bars": bars})


def model_table(run: RunData) -> Table:
    """A chemical model's bias and error, beside the error of the estimates or of the forecast."""
    rows = []
    for data in run.by_variable.values():
        ours = {"past": data.expected_error, "forecasts": np.nan}
        if len(ahead := rows_for(data.name, run.result.forecast_errors, "mae")):
            ours["forecasts"] = ahead["mae"].mean()
        for each in rows_for(data.name, run.result.model_errors).itertuples():
            errors = (
                wording.amount(v, data.name) for v in (each.bias, each.mae, ours[each.values])
            )
            rows.append([data.label, each.values.capitalize(), wording.fraction(each.r), *errors])
    headers = ["Pollutant", "Values", "Correlation", "Model's bias", "Model's error", "Our error"]
    caption = (
        "Errors are mean absolute ones, and a negative bias means that the model runs low. Beside "
        "its past values stands the error of our estimates in gaps, and beside its forecasts that "
        "of our forecast. Ours are measured on held-out readings, and the model's on all."
    )
    cells = pd.DataFrame(rows, columns=headers)
    return Table("The chemical model against the readings", cells, caption)


def section(run: RunData) -> Section | None:
    """The section on the accuracy of the estimates."""
    rows = []
    for data in run.by_variable.values():
        error = data.expected_error
        if not np.isnan(error):
            mean = data.mean_reading
            share = wording.percent(error / mean if mean > 0 else np.nan)
            rows.append([data.label, *(wording.amount(v, data.name) for v in (error, mean)), share])
    if not rows:
        return None
    cells = pd.DataFrame(rows, columns=["Pollutant", "Mean error", "Mean reading", "Ratio"])
    caption = "Gap lengths are weighted as they occur in these data."
    return Section(
        "Accuracy",
        "How accurate the estimates are",
        "Real readings were hidden, filled by a model that had not seen them, and compared with "
        "what the instrument recorded. These errors are therefore measured on your own data.",
        [
            panel(accuracy, run.by_variable, half=True),
            Table("All pollutants", cells, caption, half=True),
            model_table(run),
        ],
    )


FIGURES = (accuracy,)
