"""Pictures written straight into the database, each with the shaken analyses of a real one."""

import hashlib
import json
import os
from pathlib import Path

import numpy as np
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from benchmarks.bigstory import insert, stamp
from newsroom.models import Copy, Entry, Story, Verdict
from ranking.describe import describe_deeply
from ranking.learning.linear import unit
from ranking.learning.neighbours import sketch
from ranking.models import Analysis, DeepAnalysis, Picture, Sketch, Stack
from ranking.vision import schema
from ranking.vision.decode import decode

DEEP_MODELS = 10
SHAKES = 1009
WIDTHS = np.array([640, 1024, 1200, 1600, 2048, 1024, 4032])


class Generator:
    def __init__(self, story: Story) -> None:
        """The models are this story's kept pictures."""
        self.random = np.random.default_rng(0)
        kept = story.entries.filter(verdict=Verdict.KEPT).order_by("-score").values_list("picture", flat=True)
        self.models = list(Analysis.objects.filter(picture__in=list(kept)).select_related("picture").order_by("pk"))
        best = Picture.objects.filter(pk__in=list(kept[:DEEP_MODELS])).order_by("pk")
        self.deep_models = [describe_deeply(decode(picture.read())) for picture in best]

    @transaction.atomic
    def pictures(self, count: int, copies: slice = slice(0), files: bool = True) -> np.ndarray:
        """Their ids. Each is a stack of its own, but for the `copies`."""
        last = max(model.objects.aggregate(last=Max("pk"))["last"] for model in (Picture, Stack))
        ids = np.arange(last + 1, last + count + 1)
        stacks = ids.copy()
        stacks[copies] = ids[copies][:1]
        own = np.unique(stacks)
        # A third are shots of some scene.
        scenes = np.where(self.random.random(len(own)) < 1 / 3, self.random.choice(own[::30], len(own)), own)
        insert(Stack, len(own), id=own, anchor=own, scene=scenes)
        hashes = [hashlib.sha256(b"%d" % pk).hexdigest() for pk in ids.tolist()]
        done = {"state": "done", "stacked": True, "format": "JPEG", "size": 100_000}
        insert(Picture, count, id=ids, sha256=hashes, stack=stacks, **done, **sizes(ids))
        for sql in connection.ops.sequence_reset_sql(no_style(), [Stack, Picture]):
            connection.cursor().execute(sql)

        turns = (stacks % len(self.models)).tolist()
        labels, features = zip(*((json.dumps(m.labels), bytes(m.features)) for m in self.models), strict=True)
        embeddings = np.array([np.frombuffer(model.embedding, np.float16) for model in self.models])
        insert(
            Analysis,
            count,
            **{"picture": ids, "version": schema.VERSION, "vocabulary": schema.VOCABULARY, "phash": 0},
            labels=[labels[turn] for turn in turns],
            features=[features[turn] for turn in turns],
            embedding=self._shaken(embeddings, turns, 0.01),
        )
        tokens = unit(self.random.standard_normal((count, schema.CLASS_TOKEN.stop), np.float32))
        bits = {name: self.random.integers(-(2**63), 2**63, count) for name in ("phash", "layout")}
        insert(Sketch, count, picture=ids, code=[row.tobytes() for row in sketch(tokens)], **bits)
        self.deepen(ids)
        if files:
            self._link(hashes, turns)
        return ids

    def deepen(self, ids: np.ndarray) -> None:
        turns = (ids % len(self.deep_models)).tolist()
        embeddings, labels = zip(*((found, json.dumps(names)) for found, names in self.deep_models), strict=True)
        insert(
            DeepAnalysis,
            len(ids),
            **{"picture": ids, "state": "done", "version": schema.DEEP_VERSION, "applied_at": stamp(timezone.now())},
            labels=[labels[turn] for turn in turns],
            embedding=self._shaken(np.array(embeddings), turns, 0.005),
        )

    def _shaken(self, embeddings: np.ndarray, turns: list[int], by: float) -> list[bytes]:
        """Pictures with one score would lie together in every index."""
        shakes = self.random.normal(0, by, (SHAKES, embeddings.shape[1])).astype(np.float32)
        embeddings = embeddings.astype(np.float32)
        return [(embeddings[turn] + shakes[n % SHAKES]).astype(np.float16).tobytes() for n, turn in enumerate(turns)]

    def _link(self, hashes: list[str], turns: list[int]) -> None:
        for kind in Picture.FILES:
            sources = [f"{settings.MEDIA_ROOT}/{model.picture.path(kind)}" for model in self.models]
            named = Picture()
            for named.sha256, turn in zip(hashes, turns, strict=True):
                target = Path(settings.MEDIA_ROOT, named.path(kind))
                target.parent.mkdir(exist_ok=True)
                os.link(sources[turn], target)


def sizes(ids: np.ndarray) -> dict[str, np.ndarray]:
    widths = WIDTHS[ids % len(WIDTHS)]
    return {"width": widths, "height": widths * 2 // 3}


@transaction.atomic
def add_copies(story: Story, ids: np.ndarray) -> None:
    """The pipeline derives their entries."""
    insert(Copy, len(ids), story=story.pk, picture=ids, dirty=True)


@transaction.atomic
def add_entries(story: Story, ids: np.ndarray) -> None:
    """With made-up scores, for pictures that have no posts and are too many to derive."""
    score, now = np.random.default_rng(0).beta(2, 4, len(ids)), stamp(timezone.now())
    insert(
        Entry,
        len(ids),
        **{"story": story.pk, "stack": ids, "picture": ids, "scene": ids, "verdict": Verdict.KEPT, **sizes(ids)},
        **dict.fromkeys(("score", "plain", "newsworthy"), score),
        **dict.fromkeys(("posted_at", "first_seen_at"), now),
    )
    entries = list(story.entries.order_by("picture").values_list("pk", flat=True))
    insert(Copy, len(ids), story=story.pk, picture=ids, entry=entries, dirty=False)
