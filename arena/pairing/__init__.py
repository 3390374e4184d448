"""The pairings, which decide who plays whom next. This package does no I/O.

Read `pairing.py` first. A `Pairing` returns one round of tables at a time from `next_round`, and reads the results so
far from a `History`. The caller stores, schedules and resumes the rounds. `registry.py` lists the pairings and their
options: `round_robin.py`, `gauntlet.py`, `ladder.py`, `swiss.py` and `knockout.py`. They use `tables.py` to choose
balanced tables and seating orders.

Two modules choose tables without being a `Pairing`. `matchmaker.py` does so for the continuous ladder, and
`paired_deals.py` for a comparison of two bots.

A pairing identifies a bot by its place in the field, and counts a team as one seat. A seating order is a tuple of bots
in their order round a table. Each deal is played once in each rotation of that order.
"""
