"""One turn of a source that is asked for its posts."""

from datetime import timedelta

from newsroom.listening import ledger
from newsroom.listening.ears import Ears
from newsroom.listening.networks import POLLED, access_to
from newsroom.models.sources import Source
from newsroom.sources.service import Query
from ranking.errors import Refusal


def poll(source_id: int) -> None:
    source = Source.due().filter(pk=source_id).first()
    if not source:
        return
    module, ears = POLLED[source.kind], Ears.of(source.story)
    query = Query(
        keywords=ears.keywords,
        excluded=ears.excluded,
        since=source.story.created_at - timedelta(hours=source.reach_back),
        address=source.address,
        access=access_to(source.kind, source.token),
        allowance=source.cap - source.billed,
    )
    try:
        with ledger.surprises_as_faults():
            for page in module.poll(query, source.cursor):
                if not ledger.store(source, page):
                    return
    except Refusal as fault:
        ledger.record_fault(source, fault, shortest_wait=module.INTERVAL / 4)
    else:
        Source.objects.filter(pk=source.pk).update(**ledger.well(next_in=module.INTERVAL))
