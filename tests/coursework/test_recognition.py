"""An export that is given as ordinary bots is refused, because its file names would become public."""

import shlex

import pytest

from scripts.sample_class import zipped
from tests.support.games import throwers

EXPORTS = {
    "canvas": ["onestudent_48211_9930121_bot.py", "twostudent_LATE_48377_9930555_bot.py"],
    "moodle": [f"Student 0{n}_773{n}_assignsubmission_file/student0{n}.py" for n in (1, 2)],
    "moodle flat": [f"Student 0{n}_773{n}_assignsubmission_file_bot.py" for n in (1, 2)],
    "classroom": [f"cup-student0{n}/student0{n}.py" for n in (1, 2)],
}


def write(arena, folder, names):
    (script,) = throwers(arena, 1)
    files = dict.fromkeys(names, (arena.folder / script).read_bytes())
    (arena.folder / f"{folder}.zip").write_bytes(zipped({f"download/{name}": code for name, code in files.items()}))
    return [arena.write(f"{folder}/{name}", code.decode()) for name, code in files.items()]


@pytest.mark.slow
@pytest.mark.parametrize("kind", EXPORTS)
def test_every_way_in_is_refused_with_a_command_that_works(arena, kind):
    files, system = write(arena, "my class", EXPORTS[kind]), kind.split()[0]
    glob = [f"my class/{name.partition('/')[0]}" for name in EXPORTS[kind]]
    for paths in (["my class.zip"], ["./my class"], glob, files, glob[:1], files[:1]):
        for command in (["submit"], ["submit", "--competitor", "New"], ["run", "greedy"], ["run", "greedy", "--also"]):
            message = arena.refuses(*command, *paths)
            assert f"--from {system}\n" in message
        for call in (arena.api.submit_all, arena.api.run):
            with pytest.raises(ValueError, match=f"submit_class\\(.*, '{system}'\\)"):
                call([arena.folder / path for path in paths])
        with pytest.raises(ValueError, match="submit_class"):
            arena.api.submit(arena.folder / paths[0])
    assert "--from" in arena.refuses("run", arena.write("t.toml", f"bots = {[*glob, 'greedy']}"))
    assert "--from" in arena.refuses("run", "greedy", "random", "--pairing", "gauntlet", "--challenger", glob[0])
    assert not arena.league.exists()
    assert "2 students: 2 entered" in arena(*shlex.split(message.splitlines()[1])[1:], "--game", "throw.py").stdout


@pytest.mark.parametrize(
    "names",
    [
        ["red_1_501_7001_bot.py"],
        ["e\u0301tudiant_501_7001_bot.zip"],
        ["week 1/onestudent_501_7001_bot.py", "mine.py"],
        ["cup-student01/.git/HEAD", "cup-student01/bot.py", "cup-student02/.git/HEAD", "cup-student02/bot.py"],
        ["ai-cup_submissions_2026_10_01_T_09_00_00/ai-cup-student01/bot.py"],
    ],
)
def test_each_does_not_let_an_export_in(arena, names):
    write(arena, "class", names)
    assert "--from" in arena.refuses("submit", "class", "--each")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "flags"),
    [
        (["mcts_100_5_fast.py", "net_64_128_relu.py", "ppo_1000_50000_best.py", "run_20260115_1230_a.py"], []),
        (["mcts-v1/bot.py", "mcts-v2/bot.py", "mcts-careful/bot.py"], []),
        (["red-fox/bot.py", "blue-jay/bot.py"], []),
        (["cup-fox/bot.py", "cup-owl/bot.py"], ["--each"]),
        (["bot-aggressive/bot.py", "bot-defensive/bot.py"], []),
        (["ppo_42_150000_final.py", "run_2026_1130_best.py"], []),
    ],
)
def test_the_organisers_own_bots_are_entered(arena, names, flags):
    write(arena, "bots", names)
    assert f"{len(names)} bots passed" in arena("submit", "bots", *flags, "--game", "throw.py").stdout


def test_a_bots_own_module_is_not_taken_for_a_students_file(arena):
    write(arena, "mine", ["bot.py"])
    arena.write("mine/weights_12_768_v1.py", "WEIGHTS = []")
    assert arena.submit("./mine", game="throw.py").passed


def test_usernames_with_numbers_are_not_taken_for_versions(arena):
    write(arena, "class", ["hw1-js1234/bot.py", "hw1-s2201/bot.py", "hw1-20271234/bot.py"])
    assert "--from classroom" in arena.refuses("submit", "class")


def test_a_file_of_an_export_is_taken_when_its_name_is_not_used(arena):
    first, second = write(arena, "class", EXPORTS["canvas"])
    assert arena.submit(first, name="fox", competitor="Student 01", game="throw.py").bot == "fox"
    assert arena.submit(second, competitor="Student 01", game="throw.py").bot == "fox"
    assert {row.bot for row in arena.run("fox", f"owl={second}", game="throw.py", deals=1).rows} == {"fox", "owl"}
