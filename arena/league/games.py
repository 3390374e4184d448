"""Queries that read recorded games.

A game is *watchable* if it may be shown to competitors. A replay shows all the cards of a deal, so a game becomes
watchable only when no bot can be given that deal again.
"""

import re
import struct
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from os import PathLike
from typing import Any, Literal

from msgspec import msgpack

from arena.errors import BadInputError
from arena.games.ruleset import RulesetSpec
from arena.hints import hint
from arena.league.bots import Version, versions_by_id
from arena.league.database import LeagueDatabase, id_list
from arena.league.deals import superseded_deals
from arena.league.rulesets import all_rulesets
from arena.league.rulings import has_separated_bots, separated_bots
from arena.league.schema import SEAT
from arena.records import Fault, GameRecord, Sides, by_seat

# A game is watchable once all rotations of its deal are played, or its tournament has finished. In a game for one
# player all bots get the same deals, so there only the end of the tournament counts.
_IS_WATCHABLE_SQL = """(
    length(circle) > 4 AND played = (1 << length(circle) / 4) - 1
    OR (SELECT finished FROM tournaments WHERE tournaments.id = games.tournament) IS NOT NULL
)"""

# "games" matches every game. A draw is neither a win nor a loss.
Outcome = Literal["games", "wins", "losses", "faults"]


@dataclass(slots=True)
class StoredGame:
    """A recorded game, with its moves, results, faults and logs. Lists with an item for each seat are in seat order."""

    id: int
    tournament: int
    label: str  # The deal's public label. It starts with a letter so that a spreadsheet does not read it as a number.
    deal: bytes
    rated: bool
    rules_version: int
    moves: bytes
    bots: list[Version]
    scores: list[float]
    ranks: list[int]
    seconds: list[float]
    decisions: list[int]
    stats: dict[str, Any]
    faults: list[Fault]
    logs: list[tuple[int, int, str]]  # (turn, seat, text)
    openings: int  # A step was played at random if it began before this many decisions had been made.


def unstored_game(
    number: int, deal: bytes, rules_version: int, bots: list[Version], record: GameRecord, rules: RulesetSpec
) -> StoredGame:
    """Build a `StoredGame` from a record that belongs to no tournament, such as a practice game's."""
    return StoredGame(
        id=number,
        tournament=0,
        label="",
        deal=deal,
        rated=False,
        rules_version=rules_version,
        moves=record.moves,
        bots=bots,
        scores=[int(score) if float(score).is_integer() else score for score in record.scores],
        ranks=record.ranks,
        seconds=record.seconds,
        decisions=record.decisions,
        stats=record.stats,
        faults=record.faults,
        logs=record.logs,
        openings=rules.openings,
    )


def games_of(
    league: LeagueDatabase,
    tournaments: Sequence[int],
    with_faults: bool = False,
    having: Iterable[Collection[int]] = (),
) -> Iterator[StoredGame]:
    """Yield the games of these tournaments, in the order in which they were recorded.

    `with_faults` selects only games that had a fault. `having` holds sets of version ids, and selects only the games in
    which a version from each set played.
    """
    where = f"games.tournament IN ({id_list(tournaments)})" + " AND games.id IN (SELECT game FROM faults)" * with_faults
    where += "".join(f" AND {_sql_has_any_version(league, versions)}" for versions in having)
    return _select_games(league, where, superseded=chain(*superseded_deals(league, tournaments).values()))


def _sql_has_any_version(league: LeagueDatabase, versions: Collection[int]) -> str:
    """Return an SQL condition that is true for a deal in which one of these versions has a seat."""
    (seats,) = league.one("SELECT coalesce(max(players), 1) FROM rulesets")
    packed = ", ".join(f"x'{struct.pack('<I', version).hex()}'" for version in versions)
    tests = (f"WHEN substr(circle, {4 * place + 1}, 4) IN ({packed}) THEN 1" for place in range(seats))
    return f"CASE {' '.join(tests)} END"


def games_by_id(league: LeagueDatabase, ids: Iterable[int]) -> Iterator[StoredGame]:
    return _select_games(league, f"games.id IN ({id_list(ids)})")


def newest_games_of(league: LeagueDatabase, version: int, tournaments: Iterable[int]) -> Iterator[StoredGame]:
    """Yield a version's games in these tournaments, newest first."""
    where = f"games.tournament IN ({id_list(tournaments)}) AND {_sql_has_any_version(league, [version])}"
    return _select_games(league, where, order="DESC")


def watchable_games(league: LeagueDatabase, ids: Iterable[int]) -> Iterator[StoredGame]:
    """Yield the games with these ids that may be shown to competitors, because no bot can get their deals again."""
    return _select_games(league, f"games.id IN ({id_list(ids)}) AND {_IS_WATCHABLE_SQL}")


def games_with_bot_output(league: LeagueDatabase, tournament: int, version: int, limit: int) -> Iterator[StoredGame]:
    """Yield up to `limit` of a version's first games in which any bot printed output. Only watchable games count."""
    found = league.rows(
        "SELECT games.id FROM games CROSS JOIN deals ON deals.id = deal"
        f" WHERE games.tournament = ? AND logs IS NOT NULL AND instr(circle, ?) AND {_IS_WATCHABLE_SQL} LIMIT ?",
        *(tournament, struct.pack("<I", version), limit),
    )
    return games_by_id(league, [number for (number,) in found])


def latest_games_of(
    league: LeagueDatabase,
    version: int,
    tournaments: Iterable[int],
    sides: Sides,
    outcome: Outcome,
    before: int,
    limit: int,
) -> list[StoredGame]:
    """Return up to `limit` of a version's latest watchable games that have this outcome, newest first.

    Only games with an id below `before` count.
    """
    rows = league.rows(
        "SELECT games.id, circle, rotation, results FROM games CROSS JOIN deals ON deals.id = deal WHERE games.id < ?"
        f" AND games.tournament IN ({id_list(tournaments)}) AND instr(circle, ?) AND {_IS_WATCHABLE_SQL}"
        " ORDER BY 1 DESC",
        *(before, struct.pack("<I", version)),
    )

    def has_outcome(circle: bytes, rotation: int, results: bytes) -> bool:
        ids, size = struct.unpack(f"<{len(sides)}I", circle), len(results) // len(sides)
        seats = list(SEAT.iter_unpack(results[rotation * size : (rotation + 1) * size]))
        own = [
            seat
            for side, one in zip(sides, ids[rotation:] + ids[:rotation], strict=True)
            if one == version
            for seat in side
        ]
        return bool(own) and outcome in outcomes([seat[0] for seat in seats], own, any(seats[at][1] for at in own))

    found = list(islice((number for number, *rest in rows if has_outcome(*rest)), limit))
    return list(games_by_id(league, found))[::-1]


def games_with_stages(league: LeagueDatabase, tournament: int) -> Iterator[tuple[int, int, int]]:
    """Yield (game id, stage, id of one seated version) for each watchable game of a tournament, newest first."""
    for number, stage, circle in league.rows(
        "SELECT games.id, stage, circle FROM games CROSS JOIN deals ON deals.id = deal"
        f" WHERE games.tournament = ? AND {_IS_WATCHABLE_SQL} ORDER BY 1 DESC",
        tournament,
    ):
        yield number, stage, struct.unpack_from("<I", circle)[0]


def outcomes(ranks: Sequence[int], seats: Sequence[int], faulted: bool) -> set[Outcome]:
    """Return the categories that a game falls in for the bot in these seats: "games", "wins", "losses", "faults"."""
    best = min(ranks[seat] for seat in seats)
    holds: dict[Outcome, bool] = {"games": True, "wins": best == 1 < max(ranks), "losses": best > 1, "faults": faulted}
    return {outcome for outcome, does in holds.items() if does}


def all_game_ids(league: LeagueDatabase) -> list[int]:
    return [number for (number,) in league.rows("SELECT id FROM games ORDER BY id")]


def games_of_deals(league: LeagueDatabase, labels: Iterable[int]) -> Iterator[StoredGame]:
    """Yield the games of the deals with these labels, if they may be shown to competitors."""
    return _select_games(
        league, f"deal IN (SELECT id FROM deals WHERE label IN ({id_list(labels)})) AND {_IS_WATCHABLE_SQL}"
    )


def stats_by_deal(league: LeagueDatabase, tournaments: Sequence[int]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the deal's label and the game's stats for each rated game of these tournaments."""
    where = f"deals.tournament IN ({id_list(tournaments)}) AND rated"
    where += f" AND deal NOT IN ({id_list(chain(*superseded_deals(league, tournaments).values()))})"
    for label, stats in league.rows(
        f"SELECT label, stats FROM games CROSS JOIN deals ON deals.id = deal WHERE {where}"
    ):
        yield label, msgpack.decode(stats) if stats else {}


def has_game(league: LeagueDatabase, number: int) -> bool:
    return bool(league.one("SELECT 1 FROM games WHERE id = ?", number))


def game_spans(league: LeagueDatabase, tournaments: Iterable[int]) -> list[tuple[int, int, int]]:
    """Return (tournament id, first game id, last game id) for each given tournament with games, newest first."""
    where = f"tournament IN ({id_list(tournaments)})"
    return league.rows(
        f"SELECT tournament, min(id), max(id) FROM games WHERE {where} GROUP BY 1 ORDER BY 1 DESC"
    ).fetchall()


def is_game_id(given: object) -> bool:
    """Return whether an argument is a game's number, and not a name or a path."""
    return not isinstance(given, str | PathLike) or bool(re.fullmatch(r"\s*[#-]?\d+\s*", str(given)))


def find_stored_game(league: LeagueDatabase, given: str | int) -> StoredGame:
    """Return the game with this number, such as 12 or "#12". Raise `BadInputError` if there is none."""
    text = str(given).strip().removeprefix("#")
    if text.isdecimal() and len(text) < 19 and (game := next(_select_games(league, "games.id = ?", int(text)), None)):
        return game
    (last,) = league.one("SELECT max(id) FROM games")
    known = (
        f"The league has games 1 to {last}{hint('; `arena games` lists them', '')}."
        if last
        else "The league has no games yet."
    )
    raise BadInputError(f'there is no game "{given}". {known}')


def _select_games(
    league: LeagueDatabase, where: str, *values: Any, superseded: Iterable[int] = (), order: str = "ASC"
) -> Iterator[StoredGame]:
    """Yield the games that match `where`, an SQL condition on the tables `games` and `deals`.

    The games of `superseded` deals are marked as unrated.
    """
    rows = league.rows(
        f"SELECT games.id, games.tournament, label, luck, rated AND deal NOT IN ({id_list(superseded)}), rules_version,"
        " moves, circle, rotation, results, stats, logs, ruleset FROM games CROSS JOIN deals ON deals.id = deal"
        f" WHERE {where} ORDER BY games.id {order}",
        *values,
    )
    versions, rulesets = dict[int, Version](), all_rulesets(league)
    void = {number for (number,) in league.rows("SELECT id FROM tournaments WHERE void")}
    separated = separated_bots(league)
    sides = {number: one.sides for number, one in rulesets.items()}
    for number, tournament, label, luck, rated, rules, moves, circle, rotation, results, stats, logs, ruleset in rows:
        ids = struct.unpack(f"<{len(circle) // 4}I", circle)
        # A league can have too many versions to load them all.
        if unseen := [one for one in ids if one not in versions]:
            versions |= versions_by_id(league, unseen)
        size = rulesets[ruleset].players * SEAT.size
        ranks, faulted, scores, seconds, decisions = zip(
            *SEAT.iter_unpack(results[rotation * size : (rotation + 1) * size]), strict=True
        )
        query = "SELECT seat, kind, turn, message FROM faults WHERE game = ? ORDER BY seat"
        seated = [versions[one] for one in ids[rotation:] + ids[:rotation]]
        is_excluded = any(one.disqualified for one in seated) or has_separated_bots(seated, separated)
        counts = bool(rated) and tournament not in void and not is_excluded
        yield StoredGame(
            *(number, tournament, f"d{label:016x}", luck, counts, rules, moves),
            bots=by_seat(seated, sides[ruleset]),
            scores=[int(score) if score.is_integer() else score for score in scores],
            ranks=list(ranks),
            seconds=list(seconds),
            decisions=list(decisions),
            stats=msgpack.decode(stats) if stats else {},
            faults=[Fault(*row) for row in league.rows(query, number)] if any(faulted) else [],
            logs=msgpack.decode(logs, type=list[tuple[int, int, str]]) if logs else [],
            openings=rulesets[ruleset].openings,
        )
