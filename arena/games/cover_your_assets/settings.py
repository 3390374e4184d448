"""The options of Cover Your Assets, and the check that they are compatible."""

from collections.abc import Collection, Mapping
from typing import Any

from arena.games.cover_your_assets.cards import JAR, VALUES
from arena.games.options import Option
from arena.hints import setting

SETTINGS = (
    Option("rules", "classic", "the classic game, or the advanced one with two actions", ("classic", "advanced")),
    Option("ending", "rounds", "what ends the game", ("rounds", "million", "two-wins")),
    Option("rounds", 1, "the number of rounds, with ending=rounds", minimum=1, maximum=1000),
    Option("target", 1_000_000, "the total that ends the game, with ending=million", minimum=1),
    Option("max_rounds", 50, "the maximum number of rounds, with ending=million", minimum=1, maximum=1000),
    Option("winner", "total", "what ranks the seats first, with ending=two-wins", ("total", "rounds")),
    Option("improve", "any", "which sets can be improved, with rules=advanced", ("any", "top")),
    Option("draft", True, "whether two players play with draft piles"),
    Option("values", VALUES, "the dollars that each card is worth", minimum=0, maximum=10_000_000),
)

_OPTION_PREREQUISITES = {
    "rounds": ("ending", "rounds"),
    "target": ("ending", "million"),
    "max_rounds": ("ending", "million"),
    "winner": ("ending", "two-wins"),
    "improve": ("rules", "advanced"),
}


def is_drafting(players: int, options: Mapping[str, Any]) -> bool:
    """Return whether the ruleset uses draft piles, which only a two-player game can."""
    return players == 2 and bool(options["draft"])


def reject_ineffective_options(players: int, options: Mapping[str, Any], given: Collection[str]) -> None:
    """Raise `ValueError` if the user set an option that has no effect under the other options.

    Such an option is a mistake, and it would split the ratings of one game between two rulesets.
    """
    for name, (other, needed) in _OPTION_PREREQUISITES.items():
        if name in given and options[other] != needed:
            raise ValueError(
                f'option "{name}" has no effect with {other}={options[other]}. Set {other}={needed}, or leave it out.'
            )
    if "draft" in given and players != 2:
        fix = f"Use {setting('players', 2)}, or leave it out."
        raise ValueError(f'option "draft" is for 2 players, not {players}. {fix}')
    if options["values"][JAR] != VALUES[JAR] and options["rules"] != "advanced":
        raise ValueError(f'the classic deck has no {JAR}. Set rules=advanced, or leave "values.{JAR}" out.')
    if options["values"]["cabin"] != VALUES["cabin"] and is_drafting(players, options):
        raise ValueError('the two-player deck has no cabin. Set draft=false, or leave "values.cabin" out.')
