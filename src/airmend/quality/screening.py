"""Running the rules over a grid, and over a table whose series have different steps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.errors import listed
from airmend.core.flags import LIMITS, RAW, REJECT, SUSPECT, column, is_censored, readings
from airmend.core.grid import Grid
from airmend.core.messages import warn
from airmend.core.steps import Steps
from airmend.core.variables import WEATHER, describe
from airmend.quality import summary
from airmend.quality.evidence import Evidence
from airmend.quality.overrides import (
    ACTIONS,
    KEEP,
    UNDECIDED,
    Overrides,
    decisions,
    overrides_for,
)
from airmend.quality.rules import ONE_SIDED, RULES, Rule, ceiling, unit
from airmend.quality.windows import positions

_RULE_NAMES = tuple(summary.MEANINGS)
_KEEP, _SUSPECT, _REJECT = map(ACTIONS.index, (KEEP, SUSPECT, REJECT))


@dataclass(frozen=True, eq=False)
class ScreenedGrid:
    """The verdict on every reading of a grid. The arrays are shaped like `grid.values`.

    Attributes:
        action: A position in `ACTIONS`.
        rule: Which rule, or the analyst, chose that action.
        overruled: The readings that a rule rejects, and the analyst keeps.
    """

    grid: Grid
    action: Ints
    rule: Ints
    overruled: Mask

    @property
    def rejected(self) -> Mask:
        """The readings to replace."""
        return self.action == _REJECT

    @property
    def suspect(self) -> Mask:
        """The readings that stay, though a rule doubts them."""
        return self.action == _SUSPECT

    @cached_property
    def findings(self) -> pd.DataFrame:
        """`time station variable value rule action`, sorted by station, time and variable."""
        cells = positions(self.action > _KEEP)
        order = np.argsort(cells[1], kind="stable")
        step, station, variable = cells = tuple(each[order] for each in cells)
        return pd.DataFrame(
            {
                "time": self.grid.times[step],
                "station": pd.Index(self.grid.stations).take(station),
                "variable": pd.Index(self.grid.variables).take(variable),
                "value": self.grid.values[cells],
                "rule": pd.Index(_RULE_NAMES).take(self.rule[cells]),
                "action": pd.Index(ACTIONS).take(self.action[cells]),
            }
        )


@dataclass(frozen=True, eq=False)
class Screening:
    """The verdicts on a table, which has a part for each step that its series keep.

    The tables are worked out when first asked for.
    """

    parts: Sequence[ScreenedGrid]

    @property
    def variables(self) -> tuple[str, ...]:
        """The columns that were judged."""
        return self.parts[0].grid.variables

    @property
    def stations(self) -> set[str]:
        """The stations that were judged."""
        return {name for part in self.parts for name in part.grid.stations}

    @property
    def readings(self) -> int:
        """How many readings were judged."""
        return int(self._totals.sum())

    @cached_property
    def findings(self) -> pd.DataFrame:
        """`time station variable value rule action`, sorted by station and time."""
        found = pd.concat([part.findings for part in self.parts], ignore_index=True)
        return found.sort_values(["station", "time"], kind="stable", ignore_index=True)

    @cached_property
    def counts(self) -> pd.DataFrame:
        """`rule rejected suspect meaning`, for each rule that found something."""
        return summary.count_by_rule(self.findings)

    @cached_property
    def sensors(self) -> pd.DataFrame:
        """The series with a lasting fault; see `summary.faulty_sensors`."""
        each = (summary.faulty_sensors(p.findings, self._totals, p.grid.step) for p in self.parts)
        return summary.worst_first(pd.concat(each))

    @property
    def candidates(self) -> pd.DataFrame:
        """Per pollutant, the readings beyond the IQR fence, and what became of them.

        `candidates` is the sum of `by_neighbours` and `by_co_pollutants` (cleared), `unconfirmed`
        (kept, with no finding), `suspect` and `rejected`.
        """
        return self._peaks[0].sum().reset_index()

    @property
    def correlations(self) -> pd.DataFrame:
        """Per pollutant, the stations' median r with each co-pollutant and with `neighbours`."""
        return self._peaks[1].median().reset_index()

    def lower_bounds(self, names: Sequence[str]) -> dict[str, int]:
        """How many readings stand at full scale, for each of these columns that has any."""
        counts: Counter[str] = Counter()
        for part in self.parts:
            layers = positions(part.suspect & (part.rule == RULES.index(ceiling)))[2]
            counts.update(part.grid.variables[layer] for layer in layers)
        return {name: counts[name] for name in names if counts[name]}

    def masks(self, grid: Grid) -> list[Mask]:
        """The rejected, the suspect and the overruled readings among a grid's cells."""
        masks = [np.zeros(grid.values.shape, bool) for _ in range(3)]
        for part in self.parts:
            axes = [
                pd.Index(getattr(grid, axis)).get_indexer(pd.Index(getattr(part.grid, axis)))
                for axis in ("times", "stations", "variables")
            ]
            for mask, own in zip(masks, (part.rejected, part.suspect, part.overruled), strict=True):
                cells = np.array([axis[at] for axis, at in zip(axes, positions(own), strict=True)])
                mask[tuple(cells[:, (cells >= 0).all(axis=0)])] = True
        return masks

    def rows(self, table: pd.DataFrame, names: Sequence[str], weather: bool) -> dict[str, Mask]:
        """The rows with a rejected reading, for each of these columns that has any.

        With `weather`, those with suspect weather too.
        """
        found: dict[str, Mask] = {}
        for part in self.parts:
            time, station = part.grid.locate(table)
            for name in (each for each in names if each in part.grid):
                least = _SUSPECT if weather and name in WEATHER else _REJECT
                faulty = part.action[:, :, part.grid.variables.index(name)] >= least
                if faulty.any():
                    rows = faulty[time, station] & (time >= 0) & (station >= 0)
                    found[name] = found.get(name, False) | rows
        return found

    @cached_property
    def _totals(self) -> pd.Series:
        """How many readings each station has of each variable."""
        counts = (
            pd.DataFrame(
                (~np.isnan(grid.values)).sum(axis=0), grid.stations, grid.variables
            ).stack()
            for grid in (part.grid for part in self.parts)
        )
        return pd.concat(counts).groupby(level=[0, 1]).sum()

    @cached_property
    def _peaks(self) -> list[pd.api.typing.DataFrameGroupBy]:
        reviews = (summary.review_candidates(p.grid, p.rejected, p.suspect) for p in self.parts)
        return [
            pd.concat(tables).groupby("variable", sort=False)
            for tables in zip(*reviews, strict=True)
        ]


def screen_table(
    table: pd.DataFrame,
    steps: Steps,
    names: Sequence[str],
    overrides: Overrides | None = None,
    causal: bool = False,
) -> Screening:
    """Judge these columns of a regular table, each series at its own step."""
    parts = list(_by_step(table, steps, names))
    excerpt = causal or len(parts) > 1
    if overrides is not None and len(parts) > 1 and not causal:
        overrides = overrides_for(overrides, table["station"].unique().tolist())
    screened = []
    for step, part in parts:
        grid = Grid.from_table(part, names, step)
        wanted = None if overrides is None else decisions(overrides, grid, partial=excerpt)
        screened.append(_screen_rows(part, grid, wanted, causal))
    return Screening(screened)


def _by_step(
    table: pd.DataFrame, steps: Steps, names: Sequence[str]
) -> Iterator[tuple[pd.Timedelta, pd.DataFrame]]:
    """For each step and phase, the rows that have values on it, with their other values emptied."""
    if not np.ptp(steps.rows) and all(steps.of(name) is steps.rows for name in names):
        yield pd.Timedelta(steps.rows[0]), table
        return
    elapsed = table["time"].to_numpy("M8[us]").view("m8[us]")
    held = {name: table[name].notna().to_numpy() for name in names}
    used = sorted({step for name in names for step in steps.used_by(name)})
    for step in used or [pd.Timedelta(steps.rows.min())]:
        own = {name: held[name] & (steps.of(name) == step) for name in names}
        rows = np.any([steps.rows == step, *own.values()], axis=0)
        phases = elapsed % step.to_numpy()
        values = {name: table[name].where(cells | ~held[name]) for name, cells in own.items()}
        for phase in np.unique(phases[rows]):
            yield step, table.assign(**values)[rows & (phases == phase)]


def _screen_rows(
    table: pd.DataFrame, grid: Grid, wanted: Ints | None, causal: bool
) -> ScreenedGrid:
    """Judge a table's grid, heeding its censored readings and what an earlier fill settled.

    The rules do not see censored readings, whose values are not the instrument's. They do see what
    an earlier fill replaced, and so find no more than they did then. A reading that stands beside
    its copy in `_raw` is one that the analyst kept.
    """
    marked = [n for n in grid.variables if any(n + end in table for end in (RAW, *LIMITS.values()))]
    if not marked:
        return _overridden(screen(grid, causal=causal), wanted)
    shown, at = grid.values.copy(), grid.locate(table)
    kept = np.zeros(shown.shape, bool)
    for name in marked:
        cells = (*at, grid.variables.index(name))
        values, raw = readings(table, name), column(table, name + RAW)
        seen: Floats = np.where(np.isnan(values), raw, values)
        shown[cells], kept[cells] = np.where(is_censored(table, name), np.nan, seen), values == raw
    found = screen(replace(grid, values=shown), causal=causal)
    overruled = kept & found.rejected
    found.action[overruled | np.isnan(grid.values)] = _KEEP
    return _overridden(ScreenedGrid(grid, found.action, found.rule, overruled), wanted)


def _overridden(found: ScreenedGrid, wanted: Ints | None) -> ScreenedGrid:
    """Give the analyst's decisions the last word, and warn of units that are still wrong."""
    if wanted is not None:
        changed = (wanted != UNDECIDED) & (wanted != found.action)
        found.overruled[changed] = found.rejected[changed]
        found.action[changed] = wanted[changed]
        found.rule[changed] = _RULE_NAMES.index(summary.OVERRIDE)
    _warn_of_units(found.grid, (found.rule == RULES.index(unit)) & (found.action > _KEEP))
    return found


def screen(grid: Grid, causal: bool = False) -> ScreenedGrid:
    """Judge every reading of a grid by the rules.

    With `causal`, a verdict depends only on that step and earlier ones, as a forecast needs.
    Pollutants are then rejected only as codes or as values that cannot be.
    """
    evidence = Evidence(grid, causal)
    steps, stations, variables = grid.values.shape
    action, rules = np.zeros((2, variables, steps, stations), np.int8)  # Contiguous by variable.
    settled = np.zeros(action.shape, bool)
    for rule in ONE_SIDED if causal else RULES:
        _apply(rule, evidence, action, rules, settled)
    action, rules = (each.transpose(1, 2, 0).copy() for each in (action, rules))
    return ScreenedGrid(grid, action, rules, np.zeros(action.shape, bool))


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
