"""The result of `arena review`, as text."""

from collections.abc import Iterator
from math import isinf

from arena.review.habits import Habit
from arena.review.review import Review
from arena.text import counted, escape_controls, escape_controls_in_lines

_MAX_HABITS_WITH_EXAMPLES, _MAX_OTHER_HABITS_PER_LIST = 5, 3


def format_review(result: Review) -> str:
    """Format a review: the bot's costly habits with examples, the unproven habits, and the notes."""
    lines = [*map(escape_controls, _format_review_lines(result)), *[""] * bool(result.notes)]
    return "\n".join([*lines, *map(escape_controls_in_lines, result.notes)])


def _format_review_lines(result: Review) -> Iterator[str]:
    games = counted(result.recorded_games, "game")
    games = games if result.games == result.recorded_games else f"{result.games:,} of {games}"
    differences = f"{result.differences:,} of {counted(result.decisions, 'decision')}"
    yield from (f"Reviewed {games} of {result.bot}. {result.by} chose differently in {differences}.", "")
    if not result.findings and result.total and isinf(result.total.low):
        yield "There is too little evidence to say what any habit costs."
    elif not result.findings:
        yield "Found no habit that is shown to cost anything."
    for number, habit in enumerate(result.findings[:_MAX_HABITS_WITH_EXAMPLES], 1):
        yield from (f"{number}. {result.bot} {habit.summary}.", *_format_habit_examples(habit, result.by), "")
    if rest := result.findings[_MAX_HABITS_WITH_EXAMPLES:]:
        yield from ("These cost less:", *(f"  It {habit.summary}." for habit in rest), "")
    others = [habit for habit in result.others if not isinf(habit.low)]
    if unclear := [habit for habit in others if habit.high >= 0 and habit.cost > 0][:_MAX_OTHER_HABITS_PER_LIST]:
        yield "Not proven, because many habits were tested and these may be luck. More games or more time would tell:"
        yield from (*(f"  It {habit.summary}." for habit in unclear), "")
    if better := [habit for habit in reversed(others) if habit.high < 0][:_MAX_OTHER_HABITS_PER_LIST]:
        yield from (
            f"Here it seems to do better than {result.by}:",
            *(f"  It {habit.summary}." for habit in better),
            "",
        )
    if result.total and len(result.findings) + len(result.others) != 1 and result.total not in result.findings:
        yield f"All differences together: {result.total.summary.rpartition(': ')[2]}."
    if result.total and not isinf(result.total.low):
        yield f"The ranges are 95% intervals, from {counted(result.playouts, 'playout')}."


def _format_habit_examples(habit: Habit, adviser: str) -> Iterator[str]:
    """Yield a replay command and the two choices for each example of a habit."""
    for one in habit.examples:
        yield f"     arena replay {one.game} --turn {one.turn}"
        yield f'       It chose "{one.played}", and {adviser} chose "{one.advised}".'
