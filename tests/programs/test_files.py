"""Reading bots from files and archives, in the forms in which people save them."""

import codecs
import io
import stat
import tarfile
import zipfile

import pytest

from arena.errors import BadInputError
from arena.programs.files import DEFAULT_MAX_BOT_BYTES, MAX_BOT_FILES, files_of, read_files
from arena.programs.source import bots_within, source_of

SCRIPT = "from arena_protocol import play\n# é\nplay(min)\n"
CLEAN = {"bot.py": SCRIPT.encode(), "data/weights.bin": b"\r\n\0"}


def zipped(entries):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + SCRIPT.encode(),
        SCRIPT.replace("\n", "\r\n").encode(),
        SCRIPT.encode("utf-16"),
        SCRIPT.encode("cp1252"),
    ],
)
def test_a_script_is_one_version_however_it_was_saved_or_named(saved):
    clean = source_of("me", files_of("me.py", SCRIPT.encode()), "")
    assert source_of("me", files_of("C:\\My Bots\\ME (2).PY", saved), "").digest == clean.digest


@pytest.mark.parametrize(
    "entries",
    [
        CLEAN,
        {
            "My Bot/": b"",
            **{f"My Bot/{name}": data for name, data in CLEAN.items()},
            "__MACOSX/My Bot/._bot.py": b"x",
            "My Bot/.DS_Store": b"x",
        },
        {"bot\\" + name.replace("/", "\\"): data for name, data in CLEAN.items()},
    ],
)
def test_zips_from_any_system_hold_the_same_bot(entries):
    assert files_of("Bot.ZIP", zipped(entries)) == CLEAN


def link():
    entry = zipfile.ZipInfo("link")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ({"../evil.py": b""}, "outside"),
        ({"a\\..\\..\\evil.py": b""}, "outside"),
        ({"/evil.py": b""}, "outside"),
        ({"C:\\evil.py": b""}, "outside"),
        ({link(): b"../secret"}, "is a link"),
        ({"a": b"", "a/b": b""}, "also a file"),
        ({f"{number}.txt": b"" for number in range(MAX_BOT_FILES + 1)}, "1,000 files"),
    ],
)
def test_a_bad_zip_is_refused(entries, words):
    with pytest.raises(BadInputError, match=words):
        files_of("bot.zip", zipped(entries))


def test_a_zip_that_unpacks_too_large_is_refused():
    with pytest.raises(BadInputError, match="100 MB"):
        files_of("bot.zip", zipped({"zeros": bytes(DEFAULT_MAX_BOT_BYTES + 1)}))


def test_a_link_cannot_bring_an_outside_file_into_a_folder(arena):
    arena.bot("me/bot.py")
    (arena.folder / "me/seed").symlink_to(arena.folder / arena.write("secret", "x"))
    with pytest.raises(BadInputError, match="a link"):
        read_files(arena.folder / "me")


@pytest.mark.parametrize(
    ("files", "bots"),
    [
        ({"bot.py": SCRIPT, "helper.py": ""}, ["."]),
        ({"clever.py": SCRIPT, "helper.py": "def play(card): pass", "data/x.bin": ""}, ["."]),
        ({"Bot.toml": "", "a.py": SCRIPT, "b.py": SCRIPT}, ["."]),
        (
            {"a.py": SCRIPT, "b.py": "broken", "c/bot.py": SCRIPT, "d.zip": "", "marks.xlsx": ""},
            ["a.py", "b.py", "c", "d.zip"],
        ),
    ],
)
def test_a_folder_is_one_bot_or_a_collection(arena, files, bots):
    for name, text in files.items():
        arena.write(name, text)
    assert bots_within(arena.folder, each=False) == [arena.folder / name for name in bots]


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ('comand = "x"', 'Did you mean "command"'),
        ("", "needs a command"),
        ("command = 3", "as a list of words"),
        ('command = ["a", "\\u0000"]', "as a list of words"),
        ('command = "python no.py"', "not among its files"),
        ('command = "a \'b"', "quotation"),
    ],
)
def test_a_bad_manifest_is_explained(manifest, words):
    with pytest.raises(BadInputError, match=words):
        source_of("me", {"bot.toml": manifest.encode()}, "me")


def test_a_second_block_of_inline_metadata_is_refused_not_ignored():
    block = '# /// script\n# dependencies = ["{}"]\n# ///\n\n'
    script = block.format("numpy") + SCRIPT
    assert source_of("me", {"bot.py": script.encode()}, "me.py").dependencies == ["numpy"]
    with pytest.raises(BadInputError, match="2 times"):
        source_of("me", {"bot.py": (block.format("scipy") + script).encode()}, "me.py")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("me.pyz", b"#!/usr/bin/env python3\n" + zipped({"__main__.py": SCRIPT})),
        ("bot.py", b"#!/usr/bin/env python3\n" + zipped({"__main__.py": SCRIPT})),
        ("packed.sh", b"tail -n +2 $0 | gunzip\n\x1f\x8b\x08\0\0\0\r\n\xff"),
        ("weights.bin", b"\xff\xfe\r\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_binary_files_stay_byte_for_byte(name, data):
    assert files_of(name, data) == {name: data}


def test_a_script_with_no_suffix_is_still_cleaned():
    assert files_of("run", b"\xef\xbb\xbf#!/bin/sh\r\necho\r\n") == {"run": b"#!/bin/sh\necho\n"}


def packed(*members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz", compresslevel=1) as archive:
        for name, content, kind in members:
            member = tarfile.TarInfo(name)
            member.size, member.type = len(content), kind
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def test_a_tar_is_read_like_a_zip():
    members = ("me", b"", tarfile.DIRTYPE), ("me/main.py", b"a\r\n", tarfile.REGTYPE), ("me/._x", b"", tarfile.REGTYPE)
    assert files_of("ME.TAR.GZ", packed(*members)) == {"main.py": b"a\n"}


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        (("../main.py", 1, tarfile.REGTYPE), "outside"),
        (("main.py", 0, tarfile.SYMTYPE), "link"),
        (("main.py", 2**21, tarfile.REGTYPE), "limit"),
        (("main.py", 2**26, tarfile.REGTYPE), "unpacks to more"),
    ],
)
def test_a_bad_tar_is_refused(member, cause):
    with pytest.raises(BadInputError, match=cause):
        files_of("me.tgz", packed((member[0], bytes(member[1]), member[2])), 2**20)
    with pytest.raises(BadInputError, match="Pack it again"):
        files_of("me.tgz", b"PK")


@pytest.mark.skipif(hasattr(tarfile.TarInfo, "_frombuf"), reason="This Python parses pax headers in linear time.")
def test_pax_headers_that_would_take_quadratic_time_are_refused():
    def with_comments(files, length):
        data = io.BytesIO()
        with tarfile.open(fileobj=data, mode="w:gz", compresslevel=1) as archive:
            for number in range(files):
                member = tarfile.TarInfo(f"{number}.py")
                member.pax_headers = {"comment": "a" * length}
                archive.addfile(member)
        return data.getvalue()

    assert len(files_of("me.tgz", with_comments(1000, 1000))) == 1000
    for files, length in (1, 1_000_000), (30, 10_000):
        with pytest.raises(BadInputError, match="names or attributes are too long"):
            files_of("me.tgz", with_comments(files, length))


@pytest.mark.parametrize(
    ("headers", "is_read"), [({"comment": "f" * 40}, True), (dict.fromkeys(map(str, range(500)), "a"), False)]
)
def test_a_global_pax_header_must_be_small(headers, is_read):
    """`tarfile` copies it into every member. `git archive` writes one with a commit's hash."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz", pax_headers=headers) as archive:
        archive.addfile(tarfile.TarInfo("main.py"))
    if is_read:
        assert files_of("me.tgz", data.getvalue()) == {"main.py": b""}
    else:
        with pytest.raises(BadInputError, match="global attributes are too long"):
            files_of("me.tgz", data.getvalue())
