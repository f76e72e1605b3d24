import pytest
from django.db.models import F
from django.db.models.lookups import In

from ranking import lookups
from ranking.models import Picture, State

LISTS = [
    ("pk", [3, 1, 3]),
    ("pk", {2: "a"}),
    ("pk", range(3)),
    ("pk", [1, "2", None]),
    ("stack", {4, 5}),
    ("stack", ["4"]),
    ("sha256", ("a", "%s", "'")),
    ("sha256", [1]),
    ("state", [State.DONE]),
]


@pytest.mark.parametrize(("name", "values"), LISTS)
def test_a_list_gives_the_statement_that_django_would(name, values):
    quick = Picture.objects.filter(**{f"{name}__in": values}).query
    usual = Picture.objects.filter(In(quick.resolve_ref(name), values)).query
    assert isinstance(quick.where.children[0], lookups.IdsIn)
    assert quick.sql_with_params() == usual.sql_with_params()


def test_rows_subqueries_expressions_and_empty_lists_work_as_ever(db):
    picture = Picture.objects.create(sha256="a", size=1)
    for values in (Picture.objects.values("pk"), [F("pk")], (pk for pk in [picture.pk])):
        assert list(Picture.objects.filter(pk__in=values)) == [picture]
    assert not Picture.objects.filter(pk__in=[]).exists()
