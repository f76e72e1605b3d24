"""Ordering a few pictures that an editor has in mind for an article. Nothing is stored."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass

from newsroom.intake.files import File
from newsroom.models import Publisher
from newsroom.pipeline.estimates import Estimate, estimator_of, explain, obstacle, reads_deep_labels
from ranking import deep, predicting
from ranking.errors import Refusal
from ranking.vision import weights

MAX_CANDIDATES = 12


@dataclass(frozen=True)
class Candidate:
    name: str
    thumbnail: str = ""  # a data: URL
    estimate: Estimate | None = None
    reason: str = ""  # why it has none


def order(publisher: Publisher, files: Sequence[File]) -> list[Candidate]:
    """The likeliest to be opened first, and those that cannot be read last."""
    if not 0 < len(files) <= MAX_CANDIDATES:
        raise Refusal(f"Choose 1 to {MAX_CANDIDATES} pictures.")
    reason, estimator = obstacle(publisher, candidates=True), estimator_of(publisher)
    if reason or estimator is None:
        raise Refusal(reason)
    from ranking.describe import describe, describe_deeply
    from ranking.vision import renditions
    from ranking.vision.decode import decode

    weights.prepare()
    deeply = reads_deep_labels(publisher) and deep.is_ready()
    candidates = []
    for file in files:
        try:
            frame = decode(file.read())
        except Refusal as refusal:
            candidates.append(Candidate(file.name, reason=str(refusal)))
            continue
        seen = describe(frame)
        labels = describe_deeply(frame)[1] if deeply else seen.labels
        batch = predicting.batch_of([(seen.features.tobytes(), seen.embedding.tobytes(), labels)])
        thumbnail = f"data:image/jpeg;base64,{b64encode(renditions.thumbnail(frame)).decode()}"
        candidates.append(Candidate(file.name, thumbnail, explain(estimator, batch)[0]))
    return sorted(candidates, key=lambda candidate: -candidate.estimate.ratio if candidate.estimate else 1)
