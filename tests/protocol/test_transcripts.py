import json
import subprocess
import sys
from pathlib import Path

import msgpack
import pytest

ROOT = Path(__file__).parents[2]
TRANSCRIPTS = ROOT / "protocol/transcripts"
NAMES = ["advanced", "cover-cover", "cover-your-assets", "declined", "many-games", "unknown"]
TALLY = {
    "python": TRANSCRIPTS / "tally.py",
    "javascript": ROOT / "tests/protocol/fixtures/tally.js",
    "c": ROOT / "tests/protocol/fixtures/tally.c",
}


def check(*command):
    done = subprocess.run([sys.executable, TRANSCRIPTS / "check.py", *command], capture_output=True, text=True)
    return done.returncode, dict(line.split(": ", 1) for line in done.stdout.splitlines())


def sent(name):
    lines = map(json.loads, (TRANSCRIPTS / f"{name}.jsonl").read_text("utf-8").splitlines())
    return [line["message"] for line in lines if line["from"] == "arena"]


def test_the_transcripts_are_what_the_referee_sends_today(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/record_transcripts.py", tmp_path], check=True)
    kept = [path for path in TRANSCRIPTS.iterdir() if path.suffix in (".jsonl", ".msgpack")]
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(path.name for path in kept)
    assert [path.name for path in kept if path.read_bytes() != (tmp_path / path.name).read_bytes()] == []


@pytest.mark.parametrize("name", NAMES)
def test_the_bytes_and_the_readable_form_agree(name):
    assert b"".join(map(msgpack.packb, sent(name))) == (TRANSCRIPTS / f"{name}.msgpack").read_bytes()


def test_the_transcripts_hold_what_their_names_promise():
    assert sent("cover-cover")[0]["actions"] == []
    assert {"flip", "cover", "pick 7"} <= {action for one in sent("cover-cover") for action in one.get("legal", ())}
    assert [one["type"] for one in sent("many-games")[1:7]] == ["start"] * 3 + ["turn"] * 3
    assert not any("view" in one or "events" in one for one in sent("declined"))
    assert {one["type"] for one in sent("unknown")} == {"hello", "start", "turn", "end", "novelty"}


@pytest.mark.parametrize("language", TALLY)
@pytest.mark.slow
def test_each_kit_plays_exactly_as_recorded(language, on_kit):
    command = on_kit(language, TALLY[language].read_text())
    code, verdicts = check("--exact", *command)
    assert (code, [name for name in NAMES if verdicts[name] != "ok"]) == (0, ["declined"])
    assert check("--exact", *command, "--decline")[1]["declined"] == "ok"


@pytest.mark.parametrize(
    ("body", "arguments", "complaint"),
    [
        ("return turn.legal[0]", ["--exact"], "and the tally bot plays"),
        ("return 9999", [], "played 9999, which is not among"),
        ("os._exit(0)", [], "exited before it answered turn n=1"),
    ],
)
def test_the_checker_names_what_is_wrong(on_kit, body, arguments, complaint):
    source = f"import os\nfrom arena_protocol import play\ndef choose(turn):\n    {body}\nplay(choose)\n"
    code, verdicts = check(*arguments, *on_kit("python", source))
    assert code == 1
    assert complaint in verdicts["cover-cover"]
    assert verdicts["many-games"].startswith("skipped")
