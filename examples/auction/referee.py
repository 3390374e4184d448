"""An auction of ten lots for two bots, each with 100 coins. It knows nothing of Arena.

Usage: python referee.py SEED BOT BOT

For each lot a bot is sent a line: the lot's value, its own coins, and the value of this lot and all later ones.
It answers with a line that holds its bid. The higher bid is paid, and wins the lot. The most value wins the game.
"""

import json
import random
import subprocess
import sys
from pathlib import Path


def ask(bot: "subprocess.Popen[str]", value: int, coins: int, value_left: int) -> int | None:
    """Return the bot's bid, or None if it gives no valid one."""
    assert bot.stdin and bot.stdout
    try:
        print(value, coins, value_left, file=bot.stdin, flush=True)
        bid = int(bot.stdout.readline())
    except (OSError, ValueError):
        return None
    return bid if 0 <= bid <= coins else None


def main() -> None:
    luck = random.Random(int(sys.argv[1]))
    lots = [luck.randint(1, 20) for _ in range(10)]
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
