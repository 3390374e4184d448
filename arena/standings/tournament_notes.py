"""Notes about how the tournaments of a standings table were played, and about the organiser's rulings."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from textwrap import shorten

import numpy as np

from arena.games.registry import has_own_contest_rules, is_referee_file
from arena.hints import hint, pointer, setting
from arena.league.bots import SHOWN_DIGEST_LENGTH, Version
from arena.league.rulings import same_rules_command
from arena.league.tournaments import Entry, StoredTournament
from arena.records import CONTINUOUS, Limits, sandbox_warnings
from arena.standings.notes import Note, NoteKind, detail
from arena.standings.table import Row
from arena.standings.tally import Tally
from arena.text import counted, listed, short_size

_MIN_FAULT_RATE_FOR_NOTE = 0.2  # Faults per game.
_MIN_REPEATED_GAMES_FOR_NOTE = 8
_MAX_REPEATING_TABLES_NAMED = 3
_LIMIT_FORMATTERS: dict[str, Callable[[Limits], str]] = {
    "start time": lambda limits: f"{limits.start_time:g} s",
    "memory": lambda limits: short_size(limits.memory),
}


def name_tournaments(ids: Sequence[int]) -> str:
    """Return words such as `tournament 3` or `tournaments 1, 2`."""
    return f"tournament{'s' * (len(ids) > 1)} {listed([*map(str, ids)])}"


def mixed_condition_notes(tournaments: Sequence[StoredTournament]) -> Iterator[Note]:
    """Warn if tournaments with different rules or limits are rated together. The organiser's remedy is a detail."""
    for warning, remedy in _warn_of_mixed_rules_or_limits(tournaments):
        yield Note(NoteKind.MIXED_CONDITIONS, warning)
        if remedy:
            yield detail(remedy)


def mixed_condition_warnings_before_run(tournaments: Sequence[StoredTournament]) -> Iterator[str]:
    """Yield a warning with its remedy if tournaments differ in rules or limits, to print at the start of a run."""
    return (f"{warning} {remedy}" for warning, remedy in _warn_of_mixed_rules_or_limits(tournaments))


def _warn_of_mixed_rules_or_limits(tournaments: Sequence[StoredTournament]) -> Iterator[tuple[str, str]]:
    """Yield a warning and the organiser's remedy for joined tournaments, and the same for differing limits."""
    if joined := _joined_tournaments_by_difference(tournaments):
        differences = listed([f"{name_tournaments(ids)} had {had}" for had, ids in joined.items()], "; ")
        undo = same_rules_command(next(iter(joined.values()))[0], undo=True)
        yield (
            f"The organiser has joined other games to this table: {differences}. A bot may have played better or"
            " worse in those games than it would now.",
            pointer(f"To take the joined games out of this table: {undo}"),
        )
    if limits := [*_describe_differing_limits(tournaments)]:
        yield (
            f"These games are rated together, though their limits differ: {'. Also, '.join(limits)}. A bot may have"
            " done worse where its limits were tighter.",
            pointer(f"To leave out a tournament with other limits, use {hint('`arena league void N`', '`void`')}."),
        )


def _joined_tournaments_by_difference(tournaments: Sequence[StoredTournament]) -> dict[str, list[int]]:
    """Return the ids of the tournaments that were joined to this standings table, by how their rules differed."""
    joined: dict[str, list[int]] = {}
    for tournament in tournaments:
        own, table = tournament.own_ruleset, tournament.ruleset
        had = ["another edition of the game's rules"] * (own.edition != table.edition)
        move_time = f"a move time of {own.move_time:g} s" if own.move_time else "the referee's own move times"
        had += [f"{move_time} with a bank of {own.bank:g} s"] * (own.clock != table.clock)
        if had:
            joined.setdefault(", and ".join(had), []).append(tournament.id)
    return joined


def _describe_differing_limits(tournaments: Sequence[StoredTournament]) -> Iterator[str]:
    for name, format_limit in _LIMIT_FORMATTERS.items():
        ids_by_value: dict[str, list[int]] = {}
        for tournament in tournaments:
            ids_by_value.setdefault(format_limit(tournament.limits), []).append(tournament.id)
        if len(ids_by_value) > 1:
            values = [f"{value} in {name_tournaments(ids)}" for value, ids in ids_by_value.items()]
            yield f"the {name} was {listed(values, '; ')}"


def uncounted_game_notes(versions: Iterable[Version], games: Tally) -> Iterator[Note]:
    """Yield notes on the games that do not count: those of disqualified or separated bots, and replayed ones."""
    if names := [*dict.fromkeys(version.name for version in versions if version.disqualified)]:
        verb, pronoun = ("is", "its") if len(names) == 1 else ("are", "their")
        yield Note(
            NoteKind.GAMES_NOT_COUNTED,
            f"{', '.join(names)} {verb} disqualified, so {pronoun} {counted(games.disqualified_games, 'game')} do not"
            " count for any bot.",
            f"{listed(names)} {verb} disqualified",
        )
    if games.separated_games:  # This note names no bot, because the audit's findings are not public.
        yield Note(
            NoteKind.GAMES_NOT_COUNTED,
            f"The organiser has separated some bots, so the {counted(games.separated_games, 'game')} that they played"
            " together do not count for any bot.",
        )
    if games.superseded:
        yield detail(
            f"Games of {name_tournaments(sorted(games.superseded))} were played again later, by the same bots with the"
            " same seed. Only the later games count."
        )


def repeated_game_notes(tournament: StoredTournament, games: Tally, names: Mapping[int, str]) -> Iterator[Note]:
    """Yield a note naming the bots that keep playing the same games, the most repeats first. `names` are by player."""
    ruleset, allows_openings = tournament.ruleset, not is_referee_file(tournament.rules.game)
    table, evidence, size = games.repeats.table, games.repeats.evidence, len(games.sides)
    if ruleset.pure_luck or size * (1 - evidence).sum() < _MIN_REPEATED_GAMES_FOR_NOTE:
        return
    deals = np.bincount(table, evidence < 1).astype(int)
    named = []
    for number in np.argsort(-deals, kind="stable")[: min(np.count_nonzero(deals), _MAX_REPEATING_TABLES_NAMED)]:
        seated = games.deals.circles[(rows := table == number).argmax()].tolist()
        bots = listed([*dict.fromkeys(names[player] for player in seated)], " against ")
        named.append(f"the {size * deals[number]:,} games of {bots} count as {round(size * evidence[rows].sum()):,}")
    more = int(np.count_nonzero(deals)) - len(named)
    others = f", and likewise at {counted(more, 'more table')}" if more else ""
    yield Note(
        NoteKind.REPEATS,
        f"A game that was repeated move for move counts once: {'; '.join(named)}{others}. More of the same games"
        " will not make the ratings more certain."
        + pointer(f" To vary the games, use {setting('openings', ruleset.openings + 2)}.")
        * allows_openings,
    )


def withdrawal_notes(rows: Iterable[Row]) -> Iterator[Note]:
    """Yield a note that explains why withdrawn bots have no rank, if there are any."""
    if names := [*dict.fromkeys(row.bot for row in rows if row.status == "withdrawn")]:
        yield Note(
            NoteKind.FAULTS,
            f"Withdrawn after a fault in game after game: {listed(names)}. Fix the fault, and the bot gets a rank"
            " again when it next plays.",
            f"{listed(names)} kept failing",
        )


def stand_in_notes(rows: Sequence[Row], game: str) -> Iterator[Note]:
    """Yield a note naming the bots with so many faults that a stand-in earned much of their mean score.

    This applies only to a standings table that is ranked by place.
    """
    faulty = (row for row in rows if row.games and row.faults >= _MIN_FAULT_RATE_FOR_NOTE * row.games)
    names = [*dict.fromkeys(row.bot for row in faulty)]
    if names and not has_own_contest_rules(game):
        yield Note(
            NoteKind.FAULTS,
            f"Do not rely on the scores of {listed(names)}. After a fault, a stand-in finishes the game, and that"
            " happened often.",
            f"{listed(names)} had many faults",
        )


def pairing_details(tournaments: Sequence[StoredTournament], by_place: bool) -> Iterator[Note]:
    """Yield a detail for each pairing under which some bots met stronger opponents than others."""
    uneven = [one for one in tournaments if by_place and one.pairing.is_uneven and one.games]
    for name in dict.fromkeys(one.pairing.name for one in uneven):
        ids = [one.id for one in uneven if one.pairing.name == name]
        chooser = "continuous ladder" if name == CONTINUOUS else f"{name} pairing"
        yield detail(
            f"The {chooser} chose the opponents in {name_tournaments(ids)}. Compare bots by Elo, which allows for the"
            " strength of their opponents. Wins and scores do not."
        )


def trial_notes(last_field: Sequence[Entry], shown: Mapping[str, Version], latest: int) -> Iterator[Note]:
    """Yield notes on the rows that show a trial, and on the trials in tournament `latest` that have no row."""
    if names := [name for name, version in shown.items() if version.is_trial]:
        yield Note(
            NoteKind.TRIALS,
            f"A row marked trial shows a version that was never submitted: {listed(names)}. Submit that version to"
            " enter it in the contest.",
            f"the row of {listed(names)} is not a submitted version",
        )
    hidden = [entry.version for entry in last_field if shown[entry.version.name] != entry.version]
    if names := [version.name for version in hidden if not version.submission]:
        where = pointer(f"use {setting('tournament', latest)}", f"see the page of tournament {latest}")
        yield Note(
            NoteKind.TRIALS,
            f"This table shows each bot's submitted version. For what played as {listed(names)} in the latest"
            f" tournament, {where}.",
            f"the latest games of {listed(names)} were played by a version that is not shown",
        )


def param_details(shown: Iterable[Version]) -> Iterator[Note]:
    """Yield a detail for each version that played with params."""
    for version in shown:
        if given := json.loads(version.params):
            values = ", ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in given.items())
            yield detail(f"{version.name} ({version.digest[:SHOWN_DIGEST_LENGTH]}) played with {shorten(values, 200)}.")


def trust_warnings_before_run(tournament: StoredTournament, field: Sequence[Entry]) -> Iterator[str]:
    """Yield a warning for each gap in a tournament's sandbox, for a seed that was given, and for each bot's grants."""
    yield from sandbox_warnings(tournament.limits.sandbox, tournament.unprotected)
    if tournament.seed_given:
        yield "The seed was given, so a bot could have known the cards. That is for testing only."
    yield from _describe_grants(field)


def trust_notes(tournaments: Sequence[StoredTournament], fields: Sequence[Sequence[Entry]]) -> Iterator[Note]:
    """Yield notes if cheating was possible or grants were unequal, and details on the sandbox and the grants."""
    ids_by_cause = {
        "the sandbox was off": [one.id for one in tournaments if not one.limits.sandbox],
        "the sandbox had gaps": [one.id for one in tournaments if one.limits.sandbox and one.unprotected],
        "the seed was given rather than secret": [one.id for one in tournaments if one.seed_given],
    }
    if causes := [
        cause if len(ids) == len(tournaments) else f"{cause} in {name_tournaments(ids)}"
        for cause, ids in ids_by_cause.items()
        if ids
    ]:
        text = f"Cheating was possible, because {', and '.join(causes)}."
        yield Note(NoteKind.POSSIBLE_CHEATING, f"{text} Rely on these results only if you trust every bot.")
    if favoured := [*dict.fromkeys(name for field in fields for name in _bots_with_extra_grants(field))]:
        names = listed(favoured)
        yield Note(
            NoteKind.UNEQUAL_GRANTS,
            f"The organiser gave {names} extra permissions, such as network access or extra processes. The details say"
            " which. Allow for that when you compare bots.",
            f"{names} had extra permissions",
        )
    ids_by_sentence: dict[str, list[int]] = {}
    for tournament, field in zip(tournaments, fields, strict=True):
        gaps = sandbox_warnings(True, tournament.unprotected) if tournament.limits.sandbox else []
        for sentence in dict.fromkeys([*gaps, *_describe_grants(field)]):
            ids_by_sentence.setdefault(sentence, []).append(tournament.id)
    for sentence, ids in ids_by_sentence.items():
        yield detail(sentence if len(ids) == len(tournaments) else f"In {name_tournaments(ids)}: {sentence}")


def _grants_of_every_bot(field: Sequence[Entry]) -> set[str]:
    return set.intersection(*(set(entry.grants) for entry in field)) if field else set()


def _bots_with_extra_grants(field: Sequence[Entry]) -> list[str]:
    """Return the names of the bots that had a grant which some other bot in the field lacked."""
    shared = _grants_of_every_bot(field)
    return [entry.version.name for entry in field if set(entry.grants) - shared]


def _describe_grants(field: Sequence[Entry]) -> Iterator[str]:
    """Yield a sentence for the grants that every bot had, and one for each bot that had more."""
    if any(entry.grants for entry in field):
        shared = _grants_of_every_bot(field) if len(field) > 1 else set()
        own = ((entry.version.name, set(entry.grants) - shared) for entry in field)
        for name, grants in ("Every bot", shared), *own:
            if grants:
                yield f"{name} was trusted with: {', '.join(sorted(grants))}."
