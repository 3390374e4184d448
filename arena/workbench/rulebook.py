"""What a bot's author needs to know of a ruleset: its options, view, actions and events."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from inspect import cleandoc
from random import Random
from textwrap import wrap
from typing import Any, NamedTuple

from arena.games import Option, Ruleset
from arena.games.luck import deal_from
from arena.games.outside.base import OutsideGame, bot_kind, is_stepped
from arena.games.registry import BUILT_IN
from arena.games.ruleset import options_for_bots
from arena.games.stepper import Stepper, action_of
from arena.shipped import shipped
from arena.text import counted

_WIDTH = 110
_SAMPLE_GAMES = 20
_SAMPLE_TURNS = 3000
_STRINGS_SHOWN, _FREE_FORM_SHOWN = 8, 3
_EXAMPLE_CHARACTERS = 160


@dataclass
class _Sample:
    """Examples from a few random games. For a game without help, they are the whole reference."""

    view: dict[str, Any] = field(default_factory=dict)
    events: dict[str, Any] = field(default_factory=dict)  # One of each kind.
    actions: set[Any] = field(default_factory=set)
    free_form: list[Any] = field(default_factory=list)  # A few of the game's fallbacks.


class Reference(NamedTuple):
    """The sections of a ruleset's reference. Each entry is a name with its paragraphs."""

    view: dict[str, list[str]]
    actions: dict[str, list[str]]  # By kind.
    free_form: list[str]  # Examples.
    events: dict[str, list[str]]


def reference_of(ruleset: Ruleset) -> Reference:
    game, sample = ruleset.game, _sample(ruleset) if is_stepped(ruleset.game) else _Sample()
    actions = _catalogued(ruleset.catalogue) if ruleset.catalogue else _by_first_word(sample.actions)
    return Reference(
        _explained(game.view_help, sample.view),
        actions if sample.actions or not sample.free_form else {},
        [_example(one) for one in sample.free_form],
        _explained(game.event_help, sample.events),
    )


def rulebook_lines(ruleset: Ruleset) -> list[str]:
    game, reference = ruleset.game, reference_of(ruleset)
    span = f"{game.min_players}" + (f" to {game.max_players}" if game.max_players > game.min_players else "")
    span += " players" if game.max_players > 1 else " player"
    lines = [f"{ruleset}. The game is for {span}; this is version {game.version} of its rules."]
    if ruleset.pure_luck:
        lines.append("No seat ever has a choice: it is pure luck.")
    if len(ruleset.sides) < ruleset.players:
        teams = " against ".join("+".join(map(str, side)) for side in ruleset.sides)
        lines.append(f"Seats {teams}. Your bot fills a whole team, with a separate process in each seat.")
    if ruleset.rank_by == "score":
        lines.append("Bots are ranked by their mean score. A fault gets the lowest score, leaving out outliers.")
    if game.__doc__ and game.name not in BUILT_IN:
        lines += ["", *cleandoc(game.__doc__).splitlines()]
    if (page := shipped(f"docs/rules/{game.name}.md")).is_file():
        lines.append(f"The rules in full: {page}")
    options = {option.name: _option(option, ruleset) for option in game.settings}
    if (kind := bot_kind(game)) != "kit":
        lines += _section("Options (--set OPTION=VALUE)", options)
        if kind == "kaggle":
            lines += [
                *_section("Observation", reference.view),
                *_section("Actions, such as", dict.fromkeys(reference.free_form, ())),
            ]
        return lines
    return [
        *lines,
        *_section("Options (--set OPTION=VALUE; turn.options)", options),
        *_section("View (turn.view)", reference.view),
        *(_actions(ruleset, reference.actions) if reference.actions or not reference.free_form else []),
        *_free_form(reference.free_form),
        *_section("Events (turn.events), by kind", reference.events),
    ]


def catalogue_lines(ruleset: Ruleset) -> list[str]:
    if bot_kind(ruleset.game) != "kit":
        return [f"{ruleset.game.name} has no catalogue. Its own documentation describes its actions."]
    if not ruleset.catalogue:
        _, actions, free_form, _ = reference_of(ruleset)
        listed = [f"{ruleset.game.name} has no catalogue: its actions are strings.", *_strings(actions)]
        return [*(listed if actions or not free_form else []), *_free_form(free_form)]
    return [f"{number:4}  {_json(entry)}" for number, entry in enumerate(ruleset.catalogue)]


def _sample(ruleset: Ruleset) -> _Sample:
    sample, rng, turns = _Sample(), Random(0), 0
    for number in range(_SAMPLE_GAMES if not issubclass(ruleset.game, OutsideGame) else 1):  # Those can be slow.
        game = ruleset.start(deal_from("rules", number), [0])
        stepper = Stepper(game)
        while stepper.acting and turns < _SAMPLE_TURNS:
            turns += 1
            for key, value in game.view(stepper.acting[0]).items():
                if turns < 12 or sample.view.get(key) is None:  # Early enough to be short, and late enough to be full.
                    sample.view[key] = value
            for seat in stepper.acting:
                sample.actions.update(legal := stepper.legal(seat))
                choice = stepper.random_choice(seat, legal, rng)
                if not legal and len(sample.free_form) < _FREE_FORM_SHOWN:
                    sample.free_form.append(action_of(legal, choice))
                stepper.choose(seat, legal, choice)
        for event in game.events(0):
            sample.events.setdefault(str(event.get("kind")), event)
    return sample


def _option(option: Option, ruleset: Ruleset) -> list[str]:
    example = next(iter(option.default.values()), "") if isinstance(option.default, dict) else option.default
    if isinstance(example, bool):
        allowed = "true or false"
    elif isinstance(example, int | float):
        allowed = "a whole number" if isinstance(example, int) else "a number"
        allowed += f" from {option.minimum:,}" if option.minimum is not None else ""
        allowed += f" up to {option.maximum:,}" if option.maximum is not None else ""
    else:
        allowed = ", ".join(option.choices) or "any text"
    if isinstance(option.default, dict):
        allowed = f"{option.name}.KEY=VALUE, with {allowed}"
    now = f"; set to {_plain(ruleset.changed[option.name])}" if option.name in ruleset.changed else ""
    used = options_for_bots(ruleset.game, ruleset.players, ruleset.options)[option.name]
    if used != ruleset.options[option.name]:
        now = f", which here means {_plain(used)}"
    return [option.help, f"default: {_plain(option.default)}{now}", f"allowed: {allowed}"]


def _explained(helps: Mapping[str, str], examples: Mapping[str, Any]) -> dict[str, list[str]]:
    explained = {name: [text] for name, text in helps.items()}
    for name, example in examples.items():
        explained.setdefault(str(name), []).append(f"such as {_example(example)}")
    return explained


def _example(value: Any) -> str:
    text = _json(value)
    return text[:_EXAMPLE_CHARACTERS] + (" ..." if len(text) > _EXAMPLE_CHARACTERS else "")


def _free_form(examples: Sequence[str]) -> list[str]:
    title = "Where turn.legal is None, return any plain data that the game accepts. turn.fallback is one such action:"
    return ["", title, *(f"  {one}" for one in examples)] if examples else []


def _actions(ruleset: Ruleset, kinds: Mapping[str, Sequence[str]]) -> list[str]:
    if not ruleset.catalogue:
        return ["", "Actions (turn.legal) are strings, and the first word of each is its kind.", *_strings(kinds)]
    return _section(f"Actions (turn.legal), by kind; --actions lists all {len(ruleset.catalogue):,}", kinds)


def _strings(kinds: Mapping[str, Sequence[str]]) -> list[str]:
    return ["These came up in a few random games:", *_rows(kinds)]


def _catalogued(catalogue: Sequence[Mapping[str, Any]]) -> dict[str, list[str]]:
    kinds: dict[str, list[int]] = {}
    for number, entry in enumerate(catalogue):
        kinds.setdefault(entry["kind"], []).append(number)
    return {
        kind: [f"{counted(len(numbers), 'action')}, such as {numbers[0]}: {_json(catalogue[numbers[0]])}"]
        for kind, numbers in kinds.items()
    }


def _by_first_word(seen: Iterable[Any]) -> dict[str, list[str]]:
    kinds: dict[str, list[str]] = {}
    for action in sorted(map(str, seen)):
        kinds.setdefault(action.partition(" ")[0], []).append(_json(action))
    return {
        kind: [", ".join(actions[:_STRINGS_SHOWN]) + (", ..." if len(actions) > _STRINGS_SHOWN else "")]
        for kind, actions in kinds.items()
    }


def _section(title: str, entries: Mapping[str, Sequence[str]]) -> list[str]:
    return ["", title, *(_rows(entries) or ["  none"])]


def _rows(entries: Mapping[str, Sequence[str]]) -> list[str]:
    """Lay out each name with its paragraphs in a column beside it."""
    width = max(map(len, entries), default=0)
    rows = []
    for name, paragraphs in entries.items():
        lines = [line for text in paragraphs for line in wrap(text, max(_WIDTH - width - 4, 40))] or [""]
        rows += [f"  {'' if place else name:{width}}  {line}" for place, line in enumerate(lines)]
    return rows


def _plain(value: Any) -> str:
    """Format a value as --set takes it."""
    if isinstance(value, dict):
        return ", ".join(f"{key}={_plain(entry)}" for key, entry in value.items())
    return value if isinstance(value, str) and value else _json(value)


def _json(value: Any) -> str:
    return json.dumps(dict(value) if isinstance(value, Mapping) else value, ensure_ascii=False, default=repr)
