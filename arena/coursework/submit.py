"""Submitting a class's export."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import trio

from arena.blocking import ungrouped
from arena.contest.contest import Contest, Say
from arena.coursework.enrolment import enrol
from arena.coursework.exports import SYSTEMS, Export, read_export, read_system
from arena.coursework.handin import bot_of
from arena.coursework.matching import Student, match_students
from arena.coursework.results import ClassReport, StudentResult, StudentStatus
from arena.coursework.roster import RosterRow, read_roster
from arena.coursework.tree import open_tree
from arena.coursework.unpacking import code_of, is_named
from arena.errors import BadInputError
from arena.league.bot_refs import BotRef
from arena.league.bots import all_versions, find_submitted, whole_source
from arena.league.competitors import all_competitors
from arena.league.database import LeagueDatabase, open_if_any
from arena.league.entering import ruling_on
from arena.league.students import all_identities, is_superseded, note_handin
from arena.programs.files import SOURCE_CODE
from arena.programs.manifest import MANIFEST
from arena.programs.source import Source
from arena.text import escape_controls_in_lines, listed, name_key
from arena.workbench.submission import Submitter, submitting
from arena.workers.worker import Worker, cores


async def submit_class(
    path: Path, system: str, roster_file: Path | None, force: bool, contest: Contest, say: Say
) -> ClassReport:
    """Nothing is written unless both the export and the roster can be read. One student's files stop no other's."""
    system, roster = read_system(system), read_roster(roster_file) if roster_file else []
    with open_if_any(contest.folder) as league:
        usernames = {key for kind, key in (all_identities(league) if league else ()) if kind == "github"}
        bots = {one.name for one in (all_versions(league).values() if league else ())}
    usernames |= {row.identities.get("github") or row.identities.get("login") or name_key(row.name) for row in roster}
    contest = contest.with_bots([BotRef(name) for name in bots | {row.bot for row in roster if row.bot}])
    with open_tree(path) as root:
        export = read_export(root, system, usernames, str(path))
        students = match_students(export, roster)
        with submitting(contest, force, say) as submitter:
            students = sorted(enrol(submitter.league, students), key=lambda student: name_key(student.name))
            results = await _Checks(submitter, export, bool(roster), contest.settings.bot_size, say).run(students)
            return ClassReport(results, list(_notes(submitter.league, export, roster, students)))


def _notes(league: LeagueDatabase, export: Export, roster: list[RosterRow], students: list[Student]) -> Iterator[str]:
    if others := [student.name for student in students if student.under_another_name]:
        yield (
            f"Handed in under another name than the roster's: {listed(others, '; ', len(others))}. If that is a"
            " group's, only this member has its bot."
        )
    known = {student.competitor for student in students} | {one.owner for one in all_versions(league).values()}
    if roster and (idle := [one.name for one in all_competitors(league) if one.id not in known]):
        yield (
            f"In the league with no bot, and not on this roster: {listed(idle, '; ', len(idle))}. Each has a row in the"
            " grade sheet until you forget them."
        )
    if export.strays:
        yield f"These are not named as a student's, and are left out: {', '.join(export.strays)}."
    if export.system != "canvas" and not any(row.late for row in roster):
        yield f"An export from {SYSTEMS[export.system]} does not say who was late."


class _Checks:
    """As many at once as there are cores."""

    def __init__(self, submitter: Submitter, export: Export, has_roster: bool, most_bytes: int, say: Say) -> None:
        self._submitter, self._league = submitter, submitter.league
        self._export = export
        self._has_roster = has_roster
        self._most_bytes = most_bytes
        self._say = say
        self._begun = 0
        self._contents: dict[str, bytes] = {}  # By competitor.

    async def run(self, students: list[Student]) -> list[StudentResult]:
        waiting, results = iter(students), dict[Student, StudentResult]()

        async def work() -> None:
            async with Worker() as worker:
                for student in waiting:
                    results[student] = await self._result(student, worker)

        with ungrouped():
            async with trio.open_nursery() as nursery:
                for _ in range(min(cores(), len(self._export.handins))):
                    nursery.start_soon(work)
        alike = self._owners_by_contents()
        return [
            replace(results[one], identical_to=sorted(alike[self._contents.get(one.name, b"")] - {one.name}))
            for one in students
        ]

    async def _result(self, student: Student, worker: Worker) -> StudentResult:
        status, report = await self._send(student, worker)
        version = find_submitted(self._league, student.bot)
        return StudentResult(
            competitor=student.name,
            bot=student.bot,
            status=status,
            version=version.short if version else None,
            late=bool(student.handin and (student.handin.late or (student.row and student.row.late))),
            on_roster=bool(student.row) if self._has_roster else None,
            identical_to=[],
            notes=student.notes,
            report=escape_controls_in_lines(report),
        )

    async def _send(self, student: Student, worker: Worker) -> tuple[StudentStatus, str]:
        if student.problem:
            return "unreadable", student.problem
        if not student.handin:
            return "missing", ""
        self._begun += 1
        self._say(f"Checking {student.name} ({self._begun} of {len(self._export.handins)})")
        if ruling := ruling_on(self._league, student.bot):  # Handing in again does not undo it.
            return ruling, ""
        try:
            renumbered = self._export.system != "classroom"
            source = bot_of(student.bot, student.handin.entries(), renumbered, self._most_bytes, student.notes)
        except BadInputError as error:
            return "unreadable", str(error)
        self._contents[student.name] = _contents_of(source)
        assert student.competitor
        mark = sha256(ascii([source.digest, *(item.name for item, _ in student.handin.items)]).encode()).hexdigest()
        earlier = find_submitted(self._league, student.bot)
        if (
            earlier
            and earlier.digest != source.digest
            and is_superseded(self._league, student.competitor, mark, earlier.id)
        ):
            return "superseded", ""
        submission = await self._submitter.send(source, worker, lambda: student.competitor)
        entered = find_submitted(self._league, student.bot)
        note_handin(self._league, student.competitor, mark, entered.id if entered else None)
        return submission.status, submission.report

    def _owners_by_contents(self) -> dict[bytes, set[str]]:
        """With the bots that others have entered before."""
        league, owners = self._league, defaultdict[bytes, set[str]](set)
        names = {one.id: one.name for one in all_competitors(league)}
        for version in all_versions(league).values():
            if (
                version.entered
                and version.owner
                and names[version.owner] not in self._contents
                and (source := whole_source(league, version))
            ):
                owners[_contents_of(source)].add(names[version.owner])
        for name, contents in self._contents.items():
            owners[contents].add(name)
        return owners


def _contents_of(source: Source) -> bytes:
    """Equal for the same code under any names, with the same files of those that it names."""
    code = code_of(source.files)
    used = [
        data
        for name, data in source.files.items()
        if name.lower().endswith(SOURCE_CODE) or not code or is_named(name, code)
    ]
    return b"".join(sorted(sha256(data).digest() for data in used if data != source.files.get(MANIFEST)))
