"""Benchmarks. docs/speed.md gives their method and their figures."""
