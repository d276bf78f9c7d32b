"""Awkward geometry, grids, files and the command."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from support import command

import airmend
from airmend.core.geometry import distances
from airmend.spatial import Interpolator, estimates
from airmend.spatial.windows import Calendar


def test_the_date_line_is_like_any_other(city, split):
    tables = []
    for lon in 9.0, 180.0:
        data, homes, _ = split(city(9, days=4, centre=(-17.0, lon)), 6)
        tables.append(airmend.estimate(data, homes, check=False))
    np.testing.assert_allclose(tables[0]["pm25"], tables[1]["pm25"], rtol=2e-3)
    cells = airmend.estimate(data, grid="5km", by="all", check=False)
    assert len(cells) < 150
    assert cells["lon"].abs().between(179.7, 180).all()
    assert cells["pm25"].notna().all()


def test_places_out_of_reach_or_without_coordinates_stay_empty(small, caplog):
    data, homes = small
    homes = homes.assign(lat=[45, 47, np.nan, 9], lon=[9, 9, 9, 45])
    table = airmend.estimate(data, homes, by="all", check=False)
    assert table["pm25_flag"].tolist() == ["filled", "missing", "missing", "missing"]
    assert table[["pm25", "pm25_lo", "pm25_hi"]].tail(3).isna().all(axis=None)
    assert 200 < table["pm25_distance_km"][1] < 230
    assert "2 places of 4 left empty" in caplog.text
    assert "swapped in 1" in caplog.text
    wider = airmend.estimate(data, homes, by="all", reach="300km", check=False)
    assert (np.diff((wider["pm25_hi"] - wider["pm25_lo"])[:2]) > 0).all()


def swap(table, rows=slice(None)):
    table = table.copy()
    table.loc[rows, ["lat", "lon"]] = table.loc[rows, ["lon", "lat"]].to_numpy(copy=True)
    return table


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d, h: (d, swap(h), {}), "latitude and longitude swapped"),
        (lambda d, h: (swap(d, d["station"] == "s002"), h, {}), "swapped for s002"),
        (lambda d, h: (d, h.assign(lat=116.4), {}), "not a possible lat"),
        (lambda d, h: (d.drop(columns=["lat", "lon"]), h, {}), "no coordinates"),
        (lambda d, h: (d[d["station"] == "s000"], h, {}), "two stations"),
        (lambda d, h: (d.assign(lat=45.0, lon=9.0), h, {}), "over 100 m apart"),
        (lambda d, h: (d, h.assign(station="home"), {}), "repeat an earlier name"),
        (
            lambda d, h: (d, h.assign(start="2023-02-01", end="2023-01-05"), {}),
            "start after its end",
        ),
        (lambda d, h: (d, h.assign(start="soon"), {}), "soon"),
        (lambda d, h: (d, h.head(0), {}), "no rows|empty"),
        (lambda d, h: (d, h.drop(columns="lon"), {}), "needs the columns"),
        (lambda d, h: (d, None, {}), "Say where"),
        (lambda d, h: (d, h, {"grid": "1km"}), "not both"),
        (lambda d, h: (d, None, {"grid": "1"}), "must be a length"),
        (lambda d, h: (d, None, {"grid": "1m"}), "the limit is 4,000,000"),
        (lambda d, h: (d, None, {"grid": "1km", "bounds": "46,9,45,10"}), "south, west, north"),
        (lambda d, h: (d, h, {"by": "week"}), "Unknown period"),
        (lambda d, h: (d, h, {"by": "hour", "step": "1D"}), "hold no hours"),
        (lambda d, h: (d, h, {"city_mean": True}), "city's mean"),
    ],
)
def test_bad_input_gets_a_clear_error(small, change, message):
    data, homes, options = change(*small)
    with pytest.raises(airmend.InputError, match=message):
        airmend.estimate(data, homes, check=False, method="idw", **options)


def test_stations_on_several_clocks_are_compared_at_the_same_moment(small):
    data, homes = small[0].assign(utc_offset=1.0), small[1]
    east = data["station"] == "s000"
    moved = data.assign(
        time=data["time"] + pd.to_timedelta(2 * east, "h"), utc_offset=1.0 + 2 * east
    )
    one, two = (airmend.estimate(d, homes, method="idw", check=False) for d in (data, moved))
    pd.testing.assert_frame_equal(two.dropna().reset_index(drop=True), one, rtol=0.02)


def test_homes_in_the_list_of_stations_are_estimated_or_counted(small, caplog):
    data, homes = small
    listing = pd.concat([data.drop_duplicates("station")[list(homes)], homes])
    readings = data.drop(columns=["lat", "lon"])
    found = airmend.estimate(readings, stations=listing, by="day")
    pd.testing.assert_frame_equal(found, airmend.estimate(data, homes, by="day"))
    assert "no readings" not in caplog.text
    airmend.read(readings, stations=listing)
    assert "4 places with no readings" in caplog.text
    assert "s008" not in caplog.text


def test_places_are_named_by_any_first_column_or_else_numbered(small):
    data, homes = small
    model = Interpolator(method="idw", check=False).fit(data)
    named = model.predict(data, homes.rename(columns={"station": "Participant ID"}), by="all")
    assert named["station"].tolist() == homes["station"].tolist()
    assert model.predict(data, homes[["lat", "lon"]], by="all")["station"].tolist() == list("1234")


@pytest.fixture
def files(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    airmend.write(small[0], "air.csv")
    homes = small[1].assign(station=["007", "Mrs Example", "=1+1", "d"], secret="asthma")
    homes.rename(columns={"lat": "Latitude"}).to_csv("homes.csv", sep=";", decimal=",", index=False)


@pytest.mark.usefixtures("files")
def test_the_command_reports_errors_and_keeps_homes_out_of_the_model(small):
    done = command(
        *[
            "estimate",
            "air.csv",
            "--at",
            "homes.csv",
            "--by",
            "day",
            "--save-model",
            "m",
            "-o",
            "a.parquet",
        ]
    )
    assert done.exit_code == 0
    for words in "80 estimated", "inverse distance", "km to nearest", "street's own traffic":
        assert words in done.stderr
    table = pd.read_parquet("a.parquet")
    assert table["station"].unique().tolist() == ["007", "Mrs Example", "=1+1", "d"]
    with zipfile.ZipFile("m") as archive:
        saved = b"".join(map(archive.read, archive.namelist())) + done.stderr.encode()
    lat = small[1]["lat"][0]
    for private in b"Mrs Example", b"asthma", str(lat)[:8].encode(), lat.tobytes():
        assert private not in saved
    command(
        *["estimate", "air.csv", "--at", "homes.csv", "--by", "day", "--model", "m", "-o", "b.csv"]
    )
    again = airmend.read("b.csv")
    assert set(again["pm25_flag"]) == {"filled"}
    np.testing.assert_allclose(again["pm25"].sum(), table["pm25"].sum())
    for output, message in ("homes.csv", "also an input"), ("x.nc", "is for --grid"):
        refused = command("estimate", "air.csv", "--at", "homes.csv", "-o", output)
        assert (refused.exit_code, message in refused.stderr) == (2, True)


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet"])
def test_pieces_make_the_same_file_as_the_whole(small, monkeypatch, name):
    found = Interpolator(method="idw", check=False).fit_apply(*small, by="day", draws=1)
    whole = found.table()
    monkeypatch.setattr(estimates, "_PIECE_ROWS", 25)
    assert len(list(found.pieces())) == 4
    found.write(name)
    read = pd.read_parquet(name) if "parquet" in name else pd.read_csv(name, parse_dates=["time"])
    pd.testing.assert_frame_equal(
        read, whole, check_dtype=False, check_categorical=False, rtol=1e-4
    )


@pytest.mark.usefixtures("files")
@pytest.mark.filterwarnings("ignore:numpy.ndarray size changed")
def test_a_grid_in_netcdf_is_the_table(small, monkeypatch):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("netCDF4")
    table = airmend.estimate(small[0], grid="4km", bounds="44.8,8.8,45.9,9.2", by="day")
    monkeypatch.setattr(estimates, "_PIECE_ROWS", 20 * 19)
    line = "estimate air.csv --grid 4km --bounds 44.8,8.8,45.9,9.2 --by day -o map.nc"
    assert command(*line.split()).exit_code == 0
    with xarray.open_dataset("map.nc") as file:
        assert file.attrs["Conventions"].startswith("CF-")
        assert file["pm25"].dims == ("time", "lat", "lon")
        assert file["pm25"].attrs["units"] == "ug m-3"
        assert str(file["time_bounds"].values[-1, 1])[:10] == "2023-01-21"
        corner = np.array([[file["lat"][15], file["lon"][0]]])
        beside = np.array([[file["lat"][16], file["lon"][0]], [file["lat"][15], file["lon"][1]]])
        np.testing.assert_allclose(distances(corner, beside), 4, rtol=0.01)
        names = ["pm25", "pm25_lo", "pm25_hi", "pm25_distance_km"]
        cells = file[names].to_dataframe(["lat", "lon", "time"]).reset_index()
    assert 0 < table["pm25"].isna().mean() < 0.5
    assert (cells["time"] == table["time"]).all()
    np.testing.assert_allclose(cells[["lat", "lon", *names]], table[["lat", "lon", *names]], 1e-4)


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx"])
def test_a_piece_may_have_no_rows(small, monkeypatch, name):
    monkeypatch.setattr(estimates, "_PIECE_ROWS", 20)
    homes = small[1].assign(start=["2024-01-01", "2023-01-19", "2024-01-01", "2023-01-20"])
    Interpolator(check=False).fit_apply(small[0], homes, by="day", draws=1).write(name)
    assert airmend.read(name)["station"].tolist() == ["s009", "s009", "s011"]


def test_fetching_the_weather_sends_no_home(small, open_meteo):
    data = small[0].assign(utc_offset=0)
    open_meteo.serve(airmend.generate(stations=1, days=3), now=pd.Timestamp("2024-01-01"))
    home = pd.DataFrame({"station": ["home"], "lat": [45.51], "lon": [9.0]})
    listing = pd.concat([data.drop_duplicates("station")[list(home)], home])
    table = airmend.estimate(data, stations=listing, by="all", fetch="weather", check=False)
    assert table["pm25"].notna().all()
    sent = [float(lat) for each in open_meteo.requests for lat in each["latitude"].split(",")]
    assert 44.7 < max(sent) < 45.3


@pytest.mark.parametrize("by", [None, "hour", "day", "month", "all"])
def test_the_rows_that_own_dates_get_are_known_beforehand(by):
    """Steps at half past lie across midnight, so a start may fall in the previous day's step."""
    times = pd.date_range("2024-01-20 00:30", periods=500, freq="h", unit="us")
    minutes = np.sort(np.random.default_rng(0).integers(-300, 3300, (300, 2)) * 10) + np.array(
        [0, 5]
    )
    spans = times[0].to_numpy() + minutes.astype("m8[m]")
    spans[:20, 0] = spans[10:30, 1] = np.datetime64("NaT")
    calendar = Calendar.of(times, pd.Timedelta("1h"), by)
    made = calendar.windows(spans, len(spans)).asked.sum()
    assert made <= calendar.most_rows(spans, len(spans)) <= made + len(spans)
