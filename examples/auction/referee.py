"""An example referee: an auction of ten lots between two bots, each with 100 coins. It does not depend on Arena.

Usage: python referee.py SEED BOT BOT

For each lot, a bot is sent a line with three numbers: the lot's value, the bot's coins, and the total value of this lot
and all later ones. The bot answers with a line that holds its bid. The higher bidder pays its bid and wins the lot. The
bot that wins more total value wins the game.
"""

import json
import random
import subprocess
import sys
from pathlib import Path


def ask(bot: "subprocess.Popen[str]", value: int, coins: int, value_left: int) -> int | None:
    """Ask a bot for its bid on a lot. Return None if it gives no valid bid."""
    assert bot.stdin and bot.stdout
    try:
        print(value, coins, value_left, file=bot.stdin, flush=True)
        bid = int(bot.stdout.readline())
    except (OSError, ValueError):
        return None
    return bid if 0 <= bid <= coins else None


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    lots = [rng.randint(1, 20) for _ in range(10)]
    bots = [subprocess.Popen(path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for path in sys.argv[2:]]
    coins, scores, errors, story = [100, 100], [0, 0], ["", ""], []
    for number, value in enumerate(lots):
        bids = [0, 0]
        for seat, bot in enumerate(bots):
            if errors[seat] or (bid := ask(bot, value, coins[seat], sum(lots[number:]))) is None:
                errors[seat] = errors[seat] or f"a bid must be a whole number from 0 to {coins[seat]}"
            else:
                bids[seat] = bid
        if bids[0] != bids[1]:
            winner = bids.index(max(bids))
            coins[winner] -= bids[winner]
            scores[winner] += value
        story.append(f"A lot of {value}: the bids are {bids[0]} and {bids[1]}.\n")
    Path("replay.txt").write_text("".join(story))
    print(json.dumps({"scores": scores, "errors": errors}))


if __name__ == "__main__":
    main()
