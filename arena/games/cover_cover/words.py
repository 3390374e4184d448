"""The text that describes the positions, actions and events of Cover-cover to people."""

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

_RANK_NAMES = {"T": "10", "J": "jack", "Q": "queen", "K": "king", "A": "ace"}


def picture(view: View, tricks: int, open_cards: Sequence[tuple[str, str]]) -> list[str]:
    """Return a Cover-cover position as lines of text. Show the hands and winnings if `open_cards` has them."""
    lines = [f"Tricks played: {tricks}. Cards in the pot: {view['pot']}."]
    for seat, (count, up) in enumerate(zip(view["cards"], view["up"], strict=True)):
        line = f"  seat {seat}: {count} {'card' if count == 1 else 'cards'}"
        if up:
            line += f", showing {_card_with_article(up)}"
        if open_cards:
            hand, pile = open_cards[seat]
            line += f"; hand, top first: {hand or 'none'}; won: {pile or 'none'}"
        lines.append(line)
    return lines


def describe(action: str) -> str:
    """Describe an action in the imperative, such as `turn the top card`."""
    if action == "flip":
        return "turn the top card"
    if action == "cover":
        return "lay one card face down and turn another"
    return f"pick up {_card_with_article(action[-1])}"


def narrate(event: Event, names: Sequence[str]) -> str:
    """Describe an event in a sentence, using `names` for the seats."""
    who = "Nobody" if event["seat"] is None else names[event["seat"]]
    match event["kind"]:
        case "flip":
            return f"{who} turns {_card_with_article(event['card'])}."
        case "cover" if event["card"]:
            return f'{who} shouts "Cover-cover!", lays a card face down and turns {_card_with_article(event["card"])}.'
        case "cover":
            return f'{who} shouts "Cover-cover!" but has {"only one card" if event["count"] else "no card"} to lay.'
        case "pick":
            return f"{who} picks up {_card_with_article(event['card'])}."
        case "trick":
            covers = f" Face down: {', '.join(map(_card_with_article, event['covers']))}." if event["covers"] else ""
            return f"{who} takes trick {event['trick']}.{covers}"
        case "out":
            return f"{who} is out."
    why = "This position has come before" if event["reason"] == "repeat" else "The limit on tricks is reached"
    return f"{why}, so those still in share first place."


def _card_with_article(card: str) -> str:
    return f"{'an' if card in '8A' else 'a'} {_RANK_NAMES.get(card, card)}"
