"""A story of generated pictures, written straight into the database."""

import csv
import io
import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import repeat
from typing import Any

import numpy as np
from django.db import connection, models, transaction

from newsroom.models import Copy, Entry, Story
from newsroom.models.gallery import Wording
from ranking.labels import Labeller
from ranking.learning.linear import unit
from ranking.learning.neighbours import sketch
from ranking.learning.relevance import typical
from ranking.models import Analysis, DeepAnalysis, Picture, Sketch, Stack
from ranking.vision import schema

SUBJECTS = 2000
VOCABULARY = 30_000
WORDS_EACH = 25


def insert(model: type[models.Model], count: int, **columns: Sequence[Any] | Any) -> None:
    """A list or an array has a value for each row; anything else, or the field's default, goes in them all."""
    fields = [field for field in model._meta.fields if field.name in columns or not field.db_returning]
    values = []
    for field in fields:
        given = columns[field.name] if field.name in columns else _default(field)
        given = given.tolist() if isinstance(given, np.ndarray) else given
        values.append(given if isinstance(given, list) else repeat(given, count))
    rows = zip(*values, strict=True)
    table = f"{model._meta.db_table} ({', '.join(connection.ops.quote_name(field.column) for field in fields)})"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(fields))})", rows)
            return
        text = io.StringIO()
        csv.writer(text, delimiter="\t", quotechar=None).writerows(map(_for_copy, row) for row in rows)
        text.seek(0)
        cursor.copy_expert(f"COPY {table} FROM STDIN", text)


def _default(field: models.Field) -> Any:
    value = field.pre_save(field.model(), add=True)
    return json.dumps(value) if isinstance(field, models.JSONField) else stamp(value)


def stamp(value: Any) -> Any:
    """A time as both databases read it."""
    return str(value.astimezone(UTC).replace(tzinfo=None)) if isinstance(value, datetime) else value


def _for_copy(value: Any) -> Any:
    return r"\N" if value is None else rf"\\x{value.hex()}" if isinstance(value, bytes) else value


@transaction.atomic
def fill(count: int) -> Story:
    """Every picture is a stack of its own. Some values of each filter are common, and some all but absent."""
    random = np.random.default_rng(0)
    story = Story.objects.create(name="Generated")
    ids = np.arange(1, count + 1)

    def among(**shares: float) -> np.ndarray:
        return random.choice(list(shares), count, p=np.divide(list(shares.values()), sum(shares.values())))

    width = random.choice([480, 800, 1200, 2048, 4032], count, p=[0.2, 0.4, 0.3, 0.0999, 0.0001])
    height = (width * random.choice([0.56, 0.75, 1.33, 1], count, p=[0.3, 0.4, 0.2999, 0.0001])).astype(int)
    height = np.minimum(height, 3999)
    score = random.beta(2, 4, count)
    # A third are shots of some scene, and the best-known scene has one picture in a hundred.
    scene = np.where(random.random(count) < 1 / 3, count + (2000 * random.random(count) ** 2.2).astype(int) + 1, ids)
    start = datetime.now(UTC).replace(tzinfo=None, microsecond=0) - timedelta(days=3)
    seconds = np.sort(random.beta(1.5, 4, count)) * 3 * 86400
    times = [str(start + timedelta(seconds=int(second))) for second in seconds]
    newsworthy = (score + random.normal(0, 0.1, count)).clip(0, 1)
    spam = random.random(count) < 0.1
    when = {"created_at": times[0], "due_at": times[0]}

    insert(Stack, count, id=ids, scene=scene)
    hashes = [f"{number:064x}" for number in ids.tolist()]
    sizes = {"width": width, "height": height}
    state = {"state": "done", "stacked": True, "format": "JPEG", "size": 1, "metadata": "{}"}
    insert(Picture, count, id=ids, sha256=hashes, stack=ids, **state, **sizes, **when)
    insert(
        Entry,
        count,
        **{"id": ids, "story": story.pk, "stack": ids, "picture": ids, "scene": scene, **sizes},
        **dict.fromkeys(("created_at", "updated_at", "posted_at", "first_seen_at"), times),
        verdict=np.where(spam, "spam", "kept"),
        kind=np.where(spam, among(captioned=3, advert=2, screenshot=2, small=1), ""),
        score=score,
        plain=score * random.uniform(0.8, 1, count),
        newsworthy=newsworthy,
        news=newsworthy >= 0.5,
        interest=random.lognormal(0, 0.3, count),
        shares=random.zipf(2.2, count),
        faces=random.choice([0, 1, 2, 5], count, p=[0.7, 0.2, 0.099, 0.001]),
        network=among(bluesky=60, x=30, mastodon=9.99, feed=0.01),
        author=[f"poster-{number}" for number in random.integers(count // 3, size=count)],
        status=among(undecided=98, rejected=1.95, picked=0.05),
        verification=among(unchecked=99.98, verified=0.02),
        permission=among(not_asked=99.98, asked=0.01, granted=0.01),
        repost=random.random(count) < 0.2,
        agency=np.where(random.random(count) < 0.1, "Reuters", ""),
        disputed=(random.random(count) < 0.02).astype(int),
    )
    insert(Copy, count, id=ids, story=story.pk, picture=ids, entry=ids, dirty=False, created_at=times[0])
    # Every post names the storm. Other words are as unevenly common as in any language, w1 the most.
    ranks = np.exp(random.uniform(0, np.log(VOCABULARY), (count, WORDS_EACH))).astype(int)
    insert(Wording, count, entry=ids, words=["storm " + " ".join(f"w{n}" for n in {*row}) for row in ranks.tolist()])

    # Of an embedding, a search reads only the class token, so only that is stored.
    size = schema.CLASS_TOKEN.stop
    subjects = unit(random.standard_normal((SUBJECTS, size), np.float32))[random.integers(SUBJECTS, size=count)]
    tokens = 0.4**0.5 * subjects + 0.6**0.5 * unit(random.standard_normal((count, size), np.float32))
    embeddings = [row.tobytes() for row in tokens.astype(np.float16)]
    insert(Analysis, count, picture=ids, embedding=embeddings, phash=0, labels="[]", created_at=times[0])
    bits = {name: random.integers(-(2**63), 2**63, count) for name in ("phash", "layout")}
    codes = [row.tobytes() for row in sketch(tokens)]
    insert(Sketch, count, id=ids, picture=ids, code=codes, created_at=times[0], **bits)
    _deepen(random, ids, times[0])
    return story


def _deepen(random: np.random.Generator, ids: np.ndarray, time: str) -> None:
    """Each picture lies near one of the labels' phrases, so that a description has many good matches."""
    phrases = unit(Labeller.deep().weights.T)[random.integers(len(Labeller.deep().names), size=len(ids))]
    noise = unit(random.standard_normal(phrases.shape, np.float32))
    embeddings = [row.tobytes() for row in unit(typical() + 0.1 * phrases + 0.7 * noise).astype(np.float16)]
    done = {"state": "done", "version": schema.DEEP_VERSION, "labels": '[["flood", 0.5]]'}
    times = dict.fromkeys(("created_at", "due_at", "applied_at"), time)
    insert(DeepAnalysis, len(ids), picture=ids, embedding=embeddings, **done, **times)
