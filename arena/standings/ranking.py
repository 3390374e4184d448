"""Putting rows in order, with their ratings and ranks."""

from dataclasses import replace

import numpy as np

from arena.ratings import Ratings, Results, head_to_head
from arena.standings.table import Row, Standings
from arena.text import name_key


def ranked(
    title: str, games: int, rows: dict[int, Row], results: Results, elo: Ratings, scores: Ratings | None = None
) -> Standings:
    """`rows` are by the players' numbers in the results. They are ranked by `scores`, if those are given."""
    by = scores or elo
    group = by.group.tolist()
    # Figures that differ only by rounding are level.
    merit = [float(f"{one:.12g}") for one in np.nan_to_num(by.value).round(12 if scores else 6).tolist()]
    withdrawn = {one for one in rows if rows[one].status == "withdrawn"}
    order = sorted(
        rows, key=lambda one: (one in withdrawn, group[one] < 0, group[one], -merit[one], name_key(rows[one].bot))
    )
    rated = [one for one in order if group[one] >= 0]
    numbers = {one: number for number, one in enumerate(dict.fromkeys(group[one] for one in rated), 1)}
    for player in rated:
        value, low, high = (rounded(figure[player], 3) for figure in (elo.value, elo.low, elo.high))
        rows[player] = replace(rows[player], group=numbers[group[player]], elo=value, low=low, high=high)
        if scores:
            value, low, high = (rounded_score(figure[player]) for figure in (scores.value, scores.low, scores.high))
            rows[player] = replace(rows[player], mean_score=value, score_low=low, score_high=high)
    placed = [one for one in rated if one not in withdrawn]
    groups: dict[int, list[int]] = {}
    for place, (player, (best, worst)) in enumerate(zip(placed, by.rank_ranges(placed), strict=True)):
        better = groups.setdefault(group[player], [])
        follower = next((one for one in placed[place + 1 : place + 2] if group[one] == group[player]), None)
        rows[player] = replace(
            rows[player],
            rank=rows[better[-1]].rank if better and merit[better[-1]] == merit[player] else len(better) + 1,
            best_rank=best,
            worst_rank=worst,
            level_with_next=follower is not None and not by.apart(player, follower),
        )
        better.append(player)
    caveats = []
    if len(groups) > 1:
        caveats.append("These groups never met, so ratings and ranks compare only within a group.")
        for number, members in enumerate(groups.values(), 1):
            caveats.append(f"Group {number}: {', '.join(rows[one].bot for one in members)}.")
    return Standings(
        title=title,
        games=games,
        rows=[rows[player] for player in order],
        notes=list(caveats),
        caveats=caveats,
        head_to_head=head_to_head(results)[np.ix_(order, order)],
        rank_by="score" if scores else "place",
    )


def rounded(value: float, digits: int) -> float | None:
    return None if np.isnan(value) else round(float(value), digits) + 0.0  # The sum turns -0.0 into 0.0.


def rounded_score(score: float) -> float | None:
    """To four decimals, or more where a game's scores are tiny."""
    return float(f"{score:.4g}") + 0.0 if abs(score) < 0.01 else rounded(score, 4)
