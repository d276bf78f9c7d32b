"""How `Filler` and `Forecaster` get the weather, and remember where they got it."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from airmend.core.arrays import Floats
from airmend.core.errors import InputError, listed
from airmend.core.options import Names
from airmend.models.new_data import KeepsZone, on_clock
from airmend.quality import Prepared
from airmend.services import Location, parse_fetch, variables_of
from airmend.services.open_meteo import ServiceError


class Fetching(KeepsZone):
    """The options `fetch` and `location` of an estimator.

    Attributes:
        sources_: What was fetched for the training. New data get the same, unless `fetch` is
            "none".
        sites_: The point and the clock of each station, if anything was fetched.
    """

    fetch: Names | None
    location: Location | None
    sources_: list[str]
    sites_: pd.DataFrame | None

    def _fetched_for_training(self, data: Prepared, for_forecast: bool = False) -> Prepared:
        data = data.fetching(self.fetch, self.location, for_forecast=for_forecast)
        self.sources_ = list(data.sources.names) if data.sources else []
        self.sites_ = data.sources.sites if data.sources else None
        self._keep_zone(data)
        return data

    def _fetched_for_use(
        self,
        data: Prepared,
        columns: Sequence[str],
        utc_offsets: Floats,
        for_forecast: bool = False,
    ) -> Prepared:
        """New data for a model that was fitted on these columns, and on these clocks."""
        fetch = (self.sources_ or None) if self.fetch is None else self.fetch
        if (names := parse_fetch(fetch)) and set(columns).isdisjoint(variables_of(names)):
            raise InputError(
                f"The model was fitted without {listed(names)}. Leave out --fetch, or fit again."
            )
        if names or data.sources:
            data = replace(data, table=on_clock(data.table, utc_offsets, "The data"))
        try:
            return data.fetching(fetch, self.location, self.sites_, for_forecast)
        except ServiceError as error:
            raise type(error)(f"{error} To do without it for now, give --fetch none.") from None
