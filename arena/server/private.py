"""What only a bot's owner may read. Every function here starts from the competitor.

What the organiser has run under a bot's name, without submitting it, is not the competitor's.
"""

from itertools import islice
from typing import Any

from arena.config.moments import iso_time
from arena.contest.stored import stored_settings
from arena.games.ruleset import RulesetSpec
from arena.league.bots import Version, left_out_reasons, versions_owned_by
from arena.league.competitors import Competitor
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame, games_with_prints, watchable_games
from arena.league.logs import games_and_faults, last_logged_in, latest_faults, latest_logs
from arena.league.practice import PracticeGame, find_practice, practice_of
from arena.league.tournaments import find_tournament, starting_times
from arena.league.uploads import StoredUpload, uploads_of
from arena.league.verify import outdated
from arena.records import LOG_CUT, Limits
from arena.server.limits import RequestError
from arena.server.own_rank import rank_of
from arena.site.replay import placings
from arena.site.ruleset_page import RulesetPage
from arena.text import escape_controls_in_lines
from arena.workbench.seat_record import MOST_BYTES, MOST_TURNS, seat_file, seat_record

_FAULTS, _HEATS, _GAMES = 10, 5, 3
_GAMES_SEARCHED = 500
_LONGEST_TEXT = 50_000
_NOT_YOURS = "That is not one of your bots."


def own_account(
    league: LeagueDatabase, competitor: Competitor, table: RulesetPage | None
) -> tuple[list[dict[str, Any]], list[StoredUpload]]:
    """Return their bots and their uploads, as of one moment. The ranks are those in `table`."""
    with league.reading():
        left_out = left_out_reasons(league)
        bots = [
            {"id": one.bot_id, "name": one.name, "version": one.short, "retired": bool(one.retired)}
            | {"disqualified": bool(one.disqualified), "left_out": left_out.get(one.id)}
            | rank_of(table, one)
            | {"practice_games": [_practice_game(game) for game in practice_of(league, one.bot_id)]}
            for one in versions_owned_by(league, competitor.id).values()
            if one.entered
        ]
        return bots, uploads_of(league, competitor.id)


def _practice_game(practice: PracticeGame) -> dict[str, Any]:
    sides = [
        {"rank": one.rank, "bot": one.bot.name, "score": one.score, "own": one.bot == practice.version}
        | {"faults": [{"kind": fault.kind, "turn": fault.turn} for fault in one.faults]}
        for one in placings(practice.game, practice.rules.sides)
    ]
    return {
        "id": practice.game.id,
        "played": iso_time(practice.played),
        "version": practice.version.short,
        "sides": sides,
    }


def own_active_version(league: LeagueDatabase, competitor: Competitor, bot: int) -> Version:
    owned = versions_owned_by(league, competitor.id).values()
    if not (version := next((one for one in owned if one.bot_id == bot and one.entered), None)):
        raise RequestError(403, _NOT_YOURS)
    if version.retired or version.disqualified:
        ruling = "disqualified" if version.disqualified else "retired"
        raise RequestError(403, f"The organiser has {ruling} {version.name}, so it plays no more.")
    return version


def own_logs(league: LeagueDatabase, competitor: Competitor, bot: int) -> dict[str, Any]:
    """The latest faults and process logs of its submitted versions, and its prints in a few games."""
    owned = versions_owned_by(league, competitor.id)
    if not (versions := [one for one in owned.values() if one.bot_id == bot and one.files_submission]):
        raise RequestError(403, _NOT_YOURS)
    began, latest = starting_times(league), last_logged_in(league, versions)
    played, _ = games_and_faults(league, versions)

    def origin(tournament: int, version: int) -> dict[str, Any]:
        return {"version": owned[version].short, "tournament": tournament, "began": iso_time(began[tournament])}

    faults = [
        {"game": game, "kind": kind, "turn": turn, "message": _shown(message), **origin(tournament, version)}
        for tournament, version, game, kind, turn, message in latest_faults(league, versions, _FAULTS)
    ]
    prints = [one | origin(*latest) for one in _first_prints(league, *latest)] if latest else []
    logs = [{"text": _shown(text), **origin(*where)} for *where, text in latest_logs(league, versions, _HEATS)]
    named = {one["version"] for one in (*faults, *prints, *logs)}
    described = [
        {"version": one.short, "stored": iso_time(one.created), "entered": bool(one.entered)}
        | {"games": played[one.id]}
        for one in sorted(versions, key=lambda one: (one.entered, one.files_submission), reverse=True)
        if one.entered or one.short in named
    ]
    return {"versions": described, "faults": faults, "prints": prints, "logs": logs}


def _first_prints(league: LeagueDatabase, tournament: int, version: int) -> list[dict[str, Any]]:
    """The first, since a tournament stops keeping the prints of a bot that prints too much."""

    def printed(game: StoredGame) -> str:
        return "\n".join(
            f"turn {turn}: {text.rstrip()}" for turn, seat, text in game.logs if game.bots[seat].id == version
        )

    games = games_with_prints(league, tournament, version, _GAMES_SEARCHED)
    return list(islice(({"game": game.id, "text": _shown(text)} for game in games if (text := printed(game))), _GAMES))


def own_prints(league: LeagueDatabase, competitor: Competitor, number: int) -> dict[str, Any]:
    return _prints(_watchable(league, number), competitor)


def own_practice_prints(league: LeagueDatabase, competitor: Competitor, number: int) -> dict[str, Any]:
    return _prints(_practice(league, number).game, competitor)


def own_seat(league: LeagueDatabase, competitor: Competitor, number: int, seat: int) -> bytes:
    """Return the file of one of their seats in a tournament's game."""
    tournament = find_tournament(league, (game := _watchable(league, number)).tournament)
    return _seat_file(game, tournament.rules, tournament.limits, competitor, seat)


def own_practice_seat(league: LeagueDatabase, competitor: Competitor, number: int, seat: int) -> bytes:
    practice = _practice(league, number)
    return _seat_file(practice.game, practice.rules, stored_settings(league).limits, competitor, seat)


def _watchable(league: LeagueDatabase, number: int) -> StoredGame:
    if game := next(watchable_games(league, [number]), None):
        return game
    raise RequestError(404, f"There is no game {number}, or its deal has still to be played from other seats.")


def _practice(league: LeagueDatabase, number: int) -> PracticeGame:
    if practice := find_practice(league, number):
        return practice
    raise RequestError(404, "There is no such practice game.")


def _own_seats(game: StoredGame, competitor: Competitor) -> list[int]:
    return [seat for seat, bot in enumerate(game.bots) if bot.owner == competitor.id and bot.files_submission]


def _seat_file(game: StoredGame, rules: RulesetSpec, limits: Limits, competitor: Competitor, seat: int) -> bytes:
    if seat not in _own_seats(game, competitor):
        raise RequestError(403, "That is not one of your seats.")
    too_long = RequestError(409, "This game is too long to download. Choose a shorter one.")
    if game.decisions[seat] > MOST_TURNS:
        raise too_long
    try:
        why = outdated(game, ruleset := rules.load())
        data = b"" if why else seat_file(seat_record(game, ruleset, limits, seat))
    except Exception as error:  # The message of a secret game's error is not for competitors.
        raise RequestError(409, f"The game's code is missing or fails ({type(error).__name__}).") from None
    if why:
        raise RequestError(409, f"This game has no turns to download: it was {why}")
    if len(data) > MOST_BYTES:
        raise too_long
    return data


def _prints(game: StoredGame, competitor: Competitor) -> dict[str, Any]:
    seats = _own_seats(game, competitor)
    return {
        "seats": seats,
        "prints": [
            {"turn": turn, "seat": seat, "text": _shown(text)} for turn, seat, text in game.logs if seat in seats
        ],
        "cut": [
            {"turn": turn, "seat": seat} for turn, seat, text in game.logs if seat in seats and text.endswith(LOG_CUT)
        ],
        "faults": [
            {"turn": fault.turn, "seat": fault.seat, "kind": fault.kind, "message": _shown(fault.message)}
            for fault in game.faults
            if fault.seat in seats
        ],
    }


def _shown(text: str) -> str:
    return escape_controls_in_lines(text[-_LONGEST_TEXT:].rstrip())
