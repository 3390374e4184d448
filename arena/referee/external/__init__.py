"""Playing the games that another program referees.

Read `play.py` first. It plays a heat one game at a time, through the `Referee` interface of `referee.py`. Each bot gets
a new process for each game, as on the sites that these games come from. `text_seat.py` holds a seat's processes, time
and fault.

For a CodinGame jar, `codingame.py` steps the referee and asks the bots itself. The referee runs in the Java process of
`java_host.py`.

For a referee command, start at `command.py`. The command starts launchers (`launchers.py`) in place of the bots.
`match.py` starts the real bot for each launcher, `relay.py` passes its streams on, and `turn_clock.py` times its turns.
`deadlock.py` ends a game in which every process is waiting. Afterwards `results.py` parses the referee's output, and
`verdicts.py` decides which failures were a bot's fault.
"""
