"""The practice pack: a download with the contest's game, its settings and a starter bot."""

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

_GAME_FILE_NAME, _GAME_PACKAGE_NAME = "game.py", "game.zip"
_README_WITHOUT_STARTER_BOT = """\
This directory has the contest's settings. With Arena installed, put your bot here, and run these in it:

    arena check BOT --file tournament.toml   the check that an upload gets
    arena run tournament.toml BOT OTHER      two bots or more, with ratings

Upload the bot alone, and not this directory.
"""
_README_WITH_STARTER_BOT = """\
This directory has the contest's game and settings, and a bot to begin with. With Arena installed, run these in it:

    arena rules --file tournament.toml         the view, the actions and the events
    arena check me.py --file tournament.toml   the check that an upload gets
    arena run tournament.toml                  me.py against the house bots, with ratings
    arena replay 1                             one of those games, in words

Upload me.py alone, and not this directory.
"""


class Brief(NamedTuple):
    """The contest's game and settings, as the Guide page describes them to competitors."""

    settings: Settings
    loaded: Ruleset

    @property
    def ruleset(self) -> StoredRuleset:
        """The contest's ruleset in its stored form, which the templates take."""
        return StoredRuleset.unstored(self.loaded, self.settings.openings, self.settings.limits)

    @property
    def has_file(self) -> bool:
        """True if the game comes from a file, and is not built in."""
        return is_game_file(self.settings.game)

    @property
    def bot_kind(self) -> BotKind:
        return bot_kind(self.loaded.game)

    @property
    def grants(self) -> Grants:
        """The extra permissions, such as network access, that every bot in the contest gets."""
        return Grants.from_words(grants_for((), self.settings.allow))


def brief_of(settings: Settings) -> Brief | None:
    """Load the contest's game and return it with the settings, or return None if the game's code does not load."""
    try:
        return Brief(settings, settings.rules.load())
    except BadInputError:
        return None


def python_starter() -> str:
    """Return the source code of the starter bot in Python."""
    return shipped("protocol/kits/python/bot.py").read_text("utf-8")


def practice_pack(brief: Brief) -> Files:
    """Return the files of the practice pack, by name.

    The pack gets a newly written tournament file, because the organiser's own can hold a seed, paths and params.
    """
    texts = {"README.txt": _README_WITH_STARTER_BOT, "me.py": python_starter()}
    texts = texts if brief.bot_kind == "kit" else {"README.txt": _README_WITHOUT_STARTER_BOT}
    file = read_game_file(brief.settings.game)
    game = brief.settings.game if not file else _GAME_PACKAGE_NAME if file.is_package else _GAME_FILE_NAME
    texts["tournament.toml"] = "\n".join(_tournament_file_lines(brief, game)) + "\n"
    return {name: text.encode() for name, text in texts.items()} | ({game: file.data} if file else {})


def _tournament_file_lines(brief: Brief, game: str) -> Iterator[str]:
    """Yield the lines of the practice pack's tournament.toml."""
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
        f"{SETTINGS[one].key} = {_format_toml_value(SETTINGS[one].write(value))}"
        for one, value in values.items()
        if value is not None
    )
    bots = ['bots = ["me.py", "greedy", "random"]'] * (brief.bot_kind == "kit")
    yield from ("", "# These are only for practice.", *bots, "deals = 25")


def _format_toml_value(value: Any) -> str:
    if isinstance(value, Mapping):
        entries = (f"{_format_toml_value(str(key))} = {_format_toml_value(entry)}" for key, entry in value.items())
        return f"{{ {', '.join(entries)} }}"
    return json.dumps(value, ensure_ascii=False)


def zipped(directory: str, files: Files) -> bytes:
    """Return a zip archive with the files inside one directory. The same files always give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(f"{directory}/{name}")
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
