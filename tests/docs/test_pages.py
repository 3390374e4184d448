"""The docs agree with the product."""

import re
import shlex
from pathlib import Path

import pytest

from arena.cli import arena as commands
from arena.config.settings import SETTINGS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "protocol/README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_table_of_settings_is_that_of_the_flags():
    rows = [f"| `{one.key}` | {f'`{one.default}`' if one.default else ''} | {one.help} |" for one in SETTINGS.values()]
    table = "\n".join(rows)
    assert table in (ROOT / "docs/contest.md").read_text(), f"The table should be:\n{table}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_and_commands_exist(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w\- ]", "", one.lower()).replace(" ", "-") for one in headings]
    for name, rest in re.findall(r"(?m)(?:^|`|\$ |/bin/)arena ([a-z][a-z-]+)( [^`\n#|&>]*)?(?=[`\n#|&>])", text):
        if name in ("run", "check") or "--" in rest:
            command = commands.get_command(None, name)
            family = [command, *getattr(command, "commands", {}).values()]
            flags = {flag for one in family for option in one.params for flag in option.opts + option.secondary_opts}
            used = {word.strip("[]") for word in shlex.split(rest) if word.strip("[").startswith("--")}
            assert used <= flags | {"--help"}, f"arena {name}{rest}"


def test_the_readmes_bot_passes_its_check(arena):
    (code,) = re.findall(r"```python\n(from arena_protocol.*?)```", (ROOT / "README.md").read_text(), re.S)
    assert "passed" in arena("check", arena.write("me.py", code)).stdout
