"""Decide which bots a person may play against, in `arena play` and as a visitor to the live site."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from arena.config.settings import Settings
from arena.contest.contest import Contest
from arena.contest.stored import stored_settings
from arena.contest.trust import is_granted
from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.outside.base import cannot_step_message, house_bots, house_opponents, is_stepped
from arena.games.registry import DEFAULT_GAME, is_public_game
from arena.hints import setting
from arena.league.bot_refs import BotRef, check_names_differ, find_bot
from arena.league.bots import left_out_reasons, submitted
from arena.league.database import LeagueDatabase, open_if_any
from arena.programs.prepare import Preparer
from arena.programs.source import house_source
from arena.records import Program
from arena.shipped import HOUSE_BOTS
from arena.text import counted

HUMAN = "human"  # The name of the person's seat.
TURNED_OFF = "The organiser has turned off play against the bots."


class TableOffer(NamedTuple):
    """The bots that a person may choose to play against, with the default opponents, seat and source of hints."""

    contest: Contest
    bots: dict[str, BotRef]  # Keyed by name.
    opponents: list[str]  # The default bots for the other seats, in seating order.
    seat: int = 0  # The person's default seat.
    adviser: str = "search"  # The bot that gives hints, if it is among the `bots`.

    @property
    def has_hints(self) -> bool:
        return self.adviser in self.bots and not self.contest.ruleset.pure_luck

    def advised_by_best(self, ranks: Mapping[str, int]) -> "TableOffer":
        """Return a copy of the offer in which the best-ranked submitted bot gives the hints.

        For the default game, the hints still come from the house bot `search`, which was written for that game.
        """
        entered = [name for name in ranks if name in self.bots and self.bots[name].version]
        if not entered or self.contest.ruleset.game.name == DEFAULT_GAME:
            return self
        return self._replace(adviser=min(entered, key=ranks.__getitem__))

    def check(self, opponents: Sequence[str], seat: int) -> None:
        """Raise `BadInputError` unless the person's chosen opponents and seat are valid for this offer."""
        players = self.contest.ruleset.players
        if len(opponents) != players - 1:
            raise BadInputError(f"this table needs {counted(players - 1, 'opponent')}, not {len(opponents)}.")
        _raise_if_seat_out_of_range(seat, players, "a seat")
        if others := [name for name in opponents if name not in self.bots]:
            raise BadInputError(
                f'"{others[0][:80]}" is not a bot that you can play. Reload the page, and choose again.'
            )

    async def prepare(self, opponents: Sequence[str], seat: int, preparer: Preparer) -> list[Program]:
        """Prepare the bots for a game, and return the program for each seat. The person's seat gets the hint bot."""
        with open_if_any(self.contest.folder) as league:
            sources = {name: self.contest.source_of(self.bots[name], league) for name in opponents}
            adviser = house_source("search").with_params({"must_search": True})
            if self.adviser != "search":
                adviser = self.contest.source_of(self.bots[self.adviser], league)
        programs = {name: await preparer.require(source) for name, source in sources.items()}
        seats = [programs[name] for name in opponents]
        seats.insert(seat, await preparer.require(adviser))
        return seats


def own_offer(texts: Sequence[str], seat: int, contest: Contest) -> TableOffer:
    """Return the offer for `arena play`: the bots named in the command, plus the house bots."""
    if not is_stepped(contest.ruleset.game):
        raise BadInputError(f"{cannot_step_message(contest.ruleset.game)} A person cannot play it here.")
    contest = _with_enough_seats(contest, len(texts), seat)
    ruleset = contest.ruleset
    # `with_bots` may reject "random" for this game.
    texts = _fill_opponent_seats(ruleset, texts or house_opponents(ruleset.game) or ["random"])
    with open_if_any(contest.folder) as league:
        field = {text: find_bot(text, league) for text in texts}
    check_names_differ(field.values())
    bots = {bot.name: bot for bot in field.values()}
    bots |= {name: bot for name, bot in _house_bots_by_name(ruleset).items() if name not in bots}
    return TableOffer(contest.with_bots([*field.values()]), bots, [field[text].name for text in texts], seat)


def why_closed_to_visitors(settings: Settings, ruleset: Ruleset) -> str | None:
    """Return why visitors cannot play the contest's game, or None if they can."""
    if settings.human_play == "off":
        return TURNED_OFF
    if not is_stepped(ruleset.game):
        return "This game has a referee of its own, so a person cannot take a seat."
    if not (is_public_game(ruleset.game.name) or settings.share_game):
        return "The organiser does not share this game, so it is closed to visitors."
    if settings.human_play == "house" and ruleset.players > 1 and not house_bots(ruleset.game):
        return "No house bot can play this game, so there is no opponent for you."
    return None


def visitor_offer(league: LeagueDatabase, contest: Contest, may_run_bots: bool) -> TableOffer | str:
    """Return the bots that a visitor to the live site may play against, or a message that says why there are none."""
    if closed := why_closed_to_visitors(contest.settings, ruleset := contest.ruleset):
        return closed
    bots = _house_bots_by_name(ruleset)
    if contest.settings.human_play == "all" and may_run_bots:
        # Bots with a grant are excluded. A grant may be a paid key or network access, which visitors must not use up.
        allow, left_out = stored_settings(league).allow, left_out_reasons(league)
        bots |= {
            one.name: BotRef(one.name, None, one, one.name)
            for one in submitted(league)
            if not (one.retired or one.is_barred or one.id in left_out or is_granted(one.name, allow))
        }
    if not bots and ruleset.players > 1:
        return "No bot has been entered yet, so there is no opponent for you."
    return TableOffer(contest, bots, _fill_opponent_seats(ruleset, house_opponents(ruleset.game) or list(bots)))


def _raise_if_seat_out_of_range(seat: int, players: int, wanted: str) -> None:
    if not 0 <= seat < players:
        raise BadInputError(f"a table of {players} has no seat {seat}. Give {wanted} from 0 to {players - 1}.")


def _house_bots_by_name(ruleset: Ruleset) -> dict[str, BotRef]:
    return {name: BotRef(name, text=name) for name in house_opponents(ruleset.game, HOUSE_BOTS)}


def _fill_opponent_seats(ruleset: Ruleset, bots: Sequence[str]) -> list[str]:
    """Repeat the list of bots until it fills every seat except the person's."""
    return (list(bots) * ruleset.players)[: ruleset.players - 1]


def _with_enough_seats(contest: Contest, bots: int, seat: int) -> Contest:
    """Return the contest with enough players for the person and all the bots, unless the user set the number.

    Raise `BadInputError` if the bots or the person's seat do not fit.
    """
    ruleset = contest.ruleset
    players = ruleset.players
    if contest.given.settings.players is None and players <= bots < ruleset.game.max_players:
        players = bots + 1
    if bots >= players:
        raise BadInputError(
            f"a table of {players} has room for you and {counted(players - 1, 'bot')}, not {bots}."
            f" Name fewer, or change {setting('players')}."
        )
    _raise_if_seat_out_of_range(seat, players, setting("seat"))
    return replace(contest, settings=contest.settings | Settings({"players": players}))
