"""The numbers that shape a forecast but are not learned."""

from dataclasses import dataclass, field

from airmend.models.stored import Stored
from airmend.models.weather import WeatherEncoding


@dataclass(frozen=True)
class ForecastConstants(Stored):
    """A fitted model keeps these, so new defaults leave saved models as they are.

    Durations are in days. A number that defines a single feature is not here: it is part of that
    feature's formula, and to change it is to add a feature.
    """

    # The profile.
    level_windows: tuple[int, int] = (14, 42)
    mean_half_life: float = 14
    cycle_half_lives: tuple[float, float] = (5, 20)
    scale_half_life: float = 10
    largest_anomaly: float = 8.0  # In scales.
    # The covariates.
    weather: WeatherEncoding = field(default=WeatherEncoding(2, 2, False, 12, derived=True))
    covariate_half_life: int = 7
    covariate_limits: tuple[float, float] = (-5, 8)  # In standard deviations.
    wildest_sensor: float = 1.3  # Times the network's usual variation. Wilder ones are damped.
    # The same weeks of past years.
    past_window: int = 10  # The standard deviation of the window that they are averaged over.
    past_decay: float = 0.85  # The weight of a year, against the next.
    change_prior: float = 0.4  # Of the two anomalies that they suggest, in the starting forecast.
    normal_prior: float = 0.45
    # The outlook.
    harmonics: int = 6
    fit_half_life: float = 3 * 365.25
    harmonic_penalty: float = 1.5  # Order k costs this many days of evidence, times k cubed.
    trend_penalty: float = 60  # A trend of one unit a year costs this many.
    trend_years: float = 0.6  # For how long a trend is expected to go on.
    anomaly_days: float = 45  # In which the present anomaly fades to 1/e.
