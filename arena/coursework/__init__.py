"""The submission of a whole class's bots, from a course system's export and an optional roster.

An export is the zip or directory of students' work that Canvas, Moodle or Classroom 50 provides. A roster is a CSV file
that lists the class. A hand-in is the set of files that one student or group handed in.

Read `submit.py` first. It runs these steps, checks each bot, and returns the report that `results.py` defines:

- `tree.py` opens the export, and `exports.py` groups its files into hand-ins. `roster.py` reads the roster.
- `matching.py` matches the hand-ins to the roster's students and groups. It compares names with `names.py`.
- `enrolment.py` finds or creates each student's competitor in the league, and names their bot.
- `unpacking.py` extracts the files that a bot needs from a hand-in, and `handin.py` makes a bot of them.

Other commands use `recognition.py` to refuse an export that is given as ordinary bots, which would publish the
students' names.
"""
