"""What a competitor has to write a bot for, and the files with which to begin."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from arena.config.per_bot import EVERY_BOT
from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.registry import is_game_file
from arena.league.rulesets import StoredRuleset
from arena.programs.files import Files
from arena.records import Grants
from arena.shipped import shipped
from arena.text import read_text

_GAME_FILE = "game.py"
_README = """\
This folder has the contest's game and settings, and a bot to begin with. With Arena installed, run these in it:

    arena rules --file tournament.toml         the view, the actions and the events
    arena check me.py --file tournament.toml   the check that an upload gets
    arena run tournament.toml                  me.py against the house bots, with ratings
    arena replay 1                             one of those games, in words

Upload me.py alone, and not this folder.
"""


class Contest(NamedTuple):
    config: TournamentConfig  # With which uploads are checked.
    loaded: Ruleset

    @property
    def ruleset(self) -> StoredRuleset:
        """As a league would know it, though none may have played it yet."""
        return StoredRuleset.unstored(self.loaded, self.config.openings)

    @property
    def has_file(self) -> bool:
        return is_game_file(self.config.game)

    @property
    def grants(self) -> Grants:
        return self.config.grants_of(EVERY_BOT)


def contest_of(config: TournamentConfig) -> Contest | None:
    """None if the game's code is no longer there."""
    try:
        return Contest(config, config.rules.load())
    except BadInputError:
        return None


def python_starter() -> str:
    return shipped("protocol/kits/python/bot.py").read_text("utf-8")


def practice_pack(contest: Contest) -> Files:
    """The tournament file is written anew, since the organiser's own can hold a seed, paths and params."""
    texts = {"README.txt": _README, "me.py": python_starter(), "tournament.toml": "\n".join(_settings(contest)) + "\n"}
    if contest.has_file:
        texts[_GAME_FILE] = read_text(Path(contest.config.game))
    return {name: text.encode() for name, text in texts.items()}


def _settings(contest: Contest) -> Iterator[str]:
    config, limits, grants = contest.config, contest.config.limits, contest.grants
    allowed = [f"{EVERY_BOT}={what}" for what in ("processes", "network") if getattr(grants, what)]
    settings = {
        "game": _GAME_FILE if contest.has_file else config.game,
        "players": contest.loaded.players,
        "openings": config.openings or None,
        "move-time": limits.move_time,
        "bank": limits.bank,
        "start-time": limits.start_time,
        "memory": _size(limits.memory),
        "bot-size": _size(config.bot_size),
        "packages": config.packages,
        "allow": allowed or None,
        "set": contest.loaded.changed or None,
    }
    yield "# The contest's settings."
    yield from (f"{key} = {_toml(value)}" for key, value in settings.items() if value is not None)
    yield from ("", "# These are only for practice.", 'bots = ["me.py", "greedy", "random"]', "deals = 25")


def _size(size: int) -> str:
    return f"{size}B" if size % 2**20 else f"{size >> 20}MB"


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{_toml(str(key))} = {_toml(entry)}' for key, entry in value.items())} }}"
    return json.dumps(value, ensure_ascii=False)


def zipped(folder: str, files: Files) -> bytes:
    """The same files always give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(f"{folder}/{name}")
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
