"""Playing heats of the games that another program referees. Read `play.py` first.

`codingame.py` steps a referee of CodinGame's, and asks the bots itself. `command.py` runs any referee command, which
starts the bots through launchers. Either way each bot has a new process for each game, as on those sites.
"""
