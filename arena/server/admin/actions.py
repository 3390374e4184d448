"""What the organiser's page can do. Each action is a struct for its JSON, and is logged."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

import msgspec

from arena.config.reading import Given, keyword_of, parse_setting
from arena.config.settings import Settings
from arena.contest.changing import change_contest, rename_in_contest
from arena.contest.stored import stored_settings
from arena.contest.trust import is_granted
from arena.hints import flag_name
from arena.league import competitors, invitations, rulings
from arena.league.bots import versions_of, versions_owned_by
from arena.league.database import LeagueDatabase
from arena.league.organiser import log_action
from arena.server.limits import RequestError
from arena.standings.audit import dismiss
from arena.text import counted

# The settings that the page may change, with their names there.
EDITABLE = {
    "title": "the title",
    "notice": "the notice",
    "closes": "the deadline",
    "freeze": "the freeze",
    "move_time": "the move time",
    "bank": "the bank",
    "start_time": "the start time",
    "memory": "the memory",
    "bot_size": "the bot size",
    "quota": "the quota",
}
_UNCHANGED = "Nothing has changed."


class Outcome(NamedTuple):
    message: str | None  # None if nothing has changed.
    competitors: Sequence[int | None] = ()  # Those whom the message names, or whose bots it names.
    secrets: Mapping[str, str] = MappingProxyType({})  # For the answer, and never for the log.


class Action(msgspec.Struct, forbid_unknown_fields=True):
    is_slow: ClassVar[bool] = False  # It may take seconds, so it must not hold the league's write lock throughout.

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        raise NotImplementedError

    def perform(self, league: LeagueDatabase) -> dict[str, Any]:
        """Carry out the action and log it. Return the route's answer."""
        with nullcontext() if self.is_slow else league.writing():
            if (outcome := self.carry_out(league)).message:
                log_action(league, outcome.message, outcome.competitors)
        return {"changed": bool(outcome.message), "message": outcome.message or _UNCHANGED, **outcome.secrets}


def _owners(league: LeagueDatabase, *bots: str) -> list[int | None]:
    return [version.author for bot in bots for version in versions_of(league, bot)[-1:]]


class Invite(Action):
    uses: int | None = None

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        number, code = invitations.create_invitation(league, self.uses)
        limit = counted(self.uses, "competitor") if self.uses else "any number of competitors"
        return Outcome(f"Created invitation {number}, for {limit}.", [], {"invite": code})


class RevokeInvitation(Action):
    invitation: int

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        was = invitations.revoke_invitation(league, self.invitation)
        return Outcome(None if was.revoked else f"Revoked invitation {was.id}.")


class IssueToken(Action):
    competitor: str
    replace: bool = False  # Whether a token that works may be replaced.

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        competitor, allow = competitors.keep_competitor(league, self.competitor), stored_settings(league).allow
        owned = versions_owned_by(league, competitors.group_or_self(league, competitor).id).values()
        if trusted := next((one for one in owned if is_granted(one.name, allow) and not one.named_by_competitor), None):
            raise RequestError(
                403,
                f"{trusted.name} has a grant, so its token can be issued only with the command `arena token issue`.",
            )
        if competitor.has_token and not self.replace:
            raise RequestError(409, f'{competitor.name} has a token. To replace it, press "New token" in their row.')
        replaced = " Their earlier token no longer works." if competitor.has_token else ""
        token = competitors.issue_token(league, competitor.name)
        return Outcome(f"Issued a token for {competitor.name}.{replaced}", [competitor.id], {"token": token})


class RevokeToken(Action):
    competitor: str

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        was = competitors.revoke_token(league, self.competitor)
        return Outcome(
            f"Revoked the token of {was.name}. Their bots stay entered." if was.has_token else None, [was.id]
        )


class Disqualify(Action):
    bot: str
    undo: bool = False

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        message = f"{'Lifted the disqualification of' if self.undo else 'Disqualified'} {self.bot}."
        return Outcome(message if rulings.disqualify(league, self.bot, self.undo) else None, _owners(league, self.bot))


class Rename(Action):
    bot: str
    name: str

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        name, allow = self.name.strip(), stored_settings(league).allow
        if granted := next((one for one in (self.bot, name) if is_granted(one, allow)), None):
            raise RequestError(403, f"The contest has a grant for the name {granted}, so use `arena league rename`.")
        rename_in_contest(league, self.bot, name)
        rulings.rename(league, self.bot, name, may_get_grants=False)
        return Outcome(f"Renamed {self.bot} to {name}." if name != self.bot else None, _owners(league, name))


class Void(Action):
    tournament: int
    undo: bool = False

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        message = f"{'Restored' if self.undo else 'Voided'} tournament {self.tournament}."
        return Outcome(message if rulings.void(league, self.tournament, self.undo) else None)


class Separate(Action):
    bots: tuple[str, str]
    undo: bool = False

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        message = f"{'Lifted the separation of' if self.undo else 'Separated'} {' and '.join(self.bots)}."
        return Outcome(
            message if rulings.separate(league, *self.bots, self.undo) else None, _owners(league, *self.bots)
        )


class Dismiss(Action):
    is_slow: ClassVar[bool] = True
    bots: tuple[str, str]

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        message = f"Dismissed the finding about {' and '.join(self.bots)}." if dismiss(league, *self.bots) else None
        return Outcome(message, _owners(league, *self.bots))


class ChangeContest(Action):
    settings: dict[str, str | float | None]  # None unsets.
    same_rules: bool = False

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        values = {keyword_of(key): value for key, value in self.settings.items()}
        if barred := sorted(values.keys() - EDITABLE.keys()):
            raise RequestError(403, f"This page cannot change {flag_name(barred[0])}. Use the command `arena contest`.")
        given = {one: parse_setting(one, value, EDITABLE[one]) for one, value in values.items() if value is not None}
        same_rules, warnings = self.same_rules and not {"move_time", "bank"}.isdisjoint(values), list[str]()
        changes = change_contest(
            league, Given(Settings(given)), warnings.append, values.keys() - given.keys(), same_rules=same_rules
        )
        return Outcome(" ".join([*changes, *warnings]) if changes else None)


ACTIONS: dict[str, type[Action]] = {
    "invite": Invite,
    "revoke-invitation": RevokeInvitation,
    "issue-token": IssueToken,
    "revoke-token": RevokeToken,
    "disqualify": Disqualify,
    "rename": Rename,
    "void": Void,
    "separate": Separate,
    "dismiss": Dismiss,
    "contest": ChangeContest,
}
