"""Bids the lot's value, and no more."""

import sys

for line in sys.stdin:
    value, coins, _ = map(int, line.split())
    print(min(value, coins), flush=True)
