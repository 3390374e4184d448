"""Verification of a recorded game by replaying it under the current rules."""

from arena.games import Ruleset
from arena.games.game import GameContractError
from arena.games.outside.base import is_stepped
from arena.games.sides import final_result
from arena.games.stepper import ReplayError, replay_steps
from arena.league.games import StoredGame


def discrepancy(game: StoredGame, ruleset: Ruleset) -> str | None:
    """Replay a recorded game, and describe how the result differs from the record. Return None if they match."""
    state = ruleset.start(game.deal)
    try:
        decisions = sum(len(step) for step in replay_steps(state, game.moves))
        scores, ranks = final_result(state, ruleset.sides, [fault.seat for fault in game.faults])
    except (ReplayError, GameContractError) as error:
        return str(error)
    for what, recorded, replayed in (
        ("scores", game.scores, scores),
        ("ranks", game.ranks, ranks),
        ("decisions", sum(game.decisions), decisions),
    ):
        if recorded != replayed:
            return f"its {what} are recorded as {recorded}, and the rules give {replayed}"
    return None


def outdated(game: StoredGame, ruleset: Ruleset) -> str | None:
    """Return the reason why this ruleset cannot replay a recorded game, or None if it can."""
    if not is_stepped(ruleset.game):
        return f"played by the referee of {ruleset.game.name}, whose moves Arena does not record."
    if game.rules_version == ruleset.game.version:
        return None
    return (
        f"played under version {game.rules_version} of the rules of {ruleset.game.name},"
        f" and this Arena has version {ruleset.game.version}."
    )
