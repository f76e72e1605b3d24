from dataclasses import replace

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from ranking import analysis, deep, pictures, predicting
from ranking.errors import Refusal
from ranking.learning.batch import Depth
from ranking.models import Analysis, DeepAnalysis, Picture, Priority, State
from ranking.vision import encoder, weights
from tests.support.pictures import photo

pytestmark = pytest.mark.django_db


@pytest.fixture
def ids(deep_model):
    stored = [pictures.store(photo(seed)).pk for seed in range(3)]
    analysis.analyse_next()
    return stored


def analyse(ids):
    deep.request(dict.fromkeys(ids, 0.5), Priority.BULK)
    return deep.analyse_next()


def queue():
    return list(DeepAnalysis.due().values_list("pk", flat=True))


def test_live_pictures_go_first_and_then_the_best(ids):
    first, second, third = ids
    deep.request({first: 0.2, second: 0.9, third: 0.5, 10**6: 1}, Priority.BULK)
    assert queue() == [second, third, first]
    deep.request({first: 0.2}, Priority.LIVE)
    deep.request({first: 0.1, third: 0.95}, Priority.BACKGROUND)
    assert queue() == [first, third, second]
    assert deep.batches_due(2) == 1


def test_an_analysis_is_made_once_and_waits_to_be_applied(ids):
    assert (analyse(ids), analyse(ids)) == (3, 0)
    assert DeepAnalysis.unapplied().count() == 3
    batch = predicting.batch_of(list(predicting.features_of(ids).values()))
    assert np.linalg.norm(batch.deep.embeddings.astype(float), axis=1) == pytest.approx(1, abs=1e-3)
    assert all({"mountain", "landscape", "forest", "aerial view"} & {*labels} for labels in batch.deep.labels)


def test_a_result_does_not_depend_on_its_batch(ids):
    analyse(ids)
    together = bytes(DeepAnalysis.objects.get(pk=ids[2]).embedding)
    DeepAnalysis.objects.all().delete()
    analyse(ids[2:])
    assert bytes(DeepAnalysis.objects.get().embedding) == together


def test_a_waiting_analysis_counts_for_nothing(ids):
    analyse(ids[:2])
    deep.request({ids[2]: 1}, Priority.BULK)
    found = predicting.features_of(ids)
    assert [found[pk].depth for pk in ids] == [Depth.OWN, Depth.OWN, Depth.QUICK]
    predictions = predicting.load(predicting.live_key()).predict(predicting.batch_of([found[pk] for pk in ids]))
    assert predictions.deep.tolist() == [True, True, False]


def test_erased_and_lost_pictures_block_nothing_and_are_analysed_when_added_again(ids):
    erased, lost, spoilt = (Picture.objects.get(pk=pk) for pk in ids)
    deep.request(dict.fromkeys(ids, 0), Priority.BULK)
    Picture.objects.filter(pk=erased.pk).update(erased=True)
    for kind in Picture.FILES:
        default_storage.delete(lost.path(kind))
    default_storage.save(spoilt.path("preview"), ContentFile(b"spoilt"))
    deep.analyse_next()
    assert [DeepAnalysis.objects.get(pk=pk).state for pk in ids] == [State.REFUSED, State.REFUSED, State.DONE]
    assert [job.reason for job in DeepAnalysis.retryable()] == [pictures.FILE_MISSING]

    pictures.store(photo(0))
    analysis.analyse_next()
    assert queue() == [erased.pk]


def test_without_the_model_jobs_wait_and_are_not_blamed(ids, tmp_path, monkeypatch):
    monkeypatch.setenv("PHOTODESK_CACHE", str(tmp_path))
    assert (analyse(ids), deep.batches_due(2)) == (0, 0)

    def offline():
        raise Refusal("Cannot download it.")

    weights.DEEP.path.write_bytes(b"damaged")
    monkeypatch.setattr(weights, "DEEP", replace(weights.DEEP, build=offline))
    monkeypatch.setattr(encoder, "load", encoder.load.__wrapped__)
    assert (deep.analyse_next(), weights.DEEP.is_ready()) == (0, False)
    assert list(DeepAnalysis.due().values_list("attempts", flat=True)) == [0, 0, 0]


def test_an_earlier_releases_analysis_is_not_read_and_is_made_again_last(ids):
    analyse(ids[:2])
    DeepAnalysis.objects.filter(pk=ids[0]).update(version="0")
    assert predicting.features_of(ids)[ids[0]].depth == Depth.QUICK
    assert (deep.queue_outdated(), deep.queue_outdated()) == (1, 0)
    deep.request({ids[2]: 0}, Priority.BULK)
    assert queue() == [ids[2], ids[0]]


@pytest.mark.parametrize("names", [[], ["flood", "fire, large"], ['a "quoted" word', "café", "back\\slash"]])
def test_labels_are_read_as_they_were_stored(ids, names):
    Analysis.objects.update(labels=[[name, 0.5] for name in names])
    assert predicting.features_of(ids)[ids[0]].labels == names
