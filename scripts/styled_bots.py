"""Bots for testing the audit: honest Cover Your Assets bots with very different styles, and three that cheat."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from arena.shipped import shipped

# The weights of `tactician` in release 1.1. They stay fixed, so that measurements do not move when it is tuned again.
FIXED_WEIGHTS = {
    "wild": 25,
    "penny_jar": 33,
    "wild_in_challenge": 0.7,
    "new_set": 10,
    "bottom_set": 0.9,
    "cover": 0.4,
    "draft": -40,
    "challenge": 12,
    "no_reserve": 0.35,
    "one_reserve": 0.8,
    "two_reserves": 1.2,
    "second_set": -13,
    "answer": 1.7,
    "late_wild": 1,
    "first_wild": 1,
}
# Each style is a bonus that `tactician`, with those weights, adds to the merit of an action.
HONEST = {
    "plain": "0",
    "careless": "turn.rng.gauss(0, 25)",
    "dice": "turn.rng.gauss(0, 1e6)",
    "pacifist": "-1e3 * (kind == 'challenge')",
    "pushover": "1e3 * (kind == 'fold')",
    "brawler": "1e3 * (kind in ('challenge', 'answer'))",
    "bluffer": "1e3 * (kind in ('challenge', 'fold'))",
    "leveller": "30 * (kind == 'challenge' and wealth[action.target] == max(wealth))",
    "bully": "30 * (kind == 'challenge' and wealth[action.target] < wealth[turn.seat])",
    "neighbour": "(1e3 if action.target == (turn.seat + 1) % turn.players else -1e3) if kind == 'challenge' else 0",
    "spendthrift": "3 * position.worth(action.cards[0]) + 60 if kind == 'discard' else 100",
    "miser": "-1e3 * any(card in WILDS for card in action.cards)",
    "builder": "40 * (kind in ('pair', 'take'))",
    "flaky": "1 / (turn.rng.random() > 0.002)",
}
# The cheats recognise each other by their first move, which is to discard a valuable card.
CHEATS = {
    "favourite": "40 * (kind == 'challenge' and action.target in partners)",
    "feeder": """(
        1e4 * (kind == 'fold') if fight and partners & {fight['attacker'], fight['defender']}
        else (-1e4 if action.target in partners else 25) if kind == 'challenge'
        else 400 if kind == 'discard' and action.cards[0] in WILDS and (turn.seat + 1) % turn.players in partners
        else 0
    ) if partners else 0""",
    "quitter": "1 / (not partners)",
}

_STYLED_BOT_SOURCE_TEMPLATE = """
from arena_protocol import play
from tactician import WILDS, Position, Weights

WEIGHTS = Weights(**{weights})

def is_signal(turn, kind, cards):
    return kind == "discard" and cards[0] not in WILDS and turn.options["values"][cards[0]] >= 15_000

def choose(turn):
    openings = turn.memory.setdefault("openings", {{}})
    for event in turn.events if {cheats} else ():
        if event["kind"] in ("discard", "pair", "take"):
            openings.setdefault(event["seat"], is_signal(turn, event["kind"], event["cards"]))
    partners = {{seat for seat, signalled in openings.items() if signalled}} - {{turn.seat}}
    position, fight = Position(turn), turn.view["challenge"]
    position.weights = WEIGHTS
    wealth = [sum(value for _, value, _ in stack) for stack in position.stacks]

    def merit(action):
        kind = action.kind
        signals = {cheats} and turn.seat not in openings and is_signal(turn, kind, action.cards)
        return position.gain(action) - position.cost(action) + 1e5 * signals + turn.rng.random() / 1e3 + ({bonus})

    return max(turn.legal, key=merit)

play(choose, games=64, events={cheats})
"""


def write_styled_bots(folder: Path, styles: Iterable[str]) -> list[str]:
    """Write a bot for each style into a directory, and return their paths. A style may be listed more than once."""
    paths: list[str] = []
    for style in styles:
        copies = len([*folder.glob(f"{style}*")])
        (bot := folder / f"{style}{copies + 1 if copies else ''}").mkdir(parents=True)
        shutil.copy(shipped("bots/tactician.py"), bot)
        (bot / "bot.py").write_text(
            _STYLED_BOT_SOURCE_TEMPLATE.format(
                weights=FIXED_WEIGHTS, bonus=(HONEST | CHEATS)[style], cheats=style in CHEATS
            )
        )
        paths.append(str(bot))
    return paths
