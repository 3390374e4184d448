"""Check that the same deal and the same actions always give the same game, even in another process."""

import json
import os
import random
import subprocess
import sys
from hashlib import blake2b

from arena.errors import BadInputError
from arena.games.game import Game, GameContractError
from arena.games.registry import FILE_MODULE_PREFIX, find_game
from arena.games.ruleset import Ruleset
from arena.games.sides import final_result
from arena.workbench.game_check.random_play import Step, numbered_deal, random_steps

_PYTHON_HASH_SEEDS = ("1", "2")


def serialise_position(game: Game, step: Step) -> bytes:
    """Serialise the legal actions and the view of each seat that acts in a step, for comparing two games."""
    return repr([(seat, game.legal(seat), game.view(seat)) for seat, _ in step]).encode()


def serialise_result(game: Game) -> bytes:
    """Serialise a finished game's scores and ranks, for comparing two games."""
    return repr((list(game.scores()), list(game.ranks()))).encode()


def _hash_random_game(ruleset: Ruleset, number: int, listening: bool) -> tuple[str, str]:
    """Play a random game with no other checks running, and return hashes of its positions and of its events."""
    game = ruleset.start(numbered_deal(number), [None] if listening else [])
    positions_hash = blake2b()
    for step in random_steps(game, number, len(ruleset.catalogue)):
        positions_hash.update(serialise_position(game, step))
        for seat, action in step:
            game.apply(seat, action)
    positions_hash.update(serialise_result(game))
    return positions_hash.hexdigest(), blake2b(repr(game.events(None) if listening else []).encode()).hexdigest()


def check_repeatable(ruleset: Ruleset, number: int, examined: blake2b | None) -> None:
    """Raise `GameContractError` unless a random game gives the same positions each time that it is played.

    The game is played with and without a listener for its events. `examined` is the hash of its positions when it was
    also copied and inspected, if that is known.
    """
    random_state = random.getstate()
    first = _hash_random_game(ruleset, number, listening=True)
    if random.getstate() != random_state or _hash_random_game(ruleset, number, listening=True) != first:
        raise GameContractError(
            "the same deal and actions gave two different games. Take all randomness from `self.luck`, not from "
            "`random` or the clock. Keep all state on `self`, and create it in `setup`."
        )
    if _hash_random_game(ruleset, number, listening=False)[0] != first[0]:
        raise GameContractError(
            "the game plays differently when no seat receives its events. The rules must not depend on the events."
        )
    if examined is not None and examined.hexdigest() != first[0]:
        raise GameContractError(
            "copying or viewing a game changes how it continues. Only `apply` may change the state or use "
            "`self.luck`, and `copy` must copy every list, dict and set that a move can change."
        )


def check_hash_order(ruleset: Ruleset, games: int) -> None:
    """Raise `GameContractError` if a game depends on Python's hash order, as it does when it iterates over a set.

    The order of a set of strings differs between processes, so this plays the games in two subprocesses.
    """
    source = _game_file_or_name(ruleset.game)
    if source is None:
        return
    job = json.dumps([source, ruleset.players, ruleset.changed, games])
    command = [sys.executable, "-P", "-c", f"from {__name__} import _print_game_hashes; _print_game_hashes()", job]
    outputs = set()
    for seed in _PYTHON_HASH_SEEDS:
        # `subprocess.run` ends and reaps the process, whatever interrupts the wait.
        done = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True, check=False)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise GameContractError(
                f"the game fails in a fresh process ({cause}). It must need nothing but its own file."
            )
        outputs.add(done.stdout.splitlines()[-1])
    if len(outputs) > 1:
        raise GameContractError(
            "the same deal and actions give a different game in another process. "
            "Sort a set before you iterate over it, and do not use `hash` or `id`."
        )


def _print_game_hashes() -> None:
    source, players, options, games = json.loads(sys.argv[1])
    ruleset = Ruleset(source, players, options)
    print("\n", [_hash_random_game(ruleset, number, listening=True) for number in range(games)])


def _game_file_or_name(game: type[Game]) -> str | None:
    """Return the file or name by which another process can load this game, or None if there is none."""
    if game.__module__.startswith(FILE_MODULE_PREFIX):
        return sys.modules[game.__module__].__file__
    try:
        return game.name if find_game(game.name) is game else None
    except (AttributeError, BadInputError):
        return None


def check_environment(ruleset: Ruleset, number: int) -> None:
    """Check that a Kaggle or PettingZoo environment is repeatable, by playing the same random game on two copies.

    Its code is not the user's, so only what Arena relies on is checked.
    """
    from arena.games.outside.environment import ignored_seed_message  # Imported late, because it imports NumPy.

    game, twin = ruleset.start(numbered_deal(number)), ruleset.start(numbered_deal(number))
    for step in random_steps(game, number, len(ruleset.catalogue)):
        if list(twin.acting()) != list(game.acting()) or serialise_position(twin, step) != serialise_position(
            game, step
        ):
            raise GameContractError(ignored_seed_message(ruleset.game.name))
        for seat, action in step:
            game.apply(seat, action)
            twin.apply(seat, action)
    final_result(game, ruleset.sides)
    if twin.acting() or serialise_result(twin) != serialise_result(game):
        raise GameContractError(ignored_seed_message(ruleset.game.name))
