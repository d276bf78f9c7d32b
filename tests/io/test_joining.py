"""Several sources in one table: repeats, clocks, steps, weather, model output and selection."""

import numpy as np
import pandas as pd
import pytest

import airmend
from airmend import InputError, io
from airmend.core.messages import collected_notes


def series(station="A", start="2024-01-01", periods=4, freq="h", **columns):
    times = pd.date_range(start, periods=periods, freq=freq)
    return pd.DataFrame({"time": times, "station": station, **columns})


def test_overlapping_downloads_merge_cell_by_cell(read, notes):
    first = series(periods=3, pm25=[1, 2, np.nan])
    second = series(start="2024-01-01 01:00", periods=3, pm25=[2, 3, 4], no2=9)
    table = read([first, second])
    assert (table["pm25"], table["no2"]) == ([1, 2, 3, 4], [None, 9, 9, 9])
    assert "identical repeats merged" in notes[-1]


def test_conflicts_stop_unless_one_is_preferred(save, read):
    path = save("time,pm25\n2024-01-01,1\n2024-01-02,2\n2024-01-01,3\n")
    with pytest.raises(InputError, match=r"1.0 in .*row 2 but 3.0 in .*row 4.*prefer="):
        read(path)
    assert read(path, prefer="first")["pm25"] == [1, 2]
    assert read(path, prefer="last")["pm25"] == [3, 2]


def test_conflict_between_files_names_both(save, read):
    files = [save(f"time,station,pm25\n2024-01-01,A,{n}\n", f"v{n}.csv") for n in (1, 2)]
    with pytest.raises(InputError, match=r"v1.csv but 2.0 in .*v2.csv"):
        read(files)


@pytest.mark.parametrize("prefer", [None, "first", "last"])
def test_a_reading_beats_an_estimate_and_flags_follow_values(read, prefer):
    filled = series(periods=3, pm25=[5, 6, np.nan], pm25_lo=[1, 2, np.nan])
    filled["pm25_flag"] = ["filled", "filled", "missing"]
    table = read([filled, series(periods=3, pm25=[7, np.nan, 8])], prefer=prefer)
    assert (table["pm25"], table["pm25_lo"]) == ([7, 6, 8], [None, 2, None])
    assert table["pm25_flag"] == ["ok", "filled", "ok"]


def test_files_without_a_station_are_told_apart_by_name(save, read):
    names = ["east_2023.csv", "east_2024.csv", "west_2024.csv"]
    files = [save(f"time,pm25\n{name[5:9]}-01-01,1\n", name) for name in names]
    assert read(files)["station"] == ["east", "east", "west"]
    assert read(files[:2])["station"] == ["site", "site"]


def test_utc_moves_to_the_local_clock_that_it_joins(read):
    air = series(start="2024-01-01 09:00", pm25=1, utc_offset=9)
    table = read([air, series("W", temp=[0, 1, 2, 3], utc_offset=0)])
    assert (table["time"][0], table["temp"]) == ("2024-01-01 09:00", [0, 1, 2, 3])


def test_utc_beside_an_unknown_clock_asks_for_the_zone(read):
    sources = [
        series(start="2024-01-01 06:00", pm25=1),
        series("W", temp=[0, 1, 2, 3], utc_offset=0),
    ]
    with pytest.raises(InputError, match=r"in UTC.*`timezone`"):
        read(sources)
    table = read(sources, timezone="Asia/Kolkata")
    assert (table["temp"], table["utc_offset"][0]) == ([1, 2, 3, None], 5.5)


def test_align_clock_refuses_utc_beside_an_unknown_clock():
    unknown, utc = airmend.read(series(ws=1)), airmend.read(series(ws=1, utc_offset=0))
    assert io.align_clock(utc, 8)["time"][0].hour == 8
    assert io.align_clock(unknown, 8) is unknown
    for table, offset in (utc, None), (unknown, 0):
        with pytest.raises(InputError, match="`timezone`"):
            io.align_clock(table, offset)


def test_daylight_saving_is_taken_out(save, read):
    hours = ["01:00", "02:00", "02:00", "03:00"]
    civil = "date,pm25\n" + "".join(f"2023-10-29 {hour},{n}\n" for n, hour in enumerate(hours))
    table = read(save(civil), timezone="europe/madrid")
    assert [time[11:13] for time in table["time"]] == ["00", "01", "02", "03"]
    assert table["pm25"] == [0, 1, 2, 3]
    offsets = "time,pm25\n2023-07-01T12:00-04:00,1\n2023-12-01T12:00-05:00,2\n"
    assert [time[11:] for time in read(save(offsets))["time"]] == ["11:00", "12:00"]


def test_a_stamp_in_the_skipped_hour_proves_standard_time(save, read):
    path = save("date,pm25\n2023-03-26 02:00,1\n2023-07-01 12:00,2\n")
    assert read(path, timezone="Europe/Madrid")["time"][1] == "2023-07-01 12:00"


def test_days_stay_days_on_any_clock(save, read):
    path = save("date,pm25\n2023-01-01,1\n2023-07-01,2\n")
    assert read(path, timezone="Europe/Madrid")["time"] == ["2023-01-01 00:00", "2023-07-01 00:00"]


def test_weather_comes_from_the_nearest_station_on_the_globe(save, read):
    air = [series("001", pm25=1), series("002", pm25=2)]
    weather = [series("east", temp=10), series("north", temp=20)]
    with pytest.raises(InputError, match=r"coordinates for 001, 002.*stations"):
        read(air + weather)
    # At 70° north, 2° of longitude are nearer than 1° of latitude.
    places = save("Site;Latitude;Longitude\n1;70;0\n2;71,1;0\neast;70;2\nnorth;71;0\n")
    table = read(air + weather, stations=places)
    assert table["station"] == ["001"] * 4 + ["002"] * 4
    assert (table["temp"], table["lat"][-1]) == ([10] * 4 + [20] * 4, 71.1)


def test_weather_neither_replaces_readings_nor_extends_the_history(read):
    air = [series("A", pm25=1, temp=[5, np.nan, 5, 5]), series("B", pm25=1)]
    table = read([*air, series("W", periods=9, temp=7, ws=2)])
    assert (table["temp"], table["ws"]) == ([5, None, 5, 5, 7, 7, 7, 7], [2] * 8)


def test_finer_weather_is_averaged_as_its_kind_needs(read):
    weather = series("W", periods=6, freq="15min", ws=2, wd=[350, 10] * 3, rain=0.5, temp=range(6))
    table = read([series(pm25=1), weather])
    assert [table[name][:2] for name in ("wd", "rain", "temp")] == [
        [0, None],
        [2, None],
        [1.5, None],
    ]


def test_irregular_reports_join_the_hour_that_they_fall_in(read):
    minutes = [20, 52, 112, 137, 172]
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes, unit="min")
    weather = pd.DataFrame({"time": times, "temp": [1, 3, 4, 5, 7]})
    assert read([series(pm25=1), weather])["temp"] == [2, 4, 6, None]


def test_hourly_beside_daily_keeps_both_steps(read):
    data = [series("A", periods=58, pm25=np.arange(58.0)), series("B", periods=3, freq="D", pm25=9)]
    assert read(data)["pm25"] == [*range(58), 9, 9, 9]
    assert read(data, step="1D")["pm25"] == [11.5, 35.5, None, 9, 9, 9]


def test_model_output_is_an_input_beside_measurements(save, read):
    model = save("time,pm25\n2024-01-01 00:00,40\n2024-01-01 01:00,41\n", "city_cmaq.csv")
    alone = read(model)
    assert (alone["pm25"], alone["source"]) == ([40, 41], ["model"] * 2)
    measured = series(periods=2, pm25=[1, 2])
    unmarked = model.with_name("run7.csv")
    unmarked.write_bytes(model.read_bytes())
    for table in read([measured, model]), read(measured, modelled=unmarked):
        assert (table["pm25"], table["pm25_model"]) == ([1, 2], [40, 41])
        assert "source" not in table


def test_selection_and_averaging(read):
    names = ["Park, Pune", "B", "C"]
    data = [series(name, periods=72, pm25=value) for value, name in enumerate(names)]
    table = read(data, start="2024-01-02", end="2024-01-02", station="park, pune")
    assert (len(table["time"]), set(table["station"])) == (24, {"Park, Pune"})
    assert set(read(data, station="Park,c")["station"]) == {"Park, Pune", "C"}
    table = read(data, station="B,C", step="1D", city_mean=True)
    assert table["pm25"] == [1.5] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"station": "Z"}, "Unknown station 'Z'"),
        ({"start": "2030-01-01"}, "No rows lie between"),
        ({"start": "01/02/2024"}, "must be a date such as"),
        ({"start": "2024-02", "end": "2024-01"}, "is after the end"),
        ({"timezone": "Kolkata"}, "Did you mean 'Asia/Kolkata'"),
        ({"unit": {"pm25": "ppb"}}, "Unknown unit for pm25"),
        ({"unit": {"no2": "ppb"}}, "which no file has"),
        ({"column": {"dust": "pm25"}}, "which no file has. The columns are: time"),
        ({"prefer": "newest"}, "Choose from: first, last"),
        ({"correct": "epa"}, "is for PurpleAir"),
        ({"stations": pd.DataFrame({"station": ["A"], "lat": [116], "lon": [40]})}, "possible lat"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(InputError, match=message):
        airmend.read(series(pm25=1), **options)


def test_hours_in_utc_are_not_averaged_into_local_days(read):
    with pytest.raises(InputError, match="`timezone`"):
        read([series("A", pm25=1, utc_offset=0), series("B", freq="D", pm25=1)])


def test_no_code_is_averaged_in_but_a_ceiling_in_an_episode_is(read, notes):
    quiet = [10] * 12 + [999] + [10] * 11
    codes = series(periods=24, pm25=quiet, no2=quiet, rain=quiet, o3_max8h=[9999] + [10] * 23)
    table = read(codes, step="1D")
    assert [table[name][0] for name in ("pm25", "no2", "rain", "o3_max8h")] == [10, 10, 230, 10]
    assert "1 of pm25, 1 of no2, 1 of rain, 1 of o3_max8h" in notes[-1]
    smog = series(pm25=[600, 999, 999, 602])
    assert read(smog, step="4h")["pm25"] == [800]
    city = [series("B", pm25=[10, 985, 10, 10]), series("C", pm25=20)]
    assert read(city, city_mean=True)["pm25"] == [15] * 4


def test_a_list_of_stations_gives_no_place_that_is_in_doubt(read, notes):
    listing = pd.DataFrame(
        {"station": ["70", "7.0", "1-12", "01", "001"], "lat": range(5), "lon": 0}
    )
    data = [series(name, periods=1, pm25=1) for name in ("007", "1", "11-2", "70")]
    assert read(data, stations=listing)["lat"] == [1, None, None, 0]
    assert "no coordinates for 1, 11-2" in notes[-1]
    assert read(data, station="7.0")["station"] == ["007"]


def test_a_models_output_may_be_a_table_in_memory():
    times = pd.date_range("2024-01-01", periods=5, freq="h")
    measured = pd.DataFrame({"time": times, "station": "A", "pm25": 9.0})
    table = airmend.read(measured, modelled=measured.assign(pm25=12.0))
    assert (set(table["pm25"]), set(table["pm25_model"])) == ({9}, {12})


def test_a_count_such_as_no_of_obs_does_not_make_a_weather_station_an_air_station():
    table = airmend.read([series(pm25=9.0), series("Met", temp=4.0, no_of_obs=6)])
    assert (set(table["station"]), set(table["temp"])) == ({"A"}, {4})


def test_a_station_that_is_listed_in_two_places_is_named():
    listing = pd.DataFrame({"station": [7, 7, 8, 8], "lat": [45, 48, 45, 45.001], "lon": 9.0})
    with collected_notes() as notes:
        table = airmend.read([series(7, pm25=9), series(8, pm25=9)], stations=listing, station=7)
    assert table[["station", "lat"]].drop_duplicates().to_numpy().tolist() == [["7", 45]]
    assert "--stations gives several places for 7. The first is used." in notes
