"""The subjects that draw the most and the fewest readers, laid out on one logarithmic scale."""

import math
from dataclasses import dataclass

from newsroom.models import Article, Publisher, Subject
from newsroom.models.visibility import is_sensitive
from ranking.models import Picture

SHOWN = 10  # on each side
MIN_ARTICLES = 3


@dataclass(frozen=True)
class Bar:
    subject: Subject
    # Across the chart, in percent.
    low: float
    middle: float
    high: float
    examples: list[Article]

    @property
    def certain(self) -> bool:
        return not self.subject.low <= 1 <= self.subject.high


@dataclass(frozen=True)
class Chart:
    groups: list[tuple[str, list[Bar]]]
    ticks: list[tuple[str, float]]
    sensitive: set[int]  # pictures that are never shown as examples


def chart_of(publisher: Publisher) -> Chart | None:
    """Subjects are picked by the cautious end of their interval, so that a lucky rare one does not lead."""
    subjects = publisher.subjects.filter(articles__gte=MIN_ARTICLES)
    most = sorted(subjects.filter(ratio__gt=1).order_by("-low")[:SHOWN], key=lambda subject: -subject.ratio)
    fewest = sorted(subjects.filter(ratio__lt=1).order_by("high")[:SHOWN], key=lambda subject: subject.ratio)
    if not (shown := most + fewest):
        return None
    reach = math.ceil(max(abs(math.log2(end)) for subject in shown for end in (subject.low, subject.high)))
    ids = [pk for subject in shown for pk in subject.examples]
    articles = publisher.articles.select_related("illustration__picture").in_bulk(ids)
    pictures = Picture.objects.filter(illustrations__articles__in=ids)

    def across(ratio: float) -> float:
        return round(50 + 42 * math.log2(ratio) / reach, 1)

    def bar(subject: Subject) -> Bar:
        examples = [articles[pk] for pk in subject.examples if pk in articles]
        return Bar(subject, across(subject.low), across(subject.ratio), across(subject.high), examples)

    step = math.ceil(reach / 2)
    powers = [power for power in range(-reach, reach + 1) if power % step == 0]
    return Chart(
        [("Most readers", [*map(bar, most)]), ("Fewest readers", [*map(bar, fewest)])],
        [(f"{2**power}×" if power >= 0 else f"1/{2**-power}", across(2.0**power)) for power in powers],
        set(pictures.filter(is_sensitive()).values_list("pk", flat=True)),
    )
