"""The contest: the settings that a league stores, and how they combine with those of one command.

Read `contest.py` first. Each command that runs bots opens one `Contest`. It supplies the rules, the limits, each bot's
grants and params, and the workers.

`stored.py` reads the stored settings, and decides which of them a command inherits. `changing.py` changes and describes
them. `editions.py` decides whether a game's code still has the rules under which the league's games were played.
`trust.py` has the restrictions on competitors' bots.
"""
