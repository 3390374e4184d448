"""Sorting the rows of a standings table, and filling in their ratings and ranks."""

from dataclasses import replace
from itertools import groupby
from math import isnan

import numpy as np

from arena.ratings import Ratings, Results, head_to_head
from arena.standings.few_games import demote_provisional_players, provisional_notes
from arena.standings.rating_notes import cycle_notes, separate_group_notes
from arena.standings.table import Row, Standings
from arena.text import name_key


def rank_rows(
    title: str,
    games: int,
    rows: dict[int, Row],
    results: Results,
    elo: Ratings,
    scores: Ratings | None = None,
    by_bracket: bool = False,
) -> Standings:
    """Sort rows from best to worst, fill in their ratings and ranks, and return them as a standings table.

    `rows` are by player. They are ranked by `scores` if those are given, and otherwise by `elo`. `by_bracket` says that
    a knockout will replace these ranks, so groups that never met need no warning.
    """
    by = scores or elo
    group, values = by.group.tolist(), np.nan_to_num(by.value).round(12 if scores else 6)
    # Values that differ only by floating-point error count as equal.
    merit = {one: float(f"{values[one]:.12g}") for one in rows}

    def section(one: int) -> tuple[bool, bool, int]:
        return rows[one].status == "withdrawn", group[one] < 0, group[one]

    by_merit = sorted(rows, key=lambda one: (section(one), -merit[one], name_key(rows[one].bot)))
    order = [
        one for _, members in groupby(by_merit, section) for one in demote_provisional_players([*members], rows, by)
    ]
    rated = [one for one in order if group[one] >= 0]
    numbers = {one: number for number, one in enumerate(dict.fromkeys(group[one] for one in rated), 1)}
    for player in rated:
        rows[player] = replace(with_ratings(rows[player], player, elo, scores), group=numbers[group[player]])
    placed = [one for one in rated if rows[one].status != "withdrawn"]
    groups: dict[int, list[int]] = {}
    for place, (player, (best, worst)) in enumerate(zip(placed, by.rank_ranges(placed), strict=True)):
        better = groups.setdefault(group[player], [])
        follower = next((one for one in placed[place + 1 : place + 2] if group[one] == group[player]), None)
        rows[player] = replace(
            rows[player],
            rank=rows[better[-1]].rank if better and merit[better[-1]] == merit[player] else len(better) + 1,
            best_rank=min(best, len(better) + 1),
            worst_rank=max(worst, len(better) + 1),
            level_with_next=follower is not None and not by.apart(player, follower),
        )
        better.append(player)

    notes = [*provisional_notes([*rows.values()]), *(() if scores else cycle_notes(rows, placed, results))]
    if not by_bracket:
        notes += separate_group_notes([rows[one] for one in placed])
    return Standings(
        title=title,
        games=games,
        rows=[rows[player] for player in order],
        _all_notes=notes,
        head_to_head=head_to_head(results, order),
        rank_by="score" if scores else "place",
    )


def with_ratings(row: Row, player: int, elo: Ratings, scores: Ratings | None) -> Row:
    """Return the row with the player's Elo and its interval filled in, and likewise its mean score if given."""
    value, low, high = (rounded(figure[player], 3) for figure in (elo.value, elo.low, elo.high))
    row = replace(row, elo=value, low=low, high=high)
    if scores:
        value, low, high = (rounded_score(figure[player]) for figure in (scores.value, scores.low, scores.high))
        row = replace(row, mean_score=value, score_low=low, score_high=high)
    return row


def rounded(value: float, digits: int) -> float | None:
    """Round a number to some decimals for output. Return None for NaN."""
    return None if isnan(value) else round(float(value), digits) + 0.0  # The sum turns -0.0 into 0.0.


def rounded_score(score: float) -> float | None:
    """Round a score to four decimals, or to four significant figures if it is tiny. Return None for NaN."""
    return float(f"{score:.4g}") + 0.0 if abs(score) < 0.01 else rounded(float(f"{score:.15g}"), 4)
