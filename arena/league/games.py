"""Reading recorded games."""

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
from arena.league.pairs import has_separated_bots, separated_bots
from arena.league.rulesets import all_rulesets
from arena.league.schema import SEAT
from arena.records import Fault, GameRecord, Sides, by_seat

# A replay shows all the cards of a deal, so it waits until no bot can be dealt them again. Where bots play alone,
# all get the same deals.
_WATCHABLE = """(
    length(circle) > 4 AND played = (1 << length(circle) / 4) - 1
    OR (SELECT finished FROM tournaments WHERE tournaments.id = games.tournament) IS NOT NULL
)"""

Outcome = Literal["games", "wins", "losses", "faults"]  # The first is any. A draw is neither a win nor a loss.


@dataclass(slots=True)
class StoredGame:
    """Its lists are in seat order."""

    id: int
    tournament: int
    label: str  # Of its deal, to be shown in place of it. Its first letter keeps a spreadsheet from seeing a number.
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
    openings: int  # A step that begins before so many decisions are made was played at random.


def unstored_game(
    number: int, deal: bytes, rules_version: int, bots: list[Version], record: GameRecord, rules: RulesetSpec
) -> StoredGame:
    """Describe a game that belongs to no tournament, such as a practice game."""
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
    """Yield the games in the order in which they were recorded.

    `having` holds sets of versions. A game is kept only if a version from each set played in it.
    """
    where = f"games.tournament IN ({id_list(tournaments)})" + " AND games.id IN (SELECT game FROM faults)" * with_faults
    where += "".join(f" AND {_seats_any(league, versions)}" for versions in having)
    return _select(league, where, superseded=chain(*superseded_deals(league, tournaments).values()))


def _seats_any(league: LeagueDatabase, versions: Collection[int]) -> str:
    """Return SQL that is true for a deal whose circle has one of these versions."""
    (seats,) = league.one("SELECT coalesce(max(players), 1) FROM rulesets")
    packed = ", ".join(f"x'{struct.pack('<I', version).hex()}'" for version in versions)
    tests = (f"WHEN substr(circle, {4 * place + 1}, 4) IN ({packed}) THEN 1" for place in range(seats))
    return f"CASE {' '.join(tests)} END"


def games_by_id(league: LeagueDatabase, ids: Iterable[int]) -> Iterator[StoredGame]:
    return _select(league, f"games.id IN ({id_list(ids)})")


def newest_games_of(league: LeagueDatabase, version: int, tournaments: Iterable[int]) -> Iterator[StoredGame]:
    """Yield a version's games, the newest first."""
    where = f"games.tournament IN ({id_list(tournaments)}) AND {_seats_any(league, [version])}"
    return _select(league, where, order="DESC")


def watchable_games(league: LeagueDatabase, ids: Iterable[int]) -> Iterator[StoredGame]:
    """Those of these games that may be shown to a competitor."""
    return _select(league, f"games.id IN ({id_list(ids)}) AND {_WATCHABLE}")


def games_with_prints(league: LeagueDatabase, tournament: int, version: int, most: int) -> Iterator[StoredGame]:
    """A version's first watchable games in which any bot printed."""
    found = league.rows(
        "SELECT games.id FROM games CROSS JOIN deals ON deals.id = deal"
        f" WHERE games.tournament = ? AND logs IS NOT NULL AND instr(circle, ?) AND {_WATCHABLE} LIMIT ?",
        *(tournament, struct.pack("<I", version), most),
    )
    return games_by_id(league, [number for (number,) in found])


def latest_games_of(
    league: LeagueDatabase,
    version: int,
    tournaments: Iterable[int],
    sides: Sides,
    outcome: Outcome,
    before: int,
    most: int,
) -> list[StoredGame]:
    """A version's last watchable games with lower ids than `before`, the newest first."""
    rows = league.rows(
        "SELECT games.id, circle, rotation, results FROM games CROSS JOIN deals ON deals.id = deal WHERE games.id < ?"
        f" AND games.tournament IN ({id_list(tournaments)}) AND instr(circle, ?) AND {_WATCHABLE} ORDER BY 1 DESC",
        *(before, struct.pack("<I", version)),
    )

    def fits(circle: bytes, rotation: int, results: bytes) -> bool:
        ids, size = struct.unpack(f"<{len(sides)}I", circle), len(results) // len(sides)
        seats = list(SEAT.iter_unpack(results[rotation * size : (rotation + 1) * size]))
        own = [
            seat
            for side, one in zip(sides, ids[rotation:] + ids[:rotation], strict=True)
            if one == version
            for seat in side
        ]
        return bool(own) and outcome in outcomes([seat[0] for seat in seats], own, any(seats[at][1] for at in own))

    found = list(islice((number for number, *rest in rows if fits(*rest)), most))
    return list(games_by_id(league, found))[::-1]


def games_with_stages(league: LeagueDatabase, tournament: int) -> Iterator[tuple[int, int, int]]:
    """Yield the id, the stage and one of the versions of each watchable game of a tournament, the newest first."""
    for number, stage, circle in league.rows(
        "SELECT games.id, stage, circle FROM games CROSS JOIN deals ON deals.id = deal"
        f" WHERE games.tournament = ? AND {_WATCHABLE} ORDER BY 1 DESC",
        tournament,
    ):
        yield number, stage, struct.unpack_from("<I", circle)[0]


def outcomes(ranks: Sequence[int], seats: Sequence[int], faulted: bool) -> set[Outcome]:
    """Of a game, for the bot in these seats."""
    best = min(ranks[seat] for seat in seats)
    holds: dict[Outcome, bool] = {"games": True, "wins": best == 1 < max(ranks), "losses": best > 1, "faults": faulted}
    return {outcome for outcome, does in holds.items() if does}


def all_game_ids(league: LeagueDatabase) -> list[int]:
    return [number for (number,) in league.rows("SELECT id FROM games ORDER BY id")]


def games_of_deals(league: LeagueDatabase, labels: Iterable[int]) -> Iterator[StoredGame]:
    """Yield the watchable games of the deals with these labels."""
    return _select(league, f"deal IN (SELECT id FROM deals WHERE label IN ({id_list(labels)})) AND {_WATCHABLE}")


def stats_by_deal(league: LeagueDatabase, tournaments: Sequence[int]) -> Iterator[tuple[int, dict[str, Any]]]:
    """For each rated game, the label of its deal and its stats."""
    where = f"deals.tournament IN ({id_list(tournaments)}) AND rated"
    where += f" AND deal NOT IN ({id_list(chain(*superseded_deals(league, tournaments).values()))})"
    for label, stats in league.rows(
        f"SELECT label, stats FROM games CROSS JOIN deals ON deals.id = deal WHERE {where}"
    ):
        yield label, msgpack.decode(stats) if stats else {}


def has_game(league: LeagueDatabase, number: int) -> bool:
    return bool(league.one("SELECT 1 FROM games WHERE id = ?", number))


def game_spans(league: LeagueDatabase, tournaments: Iterable[int]) -> list[tuple[int, int, int]]:
    """(tournament, its first game, its last game), the newest first."""
    where = f"tournament IN ({id_list(tournaments)})"
    return league.rows(
        f"SELECT tournament, min(id), max(id) FROM games WHERE {where} GROUP BY 1 ORDER BY 1 DESC"
    ).fetchall()


def is_game_id(given: object) -> bool:
    """Return whether the user gave a game's number, where a name or a path is allowed too."""
    return not isinstance(given, str | PathLike) or bool(re.fullmatch(r"\s*[#-]?\d+\s*", str(given)))


def find_stored_game(league: LeagueDatabase, given: str | int) -> StoredGame:
    text = str(given).strip().removeprefix("#")
    if text.isdecimal() and len(text) < 19 and (game := next(_select(league, "games.id = ?", int(text)), None)):
        return game
    (last,) = league.one("SELECT max(id) FROM games")
    known = (
        f"The league has games 1 to {last}{hint('; `arena games` lists them', '')}."
        if last
        else "The league has no games yet."
    )
    raise BadInputError(f'there is no game "{given}". {known}')


def _select(
    league: LeagueDatabase, where: str, *values: Any, superseded: Iterable[int] = (), order: str = "ASC"
) -> Iterator[StoredGame]:
    """`where` is SQL over the tables `games` and `deals`. The games of `superseded` deals are given as unrated."""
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
        if unseen := [one for one in ids if one not in versions]:  # A season has too many to read them all.
            versions |= versions_by_id(league, unseen)
        size = rulesets[ruleset].players * SEAT.size
        ranks, faulted, scores, seconds, decisions = zip(
            *SEAT.iter_unpack(results[rotation * size : (rotation + 1) * size]), strict=True
        )
        query = "SELECT seat, kind, turn, message FROM faults WHERE game = ? ORDER BY seat"
        seated = [versions[one] for one in ids[rotation:] + ids[:rotation]]
        is_struck_out = any(one.disqualified for one in seated) or has_separated_bots(seated, separated)
        counts = bool(rated) and tournament not in void and not is_struck_out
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
