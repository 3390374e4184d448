"""`arena tune`: searching for the best values of a bot's params.

Start at `tune.py`. It reads the ranges (`ranges.py`), and has a `Search` (`search.py`) play trials. In a trial, two
candidates play the same deals, and `spsa.py` moves towards the better one. A comparison on fresh deals then measures
the gain.
"""
