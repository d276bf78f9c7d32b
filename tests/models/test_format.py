"""A model that an earlier release saved must still load, and give the same fills.

If this fails, a stored class or attribute was renamed, or a model's inputs changed their meaning.
Raise `FORMAT_VERSION`, and migrate or refuse older files. Never write the kept file again.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import airmend

FORMAT_1 = Path(__file__).with_name("format1.airmend")  # Filler("pm25"), fitted on `network()`.
GAP = slice(200, 203)


def network():
    rng = np.random.default_rng(0)
    times = pd.date_range("2024-01-01", periods=800, freq="h")
    city = 30 + 20 * np.sin(np.arange(len(times)) / 17)
    tables = []
    for station in "ABC":
        pm25 = city * rng.uniform(0.8, 1.2, len(times))
        pm10 = pm25 * rng.uniform(1.4, 1.8, len(times))
        tables.append(pd.DataFrame({"time": times, "station": station, "pm25": pm25, "pm10": pm10}))
    table = pd.concat(tables, ignore_index=True).assign(ws=2.0, wd=rng.uniform(0, 360, 2400))
    table.loc[GAP, "pm25"] = np.nan
    return table


def test_a_filler_in_format_1_gives_the_same_fills():
    filler = airmend.load(FORMAT_1)
    filled = filler.transform(network()).loc[GAP, ["pm25_lo", "pm25", "pm25_hi"]]
    expected = [
        [12.5, 13.82, 15.29],
        [14.15, 15.95, 17.95],
        [16.46, 18.48, 20.72],
        [15.03, 16.72, 18.59],
    ]
    np.testing.assert_allclose(filled, expected, rtol=0.01)
    assert next(filler.draws(network(), 1))["pm25"].notna().all()
