from newsroom.core import rows
from newsroom.models import Story


def test_more_rows_than_fit_one_statement_each_get_their_own_values(db, monkeypatch):
    monkeypatch.setattr(rows, "MAX_VARIABLES", 9)
    stories = Story.objects.bulk_create(Story(name=f"Story {number}") for number in range(6))
    wanted = [(f"{number}% of '%s'", number, bool(number % 2), story.pk) for number, story in enumerate(stories[:5])]
    rows.update_rows(Story, ["about", "min_side", "unsettled"], wanted)
    found = Story.objects.order_by("pk").values_list("about", "min_side", "unsettled", "pk")
    assert list(found) == [*wanted, ("", 200, False, stories[5].pk)]
