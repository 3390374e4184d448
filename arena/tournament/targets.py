"""Matching the grants and params of a request to its bots."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from arena.config.per_bot import EVERY_BOT, Grant, Param
from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.hints import setting, unknown
from arena.league.bot_refs import BotRef
from arena.league.database import LeagueDatabase
from arena.programs.source import Source
from arena.text import name_key

T = TypeVar("T", Grant, Param)


def aimed_at(config: TournamentConfig, bots: Sequence[BotRef], texts: Sequence[str] = ()) -> TournamentConfig:
    """The config with each grant and param under its bot's name. `texts` are the bots as the user gave them.

    One that is for none of these bots is an error, unless it comes from a file that is about others too.
    """
    typed = [*texts] or [bot.name for bot in bots]

    def names(one: Grant | Param) -> list[str]:
        key, is_grant = name_key(one.bot), isinstance(one, Grant)
        if is_grant and one.bot == EVERY_BOT:
            return [EVERY_BOT]
        exact = [bot.name for bot in bots if name_key(bot.name) == key]
        versions = [bot.name for bot in bots if is_grant and bot.version and name_key(bot.version.name) == key]
        return exact + versions or [bot.name for bot, text in zip(bots, typed, strict=True) if _is(one.bot, bot, text)]

    def renamed(keyword: str, given: Sequence[T]) -> tuple[T, ...]:
        for one in given:
            if not names(one) and one not in config.from_file:
                error = unknown("bot", one.bot, [bot.name for bot in bots])
                raise BadInputError(f"{setting(keyword)} is for a bot that does not play here: {error}")
        return tuple(one._replace(bot=name) for one in given for name in names(one))

    aimed = replace(config, allow=renamed("allow", config.allow), param=renamed("param", config.param))
    if not config.cluster:  # There, each worker has its own.
        check_variables(aimed)
    return aimed


def _is(target: str, bot: BotRef, text: str) -> bool:
    return target == text or (bot.path is not None and Path(target) in (bot.path, Path(bot.path.name)))


def check_variables(config: TournamentConfig) -> None:
    for grant in config.allow:
        if grant.what.startswith("env:") and (name := grant.what.removeprefix("env:")) not in os.environ:
            raise BadInputError(f"{grant.bot} is allowed a variable that is not set. Set it first: export {name}=...")


def source_for(bot: BotRef, league: LeagueDatabase | None, config: TournamentConfig) -> Source:
    """`config` has been `aimed_at` the bot."""
    return bot.source(league, config.bot_size).with_params(config.params_of(bot.name))


def grant_notes(config: TournamentConfig) -> list[str]:
    """For under the standings."""
    words: dict[str, list[str]] = {}
    for bot, what in dict.fromkeys(config.allow):
        words.setdefault("Every bot" if bot == EVERY_BOT else bot, []).append(what)
    return [f"{bot} was trusted with: {', '.join(sorted(opened))}." for bot, opened in words.items()]
