"""From a request to a tournament: the one that it resumes, or a new one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial
from hashlib import sha256
from itertools import chain
from pathlib import Path

from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.registry import is_game_file
from arena.hints import flag_name, hint, setting
from arena.league.bot_refs import BotRef
from arena.league.bots import Version, keep_version
from arena.league.database import LeagueDatabase, open_if_any
from arena.league.rulesets import is_a_new_edition, keep_ruleset
from arena.league.tournaments import StoredTournament, begin_tournament, entries, resumable
from arena.pairing.gauntlet import Gauntlet
from arena.pairing.pairing import Terms
from arena.pairing.tables import tables_for
from arena.records import PairingPlan
from arena.text import counted, name_key
from arena.tournament.admission import Admission
from arena.tournament.conditions import check_openings, warn_of_default_rules
from arena.tournament.field import Field, NamedBots, choose_field, named_bots
from arena.tournament.targets import resolve_targets, source_for


@dataclass(frozen=True)
class Request:
    """One that has been checked, with nothing written yet."""

    config: TournamentConfig
    digest: str
    named: NamedBots
    field: Field | None  # None if it resumes.
    new: bool
    same_rules: bool

    @property
    def named_bots(self) -> list[BotRef]:
        return [*chain(self.named.bots, self.named.challengers, self.named.also)]


def check_request(config: TournamentConfig, folder: Path, new: bool, same_rules: bool) -> Request:
    if same_rules and not is_game_file(config.game):
        raise BadInputError(f"{setting('same_rules')} is for a game from a file that has changed. Leave it out.")
    for keyword, pairing in ("challenger", "gauntlet"), ("podium", "ladder"):
        if getattr(config, keyword) and config.pairing != pairing:
            raise BadInputError(f"{setting(keyword)} is for a {pairing}. Add {setting('pairing', pairing)}.")
    with open_if_any(folder) as league:
        named = named_bots(config, league)
        wanted = Request(config, request_digest(config, named), named, None, new, same_rules)

        def targeted(config: TournamentConfig, bots: Sequence[BotRef]) -> TournamentConfig:
            return resolve_targets(config, bots, [named.texts.get(bot.name, "") for bot in bots])

        # A tournament resumes with its stored versions, so the files may by now be broken or gone.
        if league and not new and (earlier := resumable(league, wanted.digest)):
            by_name = {name_key(bot.name): bot for bot in wanted.named_bots}
            names = [entry.version.name for entry in entries(league, earlier.id)]
            stored = [by_name.get(name_key(name), BotRef(name)) for name in names]
            # A bot that was left out then has no entry, so no target is an error now.
            return replace(wanted, config=targeted(config.with_optional_targets(), stored))
        check_openings(config.rules)
        field = _checked_field(config, named, league)
        config = targeted(replace(config, optional_targets=frozenset()), [*field.bots, *field.cut])
        config = targeted(config.with_optional_targets(), field.bots)
        for bot in wanted.named_bots:
            source_for(bot, league, config)
        return replace(wanted, config=config, field=field)


def request_digest(config: TournamentConfig, named: NamedBots) -> str:
    """By this a request finds the tournament that it resumes. Leagues store it, so its text may never change.

    Where the games are played is no part of it, and neither is what the bots' files hold.
    """

    def described(bots: list[BotRef]) -> list[tuple[str, str | None]]:
        return [(bot.name, str(bot.path.resolve()) if bot.path else _alias_of(bot)) for bot in bots]

    settings = {**vars(config), "challenger": described(named.challengers), "also": described(named.also)}
    values = {flag_name(keyword): settings[keyword] for keyword in config.given - {"jobs", "cluster", "keep"}}
    given = [(key, list(value) if isinstance(value, tuple) else value) for key, value in sorted(values.items())]
    return sha256(ascii((given, sorted(config.options.items()), described(named.bots))).encode()).hexdigest()


def _alias_of(bot: BotRef) -> str | None:
    return bot.version.digest if bot.version and bot.version.name != bot.name else None


def _checked_field(config: TournamentConfig, named: NamedBots, league: LeagueDatabase | None) -> Field:
    field = choose_field(config, named, league)
    if len(field.bots) < _fewest_bots(config):
        has = f"only {field.bots[0].name}" if field.bots else "none"
        needs = "two bots" if _fewest_bots(config) > 1 else "one bot"
        example = hint("arena run me.py greedy random", 'run(["me.py", "greedy", "random"])')
        advice = f"Raise {setting('top')}." if field.cut else f"Submit some, or name them: {example}"
        raise BadInputError(f"a tournament needs {needs} or more, and this has {has}. {advice}")
    if (config.podium or 0) > len(field.bots):
        raise BadInputError(
            f"{setting('podium', config.podium)} is beyond the field, which has {counted(len(field.bots), 'bot')}."
            f" Give {len(field.bots)} or fewer."
        )
    return field


def _fewest_bots(config: TournamentConfig) -> int:
    return 2 if config.pairing == "knockout" else min(len(config.rules.load().sides), 2)


async def open_tournament(
    league: LeagueDatabase, wanted: Request, admission: Admission, say: Callable[[str], None]
) -> StoredTournament:
    """Call it while `league.running()`."""
    if not wanted.new and (earlier := resumable(league, wanted.digest)):
        return earlier
    config = wanted.config
    field = wanted.field or _checked_field(config, wanted.named, league)
    warn_of_default_rules(league, config, say)
    for note in field.notes:
        say(note)
    versions, challengers = list[Version](), list[int]()
    for bot in field.bots:
        source = cache(partial(source_for, bot, league, config))
        if await admission.admit(bot.name, source, insist=bot.name in wanted.named.texts):
            if bot.name in field.challengers:
                challengers.append(len(versions))
            versions.append(keep_version(league, source()))
    if config.final or config.pairing == "knockout" or len(challengers) < len(set(field.challengers)):
        admission.check_the_machine_has_all()
    if len(versions) < _fewest_bots(config):
        raise admission.too_few()
    plan = PairingPlan(config.pairing, challengers, config.podium)
    _check_seating(plan, [version.owner for version in versions], config.rules.load())
    deadline = config.deadline(datetime.now())
    with league.writing():
        if not wanted.same_rules and is_a_new_edition(league, config.rules):
            say(
                "Warning: the game's file has changed, so its games are rated apart from the earlier ones. If it plays"
                f" as before, give the next run {setting('same_rules', True)}, which joins them for good."
            )
        kept = keep_ruleset(league, config.rules, wanted.same_rules)
        return begin_tournament(
            league,
            wanted.digest,
            kept,
            versions,
            config.limits,
            config.seed,
            config.deals,
            deadline,
            plan,
            config.final,
        )


def _check_seating(plan: PairingPlan, owners: list[int | None], ruleset: Ruleset) -> None:
    if (seats := len(ruleset.sides)) == 1:
        return
    if plan.name == "gauntlet":
        if len(plan.challengers) == len(owners):
            raise BadInputError(f"every bot is a challenger. Add their opponents, as with {setting('also', 'greedy')}.")
        can_sit = (
            Gauntlet(Terms(seats, owners, "", 1), plan.challengers).next_round(range(len(owners)), None) is not None
        )
    elif plan.name == "knockout" or (plan.name == "ladder" and ruleset.rank_by == "place"):
        can_sit = None in owners or len(set(owners)) > 1
    else:
        tables = tables_for(len(owners), seats)
        can_sit = len(tables.shared_by_one_owner(owners)) < len(tables)
    if not can_sit:
        raise BadInputError(
            f"every table of {seats} would seat two bots of one competitor, and they could signal to each other."
            " Add bots to the field, or retire one of each such pair."
        )
