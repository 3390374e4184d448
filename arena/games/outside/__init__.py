"""Adapters for games that were written for another system. Read `base.py` first.

There are two kinds. Arena steps a Python environment in its own process: `environment.py` has the base class, which
`kaggle.py` and `pettingzoo.py` extend. A game with its own referee is played by another program: `codingame.py`
describes a CodinGame jar, `command.py` describes a referee command, and `package.py` loads and packs their files. The
code that runs those referees is in `arena/referee/external/`.

Bots import this package through `Ruleset`, so this file imports nothing.
"""
