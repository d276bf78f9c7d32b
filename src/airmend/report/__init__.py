"""Figures, and the HTML pages that hold them."""

from typing import TYPE_CHECKING

from airmend.core.lazy import on_first_use

if TYPE_CHECKING:
    from airmend.report.bulletin import Bulletin as Bulletin
    from airmend.report.drawing import Figure as Figure
    from airmend.report.result import RunResult as RunResult

_HOMES = {
    "Bulletin": "bulletin",
    "Figure": "drawing",
    "RunResult": "result",
    "figure": "catalogue",
    "figures": "catalogue",
    "headlines": "run_page.contents",
    "write_comparison": "compare_page.contents",
    "write_report": "run_page.contents",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
