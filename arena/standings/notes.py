"""The sentences about how a table's tournaments were played, and what the organiser has ruled."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from textwrap import shorten

import numpy as np

from arena.games.registry import has_own_contest_rules, is_referee_file
from arena.hints import hint, pointer, setting
from arena.league.bots import SHOWN_DIGEST, Version
from arena.league.rulings import same_rules_command
from arena.league.tournaments import Entry, StoredTournament
from arena.records import CONTINUOUS, Limits, sandbox_warnings
from arena.standings.table import Row
from arena.standings.tally import Tally
from arena.text import counted, listed, short_size

WITHDRAWN = "A withdrawn bot had faults in game after game. It has no rank until it plays without a fault."
_MANY_FAULTS = 0.2  # Of its games.
_NOTABLE_REPEATS, _TABLES_NAMED = 8, 3
_LIMITS: dict[str, Callable[[Limits], str]] = {
    "start time": lambda limits: f"{limits.start_time:g} s",
    "memory": lambda limits: short_size(limits.memory),
}


def numbered(ids: Sequence[int]) -> str:
    """Name tournaments, as in `tournament 3` or `tournaments 1, 2`."""
    return f"tournament{'s' * (len(ids) > 1)} {listed([*map(str, ids)])}"


def unlike_conditions(tournaments: Sequence[StoredTournament]) -> Iterator[str]:
    """Warn if a table has tournaments that were joined to it, or tournaments with different limits."""
    yield from _joined_tournaments(tournaments)
    yield from _unlike_limits(tournaments)


def _joined_tournaments(tournaments: Sequence[StoredTournament]) -> Iterator[str]:
    joined: dict[str, list[int]] = {}
    for one in tournaments:
        own, table = one.own_ruleset, one.ruleset
        had = ["another edition of the game's rules"] * (own.edition != table.edition)
        move_time = f"a move time of {own.move_time:g} s" if own.move_time else "the referee's own move times"
        had += [f"{move_time} with a bank of {own.bank:g} s"] * (own.clock != table.clock)
        if had:
            joined.setdefault(", and ".join(had), []).append(one.id)
    if joined:
        which = listed([f"{numbered(ids)} had {had}" for had, ids in joined.items()], "; ")
        advice = pointer(f" To undo that: {same_rules_command(next(iter(joined.values()))[0], undo=True)}")
        yield f"The organiser has joined other games to this table: {which}.{advice}"


def _unlike_limits(tournaments: Sequence[StoredTournament]) -> Iterator[str]:
    differences: list[str] = []
    for name, text_of in _LIMITS.items():
        ids: dict[str, list[int]] = {}
        for tournament in tournaments:
            ids.setdefault(text_of(tournament.limits), []).append(tournament.id)
        if len(ids) > 1:
            differences.append(
                f"the {name} was {listed([f'{text} in {numbered(its)}' for text, its in ids.items()], '; ')}"
            )
    if differences:
        advice = pointer(f" The organiser can leave a tournament out, with {hint('`arena league void N`', '`void`')}.")
        yield f"These games are rated together, though their limits differ: {'. Also, '.join(differences)}.{advice}"


def disqualifications(versions: Iterable[Version], games: int) -> Iterator[str]:
    if names := [*dict.fromkeys(version.name for version in versions if version.disqualified)]:
        is_one = len(names) == 1
        yield (
            f"{', '.join(names)} {'is' if is_one else 'are'} disqualified. The deals in which"
            f" {'it' if is_one else 'they'} sat, with {counted(games, 'game')}, count for nobody."
        )


def separations(games: int) -> Iterator[str]:
    """The note names no bot, because the audit's findings are not public."""
    if games:
        yield (
            f"The organiser has separated some bots. The deals that they shared, with {counted(games, 'game')}, count"
            " for nobody."
        )


def superseded(tournaments: Collection[int]) -> Iterator[str]:
    if tournaments:
        yield (
            f"Games of {numbered(sorted(tournaments))} were played again later, by the same bots with the same seed."
            " Only the later games count."
        )


def repeats(tournament: StoredTournament, games: Tally, names: Mapping[int, str]) -> Iterator[str]:
    """Name the tables that repeat their games, the longest first. `names` are by player."""
    ruleset, can_open = tournament.ruleset, not is_referee_file(tournament.rules.game)
    table, evidence, size = games.repeats.table, games.repeats.evidence, len(games.sides)
    if ruleset.pure_luck or size * (1 - evidence).sum() < _NOTABLE_REPEATS:
        return
    deals = np.bincount(table, evidence < 1).astype(int)
    named = []
    for number in np.argsort(-deals, kind="stable")[: min(np.count_nonzero(deals), _TABLES_NAMED)]:
        seated = games.deals.circles[(rows := table == number).argmax()].tolist()
        bots = listed([*dict.fromkeys(names[player] for player in seated)], " against ")
        named.append(f"the {size * deals[number]:,} games of {bots} count as {round(size * evidence[rows].sum()):,}")
    more = int(np.count_nonzero(deals)) - len(named)
    others = f", and likewise at {counted(more, 'more table')}" if more else ""
    yield (
        f"A game that was repeated move for move counts once: {'; '.join(named)}{others}."
        + pointer(f" To vary the games, use {setting('openings', ruleset.openings + 2)}.") * can_open
    )


def stand_ins(rows: Sequence[Row], game: str) -> Iterator[str]:
    """Name the bots whose mean scores are largely a stand-in's. This applies to a table ranked by place."""
    names = [row.bot for row in rows if row.games and row.faults >= _MANY_FAULTS * row.games]
    if names and not has_own_contest_rules(game):
        yield f"After a fault a stand-in plays on, so these scores are partly the stand-in's: {listed(names)}."


def pairings(tournaments: Sequence[StoredTournament], by_place: bool) -> Iterator[str]:
    uneven = [one for one in tournaments if by_place and one.pairing.is_uneven and one.games]
    for name in dict.fromkeys(one.pairing.name for one in uneven):
        ids = [one.id for one in uneven if one.pairing.name == name]
        chooser = "continuous ladder" if name == CONTINUOUS else f"{name} pairing"
        yield (
            f"The {chooser} chose the opponents in {numbered(ids)}. Elo allows for their strength, but the wins and the"
            " scores do not."
        )


def trials(last_field: Sequence[Entry], shown: Mapping[str, Version], latest: int) -> Iterator[str]:
    if names := [name for name, version in shown.items() if version.is_trial]:
        yield f"A trial is not what was submitted under its name: {listed(names)}."
    hidden = [entry.version for entry in last_field if shown[entry.version.name] != entry.version]
    if names := [version.name for version in hidden if not version.submission]:
        where = pointer(f"use {setting('tournament', latest)}", f"see the page of tournament {latest}")
        yield (
            f"A submitted bot's row is its submitted version. For what played as {listed(names)} in the latest"
            f" tournament, {where}."
        )


def params(shown: Iterable[Version]) -> Iterator[str]:
    for version in shown:
        if given := json.loads(version.params):
            values = ", ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in given.items())
            yield f"{version.name} ({version.digest[:SHOWN_DIGEST]}) played with {shorten(values, 200)}."


def trust_notes(tournament: StoredTournament, field: Sequence[Entry]) -> Iterator[str]:
    """Yield a sentence for each way in which a tournament trusted its bots: the sandbox, the seed and the grants."""
    yield from sandbox_warnings(tournament.limits.sandbox, tournament.unprotected)
    if tournament.seed_given:
        yield "The seed was given, so a bot could have known the cards. That is for testing only."
    if any(entry.grants for entry in field):
        shared = {what for what in field[0].grants if field[1:] and all(what in entry.grants for entry in field)}
        own = ((entry.version.name, set(entry.grants) - shared) for entry in field)
        for name, grants in ("Every bot", shared), *own:
            if grants:
                yield f"{name} was trusted with: {', '.join(sorted(grants))}."


def trust_notes_of_all(tournaments: Sequence[StoredTournament], fields: Sequence[Sequence[Entry]]) -> Iterator[str]:
    where: dict[str, list[int]] = {}
    for tournament, field in zip(tournaments, fields, strict=True):
        for sentence in dict.fromkeys(trust_notes(tournament, field)):
            where.setdefault(sentence, []).append(tournament.id)
    for sentence, ids in where.items():
        yield sentence if len(ids) == len(tournaments) else f"In {numbered(ids)}: {sentence}"
