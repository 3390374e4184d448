"""Choose the bots that play in a tournament, and seed them if the pairing needs it."""

from itertools import chain
from pathlib import Path
from random import Random
from typing import NamedTuple

from arena.config.settings import Settings
from arena.errors import BadInputError
from arena.hints import hint, setting
from arena.league.bot_refs import BotRef, check_names_differ, find_bot, name_clash
from arena.league.bots import all_versions, find_submitted, submitted
from arena.league.contest import contest_table
from arena.league.database import LeagueDatabase
from arena.league.entering import check_not_barred
from arena.league.rulesets import StoredRuleset
from arena.league.tournaments import all_tournaments, home_table
from arena.pairing.registry import pairing_class
from arena.shipped import HOUSE_BOTS
from arena.standings.options import TableOptions
from arena.standings.overall import overall_standings
from arena.standings.table import Standings
from arena.text import counted, listed, name_key

_UNRANKED_BOT_ADVICE = "To rank a new or repaired bot, run a tournament of all the bots."


class NamedBots(NamedTuple):
    """The bots that a run's settings name: the challengers, the main list, and those added with `--also`."""

    challengers: list[BotRef]
    bots: list[BotRef]  # If this is empty, every submitted bot plays.
    also: list[BotRef]

    @property
    def every(self) -> list[BotRef]:
        """All the named bots, in one list."""
        return [*chain(*self)]


class Field(NamedTuple):
    """The bots chosen for a new tournament, with notes for the user about that choice."""

    bots: list[BotRef]  # If the pairing is seeded, the best seed is first.
    cut: list[BotRef]  # The bots that --top leaves out.
    notes: list[str]


def named_bots(settings: Settings, league: LeagueDatabase | None) -> NamedBots:
    """Look up each bot that the settings name, as a path, a stored version or a house bot."""

    def find(text: str, folder: Path) -> BotRef:
        bot = find_bot(text, league, folder)
        return bot._replace(plays_as=find_submitted(league, bot.bot_name) if league else None)

    challengers, bots, also = (
        [find(text, folder) for text, folder in texts] for texts in (settings.challengers, settings.bots, settings.also)
    )
    check_names_differ(bots)
    return NamedBots(*pairing_class(settings.pairing).split_field(challengers, bots), also)


def choose_field(settings: Settings, named: NamedBots, league: LeagueDatabase | None, ruleset: StoredRuleset) -> Field:
    """Choose the bots for a new tournament.

    Start with the named bots, or else all submitted bots. Apply `--top`, add the challengers and the `--also` bots, and
    order them by seed if the pairing is seeded.
    """
    pool, cut, notes = named.bots, list[BotRef](), list[str]()
    if league:
        for bot in named.every:
            check_not_barred(league, bot.name)
            check_not_barred(league, (bot.version or bot).name)
    if not pool and league:  # A challenger replaces the submitted bot with the same name.
        pool = _without_challengers(
            [BotRef(version.name, None, version) for version in submitted(league)], named.challengers
        )
    is_seeded = pairing_class(settings.pairing).is_seeded
    table = _load_standings_for_selection(settings, league, ruleset, notes) if settings.top or is_seeded else None
    if settings.top:
        assert table and league
        pool = _without_challengers(pool or _bots_in_standings(league, table), named.challengers)
        best = _select_top_bots(settings.top, pool, table, notes)
        pool, cut = best, [bot for bot in pool if bot not in best]
    bots = _remove_duplicate_bots([*named.challengers, *pool, *named.also])
    return Field(_sort_by_seeding(bots, table, settings.seed, notes) if is_seeded else bots, cut, notes)


def _without_challengers(bots: list[BotRef], challengers: list[BotRef]) -> list[BotRef]:
    keys = {name_key(one.name) for one in challengers}
    return [bot for bot in bots if name_key(bot.name) not in keys]


def _remove_duplicate_bots(bots: list[BotRef]) -> list[BotRef]:
    """Remove bots that are listed twice. Raise an error if two different bots have the same name."""
    found: dict[str, BotRef] = {}
    for bot in bots:
        first = found.setdefault(name_key(bot.name), bot)
        if (first.version, first.path and first.path.resolve()) != (bot.version, bot.path and bot.path.resolve()):
            raise name_clash(bot.name, str(bot.path or first.path or bot.text or bot.name))
    return list(found.values())


def _load_standings_for_selection(
    settings: Settings, league: LeagueDatabase | None, ruleset: StoredRuleset, notes: list[str]
) -> Standings | None:
    """Return the standings that decide `--top` and the seeding, or None if the game has not been played.

    Prefer the standings table that a final with this ruleset would belong to. Otherwise use the game's latest one.
    """
    played = [one for one in (all_tournaments(league) if league else []) if one.games and not one.void]
    if not league or not (of_game := [one for one in played if one.ruleset.game == ruleset.game]):
        if settings.top:
            other = (
                f"Give the game or the tournament file of {played[-1].ruleset.game}"
                if played
                else "Run a tournament first"
            )
            raise BadInputError(f"{setting('top')} needs standings, but {ruleset.game} has no games. {other}.")
        return None
    contest = contest_table(league)
    home = home_table(ruleset, contest.id if contest else None, played)
    chosen = max(of_game, key=lambda one: (not one.final, one.ruleset.id == home, one.id)).ruleset
    if not chosen.is_like(ruleset):
        notes.append(f"The order of the bots comes from the standings of {chosen}.")
    tournaments = [one for one in of_game if one.ruleset.id == chosen.id]
    return overall_standings(league, tournaments, TableOptions(rank_by=settings.rank_by))


def _bots_in_standings(league: LeagueDatabase, table: Standings) -> list[BotRef]:
    """Return the bots listed in the standings. They are the field for `--top` when no bot has been submitted."""
    shown = {(row.bot, row.version) for row in table.rows if not row.status}
    versions = (one for one in all_versions(league).values() if (one.name, one.short) in shown)
    return [BotRef(one.name, None, None if one.name in HOUSE_BOTS else one) for one in versions]


def _select_top_bots(top: int, pool: list[BotRef], table: Standings, notes: list[str]) -> list[BotRef]:
    """Return the `top` best-ranked bots of `pool`. Add notes about bots that are unranked or close to the cut."""
    by_name = {name_key(bot.name): bot for bot in pool}
    rows = [row for row in table.rows if row.rank and name_key(row.bot) in by_name]
    rows = [row for row in rows if row.status != "trial" or by_name[name_key(row.bot)].path]
    if top > len(rows):
        fewer = f"Give {setting('top', len(rows))} or fewer, or leave it out" if rows else "Leave it out"
        raise BadInputError(
            f"{setting('top', top)} is too many: the standings rank only {counted(len(rows), 'bot')} in this field."
            f" {fewer}."
        )
    if len({row.group for row in rows}) > 1 and top < len(rows):
        raise BadInputError(
            f"{setting('top')} needs a single ranking, but the standings have groups of bots that never met."
            " Run a tournament of all the bots first."
        )
    best = [by_name[name_key(row.bot)] for row in rows[:top]]
    notes.append(f"The best {top:,} of the bots that may play: {listed([bot.name for bot in best], most=32)}.")
    last = rows[top - 1]
    if close := [row.bot for row in rows[top:] if (row.best_rank or 0) <= (last.rank or 0) and row.best_rank]:
        settle = f"{setting('pairing', 'ladder')}{hint(' ', ', ')}{setting('podium', top)}"
        notes.append(f"Warning: {listed(close)} may also belong in the top {top:,}. To find out, run with {settle}")
    ranked = {name_key(row.bot) for row in rows}
    if unranked := [bot.name for key, bot in by_name.items() if key not in ranked]:
        notes.append(
            f"Warning: these bots have no rank, and are left out: {listed(unranked, most=32)}. {_UNRANKED_BOT_ADVICE}"
        )
    changed = [
        bot.name for bot, row in zip(best, rows, strict=False) if bot.version and bot.version.short != row.version
    ]
    if changed:
        names = listed(changed, most=32)
        notes.append(f"These bots play a newer version than the one that earned their place: {names}.")
    return best


def _sort_by_seeding(bots: list[BotRef], table: Standings | None, seed: str | None, notes: list[str]) -> list[BotRef]:
    """Order the bots by their rank in the standings. Unranked bots come last, in random order."""
    places = {name_key(row.bot): place for place, row in enumerate(table.rows if table else []) if row.rank}
    if unranked := [bot.name for bot in bots if name_key(bot.name) not in places]:
        notes.append(f"These bots have no rank, and get the last seeds in random order: {listed(unranked)}.")
    shuffled = Random(seed).sample(sorted(bots, key=lambda bot: bot.name), len(bots))
    return sorted(shuffled, key=lambda bot: places.get(name_key(bot.name), len(places)))
