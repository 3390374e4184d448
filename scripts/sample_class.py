"""Write a made-up class into a directory, for trying docs/guides/run-a-class.md: a roster, and two weeks of exports.

Eight students use each of Canvas, Moodle and Classroom 50. The higher a student's number, the better the bot.
"""

import argparse
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path

Files = dict[str, bytes]
BOT_NAMES = """
acorn bramble clover dahlia elm fern gorse hazel iris juniper kelp larch maple nettle oak poppy quince reed sorrel
thistle umbel vetch willow yarrow
"""
TACTICS = """
def pick(turn, care):
    useful = [action for action in turn.legal if action.kind not in ("discard", "yield")]
    return turn.rng.choice(useful if useful and turn.rng.random() < care else turn.legal)
"""


def script(student: int, week: int, tactics: str = TACTICS) -> bytes:
    """Return the source code of a student's bot, which is stronger for a higher student number and a later week."""
    care = (student + week) / 26
    return (
        f"from arena_protocol import play\n{tactics}\nplay(lambda turn: pick(turn, {care:.2f}), view=False)\n".encode()
    )


def handed_in(student: int, week: int) -> Files:
    """Return the files that a student submits in a week. Some students submit notebooks, archives or broken bots."""
    bot = script(student, week)
    if student in (2, 11, 20):
        return {"bot.py": script(student, week, "from tactics import pick"), "tactics.py": TACTICS.encode()}
    if student in (3, 12):
        cells = [{"cell_type": "code", "source": code} for code in ("%matplotlib inline", bot.decode())]
        return {"My bot.ipynb": json.dumps({"cells": cells, "nbformat": 4}).encode()}
    if student == 7:  # This student copied another's bot.
        return {"mine.py": script(6, week)}
    if student == 14 or (student, week) == (8, 1):
        return {"bot.py": bot.replace(b"play(lambda", b"play(lamda"), "report.pdf": b"%PDF"}
    if student == 16:
        return {"final.zip": zipped({"final/agent.py": bot})}
    return {"src/bot.py" if student == 19 else "bot.py": bot}


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Return the bytes of a zip archive that holds these files."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def exports(week: int) -> Files:
    """Return one week's exports from Canvas, Moodle and Classroom 50, as file contents by path."""
    canvas, moodle, repositories = Files(), Files(), Files()
    for student in range(1, 25):
        for number, (name, data) in enumerate(handed_in(student, week).items()):
            if student <= 8:
                late, again = "_LATE" * (student == 3 + week), name.replace(".", "-1." if week > 1 else ".")
                canvas[f"student{student:02}{late}_{500 + student}_{week}{student:02}{number}_{again}"] = data
            elif student <= 16:
                moodle[f"Student {student:02}_{100 * week + student}_assignsubmission_file/{name}"] = data
            else:
                extras = {name: data, "README.md": b"Week %d" % week, "requirements.txt": b"pytest\n"}
                repositories |= {
                    f"classroom{week}/week-{week}-student{student}/{path}": content for path, content in extras.items()
                }
    return {f"canvas{week}.zip": zipped(canvas), f"moodle{week}.zip": zipped(moodle), **repositories}


def write_class(folder: Path) -> None:
    """Write the made-up class's roster and two weeks of exports into a directory."""
    rows = [
        f"Student {number:02},{bot},student{number:02}@example.org\n" for number, bot in enumerate(BOT_NAMES.split(), 1)
    ]
    files = {"roster.csv": "".join(["name,bot,email\n", *rows]).encode(), **exports(1), **exports(2)}
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    write_class(parser.parse_args().folder)
