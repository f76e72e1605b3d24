"""Which pictures an editor is taken to have seen, from where their picks stood in the gallery."""

from collections.abc import Container, Sequence

# A pick from further down was more likely found by a search or a filter, among other neighbours.
MAX_DEPTH = 300
# About a screenful. Taking only those above a pick would make any model look better than the one that ordered them.
EACH_SIDE = 10


def beside(order: Sequence[int], picks: Container[int]) -> list[int]:
    """Those of `order` that shared the screen with a pick."""
    places = [place for place, picture in enumerate(order[:MAX_DEPTH]) if picture in picks]
    near = (picture for place in places for picture in order[max(0, place - EACH_SIDE) : place + EACH_SIDE + 1])
    return [picture for picture in dict.fromkeys(near) if picture not in picks]
