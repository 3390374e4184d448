"""A packing bot that puts each box where the longest part of its edge touches the crate or other boxes."""

from arena_protocol import Turn, play


def choose(turn: Turn) -> object:
    free = {(x, y) for x, y in turn.view["free"]}

    def contact(action: str) -> int:
        x, y, width, height = map(int, action.split())
        around = [(x + right, row) for right in range(width) for row in (y - 1, y + height)]
        around += [(column, y + down) for down in range(height) for column in (x - 1, x + width)]
        return sum(cell not in free for cell in around)

    return max(turn.legal, key=contact)


if __name__ == "__main__":
    play(choose, games=64, events=False)
