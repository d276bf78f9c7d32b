"""The checks, beside the validity flags of a network's operators."""

import pandas as pd

import airmend
from benchmarks.accuracy.records import cells

_PEAK, _FENCE = 0.99, 1.5


def flags(files: str, valid: str, variable: str = "pm25") -> pd.DataFrame:
    """Check every value in `files`, of which the operators kept those that `valid` has too."""
    table = airmend.read(files)
    values = cells(table)[variable].dropna()
    kept = cells(airmend.read(valid))[variable].reindex(values.index)
    found = cells(airmend.check(table).query("variable == @variable"))

    def quantile(series: pd.Series, share: float) -> pd.Series:
        return series.groupby("station").transform("quantile", share)

    lower, upper = quantile(values, 0.25), quantile(values, 0.75)
    marked = pd.DataFrame(
        {
            "rejected": values.index.isin(found.index[found["action"] == "reject"]),
            "rejected_or_suspect": values.index.isin(found.index),
            "fence": values > upper + _FENCE * (upper - lower),
        }
    )
    groups = {
        "invalid": kept.isna(),
        "invalid and not zero": kept.isna() & (values != 0),
        "valid": kept.notna(),
        "peaks": kept > quantile(kept, _PEAK),
    }
    return pd.DataFrame({name: 100 * marked[rows].mean() for name, rows in groups.items()}).T
