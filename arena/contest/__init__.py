"""The contest that a league holds. Read `contest.py` first: each command that runs bots opens one `Contest`.

`stored.py` works out the settings that hold for a command. `changing.py` changes the stored ones. `editions.py` decides
whether a game's code still has the rules under which the league's games were played.
"""
