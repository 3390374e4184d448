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
_OWN_MEANINGS = {"review": ("--by", "--game", "--tournament")}  # Flags that other commands use for something else.


class GroupedCommand(click.Command):
    def _section_of(self, flag: str) -> str:
        return _USUAL if flag in _OWN_MEANINGS.get(self.name or "", ()) else _SECTION_OF.get(flag, _USUAL)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in (_USUAL, *_SECTION_OF.values())}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections[self._section_of(option.opts[0])].append(record)
        width = max(len(flag) for records in sections.values() for flag, _ in records)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl([(flag.ljust(min(width, 22)), text) for flag, text in records], col_max=22)
