"""From a command to a tournament: the one that it resumes, or a new one."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from pathlib import Path

from arena.errors import BadInput
from arena.games.registry import is_game_file
from arena.league.bots import Version, keep_version, submitted
from arena.league.field import Mention, mentions
from arena.league.rulesets import keep_ruleset
from arena.league.source import Source
from arena.league.store import League, exists
from arena.league.tournaments import StoredTournament, begin_tournament, resumable
from arena.tournament.definition import Definition
from arena.tournament.tables import tables_for


@dataclass(frozen=True)
class Request:
    """A command that has been checked, with nothing written yet."""

    asked: Definition
    command: str
    field: list[Mention]
    new: bool
    same_rules: bool


def request(asked: Definition, folder: Path, new: bool, same_rules: bool) -> Request:
    if same_rules and not is_game_file(asked["game"]):
        raise BadInput("--same-rules is for a game from a file that has changed. Leave it out.")
    with League(folder) if exists(folder) else nullcontext() as league:
        field = mentions(asked.bots, league, asked.folder)
        wanted = Request(asked, _digest(asked, field), field, new, same_rules)
        # A tournament resumes with its stored versions, so the files may by now be broken or gone.
        if new or not league or not resumable(league, wanted.command):
            asked.rules.load()
            _whole_field(wanted, league)
            for bot in field:
                bot.source(league)
        return wanted


def _digest(asked: Definition, field: list[Mention]) -> str:
    """Where the games are played is no part of a command, and neither is what the bots' files hold."""
    given = {key: value for key, value in asked.given.items() if key not in ("jobs", "cluster")}
    bots = [(bot.name, bot.path and str(bot.path.resolve())) for bot in field]
    return sha256(ascii((sorted(given.items()), sorted(asked.options.items()), bots)).encode()).hexdigest()


def _whole_field(wanted: Request, league: League | None) -> list[Mention]:
    field = wanted.field or [Mention(version.name, None) for version in (submitted(league) if league else [])]
    if len(field) < 2:
        has = f"only {field[0].name}" if field else "none"
        raise BadInput(
            f"a tournament needs two bots or more, and this has {has}. Submit some, or name them:"
            " arena run me.py greedy random"
        )
    return field


def open_tournament(
    league: League, wanted: Request, prepare: Callable[[Source], object], say: Callable[[str], None]
) -> StoredTournament:
    """Call it while `league.running()`. `prepare` is given each bot of a new tournament, and raises `BadInput`."""
    if not wanted.new and (earlier := resumable(league, wanted.command)):
        return earlier
    asked = wanted.asked
    ruleset = asked.rules.load()
    versions = []
    for bot in _whole_field(wanted, league):
        try:
            prepare(source := bot.source(league))
        except BadInput as error:
            if wanted.field:
                raise
            say(f"Warning: a bot is left out. {error}")  # Nobody may be awake, and one bot must not cost the night.
        else:
            versions.append(keep_version(league, source))
    _check_seating(versions, ruleset.players)
    deadline = asked.deadline(datetime.now())
    with league.writing():
        kept = keep_ruleset(league, ruleset, asked["game"], wanted.same_rules)
        return begin_tournament(
            league, wanted.command, kept, versions, asked.limits, asked["seed"], asked["deals"], deadline
        )


def _check_seating(field: list[Version], seats: int) -> None:
    if len(field) < 2:
        raise BadInput("fewer than two bots can be run. Mend those that were left out, or submit others.")
    tables = tables_for(len(field), seats)
    if len(tables.shared_by_one_owner([version.owner for version in field])) == len(tables):
        raise BadInput(
            f"every table of {seats} would seat two bots of one competitor, and they could signal to each other."
            " Add bots to the field, or retire one of each such pair."
        )
