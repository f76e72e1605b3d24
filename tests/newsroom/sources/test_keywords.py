import pytest

from newsroom.intake.post_filter import PostFilter
from newsroom.sources import keywords
from newsroom.sources.records import ImageRecord, PostRecord


@pytest.mark.parametrize(
    ("typed", "understood"),
    [
        ("sandy, hurricane sandy\r\n#NYC;;", ["sandy", "hurricane sandy", "#NYC"]),
        ("#sandy #nyc flood", ["flood", "#sandy", "#nyc"]),
        ("“red hook” flood OR surge", ['"red hook" flood', "surge"]),
        (' , # , "" , sandy, sandy', ["sandy"]),
    ],
)
def test_keywords_are_understood_as_people_type_them(typed, understood):
    assert list(map(str, keywords.parse(typed))) == understood


@pytest.mark.parametrize(
    ("typed", "text", "found"),
    [
        ("sandy", "SANDY’s waves", True),
        ("sandy", "#Sandy!", True),
        ("port", "Portsmouth airport", False),
        ("#sandy", "a sandy beach", False),
        ("#sandy", "#sandyhook", False),
        ("hurricane sandy", "Sandy is a hurricane", True),
        ("hurricane sandy", "#HurricaneSandy", True),
        ("hurricane sandy", "a sandy beach", False),
        ('"red hook"', "Red\nHook is under water", True),
        ('"red hook"', "a hook that is red", False),
        ("sao paulo", "Chuva em São Paulo", True),
        ("台風", "今日は台風です", True),
        ("sandy", "台風sandyです", True),
        ("태풍", "태풍이 온다", True),
        ("covid-19", "COVID-19 ward", True),
        ("#भूकंप", "आज #भूकंप आया", True),
        ("a.*b", "a and b", False),
    ],
)
def test_whole_words_match_whatever_their_case_and_accents(typed, text, found):
    assert PostFilter(keywords.parse(typed), (), frozenset()).wants(keywords.fold(text)) is found


def test_alt_text_and_tags_outside_the_text_count():
    post = keywords.searchable(PostRecord("bluesky", "1", (ImageRecord("a", "A flooded pier"),), tags=("Sandy",)))
    assert keywords.any_in(keywords.parse("pier"), post) and keywords.any_in(keywords.parse("#sandy"), post)
