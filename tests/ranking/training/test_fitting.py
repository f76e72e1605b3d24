import csv
from dataclasses import replace

import numpy as np
import pytest

from ranking.errors import Refusal
from ranking.labels import Labeller
from ranking.learning.model import Model
from ranking.training import deep_fitting, examples, fitting, prompts
from ranking.training.dataset import Dataset
from ranking.training.feature_cache import FeatureCache
from ranking.vision import weights
from tests.support.scenes import scene

GRADES = 4


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A data folder in little."""
    folder = tmp_path_factory.mktemp("data")
    rows = {
        "tweets": [{"kind": "photo", "grade": number % GRADES} for number in range(8)],
        "press": [{"outlet": "Gazette", "story": "flood"}] * 2,
        "quality": [{"mos": number / 4, "subset": "first"} for number in range(4)],
        "spam": [{"class": name, "source_name": name} for name in ("meme", "photo_text")],
        "sandy": [{"kind": "photo", "grade": 3}],
    }
    for collection, labels in rows.items():
        (folder / collection).mkdir()
        with (folder / collection / "labels.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, ["file", *labels[0]])
            writer.writeheader()
            for number, row in enumerate(labels):
                writer.writerow({"file": f"{number}.jpg", **row})
                scene(number + len(collection), (330, 220)).save(folder / collection / f"{number}.jpg")
    return folder


def test_the_held_out_story_is_never_trained_on_and_edits_stay_with_their_group(folder):
    found = examples.for_training(folder)
    groups = {example.file: example.group for example in found if not example.change}
    assert {example.collection for example in found} == {"tweets", "press", "quality", "spam"}
    assert all(groups[file] == example.group for example in found for file in (example.file, *example.extras))
    assert [example.kind for example in examples.originals(folder, "spam")] == ["captioned", "photo"]


def test_a_missing_data_folder_is_named(tmp_path):
    with pytest.raises(Refusal, match="no training data at .*labels.csv"):
        examples.for_training(tmp_path)


@pytest.mark.parametrize("change", [*examples.EDITS, *examples.SYNTHETIC_SPAM])
def test_an_edit_changes_the_picture_in_the_same_way_each_time(folder, change):
    original = examples.originals(folder, "press")[0]
    edited = replace(original, change=change)
    assert np.array_equal(edited.frame(folder).rgb, edited.frame(folder).rgb)
    assert not np.array_equal(edited.frame(folder).rgb, original.frame(folder).rgb)


def test_the_deep_labels_are_the_vocabulary_and_include_the_quick_ones():
    assert Labeller.deep().names.tolist() == list(prompts.vocabulary())
    assert {*Labeller.shipped().names} < {*Labeller.deep().names}


@pytest.mark.slow
def test_a_fitted_model_learns_its_table_and_can_be_saved(folder, tmp_path, monkeypatch):
    for built in (weights.QUICK.prepare(), weights.DEEP.prepare()):
        (tmp_path / built.name).symlink_to(built)
    monkeypatch.setenv("PHOTODESK_CACHE", str(tmp_path))
    wanted = [example for example in examples.for_training(folder) if example.change in ("", "reframed")]
    for change in (*examples.SYNTHETIC_SPAM, "blur"):
        kind = {"blur": "photo", "broadcast": "captioned"}.get(change, change)
        wanted += [replace(example, change=change, kind=kind) for example in examples.originals(folder, "press")]
    dataset = Dataset.of(wanted, FeatureCache(folder, jobs=1))
    # With the pictures gone, only the cache can answer.
    assert np.array_equal(FeatureCache(tmp_path).measure(wanted)[1], dataset.batch.embeddings)

    random = np.random.default_rng(0)
    directions = prompts.Prompts.of(lambda phrases: random.normal(size=(len(phrases), 768)))
    deep = deep_fitting.fit(dataset.deepened(), directions, dataset.batch.deep.embeddings[dataset.within("press")])
    model = Model.loads(replace(fitting.fit(dataset, deep), deep=deep).dumps())
    for batch in (dataset.batch, replace(dataset.batch, deep=None)):
        predictions = model.predict(batch)
        assert predictions.spam[dataset.synthetic].min() > np.median(predictions.spam[~dataset.spam])
        assert (predictions.plain < predictions.plain[dataset.parents])[dataset.damaged].all()
        assert predictions.plain[dataset["grade"] == 3].mean() > predictions.plain[dataset["grade"] == 0].mean()
