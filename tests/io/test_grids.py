"""Gridded files, sampled at the stations."""

import itertools
import sys
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest

import airmend
from airmend import InputError
from airmend.core.messages import collected_notes
from airmend.io.grids import GridSource, open_grid
from airmend.io.options import Options

xr = pytest.importorskip("xarray")
pytestmark = pytest.mark.filterwarnings("ignore:numpy.ndarray size changed")
pyproj = pytest.importorskip("pyproj")

HOURS = pd.date_range("2024-03-01", periods=30, freq="h")
LATS, LONS = np.arange(47.0, 43.9, -0.5), np.arange(-2.0, 12.1, 0.5)
STATIONS = pd.DataFrame({"station": ["A", "B"], "lat": [45.1, 46.3], "lon": [10.2, -0.7]})
NODES = "time", "latitude", "longitude"


def plane(lat, lon):
    """A field that bilinear interpolation gives exactly."""
    return 20 + 3 * (lat - 44) + lon


def field(times=HOURS, lats=LATS, lons=LONS):
    return np.arange(len(times))[:, None, None] + plane(lats[:, None], lons)


def saved(path, variables, **coords):
    coords = {"time": HOURS, "latitude": LATS, "longitude": LONS} | coords
    xr.Dataset(variables, {k: v for k, v in coords.items() if v is not None}).to_netcdf(path)
    return path


def at(*places):
    return pd.DataFrame(places, columns=["lat", "lon"]).assign(station=list("ABCD"[: len(places)]))


def expected(stations=STATIONS, times=HOURS):
    return (plane(stations["lat"], stations["lon"]).to_numpy()[:, None] + range(len(times))).ravel()


@pytest.mark.parametrize(
    ("name", "place", "rows", "first", "means"),
    [
        (
            "cams_europe_ensemble_analysis.nc",
            (38.15, -2.85),
            266,
            "2025-07-01 00:00",
            {"pm25": 7.07, "o3": 82.91, "co": 0.118},
        ),
        ("cmaq_ioapi_ozone_lambert.ncf", (39.6225, -80.2086), 4, "2001-07-01 01:00", {"o3": 127.2}),
        ("wrfchem_o3_24h.nc", (-22.6158, -43.203), 24, "2011-12-15", {"o3": 20.75, "temp": 25.7}),
        ("era5_wind_new_format.nc", (23.75, 90.5), 16, "2025-05-24 03:00", {"ws": 2.22}),
    ],
)
def test_real_files(shared, name, place, rows, first, means):
    table = airmend.read(shared / "grids" / name, stations=at(place))
    assert (len(table), table["time"][0]) == (rows, pd.Timestamp(first))
    assert table[list(means)].mean().to_dict() == pytest.approx(means, rel=3e-3, abs=5e-4)
    assert "wd" not in table or round(table["wd"][0]) == 122


def test_a_real_grib_file_gives_its_lowest_level_and_leaves_no_index(shared, tmp_path):
    pytest.importorskip("cfgrib")
    path = tmp_path / "download"
    path.write_bytes((shared / "grids/cams_eac4_o3.grib").read_bytes())
    table = airmend.read(path, stations=at((51.5, -0.25)))
    with xr.open_dataset(path, engine="cfgrib", backend_kwargs={"indexpath": ""}) as grid:
        ratio = grid["go3"].sel(isobaricInhPa=1000, latitude=51.5, longitude=-0.25).to_numpy()
    assert table["o3"].to_numpy() == pytest.approx(ratio * 1.204e9, rel=1e-3)
    assert "origin" not in table
    assert list(tmp_path.iterdir()) == [path]
    path.write_bytes(path.read_bytes()[:1500])
    with pytest.raises(InputError, match="cannot be read"):
        airmend.read(path, stations=at((51.5, -0.25)))
    with pytest.raises(InputError, match="only: u100, v100"):
        airmend.read(shared / "grids/era5_wind_old_format.nc", stations=at((43, 7)))


@pytest.mark.parametrize("lons", [LONS, LONS % 360, np.sort(LONS % 360)])
def test_places_between_nodes_are_interpolated(tmp_path, lons):
    values = field(lons=(lons + 180) % 360 - 180) * 1e-9
    path = saved(
        tmp_path / "a.nc", {"pm2p5": (NODES, values, {"units": "kg m**-3"})}, longitude=lons
    )
    with collected_notes() as notes:
        table = airmend.read(
            path, stations=pd.concat([STATIONS, at((45, 100)).assign(station="Far")])
        )
    assert table["pm25"].to_numpy() == pytest.approx(expected())
    assert set(table["source"]) == {"model"}
    assert any(each.startswith("Outside") and each.endswith(": Far.") for each in notes)


def test_a_global_grid_closes_and_is_read_a_slab_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr("airmend.io.grids.sampling._SLAB", 100_000)
    lats, lons = np.arange(-89.0, 90), np.arange(360.0)
    values = np.broadcast_to(lons.astype(np.float32), (30, 179, 360))
    variables = {"pm10": (NODES, values, {"units": "ug/m3"})}
    path = saved(tmp_path / "a.nc", variables, latitude=lats, longitude=lons)
    with open_grid(GridSource(path), Options()) as grid:
        tracemalloc.start()
        sample = grid.sample(np.array([[-80, -0.25], [80, 100.5]]))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert sample.values["pm10"][-1].tolist() == [359 / 4, 100.5]
    assert peak < values.size * 4 / 4


def test_era5s_units_totals_and_versions(tmp_path):
    def constant(series, unit):
        both = np.full((30, 2, len(LATS), len(LONS)), np.nan)
        both[range(30), [0] * 20 + [1] * 10] = (series * np.ones(30))[:, None, None]
        return ("time", "expver", *NODES[1:]), both, {"units": unit}

    rain = np.where(HOURS.hour == 5, 0.002, 0)
    variables = {
        "t2m": constant(283.15, "K"),
        "sp": constant(100_000.0, "Pa"),
        "u10": constant(3.0, "m s**-1"),
        "v10": constant(0.0, "m s**-1"),
        "tp": constant(rain, "m"),
        "ssrd": constant(rain * 9e8, "J m**-2"),
    }
    table = airmend.read(saved(tmp_path / "a.nc", variables), stations=at((45, 5)), timezone="+01")
    assert table[["temp", "pres", "ws", "wd"]].to_numpy() == pytest.approx(
        np.tile([10, 1000, 3, 270], (30, 1))
    )
    wet = table[table["rain"] > 0]
    assert wet["time"].dt.hour.tolist() == [5, 5]  # From 04:00 UTC
    assert wet[["rain", "radiation"]].to_numpy() == pytest.approx(np.tile([2, 500], (2, 1)))

    since_midnight = pd.Series(rain).groupby((HOURS - pd.Timedelta("1h")).day).cumsum().to_numpy()
    land = saved(tmp_path / "b.nc", {"tp": constant(since_midnight, "m")})
    rain = airmend.read(land, stations=at((45, 5)))["rain"]
    assert rain.tolist() == pytest.approx(table["rain"].tolist(), nan_ok=True)


def test_wrfs_curved_grid_turned_wind_and_running_rain(tmp_path):
    lambert = pyproj.Proj("+proj=lcc +lat_1=30 +lat_2=60 +lat_0=45 +lon_0=-20 +R=6370000")
    x, y = lambert(5, 45)
    steps = 12_000 * np.arange(-10, 11)
    lon, lat = lambert(*np.meshgrid(x + steps, y + steps), inverse=True)
    flat = "Time", "south_north", "west_east"

    def ground(values, unit):
        return flat, np.ones((3, 21, 21)) * values, {"units": unit, "stagger": ""}

    levels = np.stack([plane(lat, lon), 0 * lat])[None].repeat(3, 0)
    variables = {
        "Times": ("Time", HOURS[:3].strftime("%Y-%m-%d_%H:%M:%S").to_numpy("S19")),
        "XLAT": ground(lat, "degree_north"),
        "XLONG": ground(lon, "degree_east"),
        "PM2_5_DRY": (("Time", "bottom_top", *flat[1:]), levels, {"units": "ug m^-3"}),
        "U10": ground(0, "m s-1"),
        "V10": ground(4, "m s-1"),
        "RAINNC": ground(np.array([1, 1, 4])[:, None, None], "mm"),
        "RAINC": ground(np.array([0, 2, 2])[:, None, None], "mm"),
    }
    xr.Dataset(variables).to_netcdf(tmp_path / "wrfout_d01")
    table = airmend.read(tmp_path / "wrfout_d01", stations=at((45.23, 5.41), (-45, -175), (49, 5)))
    assert table["pm25"].tolist() == pytest.approx([plane(45.23, 5.41)] * 3, abs=0.005)
    turn = lambert.get_factors(5.41, 45.23).meridian_convergence
    assert table["wd"].tolist() == pytest.approx([180 + turn] * 3, abs=0.2)
    assert table["rain"].tolist()[:2] == pytest.approx([2, 3])


def test_a_projected_grid_without_coordinates(tmp_path):
    crs = pyproj.CRS("EPSG:3035")
    xs, ys = np.arange(3.4e6, 4.5e6, 1e4), np.arange(2.3e6, 2.8e6, 1e4)
    to_degrees = pyproj.Transformer.from_crs(crs, 4326)
    values = plane(*to_degrees.transform(*np.meshgrid(ys, xs, indexing="ij")))
    variables = {"sconc": (("time", "y", "x"), values[None]), "crs": ((), 0, crs.to_cf())}
    xr.Dataset(variables, {"time": HOURS[1:2], "y": ys, "x": xs}).to_netcdf(tmp_path / "a.nc")
    options = {"stations": STATIONS, "column": {"sconc": "no2"}}
    with pytest.raises(InputError, match="sconc has the unit ''"):
        airmend.read(tmp_path / "a.nc", **options)
    table = airmend.read(tmp_path / "a.nc", unit={"no2": "ug/m3"}, **options)
    assert table["no2"].tolist() == pytest.approx(expected(times=[0]), abs=0.01)


def runs(path, issued, leads, values):
    """Forecasts as CAMS's global files hold them, with values shaped (lead, run)."""
    dims = "forecast_period", "forecast_reference_time", *NODES[1:]
    cube = values[..., None, None] * np.full((len(LATS), len(LONS)), 1e-9)
    return saved(
        path,
        {"pm2p5": (dims, cube, {"units": "kg m**-3"})},
        time=None,
        forecast_reference_time=issued,
        forecast_period=("forecast_period", leads, {"units": "hours"}),
    )


def test_issue_times_are_kept_and_a_join_takes_the_latest_run(tmp_path):
    leads = np.arange(25)
    path = runs(tmp_path / "cams.nc", HOURS[[0, 12]], leads, leads[:, None] + np.array([100, 200]))
    table = airmend.read(path, stations=STATIONS, timezone="+02:00")
    assert len(table) == 2 * 2 * 25
    assert set(table["origin"]) == set(HOURS[[2, 14]])
    assert (table["time"] - table["origin"]).dt.total_seconds().to_numpy() / 3600 == pytest.approx(
        table["pm25"].round(6) % 100
    )
    sites = pd.concat([STATIONS, at((10, 10)).assign(station="Far")])
    air = sites.merge(pd.DataFrame({"time": HOURS, "pm25": 5.0, "utc_offset": 0}), how="cross")
    joined = airmend.read(air, modelled=path).set_index("station")
    assert joined.loc["A", "pm25_model"].tolist() == pytest.approx(
        [*range(100, 112), *range(200, 218)]
    )
    assert joined.loc["Far", "pm25_model"].isna().all()


@pytest.mark.parametrize("drop", [0, 1])
def test_a_gridded_csv_gives_each_station_its_own_place(tmp_path, drop):
    cells = pd.MultiIndex.from_product([HOURS, LATS, LONS], names=["time", "lat", "lon"])
    table = pd.DataFrame({"pm25": field().ravel()}, cells).reset_index()
    table[(table["lon"] < 12) | (table["lat"] < 47) | (not drop)].to_csv(
        tmp_path / "grid.csv", index=False
    )
    sites = pd.concat([STATIONS, at((10, 10)).assign(station="Far")])
    air = sites.merge(pd.DataFrame({"time": HOURS, "pm25": 5.0}), how="cross")
    with collected_notes() as notes:
        joined = airmend.read(air, modelled=tmp_path / "grid.csv")
    assert joined["pm25_model"].tolist() == pytest.approx(
        [*expected(), *[np.nan] * 30], nan_ok=True
    )
    assert any(each.startswith("Outside") and each.endswith(": Far.") for each in notes)
    ahead = airmend.io.read_future(tmp_path / "grid.csv", {}, air)
    assert ahead["pm25"].tolist() == pytest.approx(expected())


def test_faults_are_named(tmp_path):
    path = saved(tmp_path / "a.nc", {"o3": (NODES, field(), {"units": "ppb"})})
    with pytest.raises(InputError, match="Give their coordinates"):
        airmend.read(path)
    with pytest.raises(InputError, match="No station lies within the grid"):
        airmend.read(path, stations=at((10, 45)))
    aloft = {"o3": (("level", *NODES), field()[None], {"units": "ppb"})}
    high = saved(tmp_path / "b.nc", aloft, level=("level", [500], {"units": "hPa"}))
    with pytest.raises(InputError, match="at the ground"):
        airmend.read(high, stations=STATIONS)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match="cannot be read"):
        airmend.read(path, stations=STATIONS)


def test_the_report_gives_the_models_error_beside_ours(tmp_path):
    data = airmend.generate(stations=1, days=40, faults=False, gaps=False).assign(utc_offset=0)
    data[["time", "station", "pm25", "lat", "lon", "utc_offset"]].to_csv(
        tmp_path / "air.csv", index=False
    )
    truth, leads = np.r_[data["pm25"], np.full(48, 30)], np.arange(48)
    starts = np.arange(0, len(data), 24)
    path = runs(
        tmp_path / "cams.nc",
        data["time"][starts].to_numpy(),
        leads,
        truth[leads[:, None] + starts] + 7,
    )
    options = {"method": "linear", "forecast_method": "persistence", "horizon": "12h"}
    result = airmend.run(tmp_path / "air.csv", tmp_path, modelled=path, future=path, **options)
    errors = result.model_errors.set_index("values")
    assert errors["count"].to_dict() == {"past": 960, "forecasts": 40 * 12}
    assert errors[["bias", "mae", "r"]].to_numpy() == pytest.approx(np.tile([7, 7, 1], (2, 1)))
    assert "The chemical model against the readings" in (tmp_path / "report.html").read_text()


def grib(path, archive):
    """Two runs of a temperature that is 280 K plus the lead, and of rain since the start."""
    codes = pytest.importorskip("eccodes")
    with path.open("wb") as file:
        for hour, lead, name in itertools.product([0, 1200], [0, 3, 6], ["2t", "tp"]):
            message = codes.codes_grib_new_from_samples("regular_ll_sfc_grib1")
            keys = {"class": archive, "shortName": name, "date": 20240301, "time": hour}
            for key, value in (keys | {"step": lead}).items():
                codes.codes_set(message, key, value)
            cells = np.ones(codes.codes_get_size(message, "values"))
            codes.codes_set_values(message, cells * (280 + lead if name == "2t" else lead**2 / 1e3))
            codes.codes_write(message, file)
            codes.codes_release(message)
    return path


def test_grib_forecasts_keep_their_runs_but_a_reanalysis_has_none(tmp_path):
    table = airmend.read(grib(tmp_path / "ifs.grib", "od"), stations=at((45, 10)))
    assert table["origin"].tolist() == [HOURS[0]] * 3 + [HOURS[12]] * 3
    assert table["temp"].tolist() == pytest.approx([6.85, 9.85, 12.85] * 2)
    assert table["rain"].tolist() == pytest.approx([9, 27, np.nan] * 2, nan_ok=True, abs=1e-3)
    assert "origin" not in airmend.read(grib(tmp_path / "era5.grib", "ea"), stations=at((45, 10)))


@pytest.mark.parametrize(("days", "issued"), [("20240301", True), ("20240301-20240302", False)])
def test_a_european_cams_file_is_a_run_only_if_it_holds_one(tmp_path, days, issued):
    hours = (
        "time",
        np.arange(30.0),
        {"long_name": "FORECAST time from 20240301", "units": "hours"},
    )
    xr.Dataset(
        {"no2_conc": (NODES, field(), {"units": "µg/m3"})},
        {"time": hours, "latitude": LATS, "longitude": LONS},
        {"FORECAST": f"Europe, {days}+[0H_29H]"},
    ).to_netcdf(tmp_path / "a.nc")
    table = airmend.read(tmp_path / "a.nc", stations=at((45, 5)))
    assert table["time"].tolist() == list(HOURS)
    assert set(table.get("origin", [])) == ({HOURS[0]} if issued else set())


def test_a_folder_of_overlapping_files_is_an_archive_and_a_lone_total_is_no_rain(tmp_path):
    for start in 0, 6, 12:
        variables = {"o3": (NODES, field(HOURS[:18]), {"units": "ug/m3"})}
        saved(tmp_path / f"run{start}.nc", variables, time=HOURS[start : start + 18])
    ahead = airmend.io.read_future(tmp_path, {}, STATIONS)
    assert ahead["origin"].value_counts().to_dict() == dict.fromkeys(HOURS[[0, 6, 12]], 36)
    lone = {
        name: (NODES, field([0]), {"units": unit}) for name, unit in [("tp", "m"), ("blh", "m")]
    }
    assert "rain" not in airmend.read(
        saved(tmp_path / "a", lone, time=HOURS[:1]), stations=STATIONS
    )


def test_a_table_of_cells_in_utc_moves_to_the_stations_clock(tmp_path):
    cells = pd.MultiIndex.from_product([HOURS, LATS, LONS], names=["time_utc", "lat", "lon"])
    pd.DataFrame({"pm25": field().ravel()}, cells).to_csv(tmp_path / "grid.csv")
    table = airmend.read(tmp_path / "grid.csv", stations=STATIONS, timezone="Europe/Rome")
    assert table["time"][0] == HOURS[1]
    assert table["pm25"].tolist() == pytest.approx(expected())


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    (tmp_path / "a.nc").write_bytes(b"CDF\x01")
    monkeypatch.setitem(sys.modules, "xarray", None)
    with pytest.raises(InputError, match=r"\[grids\]"):
        airmend.read(tmp_path / "a.nc", stations=STATIONS)


def test_beside_measurements_each_time_takes_the_latest_of_a_folder_of_runs(tmp_path):
    for name, start, level in ("a", 10, 2.0), ("b", 0, 1.0):
        times = HOURS[start:]
        values = NODES, np.full(field(times).shape, level), {"units": "ug/m3"}
        saved(tmp_path / f"{name}.nc", {"pm2p5": values}, time=times, reftime=times[0])
    measured = STATIONS.merge(pd.DataFrame({"time": HOURS, "pm25": 9.0}), how="cross")
    table = airmend.read(measured, modelled=tmp_path, timezone="UTC")
    assert table["pm25_model"].tolist() == pytest.approx(([1] * 10 + [2] * 20) * 2)


def zipped(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return path


def test_every_grid_and_table_of_a_zip_is_read(tmp_path):
    def part(name, unit, hours):
        variables = {name: (NODES, field()[hours], {"units": unit})}
        return saved(tmp_path / "part", variables, time=HOURS[hours]).read_bytes()

    grids = {
        "early_nc": part("pm2p5", "ug/m3", np.s_[:10]),
        "late_nc": part("pm2p5", "ug/m3", np.s_[10:]),
        "weather_nc": part("blh", "m", np.s_[:]),
    }
    path = zipped(tmp_path / "download.nc", **grids, provenance_json="{}")
    table = airmend.read(path, stations=STATIONS)
    assert table["pm25"].tolist() == pytest.approx(expected())
    assert table["blh"].tolist() == pytest.approx(expected())

    measured = STATIONS.merge(pd.DataFrame({"time": HOURS, "pm25": 9.0}), how="cross")
    both = zipped(tmp_path / "both.zip", **grids, readings_csv=measured.to_csv(index=False))
    table = airmend.read(both, timezone="UTC")
    assert set(table["pm25"]) == {9}
    assert table["pm25_model"].tolist() == pytest.approx(expected())

    with pytest.raises(InputError, match=r"cut.zip \(a.nc\) cannot be read"):
        airmend.read(zipped(tmp_path / "cut.zip", a_nc=grids["late_nc"][:200]), stations=STATIONS)
    with pytest.raises(InputError, match="Unpack it"):
        airmend.read(zipped(tmp_path / "big.zip", a_nc=bytes(60_000_000)), stations=STATIONS)


def test_a_dataset_in_memory_is_sampled_and_left_as_it_was():
    coords = {"time": HOURS, "latitude": LATS, "longitude": LONS}
    grid = xr.DataArray(field(), coords, NODES, "pm2p5", {"units": "ug/m3"})
    before = grid.copy(deep=True)
    assert airmend.read(grid, stations=STATIONS)["pm25"].tolist() == pytest.approx(expected())
    measured = STATIONS.merge(pd.DataFrame({"time": HOURS, "pm25": 9.0}), how="cross")
    table = airmend.read(measured, modelled=grid.to_dataset(), timezone="UTC")
    assert table["pm25_model"].tolist() == pytest.approx(expected())
    run = grid.assign_coords(time=HOURS - HOURS[0], reftime=HOURS[0]).rename(time="step")
    ahead = airmend.io.read_future(run, {}, STATIONS)
    assert (set(ahead["origin"]), list(ahead["time"][:30])) == ({HOURS[0]}, list(HOURS))
    assert grid.identical(before)
    with pytest.raises(InputError, match="The Dataset is a grid"):
        airmend.read(grid)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("cams_europe_ensemble_analysis.nc", (38.15, -2.85)),
        ("cmaq_ioapi_ozone_lambert.ncf", (39.6225, -80.2086)),
        ("wrfchem_o3_24h.nc", (-22.6158, -43.203)),
        ("era5_wind_new_format.nc", (23.75, 90.5)),
    ],
)
def test_a_real_file_that_xarray_has_opened_gives_the_same(shared, name, place):
    path = shared / "grids" / name
    with xr.open_dataset(path, decode_timedelta=True) as opened:
        table = airmend.read(opened, stations=at(place))
    pd.testing.assert_frame_equal(table, airmend.read(path, stations=at(place)))
