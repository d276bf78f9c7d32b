"""Running the rules over a grid."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from airmend.core.arrays import Ints, Mask
from airmend.core.errors import listed
from airmend.core.flags import REJECT, SUSPECT
from airmend.core.grid import Grid
from airmend.core.messages import warn
from airmend.core.variables import VARIABLES, WEATHER, describe, pollutant_of
from airmend.io import Source, regular_table
from airmend.quality import summary
from airmend.quality.evidence import Evidence
from airmend.quality.overrides import ACTIONS, UNDECIDED, Overrides, decisions
from airmend.quality.rules import ONE_SIDED, RULES, Rule, unit

_RULE_NAMES = tuple(summary.MEANINGS)


@dataclass(frozen=True, eq=False)
class Screening:
    """The verdict on every reading of a grid. Arrays and masks are shaped like `grid.values`.

    The tables are worked out when first asked for.
    """

    grid: Grid
    _action: Ints
    _rule: Ints

    @property
    def readings(self) -> int:
        """How many readings were judged."""
        return int((~np.isnan(self.grid.values)).sum())

    @cached_property
    def rejected(self) -> Mask:
        """The readings to replace."""
        return self._action == ACTIONS.index(REJECT)

    @cached_property
    def suspect(self) -> Mask:
        """The readings that stay, though a rule doubts them."""
        return self._action == ACTIONS.index(SUSPECT)

    @cached_property
    def unusable(self) -> Mask:
        """What models must not see: rejected readings, and suspect weather."""
        weather = np.array([name in WEATHER for name in self.grid.variables], bool)
        return self.rejected | self.suspect & weather

    @cached_property
    def findings(self) -> pd.DataFrame:
        """`time station variable value rule action`, sorted by station, time and variable."""
        cells = np.unravel_index(np.flatnonzero(self._action > 0), self._action.shape)
        order = np.argsort(cells[1], kind="stable")
        step, station, variable = cells = tuple(each[order] for each in cells)
        return pd.DataFrame(
            {
                "time": self.grid.times[step],
                "station": pd.Index(self.grid.stations).take(station),
                "variable": pd.Index(self.grid.variables).take(variable),
                "value": self.grid.values[cells],
                "rule": pd.Index(_RULE_NAMES).take(self._rule[cells]),
                "action": pd.Index(ACTIONS).take(self._action[cells]),
            }
        )

    @cached_property
    def counts(self) -> pd.DataFrame:
        """`rule rejected suspect meaning`, for each rule that found something."""
        return summary.count_by_rule(self.findings)

    @cached_property
    def sensors(self) -> pd.DataFrame:
        """The series with a lasting fault: `station variable rule readings percent first last`."""
        return summary.faulty_sensors(self.findings, self.grid)

    @property
    def candidates(self) -> pd.DataFrame:
        """Per pollutant, the readings beyond the IQR fence, and what became of them.

        `candidates` is the sum of `by_neighbours` and `by_co_pollutants` (cleared), `unconfirmed`
        (kept, with no finding), `suspect` and `rejected`.
        """
        return self._peaks[0]

    @property
    def correlations(self) -> pd.DataFrame:
        """Per pollutant, the stations' median r with each co-pollutant and with `neighbours`."""
        return self._peaks[1]

    @cached_property
    def _peaks(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return summary.review_candidates(self.grid, self.rejected, self.suspect)


def screen(grid: Grid, overrides: Overrides | None = None, causal: bool = False) -> Screening:
    """Judge every reading of a grid.

    With `causal`, a verdict depends only on that step and earlier ones, as a forecast needs.
    Pollutants are then rejected only as codes or as values that cannot be.
    """
    wanted = None if overrides is None else decisions(overrides, grid, partial=causal)
    evidence = Evidence(grid, causal)
    steps, stations, variables = grid.values.shape
    action, rules = np.zeros((2, variables, steps, stations), np.int8)  # Contiguous by variable.
    settled = np.zeros(action.shape, bool)
    for rule in ONE_SIDED if causal else RULES:
        _apply(rule, evidence, action, rules, settled)
    action, rules = (each.transpose(1, 2, 0).copy() for each in (action, rules))
    if wanted is not None:
        changed = (wanted != UNDECIDED) & (wanted != action)
        action[changed], rules[changed] = wanted[changed], _RULE_NAMES.index(summary.OVERRIDE)
    _warn_of_units(grid, (rules == RULES.index(unit)) & (action > 0))
    return Screening(grid, action, rules)


def _apply(rule: Rule, evidence: Evidence, actions: Ints, rules: Ints, settled: Mask) -> None:
    """Record a rule's verdicts. A reading keeps the first rule that gave its gravest action."""
    for variable, cells, action, final in list(rule(evidence)):
        if not cells.any():
            continue
        layer, gravity = evidence.grid.variables.index(variable), ACTIONS.index(action)
        cells = cells & ~settled[layer] & ~np.isnan(evidence.values[variable])
        graver = cells & (actions[layer] < gravity)
        actions[layer][graver], rules[layer][graver] = gravity, RULES.index(rule)
        if final:
            settled[layer] |= cells
        if action == REJECT or variable in WEATHER:
            evidence.withdraw(variable, cells)


def _warn_of_units(grid: Grid, wrong: Mask) -> None:
    if not wrong.any():
        return
    mostly = 2 * wrong.sum(axis=0) > (~np.isnan(grid.values)).sum(axis=0)
    for name, at in zip(grid.variables, mostly.T, strict=True):
        if at.any():
            stations = listed(np.array(grid.stations)[at], most=3)
            warn(
                f"{name} at {stations} cannot be in {describe(name).unit}. "
                f"Give its unit with --unit {name}=UNIT."
            )


def examine(data: Source, overrides: Overrides | None = None) -> Screening:
    """As `check`, but return the counts, the IQR candidates and the correlations too."""
    table, step = regular_table(data)
    names = [name for name in VARIABLES if name in table]
    names += [name for name in table if pollutant_of(name) != name]
    if not names:
        warn(
            f"Nothing was checked: none of {listed(table.columns[2:], 6) or 'the columns'} is a "
            "known concentration or weather variable. See --column and --from-aqi."
        )
    return screen(Grid.from_table(table, names, step), overrides)


def check(data: Source, overrides: Overrides | None = None) -> pd.DataFrame:
    """Find the readings that are faulty (`reject`) or doubtful (`suspect`).

    Args:
        data: A table, or files, as `read` takes them. Estimates in it are not judged.
        overrides: A file or table of readings to keep or reject, whatever the rules say.

    Returns:
        One row per finding: `time station variable value rule action`.

    >>> times = pd.date_range("2024-01-01", periods=3, freq="h")
    >>> found = check(pd.DataFrame({"time": times, "pm25": [12, -999, -1]}))
    >>> found[["value", "rule", "action"]].to_numpy().tolist()
    [[-999.0, 'missing_code', 'reject']]
    """
    return examine(data, overrides).findings
