"""Choosing a tournament's field: the bots that were named or submitted, the best of them, and those that are added."""

from collections.abc import Sequence
from itertools import chain
from random import Random
from typing import NamedTuple

from arena.config.tournament import BotText, TournamentConfig
from arena.errors import BadInputError
from arena.hints import hint, setting
from arena.league.bot_refs import BotRef, find_bot, find_bots, name_clash
from arena.league.bots import all_versions, submitted
from arena.league.database import LeagueDatabase
from arena.league.entering import check_not_barred
from arena.league.tournaments import all_tournaments
from arena.standings.options import TableOptions
from arena.standings.season import season_standings
from arena.standings.table import Standings
from arena.text import counted, listed, name_key

_NO_RANK = "A new or mended bot gets one in a tournament of the whole field."


class NamedBots(NamedTuple):
    """The bots that a request names."""

    bots: list[BotRef]
    challengers: list[BotRef]
    also: list[BotRef]
    texts: dict[str, str]  # By name: what was typed for each.


class Field(NamedTuple):
    bots: list[BotRef]  # For a knockout, the best seed first.
    challengers: list[str]
    cut: list[BotRef]  # Those that are not among the best.
    notes: list[str]


def named_bots(config: TournamentConfig, league: LeagueDatabase | None) -> NamedBots:
    def found(given: Sequence[BotText]) -> list[BotRef]:
        return [find_bot(text, league, folder) for text, folder in given]

    lists = find_bots(config.bots, league, config.bots_folder), found(config.challenger), found(config.also)
    texts = *config.bots, *(one.text for one in (*config.challenger, *config.also))
    return NamedBots(*lists, {bot.name: text for bot, text in zip(chain(*lists), texts, strict=True)})


def choose_field(config: TournamentConfig, named: NamedBots, league: LeagueDatabase | None) -> Field:
    pool, challengers, notes = named.bots, named.challengers, list[str]()
    if config.pairing == "gauntlet" and not challengers:
        if not pool:
            raise BadInputError(
                f"a gauntlet needs a challenger. Name it first, or give {setting('challenger', 'me.py')}."
            )
        challengers, pool = pool[:1], pool[1:]
    if league:
        for bot in chain(pool, challengers, named.also):
            check_not_barred(league, bot.name)
            check_not_barred(league, (bot.version or bot).name)
    if not pool and league:  # A challenger stands in for the submitted bot of its name.
        pool = _others([BotRef(version.name, None, version) for version in submitted(league)], challengers)
    table = _standings(config, league, notes) if config.top or config.pairing == "knockout" else None
    cut: list[BotRef] = []
    if config.top:
        assert table and league
        pool = _others(pool or _stored(league, table), challengers)
        best = _best(config.top, pool, table, notes)
        pool, cut = best, [bot for bot in pool if bot not in best]
    bots = _without_repeats([*challengers, *pool, *named.also], named)
    if config.pairing == "knockout":
        bots = _seeded(bots, table, config.seed, notes)
    return Field(bots, [bot.name for bot in challengers], cut, notes)


def _others(bots: list[BotRef], challengers: list[BotRef]) -> list[BotRef]:
    keys = {name_key(one.name) for one in challengers}
    return [bot for bot in bots if name_key(bot.name) not in keys]


def _without_repeats(bots: list[BotRef], named: NamedBots) -> list[BotRef]:
    found: dict[str, BotRef] = {}
    for bot in bots:
        first = found.setdefault(name_key(bot.name), bot)
        if (first.version, first.path and first.path.resolve()) != (bot.version, bot.path and bot.path.resolve()):
            raise name_clash(bot.name, str(bot.path or first.path or named.texts.get(bot.name, bot.name)))
    return list(found.values())


def _standings(config: TournamentConfig, league: LeagueDatabase | None, notes: list[str]) -> Standings | None:
    """Those of this ruleset if it has any, and else of the game's latest."""
    ruleset = config.rules.load()
    played = [one for one in (all_tournaments(league) if league else []) if one.games and not one.void]
    if not league or not (of_game := [one for one in played if one.ruleset.game == ruleset.game.name]):
        if config.top:
            other = (
                f"Give the game or the tournament file of {played[-1].ruleset.game}" if played else "Play some first"
            )
            raise BadInputError(
                f"{setting('top')} goes by the standings, and {ruleset.game.name} has no games. {other}."
            )
        return None
    wanted = ruleset.players, ruleset.changed, config.openings
    fits = {one.id: (one.ruleset.players, one.ruleset.options, one.ruleset.openings) == wanted for one in of_game}
    chosen = max(of_game, key=lambda one: (not one.final, fits[one.id], one.id))
    if not fits[chosen.id]:
        notes.append(f"The order of the bots comes from the standings of {chosen.ruleset}.")
    return season_standings(league, [one for one in of_game if one.ruleset.id == chosen.ruleset.id], TableOptions())


def _stored(league: LeagueDatabase, table: Standings) -> list[BotRef]:
    """Where nothing is submitted, the bots of the standings play as they last did."""
    shown = {(row.bot, row.version) for row in table.rows if not row.status}
    return [BotRef(one.name, None, one) for one in all_versions(league).values() if (one.name, one.short) in shown]


def _best(top: int, pool: list[BotRef], table: Standings, notes: list[str]) -> list[BotRef]:
    by_name = {name_key(bot.name): bot for bot in pool}
    rows = [row for row in table.rows if row.rank and name_key(row.bot) in by_name]
    rows = [row for row in rows if row.status != "trial" or by_name[name_key(row.bot)].path]
    if top > len(rows):
        fewer = f"Give {setting('top', len(rows))} or fewer, or leave it out" if rows else "Leave it out"
        raise BadInputError(
            f"{setting('top', top)} is beyond the field: the standings rank {counted(len(rows), 'bot')} of it. {fewer}."
        )
    if len({row.group for row in rows}) > 1 and top < len(rows):
        raise BadInputError(
            f"{setting('top')} needs one order, and the standings have groups that never met. Play all together first."
        )
    best = [by_name[name_key(row.bot)] for row in rows[:top]]
    notes.append(f"The best {top:,}: {listed([bot.name for bot in best], most=32)}.")
    last = rows[top - 1]
    if close := [row.bot for row in rows[top:] if (row.best_rank or 0) <= (last.rank or 0) and row.best_rank]:
        settle = f"{setting('pairing', 'ladder')}{hint(' ', ', ')}{setting('podium', top)}"
        notes.append(f"Warning: the cut is not settled, as {listed(close)} may belong above it. To settle it: {settle}")
    ranked = {name_key(row.bot) for row in rows}
    if unranked := [bot.name for key, bot in by_name.items() if key not in ranked]:
        notes.append(f"Warning: these have no rank, and are left out: {listed(unranked, most=32)}. {_NO_RANK}")
    changed = [
        bot.name for bot, row in zip(best, rows, strict=False) if bot.version and bot.version.short != row.version
    ]
    if changed:
        notes.append(f"These play a newer version than the one that earned their place: {listed(changed, most=32)}.")
    return best


def _seeded(bots: list[BotRef], table: Standings | None, seed: str | None, notes: list[str]) -> list[BotRef]:
    places = {name_key(row.bot): place for place, row in enumerate(table.rows if table else []) if row.rank}
    if unranked := [bot.name for bot in bots if name_key(bot.name) not in places]:
        notes.append(f"These have no rank, and get the last seeds by lot: {listed(unranked)}.")
    by_lot = Random(seed).sample(sorted(bots, key=lambda bot: bot.name), len(bots))
    return sorted(by_lot, key=lambda bot: places.get(name_key(bot.name), len(places)))
