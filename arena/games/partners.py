"""Detect seats that are partners in a game that does not declare its teams.

If different bots sit in partners' seats, they share each other's results, and all bots seem equally strong.

Seats count as partners only if all of the following hold. Accidental ties and cooperative games do not qualify.

- They had the same result in every game, and their score has varied.
- So many ties are very unlikely to be a coincidence, given how many seats tied in each of those games.
- They have finished both ahead of another seat and behind another seat. But one team may always win. So it is also
  enough that every seat's score has varied, and that every bot so far has played in these seats. In random games there
  are no bots, so the condition on bots always holds.
"""

import io
import time
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from math import comb
from random import Random

from arena.errors import BadInputError
from arena.games.game import result_of
from arena.games.luck import deal_from
from arena.games.outside.base import TEAMS, OutsideGame
from arena.games.registry import is_public_game
from arena.games.ruleset import Ruleset
from arena.games.stepper import Stepper
from arena.hints import game_options
from arena.records import Sides

_MAX_COINCIDENCE_PROBABILITY = 1e-9
_MAX_RANDOM_GAMES = 200
_RANDOM_GAMES_CPU_SECONDS = 0.25  # The time for random games before a run. The real games then continue the search.
_MAX_WALL_TO_CPU_TIME_RATIO = 8  # Wall time is limited too, because a game may wait without using the CPU.


@dataclass
class _PartnerEvidence:
    """The evidence that one seat has a partner, gathered while it has tied with some other seat in every game."""

    coincidence_probability: float = (
        1.0  # The probability that two given seats tie by accident in all the counted games.
    )
    was_ahead: bool = False
    was_behind: bool = False
    bots: set[Hashable] = field(default_factory=set)  # The bots that have played in the tied seats.


class PartnerSearch:
    """A detector of undeclared teams, which looks for seats that get the same result in every game.

    Adding a game costs nothing once every pair of seats has had different results.
    """

    def __init__(self, ruleset: Ruleset, verify_declared_teams: bool = False) -> None:
        """Start a search, which stays idle unless the game has over two seats and does not say whether it has teams.

        With `verify_declared_teams`, also search a game that declares teams, in case it declares the wrong ones.
        """
        omits_teams = "teams" not in ruleset.game.__keywords__ and not is_public_game(ruleset.game.name)
        if issubclass(ruleset.game, OutsideGame):
            omits_teams = not ruleset.options[TEAMS.name]
        needs_search = ruleset.players > 2 and (
            omits_teams or (verify_declared_teams and len(ruleset.sides) < ruleset.players)
        )
        self._ruleset = ruleset
        self._by_score = ruleset.rank_by == "score"
        self._always_tied_groups = [[*range(ruleset.players)]] if needs_search else []
        self._evidence = [_PartnerEvidence() for _ in range(ruleset.players)]
        self._scores_seen = [set[float]() for _ in range(ruleset.players)]  # At most two are stored for each seat.
        self._bots_seen = set[Hashable]()
        self._game_count = 0

    def play_random_games(self, cpu_seconds: float = _RANDOM_GAMES_CPU_SECONDS) -> None:
        """Play random games for a limited time, and add their results to the search.

        An error in the game's code ends these games silently. Other checks report such errors.
        """
        with suppress(Exception, SystemExit), redirect_stdout(io.StringIO()):
            for stepper in self._finished_random_games(cpu_seconds):
                self.add(*result_of(stepper.game), stepper.decisions)

    def _finished_random_games(self, cpu_seconds: float) -> Iterator[Stepper]:
        """Yield finished random games until the time or the count runs out, or no seats remain tied."""
        cpu_end, wall_end = (
            time.thread_time() + cpu_seconds,
            time.monotonic() + _MAX_WALL_TO_CPU_TIME_RATIO * cpu_seconds,
        )
        for number in range(_MAX_RANDOM_GAMES):
            if not self._always_tied_groups:
                return
            stepper, rng = Stepper(self._ruleset.start(deal_from("partners", number))), Random(number)
            while stepper.acting and time.thread_time() < cpu_end and time.monotonic() < wall_end:
                stepper.play_opening(stepper.turn + 1, rng)
            if stepper.acting:
                return
            yield stepper

    def add(
        self, scores: Sequence[float], ranks: Sequence[int], decisions: Sequence[int], bots: Sequence[Hashable] = ()
    ) -> None:
        """Add the result of a game that had no fault. The arguments are by seat. Omit `bots` for random play."""
        if not self._always_tied_groups:
            return
        self._game_count += 1
        results = scores if self._by_score else [-rank for rank in ranks]
        if len(counts := Counter(results)) == 1:
            return
        self._bots_seen.update(bots)
        for seen, score in zip(self._scores_seen, scores, strict=True):
            if len(seen) < 2:
                seen.add(score)
        groups = (
            [seat for seat in group if results[seat] == result]
            for group in self._always_tied_groups
            for result in counts
        )
        self._always_tied_groups = [group for group in groups if len(group) > 1]
        share_tied = sum(comb(count, 2) for count in counts.values()) / comb(len(results), 2)
        for group in self._always_tied_groups:
            # A tie is no evidence if the seats had no turn, or if the same bot filled them.
            seats_with_turns = [seat for seat in group if decisions[seat]]
            their_bots = {bots[seat] for seat in seats_with_turns if bots}
            if len(their_bots if bots else seats_with_turns) > 1:
                for seat in group:
                    evidence = self._evidence[seat]
                    evidence.coincidence_probability *= share_tied
                    evidence.was_ahead |= results[seat] > min(counts)
                    evidence.was_behind |= results[seat] < max(counts)
                    evidence.bots |= their_bots

    @property
    def teams(self) -> Sides | None:
        """The teams that the games so far reveal, or None if they reveal no partners beyond the declared teams."""
        found = (group for group in self._always_tied_groups if self._has_enough_evidence_of_partner(group[0]))
        if all(any(set(group) <= set(side) for side in self._ruleset.sides) for group in found):
            return None
        alone = [
            [seat]
            for seat in range(self._ruleset.players)
            if not any(seat in group for group in self._always_tied_groups)
        ]
        return tuple(sorted(map(tuple, self._always_tied_groups + alone)))

    def _has_enough_evidence_of_partner(self, seat: int) -> bool:
        evidence = self._evidence[seat]
        has_varied = [len(seen) > 1 for seen in self._scores_seen]
        is_unlikely = evidence.coincidence_probability * comb(self._ruleset.players, 2) < _MAX_COINCIDENCE_PROBABILITY
        has_won_and_lost = evidence.was_ahead and evidence.was_behind
        ties_with_every_bot = evidence.bots == self._bots_seen
        return is_unlikely and has_varied[seat] and (has_won_and_lost or (ties_with_every_bot and all(has_varied)))

    def refuse_undeclared_teams(self) -> None:
        """Raise `BadInputError` if the games so far reveal undeclared teams. The message shows how to declare them."""
        if not self._always_tied_groups or not (teams := self.teams):
            return
        game, players = self._ruleset.game, self._ruleset.players
        seats = ", and ".join(f"seats {' and '.join(map(str, team))}" for team in teams if team[1:])
        other_sizes = f"That is for {players} players. For several sizes, give a function of the players and options. "
        is_declared = len(self._ruleset.sides) < players
        problem = "has other teams than it declares" if is_declared else "has teams that it does not declare"
        evidence = (
            f"{game.name} {problem}: {seats} had the same result in all {self._game_count:,} games."
            " With different bots in those seats, all bots would seem equally strong."
        )
        if issubclass(game, OutsideGame):
            option = game_options({TEAMS.name: ",".join("+".join(map(str, team)) for team in teams)})
            alone = game_options({TEAMS.name: "none"})
            raise BadInputError(f"{evidence} Give {option} or, if each seat really plays for itself, {alone}.")
        raise BadInputError(
            f"{evidence} Put this keyword in the line"
            f" `class {game.__name__}(...)`:\n    teams={teams}\n{other_sizes * (game.min_players < game.max_players)}"
            + "If each seat really plays for itself, put teams=False there."
            * (not is_declared)
        )


def check_for_partners(ruleset: Ruleset) -> PartnerSearch:
    """Play random games, and raise `BadInputError` if they reveal teams that the game does not declare.

    Return the search, so that the caller can add real games to it.
    """
    search = PartnerSearch(ruleset)
    search.play_random_games()
    search.refuse_undeclared_teams()
    return search
