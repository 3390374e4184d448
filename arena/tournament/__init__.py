"""Start, run and resume tournaments, and compare two bots.

Read `run.py` first: it takes a tournament from the request to the standings. `request.py` validates the request and
looks for an interrupted tournament to resume. `field.py` chooses the bots, `admission.py` prepares them, and `start.py`
stores the new tournament.

`runner.py` plays the games. It takes heats from a `Plan`, sends them to workers, and passes the finished games back to
the plan. A tournament's plan is in `rounds.py`. That plan asks the pairing for each round, stores the games, and
withdraws the failing bots that `streaks.py` finds. `history.py` gives the pairing the results so far.

`schedule.py` divides a round's deals into heats, using the timings that `costs.py` collects. `heat_queue.py` chooses a
heat for each free worker. Timing decides how deals are grouped into heats and how many fit before a deadline. With a
fixed number of deals and no deadline, the schedule plays the same games however fast the bots are. `progress.py` and
`summary.py` report to the user during and after a run.

A comparison uses the same runner and schedule. Start at `compare.py`. Its plan is in `paired_test.py`, its statistical
tests are in `judge.py`, and its public result is in `verdict.py`. `recording.py` stores a comparison so that it can be
continued.
"""
