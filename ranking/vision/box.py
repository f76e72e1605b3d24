from typing import NamedTuple


class Box(NamedTuple):
    """A part of an upright picture, in pixels from its top left."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> "Box":
        return cls(*map(int, text.split(",")))

    def __str__(self) -> str:
        return ",".join(map(str, self))
