"""How an X source's cap is shared between new posts and following the deletion of those that it has."""

from newsroom.models.sources import Source
from newsroom.sources.x import SMALLEST_PAGE


def for_searching(source: Source) -> int:
    """Each post, held or still to be read, keeps one read back for another day's lookup."""
    share = (source.cap - source.billed - source.watches.count()) // 2
    # The smallest caps pay for one page and no more.
    return share if source.billed else max(share, SMALLEST_PAGE)


def for_lookups(source: Source) -> int:
    cap, billed = Source.objects.filter(pk=source.pk).values_list("cap", "billed").first() or (0, 0)
    return max(cap - billed, 0)
