"""Made-up features in place of analysed pictures, so that campaigns of hundreds cost little, and simulated voters."""

import hashlib
from dataclasses import replace
from functools import cache

import numpy as np
from django.utils import timezone

from annotation import ballots, campaigns
from annotation.models import Annotator, Vote
from newsroom.models import Copy, Entry, Verdict
from ranking import predicting
from ranking.describe import describe, describe_deeply
from ranking.learning.batch import SOCIAL, Batch, Deep, Depth
from ranking.learning.model import Model
from ranking.models import Analysis, DeepAnalysis, Picture, Stack, State
from ranking.vision import schema, weights
from ranking.vision.decode import decode
from tests.support.pictures import photo

LUMINANCE = schema.FEATURES.index("luminance")


@cache
def _described():
    weights.prepare()
    return [describe(decode(photo(seed))) for seed in range(3)]


def made_up(count, seed=0):
    """Pictures that the starter keeps. They vary at random, and the bright ones show a beach."""
    random = np.random.default_rng(seed)
    picks = random.integers(3, size=count)
    features = np.array([found.features for found in _described()])[picks]
    features *= random.uniform(0.9, 1.1, features.shape).astype(np.float32)
    features[:, LUMINANCE] *= random.uniform(0.4, 1.6, count)
    embeddings = np.array([found.embedding for found in _described()], np.float32)[picks]
    embeddings += random.normal(0, 0.01, embeddings.shape)
    bright = features[:, LUMINANCE] > np.median(features[:, LUMINANCE])
    labels = [["outdoors", "beach" if sunny else "night"] for sunny in bright]
    social = random.geometric([0.05, 0.001, 0.5, 0.5], (count, len(SOCIAL))).astype(float)
    return Batch(features, embeddings.astype(np.float16), labels, social)


@cache
def _deep_embeddings():
    return np.array([describe_deeply(decode(photo(seed)))[0] for seed in range(2)], np.float32)


def with_deep(batch, seed=0):
    """With deep analyses that lie between two pictures', and a taste from 0 to 1 for the second."""
    random = np.random.default_rng(seed)
    taste = random.random(len(batch))
    embeddings = np.column_stack([1 - taste, taste]) @ _deep_embeddings()
    embeddings += random.normal(0, 0.003, embeddings.shape)
    labels = [["landscape", "flood" if share > 0.6 else "field"] for share in taste]
    return replace(batch, deep=Deep(embeddings.astype(np.float16), labels, np.full(len(batch), Depth.OWN))), taste


def add_deep_analyses(story):
    """Returns the taste of `with_deep` by picture id."""
    ids = list(story.entries.order_by("picture").values_list("picture", flat=True))
    batch, taste = with_deep(made_up(len(ids)))
    done = {"state": State.DONE, "applied_at": timezone.now(), "version": schema.DEEP_VERSION}
    DeepAnalysis.objects.bulk_create(
        DeepAnalysis(pk=pk, embedding=embedding.tobytes(), labels=[[label, 0.5] for label in labels], **done)
        for pk, embedding, labels in zip(ids, batch.deep.embeddings, batch.deep.labels, strict=True)
    )
    return dict(zip(ids, taste, strict=True))


def likes_bright(batch):
    """A taste from 0 to 1 that the starter does not have."""
    return batch.features[:, LUMINANCE].argsort().argsort() / (len(batch) - 1)


def add_entries(story, count, seed=0):
    """Kept entries with features and no files. Returns `likes_bright` by picture id."""
    batch = made_up(count, seed)
    predicted = Model.starter().predict(batch)
    stacks = Stack.objects.bulk_create(Stack() for _ in range(count))
    shape = {"width": 480, "height": 320}
    pictures = Picture.objects.bulk_create(
        Picture(sha256=_hash(seed, row), size=1, state=State.DONE, stack=stack, stacked=True, **shape)
        for row, stack in enumerate(stacks)
    )
    Analysis.objects.bulk_create(
        Analysis(
            picture=picture,
            version=schema.VERSION,
            vocabulary=schema.VOCABULARY,
            labels=[[label, 0.9] for label in batch.labels[row]],
            features=batch.features[row].tobytes(),
            embedding=batch.embeddings[row].tobytes(),
            phash=picture.pk,
            fingerprint=b"",
        )
        for row, picture in enumerate(pictures)
    )
    now = timezone.now()
    entries = Entry.objects.bulk_create(
        Entry(
            **{"story": story, "stack": picture.stack, "picture": picture, "verdict": Verdict.KEPT, **shape},
            **{name: getattr(predicted, name)[row] for name in ("score", "plain", "newsworthy")},
            **dict(zip(SOCIAL, batch.social[row].astype(int).tolist(), strict=True)),
            posted_at=now,
            first_seen_at=now,
        )
        for row, picture in enumerate(pictures)
    )
    Copy.objects.bulk_create(Copy(story=story, picture=entry.picture, entry=entry, dirty=False) for entry in entries)
    story.scored_with = predicting.starter_key()
    story.save()
    return dict(zip((picture.pk for picture in pictures), likes_bright(batch), strict=True))


def _hash(seed, row):
    return hashlib.sha256(f"{seed} {row}".encode()).hexdigest()


def campaign_of(story, size, **values):
    return campaigns.create([story], size, name="Taste", **values)


def team(count):
    return [Annotator.objects.get_or_create(name=f"annotator-{number}")[0] for number in range(1, count + 1)]


def add_votes(campaign, answer, voters=5):
    """Simulated votes on every item. `answer(item, number)` is that of the voter with this number, from 0."""
    annotators = team(voters)
    Vote.objects.bulk_create(
        Vote(item=item, annotator=annotator, answer="yes" if answer(item, number) else "no", seconds=1 + number)
        for item in campaign.items.order_by("picture")
        for number, annotator in enumerate(annotators)
    )
    ballots.recount(campaign)


def noisy(taste, noise=0.1):
    random = np.random.default_rng(0)
    return lambda item, _: taste[item.picture_id] + random.normal(0, noise) > 0.6
