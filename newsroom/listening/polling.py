"""One turn of a source that is asked for its posts."""

from dataclasses import replace

from newsroom.intake.post_filter import PostFilter
from newsroom.listening import recording, spending
from newsroom.listening.networks import POLLED, access_to
from newsroom.models.sources import Brief, Kind, Source
from newsroom.sources import keywords, mastodon, timelines
from newsroom.sources.service import Query
from ranking.errors import Refusal


def poll(source_id: int) -> None:
    source = Source.due().filter(pk=source_id).first()
    if not source:
        return None
    if source.lost:
        return recording.record_fault(source, Refusal(source.lost))
    module, query = POLLED[source.kind], query_of(source)
    interval: float = module.INTERVAL
    if source.kind == Kind.MASTODON:
        interval, pages = timelines.pace(_hashtags_on_server(source))
        query = replace(query, pages=pages)
    try:
        with recording.unexpected_as_transient():
            for page in module.poll(query, source.cursor):
                if not recording.store(source, page):
                    return None
    except Refusal as fault:
        recording.record_fault(source, fault, shortest_wait=interval / 4)
    else:
        Source.objects.filter(pk=source.pk).update(**recording.success(next_in=interval))


def query_of(source: Source) -> Query:
    post_filter = PostFilter.of(source.story)
    return Query(
        keywords=post_filter.keywords,
        excluded=post_filter.excluded,
        since=source.since,
        address=source.address,
        access=access_to(source.kind, source.token),
        allowance=spending.for_searching(source) if source.kind == Kind.X else 0,
    )


def _hashtags_on_server(source: Source) -> list[int]:
    """For each story that listens there, since the server counts all their requests together."""
    stories = Source.switched_on().filter(kind=source.kind, address=source.address, failed=False).values("story")
    briefs = Brief.objects.filter(story__in=stories).values_list("keywords", flat=True)
    return [len(mastodon.hashtags(keywords.parse(typed))) for typed in briefs] or [0]
