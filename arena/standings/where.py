"""The `--where` filter, which chooses deals by the stats of their games."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from arena.config.values import one_or_many
from arena.errors import BadInputError
from arena.hints import hint, match_name, plain_name, setting
from arena.league.database import LeagueDatabase
from arena.league.games import stats_by_deal
from arena.text import name_key

Where = Sequence[tuple[str, str]]
_MAX_STAT_VALUES_IN_ERROR = 12


def read_where(given: object) -> Where:
    """Parse the `where` setting, a mapping or texts such as `map=small`, into pairs of a stat and its value."""
    if isinstance(given, Mapping):
        return [(str(key), _format_stat_value(value)) for key, value in given.items()]
    pairs = []
    for text in one_or_many(given):
        key, equals, value = (part.strip() for part in str(text).partition("="))
        if not (key and equals):
            example = hint("KEY=VALUE, such as map=small", 'a map, such as {"map": "small"}')
            raise BadInputError(f'{setting("where")} takes {example}, not "{text}".')
        pairs.append((key, value.strip("\"'")))
    return pairs


def format_where(where: Where) -> str:
    """Format the conditions of a `where` filter for a title or a message, as in `map=small and fog=true`."""
    return " and ".join(f"{key}={value}" for key, value in where)


def deals_where(league: LeagueDatabase, tournaments: Sequence[int], where: Where) -> set[int]:
    """Return the labels of the rated deals in which every game has the wanted stats.

    Raise `BadInputError`, with the reason, if there is no such deal.
    """
    wanted = [(plain_name(key), _normalise_stat_value(value)) for key, value in where]
    seen: defaultdict[str, dict[str, None]] = defaultdict(dict)  # A few values of each stat, for the error message.
    fitting: set[int] = set()
    others: set[int] = set()
    for label, stats in stats_by_deal(league, tournaments):
        found = {}
        for key, value in stats.items():
            found[plain_name(key)] = text = _format_stat_value(value)
            if len(seen[key]) <= _MAX_STAT_VALUES_IN_ERROR:
                seen[key][text] = None
        fits = all(key in found and _normalise_stat_value(found[key]) == value for key, value in wanted)
        (fitting if fits else others).add(label)
    if chosen := fitting - others:
        return chosen
    if not seen:
        raise BadInputError(
            f"{setting('where')} needs stats, and these games have none. Give the game a `stats` method."
        )
    keys = dict.fromkeys(match_name("stat", key, seen) for key, _ in where)
    if fitting:
        raise BadInputError(
            f"some games have {format_where(where)}, but no deal has it in all its games. Choose a stat that the deal"
            " decides, such as its map, and not one that the play does."
        )
    known = [
        f"{key} is {', '.join(sorted(seen[key]))}{', ...' * (len(seen[key]) > _MAX_STAT_VALUES_IN_ERROR)}"
        for key in keys
    ]
    raise BadInputError(f"no rated game has {format_where(where)}. In these games {'; '.join(known):.600}.")


def _format_stat_value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _normalise_stat_value(text: str) -> object:
    """Return a key for comparing a stat's values. It is equal for 2 and 2.0, True and true, and [1, 2] and [1,2]."""
    with suppress(InvalidOperation):
        if (number := Decimal(text)).is_finite():
            return number
    return name_key(text).replace(", ", ",")
