"""The tests behind docs/accuracy.md that `airmend compare` cannot make."""
