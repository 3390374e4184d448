"""Choosing deals by the stats of their games."""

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
_VALUES_SHOWN = 12


def read_where(given: object) -> Where:
    """From a map, or from texts such as `map=small`."""
    if isinstance(given, Mapping):
        return [(str(key), _as_text(value)) for key, value in given.items()]
    pairs = []
    for text in one_or_many(given):
        key, equals, value = (part.strip() for part in str(text).partition("="))
        if not (key and equals):
            example = hint("KEY=VALUE, such as map=small", 'a map, such as {"map": "small"}')
            raise BadInputError(f'{setting("where")} takes {example}, not "{text}".')
        pairs.append((key, value.strip("\"'")))
    return pairs


def where_text(where: Where) -> str:
    return " and ".join(f"{key}={value}" for key, value in where)


def deals_where(league: LeagueDatabase, tournaments: Sequence[int], where: Where) -> set[int]:
    """The labels of the rated deals in all of whose games these stats have these values. There is at least one."""
    wanted = [(plain_name(key), _value_key(value)) for key, value in where]
    seen: defaultdict[str, dict[str, None]] = defaultdict(dict)  # Some values of each stat.
    fitting: set[int] = set()
    others: set[int] = set()
    for label, stats in stats_by_deal(league, tournaments):
        found = {}
        for key, value in stats.items():
            found[plain_name(key)] = text = _as_text(value)
            if len(seen[key]) <= _VALUES_SHOWN:
                seen[key][text] = None
        fits = all(key in found and _value_key(found[key]) == value for key, value in wanted)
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
            f"some games have {where_text(where)}, but no deal has it in all its games. Choose a stat that the deal"
            " decides, such as its map, and not one that the play does."
        )
    known = [f"{key} is {', '.join(sorted(seen[key]))}{', ...' * (len(seen[key]) > _VALUES_SHOWN)}" for key in keys]
    raise BadInputError(f"no rated game has {where_text(where)}. In these games {'; '.join(known):.600}.")


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _value_key(text: str) -> object:
    """Equal for 2 and 2.0, for True and true, and for lists with or without spaces."""
    with suppress(InvalidOperation):
        if (number := Decimal(text)).is_finite():
            return number
    return name_key(text).replace(", ", ",")
