"""Preparing what the bots of a heat need: the rules, the `hello` message and the sandbox settings."""

import json
from pathlib import Path
from typing import NamedTuple

from arena.games.outside.base import BotKind, bot_kind
from arena.games.registry import GAME_FILE_VARIABLE, HIDDEN_GAME_VARIABLE, is_game_file, is_referee_file
from arena.games.ruleset import Ruleset
from arena.records import Program
from arena.referee import bot_protocol
from arena.referee.connection import TURN_FILE
from arena.referee.heat import Heat
from arena.sandbox.bot_process import Surroundings
from arena.sandbox.workdir import Workdir
from arena.text import read_text


class HeatSetup(NamedTuple):
    """The loaded rules, `hello` message and sandbox settings that heats with the same rules and limits share."""

    ruleset: Ruleset
    hello: bot_protocol.Hello
    surroundings: Surroundings
    game_copy: str | None


def prepare_heat(heat: Heat, workdir: Workdir) -> HeatSetup:
    """Load a heat's rules, and prepare the `hello` message and the sandbox settings for its bots."""
    ruleset = heat.rules.load()
    surroundings = Surroundings(workdir, heat.limits, heat.hidden, {"ARENA_TURN_FILE": TURN_FILE})
    return HeatSetup(
        ruleset, bot_protocol.hello(ruleset, heat.limits), surroundings, game_copy(heat.rules.game, workdir)
    )


def game_copy(game: str, workdir: Workdir) -> str | None:
    """Copy a game's Python file into the workdir for the bots. Return the copy's path, or None if there is no such
    file.

    The copy is in UTF-8, so that a bot spends no move time on detecting the encoding.
    """
    return (
        workdir.write_file(read_text(Path(game)).encode(), ".py")
        if is_game_file(game) and not is_referee_file(game)
        else None
    )


def surroundings_in_heat(setup: HeatSetup, program: Program) -> Surroundings:
    """Return the heat's sandbox settings for one bot, with the variables and the game file that this bot may have."""
    return surroundings_for(program, setup.surroundings, bot_kind(setup.ruleset.game), setup.game_copy)


def surroundings_for(
    program: Program, surroundings: Surroundings, kind: BotKind, game_copy: str | None
) -> Surroundings:
    """Return the sandbox settings for one bot, with the variables and the game file that this bot may have.

    A bot of another system's kind gets its move time and params in variables. A bot that speaks Arena's protocol gets
    the copy of the game's file, if it may read the game's code.
    """
    if kind != "kit":
        variables = {"ARENA_BOT_KIND": kind, "ARENA_MOVE_TIME": str(surroundings.limits.move_time)}
        variables["ARENA_PARAMS"] = json.dumps(program.params)
        return surroundings._replace(variables={**surroundings.variables, **variables})
    if not program.sees_game:
        return surroundings._replace(variables={**surroundings.variables, HIDDEN_GAME_VARIABLE: "1"})
    if game_copy:
        variables = {**surroundings.variables, GAME_FILE_VARIABLE: game_copy}
        return surroundings._replace(variables=variables, readable=[game_copy])
    return surroundings
