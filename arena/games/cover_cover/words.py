"""Cover-cover in plain words: the table, the choices and the events."""

from collections.abc import Sequence

from arena.games.game import Event, View

VIEW_HELP = {
    "cards": "the number of cards that each seat has, hand and winnings together",
    "up": "each seat's last face-up card in this trick, or nil",
    "pot": "the number of cards on the table",
}

EVENT_HELP = {
    "flip": "`seat` turns `card`",
    "cover": "`seat` lays `count` cards, the first face down; `card` is the second, or nil if it ran short",
    "pick": "`seat` picks up `card`",
    "trick": "`seat` takes trick number `trick`, or nobody does (nil); `covers` shows the face-down cards",
    "out": "`seat` has no cards left",
    "stop": "the game is stopped, for the `reason` repeat or limit; `seat` is nil",
}

_NAMES = {"T": "10", "J": "jack", "Q": "queen", "K": "king", "A": "ace"}


def picture(view: View, tricks: int, open_cards: Sequence[tuple[str, str]]) -> list[str]:
    """The table, with each seat's hand and winnings if they are given."""
    lines = [f"Tricks played: {tricks}. Cards in the pot: {view['pot']}."]
    for seat, (count, up) in enumerate(zip(view["cards"], view["up"], strict=True)):
        line = f"  seat {seat}: {count} {'card' if count == 1 else 'cards'}"
        if up:
            line += f", showing {_a(up)}"
        if open_cards:
            hand, pile = open_cards[seat]
            line += f"; hand, top first: {hand or 'none'}; won: {pile or 'none'}"
        lines.append(line)
    return lines


def describe(action: str) -> str:
    if action == "flip":
        return "turn the top card"
    if action == "cover":
        return "lay one card face down and turn another"
    return f"pick up {_a(action[-1])}"


def narrate(event: Event, names: Sequence[str]) -> str:
    who = "Nobody" if event["seat"] is None else names[event["seat"]]
    match event["kind"]:
        case "flip":
            return f"{who} turns {_a(event['card'])}."
        case "cover" if event["card"]:
            return f'{who} shouts "Cover-cover!", lays a card face down and turns {_a(event["card"])}.'
        case "cover":
            return f'{who} shouts "Cover-cover!" but has {"only one card" if event["count"] else "no card"} to lay.'
        case "pick":
            return f"{who} picks up {_a(event['card'])}."
        case "trick":
            covers = f" Face down: {', '.join(map(_a, event['covers']))}." if event["covers"] else ""
            return f"{who} takes trick {event['trick']}.{covers}"
        case "out":
            return f"{who} is out."
    why = "This position has come before" if event["reason"] == "repeat" else "The limit on tricks is reached"
    return f"{why}, so those still in share first place."


def _a(card: str) -> str:
    return f"{'an' if card in '8A' else 'a'} {_NAMES.get(card, card)}"
