"""A whist bot that leads its aces, wins a trick with its lowest winning card, and does not try to beat its partner.

Arena runs it in both seats of a team, as two separate processes. So it sees only one hand, but it can rely on its
partner to use the same strategy.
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
