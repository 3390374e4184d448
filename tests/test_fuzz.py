"""Seeded fuzzing of every reader of outside data. Each gives a result or its own clear error, and nothing else."""

import io
import os
import zipfile
from contextlib import suppress
from datetime import datetime
from functools import partial
from random import Random

import msgpack
import pytest

from arena.config.moments import read_moment
from arena.config.reading import configure
from arena.config.tournament import TournamentConfig
from arena.coursework.exports import read_export
from arena.coursework.handin import bot_of
from arena.coursework.matching import match_students
from arena.coursework.notebooks import notebook_scripts
from arena.coursework.roster import read_roster
from arena.coursework.tree import open_tree
from arena.errors import BadInputError
from arena.games.free_form import encode_valid
from arena.games.ruleset import Ruleset
from arena.programs.errors import BuildError
from arena.programs.files import files_of, write_files
from arena.programs.packages import checked_requirements
from arena.programs.source import source_of
from arena.records import Program
from arena.referee import wire
from arena.reports.standings import format_standings
from arena.results_files.reading import read_results
from arena.sandbox.errors import BotProcessError
from arena.standings.outside import outside_standings
from scripts.sample_class import zipped

CASES = int(os.environ.get("FUZZ_CASES", "1000"))
NASTY = [b"\0", b"\xff\xff\xff\xff", b"\xef\xbb\xbf", b"\n", b'"', b"'", b",", b";", b"=", b"[", b"{", b"-1", b"1e999"]
NASTY += [b"nan", b"9" * 30, b"true", b"[[]]", b"{a=1}", b"07:00:00", b"../", b"\\u0000", b".py", b"\xc2\xb2", b"~x"]


def mutants(sample, cases):
    chance = Random(0)
    for _ in range(cases):
        data = bytearray(sample)
        for _ in range(chance.choice([1, 1, 1, 2, 4])):
            start = chance.randrange(len(data) + 1)
            piece = chance.choice(
                [chance.choice(NASTY), chance.randbytes(1), b"", sample[chance.randrange(len(sample)) :][:12]]
            )
            data[start : start + chance.choice([0, 1, len(piece), 8])] = piece
        yield bytes(data)


def fuzz(sample, read, *errors, cases=CASES):
    read(sample)
    refused = 0
    for data in mutants(sample, cases):
        try:
            read(data)
        except errors as error:
            assert str(error)
            refused += 1
    assert 0 < refused < cases


@pytest.mark.parametrize("legal", [(3, 4), ()], ids=["listed", "free-form"])
def test_wire_messages(legal):
    def read(data):
        conversation = wire.Conversation(wire.hello(Ruleset(), TournamentConfig().limits), Program("", []))
        messages = conversation.format.feed(data[:20]) + conversation.format.feed(data[20:])
        conversation.format.check()
        for message in messages:
            with pytest.raises(BotProcessError) as unexpected:
                conversation.take_answers([message])
            assert len(unexpected.value.message) < 10_000
        conversation.read_ready(messages[:1] or [None])
        for message in messages[1:]:
            conversation.read_answer(message, legal, partial(encode_valid, None, 0))

    sample = {"type": "ready", "games": 64, "view": False}, {"type": "act", "n": 1, "action": 3, "log": "é", "x": [{}]}
    fuzz(b"".join(map(msgpack.packb, sample)), read, BotProcessError)


def test_tournament_files(tmp_path):
    def read(data):
        (tmp_path / "t.toml").write_bytes(data)
        config = configure({}, tmp_path / "t.toml")
        return str(config.rules.load()), config.limits, config.deadline(datetime(2030, 1, 1))

    sample = b'game = "cover-your-assets"\nbots = ["a.py"]\nplayers = 3\nfor = "8h"\nuntil = 07:00:00\nmemory = "1GB"\n'
    fuzz(sample + b'move-time = 0.1\n[set]\nrounds = 3\nrules = "advanced"\nvalues = {gold = 1}\n', read, BadInputError)


@pytest.mark.parametrize(
    "sample",
    [
        b"winner,loser,count,draws\na,b,3,1\nb,c,1,\nc,a,2,0\n",
        b"game;player;rank;deal\n1;a;1;x\n1;b;2;x\n2;b;1;x\n2;a;1;x\n",
        b"home,away,score1,score2\nx,y,3,1\ny,z,NA,NA\n",
        b'{"players":["a","b"],"ranks":[0,1],"deal":1}\n',
        b'[White "a"]\n[Black "b"]\n[Result "1/2-1/2"]\n1. e4 {x} *\n',
    ],
)
@pytest.mark.slow
def test_results_files(tmp_path, sample):
    def read(data):
        (tmp_path / "r.csv").write_bytes(data)
        assert "NaN" not in format_standings(outside_standings(read_results(tmp_path / "r.csv"), 1), "json")

    fuzz(sample, read, BadInputError, cases=CASES // 3)


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_zips(tmp_path, compression):
    def read(data):
        files = files_of("bot.zip", data)
        source_of("bot", files, "bot.zip")
        with suppress(FileExistsError):
            write_files(files, tmp_path / "bots" / str(hash(tuple(files))))

    sample = io.BytesIO()
    with zipfile.ZipFile(sample, "w") as archive:
        for name in ("me/bot.py", "me/data/é.bin"):
            archive.writestr(zipfile.ZipInfo(name), "play(choose)", compression)
    fuzz(sample.getvalue(), read, BadInputError)
    assert [path.name for path in tmp_path.iterdir()] == ["bots"]


def test_manifests_and_inline_metadata():
    def read(data):
        manifest, _, script = data.partition(b"|")
        source = source_of("bot", {"bot.toml": manifest, "a.py": script}, "bot")
        checked_requirements(source.dependencies, source.requires_python, ["numpy"])

    script = b'# /// script\n# requires-python = ">=3"\n# dependencies = ["numpy>=1; os_name != \'x\'"]\n# ///\n'
    fuzz(b'command = "python a.py"\nbuild = ["make"]\n|' + script, read, BadInputError, BuildError)


def test_a_roster(tmp_path):
    def read(data):
        (tmp_path / "roster.csv").write_bytes(data)
        read_roster(tmp_path / "roster.csv")

    fuzz(b'Student,ID,Email,bot\n"One, Student",11,a@x,fox\nStudent Two,12,b@x,\n', read, BadInputError)


def test_an_export(tmp_path):
    notebook = b'{"cells": [{"cell_type": "code", "source": ["%%writefile a.py\\n", "import x; play(x)"]}]}'
    files = {"a_1_2_n-1.ipynb": notebook, "a_1_3_requirements.txt": b"x>=1", "b_4_5_b.zip": zipped({"s/b.py": b""})}

    def read(data):
        (tmp_path / "export.zip").write_bytes(data)
        with open_tree(tmp_path / "export.zip") as root:
            for student in match_students(read_export(root, "canvas", (), "export"), []):
                bot_of("fox", student.handin.entries(), True, 2**20, [])

    fuzz(zipped(files), read, BadInputError)
    fuzz(notebook, partial(notebook_scripts, "n.ipynb"), BadInputError)


def test_a_deadline():
    fuzz(b"2027-03-26 17:00:00 +01:00", lambda data: read_moment("closes", data.decode("latin-1")), BadInputError)
