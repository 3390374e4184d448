"""Selecting the subject of a review: one version of a bot, and its recorded games under one ruleset."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import NamedTuple

from arena.config.reading import Given
from arena.config.settings import FOR_REVIEW, RULES_AND_LIMITS, Settings
from arena.contest.contest import Contest, open_contest
from arena.errors import BadInputError
from arena.games.outside.base import cannot_step_message, is_stepped
from arena.games.ruleset import Ruleset, RulesetSpec
from arena.hints import hint, setting
from arena.league.bot_refs import find_bot, versions_called
from arena.league.bots import Version, versions_of, versions_with_files
from arena.league.contest import contest_table
from arena.league.database import LeagueDatabase, league_exists
from arena.league.games import StoredGame, find_stored_game, newest_games_of, outcomes
from arena.league.tournaments import StoredTournament, all_tournaments, fields_of, find_tournament
from arena.league.verify import outdated
from arena.standings.games import version_ids_matching
from arena.text import counted, listed

_MAX_REVIEWED_GAMES = 5000  # Only the newest games are used.


class Scope(NamedTuple):
    """The filters with which the user has limited a review to some of the bot's games."""

    losses: bool = False
    opponent: str | None = None
    game: int | None = None
    tournament: int | None = None


@dataclass(frozen=True)
class Subject:
    """The bot version that is reviewed, with its recorded games and the rules under which they were played."""

    version: Version
    games: list[StoredGame]  # The games are in a random order, so that the first ones are a fair sample.
    scope: Scope
    rules: RulesetSpec
    ruleset: Ruleset
    contest: Contest  # The contest, with the rules and the limits of the games.
    notes: list[str]

    def sides_in(self, game: StoredGame) -> list[tuple[int, ...]]:
        """Return the sides that the reviewed bot played in a game, each as a tuple of seats."""
        return [side for side in self.ruleset.sides if game.bots[side[0]].id == self.version.id]

    def is_selected(self, game: StoredGame) -> bool:
        """Return whether a game's differences count towards the habits.

        In a review of losses, only lost games count. The other games help only to estimate the cost of a move.
        """
        seats = [side[0] for side in self.sides_in(game)]
        return not self.scope.losses or "losses" in outcomes(game.ranks, seats, False)


def find_subject(folder: Path, bot: str, scope: Scope, given: Given) -> Subject:
    """Find the bot version and the recorded games to review. Raise `BadInputError` if there are none.

    Call this in the user's own thread, because it loads the game's code.
    """
    if scope.game is not None and scope != Scope(game=scope.game):
        raise BadInputError(f"{setting('game')} chooses one game. Leave out the other filters.")
    if not league_exists(folder):
        raise BadInputError(
            f"there is no league in {folder}, and a review needs recorded games. {_advice_on_recording_games()}"
        )
    contest, notes = open_contest(folder, given, FOR_REVIEW - {"duration", "seed"}), list[str]()
    with LeagueDatabase(folder) as league, league.reading():
        one_game = None if scope.game is None else find_stored_game(league, scope.game)
        if (number := one_game.tournament if one_game else scope.tournament) is not None:
            tournaments = [find_tournament(league, number, comparisons=True)]
        else:
            tournaments = [one for one in all_tournaments(league, comparisons=True) if not one.void]
        fields = fields_of(league, [one.id for one in tournaments])
        played = {
            one.id: one_game.bots if one_game else [entry.version for entry in field if entry.games]
            for one, field in zip(tournaments, fields, strict=True)
        }
        version = _choose_version_to_review(
            league, bot, [one for field in played.values() for one in field], scope, notes
        )
        tournaments = _select_tournaments_with_latest_rules(
            league, [one for one in tournaments if version in played[one.id]], notes
        )
        ruleset = (latest := tournaments[-1]).rules.load()
        if not is_stepped(ruleset.game):
            raise BadInputError(f"{cannot_step_message(ruleset.game)} A review needs that.")
        games: Iterable[StoredGame] = (
            [one_game] if one_game else newest_games_of(league, version.id, [one.id for one in tournaments])
        )
        if scope.opponent is not None:
            met = {one for tournament in tournaments for one in played[tournament.id]} - {version}
            opponents = version_ids_matching(league, scope.opponent, met)
            games = (game for game in games if any(one.id in opponents for one in game.bots))
        chosen = _select_reviewable_games(games, version, ruleset, notes)
    Random(0).shuffle(chosen)
    subject = Subject(
        version, chosen, scope, latest.rules, ruleset, _apply_tournament_rules_and_limits(latest, contest), notes
    )
    if not any(map(subject.is_selected, chosen)):
        what = "lost game" if scope.losses and chosen else "game"
        raise BadInputError(
            " ".join([f"{version.name} has no {what} to review.", *notes, _advice_on_recording_games()])
        )
    return subject


def _advice_on_recording_games() -> str:
    return f"To record games, use {hint('`arena run` or `arena compare --record`', '`run` or `compare(record=True)`')}."


def _choose_version_to_review(
    league: LeagueDatabase, text: str, played: list[Version], scope: Scope, notes: list[str]
) -> Version:
    """Return the version that the user named or, if that has no games, the same bot's latest version that has games."""
    called, exact = _find_all_and_current_versions(league, text)
    if found := [one for one in played if one in (called if exact is None else exact)]:
        return found[-1]
    if found := [one for one in played if one in called]:
        notes.append(
            f"{text} has no games as it is now, so this reviews its version {found[-1].label}."
            f" {_advice_on_recording_games()}"
        )
        return found[-1]
    if scope.game is not None or scope.tournament is not None:
        where = f"game {scope.game}" if scope.game is not None else f"tournament {scope.tournament}"
        raise BadInputError(
            f"{text} did not play in {where}. Choose from: {listed(sorted({one.name for one in played}))}."
        )
    raise BadInputError(f"{text} has no recorded games. {_advice_on_recording_games()}")


def _find_all_and_current_versions(league: LeagueDatabase, text: str) -> tuple[list[Version], list[Version] | None]:
    """Return all versions of the named bot, and the versions that the name or path refers to now.

    The second item is None if any version is acceptable.
    """
    if called := versions_called(league, text):
        return called, [one for one in called if one.entered] or None
    bot = find_bot(text, league, entering=False)
    if not bot.path:
        return [bot.version] if bot.version else [], None
    same_files = versions_with_files(league, bot.source(league, sys.maxsize).files_digest).values()
    called = versions_of(league, bot.name)
    return called, [one for one in same_files if one in called] or [*same_files]


def _select_tournaments_with_latest_rules(
    league: LeagueDatabase, tournaments: list[StoredTournament], notes: list[str]
) -> list[StoredTournament]:
    """Return only the tournaments that have the same rules as the latest one.

    The latest is chosen among the tournaments of the contest's standings table, if there are any.
    """
    table = contest_table(league)
    latest = max(tournaments, key=lambda one: (one.ruleset == table, one.id)).own_ruleset

    def has_same_rules(one: StoredTournament) -> bool:
        return one.own_ruleset.is_like(latest) and one.own_ruleset.edition == latest.edition

    if others := [one.id for one in tournaments if not has_same_rules(one)]:
        notes.append(f"Its games under other rules are left out. To review some: {setting('tournament', others[-1])}")
    return [*filter(has_same_rules, tournaments)]


def _select_reviewable_games(
    games: Iterable[StoredGame], version: Version, ruleset: Ruleset, notes: list[str]
) -> list[StoredGame]:
    """Return the games that can be reviewed, and add notes about the others.

    Duplicates, games under outdated rules and games in which the bot had a fault are left out.
    """
    kept: dict[object, StoredGame] = {}  # Comparisons with the same seed may each have stored an identical game.
    faulted = old = 0
    for game in games:
        if len(kept) == _MAX_REVIEWED_GAMES:
            notes.append(f"Only its newest {_MAX_REVIEWED_GAMES:,} games are considered.")
            break
        if outdated(game, ruleset):
            old += 1
        elif any(game.bots[fault.seat].id == version.id for fault in game.faults):
            faulted += 1
        else:
            seats = tuple(bot.id == version.id for bot in game.bots)
            kept.setdefault((game.deal, game.moves, seats), replace(game, logs=[]))
    if faulted:
        notes.append(f"Left out {counted(faulted, 'game')} in which it had a fault. `arena check` helps with faults.")
    if old:
        notes.append(f"Left out {counted(old, 'game')} of another version of the rules.")
    return [*kept.values()]


def _apply_tournament_rules_and_limits(tournament: StoredTournament, contest: Contest) -> Contest:
    """Return the contest with a tournament's rules and limits. The command's flags still override them."""
    limits = {keyword: getattr(tournament.limits, keyword) for keyword in tournament.limits.__struct_fields__}
    terms = Settings(tournament.rules._asdict() | limits).only(RULES_AND_LIMITS)
    return replace(contest, settings=contest.settings | terms | contest.given.flags.only(RULES_AND_LIMITS), notes=())
