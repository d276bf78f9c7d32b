"""Filling from Parquet to Parquet, a region at a time."""

import subprocess
import sys
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from support import command

import airmend
from airmend.core.messages import collected_notes
from airmend.imputation import large
from airmend.io.partitioned import parquet

QUICK = {"method": "linear", "check": False, "stations_at_once": 5}


@pytest.fixture(autouse=True)
def small_pieces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parquet, "CELLS", 5_000)


@pytest.fixture(scope="module")
def network():
    table = airmend.generate(stations=8, days=12)
    return table[["time", "station", "pm25", "no2", "temp", "lat", "lon"]]


def in_regions(table, **options):
    table.to_parquet("in.parquet")
    airmend.fill_parquet("in.parquet", "out.parquet", **QUICK | options)
    return pd.read_parquet("out.parquet")


def assert_same(found, expected):
    """Intervals are left out, since each region calibrates its own."""
    assert list(found) == list(expected)
    kept = [name for name in expected if not name.endswith(("_lo", "_hi"))]
    expected = pd.read_parquet(BytesIO(expected.to_parquet(index=False)))  # "" may become None.
    pd.testing.assert_frame_equal(found[kept], expected[kept])


def at_once(source, **reading):
    return airmend.fill(airmend.read(source, **reading), method="linear", check=False)


@pytest.mark.parametrize("located", [True, False])
def test_rows_in_any_order_give_what_fill_gives(network, located):
    first, last = network["station"].iloc[[0, -1]]
    table = network.assign(
        count=np.arange(len(network)),
        remark=network["station"].where(network["station"] == last),
        no2=network["no2"].where(network["station"] == first),
    )
    table = table if located else table.drop(columns=["lat", "lon"])
    absent = table.index.isin(range(len(table) - 50, len(table) - 40))  # In one region only.
    filled = in_regions(table[~absent].sample(frac=1, random_state=0))
    assert_same(filled, at_once("in.parquet"))
    estimates = filled[filled["pm25_flag"] == "filled"]
    assert estimates["pm25"].between(estimates["pm25_lo"], estimates["pm25_hi"]).all()
    assert sorted(path.name for path in Path().iterdir()) == ["in.parquet", "out.parquet"]


def test_reading_options_apply(network):
    names = list(network["station"].unique())
    places = network.groupby("station", as_index=False)[["lat", "lon"]].first()
    table = network.drop(columns=["lat", "lon"]).rename(columns={"station": "Messort"})
    table = table[(table["Messort"] != names[0]) | (table["time"] < "2023-09-02")]
    reading = {
        "column": {"Messort": "station"},
        "unit": {"no2": "ppb"},
        "stations": places,
        "start": "2023-09-03",
        "station": names[2:],
        "step": "3h",
    }
    assert_same(in_regions(table, **reading), at_once("in.parquet", **reading))


def test_a_folder_of_long_files_by_period_is_one_network(network):
    long = network.melt(["time", "station"], ["pm25", "no2"], "parameter").dropna()
    Path("days").mkdir()
    for day, rows in long.groupby(long["time"].dt.day // 5):
        rows.to_parquet(f"days/{day}.parquet", index=False)
    airmend.fill_parquet("days", "out.parquet", **QUICK)
    assert_same(pd.read_parquet("out.parquet"), at_once("days"))


@pytest.mark.parametrize("case", ["all", "a shorter step", "without it"])
def test_one_slow_station_sets_the_step_of_every_region(network, case):
    first, *others = network["station"].unique()
    reading = {"all": {}, "a shorter step": {"step": "1h"}, "without it": {"station": others[2:]}}
    table = network[(network["station"] != first) | (network["time"].dt.hour % 3 == 0)]
    assert_same(in_regions(table, **reading[case]), at_once("in.parquet", **reading[case]))


def test_a_filled_table_keeps_its_estimates(network):
    filled = airmend.fill(network, method="linear", max_gap="2h")
    assert_same(in_regions(filled), at_once("in.parquet"))


def test_files_may_overlap_and_store_their_columns_differently(network):
    early = network[network["time"].dt.day % 2 == 0].astype({"station": "category"})
    early.assign(pm25=early["pm25"].round().astype("Int64")).to_parquet("a.parquet")
    network.iloc[:, ::-1].to_parquet("b.parquet")
    airmend.fill_parquet("?.parquet", "out.parquet", prefer="last", **QUICK)
    assert_same(pd.read_parquet("out.parquet"), at_once("?.parquet", prefer="last"))


def test_a_unit_may_be_for_a_variable_that_few_stations_have(network):
    long = network.melt(["time", "station"], ["pm25", "no2"], "parameter").dropna()
    long = long[(long["parameter"] == "pm25") | (long["station"] == long["station"].iloc[-1])]
    unit = {"no2": "ppb"}
    assert_same(in_regions(long, unit=unit), at_once("in.parquet", unit=unit))
    with pytest.raises(airmend.InputError, match="`unit` names so2, which no file has"):
        in_regions(long, unit={"so2": "ppb"})


def test_long_identifiers_are_not_rounded_beside_absent_rows(network):
    table = network.assign(key=2**60 + np.arange(len(network))).drop(index=[5, 6])
    in_regions(table)
    assert pq.read_table("out.parquet")["key"].drop_null().to_pylist() == table["key"].tolist()
    assert at_once(table)["key"].dropna().tolist() == table["key"].tolist()


def other_kinds(long):
    """Files with the columns of `long`, by the cause that they must be refused with."""
    later = long.assign(time=long["time"] + pd.Timedelta("12D"))
    weather = long.assign(parameter="temp", station="met " + long["station"])
    return {
        "has another step than an earlier file": later[later["time"].dt.hour == 0],
        "has other types of column": later.astype({"time": str}),
        "holds a model's output": long.assign(source="model"),
        "holds the weather of other stations": weather,
    }


@pytest.mark.parametrize("case", range(4))
def test_files_of_different_kinds_are_not_taken_for_one_table(network, monkeypatch, case):
    long = network.melt(["time", "station"], ["pm25"], "parameter").assign(source="monitor")
    cause, other = list(other_kinds(long).items())[case]
    long.to_parquet("a.parquet")
    other.to_parquet("b.parquet")
    with pytest.raises(airmend.InputError, match=f"^b.parquet {cause}"):
        airmend.fill_parquet("?.parquet", "out.parquet", **QUICK)
    monkeypatch.setattr(large, "_LARGE_CELLS", 1_000)
    assert large.needs_regions("a.parquet", "out.parquet", {})
    assert not large.needs_regions("?.parquet", "out.parquet", {})


def test_neither_a_models_file_nor_a_frame_is_taken_for_readings(network):
    network.to_parquet("cmaq.parquet")
    with pytest.raises(airmend.InputError, match="is named like a model's output"):
        airmend.fill_parquet("cmaq.parquet", "out.parquet", **QUICK)
    with pytest.raises(airmend.InputError, match="For a table in memory, use fill"):
        airmend.fill_parquet([network, "cmaq.parquet"], "out.parquet", **QUICK)


def test_checks_and_overrides_reach_their_own_region(network):
    table = network.dropna().reset_index(drop=True)
    table.loc[5, "pm25"] = -999
    doubted = table.iloc[[-9]][["time", "station"]].assign(variable="pm25", action="reject")
    filled = in_regions(table, check=True, overrides=doubted).set_index(["time", "station"])
    for row in 5, len(table) - 9:
        found = filled.loc[tuple(table.loc[row, ["time", "station"]])]
        assert (found["pm25_flag"], found["pm25_raw"]) == ("replaced", table.loc[row, "pm25"])


def test_the_default_method_is_about_as_accurate_as_on_the_whole_network():
    truth = airmend.generate(stations=14, days=20, gaps=False, faults=False)
    hidden = np.random.default_rng(0).random(len(truth) // 6).repeat(6) < 0.1
    table = truth[["time", "station", "lat", "lon"]].assign(pm25=truth["pm25"].mask(hidden))
    options = {"method": "auto", "max_gap": None, "settings": {"effort": 0}}
    results = in_regions(table, stations_at_once=10, **options), airmend.fill(table, **options)
    regions, whole = ((each["pm25"] - truth["pm25"])[hidden].abs().mean() for each in results)
    assert regions == pytest.approx(whole, rel=0.1)


def test_the_command_chooses_by_size_and_reports_as_usual(network, monkeypatch):
    network.to_parquet("in.parquet")
    arguments = "fill", "in.parquet", "--method", "linear", "--no-check", "--draws", 2, "-o"
    whole = command(*arguments, "whole.parquet").stderr
    monkeypatch.setattr(large, "_LARGE_CELLS", 1_000)
    monkeypatch.setattr(large, "_REGION_CELLS", 1_000)
    monkeypatch.setattr(large, "_FEWEST_STATIONS", 5)
    regions = command(*arguments, "out.parquet").stderr
    assert "Filling 8 stations in 3 regions." in regions
    assert "region" not in whole + command(*arguments, "out.csv").stderr
    assert [line for line in regions.splitlines() if " filled, " in line] == [
        line for line in whole.splitlines() if " filled, " in line
    ]
    filled, *draws = (pd.read_parquet(f"out{end}.parquet") for end in ("", "_draw1", "_draw2"))
    estimated = filled["pm25_flag"] == "filled"
    assert (draws[0]["pm25"] != draws[1]["pm25"])[estimated].mean() > 0.9
    assert draws[1]["pm25"][~estimated].equals(filled["pm25"][~estimated])


def test_errors_are_pooled_over_the_regions(network, monkeypatch):
    parts = []
    fill_region = large._fill_region
    monkeypatch.setattr(
        large, "_fill_region", lambda *given: parts.append(fill_region(*given)) or parts[-1]
    )
    network.to_parquet("in.parquet")
    pooled = airmend.fill_parquet("in.parquet", "out.parquet", **QUICK).errors.iloc[0]
    rows = pd.DataFrame([part.errors.iloc[0] for part in parts])
    assert pooled["mae"] == pytest.approx(np.average(rows["mae"], weights=rows["tested"]))
    assert pooled["rmse"] ** 2 == pytest.approx(
        np.average(rows["rmse"] ** 2, weights=rows["tested"])
    )


def test_messages_name_the_file_and_its_row(network):
    table = network.sample(frac=1, random_state=0).reset_index(drop=True)
    with collected_notes() as notes:
        in_regions(table.rename(columns={"no2": "NO2 (ppb)"}))
    assert sum(text.startswith("Read in.parquet as") for text in notes) == 1
    table.loc[1234, "station"] = None
    with pytest.raises(airmend.InputError, match=r"in\.parquet, row 1234: 'station' is empty"):
        in_regions(table)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in.parquet -o out.csv", "End the name in .parquet"),
        ("in.parquet -o in.parquet", "is also an input"),
        ("cut.parquet -o out.parquet", "cut.parquet is not a Parquet file, or is damaged"),
        ("in.parquet other.parquet -o out.parquet", "has other columns than in.parquet"),
        ("other.parquet -o out.parquet", "has no column of stations among time, pm25"),
        ("in.parquet --city-mean -o out.parquet", "--city-mean needs the whole network"),
        ("in.parquet --save-model m -o out.parquet", "Leave out --stations-at-once"),
        ("in.parquet --variables pm2 -o out.parquet", "Did you mean 'pm25'?"),
        ("in.parquet --start 2031 -o out.parquet", "No rows lie between --start and --end"),
    ],
)
def test_faults_exit_2_and_write_nothing(network, arguments, message):
    network.to_parquet("in.parquet")
    network[["time", "pm25"]].to_parquet("other.parquet")
    Path("cut.parquet").write_bytes(Path("in.parquet").read_bytes()[:5000])
    result = command("fill", *arguments.split(), "--stations-at-once", 5)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert len(list(Path().iterdir())) == 3


def test_a_very_wide_file_is_refused_before_its_footer_is_read(network, monkeypatch):
    monkeypatch.setattr("airmend.io.text.sheets._LONGEST_PARQUET_LIST", 5)
    with pytest.raises(airmend.InputError, match=r"in\.parquet has too many columns"):
        in_regions(network)


PEAK = """
import tracemalloc, pyarrow, airmend
from airmend.io.partitioned import parquet

parquet.CELLS = 100_000
options = {"method": "linear", "check": False, "stations_at_once": 6}
with airmend.workers(jobs=1):
    airmend.generate(2, 10).to_parquet("first.parquet")
    airmend.fill_parquet("first.parquet", "out.parquet", **options)  # Loads the libraries.
    tracemalloc.start()
    airmend.fill_parquet("in.parquet", "out.parquet", **options)
print(tracemalloc.get_traced_memory()[1] + pyarrow.default_memory_pool().max_memory())
"""


def test_regions_need_less_memory_than_the_whole_networks_result_alone():
    """Any fill of the whole network must hold that table, however little it needs besides."""
    rng, stations, steps = np.random.default_rng(0), 48, 20_000
    table = {
        "time": pd.date_range("2024-01-01", periods=steps, freq="h").repeat(stations),
        "station": pd.Categorical(np.tile(np.arange(stations), steps)).rename_categories(str),
        "pm25": np.where(rng.random(stations * steps) < 0.05, np.nan, 20.0),
    }
    table["pm25"] += rng.integers(10, size=stations * steps)
    table |= {"lat": np.tile(np.arange(stations) / 100, steps), "lon": 10.0}
    pd.DataFrame(table).to_parquet("in.parquet", row_group_size=stations * steps)
    # The bytes asked of NumPy and Arrow are counted. Unlike the process's size, they depend on no
    # allocator or thread. Arrow's peak cannot be reset, hence a process of its own.
    done = subprocess.run([sys.executable, "-c", PEAK], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    filled = pd.read_parquet("out.parquet")
    assert len(filled) == stations * steps
    assert filled["pm25"].notna().mean() > 0.999
    assert int(done.stdout) < filled.memory_usage(deep=True).sum()
