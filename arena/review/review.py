"""Running a review of a bot's games, from the request to the findings. The fields of `Review` are public."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import isinf

from arena.contest.contest import Conditions, Contest
from arena.errors import BadInputError
from arena.games.cover_your_assets import CoverYourAssets
from arena.games.outside.base import house_bots
from arena.hints import setting
from arena.league.bot_refs import find_bot
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame
from arena.programs.source import Source
from arena.records import Fault, GameRecord, Program, RankBy, Role, Script
from arena.review.habits import Habit, find_habits
from arena.review.lineup import ADVISER, Lineup
from arena.review.playouts import ComparedMove, Playouts
from arena.review.subject import Subject
from arena.review.tasks import Task, TaskPlan
from arena.text import counted, indented
from arena.tournament.costs import Costs
from arena.tournament.progress import Progress, Tell, notes_to
from arena.tournament.runner import Runner
from arena.workers.pool import WorkerPool

# A review takes longer than its default time only if it would otherwise have no result.
DEFAULT_REVIEW_SECONDS = 50
DEFAULT_PLAYOUT_ROUNDS, DEFAULT_PLAYOUT_ROUNDS_FOR_ONE_GAME = 32, 500  # Each move is played out once in a round.
_MAX_ADVISER_TIME_SHARE = 0.55  # The playouts get the rest of the review's time.
_DEFAULT_ADVISERS = "search", "random"  # The first one that can play the game is used.
# The default adviser's params in each game. With a sixth of its usual work it is weaker, but reviews more games.
QUICKER_PARAMS = {CoverYourAssets.name: {"moves": 500}}
_ADVISER_FAULTS_BEFORE_GIVING_UP = 4  # The review stops if this many games have a fault before any game succeeds.
_MIN_PLAYOUT_PAIRS = 10


@dataclass(frozen=True)
class Review:
    """The result of reviewing a bot's games: its habits, and what each of them costs.

    `games` is the number of games that were reviewed, out of the bot's `recorded_games`. `by` is the adviser's name.
    The costs are measured in `unit`, which is "score" or "place".
    """

    bot: str
    version: str
    by: str
    games: int
    recorded_games: int
    decisions: int
    differences: int  # The decisions in which the adviser chose another action.
    playouts: int
    unit: RankBy
    findings: list[Habit]  # The habits that are shown to cost something, the costliest first.
    others: list[Habit]
    total: Habit | None  # All the differences, treated as one habit.
    notes: list[str]


async def review(subject: Subject, by: str | None, rounds: int | None, tell: Tell) -> Review:
    """Review a bot's games: ask an adviser about each decision, and estimate the cost of those in which they differ.

    `by` names the adviser, and `rounds` is the maximum number of playouts for each move. None chooses the default.
    """
    say, began, version = notes_to(tell), time.time(), subject.version
    contest, adviser = _load_adviser(subject, by)
    with contest.preparer(say) as preparer:
        lineup = Lineup(subject, adviser, await preparer.require(adviser))
        contest.warn(say)
        selected, games = sum(map(subject.is_selected, subject.games)), counted(len(subject.games), "game")
        games = f"{counted(selected, 'lost game')} among {games}" if subject.scope.losses else games
        for note in subject.notes:
            say(note)
        say(f"Reviewing {games} of {version.label}, by {adviser.name}: {subject.ruleset}.")
        async with contest.pool(say) as pool:
            session = _ReviewSession(subject, contest, lineup.programs, pool, began, tell)
            await session.ask_adviser(adviser.name)
            notes, is_itself = [*subject.notes, *session.notes(adviser.name)], adviser.digest == version.digest
            moves = [] if is_itself else session.moves
            rounds = rounds or (
                DEFAULT_PLAYOUT_ROUNDS if subject.scope.game is None else DEFAULT_PLAYOUT_ROUNDS_FOR_ONE_GAME
            )
            playouts = Playouts(moves, subject.ruleset.sides, lineup, rounds, contest.settings.seed or "review")
            if moves:
                await lineup.prepare(preparer, session.games, session.pace, session.seconds * len(pool.slots))
                await session.play_out(playouts)
                notes += [*lineup.describe(), *_describe_caveats_of_costs(subject, playouts)]
    if is_itself:
        chance = " Where they differ, it is by chance: the clock, or random numbers that are not from turn.rng."
        notes.append(f"The adviser is the bot itself.{chance * bool(session.moves)} Name another with {setting('by')}.")
    elif by is None and adviser.name == "random":
        notes.append(f"No house bot plays this game well. Name a better adviser with {setting('by')}.")
    habits = find_habits(subject, session.games, moves, adviser.name)
    if habits.total and isinf(habits.total.low):
        more = f"Raise {setting('playouts')}" if subject.scope.game is not None else "Play more games"
        notes.append(
            f"Estimating a cost takes at least five deals or, for one game, five playouts. {more}, or raise"
            f" {setting('duration')}."
        )
    reviewed = [*filter(subject.is_selected, session.games)]
    return Review(
        bot=version.name,
        version=version.short,
        by=adviser.name,
        games=len(reviewed),
        recorded_games=selected,
        decisions=sum(game.decisions[seat] for game in reviewed for side in subject.sides_in(game) for seat in side),
        differences=sum(subject.is_selected(move.game) for move in session.moves),
        playouts=2 * playouts.pairs,
        **habits._asdict(),
        notes=notes,
    )


def _load_adviser(subject: Subject, by: str | None) -> tuple[Contest, Source]:
    """Load the adviser with its params. Return the contest as updated for that bot, and the adviser's source."""
    (contest, params), game = subject.contest.split_unnamed_params(), subject.ruleset.game
    if by is None and not house_bots(game, _DEFAULT_ADVISERS):
        raise BadInputError(f"no house bot plays {game.name}. Name an adviser with {setting('by')}.")
    with LeagueDatabase(contest.folder) as league:
        bot = find_bot(house_bots(game, _DEFAULT_ADVISERS)[0] if by is None else by, league, entering=False)
        contest = contest.with_bots([bot])
        source = contest.source_of(bot, league)
    is_default = by is None and subject.scope.game is None and not source.params
    quicker = QUICKER_PARAMS.get(game.name, {}) if is_default and source.digest != subject.version.digest else {}
    return contest, source.with_params(quicker | params)


def _describe_caveats_of_costs(subject: Subject, playouts: Playouts) -> Iterator[str]:
    """Yield notes about the limits of the estimated costs."""
    if playouts.failed:
        yield f"Left out {counted(playouts.failed, 'playout')} in which a bot had a fault."
    if subject.scope.losses:
        yield (
            "The counts and the examples are from lost games. A move's cost is estimated from all games, because after"
            " a loss"
            " any other move looks better than it is."
        )
    if subject.scope.game is not None:
        yield (
            "These costs apply only to this game, with the hidden information that it really had. A move that is"
            " usually good can be costly here."
        )


class _ReviewSession:
    """A review in progress, whose two steps (asking the adviser and running playouts) share workers and time."""

    def __init__(
        self,
        subject: Subject,
        contest: Contest,
        programs: dict[int, Program],
        pool: WorkerPool,
        began: float,
        tell: Tell,
    ) -> None:
        self._subject, self._contest, self._programs, self._pool = subject, contest, programs, pool
        self._began, self._tell = began, tell
        self.seconds = contest.settings.duration or DEFAULT_REVIEW_SECONDS
        # The differences in each reviewed game, by the game's id.
        self._differences: dict[int, list[ComparedMove]] = {}
        self._adviser_faults: list[tuple[int, Fault]] = []  # The adviser's faults, each with its game's id.
        self._adviser_thinking_seconds, self._adviser_decisions = 0.0, 0
        self._has_result = False  # True once a game has been reviewed whose differences count.

    @property
    def games(self) -> list[StoredGame]:
        """The games that the adviser has reviewed without a fault."""
        return [game for game in self._subject.games if game.id in self._differences]

    @property
    def moves(self) -> list[ComparedMove]:
        """All the turns in the reviewed games in which the adviser chose a different action."""
        return [move for game in self.games for move in self._differences[game.id]]

    @property
    def pace(self) -> float:
        """The adviser's mean time for a decision, in seconds."""
        return self._adviser_thinking_seconds / max(self._adviser_decisions, 1)

    async def _play_tasks_until(
        self, tasks: Iterator[Task], until: float, has_enough: Callable[[], bool], report: Callable[[], None]
    ) -> None:
        """Play tasks until the time `until`, and beyond it until `has_enough` returns true.

        Only a time limit that the user gave stops the tasks before there is a result.
        """
        contest, costs, settings = self._contest, Costs(), self._contest.settings
        conditions = Conditions(self._subject.rules, settings.limits, contest.hidden)
        plan, say = TaskPlan(tasks, costs, until, has_enough, report), notes_to(self._tell)
        runner = Runner(plan, conditions, self._programs, self._pool, settings.keep, costs, None, say)
        await runner.run(settings.duration and self._began + settings.duration)

    async def ask_adviser(self, name: str) -> None:
        """Send the adviser the bot's turns and collect the differences, in as many games as its share of the time
        allows.
        """
        subject, until = self._subject, self._began + _MAX_ADVISER_TIME_SHARE * self.seconds
        seating = tuple(Role(ADVISER, seat, 0) for seat in range(subject.ruleset.players))

        def task(game: StoredGame) -> Task:
            seats = [seat for side in subject.sides_in(game) for seat in side]
            others = [role.seat for role in seating if role.seat not in seats]
            return Task(seating, game.deal, Script(game.moves, seats, others), partial(finish, game, seats))

        def finish(game: StoredGame, seats: list[int], record: GameRecord) -> None:
            if faults := [fault for fault in record.faults if fault.seat in seats]:
                self._adviser_faults.append((game.id, faults[0]))
                if not self._differences and len(self._adviser_faults) == min(
                    _ADVISER_FAULTS_BEFORE_GIVING_UP, len(subject.games)
                ):
                    raise BadInputError(
                        f"the adviser {name} fails in every game. {self._describe_first_adviser_fault()}"
                    )
                return
            self._differences[game.id] = [ComparedMove(game, one) for one in record.differences]
            self._has_result |= subject.is_selected(game)
            self._adviser_thinking_seconds += sum(record.seconds)
            self._adviser_decisions += sum(record.decisions[seat] for seat in seats)

        def report() -> None:
            done, share = len(self._differences), (time.time() - self._began) / (until - self._began)
            share = _MAX_ADVISER_TIME_SHARE * min(max(share, done / len(subject.games)), 1)
            self._tell(Progress("games", f"{name} has gone through {counted(done, 'game')}", done, share))

        await self._play_tasks_until(map(task, subject.games), until, lambda: self._has_result, report)
        if not self._has_result:
            cause = (
                self._describe_first_adviser_fault()
                if self._adviser_faults
                else f"Give a longer {setting('duration')}."
            )
            raise BadInputError(f"the adviser {name} finished no game. {cause}")

    def _describe_first_adviser_fault(self) -> str:
        game, fault = self._adviser_faults[0]
        return "\n".join(
            [f"Its first fault was in game {game}, turn {fault.turn}: {fault.kind}", *indented(fault.message)]
        )

    async def play_out(self, playouts: Playouts) -> None:
        """Run playouts of the differences for the rest of the review's time."""
        began = time.time()
        until = max(self._began + self.seconds, began + (1 - _MAX_ADVISER_TIME_SHARE) * self.seconds)

        def report() -> None:
            share = min(max((time.time() - began) / (until - began), playouts.pairs / playouts.wanted), 1)
            text = f"{counted(2 * playouts.pairs, 'playout')} of the moves in which they differ"
            self._tell(
                Progress(
                    "games", text, 2 * playouts.pairs, _MAX_ADVISER_TIME_SHARE + (1 - _MAX_ADVISER_TIME_SHARE) * share
                )
            )

        await self._play_tasks_until(
            playouts.tasks(), until, lambda: playouts.pairs + playouts.failed >= _MIN_PLAYOUT_PAIRS, report
        )

    def notes(self, name: str) -> Iterator[str]:
        """Yield notes about the games that were not reviewed, because of the adviser's faults or a lack of time."""
        if self._adviser_faults:
            yield (
                f"Left out {counted(len(self._adviser_faults), 'game')} in which {name} had a fault."
                f" {self._describe_first_adviser_fault()}"
            )
        if len(self._differences) + len(self._adviser_faults) < len(self._subject.games):
            yield f"There was time for only a random sample of the games. For more, raise {setting('duration')}."
