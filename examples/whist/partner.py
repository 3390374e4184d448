"""Cashes its aces, wins a trick as cheaply as it can, and never overtakes its partner.

It fills both seats of a team, with a separate process in each. So it sees one hand, and knows how its partner plays.
"""

from arena_protocol import Turn, play

RANKS = "23456789TJQKA"


def choose(turn: Turn) -> object:
    trump, trick = turn.view["trump"], turn.view["trick"]
    cheapest_first = sorted(turn.legal, key=lambda card: (card[1] == trump, RANKS.index(card[0])))
    if not trick:
        return next((card for card in cheapest_first if card[0] == "A"), cheapest_first[0])

    def strength(card: str) -> tuple[bool, bool, int]:
        return card[1] == trump, card[1] == trick[0][1][1], RANKS.index(card[0])

    leader, best = max(trick, key=lambda played: strength(played[1]))
    winners = [card for card in cheapest_first if strength(card) > strength(best)]
    is_ours = leader % 2 == turn.seat % 2
    return winners[0] if winners and not is_ours else cheapest_first[0]


if __name__ == "__main__":
    play(choose, games=64, events=False)
