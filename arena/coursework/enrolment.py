"""Find each student among the league's competitors, or add them, and name their bot."""

from collections import defaultdict

from arena.coursework.matching import Student, labelled, plain, spellings
from arena.coursework.pseudonyms import draw_pseudonym
from arena.errors import BadInputError
from arena.league import students as stored
from arena.league.bots import all_versions
from arena.league.competitors import all_competitors, competitor_called, keep_competitor, remove_competitor
from arena.league.database import LeagueDatabase
from arena.league.rulings import rename
from arena.text import name_key

Kinds = set[tuple[int, str]]  # Each competitor, paired with each kind of identity that the league stores for them.


def enrol(league: LeagueDatabase, students: list[Student]) -> list[Student]:
    """Give each student a competitor and a bot, in one transaction. Return them, with duplicates merged."""
    with league.writing():
        known = stored.all_identities(league)
        kinds = {(competitor, kind) for (kind, _), competitor in known.items()}
        with_bots = {version.owner for version in all_versions(league).values()}
        students = _find_by_identity(students, known, kinds, with_bots)
        enrolled = [student for student in students if not student.problem]
        _find_by_name(league, enrolled, kinds)
        spare = {one.id for one in all_competitors(league)} - with_bots - {one.competitor for one in students}
        for student in enrolled:
            _merge_spare_competitors(league, student, known, spare)
            _store_competitor(league, student)
            _name_bot(league, student, known)
            emails = [one for one in student.identities if one[0] == "email" and one not in known]
            if emails and (student.competitor, "email") in kinds:
                student.notes.append("has another email than before: check that it is the same student")
    return students


def _has_other_canvas_id(student: Student, competitor: int, kinds: Kinds) -> bool:
    """Check for a namesake. Canvas ids never change. Call this only if the student's id did not find `competitor`."""
    return (competitor, "canvas") in kinds and "canvas" in dict(student.identities)


def _find_by_identity(
    students: list[Student], known: dict[stored.Identity, int], kinds: Kinds, with_bots: set[int | None]
) -> list[Student]:
    found: dict[int, Student] = {}
    for student in list(students):
        leads = [known[one] for one in student.identities if one in known]
        if not leads:
            continue
        competitor = max(leads, key=with_bots.__contains__)
        if student.identities[0] not in known and _has_other_canvas_id(student, competitor, kinds):
            student.problem = (
                f"the {student.name} of the league has another id in Canvas. Give its gradebook as the roster."
            )
        elif (first := found.setdefault(competitor, student)) is student:
            student.competitor, student.problem = competitor, ""
        elif first.row and not (first.handin or student.row):  # The roster has changed their name, or dropped an id.
            first.handin, first.identities = student.handin, [*student.identities, *first.identities]
            students = [one for one in students if one is not student]
        else:
            student.problem = f"the league knows {student.name} and {first.name} as one student. Check the roster."
    return students


def _find_by_name(league: LeagueDatabase, students: list[Student], kinds: Kinds) -> None:
    """Match the remaining students by name, such as a competitor who was issued a token before the first export."""
    taken = {student.competitor for student in students}
    exact, loose = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
    for one in all_competitors(league):
        exact[name_key(one.name)].add(one.id)
        for spelling in spellings(one.name):
            loose[spelling].add(one.id)
    for is_exact in (True, False):
        for student in (one for one in students if one.competitor is None):
            if is_exact:
                candidates = exact[name_key(student.name)]
            else:
                names = [student.name, *(key for kind, key in student.identities if kind in ("github", "login"))]
                wanted = {spelling for name in names for spelling in spellings(name)}
                wanted |= {plain(student.handin.name)} if student.handin else set()
                candidates = set() if student.has_namesake else {one for name in wanted for one in loose[name]}
            if len(free := [one for one in candidates - taken if not _has_other_canvas_id(student, one, kinds)]) == 1:
                taken.add(free[0])
                student.competitor = free[0]


def _merge_spare_competitors(
    league: LeagueDatabase, student: Student, known: dict[stored.Identity, int], spare: set[int]
) -> None:
    """Merge into this student any competitor with no bot that an unmatched row of an earlier roster created."""
    if student.competitor and student.row:
        holder = competitor_called(league, student.name)
        for other in spare & {holder and holder.id, *map(known.get, student.identities)}:
            assert other
            stored.take_token_of(league, student.competitor, other)
            remove_competitor(league, other)
            spare.remove(other)


def _store_competitor(league: LeagueDatabase, student: Student) -> None:
    """Create the student's competitor, or rename it to the name on the roster."""
    holder = competitor_called(league, student.name)
    if student.competitor is None:
        label = next((key for _, key in student.identities), "2")
        if holder and competitor_called(league, labelled(student.name, label)):
            raise BadInputError(
                f"two students would be called {labelled(student.name, label)}. Change one in the roster."
            )
        student.competitor = keep_competitor(league, labelled(student.name, label * bool(holder))).id
    elif student.row and not (holder and holder.id == student.competitor):
        earlier = stored.name_of(league, student.competitor)
        if not holder:
            student.notes.append(f"was called {earlier}")
            stored.rename_competitor(league, student.competitor, student.name)
        elif not earlier.startswith(f"{student.name} ("):  # Else the holder is only a namesake.
            raise BadInputError(
                f"by the roster, the competitor {earlier} is {student.name}, who is another competitor here. Mend the"
                " roster or, if the league is wrong, forget the competitor that has the wrong bot, and submit again."
            )
    student.name = stored.name_of(league, student.competitor)
    stored.add_identities(league, student.competitor, student.identities)


def _name_bot(league: LeagueDatabase, student: Student, known: dict[stored.Identity, int]) -> None:
    """Name the student's bot. The roster's name is applied only once, so that a rename by the organiser lasts."""
    assert student.competitor
    current, wanted = stored.assign_bot(league, student.competitor), student.row.bot if student.row else ""
    if wanted and known.get(("bot", name_key(wanted))) != student.competitor:
        if name_key(wanted) != name_key(current or "") and not stored.is_bot_name_free(league, wanted):
            holder = next(
                (name for name, bot in stored.student_bots(league).items() if name_key(bot) == name_key(wanted)), None
            )
            advice = f"so is that of {holder}. Change it or, if that is an old row of this student's, forget {holder}"
            raise BadInputError(
                f'the bot of {student.name} is called "{wanted}" in the roster, and'
                f" {advice if holder else 'so is another bot. Change it'}."
            )
        stored.add_identities(league, student.competitor, [("bot", name_key(wanted))])
        if current and current != wanted:
            rename(league, current, wanted)
            student.notes.append(f"its bot was called {current}")
        student.bot = wanted
    else:
        student.bot = current or draw_pseudonym(lambda name: stored.is_bot_name_free(league, name))
    if not current:
        stored.reserve_bot(league, student.competitor, student.bot)
