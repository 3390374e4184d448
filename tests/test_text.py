"""Tests of decoding bytes into text, and of parsing words as booleans."""

import codecs

import pytest

from arena.text import decode, parse_boolean_word

# Detectors that go by statistics misread several of these.
TEXTS = [
    "a",
    "Zoë,Bo\n",
    "ÜnalŁukasz",
    "print('²')\n",
    "x = '\x1b[31m€'\n",
    "~{x~}+AGE-",
    "a,名前🂡\n",
    '<meta charset="koi8-r">é',
]


@pytest.mark.parametrize("text", TEXTS, ids=ascii)
def test_text_reads_the_same_however_it_was_saved(text):
    saved = [text.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")]
    saved += [codecs.BOM_UTF16_BE + text.encode("utf-16-be"), codecs.BOM_UTF32_BE + text.encode("utf-32-be")]
    saved += [text.replace("\n", newline).encode() for newline in ("\r\n", "\r")]
    if text.encode("cp1252", "ignore").decode("cp1252") == text:
        saved.append(text.encode("cp1252"))
    assert [decode(data) for data in saved] == [text] * len(saved)


@pytest.mark.parametrize(("data", "text"), [(b"", ""), (codecs.BOM_UTF8, ""), (b"\xe9\x81", "é\x81")])
def test_any_bytes_are_read_and_nothing_is_logged(data, text, caplog):
    assert decode(data) == text and not caplog.records


def test_boolean_words():
    assert {parse_boolean_word(word) for word in ("true", "Yes", " ON ", "y", "T", "1")} == {True}
    assert {parse_boolean_word(word) for word in ("false", "No", "off", "n", "f", "0")} == {False}
    assert {parse_boolean_word(word) for word in ("", " ", "2", "perhaps")} == {None}
