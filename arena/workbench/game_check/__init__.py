"""Check that a game's code follows the `Game` interface, by playing it at random, for `arena check-game`.

Read `check.py` first: it runs all the checks in order. `random_play.py` makes the random moves. `examination.py` calls
every method of the game during such a game, and checks what each returns. `repeatability.py` checks that the same deal
and actions always give the same game, even in another process.

Arena cannot step through a game that has its own referee. `referee.py` checks such a game by playing it with bots.
"""
