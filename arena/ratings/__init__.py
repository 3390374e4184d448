"""Pure functions from results to ratings. docs/ratings.md gives the method and its limits."""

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
