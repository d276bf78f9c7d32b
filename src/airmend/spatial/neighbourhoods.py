"""Which sites serve which places. Each place has a few dozen at most, so that cost is linear."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csc_array, vstack
from scipy.spatial.distance import cdist

from airmend.core.arrays import Floats, Ints
from airmend.spatial import globe
from airmend.spatial.method import Sites

_ALL_AT_ONCE = 40  # Sites. A network up to this size is one neighbourhood.
_CORE, _AROUND = 14, 20
_BLEND = 0.25  # A group has a share in a place if it is at most this much farther than the nearest.
_POINTS_AT_ONCE = 4096
_STAND_INS, _FARTHEST = 24, 300


class Neighbourhoods:
    """Compact groups of sites, each with the nearest sites of all its members.

    A place is served mostly by the neighbourhood of the group that holds its nearest site.

    Attributes:
        members: The sites of each neighbourhood.
        of_site: The neighbourhood that serves each site's surroundings.
    """

    def __init__(self, sites: Sites) -> None:
        places = self.places = sites.places
        self._present = np.isfinite(sites.values.T)
        self.of_site = np.zeros(len(places), int)
        self.members: list[Ints] = [np.arange(len(places))]
        if len(places) > _ALL_AT_ONCE:
            around, self.members = globe.nearest(places, places, _AROUND)[1], []
            for number, core in enumerate(globe.compact_groups(places, _CORE)):
                self.of_site[core] = number
                further = globe.nearest(globe.centre_of(places[core])[None], places, _FARTHEST)[1]
                self.members.append(self._with_stand_ins(np.unique(around[core]), further[0]))

    def _shares(self, points: Floats) -> csc_array:
        """Each neighbourhood's share in each point's estimate, shaped (point, neighbourhood).

        Near a border they are blended, so that a map has no seams.
        """
        order = np.argsort(self.of_site, kind="stable")
        firsts = np.searchsorted(self.of_site[order], np.arange(len(self.members)))
        sites, parts = globe.cartesian(self.places[order]), []
        for some in np.array_split(points, len(points) // _POINTS_AT_ONCE + 1):
            km = np.minimum.reduceat(cdist(globe.cartesian(some), sites), firsts, axis=1) + 1e-6
            weights = (1 + _BLEND - km / km.min(axis=1, keepdims=True)).clip(0)
            parts.append(csc_array(weights / weights.sum(axis=1, keepdims=True)))
        return vstack(parts, format="csc")

    def serving(self, points: Floats) -> dict[int, tuple[Ints, Floats]]:
        """For each neighbourhood that has a share in any points, their positions and its shares."""
        shares = self._shares(points)
        spans = enumerate(map(slice, shares.indptr[:-1], shares.indptr[1:]))
        return {n: (shares.indices[at], shares.data[at]) for n, at in spans if at.stop > at.start}

    def without(self, site: int) -> Ints:
        """The other sites of a site's neighbourhood; in a large network, just its nearest."""
        members = self.members[self.of_site[site]]
        others = members[members != site]
        if len(self.members) == 1:
            return others
        others = others[globe.nearest(self.places[[site]], self.places[others], len(others))[1][0]]
        return self._with_stand_ins(others[:_AROUND], others[_AROUND:])

    def _with_stand_ins(self, members: Ints, candidates: Ints) -> Ints:
        """Add the first sites that report while the members are all out, as in a city's outage."""
        silent = np.flatnonzero(~self._present[members].any(axis=0))
        most = len(members) + _STAND_INS
        for site in candidates:
            if len(members) < most and (heard := self._present[site, silent]).any():
                members, silent = np.append(members, site), silent[~heard]
        return members
