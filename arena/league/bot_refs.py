"""What the user means by BOT: a path, NAME=PATH, a submitted name or a house bot."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from arena.errors import BadInputError
from arena.hints import unknown
from arena.league.bots import find_submitted, stored_source, submitted
from arena.league.database import LeagueDatabase
from arena.programs.source import Source, checked_name, default_name, house_source, read_source
from arena.shipped import HOUSE_BOTS, shipped
from arena.text import name_key


class BotRef(NamedTuple):
    """A bot as the user named it. Its files have not been read."""

    name: str
    path: Path | None  # None for a house bot or a submitted one.

    def source(self, league: LeagueDatabase | None) -> Source:
        if self.path:
            return read_source(self.name, self.path)
        version = find_submitted(league, self.name) if league else None
        return stored_source(league, version) if league and version else house_source(self.name)


def find_bot(text: str, league: LeagueDatabase | None, folder: Path = Path(), entering: bool = True) -> BotRef:
    """Paths start from `folder`. A script may have a reserved name only if it is not `entering` the league."""
    if re.search("[\0\ud800-\udfff]", text):
        raise BadInputError(f'"{text}" has a character in it that is not text. Rename it.')
    if name_key(text) in HOUSE_BOTS:
        return BotRef(name_key(text), None)
    path = folder / os.path.expanduser(text)
    is_path = os.sep in text or bool(path.suffix) or text in (".", "..")
    if not (is_path and os.path.exists(path)):
        if league and (version := find_submitted(league, text)):
            return BotRef(version.name, None)
        name, equals, rest = text.rpartition("=") if text.startswith("=") else text.partition("=")
        if equals and name and rest:
            target = _house_or(folder / os.path.expanduser(rest), rest)
            return BotRef(checked_name(name, "Choose another NAME in NAME=PATH."), target)
    if is_path:
        name = default_name(path)
        return BotRef(checked_name(name, f"Rename it, or call it NAME={text}") if entering else name, path)
    for guess in (f"./{text}", f"{text}.py"):
        if text and os.path.exists(folder / guess):
            raise BadInputError(f'unknown bot "{text}". Did you mean the path "{guess}"?')
    raise unknown("bot", text, [*HOUSE_BOTS, *(one.name for one in (submitted(league) if league else ()))])


def _house_or(path: Path, text: str) -> Path:
    """`twin=greedy` seats a house bot under another name."""
    return shipped(f"bots/{text}.py") if text in HOUSE_BOTS and not os.path.exists(path) else path


def find_bots(texts: Iterable[str], league: LeagueDatabase | None, folder: Path = Path()) -> list[BotRef]:
    """A field, in which no name comes twice."""
    found: dict[str, BotRef] = {}
    for text in texts:
        bot = find_bot(text, league, folder)
        if name_key(bot.name) in found:
            raise BadInputError(
                f'two bots are called "{bot.name}". Name one of them with NAME=PATH, such as {bot.name}2={text}'
            )
        found[name_key(bot.name)] = bot
    return list(found.values())
