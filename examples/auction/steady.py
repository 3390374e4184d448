"""Bids the same share of its coins as the lot is of all the value left, and half as much again."""

import sys

for line in sys.stdin:
    value, coins, value_left = map(int, line.split())
    print(min(3 * coins * value // (2 * value_left), coins), flush=True)
