"""Support `arena compare --record`: find or create the stored comparison, and describe where its games diverged."""

import json
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from msgspec import to_builtins

from arena.contest.contest import Contest
from arena.contest.editions import find_edition
from arena.errors import BadInputError
from arena.games.game_files import GameFile, read_game_file
from arena.games.outside.base import is_stepped
from arena.games.ruleset import Ruleset
from arena.games.stepper import replay_steps
from arena.hints import setting
from arena.league.bot_refs import BotRef
from arena.league.bots import store_version
from arena.league.comparisons import ComparisonStore, begin_comparison, find_comparison
from arena.league.database import LeagueDatabase
from arena.league.entering import check_not_barred
from arena.league.games import StoredGame, games_by_id
from arena.league.rulesets import StoredRuleset, store_game_copy, store_ruleset
from arena.programs.source import Source
from arena.tournament.paired_test import Parting
from arena.tournament.verdict import PartedDeal

_MAX_DIVERGING_DEALS_LISTED = 100  # The maximum number of diverging deals that a result lists. Each must be replayed.


def terms_key(contest: Contest, file: GameFile | None, sources: Sequence[Source], *others: object) -> str:
    """Return a hash of everything that determines the games of a comparison or a tuning search.

    A later command with the same hash continues that comparison or search.
    """
    settings, ruleset = contest.settings, contest.ruleset
    rules = str(ruleset), ruleset.game.version, file and file.digest, settings.openings, to_builtins(settings.limits)
    bots = [(source.digest, sorted(source.grants)) for source in sources]
    return sha256(json.dumps([rules, bots, settings.seed, others]).encode()).hexdigest()


def open_store(
    league: LeagueDatabase, contest: Contest, bots: Sequence[BotRef], sources: Sequence[Source], new: bool
) -> ComparisonStore:
    """Store the bots, and open the recorded comparison that has the same bots and settings.

    Start a new comparison if there is none, or if `new` is true.
    """
    settings, ruleset, file = contest.settings, contest.ruleset, read_game_file(contest.settings.game)
    for bot in bots:
        check_not_barred(league, bot.bot_name)
    wanted = StoredRuleset.unstored(ruleset, settings.openings, settings.limits)
    wanted = find_edition(league, ruleset, wanted, file.digest if file else None)
    with league.writing():
        versions = [
            store_version(league, replace(source, name=bot.bot_name)) for bot, source in zip(bots, sources, strict=True)
        ]
        if versions[0] == versions[1]:
            raise BadInputError(
                f"{bots[0].name} and {bots[1].name} are the same version. Name another,"
                f" or leave out {setting('record')}."
            )
        key = terms_key(contest, file, sources, [version.id for version in versions])
        rules = store_ruleset(league, wanted)
        if new or not (number := find_comparison(league, rules, key)):
            field = [(version, source.grants) for version, source in zip(versions, sources, strict=True)]
            game_file = store_game_copy(league, file) if file else None
            number = begin_comparison(league, rules, key, field, settings.limits, game_file, settings.seed)
    return ComparisonStore(league, number, ruleset.sides, ruleset.game.version)


def parted_deals(
    league: LeagueDatabase, store: ComparisonStore, ruleset: Ruleset, partings: Sequence[Parting], is_direct: bool
) -> list[PartedDeal]:
    """Describe the deals in which the two bots played differently, those with the largest gap in results first."""
    ids, found = store.game_ids(), []
    for number, side, _ in sorted(partings, key=lambda one: one.result_gap, reverse=True)[:_MAX_DIVERGING_DEALS_LISTED]:
        games = [*games_by_id(league, ids[number])]
        turn, seat, actions = (
            _find_first_differing_turn(games, ruleset) if is_stepped(ruleset.game) else (None, None, [])
        )
        if is_direct and seat is not None and seat not in ruleset.sides[side]:
            games, actions, side = games[::-1], actions[::-1], 1 - side  # In that seat, A plays the second game.
        own = ruleset.sides[side][0]
        found.append(
            PartedDeal(
                games[0].label,
                [game.id for game in games],
                turn,
                seat,
                actions,
                [game.ranks[own] for game in games],
                [game.scores[own] for game in games],
            )
        )
    return found


def _find_first_differing_turn(
    games: Sequence[StoredGame], ruleset: Ruleset
) -> tuple[int | None, int | None, list[str]]:
    """Return the first turn in which two games of one deal differ, the seat that acted, and both actions in words."""
    states, turn = [ruleset.start(game.deal) for game in games], 0
    for steps in zip(
        *(replay_steps(state, game.moves) for state, game in zip(states, games, strict=True)), strict=False
    ):
        for (seat, action), (_, other) in zip(*steps, strict=True):
            turn += 1
            if action != other:
                return turn, seat, [states[0].describe(seat, one) for one in (action, other)]
    return None, None, []
