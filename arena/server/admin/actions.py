"""The actions of the organiser's page. Each is a struct that is parsed from the request's JSON, and each is logged."""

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

# The settings that the page may change, with the words for them in error messages.
EDITABLE_SETTINGS = {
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
_NOTHING_CHANGED_MESSAGE = "Nothing has changed."


class Outcome(NamedTuple):
    """The result of an organiser's action: a message for the log, the competitors it concerns, and any new secrets."""

    message: str | None  # None if nothing has changed.
    competitors: Sequence[int | None] = ()  # The competitors whom the message names, or whose bots it names.
    secrets: Mapping[str, str] = MappingProxyType({})  # These go in the response, and never in the log.


class Action(msgspec.Struct, forbid_unknown_fields=True):
    """The base class of the changes that the organiser's page can make to the league."""

    # A slow action may take seconds, so it must not hold the league's write lock throughout.
    is_slow: ClassVar[bool] = False

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        """Make this action's change to the league, and return the outcome."""
        raise NotImplementedError

    def perform(self, league: LeagueDatabase) -> dict[str, Any]:
        """Carry out the action, log it if it changed anything, and return the JSON response."""
        with nullcontext() if self.is_slow else league.writing():
            if (outcome := self.carry_out(league)).message:
                log_action(league, outcome.message, outcome.competitors)
        return {
            "changed": bool(outcome.message),
            "message": outcome.message or _NOTHING_CHANGED_MESSAGE,
            **outcome.secrets,
        }


def _author_ids_of_bots(league: LeagueDatabase, *bots: str) -> list[int | None]:
    return [version.author for bot in bots for version in versions_of(league, bot)[-1:]]


class Invite(Action):
    """An action that creates an invitation for `uses` competitors, or for any number if `uses` is None."""

    uses: int | None = None

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        number, code = invitations.create_invitation(league, self.uses)
        limit = counted(self.uses, "competitor") if self.uses else "any number of competitors"
        return Outcome(f"Created invitation {number}, for {limit}.", [], {"invite": code})


class RevokeInvitation(Action):
    """An action that revokes an invitation, so that nobody else can join with it."""

    invitation: int

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        was = invitations.revoke_invitation(league, self.invitation)
        return Outcome(None if was.revoked else f"Revoked invitation {was.id}.")


class IssueToken(Action):
    """An action that issues a competitor's token, and creates the competitor if they are new."""

    competitor: str
    replace: bool = False  # If true, a token that still works may be replaced.

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        competitor, allow = competitors.get_or_add_competitor(league, self.competitor), stored_settings(league).allow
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
    """An action that revokes a competitor's token. Their bots stay entered."""

    competitor: str

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        was = competitors.revoke_token(league, self.competitor)
        return Outcome(
            f"Revoked the token of {was.name}. Their bots stay entered." if was.has_token else None, [was.id]
        )


class Disqualify(Action):
    """An action that disqualifies a bot or, with `undo`, lifts its disqualification."""

    bot: str
    undo: bool = False

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        message = f"{'Lifted the disqualification of' if self.undo else 'Disqualified'} {self.bot}."
        message += " Its games no longer count, and the site shows that even during a freeze." * (not self.undo)
        return Outcome(
            message if rulings.disqualify(league, self.bot, self.undo) else None, _author_ids_of_bots(league, self.bot)
        )


class Rename(Action):
    """An action that renames a bot, unless the old or the new name has a grant."""

    bot: str
    name: str

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        name, allow = self.name.strip(), stored_settings(league).allow
        if granted := next((one for one in (self.bot, name) if is_granted(one, allow)), None):
            raise RequestError(403, f"The contest has a grant for the name {granted}, so use `arena league rename`.")
        rename_in_contest(league, self.bot, name)
        rulings.rename(league, self.bot, name, may_get_grants=False)
        return Outcome(
            f"Renamed {self.bot} to {name}." if name != self.bot else None, _author_ids_of_bots(league, name)
        )


class Void(Action):
    """An action that excludes a tournament from the standings or, with `undo`, restores it."""

    tournament: int
    undo: bool = False

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        message = f"{'Restored' if self.undo else 'Voided'} tournament {self.tournament}."
        return Outcome(message if rulings.void(league, self.tournament, self.undo) else None)


class Separate(Action):
    """An action that separates two bots, so that their games together do not count. `undo` reverses that."""

    bots: tuple[str, str]
    undo: bool = False

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        message = f"{'Lifted the separation of' if self.undo else 'Separated'} {' and '.join(self.bots)}."
        return Outcome(
            message if rulings.separate(league, *self.bots, self.undo) else None,
            _author_ids_of_bots(league, *self.bots),
        )


class Dismiss(Action):
    """An action that dismisses the audit's finding about a pair of bots."""

    is_slow: ClassVar[bool] = True
    bots: tuple[str, str]

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        message = f"Dismissed the finding about {' and '.join(self.bots)}." if dismiss(league, *self.bots) else None
        return Outcome(message, _author_ids_of_bots(league, *self.bots))


class ChangeContest(Action):
    """An action that changes some of the contest's settings. Only those in `EDITABLE_SETTINGS` are allowed."""

    settings: dict[str, str | float | None]  # A value of None unsets the setting.
    same_rules: bool = False

    def carry_out(self, league: LeagueDatabase) -> Outcome:
        values = {keyword_of(key): value for key, value in self.settings.items()}
        if barred := sorted(values.keys() - EDITABLE_SETTINGS.keys()):
            raise RequestError(403, f"This page cannot change {flag_name(barred[0])}. Use the command `arena contest`.")
        given = {
            key: parse_setting(key, value, EDITABLE_SETTINGS[key]) for key, value in values.items() if value is not None
        }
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
