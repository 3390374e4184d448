"""`arena review`: finding the habits that cost a bot most.

Start at `review.py`. It takes the games that `subject.py` chose, and goes through two steps, in each of which
`tasks.py` feeds scripted games to the usual workers:

1. An adviser is sent each turn that the bot was sent. The referee notes where it chooses differently.
2. `playouts.py` has both moves of each difference played out, by the bots that `lineup.py` chooses.

`habits.py` then groups the differences by their kinds of action, and estimates what each group costs.
"""
