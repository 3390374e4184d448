"""`--help` for a command with many flags: the usual ones first, and the rest under headings."""

import click

_USUAL = "Usual options"
_SECTIONS = {
    "The game": "game players set openings same-rules",
    "Which games count": "tournament since through where",
    "Who plays whom": "pairing top also final challenger podium",
    "For organisers": "from roster each competitor force",
    "The contest": "closes freeze no-pack",
    "The test": "margin alpha require",
    "The ratings": "rank-by anchor min-games all-versions",
    "Grades": "by beats",
    "Limits on each bot": "move-time bank start-time memory bot-size packages",
    "Trust": "allow sandbox unsafe-uploads",
    "Tuning and testing": "param seed",
    "Cores and machines": "jobs keep cluster",
}
_SECTION_OF = {f"--{flag}": title for title, flags in _SECTIONS.items() for flag in flags.split()}


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in (_USUAL, *_SECTIONS)}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections[_SECTION_OF.get(option.opts[0], _USUAL)].append(record)
        width = max(len(flag) for records in sections.values() for flag, _ in records)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl([(flag.ljust(min(width, 22)), text) for flag, text in records], col_max=22)
