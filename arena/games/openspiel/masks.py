"""Hide the secrets that some of OpenSpiel's games leak in a seat's observation or information state."""

import re
from collections.abc import Callable, Mapping
from typing import Any

# A mask takes the text, the state, the seat and the game's parameters, and returns the text without its secrets.
Mask = Callable[[str, Any, int, Mapping[str, Any]], str]
_LEDUC_NEXT_HAND_ACTION = 3  # The action with which each seat goes on to the next hand.


def _hide_leduc_opponent_cards(text: str, state: Any, seat: int, _: Mapping[str, Any]) -> str:
    """Hide the other seats' cards in a Leduc poker observation between hands, unless they reached a showdown."""
    if not (cards := re.search(r"(?m)^Cards \(.*\): \S+ (.*\S)", text)):
        return text
    moves = re.findall("Fold|Call|Raise", text)
    movers = [
        step.player for step in state.full_history() if step.player >= 0 and step.action != _LEDUC_NEXT_HAND_ACTION
    ]
    folded = {mover for mover, move in zip(movers[-len(moves) :], moves, strict=True) if move == "Fold"}
    left = set(range(state.num_players())) - folded
    shown = {seat, *(left if len(left) > 1 else ())}
    masked = " ".join(card if owner in shown else "?" for owner, card in enumerate(cards[1].split()))
    return text[: cards.start(1)] + masked + text[cards.end(1) :]


def _hide_go_fish_draws(text: str, *_: Any) -> str:
    """Hide the rank of each card that another seat drew in Go Fish. OpenSpiel lists a draw as a request to seat -3."""
    return re.sub(r"(?<= asked -3 for )\d+", "?", text)


def _hide_dark_hex_move_count(text: str, _state: Any, _seat: int, parameters: Mapping[str, Any]) -> str:
    """Hide the total move count in Dark Hex, which reveals how many of the seat's stones the opponent has found."""
    return text if parameters.get("obstype") == "reveal-numturns" else re.sub(r"(?m)^\d+$", "?", text)


MASKS: dict[str, Mask] = {
    "repeated_leduc_poker": _hide_leduc_opponent_cards,
    "go_fish": _hide_go_fish_draws,
    "dark_hex": _hide_dark_hex_move_count,
}
