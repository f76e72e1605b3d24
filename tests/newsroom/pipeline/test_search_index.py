import random

import pytest

from benchmarks.bigstory import fill
from newsroom.models import Entry
from newsroom.pipeline import search_index
from ranking.errors import Refusal

TEXTS = {
    1: ["Flooded streets in São Paulo’s centre #HurricaneSandy https://example.org/secret", "@jane_doe"],
    2: ["A shark in the flood? Not REAL", "reporter.bsky.social"],
    3: ["東京で洪水が発生", "Наводнение", "बाढ़ में गाँव", "서울에서 홍수가"],
    4: ["Carolina car park, 14th Street"],
}


@pytest.fixture
def find(db):
    fill(4)
    search_index.index(TEXTS)
    return lambda search: sorted(Entry.objects.filter(search_index.matching(search)).values_list("pk", flat=True))


def test_words_are_found_as_people_type_them(find):
    expected = {
        "floods": [1, 2],
        "FLOODING street": [1],
        "flood -shark": [1],
        "sao paulo": [1],
        "#hurricanesandy": [1],
        "sandy": [1],
        "@jane_doe": [1],
        "reporter.bsky.social": [2],
        "not": [2],
        '"car park"': [4],
        "carol": [],
        "carol*": [4],
        "14th": [4],
        "洪水": [3],
        "京": [3],
        "наводнение": [3],
        "गाँव": [3],
        "홍수": [3],
        "secret": [],
    }
    assert {search: find(search) for search in expected} == expected


def test_changed_and_deleted_texts_leave_the_index(find):
    search_index.index({1: ["Dry again"]})
    Entry.objects.filter(pk=2).delete()
    assert (find("flood"), find("dry")) == ([], [1])


def test_no_typing_is_taken_for_query_syntax(find):
    chance = random.Random(0)
    pieces = [*"\"'()*:&|!\\^-+<>%;{} ", " AND ", " NOT ", "NEAR", "é", "・", "ﬁ", "½", "℀", "😀"]
    for _ in range(150):
        assert find("zebra " + "".join(chance.choices(pieces, k=8))) == []


def test_a_huge_text_is_cut_to_what_the_index_holds(find):
    search_index.index({4: ["first " + "x" * 5000, *(f"{number}{'𐐨' * 60}" for number in range(20_000))]})
    assert find("first") == [4]


@pytest.mark.parametrize("search", ["?!", "-shark", pytest.param("w " * 201, id="long")])
def test_a_search_that_cannot_be_run_says_why(search):
    with pytest.raises(Refusal, match="search"):
        search_index.matching(search)
