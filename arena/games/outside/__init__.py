"""Games that were written for another system: Kaggle, PettingZoo, CodinGame, or any referee command.

Read `base.py` first. Bots import it through `Ruleset`, so this file imports nothing.
"""
