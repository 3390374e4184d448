"""Resolution of a BOT argument: a path, NAME=PATH, a submitted name, NAME@VERSION or a house bot's name."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arena.errors import BadInputError
from arena.hints import argument, unknown
from arena.league.bots import (
    VERSION_LABEL_PATTERN,
    Version,
    find_submitted,
    pick_version,
    stored_source,
    submitted,
    versions_of,
)
from arena.league.database import LeagueDatabase
from arena.programs.source import Source, checked_name, default_name, house_source, read_source
from arena.shipped import HOUSE_BOTS, shipped
from arena.text import name_key


class BotRef(NamedTuple):
    """A reference to the bot that a user named: a path, a stored version or a house bot. Its files are not read yet."""

    name: str  # For an earlier version, such as me@-1, this is a label such as me@3f6bc05.
    path: Path | None = None
    version: Version | None = None  # A reference with neither a path nor a version is a house bot.
    text: str = ""  # The argument as the user typed it.
    plays_as: Version | None = None  # The submitted bot whose name this bot uses in a tournament or a check.

    @property
    def bot_name(self) -> str:
        """The name of the bot that the games will be recorded for.

        A stored version such as me@3f6bc05 plays for its own bot, `me`, unless NAME=BOT gave it another name.
        """
        return self.version.name if self.version and self.name == self.version.label else self.name

    def source(self, league: LeagueDatabase | None, max_bytes: int) -> Source:
        """Read the bot's files. A bot that is given as a path may be no larger than `max_bytes`."""
        if self.path:
            source = read_source(self.name, self.path, max_bytes)
        elif league and self.version:
            source = replace(stored_source(league, self.version), name=self.name)
        else:
            return house_source(self.name)
        return replace(source, author=source.author or (self.plays_as.owner if self.plays_as else None))


def find_bot(text: str, league: LeagueDatabase | None, folder: Path = Path(), entering: bool = True) -> BotRef:
    """Resolve a BOT argument to a `BotRef`, or raise `BadInputError` if it names no bot.

    Relative paths start from `folder`. If the bot is not `entering` the league, its file may have a reserved name.
    """
    return _resolve_bot_argument(text, league, folder, entering)._replace(text=text)


def _resolve_bot_argument(text: str, league: LeagueDatabase | None, folder: Path, entering: bool) -> BotRef:
    if re.search("[\0\ud800-\udfff]", text):
        raise BadInputError(f'"{text}" contains a NUL or a byte that is not valid text. Rename it.')
    if name_key(text) in HOUSE_BOTS:
        return BotRef(name_key(text))
    path = folder / os.path.expanduser(text)
    is_path = os.sep in text or bool(path.suffix) or text in (".", "..")
    if not (is_path and os.path.exists(path)):
        if found := stored_bot(text, league):
            return found
        name, equals, rest = text.rpartition("=") if text.startswith("=") else text.partition("=")
        if equals and name and rest:
            return _resolve_renamed_bot(rest, league, folder)._replace(
                name=checked_name(name, "Choose another NAME in NAME=PATH.")
            )
        _raise_if_version_reference(text, league)
    if is_path:
        name = default_name(path)
        advice = f"Rename it, or call it {argument(f'NAME={text}')}"
        return BotRef(checked_name(name, advice) if entering else name, path)
    for guess in (f"./{text}", f"{text}.py"):
        if text and os.path.exists(folder / guess):
            raise BadInputError(f'unknown bot "{text}". Did you mean the path "{guess}"?')
    if league and versions_of(league, text):
        raise BadInputError(f"{text} has played in this league, but was never submitted. Give its path, or submit it.")
    raise unknown("bot", text, [*HOUSE_BOTS, *_submitted_bot_names(league)])


def _submitted_bot_names(league: LeagueDatabase | None) -> list[str]:
    return [version.name for version in submitted(league)] if league else []


def stored_bot(text: str, league: LeagueDatabase | None) -> BotRef | None:
    """Look up a submitted bot's name, or NAME@VERSION, in the league. Return None if no such bot is stored."""
    if league and (version := find_submitted(league, text)):
        return BotRef(version.name, None, version)
    name, at, which = text.rpartition("@")
    if league and at and (versions := versions_of(league, name)):
        version = pick_version(versions, which)
        return BotRef(version.label, None, version)
    return None


def versions_called(league: LeagueDatabase, text: str) -> list[Version]:
    """Return all versions of the bot with this name, or else the one version that NAME@VERSION refers to."""
    if (versions := versions_of(league, text)) or not (bot := stored_bot(text, league)) or not bot.version:
        return versions
    return [bot.version]


def _raise_if_version_reference(text: str, league: LeagueDatabase | None) -> None:
    """Raise `BadInputError` if the text has the form NAME@VERSION. Call this after looking for the stored bot."""
    if found := VERSION_LABEL_PATTERN.fullmatch(text):
        error = unknown("submitted bot", found[1], _submitted_bot_names(league))
        raise BadInputError(
            f"{error} A version such as @{found[2][:12]} works only for a bot that is stored in the league."
        )


def _resolve_renamed_bot(text: str, league: LeagueDatabase | None, folder: Path) -> BotRef:
    """Resolve the part after the equals sign in NAME=BOT. For example, `twin=greedy` renames a house bot."""
    path = folder / os.path.expanduser(text)
    if not os.path.exists(path):
        if text in HOUSE_BOTS:
            return BotRef(text, shipped(f"bots/{text}.py"))
        if found := stored_bot(text, league):
            return found
        _raise_if_version_reference(text, league)
    return BotRef(text, path)


def check_names_differ(bots: Iterable[BotRef]) -> None:
    """Raise `BadInputError` if two of the bots have the same name, ignoring letter case."""
    names: set[str] = set()
    for bot in bots:
        if name_key(bot.name) in names:
            raise name_clash(bot.name, bot.text)
        names.add(name_key(bot.name))


def name_clash(name: str, text: str) -> BadInputError:
    """Build the error for two bots with the same name. `text` is the BOT argument of one of them."""
    example = argument(f"{name.partition('@')[0] or name}2={text}")
    return BadInputError(f'two bots are called "{name}". Name one of them with NAME=PATH, such as {example}')
