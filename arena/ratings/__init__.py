"""Statistics that turn game results into ratings and confidence intervals. Nothing here does I/O.

A *player* is whatever is being rated, usually one version of a bot. Players are numbered from 0. Every method estimates
the result of a full round-robin, and treats a deal as one cluster, because its games share their random numbers.
docs/reference/ratings.md gives the methods and their limits.

To follow Elo ratings, read `intervals.py` first. It takes the games (`results.py`), breaks them into pairs (`pairs.py`)
and fits a Bradley-Terry model (`bradley_terry.py`). `matchups.py` and `crowding.py` reweight the pairs of an uneven
schedule. `sandwich.py` computes cluster-robust variances from `clustering.py` and `inverse.py`, and `likelihood.py`
turns those into intervals. `ratings.py` holds the result.

To follow mean scores, start at `scores.py`. It calls `solo_scores.py` for games that are played alone, and otherwise
`table_scores.py` and `unmet_opponents.py`. `fault_scores.py` sets the score of a game with a fault.

Three modules stand alone. `sequential.py` compares two bots while they play, `cycles.py` finds bots that beat each
other in a cycle, and `dependence.py` finds bots that may be colluding.
"""

from arena.ratings.bradley_terry import DEFAULT_PRIOR, fit
from arena.ratings.intervals import rate_players, seat_advantage
from arena.ratings.pairs import Pairs
from arena.ratings.ratings import EloRatings, Ratings
from arena.ratings.results import Results, head_to_head
from arena.ratings.score_rows import ScoreRows
from arena.ratings.scores import mean_scores
from arena.ratings.sequential import Estimate, SequentialTest

__all__ = [
    "DEFAULT_PRIOR",
    "EloRatings",
    "Estimate",
    "Pairs",
    "Ratings",
    "Results",
    "ScoreRows",
    "SequentialTest",
    "fit",
    "head_to_head",
    "mean_scores",
    "rate_players",
    "seat_advantage",
]
