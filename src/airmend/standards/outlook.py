"""Each coming day's index category and its probability, from the indices of sampled paths."""

import re
from collections.abc import Container, Sequence
from typing import Any

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints
from airmend.standards.index import Index, describe_categories
from airmend.standards.scales import Category, Scale
from airmend.standards.series import columns_of

OR_WORSE = "or_worse"


def outlook_columns(
    scale: Scale, index: Index, pollutants: Sequence[str], level: float
) -> dict[str, Any]:
    """Count the paths in each category, for an index that is shaped (path, row).

    Returns:
        The median `aqi`, with `aqi_lo` and `aqi_hi` at `level`; the median's `category`, the chance
        of that `or_worse`, and the `probability` of just that; the `likeliest` category; the
        `pollutant` that leads most often; each category's probability, such as `p_very_poor`; and
        `complete`, `advice` and `scale` as in `airmend.aqi`. A row without an index is empty.
    """
    known, tail = ~np.isnan(index.value).any(axis=0), (1 - level) / 2
    values = np.where(known, index.value, np.nan)
    low, median, high = np.quantile(values, [tail, 0.5, 1 - tail], axis=0, method="nearest")
    paths, codes = scale.category_codes(values), scale.category_codes(median)
    chances = np.where(known, _shares(paths, len(scale.categories)), np.nan)
    category, advice = describe_categories(scale, codes)
    leader = _shares(index.leader + 1, len(pollutants) + 1).argmax(axis=0) - 1
    return {
        "aqi": median,
        "aqi_lo": low,
        "aqi_hi": high,
        "category": category,
        OR_WORSE: np.where(known, (paths >= codes).mean(axis=0), np.nan),
        "probability": chances[codes, np.arange(len(codes))],
        "likeliest": describe_categories(scale, np.where(known, chances.argmax(axis=0), -1))[0],
        "pollutant": pd.Categorical.from_codes(np.where(known, leader, -1), list(pollutants)),
        **dict(zip(map(probability_column, scale.categories), chances, strict=True)),
        "complete": index.complete.all(axis=0) & known,
        "advice": advice,
        "scale": scale.edition,
    }


def indexed_pollutants(scale: Scale, columns: Container[str], daily: bool = True) -> list[str]:
    """Those of the daily or hourly index's pollutants that have a column, or one of maxima."""
    return [n for n in scale.pollutants if columns_of(n, columns) and scale.rows(n, daily)]


def probability_column(category: Category) -> str:
    """The column that holds the probability of just this category, such as `p_very_poor`."""
    return "p_" + _word(category)


def or_worse_column(category: Category) -> str:
    """The column for the probability of this category or a worse one: `very_poor_or_worse`."""
    return f"{_word(category)}_{OR_WORSE}"


def is_category_chance(column: str) -> bool:
    """Whether a column is named like those of `probability_column` and `or_worse_column`."""
    return column.startswith("p_") or f"_{OR_WORSE}" in column


def worst_first(days: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """The rows of an outlook by falling index and, among equals, by the risk of worse."""
    risk = _chances(days, scale) @ np.arange(len(scale.categories))
    return days.take(np.lexsort([-risk, -days["aqi"].to_numpy(float)]))


def or_worse_chances(days: pd.DataFrame, scale: Scale) -> Floats:
    """The chance of each row's `category` or worse, from the chances of the single categories."""
    at = pd.Index([each.name for each in scale.categories]).get_indexer(days["category"])
    return (_chances(days, scale) * (np.arange(len(scale.categories)) >= at[:, None])).sum(axis=1)


def _chances(days: pd.DataFrame, scale: Scale) -> Floats:
    """Each category's probability, shaped (row, category)."""
    return days.reindex(columns=list(map(probability_column, scale.categories))).to_numpy(float)


def _word(category: Category) -> str:
    return re.sub(r"\W+", "_", category.name.lower())


def _shares(codes: Ints, count: int) -> Floats:
    """The share of each column's entries that equal 0, 1, ... `count` - 1."""
    return np.stack([(codes == code).mean(axis=0) for code in range(count)])
