"""Extract what one seat of a recorded game was sent and what it answered, as a file that a competitor can download.

The file holds neither the deal nor another seat's view, and it can be replayed without the game's code.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct, json, msgpack, structs

from arena.errors import BadInputError
from arena.games.game import Action, Game
from arena.games.luck import seat_seed
from arena.games.outside.base import BotKind, bot_kind
from arena.games.registry import BUILT_IN
from arena.games.ruleset import Ruleset
from arena.games.stepper import offered_fallback, replay_steps
from arena.league.games import StoredGame
from arena.records import Fault, Limits
from arena.referee import bot_protocol
from arena.text import read_limited

MAX_SEAT_FILE_TURNS, MAX_SEAT_FILE_BYTES = 20_000, 100 * 2**20  # The limits for one seat's file.
_DOWNLOAD_AGAIN_ADVICE = "Download your seat again from the game's page."


class SeatTurn(Struct, omit_defaults=True):
    """One turn of a recorded seat: what its bot was sent, the action that it chose, and what it printed."""

    turn: int
    view: dict[Any, Any]
    events: list[Any]
    legal: list[int | str] | None  # None in a free-form turn, which has a `fallback`.
    action: Any
    words: str  # The action in words.
    fallback: Any = None
    log: str = ""
    # This field and the next are filled only for a built-in game, whose text is known to reveal no secrets.
    legal_words: list[str] = []
    picture: list[str] = []


class SeatRecord(Struct, omit_defaults=True):
    """Everything that one seat of a recorded game was sent and answered, in the form that a competitor downloads."""

    format: Literal["arena-seat-1"]
    game: int
    seat: int
    bots: list[str]
    bot_kind: BotKind
    hello: bot_protocol.Hello  # It includes the params of the seat's bot.
    limits: Limits
    seed: int
    turns: list[SeatTurn]
    last_events: list[Any]
    scores: list[int | float]
    ranks: list[int]
    fault: Fault | None = None
    # The whole record as msgpack, if JSON would change part of it, such as a key that is a number.
    exact: bytes | None = None

    @property
    def faults(self) -> list[Fault]:
        return [self.fault] if self.fault else []


def asked_turns(record: StoredGame, game: Game, seat: int) -> Iterator[tuple[int, int, Action]]:
    """Replay a record on a new game, and pause at each turn that was sent to one seat's bot.

    Yield the turn's number, the number of decisions before its step, and the recorded action.
    """
    fault, turn = next((one for one in record.faults if one.seat == seat), None), 0
    last = fault.turn - (fault.kind == "start") if fault else sum(record.decisions)  # A stand-in played the rest.
    for step in replay_steps(game, record.moves):
        before = turn
        for actor, action in step:
            turn += 1
            if actor == seat and record.openings <= before and turn <= last:
                yield turn, before, action


def seat_record(record: StoredGame, ruleset: Ruleset, limits: Limits, seat: int) -> SeatRecord:
    """Rebuild the messages that one seat was sent, by replaying a stored game. This may raise `ReplayError`."""
    game, turns = ruleset.start(record.deal, [seat]), []
    logs = {turn: text for turn, printer, text in record.logs if printer == seat}
    for number, before, action in asked_turns(record, game, seat):
        legal = [*(game.legal(seat) or ())]
        turn = SeatTurn(number, game.view(seat), game.events(seat), legal or None, action, game.describe(seat, action))
        turn.fallback, turn.log = (
            None if legal else offered_fallback(game, seat, record.deal, before),
            logs.get(number, ""),
        )
        if ruleset.game.name in BUILT_IN:
            turn.legal_words, turn.picture = [game.describe(seat, one) for one in legal], game.picture(seat)
        turns.append(turn)
    return SeatRecord(
        format="arena-seat-1",
        game=record.id,
        seat=seat,
        bots=[bot.name for bot in record.bots],
        bot_kind=bot_kind(ruleset.game),
        hello=structs.replace(bot_protocol.hello(ruleset, limits), params=json.decode(record.bots[seat].params)),
        limits=limits,
        seed=seat_seed(record.deal, seat),
        turns=turns,
        last_events=game.events(seat),
        scores=[*game.scores()],
        ranks=record.ranks,
        fault=next((one for one in record.faults if one.seat == seat), None),
    )


def seat_file(record: SeatRecord) -> bytes:
    """Encode a seat's record as the JSON file that a competitor downloads."""
    packed = msgpack.encode(record)
    text = json.encode(record)
    return text if json.decode(text) == msgpack.decode(packed) else json.encode(structs.replace(record, exact=packed))


def read_seat_file(path: Path) -> SeatRecord:
    """Load and validate a downloaded seat's file. Raise `BadInputError` if it is damaged or of another kind."""
    text = read_limited(path, MAX_SEAT_FILE_BYTES, "a seat's file", _DOWNLOAD_AGAIN_ADVICE)
    try:
        record = json.decode(text.encode(errors="replace"), type=SeatRecord)
        record = msgpack.decode(record.exact, type=SeatRecord) if record.exact else record
        msgpack.encode(record)  # A number may be too large to send.
    except (msgspec.MsgspecError, RecursionError, OverflowError, UnicodeError) as error:
        raise BadInputError(
            f"{path} is not a seat's file from Arena's server ({error}). {_DOWNLOAD_AGAIN_ADVICE}"
        ) from None
    sizes = {len(one) for one in (record.bots, record.scores, record.ranks)}
    seats_fit = sizes == {record.hello.players} and all(one.seat == record.seat for one in record.faults)
    if not (
        seats_fit
        and record.seat in range(len(record.bots))
        and record.limits.memory > 0
        and _legal_actions_are_well_formed(record)
    ):
        raise BadInputError(
            f"{path} is damaged: its seats, limits or actions are inconsistent. {_DOWNLOAD_AGAIN_ADVICE}"
        )
    return record


def _legal_actions_are_well_formed(record: SeatRecord) -> bool:
    """Return whether every legal action in the record is an index into the catalogue or, without one, a string."""
    count = len(record.hello.actions)
    listed = (action for turn in record.turns for action in turn.legal or ())
    return all(type(one) is int and 0 <= one < count if count else type(one) is str for one in listed)
