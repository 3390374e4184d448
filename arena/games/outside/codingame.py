"""The game class for a referee jar built with CodinGame's SDK. `arena/referee/external/codingame.py` runs the jar."""

import re
import zipfile
from pathlib import Path
from typing import ClassVar

from arena.errors import BadInputError
from arena.games.options import Option
from arena.games.outside.base import TEAMS, RefereeGame
from arena.records import REFEREES_MOVE_TIME

_ENGINE_MAIN_CLASS_FILE = "com/codingame/gameengine/core/RefereeMain.class"


class CodinGame(RefereeGame):
    """A game of CodinGame's. A bot reads the game's lines of text on stdin, and answers on stdout."""

    bot_kind = "codingame"
    max_players = 8
    limits: ClassVar = {"move_time": REFEREES_MOVE_TIME, "memory": 768 * 2**20}
    settings = (
        Option("league", 19, "the league whose rules are played, from 1; 19 is the highest", minimum=1, maximum=19),
        Option("parameters", "", 'the game\'s own parameters, such as "width=9 height=7"'),
        TEAMS,
    )


def codingame_class(path: str, jar_name: str) -> type[CodinGame]:
    """Create the `CodinGame` subclass for the jar or package at `path`. The game is named after `jar_name`."""
    return type(
        "CodinGame", (CodinGame,), {"__doc__": CodinGame.__doc__, "name": _game_name_from_jar(jar_name), "path": path}
    )


def _game_name_from_jar(jar_name: str) -> str:
    return "codingame:" + re.sub(r"[^\w-]+", "-", Path(jar_name).stem)


def check_jar(path: Path) -> None:
    """Raise `BadInputError` unless the file is a jar that contains CodinGame's game engine."""
    try:
        with zipfile.ZipFile(path) as jar:
            if _ENGINE_MAIN_CLASS_FILE in jar.namelist():
                return
    except zipfile.BadZipFile:
        pass
    raise BadInputError(
        f"{path} is not a jar with CodinGame's engine in it. In the referee's project, build one that includes its"
        " dependencies: mvn package assembly:single -DdescriptorId=jar-with-dependencies"
    )
