"""A package proper, since some peers of the benchmarks install a `tests` that would hide it."""
