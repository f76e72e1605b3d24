"""Ordering pictures for an article: a few that an editor has in mind, or a story's. Nothing is stored."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from newsroom.core.memory import converting
from newsroom.intake.files import File
from newsroom.models import Entry, Publisher, Status, Story, Verdict
from newsroom.pipeline.estimates import TYPICAL, Estimate, explain, explain_stored, obstacle
from ranking import deep, predicting
from ranking.errors import Refusal
from ranking.learning.batch import Depth
from ranking.learning.interest import headlines
from ranking.vision import weights

MAX_CANDIDATES = 12
MAX_HEADLINE = 300
POOL = 200  # of a story's pictures, those nearest the headline are weighed


@dataclass(frozen=True)
class Candidate:
    name: str
    thumbnail: str = ""  # a data: URL
    estimate: Estimate | None = None
    reason: str = ""  # why it has none
    match: float | None = None  # its cosine to the headline
    entry: Entry | None = None

    @property
    def fits(self) -> bool | None:
        return None if self.match is None else self.match >= headlines.FITS

    @property
    def readable(self) -> bool:
        return bool(self.thumbnail or self.entry)


def order(publisher: Publisher, files: Sequence[File], headline: str = "") -> list[Candidate]:
    """The best first, and those that cannot be read last. A headline orders them even where there are no estimates."""
    if not 0 < len(files) <= MAX_CANDIDATES:
        raise Refusal(f"Choose 1 to {MAX_CANDIDATES} pictures, or a story and a headline.")
    reason = obstacle(publisher, candidates=True)
    if headline:
        _check_model()
    elif reason:
        raise Refusal(reason)
    weights.prepare()
    return _best_first([_read(file, publisher, headline, reason) for file in files])


def order_story(publisher: Publisher, story: Story, headline: str) -> list[Candidate]:
    """The best of its gallery for this headline. Pictures with no deep analysis only fill the places that are left."""
    if not headline:
        raise Refusal("Give a headline to rank the story's pictures for.")
    _check_model()
    from ranking import meaning

    entries = ranked(story)
    cosines = meaning.nearest(headline, POOL, list(entries.values_list("picture", flat=True)))
    rest = entries.order_by("-overall", "pk").values_list("picture", flat=True)[:MAX_CANDIDATES]
    pool = list(entries.filter(picture__in=[*cosines, *rest]).select_related("picture").order_by("-overall", "pk"))
    estimates, reason = explain_stored(publisher, [entry.picture_id for entry in pool]), obstacle(publisher)

    def candidate(entry: Entry) -> Candidate:
        name, picture = entry.author or entry.file_name, entry.picture_id
        return Candidate(name, "", estimates.get(picture), reason, cosines.get(picture), entry)

    return _best_first([*map(candidate, pool)])[:MAX_CANDIDATES]


def ranked(story: Story) -> QuerySet[Entry]:
    return story.entries.filter(verdict=Verdict.KEPT).exclude(status=Status.REJECTED)


def _check_model() -> None:
    if not (deep.is_ready() and deep.can_read_text()):
        raise Refusal("A headline needs the deep model, which is switched off or has not been downloaded yet.")


def _read(file: File, publisher: Publisher, headline: str, reason: str) -> Candidate:
    from ranking import meaning
    from ranking.describe import describe, describe_deeply
    from ranking.vision import renditions
    from ranking.vision.decode import decode

    try:
        with converting():
            frame = decode(file.read())
    except Refusal as refusal:
        return Candidate(file.name, reason=str(refusal))
    seen, match = describe(frame), None
    stored = predicting.Stored(seen.features.tobytes(), seen.embedding.tobytes(), [name for name, _ in seen.labels])
    if deep.is_ready():
        embedding, labels = describe_deeply(frame)
        names = [name for name, _ in labels]
        stored = stored._replace(deep_embedding=embedding.tobytes(), deep_labels=names, depth=Depth.OWN)
        match = float(embedding @ meaning.vector(headline)) if headline else None
    thumbnail = f"data:image/jpeg;base64,{b64encode(renditions.thumbnail(frame)).decode()}"
    estimate = None if reason else explain(publisher, predicting.batch_of([stored]))[0]
    return Candidate(file.name, thumbnail, estimate, reason, match)


def _best_first(candidates: list[Candidate]) -> list[Candidate]:
    def merit(candidate: Candidate) -> tuple[float, ...]:
        ratio = candidate.estimate.ratio if candidate.estimate else TYPICAL
        return candidate.readable, *headlines.merit(candidate.match, ratio)

    return sorted(candidates, key=merit, reverse=True)
