"""Benchmarks of Arena's speed, memory use and accuracy. docs/speed.md gives their method and their figures.

Run one with `python -m scripts.bench NAME`. `__main__.py` lists the benchmarks, each of which is a Click command.

Read `running.py` first. It starts and times Arena's commands for the other modules. `yardstick.py` measures the
baseline that speeds are compared with, and `peers.py` measures other harnesses. `targets.py` compares every main
interface with its target.
"""
