"""Takes the action with the most money in it, answers with its cheapest card, and discards its cheapest."""

from arena_protocol import Action, Turn, play


def choose(turn: Turn) -> object:
    legal = turn.legal
    if not legal:
        return turn.fallback
    if len(legal) == 1:
        return legal[0]
    if turn.game != "cover-your-assets":
        return turn.rng.choice(legal)
    merits = [merit(action, turn) for action in legal]
    most = max(merits)
    # Ties are drawn by lot, so that no seat is picked on.
    return turn.rng.choice([action for action, one in zip(legal, merits, strict=True) if one == most])


def merit(action: Action, turn: Turn) -> tuple[int, int, int]:
    """Gaining comes before stopping, and stopping before discarding. Then the most money, then the cheapest cards."""
    values, view, kind = turn.options["values"], turn.view, action.kind
    spent = 0
    for card in action.cards:
        spent += values.get(card, 0)
    if kind == "discard":
        return 1, 0, -spent
    if kind in ("pair", "improve"):
        return 3, spent, -spent
    if kind == "take":
        return 3, spent + values[view["discard"]], -spent
    if kind == "draft":
        tops = sum(top == action.asset for top, _ in view["piles"])
        taken = 1 if action.asset in ("silver", "gold", "penny_jar") else tops
        return 3, spent + taken * values[action.asset], -spent
    if kind == "challenge":
        return 3, view["stacks"][action.target][-(action.depth or 1)][1], -spent
    if kind == "answer":
        return 3, 0, -spent
    if kind in ("fold", "done"):
        return 2, 0, 0
    return 0, 0, 0  # A Swap or a Move has no money in it.


if __name__ == "__main__":
    play(choose, games=64, events=False)
