"""The same deal and the same actions must give the same game, also in another process."""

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
from arena.workbench.game_check.random_play import Step, numbered_deal, random_steps

_HASH_SEEDS = ("1", "2")


def moment_of(game: Game, step: Step) -> bytes:
    return repr([(seat, game.legal(seat), game.view(seat)) for seat, _ in step]).encode()


def ending_of(game: Game) -> bytes:
    return repr((list(game.scores()), list(game.ranks()))).encode()


def _story(ruleset: Ruleset, number: int, listening: bool) -> tuple[str, str]:
    """Digests of the positions and of the events of a random game, played with nothing else going on."""
    game = ruleset.start(numbered_deal(number), [None] if listening else [])
    story = blake2b()
    for step in random_steps(game, number, len(ruleset.catalogue)):
        story.update(moment_of(game, step))
        for seat, action in step:
            game.apply(seat, action)
    story.update(ending_of(game))
    return story.hexdigest(), blake2b(repr(game.events(None) if listening else []).encode()).hexdigest()


def check_repeats(ruleset: Ruleset, number: int, examined: blake2b | None) -> None:
    chance = random.getstate()
    first = _story(ruleset, number, listening=True)
    if random.getstate() != chance or _story(ruleset, number, listening=True) != first:
        raise GameContractError(
            "the same deal and actions gave two different games. Take all chance from `self.luck`, not from "
            "`random` or the clock, and keep all state on `self`, made afresh in `setup`."
        )
    if _story(ruleset, number, listening=False)[0] != first[0]:
        raise GameContractError(
            "the game goes differently when nobody listens. The rules must not depend on the events."
        )
    if examined is not None and examined.hexdigest() != first[0]:
        raise GameContractError(
            "copying or looking at a game changes how it goes on. Only `apply` may change the state or use "
            "`self.luck`, and `copy` must copy every list, dict and set that a move can change."
        )


def check_hash_order(ruleset: Ruleset, games: int) -> None:
    """Python orders a set of strings differently in each process, so this takes other processes to see."""
    source = _source(ruleset.game)
    if source is None:
        return
    job = json.dumps([source, ruleset.players, ruleset.changed, games])
    command = [sys.executable, "-P", "-c", f"from {__name__} import _print_stories; _print_stories()", job]
    stories = set()
    for seed in _HASH_SEEDS:
        # `run` owns the process as an `async with` would: it ends and reaps it, whatever interrupts the wait.
        done = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True, check=False)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise GameContractError(
                f"the game fails in a fresh process ({cause}). It must need nothing but its own file."
            )
        stories.add(done.stdout.splitlines()[-1])
    if len(stories) > 1:
        raise GameContractError(
            "the same deal and actions give another game in another process. "
            "Sort a set before you go through it, and do not use `hash` or `id`."
        )


def _print_stories() -> None:
    source, players, options, games = json.loads(sys.argv[1])
    ruleset = Ruleset(source, players, options)
    print("\n", [_story(ruleset, number, listening=True) for number in range(games)])


def _source(game: type[Game]) -> str | None:
    """How another process can find this game, if it can."""
    if game.__module__.startswith(FILE_MODULE_PREFIX):
        return sys.modules[game.__module__].__file__
    try:
        return game.name if find_game(game.name) is game else None
    except (AttributeError, BadInputError):
        return None
