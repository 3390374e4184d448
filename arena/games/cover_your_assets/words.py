"""The text that describes the positions, actions and events of Cover Your Assets to people."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from arena.games.cover_your_assets.catalogue import Play
from arena.games.game import Event, View

VIEW_HELP = {
    "hand": "this seat's cards, by name",
    "discard": "the top card of the discard pile, or nil",
    "draw": "the number of cards left to draw",
    "hands": "the number of cards in each seat's hand",
    "stacks": "each seat's sets from bottom to top, each [asset, value, number of cards]",
    "challenge": "nil, or a map of attacker, defender, asset, depth, value (with the cards played) and need",
    "round": "the number of this round, from 1",
    "totals": "each seat's dollars from finished rounds",
    "wins": "the number of finished rounds that each seat has won",
    "action": "advanced only: 1 or 2, for the first or second action of the turn",
    "barred": "advanced only: the seats that the mover may not challenge again in this turn",
    "piles": "drafting only: each draft pile as [top card or nil, number of cards]",
    "reaction": "drafting only: true while a drafted set is open to a free challenge",
}

EVENT_HELP = {
    "round": "round number `round` begins with `discard` turned up, and `seat` goes first",
    "deal": "`seat` is dealt `count` cards; only that seat gets `cards`",
    "draw": "`seat` draws `count` cards; only that seat gets `cards`",
    "reveal": "`card` is turned up on draft pile number `pile`; `seat` is nil",
    "pair": "`seat` makes a set of `cards`",
    "take": "`seat` makes a set of `cards` and `taken`, from the discard pile",
    "discard": "`seat` discards `cards`",
    "challenge": "`seat` plays `cards` for the set of `asset` at `depth` in the stack of `target`",
    "answer": "`seat` plays `cards` in a challenge",
    "fold": "`seat` stops a challenge, or lets a drafted set go",
    "steal": "the attacker, `seat`, takes the set of `asset` from `loser`; it is now worth `value`",
    "keep": "the defender, `seat`, keeps the set of `asset` against `loser`; it is now worth `value`",
    "improve": "`seat` adds `cards` to its set at `depth`",
    "swap": "`seat` exchanges top sets with `target`",
    "move": "`seat` moves a set in the stack of `target` `to` the top or the bottom",
    "done": "`seat` takes no second action",
    "draft": "`seat` makes a set of `cards` and `taken`, the copies of `asset` from the draft piles",
    "score": "round number `round` ends, with each seat's dollars for it in `scores`; `seat` is nil",
}

VERBS = {
    "pair": "pairs",
    "take": "takes the discard",
    "discard": "discards",
    "challenge": "challenges",
    "answer": "answers",
    "fold": "folds",
    "improve": "improves a set",
    "swap": "swaps",
    "move": "moves a set",
    "done": "ends the turn",
    "draft": "drafts",
}

_CARDS_WITHOUT_ARTICLE_OR_PLURAL = ("comics", "jewels", "cash", "silver", "gold")
_CARD_DISPLAY_NAMES = {"piggy_bank": "piggy bank", "penny_jar": "Penny Jar", "swap": "Swap", "move": "Move"}
_NUMBER_WORDS = ("no", "one", "two", "three", "four", "five", "six")


def picture(view: View, hands: Mapping[int, Sequence[str]], acting: Sequence[int]) -> list[str]:
    """Return a Cover Your Assets position as lines of text. Only the hands in `hands` are shown card by card."""
    top = _card_display_name(view["discard"]) if view["discard"] else "empty"
    lines = [f"Round {view['round']}. Draw pile: {_format_card_count(view['draw'])}. Discard pile: {top}."]
    if "piles" in view:
        piles = [
            f"{_card_display_name(top) if top else 'face down'} ({size})" if size else "empty"
            for top, size in view["piles"]
        ]
        lines.append(f"Draft piles: {', '.join(piles)}.")
    for seat, stack in enumerate(view["stacks"]):
        hand = ", ".join(map(_card_display_name, hands.get(seat, ()))) or _format_card_count(view["hands"][seat])
        sets = ", ".join(f"{_card_display_name(asset)} ${value:,}" for asset, value, _ in reversed(stack))
        worth = f"${sum(value for _, value, _ in stack):,}"
        if view["round"] > 1:
            worth += f" (total of finished rounds ${view['totals'][seat]:,})"
        lines.append(f"{'>' if seat in acting else ' '} seat {seat}: {worth}; hand: {hand}")
        lines.append(f"    sets, top first: {sets}" if sets else "    no sets")
    if challenge := view["challenge"]:
        need = "one card" if challenge["need"] == 1 else "two cards or a Penny Jar"
        lines.append(
            f"Seat {challenge['attacker']} is challenging seat {challenge['defender']} for the "
            f"{_card_display_name(challenge['asset'])} set, now ${challenge['value']:,}. An answer takes {need}."
        )
    elif view.get("reaction"):
        lines.append("The drafted set is open to a free challenge.")
    elif view.get("action") == 2:
        lines.append("This is the second action of the turn.")
    return lines


def describe(play: Play, view: View, seat: int) -> str:
    """Describe one of the seat's actions in the imperative, such as `discard a piano`."""
    cards, stacks = _format_cards(play.cards), view["stacks"]
    match play.kind:
        case "pair":
            return f"make a set of {cards}"
        case "take":
            return f"take the discarded {_card_display_name(view['discard'])} with {cards}"
        case "discard":
            return f"discard {cards}"
        case "challenge":
            return (
                f"challenge seat {play.target} for {_format_set_at_depth(stacks[play.target], play.depth)} with {cards}"
            )
        case "answer":
            return f"answer with {cards}"
        case "fold":
            return "fold" if view["challenge"] else "let the drafted set go"
        case "improve":
            return f"add {cards} to {_format_set_at_depth(stacks[seat], play.depth)}"
        case "swap":
            mine, theirs = _format_set_at_depth(stacks[seat], 1), _format_set_at_depth(stacks[play.target], 1)
            return f"swap {mine} for {theirs} of seat {play.target}"
        case "move":
            whose = "your" if play.target == seat else f"seat {play.target}'s"
            return f"move {whose} {_format_move_direction(play.to)}"
        case "draft":
            return f"draft {_card_display_name(play.asset)} from the piles with {cards}"
    return "end the turn"


def narrate(event: Event, names: Sequence[str]) -> str:
    """Describe an event in a sentence, using `names` for the seats."""
    who = "" if event["seat"] is None else names[event["seat"]]
    cards = _format_cards(tuple(event.get("cards", ())))
    match event["kind"]:
        case "round":
            return (
                f"Round {event['round']} begins with {_format_cards((event['discard'],))} turned up. {who} goes first."
            )
        case "deal":
            return f"{who} is dealt {cards or _format_card_count(event['count'])}."
        case "draw":
            return f"{who} draws {cards or _format_card_count(event['count'])}."
        case "reveal":
            return f"Draft pile {event['pile'] + 1} shows {_format_cards((event['card'],))}."
        case "pair":
            return f"{who} makes a set of {cards}."
        case "take":
            return f"{who} takes the discarded {_card_display_name(event['taken'][0])} with {cards}."
        case "discard":
            return f"{who} discards {cards}."
        case "challenge":
            prize = f"the {_card_display_name(event['asset'])} set {_format_stack_depth(event['depth'])}"
            return f"{who} challenges {names[event['target']]} for {prize}, with {cards}."
        case "answer":
            return f"{who} answers with {cards}."
        case "fold":
            return f"{who} lets it go."
        case "steal":
            asset = _card_display_name(event["asset"])
            return f"{who} steals the {asset} set from {names[event['loser']]}: ${event['value']:,}."
        case "keep":
            return f"{who} keeps the {_card_display_name(event['asset'])} set, now ${event['value']:,}."
        case "improve":
            return f"{who} adds {cards} to the set {_format_stack_depth(event['depth'])}."
        case "swap":
            return f"{who} swaps top sets with {names[event['target']]}."
        case "move":
            whose = "their own" if event["target"] == event["seat"] else f"{names[event['target']]}'s"
            return f"{who} moves {whose} {_format_move_direction(event['to'])}."
        case "draft":
            return f"{who} drafts {_format_cards(tuple(event['taken']))} with {cards}."
        case "score":
            scores = ", ".join(f"{name} ${score:,}" for name, score in zip(names, event["scores"], strict=True))
            return f"Round {event['round']} ends: {scores}."
    return f"{who} ends the turn."


def _card_display_name(card: str) -> str:
    return _CARD_DISPLAY_NAMES.get(card, card)


def _format_card_count(cards: int) -> str:
    return "1 card" if cards == 1 else f"{cards or 'no'} cards"


@lru_cache(maxsize=1 << 12)
def _format_cards(cards: tuple[str, ...]) -> str:
    """Format a list of cards as a phrase, such as `two pianos, cash and a car`."""
    parts = []
    for card in dict.fromkeys(cards):
        title, copies = _card_display_name(card), cards.count(card)
        if card in _CARDS_WITHOUT_ARTICLE_OR_PLURAL:
            parts.append(title if copies == 1 else f"{_NUMBER_WORDS[copies]} {title}")
        else:
            parts.append(f"a {title}" if copies == 1 else f"{_NUMBER_WORDS[copies]} {title}s")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _format_stack_depth(depth: int) -> str:
    return "on top" if depth == 1 else "second from the top" if depth == 2 else f"{depth} deep"


def _format_set_at_depth(stack: Sequence[tuple[str, int, int]], depth: int) -> str:
    asset, value, _ = stack[-depth]
    return f"the {_card_display_name(asset)} set (${value:,}{'' if depth == 1 else ', ' + _format_stack_depth(depth)})"


def _format_move_direction(to: str) -> str:
    return "top set to the bottom" if to == "bottom" else "bottom set to the top"
