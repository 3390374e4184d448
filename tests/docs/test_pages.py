"""The docs agree with the product."""

import re
import shlex
from pathlib import Path

import pytest

from arena.cli import arena as commands
from scripts.write_reference import PAGES as GENERATED_PAGES
from scripts.write_reference import REFERENCE

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "protocol/README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("filename", GENERATED_PAGES)
def test_a_generated_page_is_up_to_date(filename):
    is_current = (REFERENCE / filename).read_text() == GENERATED_PAGES[filename]()
    assert is_current, "Run: python -m scripts.write_reference"


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES[1:] if f"]({page.relative_to(ROOT)})" not in readme] == []


def test_the_code_names_only_pages_that_exist():
    sources = [path for name in ("arena", "scripts", "tests") for path in (ROOT / name).rglob("*.py")]
    named = {page for path in sources for page in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert named and [page for page in named if not (ROOT / page).exists()] == []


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
