"""`arena play`."""

import secrets
from pathlib import Path
from shlex import quote
from typing import Any

import click
import trio
from msgspec.structs import replace

from arena.cli.flags import definition, file_flag, league_flag, setting_flags
from arena.config.settings import LIMITS, RULES
from arena.errors import BadInputError
from arena.games.luck import deal_from
from arena.league.bot_refs import find_bots
from arena.referee.heat import Heat, Program
from arena.referee.human_game import sit_down
from arena.text import counted
from arena.tournament.conditions import bench, hidden_paths, warn_of_gaps
from arena.workbench.human import Human
from arena.workbench.story import seat_names

_OPPONENTS = ("greedy", "tactician", "random")


@click.command("play")
@click.argument("bots", metavar="[BOT]...", nargs=-1)
@click.option("--seat", type=int, default=0, metavar="N", help="Your seat, counted from 0. Default: 0.")
@setting_flags(*RULES, "seed", *LIMITS, "packages")
@file_flag
@league_flag
def command(bots: tuple[str, ...], seat: int, file: Path | None, folder: Path, **flags: Any) -> None:
    """Play one game against bots. They fill the other seats in turn; the default is greedy, tactician and random.

    You have all the time you want, and nothing is recorded.
    """
    config = definition(flags, file)
    rules, ruleset = config.rules, config.rules.load()
    if rules.players is None and ruleset.players <= len(bots) < ruleset.game.max_players:
        rules = replace(rules, players=len(bots) + 1)
        ruleset = rules.load()
    others = ruleset.players - 1
    if len(bots) > others:
        raise BadInputError(
            f"a table of {ruleset.players} has room for you and {counted(others, 'bot')}, not {len(bots)}."
            " Name fewer, or change --players."
        )
    if not 0 <= seat <= others:
        raise BadInputError(f"a table of {ruleset.players} has no seat {seat}. Give --seat from 0 to {others}.")
    texts = [*((bots or _OPPONENTS) * others)[:others]]
    seed = config["seed"] or secrets.token_hex(8)
    with bench(folder) as place:
        field = dict(zip(dict.fromkeys(texts), find_bots(dict.fromkeys(texts), place.league), strict=True))
        hidden = hidden_paths(folder, file, *(bot.path for bot in field.values()))
        programs = {text: place.program(bot, config, hidden) for text, bot in field.items()}
        warn_of_gaps(config["sandbox"])
        seats, players = [programs[text] for text in texts], [field[text].name for text in texts]
        seats.insert(seat, Program("", []))
        players.insert(seat, "human")
        names = seat_names(players)
        person = Human(seat, names, ruleset.pure_luck)
        person.show([f"{ruleset}. You are {names[seat]}.", f"--seed {quote(seed)} deals these cards again."])
        if ruleset.pure_luck:
            person.show(["This game has no decisions: press Enter for each turn, or type a to see how it ends."])
        trio.run(sit_down, Heat(rules, config.limits, seats, [deal_from(seed, 0, 0, 0)], hidden), person, names)
