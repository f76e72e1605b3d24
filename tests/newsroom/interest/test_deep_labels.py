import pytest

from newsroom.models import Publisher
from newsroom.pipeline.estimates import estimator_of, explain_entry
from newsroom.stories import editing
from ranking.models import Analysis, DeepAnalysis
from tests.support import analytics
from tests.support.pipeline import add_photos, deepen


def words(analyses):
    return {label.lower() for labels in analyses.values_list("labels", flat=True) for label, _ in labels}


def test_a_publisher_learns_from_quick_labels_at_once_and_from_deep_ones_when_all_are_there(story):
    publisher = analytics.trained(*analytics.illustrated())
    editing.change(story, {"publisher": publisher})
    (entry,) = add_photos(story, [0])
    assert not publisher.deep and not Publisher.next_due()
    deepen()
    assert {reason.label for reason in explain_entry(entry, publisher).labels} <= words(Analysis.objects)

    analytics.learn(publisher)
    assert publisher.deep and not Publisher.next_due()
    entry.refresh_from_db()
    assert estimator_of(publisher).deep_look
    assert entry.interest == pytest.approx(explain_entry(entry, publisher).ratio) and entry.interest > 1
    subjects = set(publisher.subjects.values_list("label", flat=True))
    assert subjects <= words(DeepAnalysis.objects) and subjects - words(Analysis.objects)
