"""Cutting a network into neighbourhoods."""

import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from airmend.core.geometry import distances
from airmend.imputation.auto.partition import partition


@given(st.integers(1, 150), st.integers(2, 60), st.booleans(), st.integers(0, 99))
def test_every_station_is_in_one_core(count, most, located, seed):
    rng = np.random.default_rng(seed)
    places = rng.integers(0, 4, (count, 2)) * (1 if located else np.nan)  # Many share a place.
    values = np.where(rng.random(count) < 0.2, np.nan, rng.normal(size=(30, count)))
    groups = partition(places, values, most)
    assert sorted(np.concatenate([group.core for group in groups])) == list(range(count))
    for group in groups:
        assert len(set(group.stations)) == min(most, count)
        assert list(group.stations[: len(group.core)]) == list(group.core)


def test_a_large_network_keeps_nearest_neighbours_together_without_a_table_of_pairs():
    places = np.random.default_rng(0).uniform([20, 170], [50, 190], (3000, 2))
    places[:, 1] = (places[:, 1] + 180) % 360 - 180  # Across the date line.
    tracemalloc.start()
    groups = partition(places, np.empty((0, 3000)), most=40)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000**2  # An eighth of that table.
    for group in groups:
        nearest = distances(places[group.core], places).argsort(axis=1)[:, 1]
        assert set(nearest) <= set(group.stations)
