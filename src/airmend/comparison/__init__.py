"""Comparing methods on the user's own data, free of leaks and with tests of significance."""

from typing import TYPE_CHECKING

from airmend.core.lazy import on_first_use

if TYPE_CHECKING:
    from airmend.comparison.candidates import Candidate as Candidate
    from airmend.comparison.fills import compare_fill as compare_fill
    from airmend.comparison.forecasts import compare_forecast as compare_forecast
    from airmend.comparison.result import Comparison as Comparison

_HOMES = {
    "Candidate": "candidates",
    "Comparison": "result",
    "Entrant": "candidates",
    "compare_fill": "fills",
    "compare_forecast": "forecasts",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
