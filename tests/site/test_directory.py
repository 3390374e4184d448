"""Writing a site over an earlier one, among other people's files."""

import json
import os
import signal
import sys
from subprocess import run

import pytest

from arena.errors import BadInputError
from arena.site.directory import MANIFEST, write_site

OLD = {"games/1.html": b"one", "bots/1.html": b"old bot", "index.html": b"games/1.html"}
NEW = {"index.html": b"games/2.html", "bots/1.html": b"new bot", "games/2.html": b"two"}
KILLED_AT_A_RENAME = f"""
import os, sys
from pathlib import Path
from arena.site.directory import write_site

left = int(sys.argv[2])

def count(event, _):
    global left
    if event == "os.rename" and (left := left - 1) < 0:
        os.kill(os.getpid(), 9)

sys.addaudithook(count)
write_site(Path(sys.argv[1]), {NEW!r}.items())
"""


@pytest.fixture
def site(tmp_path):
    write_site(tmp_path / "site", OLD.items())
    return tmp_path / "site"


def held(folder):
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return {path: data for path, data in files.items() if path not in (MANIFEST, ".nojekyll")}


def test_old_pages_go_and_other_files_stay(site):
    theirs = {"CNAME": b"example.org", "games/notes.txt": b"mine", ".git/HEAD": b"ref"}
    (site / ".git").mkdir()
    for path, data in theirs.items():
        (site / path).write_bytes(data)
    write_site(site, NEW.items())
    assert held(site) == NEW | theirs


def test_an_old_page_that_somebody_edited_stays(site):
    (site / "games/1.html").write_bytes(b"edited")
    write_site(site, NEW.items())
    assert held(site) == NEW | {"games/1.html": b"edited"}


@pytest.mark.parametrize("path", ["index.html", "games/2.html"])
def test_a_file_in_the_way_stops_everything(site, path):
    (site / path).write_bytes(b"mine")
    with pytest.raises(BadInputError, match=f"{path} is in the way"):
        write_site(site, NEW.items())
    assert held(site) == OLD | {path: b"mine"}


def test_links_are_not_written_through(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "site/games").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(BadInputError, match="in the way"):
        write_site(tmp_path / "site", NEW.items())
    assert held(tmp_path) == {}


def test_the_manifest_cannot_name_a_file_outside(site):
    listed = json.loads((site / MANIFEST).read_text())
    (outside := site.parent / "outside.html").write_bytes(b"one")
    (site / MANIFEST).write_text(
        json.dumps(listed | dict.fromkeys(["../outside.html", str(outside)], listed["games/1.html"]))
    )
    write_site(site, NEW.items())
    assert outside.exists()


def test_a_damaged_manifest_or_a_file_for_a_folder_is_bad_input(site):
    (site / MANIFEST).write_text("[")
    with pytest.raises(BadInputError, match="damaged"):
        write_site(site, NEW.items())
    with pytest.raises(BadInputError, match="it is a file"):
        write_site(site / "index.html", NEW.items())


def test_a_failure_while_pages_are_made_leaves_the_old_site(site):
    def failing():
        yield from NEW.items()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_site(site, failing())
    assert held(site) == OLD


@pytest.mark.parametrize("renames", [2, 3, 4])
def test_a_kill_leaves_every_link_working_and_the_next_run_goes_on(site, renames):
    assert run([sys.executable, "-c", KILLED_AT_A_RENAME, site, str(renames)]).returncode == -signal.SIGKILL
    assert (site / (site / "index.html").read_text()).exists()
    assert (site / "bots/1.html").read_bytes() in (b"old bot", b"new bot")
    write_site(site, [("index.html", b"third")])
    assert sorted(os.listdir(site)) == [MANIFEST, ".nojekyll", "index.html"]
