"""The rules, in the order in which they run.

A rule is a function from `Evidence` to `Verdict`s. Its name is what a finding shows, and the first
line of its docstring is what users are told that it means.
"""

from collections.abc import Callable

from airmend.quality.evidence import Evidence, Verdicts
from airmend.quality.rules.consistency import copy, nox_balance, pm_ratio
from airmend.quality.rules.drift import bias, drift
from airmend.quality.rules.dropouts import dead, dropout
from airmend.quality.rules.outliers import outlier
from airmend.quality.rules.spikes import lone_ozone, spike
from airmend.quality.rules.stuck import stuck
from airmend.quality.rules.units import unit
from airmend.quality.rules.values import ceiling, impossible, missing_code
from airmend.quality.rules.weather import weather_apart, weather_implausible, weather_stuck

Rule = Callable[[Evidence], Verdicts]

# These need no later data. A sudden rise may be an episode's start, so the others must wait.
ONE_SIDED: tuple[Rule, ...] = (
    missing_code,
    unit,
    impossible,
    weather_apart,
    weather_implausible,
    weather_stuck,
)
RULES: tuple[Rule, ...] = (
    *ONE_SIDED,
    lone_ozone,
    ceiling,
    stuck,
    dead,
    dropout,
    copy,
    nox_balance,
    spike,
    pm_ratio,
    bias,
    drift,
    outlier,
)
