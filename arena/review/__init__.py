"""The implementation of `arena review`, which finds the habits that cost a bot most in its recorded games.

Read `review.py` first. It takes the games that `subject.py` selects, and works in three steps:

1. Another bot, the adviser, is sent each turn that the reviewed bot was sent. Each turn in which it chooses another
action is a difference.
2. `playouts.py` plays the game to its end after both moves of each difference. `lineup.py` chooses the bots that play
these games, which are called playouts.
3. `habits.py` groups the differences by their kinds of action, and estimates what each group costs. `wording.py`
describes each group in a sentence.

In the first two steps, `tasks.py` passes the games to the same runner and workers that a tournament uses.
"""
