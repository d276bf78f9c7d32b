import numpy as np
import pandas as pd
import pytest

import airmend
from airmend.spatial import Interpolator


def error(table, truth):
    return (table["pm25"] - truth["pm25"]).abs().mean()


def described(table, seed=0):
    """Give sites a kind and a way to a road that matter, and a height that does not."""
    rng, site = np.random.default_rng(seed), pd.factorize(table["station"])[0]
    count = site.max() + 1
    kind = rng.choice(["traffic", "urban", "park"], count)[site]
    road, height = np.exp(rng.uniform(2, 7, count))[site], rng.normal(100, 20, count)[site]
    factor = np.where(kind == "traffic", 1.7, 1) * (road / 100) ** -0.15
    return table.assign(pm25=table["pm25"] * factor, kind=kind, road_m=road, height=height)


def test_columns_that_help_are_used_and_others_are_not(city, split, tmp_path):
    data, homes, truth = split(described(city(60, days=40, step="1D", own=0.04)), 30)
    listing = data.drop_duplicates("station").drop(columns=["time", "pm25"])
    listing.rename(columns=str.title).to_csv(tmp_path / "sites.csv", index=False)
    readings, model = data[["time", "station", "pm25"]], Interpolator(check=False)
    table = model.fit_apply(readings, homes, stations=tmp_path / "sites.csv").table()
    assert sorted(model.used_["pm25"]) == ["kind", "road_m"]
    assert error(table, truth) < 0.6 * error(airmend.estimate(data, homes, inputs=[]), truth)
    assert 0.85 < truth["pm25"].between(table["pm25_lo"], table["pm25_hi"]).mean() < 0.98
    # The same columns in the data, and a saved model with nothing but the readings.
    np.testing.assert_allclose(
        airmend.estimate(data, homes, check=False)["pm25"], table["pm25"], 1e-3
    )
    model.save(tmp_path / "m.airmend")
    pd.testing.assert_frame_equal(
        airmend.load(tmp_path / "m.airmend").predict(readings, homes), table
    )

    unknown = model.predict(readings, homes.assign(kind="harbour", road_m=np.nan))
    assert truth["pm25"].between(unknown["pm25_lo"], unknown["pm25_hi"]).mean() > 0.82


def test_columns_of_noise_are_seldom_kept(city, split):
    kept = []
    for seed in range(8):
        table = city(20, days=20, step="1D", seed=seed)
        data = described(table, seed).assign(pm25=table["pm25"], own=table["station"])
        model = Interpolator(inputs="kind,road_m,height,own", method="idw", check=False).fit(data)
        kept += model.used_["pm25"]
    assert len(kept) <= 2


def test_an_input_that_the_stations_lack_is_refused(small):
    with pytest.raises(airmend.InputError, match="no constant column height"):
        airmend.estimate(*small, inputs="height")


@pytest.mark.parametrize("informed", [True, False])
def test_a_models_field_is_used_only_if_it_helps(city, split, tmp_path, informed):
    table = city(30, days=8, own=0.25).assign(utc_offset=1)
    data, homes, truth = split(table, 15)
    shape = table if informed else table.assign(pm25=city(30, 8, seed=5, own=0.25)["pm25"])
    # Too low, as such models are, and in UTC.
    model = shape.assign(pm25=0.6 * shape["pm25"], station="cell" + shape["station"], utc_offset=0)
    model.assign(time=model["time"] - pd.Timedelta("1h")).to_csv(tmp_path / "ctm.csv", index=False)
    interpolator = Interpolator(check=False)
    found = interpolator.fit_apply(data, homes, modelled=tmp_path / "ctm.csv").table()
    plain = airmend.estimate(data, homes, check=False)
    if informed:
        assert error(found, truth) < 0.3 * error(plain, truth)
        with pytest.raises(airmend.InputError, match="fitted with a chemical model"):
            interpolator.predict(data, homes)
    else:
        assert interpolator.used_ == {"pm25": []}
        pd.testing.assert_frame_equal(found, plain)


@pytest.mark.filterwarnings("ignore:numpy.ndarray size changed")
def test_a_gridded_model_shows_a_road_that_runs_between_the_stations(city, split, tmp_path):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("netCDF4")

    def pattern(lat, lon):
        return 1 + 0.5 * np.sin(lon * 120) + 0 * lat

    table = city(40, days=6, own=0.03).assign(utc_offset=2)
    table["pm25"] *= pattern(table["lat"], table["lon"])
    data, homes, truth = split(table, 20)
    lat, lon = np.linspace(44.8, 45.2, 5), np.linspace(8.8, 9.2, 81)
    means = table.groupby("time")["pm25"].mean()[::3]
    field = means.to_numpy()[:, None, None] * pattern(lat[:, None], lon)
    axes = {"time": means.index - pd.Timedelta("2h"), "lat": lat, "lon": lon}
    model = xarray.Dataset({"pm25": (list(axes), field, {"units": "ug m-3"})}, axes)
    model.to_netcdf(tmp_path / "ctm.nc")
    found = airmend.estimate(data, homes, modelled=tmp_path / "ctm.nc", check=False)
    pd.testing.assert_frame_equal(airmend.estimate(data, homes, modelled=model, check=False), found)
    assert error(found, truth) < 0.65 * error(airmend.estimate(data, homes, check=False), truth)
