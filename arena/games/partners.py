"""Finding seats that are partners in a game that does not declare them.

Different bots in partners' seats share each other's results, so all bots then seem equally strong.

Seats are taken for partners only if all of this holds, which chance ties and cooperative games do not meet:

- They had the same result in every game, and their score has varied.
- Chance is very unlikely to have tied them so often, given how many seats tied in each of those games.
- They have been ahead of another seat, and behind another seat. One team may always win, so it is also enough that
  every seat's score has varied, and that every bot so far has played in these seats. Random games have no bots.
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

_LARGEST_CHANCE = 1e-9
_RANDOM_GAMES = 200
_CPU_SECONDS = 0.25  # For the random games before a run. The real games decide what these leave open.
_WALL_FACTOR = 8  # A game may wait for something, and use no CPU time meanwhile.


@dataclass
class _Evidence:
    """What one seat's games show, while it has had the same result as some other seat in all of them."""

    chance: float = 1.0  # That two given seats would have tied in all the games that count.
    was_ahead: bool = False
    was_behind: bool = False
    bots: set[Hashable] = field(default_factory=set)  # Those that have played in the group's seats.


class PartnerSearch:
    """Looks for partners in the results that it is given. It costs nothing once every two seats have differed."""

    def __init__(self, ruleset: Ruleset, doubt_teams: bool = False) -> None:
        """Search only a game that says nothing of teams or, with `doubt_teams`, also one that declares some."""
        is_silent = "teams" not in ruleset.game.__keywords__ and not is_public_game(ruleset.game.name)
        if issubclass(ruleset.game, OutsideGame):
            is_silent = not ruleset.options[TEAMS.name]
        is_wanted = ruleset.players > 2 and (is_silent or (doubt_teams and len(ruleset.sides) < ruleset.players))
        self._ruleset = ruleset
        self._by_score = ruleset.rank_by == "score"
        self._level = [[*range(ruleset.players)]] if is_wanted else []  # The groups of seats that have always tied.
        self._evidence = [_Evidence() for _ in range(ruleset.players)]
        self._scores_seen = [set[float]() for _ in range(ruleset.players)]  # No more than two are kept for a seat.
        self._bots_seen = set[Hashable]()
        self._games = 0

    def play_random_games(self, cpu_seconds: float = _CPU_SECONDS) -> None:
        """Add the results of random games. An error in the game's code ends them, and is left for others to report."""
        with suppress(Exception, SystemExit), redirect_stdout(io.StringIO()):
            for stepper in self._random_games(cpu_seconds):
                self.add(*result_of(stepper.game), stepper.decisions)

    def _random_games(self, cpu_seconds: float) -> Iterator[Stepper]:
        cpu_end, wall_end = time.thread_time() + cpu_seconds, time.monotonic() + _WALL_FACTOR * cpu_seconds
        for number in range(_RANDOM_GAMES):
            if not self._level:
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
        """Add a game that had no fault. All four arguments are by seat. A random game has no bots."""
        if not self._level:
            return
        self._games += 1
        results = scores if self._by_score else [-rank for rank in ranks]
        if len(counts := Counter(results)) == 1:
            return
        self._bots_seen.update(bots)
        for seen, score in zip(self._scores_seen, scores, strict=True):
            if len(seen) < 2:
                seen.add(score)
        groups = ([seat for seat in group if results[seat] == result] for group in self._level for result in counts)
        self._level = [group for group in groups if len(group) > 1]
        share_tied = sum(comb(count, 2) for count in counts.values()) / comb(len(results), 2)
        for group in self._level:
            # A tie says nothing of seats that had no turn, or that one bot filled.
            seats_with_turns = [seat for seat in group if decisions[seat]]
            their_bots = {bots[seat] for seat in seats_with_turns if bots}
            if len(their_bots if bots else seats_with_turns) > 1:
                for seat in group:
                    evidence = self._evidence[seat]
                    evidence.chance *= share_tied
                    evidence.was_ahead |= results[seat] > min(counts)
                    evidence.was_behind |= results[seat] < max(counts)
                    evidence.bots |= their_bots

    @property
    def teams(self) -> Sides | None:
        """The seats by teams, if the games so far show partners that are not in one declared team."""
        found = (group for group in self._level if self._has_partners(group[0]))
        if all(any(set(group) <= set(side) for side in self._ruleset.sides) for group in found):
            return None
        alone = [[seat] for seat in range(self._ruleset.players) if not any(seat in group for group in self._level)]
        return tuple(sorted(map(tuple, self._level + alone)))

    def _has_partners(self, seat: int) -> bool:
        evidence = self._evidence[seat]
        has_varied = [len(seen) > 1 for seen in self._scores_seen]
        is_unlikely = evidence.chance * comb(self._ruleset.players, 2) < _LARGEST_CHANCE
        has_won_and_lost = evidence.was_ahead and evidence.was_behind
        ties_with_every_bot = evidence.bots == self._bots_seen
        return is_unlikely and has_varied[seat] and (has_won_and_lost or (ties_with_every_bot and all(has_varied)))

    def refuse_undeclared_teams(self) -> None:
        """Raise `BadInputError`, with the keyword to paste, if the games so far show partners."""
        if not self._level or not (teams := self.teams):
            return
        game, players = self._ruleset.game, self._ruleset.players
        seats = ", and ".join(f"seats {' and '.join(map(str, team))}" for team in teams if team[1:])
        other_sizes = f"That is for {players} players. For several sizes, give a function of the players and options. "
        is_declared = len(self._ruleset.sides) < players
        problem = "has other teams than it declares" if is_declared else "has teams that it does not declare"
        evidence = (
            f"{game.name} {problem}: {seats} had the same result in all {self._games:,} games."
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
    """Refuse a game in which random play shows undeclared teams. Return the search, to go on with real games."""
    search = PartnerSearch(ruleset)
    search.play_random_games()
    search.refuse_undeclared_teams()
    return search
