"""An auction bot that bids 1.5 times the lot's share of the remaining value, as a share of its coins."""

import sys

for line in sys.stdin:
    value, coins, value_left = map(int, line.split())
    print(min(3 * coins * value // (2 * value_left), coins), flush=True)
