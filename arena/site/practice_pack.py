"""What a competitor has to write a bot for, and the files with which to begin."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from arena.config.per_bot import EVERY_BOT, grants_for
from arena.config.settings import RULES_AND_LIMITS, SETTINGS, Settings
from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.game_files import read_game_file
from arena.games.outside.base import BotKind, bot_kind
from arena.games.registry import is_game_file
from arena.league.rulesets import StoredRuleset
from arena.programs.files import Files
from arena.records import Grants
from arena.shipped import shipped

_GAME_FILE, _PACKAGE = "game.py", "game.zip"
_README_FOR_OWN_BOTS = """\
This folder has the contest's settings. With Arena installed, put your bot here, and run these in it:

    arena check BOT --file tournament.toml   the check that an upload gets
    arena run tournament.toml BOT OTHER      two bots or more, with ratings

Upload the bot alone, and not this folder.
"""
_README = """\
This folder has the contest's game and settings, and a bot to begin with. With Arena installed, run these in it:

    arena rules --file tournament.toml         the view, the actions and the events
    arena check me.py --file tournament.toml   the check that an upload gets
    arena run tournament.toml                  me.py against the house bots, with ratings
    arena replay 1                             one of those games, in words

Upload me.py alone, and not this folder.
"""


class Brief(NamedTuple):
    """What the Guide tells a competitor to write a bot for."""

    settings: Settings
    loaded: Ruleset

    @property
    def ruleset(self) -> StoredRuleset:
        return StoredRuleset.unstored(self.loaded, self.settings.openings, self.settings.limits)

    @property
    def has_file(self) -> bool:
        return is_game_file(self.settings.game)

    @property
    def bot_kind(self) -> BotKind:
        return bot_kind(self.loaded.game)

    @property
    def grants(self) -> Grants:
        return Grants.from_words(grants_for((), self.settings.allow))


def brief_of(settings: Settings) -> Brief | None:
    """Return None if the game's code does not load."""
    try:
        return Brief(settings, settings.rules.load())
    except BadInputError:
        return None


def python_starter() -> str:
    return shipped("protocol/kits/python/bot.py").read_text("utf-8")


def practice_pack(brief: Brief) -> Files:
    """Write a new tournament file for the pack, because the organiser's own can hold a seed, paths and params."""
    texts = {"README.txt": _README, "me.py": python_starter()}
    texts = texts if brief.bot_kind == "kit" else {"README.txt": _README_FOR_OWN_BOTS}
    file = read_game_file(brief.settings.game)
    game = brief.settings.game if not file else _PACKAGE if file.is_package else _GAME_FILE
    texts["tournament.toml"] = "\n".join(_settings(brief, game)) + "\n"
    return {name: text.encode() for name, text in texts.items()} | ({game: file.data} if file else {})


def _settings(brief: Brief, game: str) -> Iterator[str]:
    values = {
        keyword: one.value_in(brief.settings) for keyword, one in SETTINGS.items() if keyword in RULES_AND_LIMITS
    } | {
        "game": game,
        "move_time": brief.settings.move_time or None,
        "players": brief.loaded.players,
        "options": brief.loaded.changed or None,
        "bank": brief.settings.limits.bank,
        "allow": [f"{EVERY_BOT}={what}" for what in ("processes", "network") if getattr(brief.grants, what)] or None,
    }
    yield "# The contest's settings."
    yield from (
        f"{SETTINGS[one].key} = {_toml(SETTINGS[one].write(value))}"
        for one, value in values.items()
        if value is not None
    )
    bots = ['bots = ["me.py", "greedy", "random"]'] * (brief.bot_kind == "kit")
    yield from ("", "# These are only for practice.", *bots, "deals = 25")


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{_toml(str(key))} = {_toml(entry)}' for key, entry in value.items())} }}"
    return json.dumps(value, ensure_ascii=False)


def zipped(folder: str, files: Files) -> bytes:
    """Zip some files. The same files always give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(f"{folder}/{name}")
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
