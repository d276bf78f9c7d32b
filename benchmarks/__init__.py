"""Time and memory of every command, function and method, and of peers. See docs/benchmarks.md."""
