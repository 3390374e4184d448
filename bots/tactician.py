"""Weighs what each action gains against the cards that it uses up."""

from arena_protocol import Action, Turn, play

WILDS = ("silver", "gold", "penny_jar")


def choose(turn: Turn) -> object:
    legal = turn.legal
    if len(legal) == 1:
        return legal[0]
    if turn.game != "cover-your-assets":
        return turn.rng.choice(legal)
    return max(legal, key=lambda action: merit(action, turn) + turn.rng.random())


def merit(action: Action, turn: Turn) -> float:
    values, view, kind = turn.options["values"], turn.view, action.kind
    spent = sum(values.get(card, 0) for card in action.cards)
    wilds = sum(values[card] for card in action.cards if card in WILDS)
    if kind == "discard":
        return float(-spent - 20_000)
    if kind in ("pair", "improve"):
        return float(spent - 1.6 * wilds)
    if kind in ("take", "draft"):
        return float(spent + values[action.asset or view["discard"]] + 15_000 - 1.6 * wilds)
    if kind == "challenge":
        asset, value, _ = view["stacks"][action.target][-(action.depth or 1)]
        usable = sum(card == asset or card in WILDS for card in view["hand"]) - len(action.cards)
        return float(value * (0.3, 1.0, 1.5)[min(usable, 2)] - 0.5 * wilds)
    if kind == "answer":
        return float(1e9 - spent)
    return 0.0 if kind in ("fold", "done") else -1e6


if __name__ == "__main__":
    play(choose, games=64, events=False)
