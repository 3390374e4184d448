"""The restrictions on competitors' bots.

Such a bot may run only in a complete sandbox, unless the organiser turns the sandbox off with a flag. It also gets no
grant through a name that its competitor chose, because anybody could choose the name of a trusted bot.
"""

from collections.abc import Iterable, Sequence

from arena.config.per_bot import EVERY_BOT, NO_GRANTS, Grant, grants_for
from arena.config.reading import Given
from arena.hints import argument, hint
from arena.league.bot_refs import BotRef
from arena.sandbox.confinement import missing_protections
from arena.text import name_key


def sandbox_refusal(given: Given) -> str | None:
    """Return the reason why competitors' bots may not run in this command, or None if they may run."""
    if not given.flags.sandbox:
        return None
    flag = hint("--sandbox off", "sandbox=False")
    advice = f"If you trust every competitor with your files and your account, give {flag}."
    if not given.settings.sandbox:
        return f'a file cannot turn its sandbox off. Remove "sandbox" from {given.path}. {advice}'
    if reasons := dict.fromkeys(missing_protections().values()):
        return (
            f"this machine cannot confine it: {'; '.join(reasons)}. Use a machine on which `arena doctor` finds every"
            f" protection. {advice}"
        )
    return None


def grants_of(bot: BotRef, allow: Iterable[Grant]) -> frozenset[str]:
    """Return the grants, such as "network", that apply to a bot.

    A grant to a bot also applies to its earlier versions, and to its copies under other names. A grant to a name that a
    competitor chose does not apply.
    """
    if chosen := _find_name_chosen_by_competitor(bot):
        # The organiser can still give such a bot a trusted name, by running it as NAME=BOT.
        trusted = {EVERY_BOT, name_key(bot.bot_name)} - {name_key(chosen)}
        allow = [one for one in allow if name_key(one.bot) in trusted or one.what == NO_GRANTS]
    return frozenset(grants_for(_all_names_of_bot(bot), allow))


def withheld_grants(bot: BotRef, allow: Sequence[Grant]) -> str | None:
    """Return a warning if a bot is denied a grant because its competitor chose its name, or else None."""
    if not (words := sorted(grants_for(_all_names_of_bot(bot), allow) - grants_of(bot, allow))):
        return None
    name = argument(_find_name_chosen_by_competitor(bot))
    problem = f"Warning: {bot.name} plays without {', '.join(words)}."
    problem += f" A competitor chose the name {name} for their bot, and grants apply only to names that you chose."
    if bot.path:
        other = argument(f"NAME={bot.path}")
        return f"{problem} If this file is your own, run it as {other}, and give the grant to that NAME."
    confirm = hint(f"arena league rename {name} {name}", f"rename({name}, {name})")
    return f"{problem} If the grant is meant for that competitor's code, confirm the name: {confirm}"


def is_granted(name: str, allow: Iterable[Grant]) -> bool:
    """Return whether any grant is for this bot by name, as opposed to a grant for every bot."""
    return any(name_key(one.bot) == name_key(name) and one.what != NO_GRANTS for one in allow)


def _all_names_of_bot(bot: BotRef) -> tuple[str, ...]:
    return bot.name, bot.text, (bot.version or bot).name


def _find_name_chosen_by_competitor(bot: BotRef) -> str | None:
    return next((one.name for one in (bot.plays_as, bot.version) if one and one.named_by_competitor), None)
