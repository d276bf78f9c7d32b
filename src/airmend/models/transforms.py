"""The scales on which variables are modelled: power transforms and standardisation."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from airmend.core.arrays import Floats
from airmend.core.validity import estimate_range
from airmend.models.features import deviation_present, mean_present
from airmend.models.stored import Stored

_BOX_COX_OFFSET = 0.05  # It keeps readings near zero from dominating.
_NOISY_SHARE = 0.01  # With fewer negative readings, counting them as zero biases no mean.


@dataclass(frozen=True)
class PowerTransform(Stored):
    """`(values / unit + offset) ** power`, on which concentrations have more even errors.

    Attributes:
        signed: Whether negative values keep their sign. Otherwise they count as zero.
        greatest: The largest value that `undo` gives, if not `signed`.
        box_cox: Whether one is then taken off, and the result divided by the power.
        least: The value that stands in place of zero, such as a `noise_floor`.

    >>> SQUARE_ROOT.apply(np.array([-4.0, 9.0])).tolist()
    [-2.0, 3.0]
    >>> PowerTransform.of("rh", np.array([80.0]), 0.5).undo(np.array([-1, 3, 11.0])).tolist()
    [0.0, 9.0, 100.0]
    """

    power: float = 1.0
    signed: bool = True
    greatest: float = np.inf
    unit: float = 1.0
    offset: float = 0.0
    box_cox: bool = False
    least: float = 0.0

    @classmethod
    def of(cls, variable: str, readings: Floats, power: float = 0.5) -> PowerTransform:
        """A plain power, or no change for a variable that can be negative."""
        least, greatest = estimate_range(variable, readings)
        return cls() if least < 0 else cls(power, False, greatest)

    @classmethod
    def relative(cls, variable: str, readings: Floats, power: float = 0.5) -> PowerTransform:
        """Box-Cox in units of the median reading; only those units, if values can be negative."""
        sizes = np.abs(readings[np.isfinite(readings) & (readings != 0)])
        unit = float(np.median(sizes[:: len(sizes) // 50_000 + 1])) if len(sizes) else 1.0
        if estimate_range(variable, readings)[0] < 0:
            return cls(unit=unit)
        return cls(power, False, np.inf, unit, _BOX_COX_OFFSET, box_cox=True)

    def with_noise(self, readings: Floats) -> PowerTransform:
        """A copy that keeps the negative `readings` of clean air, where there are many."""
        return self if self.signed else replace(self, least=noise_floor(readings))

    def without_noise(self) -> PowerTransform:
        """A copy whose `bounded` gives true concentrations, which are never negative."""
        return replace(self, least=0.0)

    def with_power(self, power: float) -> PowerTransform:
        """A copy with another power, unless the variable can be negative."""
        return self if self.signed else replace(self, power=power)

    def apply(self, values: Floats) -> Floats:
        """To the transformed scale. NaN stays NaN."""
        powered = self._raised((values - self.least) / self.unit, self.power, self.offset)
        return (powered - 1) / self.power if self.box_cox else powered

    def undo(self, transformed: Floats) -> Floats:
        """Back to possible values in the variable's unit."""
        powered = transformed * self.power + 1 if self.box_cox else transformed
        height = (self._raised(powered, 1 / self.power) - self.offset) * self.unit
        return self.bounded(height + self.least)

    def slope(self, transformed: Floats) -> Floats:
        """The derivative of `undo`, for a `relative` transform."""
        powered = np.maximum(transformed * self.power + 1, self.offset**self.power)
        return powered ** (1 / self.power - 1) * self.unit

    def bounded(self, values: Floats) -> Floats:
        """The nearest possible values, in the variable's unit."""
        return values if self.signed else np.clip(values, self.least, self.greatest)

    def _raised(self, values: Floats, power: float, offset: float = 0.0) -> Floats:
        if self.signed:
            return np.copysign(np.abs(values) ** power, values)
        return (np.maximum(values, 0) + offset) ** power


IDENTITY, SQUARE_ROOT = PowerTransform(), PowerTransform(0.5)


def noise_floor(readings: Floats) -> float:
    """How far below zero noise takes the readings; zero if it seldom does.

    >>> noise_floor(np.array([-2.0, -2.0, 0.0, 5.0])), noise_floor(np.arange(-1.0, 500))
    (-2.0, 0.0)
    """
    negative = readings[readings < 0]
    if len(negative) <= _NOISY_SHARE * np.isfinite(readings).sum():
        return 0.0
    return float(np.quantile(negative, 0.005))


def moments(columns: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation along the first axis, ignoring NaN.

    The mean of an empty column is NaN. The deviation of an empty or constant one is infinite, so
    that dividing by it silences the column, whatever it holds later.
    """
    mean, deviation = mean_present(columns, 0), deviation_present(columns, 0)
    return mean, np.where(deviation > 1e-9 * np.abs(mean), deviation, np.inf)


def standardised(columns: Floats, mean: Floats, deviation: Floats) -> Floats:
    """Columns in deviations from their `moments`, with zero in place of NaN."""
    standard = (columns - mean) / deviation
    np.copyto(standard, 0, where=np.isnan(standard))
    return standard
