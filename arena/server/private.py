"""Queries for the data that only a bot's owner may read: their account, logs, printed output and seat files.

Every public function takes the competitor, and returns only their data. A version that the organiser ran under a bot's
name, without submitting it, does not belong to the competitor.
"""

from itertools import islice
from typing import Any

from arena.config.moments import iso_time
from arena.contest.stored import stored_settings
from arena.games.ruleset import RulesetSpec
from arena.league.bots import WITHDRAWN, Version, left_out_reasons, versions_owned_by
from arena.league.competitors import Competitor
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame, games_with_bot_output, watchable_games
from arena.league.logs import games_and_faults, latest_entry_with_output, latest_faults, latest_logs
from arena.league.practice import PracticeGame, find_practice, practice_of
from arena.league.tournaments import find_tournament, starting_times
from arena.league.uploads import StoredUpload, uploads_of
from arena.league.verify import outdated
from arena.records import LOG_CUT, Limits
from arena.server.limits import RequestError
from arena.site.charts import ranking_figures
from arena.site.replay import placings
from arena.site.ruleset_page import RulesetPage
from arena.text import escape_controls_in_lines
from arena.workbench.seat_record import MAX_SEAT_FILE_BYTES, MAX_SEAT_FILE_TURNS, seat_file, seat_record

_MAX_FAULTS_SHOWN = 10
_MAX_HEAT_LOGS_SHOWN = 5
_MAX_GAMES_WITH_PRINTS_SHOWN = 3
_MAX_GAMES_SEARCHED_FOR_PRINTS = 500
_MAX_LOG_CHARACTERS = 50_000
_NOT_YOUR_BOT_MESSAGE = "That is not one of your bots."


def own_account(
    league: LeagueDatabase, competitor: Competitor, table: RulesetPage | None
) -> tuple[list[dict[str, Any]], list[StoredUpload]]:
    """Return a competitor's bots and uploads, read in one transaction. The bots' ranks come from `table`."""
    with league.reading():
        left_out = left_out_reasons(league)
        bots = [
            {"id": one.bot_id, "name": one.name, "version": one.short, "retired": bool(one.retired)}
            | {"disqualified": bool(one.disqualified), "left_out": left_out.get(one.id)}
            | _rank_fields_of_version(table, one)
            | {"practice_games": [_describe_practice_game(game) for game in practice_of(league, one.bot_id)]}
            for one in versions_owned_by(league, competitor.id).values()
            if one.entered
        ]
        return bots, uploads_of(league, competitor.id)


def _rank_fields_of_version(page: RulesetPage | None, entered: Version) -> dict[str, Any]:
    """Return the rank, the range of likely ranks and the number of games of an entered version, as fields of `api/me`.

    Unknown fields are None. `page` comes from the live site, so the values obey the freeze.
    """
    fields: dict[str, Any] = dict.fromkeys(("rank", "best_rank", "worst_rank", "ranked", "earlier_rank")) | {"games": 0}
    if not page:
        return fields
    versions, table = page.versions.get(entered.name, []), page.standings
    fields["games"] = next((row.games for version, row in versions if version.id == entered.id), 0)
    shown = page.current.get(entered.name)
    # If the contest gives a bot params, the standings show the version with those params in place of the entered one.
    if not shown or (shown.id != entered.id and shown.files_submission != entered.submission):
        return fields
    row = table.rows[page.places[entered.name]]
    fields |= {"rank": row.rank, "games": row.games} | ({"left_out": WITHDRAWN} if row.status == "withdrawn" else {})
    if not row.rank:
        return fields
    rivals = [one for one in table.rows if one.rank and one.group == row.group and one is not row]
    fields |= {"best_rank": row.best_rank, "worst_rank": row.worst_rank, "ranked": len(rivals) + 1}
    earlier = [one for one in versions if 0 < (one[0].submission or 0) < (entered.submission or 0) and one[1].games]
    if (
        earlier
        and (merit := ranking_figures(table, max(earlier, key=lambda one: one[0].submission or 0)[1])[0]) is not None
    ):
        fields["earlier_rank"] = 1 + sum((ranking_figures(table, one)[0] or 0) > merit for one in rivals)
    return fields


def _describe_practice_game(practice: PracticeGame) -> dict[str, Any]:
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
    """Return the entered version of a competitor's bot. Raise `RequestError` if it is not theirs or cannot play."""
    owned = versions_owned_by(league, competitor.id).values()
    if not (version := next((one for one in owned if one.bot_id == bot and one.entered), None)):
        raise RequestError(403, _NOT_YOUR_BOT_MESSAGE)
    if version.retired or version.disqualified:
        ruling = "disqualified" if version.disqualified else "retired"
        raise RequestError(403, f"The organiser has {ruling} {version.name}, so it no longer plays.")
    return version


def own_logs(league: LeagueDatabase, competitor: Competitor, bot: int) -> dict[str, Any]:
    """Return the latest faults and process logs of a competitor's bot, and the text that it printed in a few games.

    Only submitted versions count.
    """
    owned = versions_owned_by(league, competitor.id)
    if not (versions := [one for one in owned.values() if one.bot_id == bot and one.files_submission]):
        raise RequestError(403, _NOT_YOUR_BOT_MESSAGE)
    began, latest = starting_times(league), latest_entry_with_output(league, versions)
    played, _ = games_and_faults(league, versions)

    def origin(tournament: int, version: int) -> dict[str, Any]:
        return {"version": owned[version].short, "tournament": tournament, "began": iso_time(began[tournament])}

    faults = [
        {
            "game": game,
            "kind": kind,
            "turn": turn,
            "message": _truncate_and_escape_log(message),
            **origin(tournament, version),
        }
        for tournament, version, game, kind, turn, message in latest_faults(league, versions, _MAX_FAULTS_SHOWN)
    ]
    prints = [one | origin(*latest) for one in _prints_from_first_games(league, *latest)] if latest else []
    logs = [
        {"text": _truncate_and_escape_log(text), **origin(*where)}
        for *where, text in latest_logs(league, versions, _MAX_HEAT_LOGS_SHOWN)
    ]
    named = {one["version"] for one in (*faults, *prints, *logs)}
    described = [
        {"version": one.short, "stored": iso_time(one.created), "entered": bool(one.entered)}
        | {"games": played[one.id]}
        for one in sorted(versions, key=lambda one: (one.entered, one.files_submission), reverse=True)
        if one.entered or one.short in named
    ]
    return {"versions": described, "faults": faults, "prints": prints, "logs": logs}


def _prints_from_first_games(league: LeagueDatabase, tournament: int, version: int) -> list[dict[str, Any]]:
    """Return the text that a version printed in the first few games of a tournament in which it printed any.

    The first games are used because a tournament stops storing the output of a bot that prints too much.
    """

    def printed(game: StoredGame) -> str:
        return "\n".join(
            f"turn {turn}: {text.rstrip()}" for turn, seat, text in game.logs if game.bots[seat].id == version
        )

    games = games_with_bot_output(league, tournament, version, _MAX_GAMES_SEARCHED_FOR_PRINTS)
    return list(
        islice(
            ({"game": game.id, "text": _truncate_and_escape_log(text)} for game in games if (text := printed(game))),
            _MAX_GAMES_WITH_PRINTS_SHOWN,
        )
    )


def own_prints(league: LeagueDatabase, competitor: Competitor, number: int) -> dict[str, Any]:
    """Return the printed output and the faults of a competitor's bots in the tournament game with this id."""
    return _describe_own_prints_and_faults(_require_watchable_game(league, number), competitor)


def own_practice_prints(league: LeagueDatabase, competitor: Competitor, number: int) -> dict[str, Any]:
    """Return the printed output and the faults of a competitor's bots in the practice game with this id."""
    return _describe_own_prints_and_faults(_require_practice_game(league, number).game, competitor)


def own_seat(league: LeagueDatabase, competitor: Competitor, number: int, seat: int) -> bytes:
    """Return the seat file, which lists one seat's turns as JSON, for a competitor's seat in a tournament's game."""
    tournament = find_tournament(league, (game := _require_watchable_game(league, number)).tournament)
    return _build_own_seat_file(game, tournament.rules, tournament.limits, competitor, seat)


def own_practice_seat(league: LeagueDatabase, competitor: Competitor, number: int, seat: int) -> bytes:
    """Return the seat file, which lists one seat's turns as JSON, for a competitor's seat in a practice game."""
    practice = _require_practice_game(league, number)
    return _build_own_seat_file(practice.game, practice.rules, stored_settings(league).limits, competitor, seat)


def _require_watchable_game(league: LeagueDatabase, number: int) -> StoredGame:
    if game := next(watchable_games(league, [number]), None):
        return game
    raise RequestError(
        404, f"There is no game {number}, or it is hidden until its deal has been played from every seat."
    )


def _require_practice_game(league: LeagueDatabase, number: int) -> PracticeGame:
    if practice := find_practice(league, number):
        return practice
    raise RequestError(404, "There is no such practice game.")


def _seats_of_competitor(game: StoredGame, competitor: Competitor) -> list[int]:
    return [seat for seat, bot in enumerate(game.bots) if bot.owner == competitor.id and bot.files_submission]


def _build_own_seat_file(
    game: StoredGame, rules: RulesetSpec, limits: Limits, competitor: Competitor, seat: int
) -> bytes:
    if seat not in _seats_of_competitor(game, competitor):
        raise RequestError(403, "That is not one of your seats.")
    too_long = RequestError(409, "This game is too long to download. Choose a shorter one.")
    if game.decisions[seat] > MAX_SEAT_FILE_TURNS:
        raise too_long
    try:
        why = outdated(game, ruleset := rules.load())
        data = b"" if why else seat_file(seat_record(game, ruleset, limits, seat))
    except Exception as error:  # The error's message could reveal details of a secret game.
        raise RequestError(409, f"The game's code is missing or fails ({type(error).__name__}).") from None
    if why:
        raise RequestError(409, f"This game has no turns to download: it was {why}")
    if len(data) > MAX_SEAT_FILE_BYTES:
        raise too_long
    return data


def _describe_own_prints_and_faults(game: StoredGame, competitor: Competitor) -> dict[str, Any]:
    seats = _seats_of_competitor(game, competitor)
    return {
        "seats": seats,
        "prints": [
            {"turn": turn, "seat": seat, "text": _truncate_and_escape_log(text)}
            for turn, seat, text in game.logs
            if seat in seats
        ],
        "cut": [
            {"turn": turn, "seat": seat} for turn, seat, text in game.logs if seat in seats and text.endswith(LOG_CUT)
        ],
        "faults": [
            {
                "turn": fault.turn,
                "seat": fault.seat,
                "kind": fault.kind,
                "message": _truncate_and_escape_log(fault.message),
            }
            for fault in game.faults
            if fault.seat in seats
        ],
    }


def _truncate_and_escape_log(text: str) -> str:
    return escape_controls_in_lines(text[-_MAX_LOG_CHARACTERS:].rstrip())
