"""One turn of a source that is asked for its posts."""

from datetime import timedelta

from newsroom.intake.post_filter import PostFilter
from newsroom.listening import recording
from newsroom.listening.networks import POLLED, access_to
from newsroom.models.sources import Source
from newsroom.sources.service import Query
from ranking.errors import Refusal


def poll(source_id: int) -> None:
    source = Source.due().filter(pk=source_id).first()
    if not source:
        return None
    if source.lost:
        return recording.record_fault(source, Refusal(source.lost))
    module, post_filter = POLLED[source.kind], PostFilter.of(source.story)
    query = Query(
        keywords=post_filter.keywords,
        excluded=post_filter.excluded,
        since=source.story.created_at - timedelta(hours=source.reach_back),
        address=source.address,
        access=access_to(source.kind, source.token),
        allowance=source.cap - source.billed,
    )
    try:
        with recording.unexpected_as_transient():
            for page in module.poll(query, source.cursor):
                if not recording.store(source, page):
                    return None
    except Refusal as fault:
        recording.record_fault(source, fault, shortest_wait=module.INTERVAL / 4)
    else:
        Source.objects.filter(pk=source.pk).update(**recording.success(next_in=module.INTERVAL))
