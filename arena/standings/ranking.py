"""Putting rows in order, with their ratings and ranks."""

from dataclasses import replace
from itertools import groupby
from math import isnan

import numpy as np

from arena.ratings import Ratings, Results, head_to_head
from arena.standings.few_games import held_back, provisional_note
from arena.standings.rating_notes import cycle_note, separate_groups
from arena.standings.table import Row, Standings
from arena.text import name_key


def ranked(
    title: str, games: int, rows: dict[int, Row], results: Results, elo: Ratings, scores: Ratings | None = None
) -> Standings:
    """`rows` are by the players' numbers in the results. They are ranked by `scores`, if those are given."""
    by = scores or elo
    group, values = by.group.tolist(), np.nan_to_num(by.value).round(12 if scores else 6)
    merit = {one: float(f"{values[one]:.12g}") for one in rows}  # Figures that differ only by rounding are level.

    def section(one: int) -> tuple[bool, bool, int]:
        return rows[one].status == "withdrawn", group[one] < 0, group[one]

    by_merit = sorted(rows, key=lambda one: (section(one), -merit[one], name_key(rows[one].bot)))
    order = [one for _, members in groupby(by_merit, section) for one in held_back([*members], rows, by)]
    rated = [one for one in order if group[one] >= 0]
    numbers = {one: number for number, one in enumerate(dict.fromkeys(group[one] for one in rated), 1)}
    for player in rated:
        rows[player] = replace(with_figures(rows[player], player, elo, scores), group=numbers[group[player]])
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

    caveats = [*separate_groups([rows[one] for one in placed])]
    notes = [] if scores else [*cycle_note(rows, placed, results)]
    return Standings(
        title=title,
        games=games,
        rows=[rows[player] for player in order],
        notes=[*caveats, *provisional_note([*rows.values()]), *notes],
        caveats=caveats,
        head_to_head=head_to_head(results, order),
        rank_by="score" if scores else "place",
    )


def with_figures(row: Row, player: int, elo: Ratings, scores: Ratings | None) -> Row:
    value, low, high = (rounded(figure[player], 3) for figure in (elo.value, elo.low, elo.high))
    row = replace(row, elo=value, low=low, high=high)
    if scores:
        value, low, high = (rounded_score(figure[player]) for figure in (scores.value, scores.low, scores.high))
        row = replace(row, mean_score=value, score_low=low, score_high=high)
    return row


def rounded(value: float, digits: int) -> float | None:
    return None if isnan(value) else round(float(value), digits) + 0.0  # The sum turns -0.0 into 0.0.


def rounded_score(score: float) -> float | None:
    """To four decimals, or more where a game's scores are tiny."""
    return float(f"{score:.4g}") + 0.0 if abs(score) < 0.01 else rounded(float(f"{score:.15g}"), 4)
