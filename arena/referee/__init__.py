"""The referee, which plays games between bots, times their moves and records their faults.

Read `play.py` first. It plays one heat: one seating of bots playing a run of deals. `heat.py` has the data that goes
into a heat and comes out of it. Each game in progress is a `RunningGame` (`running_game.py`), and each seat is a
`BotSeat` (`bot_seat.py`). `heat_setup.py` prepares what the seats share. `kept.py` caches idle bot processes for later
heats, and `machine_faults.py` checks that a failure was the bot's own before it is scored.

Three layers talk to a bot. `bot_protocol.py` knows what the messages mean, `formats.py` turns them into bytes and back,
and `connection.py` moves the bytes and enforces the time limit.

The other files play special kinds of game. `scripted.py` follows a recorded game for a review. `human_game.py` and
`browser_seat.py` let a person play. `foreground.py` runs one bot with no clock, for debugging. `external/` plays the
games that another program referees.

This package knows nothing about the league.
"""
