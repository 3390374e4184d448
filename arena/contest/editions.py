"""Deciding whether a game's code still has the rules under which a league's games were played.

The evidence is a sample of the stored games, replayed with today's code. So a new comment in a game's file changes
nothing, and a correction is noticed even in an installed game, or in a module that the game imports. A game
with its own referee cannot be replayed, so its files are compared.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, zip_longest
from random import Random
from typing import TypeVar

from arena.errors import BadInputError
from arena.games.game import result_of
from arena.games.guessing import as_received
from arena.games.luck import deal_from
from arena.games.outside.base import RefereeGame
from arena.games.registry import BUILT_IN, is_referee_file
from arena.games.ruleset import Ruleset
from arena.games.stepper import LONGEST_GAME, Stepper, replay_steps
from arena.league.contest import read_contest
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame, game_spans, games_by_id
from arena.league.rulesets import StoredRuleset, all_rulesets
from arena.league.tournaments import StoredTournament, all_tournaments
from arena.league.verify import discrepancy, outdated

T = TypeVar("T")
_SAMPLE, _SAMPLE_OF_BUILT_IN = 500, 4  # A built-in game raises its `version` whenever its rules change.
_LATEST_TOURNAMENTS = 20
_MOST_SECONDS = 5  # For each edition. A slow game is judged on fewer games.


def find_edition(
    league: LeagueDatabase,
    ruleset: Ruleset,
    wanted: StoredRuleset,
    game_file: str | None,
    replaces_contest: bool = False,
) -> StoredRuleset:
    """Return `wanted` with its edition, and with its id if the league has it. `game_file` is a digest."""
    rulesets, contest = all_rulesets(league), read_contest(league)
    alike = [one for one in rulesets.values() if one.is_like(wanted)]
    played: dict[str, list[StoredTournament]] = {}
    # Editions that this very file has played are tried first, and then the most recent.
    for one in sorted(all_tournaments(league, comparisons=True), key=lambda one: (one.game_file != game_file, -one.id)):
        if one.games and one.own_ruleset in alike:
            played.setdefault(one.own_ruleset.edition, []).append(one)

    def fits_without_games(edition: str) -> bool:
        """Return whether an edition without games fits. The contest's fits only code that plays like its file."""
        own = rulesets.get(contest.ruleset or 0)
        if replaces_contest or own not in alike or own.edition != edition or contest.game_file in (None, game_file):
            return True
        if issubclass(ruleset.game, RefereeGame) or is_referee_file(contest.game_file or ""):
            return _is_same_referee(ruleset, own.rules(league, contest.game_file).game)
        earlier = own.rules(league, contest.game_file).load()
        return _holds_for_all(_random_games(earlier), lambda game: _plays_the_same(*game, earlier, ruleset))

    taken = {one.edition for one in rulesets.values() if one._replace(all_options={}).is_like(wanted)}
    candidates = chain(
        (edition for edition, its in played.items() if _replays_alike(league, ruleset, its, game_file)),
        (one.edition for one in reversed(alike) if one.edition not in played and fits_without_games(one.edition)),
        (edition for edition in chain([""] * (not taken), map(str, count(len(taken) + 1))) if edition not in taken),
    )
    wanted = wanted._replace(edition=next(candidates))
    known = (one for one in alike if (one.edition, one.clock) == (wanted.edition, wanted.clock))
    return next((wanted._replace(id=one.id, joined_to=one.joined_to) for one in known), wanted)


def _replays_alike(
    league: LeagueDatabase, ruleset: Ruleset, tournaments: Sequence[StoredTournament], game_file: str | None
) -> bool:
    tournaments = ([one for one in tournaments if not one.void] or tournaments)[:_LATEST_TOURNAMENTS]
    if issubclass(ruleset.game, RefereeGame) or is_referee_file(tournaments[0].rules.game):
        return tournaments[0].game_file == game_file or _is_same_referee(ruleset, tournaments[0].rules.game)
    earlier_code = None
    if tournaments[0].game_file not in (None, game_file):
        with suppress(BadInputError):
            earlier_code = tournaments[0].rules.load()

    def replays(game: StoredGame) -> bool:
        if outdated(game, ruleset) or discrepancy(game, ruleset):
            return False
        return not earlier_code or _plays_the_same(game.deal, game.moves, earlier_code, ruleset)

    size = _SAMPLE_OF_BUILT_IN if ruleset.game.name in BUILT_IN else _SAMPLE
    return _holds_for_all(_sample(league, [one.id for one in tournaments], size), replays)


def _is_same_referee(ruleset: Ruleset, earlier: str) -> bool:
    from arena.games.outside.package import has_same_rules

    with suppress(BadInputError):  # The earlier game is of another kind, or its copy is damaged.
        return issubclass(ruleset.game, RefereeGame) and has_same_rules(ruleset.game.path, earlier)
    return False


def _holds_for_all(games: Iterable[T], test: Callable[[T], bool]) -> bool:
    end = time.monotonic() + _MOST_SECONDS
    for game in games:
        try:
            if not test(game):
                return False
        except Exception:  # Changed code may fail in any way on moves that were made under other rules.
            return False
        if time.monotonic() > end:
            break
    return True


def check_game_ends(ruleset: Ruleset) -> None:
    """Play one random game, so that a file which was saved half-edited does not become the contest's."""
    try:
        deal, moves = next(_random_games(ruleset))
        _plays_the_same(deal, moves, ruleset, ruleset)
    except Exception as error:
        raise BadInputError(
            f"{ruleset.game.name} fails in a random game ({type(error).__name__}: {error}), so the contest is"
            " unchanged. `arena check-game` says more."
        ) from None


def _random_games(ruleset: Ruleset) -> Iterator[tuple[bytes, bytes]]:
    """Yield the deal and the moves of each game."""
    for number in range(_SAMPLE):
        stepper = Stepper(ruleset.start(deal := deal_from("editions", number)))
        stepper.play_opening(LONGEST_GAME, Random(number))
        yield deal, bytes(stepper.moves)


def _sample(league: LeagueDatabase, tournaments: list[int], size: int) -> Iterator[StoredGame]:
    """Yield evenly spaced games, from each tournament in turn."""
    spans, each = game_spans(league, tournaments), max(size // len(tournaments), 1)
    ids = (range(last, first - 1, -((last - first) // each + 1)) for _, first, last in spans)
    in_turn = [number for numbers in zip_longest(*ids) for number in numbers if number]
    for start in range(0, len(in_turn), 50):
        yield from (game for game in games_by_id(league, in_turn[start : start + 50]) if game.tournament in tournaments)


def _plays_the_same(deal: bytes, moves: bytes, earlier: Ruleset, now: Ruleset) -> bool:
    """Compare a game under two files: its legal actions, its views and its result. A view may gain keys."""
    old, new = earlier.start(deal), now.start(deal)
    for step, _ in zip(replay_steps(old, moves), replay_steps(new, moves), strict=True):
        for seat, _ in step:
            same_view = as_received(old.view(seat)).items() <= as_received(new.view(seat)).items()
            if not same_view or [*(old.legal(seat) or ())] != [*(new.legal(seat) or ())]:
                return False
    return (old.version, result_of(old)) == (new.version, result_of(new))
