"""The knockout pairing. The field is in seeding order, so bot 0 is the top seed.

Each round reduces the field to the next size from which full tables lead to one last table. The best seeds get the
byes.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from arena.pairing.pairing import MatchPairing, Played
from arena.records import Match, Round

# The reasons why the games did not settle the order of two places. Leagues store these words in their brackets, so they
# must not change.
BY_LUCK, BY_LEAVING = "close enough to be luck", "decided by a bot's leaving"
BY_SEED, BY_FAULTS = "level, and decided by seed", "level, and decided by faults"


class Knockout(MatchPairing):
    """A pairing in which the better half of each table goes on to the next round, until one bot is left.

    Each round stores the bracket so far. The standings rank a tournament that has a bracket by that bracket.
    """

    needs_every_bot = True

    @classmethod
    def fewest_bots(cls, seats: int) -> int:
        return 2

    def closing_notes(self, field: Sequence[int], names: Sequence[str], is_final: bool) -> Iterator[str]:
        if any(last.tables for last in self._history.rounds()[-1:]):
            yield "Warning: this knockout has no winner, because it reached its deadline. Run it again with more time."

    def next_round(self, field: Sequence[int], last: Round | None, unplayed: int = 0) -> Round | None:
        if last and not last.tables:
            return None
        alive, bracket, number = self._advance_bracket(last, field) if last else (list(field), [], 1)
        bracket += [Match(number, [bot], 0, remark="is out of the tournament") for bot in alive if bot not in field]
        alive = [bot for bot in alive if bot in field]
        while (groups := self._assign_bots_to_tables(alive)) is None:
            alive.remove(bot := self._choose_bot_to_drop(alive))
            owners = self._terms.owners
            has_twin = owners[bot] is not None and any(owners[other] == owners[bot] for other in alive)
            whom = "its competitor's better seed" if has_twin else "a better seed that it may not meet"
            bracket.append(Match(number, [bot], 0, remark=f"gives way to {whom}"))
        seated = {bot for group in groups for bot in group}
        bracket += [Match(number, [bot], 1, remark="bye") for bot in alive if groups and bot not in seated]
        bracket += [
            Match(number, group, 1 if self._is_last_round(len(alive)) else _number_advancing(len(group)))
            for group in groups
        ]
        tables = self._make_tables_for_groups(groups)
        stage, reached = (last.stage + 1, last.reached) if last else (0, 0)
        reached += sum(len(table.deals) for table in tables)
        return Round(
            stage, alive, self._deals_per_table, reached, self._count_deals_in_later_rounds(len(alive)), tables, bracket
        )

    def _advance_bracket(self, last: Round, field: Sequence[int]) -> tuple[list[int], list[Match], int]:
        """Decide the last round's matches. Return the remaining bots, the bracket and the next round's number.

        If a bot left before the round was complete, that round is undone so that it is drawn again.
        """
        played, number = self._history.played(last), last.bracket[-1].round
        earlier = [match for match in last.bracket if match.round < number or not match.through]
        if self.is_outdated(last, field) and played.deals < sum(len(table.deals) for table in last.tables):
            return list(last.bots), earlier, number
        decided = [
            _rank_bots_in_match(match, played, field, self._is_last_round(len(last.bots)))
            for match in last.bracket[len(earlier) :]
        ]
        return sorted(bot for match in decided for bot in match.bots[: match.through]), earlier + decided, number + 1

    def _is_last_round(self, bots: int) -> bool:
        return bots <= max(self._seats, 2)

    def _table_sizes(self, bots: int) -> list[int]:
        """Return the number of bots at each table of a round with this many bots. One table may have too few.

        In a game for one player, all bots form one table.
        """
        if self._is_last_round(bots) or self._seats == 1:
            return [bots] if bots > 1 else []
        stay, target = _number_advancing(self._seats), self._seats
        while (larger := target + target // stay * (self._seats - stay)) < bots:
            target = larger
        full, rest = divmod(bots - target, self._seats - stay)
        return ([2 * rest + 1] if rest else []) + [self._seats] * full

    def _count_deals_in_later_rounds(self, bots: int) -> int:
        """Count the deals in all the rounds that follow a round with this many bots."""
        deals = 0
        while not self._is_last_round(bots):
            bots -= sum(size - _number_advancing(size) for size in self._table_sizes(bots))
            deals += self._deals_per_table * (bots if self._seats == 1 else len(self._table_sizes(bots)))
        return deals

    def _assign_bots_to_tables(self, alive: list[int]) -> list[list[int]] | None:
        """Assign the bots to tables in snake order of their seeds. The best seeds may get byes.

        Return None if two bots that must be kept apart would have to meet.
        """
        sizes = self._table_sizes(len(alive))
        byes, groups = alive[: len(alive) - sum(sizes)], [list[int]() for _ in sizes]
        waiting = iter(alive[len(byes) :])
        for row in range(max(sizes, default=0)):
            for place in range(len(sizes))[:: -1 if row % 2 else 1]:
                if row < sizes[place]:
                    groups[place].append(next(waiting))
        for group in groups if self._seats > 1 else ():
            while clash := next((max(two) for two in combinations(group, 2) if self._are_kept_apart(*two)), None):
                if not self._swap_to_avoid_forbidden_meeting(clash, group, groups, byes):
                    return None
        return [sorted(group) for group in groups]

    def _swap_to_avoid_forbidden_meeting(
        self, bot: int, group: list[int], groups: list[list[int]], byes: list[int]
    ) -> bool:
        """Swap a bot with the nearest seed elsewhere, so that neither meets a bot that it must be kept apart from.

        Return whether such a swap was found.
        """

        def may_join(one: int, others: list[int], leaving: int) -> bool:
            return others is byes or not any(self._are_kept_apart(one, rival) for rival in others if rival != leaving)

        offers = [(other, there) for there in (*groups, byes) if there is not group for other in there]
        for other, there in sorted(offers, key=lambda offer: (offer[1] is byes, abs(offer[0] - bot))):
            if may_join(bot, there, other) and may_join(other, group, bot):
                group[group.index(bot)], there[there.index(other)] = other, bot
                return True
        return False

    def _choose_bot_to_drop(self, alive: list[int]) -> int:
        """Choose the bot to drop when no draw is possible: the worst seed of those kept apart from the most bots."""
        return max(alive, key=lambda bot: (sum(self._are_kept_apart(bot, other) for other in alive), bot))


def _number_advancing(bots: int) -> int:
    return (bots + 1) // 2


def _rank_bots_in_match(match: Match, played: Played, field: Sequence[int], is_last: bool) -> Match:
    """Return a match with its bots ranked by points, then by fewer faults, then by seed.

    A bot that has left the tournament comes last. The remark says where the games did not settle the order.
    """
    if match.remark:
        return match
    points = {bot: float(f"{played.points[bot]:.12g}") for bot in match.bots}
    order = sorted(match.bots, key=lambda bot: (bot not in field, -points[bot], played.faults[bot], bot))

    def unsettled_reason(place: int) -> str:
        upper, lower = order[place - 1 : place + 1]
        if lower not in field and points[lower] >= points[upper]:
            return BY_LEAVING
        if points[upper] == points[lower]:
            return BY_SEED if played.faults[upper] == played.faults[lower] else BY_FAULTS
        return "" if played.apart(upper, lower) else BY_LUCK

    remark = unsettled_reason(match.through)
    if is_last and len(order) > 2:  # Every place at the last table may have a prize.
        places: dict[str, list[str]] = {}
        for place in filter(unsettled_reason, range(1, len(order))):
            places.setdefault(unsettled_reason(place), []).append(f"{place}-{place + 1}")
        remark = "; ".join(f"places {', '.join(spans)} are {text}" for text, spans in places.items())
    return Match(match.round, order, match.through, [points[bot] for bot in order], remark)


def unsettled_reason_for_place(remark: str, place: int) -> str:
    """Return the reason, from the last table's remark, why the games did not separate this place from the next.

    The reason is a constant such as `BY_LUCK`, or an empty string if the games did separate them.
    """
    if not remark.startswith("places "):
        return remark if place == 1 else ""  # At a table of two, the remark names no places.
    parts = (part.partition(" are ") for part in remark.split("; "))
    return next(
        (unsettled_reason for places, _, unsettled_reason in parts if f" {place}-{place + 1}," in f"{places},"), ""
    )
