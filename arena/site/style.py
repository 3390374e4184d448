"""A bot's style: how often it plays each kind of action. It is counted by replaying a sample of games."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from statistics import mean
from typing import NamedTuple

from arena.games import Ruleset
from arena.games.game import action_fields
from arena.games.ruleset import RulesetSpec
from arena.games.stepper import replay_steps
from arena.league.games import StoredGame

_GAMES_EACH, _MOST_GAMES, _MOST_DECISIONS = 60, 600, 100_000
_TRIAL_GAMES = 10  # If so many games show no two kinds of action, the game has none.
_MOST_KINDS = 20  # With more, they are individual moves such as "e2e4", and not kinds of move.


class Habit(NamedTuple):
    kind: str
    share: float  # Of the bot's decisions.
    field_share: float  # The mean of all bots' shares.


class Style(NamedTuple):
    games: int
    decisions: int
    habits: list[Habit]  # The field's most common first.


def styles_of(
    games: Iterable[StoredGame], rules: Mapping[int, RulesetSpec], versions: Collection[int]
) -> dict[int, Style]:
    """Return the style of each of these versions that has decisions in the games. `rules` are by tournament."""
    counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    played: Counter[int] = Counter()
    kinds: Counter[str] = Counter()
    loaded: dict[int, Ruleset] = {}
    tried = decisions = 0
    for game in games:
        if not any(bot.id in versions and played[bot.id] < _GAMES_EACH for bot in game.bots):
            continue
        tried, decisions = tried + 1, decisions + sum(game.decisions)
        try:
            ruleset = loaded[game.tournament] = loaded.get(game.tournament) or rules[game.tournament].load()
            choices = [(game.bots[seat].id, kind) for seat, kind in _kinds_chosen(game, ruleset)]
        except Exception:  # Another author's game may be gone or broken. That must not cost the whole site.
            choices = []
        for version, kind in choices:
            if version in versions:
                counts[version][kind] += 1
                kinds[kind] += 1
        played.update({version for version, _ in choices})
        if len(kinds) > _MOST_KINDS:
            return {}
        if tried >= (_MOST_GAMES if len(kinds) > 1 else _TRIAL_GAMES) or decisions > _MOST_DECISIONS:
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


def _kinds_chosen(stored: StoredGame, ruleset: Ruleset) -> Iterator[tuple[int, str]]:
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
