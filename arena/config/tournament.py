"""What the user asked for, checked and typed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any, NamedTuple, Self

from arena.config.per_bot import EVERY_BOT, Grant, Param
from arena.config.settings import SETTINGS
from arena.games.ruleset import RulesetSpec
from arena.records import Grants, Limits, PairingName
from arena.text import name_key

_BANK_IN_MOVES = 5


def _default(keyword: str) -> Any:
    return SETTINGS[keyword].parse(SETTINGS[keyword].default)


class BotText(NamedTuple):
    """A bot as it was typed."""

    text: str
    folder: Path  # Where its path starts from.


@dataclass(frozen=True, kw_only=True)
class TournamentConfig:
    """settings.py says what each means. Times are in seconds, and memory is in bytes."""

    game: str = _default("game")
    players: int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # The game checks them, in `rules.load()`.
    deals: int | None = None
    openings: int = 0
    pairing: PairingName = "round-robin"
    challenger: tuple[BotText, ...] = ()
    podium: int | None = None
    top: int | None = None
    also: tuple[BotText, ...] = ()
    final: bool = False
    duration: float | None = None
    until: str | None = None  # HH:MM:SS.
    seed: str | None = None
    move_time: float = _default("move_time")
    bank: float | None = None
    start_time: float = _default("start_time")
    memory: int = _default("memory")
    sandbox: bool = _default("sandbox")
    packages: tuple[str, ...] | None = None
    bot_size: int = _default("bot_size")
    allow: tuple[Grant, ...] = ()
    param: tuple[Param, ...] = ()
    jobs: int | None = None
    keep: int | None = None
    cluster: str | None = None

    bots: tuple[str, ...] = ()
    bots_folder: Path = field(default_factory=Path)  # Where their paths start from.
    file: Path | None = None  # The tournament file, if there was one.
    given: frozenset[str] = frozenset()  # The settings that the user gave, by keyword.
    # Those whose bot need not be playing. A file's are for its whole field, of which a check has one bot.
    optional_targets: frozenset[Grant | Param] = frozenset()

    @property
    def rules(self) -> RulesetSpec:
        return RulesetSpec(self.game, self.players, dict(self.options), self.openings)

    @property
    def limits(self) -> Limits:
        bank = _BANK_IN_MOVES * self.move_time if self.bank is None else self.bank
        return Limits(self.move_time, bank, self.start_time, self.memory, self.sandbox)

    def grants_of(self, bot: str) -> Grants:
        given = [one for one in self.allow if one.bot == EVERY_BOT or name_key(one.bot) == name_key(bot)]
        words, variables = {one.what for one in given}, sorted({one.variable for one in given if one.variable})
        return Grants("processes" in words, "network" in words, tuple(variables))

    def params_of(self, bot: str) -> dict[str, Any]:
        return {one.key: json.loads(one.value) for one in self.param if name_key(one.bot) == name_key(bot)}

    def with_optional_targets(self) -> Self:
        """With no grant or param that needs its bot to be playing."""
        return replace(self, optional_targets=frozenset((*self.allow, *self.param)))

    def deadline(self, now: datetime) -> float | None:
        """The earlier of `duration` and `until`, as a timestamp. `now` is local time."""
        ends = [now.timestamp() + self.duration] if self.duration else []
        if self.until:
            end = datetime.combine(now.date(), time.fromisoformat(self.until))
            ends.append((end if end > now else end + timedelta(days=1)).timestamp())
        return min(ends, default=None)

    def uncapped(self) -> Self:
        """Without what belongs to one tournament alone: its length and its seed."""
        own = {"deals", "duration", "until", "seed"}
        return replace(self, deals=None, duration=None, until=None, seed=None, given=self.given - own)

    def inheriting(self, rules: RulesetSpec, limits: Limits) -> Self:
        """With these in place of the defaults. The sandbox is never switched off that way."""
        earlier: dict[str, Any] = {
            "move_time": limits.move_time,
            "start_time": limits.start_time,
            "memory": limits.memory,
        }
        if "move_time" not in self.given:
            earlier["bank"] = limits.bank
        if not (self.options or self.given & {"game", "players"}):
            earlier |= {"game": rules.game, "players": rules.players, "options": rules.options}
            earlier["openings"] = rules.openings
        return replace(self, **{keyword: value for keyword, value in earlier.items() if keyword not in self.given})
