"""Completing a table by competitor: with the competitors who have no games, and with the ranks of the final."""

from dataclasses import replace

import numpy as np

from arena.errors import BadInputError
from arena.hints import setting
from arena.league.bots import Version, all_versions
from arena.league.competitors import all_competitors
from arena.league.database import LeagueDatabase
from arena.league.tournaments import find_tournament
from arena.standings.season import has_result
from arena.standings.table import Row, Standings, with_caveats
from arena.text import listed, name_key


def grade_sheet(league: LeagueDatabase, table: Standings, with_verdicts: bool) -> Standings:
    if not (competitors := all_competitors(league)):
        raise BadInputError(
            "this league has no competitors: all its bots are the organiser's. Submit each with"
            f" {setting('competitor')}, or from a class's export."
        )
    versions = [one for one in all_versions(league).values() if one.owner and one.files_submission]
    entered = {one.name: one for one in versions if one.entered}
    submissions = {(one.name, one.short): one.files_submission for one in versions}

    rows, stale = [], []
    for row in table.rows:
        is_latest = submissions[row.bot, row.version or ""] == entered[row.bot].submission
        if not is_latest and row.status in (None, "withdrawn"):
            stale.append(row.competitor or "")
            beats = "undecided" if row.status and row.beats else row.beats  # The new version may be mended.
            row = replace(row, status="replaced", beats=beats)
        rows.append(row)
    theirs = {one.owner: one for one in sorted(entered.values(), key=lambda one: not (one.retired or one.disqualified))}
    listed_already = {row.competitor for row in rows}
    rows += [
        _without_games(one.name, theirs.get(one.id), with_verdicts)
        for one in competitors
        if one.name not in listed_already
    ]
    final_ranks, of_the_final = _final_ranks(league, table.final)
    caveats = [*table.caveats, *of_the_final]
    if few := [row.competitor or "" for row in rows if row.provisional]:
        caveats.append(f"These have few games, and may deserve a better rank. Play more first: {listed(few, '; ')}.")
    if stale:
        caveats.append(
            f"The latest submission of {listed(sorted(stale, key=name_key), '; ', len(stale))} has not played here."
            " A row that is marked replaced is of an earlier one."
        )
    if idle := [row.competitor or "" for row in rows if row.status == "not played"]:
        caveats.append(
            f"These have entered a bot that has not played here: {listed(idle, '; ', len(idle))}. Run a tournament,"
            " which also says if one cannot be built."
        )
    return replace(
        with_caveats(table, caveats),
        rows=[replace(row, final_rank=final_ranks.get(row.competitor)) for row in rows],
        head_to_head=np.pad(table.head_to_head, (0, len(rows) - len(table.rows))),
    )


def _final_ranks(league: LeagueDatabase, final: Standings | None) -> tuple[dict[str | None, int | None], list[str]]:
    """Return each competitor's rank in the final, and the warnings that go with those ranks."""
    if not final:
        return {}, []
    if not has_result(league, find_tournament(league, final.tournaments[0])):
        return {}, [
            f"The final, tournament {final.tournaments[0]}, has not been played to its end, so it gives no ranks."
        ]
    caveats = [f"In the final: {caveat}" for caveat in final.caveats]
    if level := [row.competitor or "" for row in final.rows if row.level_with_next]:
        caveats.append(f"In the final, these cannot be told apart from the next: {listed(level, '; ')}.")
    return {row.competitor: row.rank for row in final.rows}, caveats


def _without_games(competitor: str, bot: Version | None, with_verdict: bool) -> Row:
    status = "no bot" if not bot else "disqualified" if bot.disqualified else "retired" if bot.retired else "not played"
    verdict = "undecided" if status in ("not played", "retired") else "no"
    return Row(
        competitor=competitor,
        bot=bot.name if bot else "",
        version=bot.short if bot else None,
        games=0,
        wins=0,
        status=status,
        beats=verdict if with_verdict else None,
    )
