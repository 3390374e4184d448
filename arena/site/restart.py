"""Explaining on the front page why the contest's standings have started again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from arena.league.contest import contest_table, read_contest
from arena.league.database import LeagueDatabase
from arena.league.rulesets import StoredRuleset
from arena.league.tournaments import StoredTournament
from arena.records import BANK_IN_MOVES
from arena.text import listed


class Restart(NamedTuple):
    """The change of rules that made the contest's standings start again."""

    cause: str
    earlier: int  # The id of the contest's previous ruleset.


def find_restart(league: LeagueDatabase, tournaments: Sequence[StoredTournament]) -> Restart | None:
    """Return why the contest's standings started again, or None if the contest never had another ruleset.

    `tournaments` must be all the league's tournaments, the oldest first.
    """
    if not (read_contest(league).ruleset and (table := contest_table(league))):
        return None
    earlier = None
    for one in tournaments:
        if one.counts_in_overall_standings and one.contest_table in (None, one.ruleset.id):
            if one.ruleset.id == table.id:
                break
            earlier = one.ruleset
    return earlier and Restart(
        listed([*_describe_ruleset_changes(earlier, table)] or ["the game's rules changed"], ", and "), earlier.id
    )


def _describe_ruleset_changes(old: StoredRuleset, new: StoredRuleset) -> Iterator[str]:
    """Yield a phrase for each difference between two rulesets, such as "the game changed from a to b"."""
    if old.game != new.game:
        yield f"the game changed from {old.game} to {new.game}"
        return
    before, now = old.all_options | old.options, new.all_options | new.options
    facts: dict[str, tuple[object, object]] = {
        "the number of players": (old.players, new.players),
        **{
            f"the option {key}": (before.get(key, "its default"), now.get(key, "its default"))
            for key in {**old.options, **new.options}
        },
        "the number of random opening moves": (old.openings, new.openings),
        "the time for each move": (f"{old.move_time:g} s", f"{new.move_time:g} s"),
    }
    # A default bank only follows the move time, so its change is not mentioned.
    if any(one.bank != round(BANK_IN_MOVES * one.move_time, 9) for one in (old, new)):
        facts["the extra time for each game"] = f"{old.bank:g} s", f"{new.bank:g} s"
    yield from (f"{what} changed from {was} to {is_now}" for what, (was, is_now) in facts.items() if was != is_now)
    if old.edition != new.edition and old.is_like(new):
        yield "the game's code changed in a way that affects its results"
