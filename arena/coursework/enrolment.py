"""Find each student among the league's competitors, or add them, and name their bot.

An identity is a kind and a value by which an export or roster knows a student, such as an email address or a Canvas id.
"""

from collections import defaultdict
from collections.abc import Callable

from arena.coursework.matching import Student
from arena.coursework.names import draw_pseudonym, labelled, normalise_name, spellings
from arena.errors import BadInputError
from arena.league import students as stored
from arena.league.bots import all_versions
from arena.league.competitors import all_competitors, competitor_called, get_or_add_competitor, remove_competitor
from arena.league.database import LeagueDatabase
from arena.league.entering import has_bot
from arena.league.rulings import rename
from arena.text import name_key

IdentityKinds = set[
    tuple[int, str]
]  # Pairs of a competitor's id and a kind of identity that the league stores for them.
ConflictingEmailLookup = Callable[[Student, int], str]


def enrol(league: LeagueDatabase, students: list[Student]) -> list[Student]:
    """Find or create each student's competitor, and assign their bot name and group, in one transaction.

    Return the students, with duplicates merged, followed by their groups.
    """
    with league.writing():
        known, contacts = stored.all_identities(league), stored.all_contacts(league)
        kinds = {(competitor, kind) for (kind, _), competitor in known.items()}
        with_bots = {version.owner for version in all_versions(league).values()}
        with_bots |= {one.id for one in all_competitors(league) if one.member_of or one.is_group}

        def conflicting_email(student: Student, competitor: int) -> str:
            """Return a competitor's stored email if it differs from the student's and they have a bot or a group, or
            else "".
            """
            email = contacts[competitor].email
            differs = student.contact.email and name_key(email) != name_key(student.contact.email)
            return email if differs and competitor in with_bots else ""

        groups = [one for one in students if one.is_group]
        students = _match_competitors_by_identity(
            [one for one in students if not one.is_group], known, kinds, with_bots, conflicting_email
        )
        _match_competitors_by_name(league, [one for one in students if not one.problem], kinds, conflicting_email)
        enrolled = [student for student in students if not student.problem]
        spare = {one.id for one in all_competitors(league)} - with_bots - {one.competitor for one in students}
        for student in enrolled:
            _merge_duplicate_competitors(league, student, known, spare)
            _create_or_update_competitor(league, student)
            if (student.competitor, "email") in kinds and any(
                one not in known for one in student.identities if one[0] == "email"
            ):
                student.notes.append("has another email than before")
        groups = _store_group_memberships(league, enrolled, groups, known)
        members = {member for group in groups for member in group.members}
        for student in enrolled:  # A group's member gets a pseudonym too, in case they later leave the group.
            _assign_bot_name(league, student, known, student.row.bot if student.row and student not in members else "")
    return [*students, *groups]


def _store_group_memberships(
    league: LeagueDatabase, students: list[Student], handed_in: list[Student], known: dict[stored.Identity, int]
) -> list[Student]:
    """Store each student's group in the league. Return the groups that have one of these students or a submission."""
    groups, taken = dict[int, Student](), {student.competitor for student in students}

    def group_for_competitor(competitor: int) -> Student:
        name = stored.name_of(league, competitor)
        return groups.setdefault(competitor, Student(name, competitor=competitor, is_group=True))

    def find_or_create_group(name: str) -> int:
        if not (competitor := known.get(identity := ("group", name_key(name)))):
            # If the export was submitted earlier without a roster, the league already has the group as a student.
            earlier = {known.get(("moodle", name_key(name))), known.get(("github", name_key(name).replace(" ", "-")))}
            if competitor := next((one for one in earlier - taken if one), None):
                taken.add(competitor)
            else:
                competitor = get_or_add_competitor(league, labelled(name, "group")).id
            known[identity] = competitor
            stored.add_identities(league, competitor, [identity])
            stored.mark_as_group(league, competitor)
        return competitor

    for one in handed_in:
        if (group := group_for_competitor(find_or_create_group(one.name))).handin:
            group.problem = f"the export has two groups called {one.name}. Rename one, and download it again."
        group.handin = one.handin
    before = {one.id: one.member_of for one in all_competitors(league)}
    for student in students:
        assert student.competitor
        was = before[student.competitor]
        now = was if student.group is None else find_or_create_group(student.group) if student.group else None
        stored.set_group(league, student.competitor, now)
        if was and was != now:
            student.notes.append(f"was in {stored.name_of(league, was)}")
        if now:
            group_for_competitor(now).members.append(student)
    for group in groups.values():
        wanted = {member.row.bot for member in group.members if member.row} - {""}
        is_usable = len(wanted) == 1 and not has_bot(league, *wanted)
        _assign_bot_name(league, group, known, wanted.pop() if is_usable else "")
    return [*groups.values()]


def _has_conflicting_canvas_id(student: Student, competitor: int, kinds: IdentityKinds) -> bool:
    """Return whether both the student and the competitor have a Canvas id, which shows that they are different people.

    Canvas ids never change. Call this only if the student's id did not lead to `competitor`.
    """
    return (competitor, "canvas") in kinds and "canvas" in dict(student.identities)


def _match_competitors_by_identity(
    students: list[Student],
    known: dict[stored.Identity, int],
    kinds: IdentityKinds,
    with_bots: set[int | None],
    conflicting_email: ConflictingEmailLookup,
) -> list[Student]:
    """Match students to competitors by stored ids, emails and usernames. Return the students without duplicates."""
    found: dict[int, Student] = {}
    for student in list(students):
        identities = [*student.identities, ("email", student.row.earlier_email if student.row else "")]
        matches = [  # The identity "moodle" is only a name, so a different email overrides it.
            known[one]
            for one in identities
            if one in known and not (one[0] == "moodle" and conflicting_email(student, known[one]))
        ]
        if not matches:
            continue
        competitor = max(matches, key=with_bots.__contains__)
        if student.identities[0] not in known and _has_conflicting_canvas_id(student, competitor, kinds):
            student.problem = (
                f"the league has a student called {student.name} with another id in Canvas."
                " Give Canvas's gradebook as the roster."
            )
        elif (first := found.setdefault(competitor, student)) is student:
            student.competitor = competitor
            if not student.row:  # The identity shows which of two students with the same name handed this in.
                student.problem = ""
        # The roster has changed the student's name or dropped an id.
        elif first.row and not (first.handin or student.row):
            first.handin, first.identities = student.handin, [*student.identities, *first.identities]
            first.contact = first.contact._replace(canvas_id=student.contact.canvas_id or first.contact.canvas_id)
            students = [one for one in students if one is not student]
        else:
            student.problem = f"the league knows {student.name} and {first.name} as one student. Check the roster."
    return students


def _match_competitors_by_name(
    league: LeagueDatabase, students: list[Student], kinds: IdentityKinds, conflicting_email: ConflictingEmailLookup
) -> None:
    """Match the remaining students to competitors by name.

    This finds, for example, a competitor who was issued a token before the first export.
    """
    taken = {student.competitor for student in students}
    exact, loose = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
    for one in (one for one in all_competitors(league) if not one.is_group):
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
                wanted |= {normalise_name(student.handin.name)} if student.handin else set()
                candidates = set() if student.has_namesake else {one for name in wanted for one in loose[name]}
            if (
                len(free := [one for one in candidates - taken if not _has_conflicting_canvas_id(student, one, kinds)])
                != 1
            ):
                continue
            if not (email := conflicting_email(student, free[0])):
                taken.add(free[0])
                student.competitor = free[0]
            elif any(free[0] in loose[spelling] for spelling in spellings(student.name)):
                student.problem = (
                    f"the league has a student of this name with the email {email}. If that is the same student, put"
                    ' that address in a column "earlier email" of the roster. If not, add a word to the name there.'
                )


def _merge_duplicate_competitors(
    league: LeagueDatabase, student: Student, known: dict[stored.Identity, int], spare: set[int]
) -> None:
    """Merge into this student any duplicate competitor without a bot that an unmatched row of an earlier roster
    created.
    """
    if student.competitor and student.row:
        holder = competitor_called(league, student.name)
        for other in spare & {holder and holder.id, *map(known.get, student.identities)}:
            assert other
            stored.take_token_of(league, student.competitor, other)
            remove_competitor(league, other)
            spare.remove(other)


def _create_or_update_competitor(league: LeagueDatabase, student: Student) -> None:
    """Create or update the student's competitor, with their identities and contact details.

    An existing competitor is renamed to the name on the roster, unless that name is only a username.
    """
    holder = competitor_called(league, student.name)
    if student.competitor is None:
        label = next((key for _, key in student.identities), "2")
        if holder and competitor_called(league, labelled(student.name, label)):
            raise BadInputError(
                f"two students would be called {labelled(student.name, label)}. Change one in the roster."
            )
        student.competitor = get_or_add_competitor(league, labelled(student.name, label * bool(holder))).id
    elif student.row and student.name not in student.contact and not (holder and holder.id == student.competitor):
        earlier = stored.name_of(league, student.competitor)
        if not holder:
            student.notes.append(f"was called {earlier}")
            stored.rename_competitor(league, student.competitor, student.name)
        elif not earlier.startswith(f"{student.name} ("):  # Otherwise `holder` is just another student with this name.
            raise BadInputError(
                f"the roster renames the competitor {earlier} to {student.name}, but another competitor has that name."
                " Correct the roster or, if the league is wrong, forget the competitor that has the wrong bot."
                " Then submit again."
            )
    student.name = stored.name_of(league, student.competitor)
    stored.add_identities(league, student.competitor, student.identities)
    stored.update_contact(league, student.competitor, student.contact)


def _assign_bot_name(league: LeagueDatabase, student: Student, known: dict[stored.Identity, int], wanted: str) -> None:
    """Set the name of a student's or group's bot: `wanted` from the roster, its current name, or a new pseudonym.

    A name from the roster is applied only once, so that it does not undo a later rename by the organiser.
    """
    assert student.competitor
    current = stored.assign_bot(league, student.competitor)
    if wanted and known.get(("bot", name_key(wanted))) != student.competitor:
        if name_key(wanted) != name_key(current or "") and has_bot(league, wanted):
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
        student.bot = current or draw_pseudonym(lambda name: not has_bot(league, name))
    if not current:
        stored.reserve_bot(league, student.competitor, student.bot)
