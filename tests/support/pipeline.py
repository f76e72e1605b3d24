"""The real stages run in the test's own process."""

import hashlib
from functools import cache
from unittest.mock import patch

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import override_settings

from newsroom.intake import fetching, uploads, videos
from newsroom.models import Arrival, Copy, Story, Upload, Video
from newsroom.operations import inline
from newsroom.pipeline import placing, relevance
from ranking import analysis, deep
from ranking.models import DeepAnalysis, Picture
from ranking.vision import encoder, weights
from tests.support.pictures import photo

prepare_deep = cache(weights.prepare_deep)  # each call reads 200 MB to look for damage
_embeddings = {}


def work():
    """Do all that the workers would."""
    steps = [uploads.unpack_next, fetching.fetch_next, videos.extract_next, analysis.analyse_next]
    jobs = (Upload, Arrival, Video, Picture)
    inline.work_until(lambda: not (placing.has_work() or any(job.due().exists() for job in jobs)), steps)
    _update_relevance()


def deepen():
    """Do the deep analyses too, which `work` leaves waiting."""
    prepare_deep()
    with override_settings(DEEP=True), patch.object(encoder, "embed", _embed_once):
        inline.work_until(lambda: not (placing.has_work() or DeepAnalysis.due().exists()), [deep.analyse_next])
        _update_relevance()


def _embed_once(rgb, embed=encoder.embed):
    """Many tests bring the same few pictures."""
    key = rgb.shape, hashlib.sha256(rgb.tobytes()).digest()
    if key not in _embeddings:
        _embeddings[key] = embed(rgb)
    return _embeddings[key].copy()


def _update_relevance():
    for story in Story.objects.all():
        relevance.finish(story)


def upload(story, files):
    """Take in {name: bytes} as the site would, and finish the work."""
    uploads.receive(story, [(name, SimpleUploadedFile("file", data)) for name, data in files.items()])
    work()


def add_photos(story, seeds):
    """A kept entry for each seed, in their order."""
    files = {f"{seed}.jpg": photo(seed) for seed in seeds}
    upload(story, files)
    return [entry_of(story, name) for name in files]


def entry_of(story, name):
    picture = Arrival.objects.filter(story=story, name=name).latest("pk").picture
    return Copy.objects.get(story=story, picture=picture).entry
