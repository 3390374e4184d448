"""Deciding whether a game's code still has the rules under which a league's games were played.

An edition is a game's code for as long as it replays the stored games as they were played. The test is to replay a
sample of the stored games with the current code. A new comment in a game's file therefore changes nothing. A change to
the rules is noticed even in an installed game, or in a module that the game imports.

A game with its own referee cannot be replayed, so its files are compared instead.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, zip_longest
from random import Random
from typing import TypeVar

from arena.errors import BadInputError
from arena.games.default_sampler import as_received
from arena.games.game import result_of
from arena.games.luck import deal_from
from arena.games.outside.base import RefereeGame
from arena.games.registry import BUILT_IN, is_referee_file
from arena.games.ruleset import Ruleset
from arena.games.stepper import MAX_DECISIONS_PER_GAME, Stepper, replay_steps
from arena.league.contest import read_contest
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame, game_spans, games_by_id
from arena.league.rulesets import StoredRuleset, all_rulesets
from arena.league.tournaments import StoredTournament, all_tournaments
from arena.league.verify import discrepancy, outdated

T = TypeVar("T")
# A built-in game needs only a small sample, because its `version` is raised whenever its rules change.
_MAX_SAMPLED_GAMES, _MAX_SAMPLED_GAMES_IF_BUILT_IN = 500, 4
_MAX_SAMPLED_TOURNAMENTS = 20
_MAX_REPLAY_SECONDS_PER_EDITION = 5  # The limit applies to each edition. A slow game is tested on fewer games.


def find_edition(
    league: LeagueDatabase,
    ruleset: Ruleset,
    wanted: StoredRuleset,
    game_file: str | None,
    replaces_contest: bool = False,
) -> StoredRuleset:
    """Work out which edition the game's current code belongs to, and return `wanted` with that edition filled in.

    The result also has the ruleset's id if the league already stores that ruleset. `game_file` is the digest of the
    game's file, if it has one.
    """
    rulesets, contest = all_rulesets(league), read_contest(league)
    alike = [one for one in rulesets.values() if one.is_like(wanted)]
    played: dict[str, list[StoredTournament]] = {}
    # Try first the editions that were played with this exact file, and then the most recent ones.
    for one in sorted(all_tournaments(league, comparisons=True), key=lambda one: (one.game_file != game_file, -one.id)):
        if one.games and one.own_ruleset in alike:
            played.setdefault(one.own_ruleset.edition, []).append(one)

    def can_use_unplayed_edition(edition: str) -> bool:
        """Return whether the current code can use an edition that has no games yet.

        The contest's own edition is usable only if the code plays like the contest's game file.
        """
        own = rulesets.get(contest.ruleset or 0)
        if replaces_contest or own not in alike or own.edition != edition or contest.game_file in (None, game_file):
            return True
        if issubclass(ruleset.game, RefereeGame) or is_referee_file(contest.game_file or ""):
            return _has_same_referee_files(ruleset, own.rules(league, contest.game_file).game)
        earlier = own.rules(league, contest.game_file).load()
        return _all_games_pass_within_time_limit(
            _generate_random_games(earlier),
            lambda game: _plays_identically_under_both_rulesets(*game, earlier, ruleset),
        )

    taken = {one.edition for one in rulesets.values() if one._replace(all_options={}).is_like(wanted)}
    candidates = chain(
        (
            edition
            for edition, tournaments in played.items()
            if _stored_games_replay_unchanged(league, ruleset, tournaments, game_file)
        ),
        (one.edition for one in reversed(alike) if one.edition not in played and can_use_unplayed_edition(one.edition)),
        (edition for edition in chain([""] * (not taken), map(str, count(len(taken) + 1))) if edition not in taken),
    )
    wanted = wanted._replace(edition=next(candidates))
    known = (one for one in alike if (one.edition, one.clock) == (wanted.edition, wanted.clock))
    return next((wanted._replace(id=one.id, joined_to=one.joined_to) for one in known), wanted)


def _stored_games_replay_unchanged(
    league: LeagueDatabase, ruleset: Ruleset, tournaments: Sequence[StoredTournament], game_file: str | None
) -> bool:
    """Return whether the current code replays a sample of these tournaments' games as they were played."""
    tournaments = ([one for one in tournaments if not one.void] or tournaments)[:_MAX_SAMPLED_TOURNAMENTS]
    if issubclass(ruleset.game, RefereeGame) or is_referee_file(tournaments[0].rules.game):
        return tournaments[0].game_file == game_file or _has_same_referee_files(ruleset, tournaments[0].rules.game)
    earlier_code = None
    if tournaments[0].game_file not in (None, game_file):
        with suppress(BadInputError):
            earlier_code = tournaments[0].rules.load()

    def replays(game: StoredGame) -> bool:
        if outdated(game, ruleset) or discrepancy(game, ruleset):
            return False
        return not earlier_code or _plays_identically_under_both_rulesets(game.deal, game.moves, earlier_code, ruleset)

    size = _MAX_SAMPLED_GAMES_IF_BUILT_IN if ruleset.game.name in BUILT_IN else _MAX_SAMPLED_GAMES
    return _all_games_pass_within_time_limit(
        _sample_stored_games(league, [one.id for one in tournaments], size), replays
    )


def _has_same_referee_files(ruleset: Ruleset, earlier: str) -> bool:
    """Return whether the game's referee has the same files as the earlier game at this path."""
    from arena.games.outside.package import has_same_rules

    with suppress(BadInputError):  # The earlier game is of another kind, or its copy is damaged.
        return issubclass(ruleset.game, RefereeGame) and has_same_rules(ruleset.game.path, earlier)
    return False


def _all_games_pass_within_time_limit(games: Iterable[T], test: Callable[[T], bool]) -> bool:
    """Return whether `test` passes for every game that fits in the time limit. An exception counts as a failure."""
    end = time.monotonic() + _MAX_REPLAY_SECONDS_PER_EDITION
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
    """Play one random game, and raise `BadInputError` if the game's code fails.

    This stops a half-edited file from becoming the contest's game.
    """
    try:
        deal, moves = next(_generate_random_games(ruleset))
        _plays_identically_under_both_rulesets(deal, moves, ruleset, ruleset)
    except Exception as error:
        raise BadInputError(
            f"{ruleset.game.name} fails in a random game ({type(error).__name__}: {error}), so the contest is"
            " unchanged. `arena check-game` says more."
        ) from None


def _generate_random_games(ruleset: Ruleset) -> Iterator[tuple[bytes, bytes]]:
    """Play games with random moves, and yield the deal and the moves of each."""
    for number in range(_MAX_SAMPLED_GAMES):
        stepper = Stepper(ruleset.start(deal := deal_from("editions", number)))
        stepper.play_opening(MAX_DECISIONS_PER_GAME, Random(number))
        yield deal, bytes(stepper.moves)


def _sample_stored_games(league: LeagueDatabase, tournaments: list[int], size: int) -> Iterator[StoredGame]:
    """Yield about `size` evenly spaced stored games, taking one from each tournament in turn."""
    spans, each = game_spans(league, tournaments), max(size // len(tournaments), 1)
    ids = (range(last, first - 1, -((last - first) // each + 1)) for _, first, last in spans)
    in_turn = [number for numbers in zip_longest(*ids) for number in numbers if number]
    for start in range(0, len(in_turn), 50):
        yield from (game for game in games_by_id(league, in_turn[start : start + 50]) if game.tournament in tournaments)


def _plays_identically_under_both_rulesets(deal: bytes, moves: bytes, earlier: Ruleset, now: Ruleset) -> bool:
    """Return whether a game has the same legal actions, views and result under two versions of its code.

    The views of the newer code may have extra keys.
    """
    old, new = earlier.start(deal), now.start(deal)
    for step, _ in zip(replay_steps(old, moves), replay_steps(new, moves), strict=True):
        for seat, _ in step:
            same_view = as_received(old.view(seat)).items() <= as_received(new.view(seat)).items()
            if not same_view or [*(old.legal(seat) or ())] != [*(new.legal(seat) or ())]:
                return False
    return (old.version, result_of(old)) == (new.version, result_of(new))
