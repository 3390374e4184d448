"""Play a few practice games between a submitted bot and the house bots."""

import secrets

import trio

from arena.contest.contest import Contest, Say
from arena.errors import BadInputError
from arena.games.luck import deal_from
from arena.games.outside.base import house_opponents
from arena.league.bot_refs import BotRef
from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.practice import PracticeRecord, add_practice
from arena.programs.errors import BuildError
from arena.programs.source import house_source
from arena.records import by_seat
from arena.text import long_time
from arena.workbench.bot_check.games import WALL_SECONDS
from arena.workers.worker import Worker

GAMES = 4


async def play_practice(version: Version, contest: Contest, say: Say) -> None:
    """Play and store a few practice games against the house bots, with the bot on each side in turn.

    If the time limit of a check passes first, store the games that ended and raise `BadInputError`.
    """
    ruleset, conditions, sides = contest.ruleset, contest.conditions, contest.ruleset.sides
    rules, played = conditions.rules._replace(players=ruleset.players, sides=sides), []
    with LeagueDatabase(contest.folder) as league, contest.preparer(say) as preparer:
        try:
            own = await preparer.prepare_for_here(contest.source_of(BotRef(version.name, None, version), league))
        except BuildError as error:
            raise BadInputError(f"{version.name}: {error}") from None
        house = {name: await preparer.prepare(house_source(name)) for name in house_opponents(ruleset.game)}
        async with Worker() as worker:
            with trio.move_on_after(WALL_SECONDS):
                for number in range(GAMES):
                    deal, names = (
                        deal_from(secrets.token_hex(16)),
                        by_seat(_house_bots_by_side(number, len(sides), list(house)), sides),
                    )
                    heat = conditions.heat([house[name] if name else own for name in names], [deal])
                    (record,) = (await worker.collect(heat)).records
                    played.append(PracticeRecord(rules, str(ruleset), ruleset.game.version, deal, names, record))
        add_practice(league, version, played)
    if len(played) < GAMES:
        raise BadInputError(
            f"practice is limited to {long_time(WALL_SECONDS)}, and only {len(played)} of its {GAMES} games finished."
        )


def _house_bots_by_side(number: int, sides: int, house: list[str]) -> list[str | None]:
    """Return the house bot for each side of a practice game, with None for the competitor's bot.

    If there are no house bots, every side is None and the bot plays itself.
    """
    seating = [house[(number + place) % len(house)] if house else None for place in range(sides - 1)]
    seating.insert(number % sides, None)
    return seating
