"""An auction bot that bids exactly the lot's value, or all its coins if it has fewer."""

import sys

for line in sys.stdin:
    value, coins, _ = map(int, line.split())
    print(min(value, coins), flush=True)
