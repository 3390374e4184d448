"""The implementation of `arena tune`, which searches for the best values of a bot's params.

Read `tune.py` first. It takes the ranges that `ranges.py` parses, and runs a search over them.

A search is a series of trials, which `search.py` schedules. In a trial, two candidates (sets of values) play the same
deals. The optimiser in `spsa.py` then moves towards the better candidate. At the end, a comparison on new deals
measures how much the best values gain over the untuned bot.
"""
