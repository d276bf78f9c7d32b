"""Checks that find faulty readings. They return findings and change nothing."""

from airmend.quality.intake import Intake
from airmend.quality.overrides import Overrides, overrides_at, overrides_for, require_checks
from airmend.quality.screening import Screening, check, examine, screen

__all__ = [
    "Intake",
    "Overrides",
    "Screening",
    "check",
    "examine",
    "overrides_at",
    "overrides_for",
    "require_checks",
    "screen",
]
