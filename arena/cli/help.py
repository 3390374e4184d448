"""`--help` for a command with many flags: the usual ones first, and the rest under headings."""

import click

from arena.config.settings import LENGTH, RULES, SETTINGS, SITE, TRUST

_USUAL = "Usual options"
_OTHER_FLAGS = {  # Those that are not settings.
    RULES: "same-rules",
    "Which games count": "tournament since through where",
    "For organisers": "from roster each competitor force",
    "The test": "margin alpha require",
    "Grades": "by beats points assignment",
    SITE: "no-pack no-freeze",
    TRUST: "unsafe-uploads",
}
_SECTION_OF = {f"--{one.key}": _USUAL if one.section == LENGTH else one.section for one in SETTINGS.values()}
_SECTION_OF |= {f"--{flag}": title for title, flags in _OTHER_FLAGS.items() for flag in flags.split()}
# Flags that mean something else in one command.
_OWN_SECTIONS = {
    "review": dict.fromkeys(("--by", "--game", "--tournament"), _USUAL),
    "replay": dict.fromkeys(("--bot", "--param", "--allow", "--sandbox", "--game"), "Running a bot on the game"),
}


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        section_of = _SECTION_OF | _OWN_SECTIONS.get(self.name or "", {})
        titles = _USUAL, *_SECTION_OF.values(), *section_of.values()
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in titles}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections[section_of.get(option.opts[0], _USUAL)].append(record)
        width = max(len(flag) for records in sections.values() for flag, _ in records)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl([(flag.ljust(min(width, 22)), text) for flag, text in records], col_max=22)
