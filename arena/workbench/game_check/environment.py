"""Checking a Kaggle or PettingZoo environment. Its code is not the user's, so only what Arena relies on is checked."""

from arena.games.game import GameContractError
from arena.games.outside.environment import ignores_seed
from arena.games.ruleset import Ruleset
from arena.games.sides import final_result
from arena.workbench.game_check.random_play import numbered_deal, random_steps
from arena.workbench.game_check.repeatability import ending_of, moment_of


def check_environment(ruleset: Ruleset, number: int) -> None:
    """Play one random game, and the same actions in a second one, which must go the same way."""
    game, twin = ruleset.start(numbered_deal(number)), ruleset.start(numbered_deal(number))
    for step in random_steps(game, number, len(ruleset.catalogue)):
        if list(twin.acting()) != list(game.acting()) or moment_of(twin, step) != moment_of(game, step):
            raise GameContractError(ignores_seed(ruleset.game.name))
        for seat, action in step:
            game.apply(seat, action)
            twin.apply(seat, action)
    final_result(game, ruleset.sides)
    if twin.acting() or ending_of(twin) != ending_of(game):
        raise GameContractError(ignores_seed(ruleset.game.name))
