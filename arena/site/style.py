"""A bot's playing style, which is how often it plays each kind of action. It is counted by replaying sampled games."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from statistics import mean
from typing import NamedTuple

from arena.games import Ruleset
from arena.games.game import action_fields
from arena.games.ruleset import RulesetSpec
from arena.games.stepper import replay_steps
from arena.league.games import StoredGame

_GAMES_REPLAYED_PER_VERSION, _MAX_GAMES_REPLAYED, _MAX_DECISIONS_REPLAYED = 60, 600, 100_000
_MAX_GAMES_TO_FIND_ACTION_KINDS = 10  # If this many games show fewer than two kinds of action, no style is shown.
_MAX_ACTION_KINDS = 20  # More kinds than this are probably single moves, such as "e2e4".


class Habit(NamedTuple):
    """The share of one kind of action among a bot's decisions, beside the average share for all bots."""

    kind: str
    share: float  # The share of this bot's decisions.
    field_share: float  # The mean of all bots' shares.


class Style(NamedTuple):
    """A bot's shares of each kind of action, with the numbers of games and decisions that they were counted from."""

    games: int
    decisions: int
    habits: list[Habit]  # The kind that is most common among all bots comes first.


def styles_of(
    games: Iterable[StoredGame], rules: Mapping[int, RulesetSpec], versions: Collection[int]
) -> dict[int, Style]:
    """Replay games to count how often each of these versions plays each kind of action. Return the styles by version
    id.

    `rules` are by tournament. A version with no decisions in the games is left out.
    """
    counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    played: Counter[int] = Counter()
    kinds: Counter[str] = Counter()
    loaded: dict[int, Ruleset] = {}
    tried = decisions = 0
    for game in games:
        if not any(bot.id in versions and played[bot.id] < _GAMES_REPLAYED_PER_VERSION for bot in game.bots):
            continue
        tried, decisions = tried + 1, decisions + sum(game.decisions)
        try:
            ruleset = loaded[game.tournament] = loaded.get(game.tournament) or rules[game.tournament].load()
            choices = [(game.bots[seat].id, kind) for seat, kind in _action_kinds_played_in_game(game, ruleset)]
        except Exception:  # The game's code may be missing or broken. The rest of the site must still work.
            choices = []
        for version, kind in choices:
            if version in versions:
                counts[version][kind] += 1
                kinds[kind] += 1
        played.update({version for version, _ in choices})
        if len(kinds) > _MAX_ACTION_KINDS:
            return {}
        if (
            tried >= (_MAX_GAMES_REPLAYED if len(kinds) > 1 else _MAX_GAMES_TO_FIND_ACTION_KINDS)
            or decisions > _MAX_DECISIONS_REPLAYED
        ):
            break
    field = {kind: mean(own[kind] / own.total() for own in counts.values()) for kind in kinds}
    order = sorted(field, key=lambda kind: (-field[kind], kind))
    return {
        version: Style(
            played[version], own.total(), [Habit(kind, own[kind] / own.total(), field[kind]) for kind in order]
        )
        for version, own in counts.items()
        if len(kinds) > 1
    }


def _action_kinds_played_in_game(stored: StoredGame, ruleset: Ruleset) -> Iterator[tuple[int, str]]:
    """Yield the seat and the kind of each action, leaving out forced moves, random openings and a stand-in's moves."""
    if ruleset.game.version != stored.rules_version:
        return
    game, catalogue, turn = ruleset.start(stored.deal), ruleset.catalogue, 0
    verbs = ruleset.game.__keywords__.get("verbs", {})
    faults = {fault.seat: fault.turn for fault in stored.faults}
    for step in replay_steps(game, stored.moves):
        is_opening = turn < stored.openings
        for seat, action in step:
            turn += 1
            legal = game.legal(seat)
            if not is_opening and turn < faults.get(seat, turn + 1) and (legal is None or len(legal) > 1):
                kind = action_fields(catalogue, action, legal is not None).get("kind")
                if isinstance(kind, str):
                    yield seat, str(verbs.get(kind, kind))[:60]
