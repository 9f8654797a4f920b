"""Measurements of speed and memory. CI does not run them; docs/benchmarks.md gives the commands."""
