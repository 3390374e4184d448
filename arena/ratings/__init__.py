"""Pure functions from results to ratings. docs/ratings.md gives the method and its limits."""

from arena.ratings.bradley_terry import DEFAULT_PRIOR, fit
from arena.ratings.results import Results, head_to_head
from arena.ratings.sequential import Comparison, SequentialTest
from arena.ratings.standing import Ratings, rate, seat_advantage

__all__ = [
    "DEFAULT_PRIOR",
    "Comparison",
    "Ratings",
    "Results",
    "SequentialTest",
    "fit",
    "head_to_head",
    "rate",
    "seat_advantage",
]
