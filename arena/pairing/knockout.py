"""A knockout. The field is in the order of its seeding, so a bot's number is its seed, less one.

Each round cuts the field to the next size from which whole tables lead to one last table. The best seeds get the byes.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from arena.pairing.pairing import MatchPairing, Played
from arena.records import Match, Round

# Why the games did not settle the order of two places. Leagues store these words in the remarks of their brackets.
BY_LUCK, BY_LEAVING = "close enough to be luck", "decided by a bot's leaving"
BY_SEED, BY_FAULTS = "level, and decided by seed", "level, and decided by faults"


class Knockout(MatchPairing):
    """Each round stores the bracket so far. The standings rank a tournament that has a bracket by it."""

    needs_every_bot = True

    @classmethod
    def fewest_bots(cls, seats: int) -> int:
        return 2

    def closing_notes(self, field: Sequence[int], names: Sequence[str], is_final: bool) -> Iterator[str]:
        if any(last.tables for last in self._history.rounds()[-1:]):
            yield "Warning: the deadline came first, so this knockout has no winner. Play another, with more time."

    def next_round(self, field: Sequence[int], last: Round | None, unplayed: int = 0) -> Round | None:
        if last and not last.tables:
            return None
        alive, bracket, number = self._after(last, field) if last else (list(field), [], 1)
        bracket += [Match(number, [bot], 0, remark="is out of the tournament") for bot in alive if bot not in field]
        alive = [bot for bot in alive if bot in field]
        while (groups := self._draw(alive)) is None:
            alive.remove(bot := self._giving_way(alive))
            owners = self._terms.owners
            has_twin = owners[bot] is not None and any(owners[other] == owners[bot] for other in alive)
            whom = "its competitor's better seed" if has_twin else "a better seed that it may not meet"
            bracket.append(Match(number, [bot], 0, remark=f"gives way to {whom}"))
        seated = {bot for group in groups for bot in group}
        bracket += [Match(number, [bot], 1, remark="bye") for bot in alive if groups and bot not in seated]
        bracket += [Match(number, group, 1 if self._is_last(len(alive)) else _half(len(group))) for group in groups]
        tables = self._tables_of(groups)
        stage, reached = (last.stage + 1, last.reached) if last else (0, 0)
        reached += sum(len(table.deals) for table in tables)
        return Round(stage, alive, self._deals_each, reached, self._deals_after(len(alive)), tables, bracket)

    def _after(self, last: Round, field: Sequence[int]) -> tuple[list[int], list[Match], int]:
        """Return who is left, the bracket, and the next round's number. A round that a bot left is drawn again."""
        played, number = self._history.played(last), last.bracket[-1].round
        earlier = [match for match in last.bracket if match.round < number or not match.through]
        if self.is_outdated(last, field) and played.deals < sum(len(table.deals) for table in last.tables):
            return list(last.bots), earlier, number
        decided = [
            _decided(match, played, field, self._is_last(len(last.bots))) for match in last.bracket[len(earlier) :]
        ]
        return sorted(bot for match in decided for bot in match.bots[: match.through]), earlier + decided, number + 1

    def _is_last(self, bots: int) -> bool:
        return bots <= max(self._seats, 2)

    def _sizes(self, bots: int) -> list[int]:
        """Return the sizes of a round's tables, of which one may be short. Bots that play alone form one table."""
        if self._is_last(bots) or self._seats == 1:
            return [bots] if bots > 1 else []
        stay, target = _half(self._seats), self._seats
        while (larger := target + target // stay * (self._seats - stay)) < bots:
            target = larger
        full, rest = divmod(bots - target, self._seats - stay)
        return ([2 * rest + 1] if rest else []) + [self._seats] * full

    def _deals_after(self, bots: int) -> int:
        deals = 0
        while not self._is_last(bots):
            bots -= sum(size - _half(size) for size in self._sizes(bots))
            deals += self._deals_each * (bots if self._seats == 1 else len(self._sizes(bots)))
        return deals

    def _draw(self, alive: list[int]) -> list[list[int]] | None:
        """Deal the seeds out to the tables, back and forth. Return None if one owner's bots cannot be kept apart."""
        sizes = self._sizes(len(alive))
        byes, groups = alive[: len(alive) - sum(sizes)], [list[int]() for _ in sizes]
        waiting = iter(alive[len(byes) :])
        for lap in range(max(sizes, default=0)):
            for place in range(len(sizes))[:: -1 if lap % 2 else 1]:
                if lap < sizes[place]:
                    groups[place].append(next(waiting))
        for group in groups if self._seats > 1 else ():
            while clash := next((max(two) for two in combinations(group, 2) if self._are_kept_apart(*two)), None):
                if not self._exchange(clash, group, groups, byes):
                    return None
        return [sorted(group) for group in groups]

    def _exchange(self, bot: int, group: list[int], groups: list[list[int]], byes: list[int]) -> bool:
        """Swap a bot with the nearest seed for which neither then meets a bot that it is kept apart from."""

        def fits(one: int, others: list[int], leaving: int) -> bool:
            return others is byes or not any(self._are_kept_apart(one, rival) for rival in others if rival != leaving)

        offers = [(other, there) for there in (*groups, byes) if there is not group for other in there]
        for other, there in sorted(offers, key=lambda offer: (offer[1] is byes, abs(offer[0] - bot))):
            if fits(bot, there, other) and fits(other, group, bot):
                group[group.index(bot)], there[there.index(other)] = other, bot
                return True
        return False

    def _giving_way(self, alive: list[int]) -> int:
        """Return the lowest seed of those that are kept apart from the most other bots."""
        return max(alive, key=lambda bot: (sum(self._are_kept_apart(bot, other) for other in alive), bot))


def _half(bots: int) -> int:
    return (bots + 1) // 2


def _decided(match: Match, played: Played, field: Sequence[int], is_last: bool) -> Match:
    """Order a table by points, then fewer faults, then seed. A bot that is out of the tournament comes last."""
    if match.remark:
        return match
    points = {bot: float(f"{played.points[bot]:.12g}") for bot in match.bots}
    order = sorted(match.bots, key=lambda bot: (bot not in field, -points[bot], played.faults[bot], bot))

    def doubt(place: int) -> str:
        upper, lower = order[place - 1 : place + 1]
        if lower not in field and points[lower] >= points[upper]:
            return BY_LEAVING
        if points[upper] == points[lower]:
            return BY_SEED if played.faults[upper] == played.faults[lower] else BY_FAULTS
        return "" if played.apart(upper, lower) else BY_LUCK

    remark = doubt(match.through)
    if is_last and len(order) > 2:  # Each of its places may have a prize.
        places: dict[str, list[str]] = {}
        for place in filter(doubt, range(1, len(order))):
            places.setdefault(doubt(place), []).append(f"{place}-{place + 1}")
        remark = "; ".join(f"places {', '.join(its)} are {text}" for text, its in places.items())
    return Match(match.round, order, match.through, [points[bot] for bot in order], remark)


def doubt_in(remark: str, place: int) -> str:
    """Return what the last table's remark says about this place and the next, such as `BY_LUCK`, or else ""."""
    if not remark.startswith("places "):
        return remark if place == 1 else ""  # At a table of two, the remark names no places.
    parts = (part.partition(" are ") for part in remark.split("; "))
    return next((doubt for places, _, doubt in parts if f" {place}-{place + 1}," in f"{places},"), "")
