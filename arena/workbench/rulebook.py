"""Write the reference that a bot's author needs for a ruleset: its options, view, actions and events."""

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

_MAX_LINE_WIDTH = 110
_MAX_SAMPLE_GAMES = 20
_MAX_SAMPLE_TURNS = 3000
_MAX_ACTIONS_SHOWN_PER_KIND, _MAX_FREE_FORM_EXAMPLES = 8, 3
_MAX_EXAMPLE_CHARACTERS = 160


@dataclass
class _RandomGameExamples:
    """Example views, actions and events, collected from a few random games.

    If a game has no help texts, these examples are its whole reference.
    """

    view: dict[str, Any] = field(default_factory=dict)
    events: dict[str, Any] = field(default_factory=dict)  # One event of each kind.
    actions: set[Any] = field(default_factory=set)
    free_form: list[Any] = field(default_factory=list)  # A few of the game's fallback actions.


class Reference(NamedTuple):
    """The sections of a ruleset's reference for bot authors. Each dict maps a name to paragraphs that describe it."""

    view: dict[str, list[str]]
    actions: dict[str, list[str]]  # Keyed by the kind of action.
    free_form: list[str]  # Examples of free-form actions.
    events: dict[str, list[str]]


def reference_of(ruleset: Ruleset) -> Reference:
    """Build a ruleset's reference from the game's help texts and from examples seen in random games."""
    game, sample = (
        ruleset.game,
        _collect_examples_from_random_games(ruleset) if is_stepped(ruleset.game) else _RandomGameExamples(),
    )
    actions = (
        _summarise_catalogue_by_kind(ruleset.catalogue)
        if ruleset.catalogue
        else _group_actions_by_first_word(sample.actions)
    )
    return Reference(
        _combine_help_with_examples(game.view_help, sample.view),
        actions if sample.actions or not sample.free_form else {},
        [_format_truncated_example(one) for one in sample.free_form],
        _combine_help_with_examples(game.event_help, sample.events),
    )


def rulebook_lines(ruleset: Ruleset) -> list[str]:
    """Return the text of `arena rules`: a summary of the game, and its options, view, actions and events."""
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
    options = {option.name: _describe_option(option, ruleset) for option in game.settings}
    if (kind := bot_kind(game)) != "kit":
        lines += _format_section("Options (--set OPTION=VALUE)", options)
        if kind == "kaggle":
            lines += [
                *_format_section("Observation", reference.view),
                *_format_section("Actions, such as", dict.fromkeys(reference.free_form, ())),
            ]
        return lines
    return [
        *lines,
        *_format_section("Options (--set OPTION=VALUE; turn.options)", options),
        *_format_section("View (turn.view)", reference.view),
        *(_format_actions_section(ruleset, reference.actions) if reference.actions or not reference.free_form else []),
        *_format_free_form_section(reference.free_form),
        *_format_section("Events (turn.events), by kind", reference.events),
    ]


def catalogue_lines(ruleset: Ruleset) -> list[str]:
    """Return the text of `arena rules --actions`: every action in the catalogue, or else some examples."""
    if bot_kind(ruleset.game) != "kit":
        return [f"{ruleset.game.name} has no catalogue. Its own documentation describes its actions."]
    if not ruleset.catalogue:
        _, actions, free_form, _ = reference_of(ruleset)
        listed = [
            f"{ruleset.game.name} has no catalogue: its actions are strings.",
            *_format_sampled_string_actions(actions),
        ]
        return [*(listed if actions or not free_form else []), *_format_free_form_section(free_form)]
    return [f"{number:4}  {_format_as_json(entry)}" for number, entry in enumerate(ruleset.catalogue)]


def _collect_examples_from_random_games(ruleset: Ruleset) -> _RandomGameExamples:
    sample, rng, turns = _RandomGameExamples(), Random(0), 0
    # Games of other systems can be slow.
    for number in range(_MAX_SAMPLE_GAMES if not issubclass(ruleset.game, OutsideGame) else 1):
        game = ruleset.start(deal_from("rules", number), [0])
        stepper = Stepper(game)
        while stepper.acting and turns < _MAX_SAMPLE_TURNS:
            turns += 1
            for key, value in game.view(stepper.acting[0]).items():
                # A view from about turn 12 is still short, but already has data in most fields.
                if turns < 12 or sample.view.get(key) is None:
                    sample.view[key] = value
            for seat in stepper.acting:
                sample.actions.update(legal := stepper.legal(seat))
                choice = stepper.random_choice(seat, legal, rng)
                if not legal and len(sample.free_form) < _MAX_FREE_FORM_EXAMPLES:
                    sample.free_form.append(action_of(legal, choice))
                stepper.choose(seat, legal, choice)
        for event in game.events(0):
            sample.events.setdefault(str(event.get("kind")), event)
    return sample


def _describe_option(option: Option, ruleset: Ruleset) -> list[str]:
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
    now = f"; set to {_format_option_value(ruleset.changed[option.name])}" if option.name in ruleset.changed else ""
    used = options_for_bots(ruleset.game, ruleset.players, ruleset.options)[option.name]
    if used != ruleset.options[option.name]:
        now = f", which here means {_format_option_value(used)}"
    return [option.help, f"default: {_format_option_value(option.default)}{now}", f"allowed: {allowed}"]


def _combine_help_with_examples(helps: Mapping[str, str], examples: Mapping[str, Any]) -> dict[str, list[str]]:
    explained = {name: [text] for name, text in helps.items()}
    for name, example in examples.items():
        explained.setdefault(str(name), []).append(f"such as {_format_truncated_example(example)}")
    return explained


def _format_truncated_example(value: Any) -> str:
    text = _format_as_json(value)
    return text[:_MAX_EXAMPLE_CHARACTERS] + (" ..." if len(text) > _MAX_EXAMPLE_CHARACTERS else "")


def _format_free_form_section(examples: Sequence[str]) -> list[str]:
    title = "Where turn.legal is None, return any plain data that the game accepts. turn.fallback is one such action:"
    return ["", title, *(f"  {one}" for one in examples)] if examples else []


def _format_actions_section(ruleset: Ruleset, kinds: Mapping[str, Sequence[str]]) -> list[str]:
    if not ruleset.catalogue:
        return [
            "",
            "Actions (turn.legal) are strings, and the first word of each is its kind.",
            *_format_sampled_string_actions(kinds),
        ]
    return _format_section(f"Actions (turn.legal), by kind; --actions lists all {len(ruleset.catalogue):,}", kinds)


def _format_sampled_string_actions(kinds: Mapping[str, Sequence[str]]) -> list[str]:
    return ["These came up in a few random games:", *_format_two_columns(kinds)]


def _summarise_catalogue_by_kind(catalogue: Sequence[Mapping[str, Any]]) -> dict[str, list[str]]:
    kinds: dict[str, list[int]] = {}
    for number, entry in enumerate(catalogue):
        kinds.setdefault(entry["kind"], []).append(number)
    return {
        kind: [f"{counted(len(numbers), 'action')}, such as {numbers[0]}: {_format_as_json(catalogue[numbers[0]])}"]
        for kind, numbers in kinds.items()
    }


def _group_actions_by_first_word(seen: Iterable[Any]) -> dict[str, list[str]]:
    kinds: dict[str, list[str]] = {}
    for action in sorted(map(str, seen)):
        kinds.setdefault(action.partition(" ")[0], []).append(_format_as_json(action))
    return {
        kind: [
            ", ".join(actions[:_MAX_ACTIONS_SHOWN_PER_KIND])
            + (", ..." if len(actions) > _MAX_ACTIONS_SHOWN_PER_KIND else "")
        ]
        for kind, actions in kinds.items()
    }


def _format_section(title: str, entries: Mapping[str, Sequence[str]]) -> list[str]:
    return ["", title, *(_format_two_columns(entries) or ["  none"])]


def _format_two_columns(entries: Mapping[str, Sequence[str]]) -> list[str]:
    """Format entries in two columns, with each name on the left and its wrapped paragraphs on the right."""
    width = max(map(len, entries), default=0)
    rows = []
    for name, paragraphs in entries.items():
        lines = [line for text in paragraphs for line in wrap(text, max(_MAX_LINE_WIDTH - width - 4, 40))] or [""]
        rows += [f"  {'' if place else name:{width}}  {line}" for place, line in enumerate(lines)]
    return rows


def _format_option_value(value: Any) -> str:
    """Format an option's value in the form that --set accepts."""
    if isinstance(value, dict):
        return ", ".join(f"{key}={_format_option_value(entry)}" for key, entry in value.items())
    return value if isinstance(value, str) and value else _format_as_json(value)


def _format_as_json(value: Any) -> str:
    return json.dumps(dict(value) if isinstance(value, Mapping) else value, ensure_ascii=False, default=repr)
