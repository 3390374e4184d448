"""From a request to a tournament: the one that it resumes, or a new one."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial
from hashlib import sha256
from pathlib import Path

from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.games.registry import is_game_file
from arena.hints import flag_name, hint, setting
from arena.league.bot_refs import BotRef, find_bots
from arena.league.bots import Version, keep_version, submitted
from arena.league.database import LeagueDatabase, league_exists
from arena.league.rulesets import keep_ruleset
from arena.league.tournaments import StoredTournament, begin_tournament, entries, resumable
from arena.pairing.tables import tables_for
from arena.tournament.conditions import check_openings
from arena.tournament.entrance import Entrance
from arena.tournament.targets import resolve_targets, source_for


@dataclass(frozen=True)
class Request:
    """One that has been checked, with nothing written yet."""

    config: TournamentConfig
    digest: str
    field: list[BotRef]
    new: bool
    same_rules: bool


def check_request(config: TournamentConfig, folder: Path, new: bool, same_rules: bool) -> Request:
    if same_rules and not is_game_file(config.game):
        raise BadInputError(f"{setting('same_rules')} is for a game from a file that has changed. Leave it out.")
    with LeagueDatabase(folder) if league_exists(folder) else nullcontext() as league:
        field = find_bots(config.bots, league, config.bots_folder)
        wanted = Request(config, request_digest(config, field), field, new, same_rules)
        # A tournament resumes with its stored versions, so the files may by now be broken or gone.
        if league and not new and (earlier := resumable(league, wanted.digest)):
            stored = [BotRef(entry.version.name) for entry in entries(league, earlier.id)]
            # A bot that was left out then has no entry, so no target is an error now.
            lenient = config.with_optional_targets()
            return replace(wanted, config=resolve_targets(lenient, field or stored, config.bots))
        check_openings(config.rules)
        config = resolve_targets(
            replace(config, optional_targets=frozenset()), _whole_field(wanted, league), config.bots
        )
        for bot in field:
            source_for(bot, league, config)
        return replace(wanted, config=config)


def request_digest(config: TournamentConfig, field: list[BotRef]) -> str:
    """By this a request finds the tournament that it resumes. Leagues store it, so its text may never change.

    Where the games are played is no part of it, and neither is what the bots' files hold.
    """
    values = {flag_name(keyword): getattr(config, keyword) for keyword in config.given - {"jobs", "cluster", "keep"}}
    given = [(key, list(value) if isinstance(value, tuple) else value) for key, value in sorted(values.items())]
    bots = [(bot.name, str(bot.path.resolve()) if bot.path else _alias_of(bot)) for bot in field]
    return sha256(ascii((given, sorted(config.options.items()), bots)).encode()).hexdigest()


def _alias_of(bot: BotRef) -> str | None:
    return bot.version.digest if bot.version and bot.version.name != bot.name else None


def _whole_field(wanted: Request, league: LeagueDatabase | None) -> list[BotRef]:
    field = wanted.field or [BotRef(version.name, None, version) for version in (submitted(league) if league else [])]
    if len(field) < _fewest_bots(wanted.config):
        has = f"only {field[0].name}" if field else "none"
        needs = "two bots" if _fewest_bots(wanted.config) > 1 else "one bot"
        raise BadInputError(
            f"a tournament needs {needs} or more, and this has {has}. Submit some, or name them:"
            + hint(" arena run me.py greedy random", ' run(["me.py", "greedy", "random"])')
        )
    return field


def _fewest_bots(config: TournamentConfig) -> int:
    return min(len(config.rules.load().sides), 2)


async def open_tournament(league: LeagueDatabase, wanted: Request, entrance: Entrance) -> StoredTournament:
    """Call it while `league.running()`."""
    if not wanted.new and (earlier := resumable(league, wanted.digest)):
        return earlier
    config = wanted.config
    ruleset = config.rules.load()
    versions = []
    for bot in _whole_field(wanted, league):
        source = cache(partial(source_for, bot, league, config))
        if await entrance.admit(bot.name, source, insist=bool(wanted.field)):
            versions.append(keep_version(league, source()))
    if len(versions) < _fewest_bots(config):
        raise entrance.too_few()
    _check_seating(versions, len(ruleset.sides))
    deadline = config.deadline(datetime.now())
    with league.writing():
        kept = keep_ruleset(league, config.rules, wanted.same_rules)
        return begin_tournament(
            league, wanted.digest, kept, versions, config.limits, config.seed, config.deals, deadline
        )


def _check_seating(field: list[Version], seats: int) -> None:
    tables = tables_for(len(field), seats)
    if len(tables.shared_by_one_owner([version.owner for version in field])) == len(tables):
        raise BadInputError(
            f"every table of {seats} would seat two bots of one competitor, and they could signal to each other."
            " Add bots to the field, or retire one of each such pair."
        )
