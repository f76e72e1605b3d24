"""Finding the file that a post means, though the two spell its name differently."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

from ranking.errors import Refusal

T = TypeVar("T")


class Missing(Refusal):
    """No file has that name."""


def fold(name: str) -> str:
    """The same for every letter case and Unicode form."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())


class Names(Generic[T]):
    def __init__(self, named: Iterable[tuple[str, T]]) -> None:
        self._alike: dict[str, dict[str, T]] = defaultdict(dict)
        for name, value in named:
            self._alike[fold(name)][name] = value

    def find(self, name: str) -> T | None:
        """The closest spelling wins. Between two that are as close, it does not guess."""
        alike = self._alike.get(fold(name), {})
        if name in alike:
            return alike[name]
        composed = unicodedata.normalize("NFC", name)
        closest = [other for other in alike if unicodedata.normalize("NFC", other) == composed] or list(alike)
        if len(closest) > 1:
            raise Refusal(f"It could mean {' or '.join(sorted(closest)[:3])}. Spell it as the file does.")
        return alike[closest[0]] if closest else None
