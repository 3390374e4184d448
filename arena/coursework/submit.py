"""Submit a class's export: enrol the students, check each bot, and build the report."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import trio

from arena.blocking import unwrapping_exception_groups
from arena.contest.contest import Contest, Say
from arena.coursework.enrolment import enrol
from arena.coursework.exports import SYSTEMS, Export, Handin, parse_course_system, read_export
from arena.coursework.handin import bot_from_handin
from arena.coursework.matching import Student, is_test_student, match_students
from arena.coursework.results import ClassReport, StudentResult, StudentStatus
from arena.coursework.roster import RosterRow, read_roster
from arena.coursework.tree import open_tree
from arena.coursework.unpacking import is_file_mentioned_in_code, joined_source_code
from arena.errors import BadInputError
from arena.league import students as stored
from arena.league.bot_refs import BotRef
from arena.league.bots import all_versions, find_submitted, intact_source
from arena.league.competitors import all_competitors
from arena.league.database import LeagueDatabase, open_if_any
from arena.league.entering import ruling_on
from arena.programs.files import SOURCE_CODE
from arena.programs.manifest import MANIFEST
from arena.programs.source import Source
from arena.text import escape_controls_in_lines, listed, name_key
from arena.workbench.submission import Submitter, submitting
from arena.workers.worker import Worker, cores, cores_for

_ROSTER_WITH_GROUPS_BY_SYSTEM = {
    "canvas": "Canvas's CSV file of the group set",
    "moodle": "this assignment's grading worksheet",
    "classroom": 'a file with the column "team"',
}


async def submit_class(
    path: Path, system: str, roster_file: Path | None, force: bool, contest: Contest, say: Say
) -> ClassReport:
    """Submit a bot for each student or group in an export, and return the report.

    Nothing is written unless both the export and the roster can be read.
    """
    system, roster = parse_course_system(system), read_roster(roster_file) if roster_file else []
    with open_if_any(contest.folder) as league:
        known = stored.all_identities(league) if league else {}
        bots = {one.name for one in (all_versions(league).values() if league else ())}
    groups = [key for kind, key in known if kind == "group"]
    if system == "canvas":
        ids = {key for kind, key in known if kind == "canvas"} | {row.id for row in roster}
    else:
        ids = {key for kind, key in known if kind == "github"}
        ids |= {row.identities.get("github") or row.identities.get("login") or name_key(row.name) for row in roster}
        ids |= {name_key(one).replace(" ", "-") for one in (*groups, *(one for row in roster for one in row.groups))}
    contest = contest.with_bots([BotRef(name) for name in bots | {row.bot for row in roster if row.bot}])
    with open_tree(path) as root:
        export = read_export(root, system, ids, str(path))
        students = match_students(export, roster, groups)
        with submitting(contest, force, say, "each submission") as submitter:
            with submitter.league.writing():
                students = sorted(enrol(submitter.league, students), key=lambda student: name_key(student.name))
                retired = stored.retire_bots_of_inactive_owners(submitter.league)
            class_submitter = _ClassBotSubmitter(submitter, export, bool(roster), contest.settings.bot_size, say)
            results = await class_submitter.run(students)
            notes = [
                *_notes_on_groups(export, roster, students, retired),
                *_notes_on_unmatched_students_and_files(submitter.league, export, roster, students),
            ]
            return ClassReport(results, [*notes, *class_submitter.notes_on_lateness()])


def _notes_on_groups(
    export: Export, roster: list[RosterRow], students: list[Student], retired: list[str]
) -> Iterator[str]:
    """Yield the report's notes about groups, names that differ from the roster's, and retired bots."""
    unmatched = [one for one in students if roster and not (one.row or one.is_group or one.problem)]
    renamed = [one for one in students if one.under_another_name and not one.group]
    if renamed:
        yield f"Handed in under another name than the roster's: {'; '.join(one.name for one in renamed)}."
    if not any(one.is_group for one in students):
        if any(size > 1 for size in Counter(group for row in roster for group in row.groups).values()):
            yield (
                "The roster has groups, but the export does not name them, so each student has a bot of their own. If a"
                f' group shares one bot, rename the column "{roster[0].group_column}" to "team" and submit again.'
            )
        elif renamed or (unmatched and export.system != "canvas"):
            yield (
                "If a submission is a group's, Arena does not know all its members yet. Submit the export again, with"
                f" {_ROSTER_WITH_GROUPS_BY_SYSTEM[export.system]} as the roster."
            )
    if retired:
        yield (
            "These bots are retired, because the student has joined a group or the group has no members:"
            f" {', '.join(retired)}."
        )


def _notes_on_unmatched_students_and_files(
    league: LeagueDatabase, export: Export, roster: list[RosterRow], students: list[Student]
) -> Iterator[str]:
    """Yield the report's notes about competitors who are not on the roster, and about files that were left out."""
    known = {student.competitor for student in students} | {one.owner for one in all_versions(league).values()}
    if roster and (idle := [one.name for one in all_competitors(league) if not (one.id in known or one.is_group)]):
        yield (
            f"These competitors have no bot of their own, and are not on this roster: {'; '.join(idle)}. Each has a row"
            " in the grade sheet until you forget them."
        )
    test_rows = [row for row in roster if row.is_test]
    if export.system == "canvas" and any(is_test_student(handin, test_rows) for handin in export.handins):
        yield "The submission of Canvas's Test Student is left out."
    if export.unmatched_files:
        files = ", ".join(export.unmatched_files)
        yield f"These files are left out, because their names do not identify a student: {files}."


def _handins_of_student_or_group(owner: Student) -> list[Handin]:
    return [one.handin for one in (owner, *owner.members) if one.handin]


class _ClassBotSubmitter:
    """The checker that builds, checks and submits a class's bots, as many at once as there are cores.

    A bot's owner is a group, or a student who is in no group.
    """

    def __init__(self, submitter: Submitter, export: Export, has_roster: bool, max_bytes: int, say: Say) -> None:
        self._submitter, self._league = submitter, submitter.league
        self._export = export
        self._has_roster = has_roster
        self._max_bytes = max_bytes
        self._say = say
        self._progress_numbers: dict[
            Student, int
        ] = {}  # The position of each owner with a hand-in, for progress messages.
        self._code_fingerprints: dict[str, bytes] = {}  # The fingerprint of each bot's code, by its owner's name.
        self._lateness: dict[Student, str | None] = {}

    async def run(self, students: list[Student]) -> list[StudentResult]:
        """Check and submit every bot. Return a result for each student, and for each group with no member in
        `students`.
        """
        groups = {member: group for group in students for member in group.members}
        owners = [one for one in students if one not in groups]
        self._progress_numbers = {
            owner: place for place, owner in enumerate(filter(_handins_of_student_or_group, owners), 1)
        }
        waiting, outcomes = iter(owners), dict[Student, tuple[StudentStatus, str]]()

        async def work(core: int | None) -> None:
            async with Worker(core) as worker:
                for owner in waiting:
                    outcomes[owner] = await self._check_and_submit_bot(owner, worker)

        with unwrapping_exception_groups():
            async with trio.open_nursery() as nursery:
                for core in cores_for(min(cores(), len(self._export.handins))):
                    nursery.start_soon(work, core)
        owners_by_fingerprint = self._group_owners_by_code_fingerprint()

        def result(student: Student, owner: Student) -> StudentResult:
            (status, report), version = outcomes[owner], find_submitted(self._league, owner.bot)
            return StudentResult(
                competitor=student.name,
                bot=owner.bot,
                status=status,
                version=version.short if version else None,
                late=self._lateness.get(owner) == "yes",
                draft=self._lateness.get(owner) == "draft",
                team=owner.name if owner.is_group else None,
                on_roster=bool(student.row) if self._has_roster else None,
                identical_to=sorted(owners_by_fingerprint[self._code_fingerprints.get(owner.name, b"")] - {owner.name}),
                notes=student.notes + owner.notes * (owner is not student),
                report=escape_controls_in_lines(report),
            )

        return [result(one, groups.get(one, one)) for one in students if not one.members]

    def notes_on_lateness(self) -> Iterator[str]:
        """Yield a note for the report if the export does not show which submissions were late."""
        unknown = [owner.name for owner, late in self._lateness.items() if not late]
        if unknown and self._export.system == "moodle":
            whose = (
                "who was late" if len(unknown) == len(self._lateness) else f"whether {listed(unknown, '; ')} was late"
            )
            yield (
                f"An export from Moodle does not say {whose}, or which files are drafts. Download the grading worksheet"
                " together with the export, and give it as the roster."
            )
        elif unknown:
            yield f"An export from {SYSTEMS[self._export.system]} does not say who was late."

    async def _check_and_submit_bot(self, owner: Student, worker: Worker) -> tuple[StudentStatus, str]:
        """Build, check and submit one student's or group's bot. Return its status and report."""
        league, handins = self._league, _handins_of_student_or_group(owner)
        if owner.problem:
            return "unreadable", owner.problem
        if not handins:
            return "missing", ""
        assert owner.competitor
        self._say(f"Checking {owner.name} ({self._progress_numbers[owner]} of {len(self._progress_numbers)})")
        row = self._roster_row_with_lateness(owner)
        self._record_lateness(owner, row)
        if ruling := ruling_on(league, owner.bot):  # A new hand-in does not undo a retirement or disqualification.
            return ruling, ""
        try:
            source = self._build_bot_from_handins(owner)
        except BadInputError as error:
            return "unreadable", str(error)
        self._code_fingerprints[owner.name] = _code_fingerprint(source)
        handin_hash = sha256(ascii([source.digest, *(item.name for item, _ in handins[0].items)]).encode()).hexdigest()
        if row and stored.describes_other_handin(league, owner.competitor, handin_hash, row.submission_cells):
            self._record_lateness(owner, row := None)
        earlier = find_submitted(league, owner.bot)
        if (
            earlier
            and earlier.digest != source.digest
            and stored.is_superseded(league, owner.competitor, handin_hash, earlier.id)
        ):
            return "superseded", ""
        submission = await self._submitter.send(source, worker, lambda: owner.competitor)
        entered = find_submitted(league, owner.bot)
        updates_lateness = self._lateness[owner] or not stored.has_handin(league, owner.competitor, handin_hash)
        if entered and submission.status != "failed" and updates_lateness:
            stored.set_late(league, entered.id, self._lateness[owner])
        stored.record_handin(
            league,
            owner.competitor,
            handin_hash,
            entered.id if entered else None,
            row.submission_cells if row else None,
        )
        return submission.status, submission.report

    def _build_bot_from_handins(self, owner: Student) -> Source:
        """Build a student's or group's bot from their hand-ins. Raise `BadInputError` if members handed in different
        bots.
        """
        renumbered, handins = self._export.system != "classroom", _handins_of_student_or_group(owner)
        sources, errors = dict[Handin, Source](), dict[Handin, BadInputError]()
        for one in handins:
            try:
                notes = [] if sources else owner.notes
                sources[one] = bot_from_handin(owner.bot, one.entries(), renumbered, self._max_bytes, notes)
            except BadInputError as error:
                errors[one] = error
        if not sources:
            raise errors[handins[0]]
        owner.notes += [f"found no bot in the files of {one.name}" for one in errors]
        source, *copies = sources.values()
        if any(_code_fingerprint(copy) != _code_fingerprint(source) for copy in copies):
            raise BadInputError(
                f"{listed([one.name for one in sources], ' and ')} handed in different bots, and a group has one. Keep"
                ' one of them in the export. If these students work alone, give a roster whose column "team" is empty.'
            )
        return source

    def _roster_row_with_lateness(self, owner: Student) -> RosterRow | None:
        """Return the roster's row that says whether the owner's submission is late or a draft, or None.

        Rows from another assignment's worksheet are ignored.
        """
        rows = [
            one.row
            for one in (owner, *owner.members)
            if one.row and one.row.late and (one.row.participant in ("", one.handin.id) if one.handin else owner.handin)
        ]
        return min(rows, key=lambda row: row.late == "yes", default=None)  # One member may have had an extension.

    def _record_lateness(self, owner: Student, row: RosterRow | None) -> None:
        by_canvas = "no" if self._export.system == "canvas" else None
        self._lateness[owner] = (
            "yes" if all(one.late for one in _handins_of_student_or_group(owner)) else row.late if row else by_canvas
        )

    def _group_owners_by_code_fingerprint(self) -> dict[bytes, set[str]]:
        """Group the owners' names by the fingerprint of their bot's code, including bots entered before this export."""
        league, owners = self._league, defaultdict[bytes, set[str]](set)
        inactive_owners = stored.inactive_owners(league)
        names = {one.id: one.name for one in all_competitors(league) if one.id not in inactive_owners}
        for version in all_versions(league).values():
            name = names.get(version.owner or 0)
            if (
                version.entered
                and name
                and name not in self._code_fingerprints
                and (source := intact_source(league, version))
            ):
                owners[_code_fingerprint(source)].add(name)
        for name, fingerprint in self._code_fingerprints.items():
            owners[fingerprint].add(name)
        return owners


def _code_fingerprint(source: Source) -> bytes:
    """Return a fingerprint of a bot's code and the data files that it mentions. File names do not affect it."""
    code = joined_source_code(source.files)
    used = [
        data
        for name, data in source.files.items()
        if name.lower().endswith(SOURCE_CODE) or not code or is_file_mentioned_in_code(name, code)
    ]
    return b"".join(sorted(sha256(data).digest() for data in used if data != source.files.get(MANIFEST)))
