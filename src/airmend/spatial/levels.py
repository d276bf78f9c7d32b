"""The sites' lasting levels, and the field between them: a whole record's mean, at little cost."""

import numpy as np

from airmend.core.arrays import Floats
from airmend.spatial import globe
from airmend.spatial.method import Sites
from airmend.spatial.network import Network
from airmend.spatial.variogram import BLOCK, Kriging, Variogram


def mean_field(network: Network, points: Floats) -> tuple[Floats, Floats]:
    """The record's mean at each (lat, lon) row, and its deviation in the units of `site_levels`."""
    sites, neighbourhoods = network.sites, network.neighbourhoods
    levels, mean = site_levels(sites)
    variogram = level_variogram(levels, sites.places)
    level, deviation = np.zeros((2, len(points)))
    for number, (served, shares) in neighbourhoods.serving(points).items():
        members = neighbourhoods.members[number]
        kriging = Kriging(variogram, sites.places[members])
        weights, deviations = kriging.weights_and_deviations(kriging.ways_to(points[served]))
        level[served] += shares * (levels[members] @ weights)
        deviation[served] += shares * deviations
    return mean + level if sites.signed else mean * np.exp(level), deviation


def site_levels(sites: Sites) -> tuple[Floats, float]:
    """Each site's lasting level against the network's mean, and that mean.

    A level is the logarithm of a ratio, or a difference if the variable can be negative. Sites are
    compared over the same steps, so one that ran only in winter does not pass for a dirty one.
    """
    present = np.isfinite(sites.values)
    heard = present.any(axis=1)
    counts = present[heard].astype(np.float32)
    known = np.where(present, sites.values, 0)[heard]
    by_step, by_site = known.sum(axis=1), known.sum(axis=0)
    if not sites.signed:
        tiny = 1e-3 * np.abs(by_site).mean() + 1e-12
        by_step, by_site = np.maximum(by_step, 0), np.maximum(by_site, 0) + tiny
    levels = np.zeros(len(by_site))
    for _ in range(5):  # Alternate between the steps' levels and the sites'.
        if sites.signed:
            usual = (by_step - counts @ levels) / counts.sum(axis=1)
            levels = (by_site - usual @ counts) / counts.sum(axis=0)
        else:
            usual = by_step / (counts @ np.exp(levels))
            levels = np.log(by_site / (usual @ counts + tiny))
    return levels, float(usual.mean())


def level_variogram(levels: Floats, places: Floats) -> Variogram:
    """The variogram of one value at each site."""
    groups = globe.compact_groups(places, BLOCK)
    return Variogram.fit([(levels[None, group], places[group]) for group in groups])
