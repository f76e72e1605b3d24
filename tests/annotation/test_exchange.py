import io
import zipfile

import pytest
from django.core.management import call_command

from annotation import ballots, exchange
from annotation.models import Annotator, Vote
from ranking.errors import Refusal
from tests.support.pipeline import add_photos
from tests.support.voting import add_votes, campaign_of, noisy

CLEAN = "item,worker,answer\na,1,1\na,2,1\nb,1,0\nb,2,0\n"


def consensus(tmp_path, text):
    (tmp_path / "votes.csv").write_text(text)
    out = io.StringIO()
    call_command("consensus", tmp_path / "votes.csv", stdout=out)
    return out.getvalue()


def test_the_command_prints_a_label_and_a_probability_for_each_item(tmp_path):
    header, *rows = (line.split(",") for line in consensus(tmp_path, CLEAN).splitlines())
    assert header == ["item", "label", "probability"]
    assert [(item, label, float(chance) > 0.5) for item, label, chance in rows] == [("a", "1", True), ("b", "0", False)]


@pytest.mark.parametrize(
    "text",
    [
        "Our votes\n\nPicture;Annotator;Vote\na;1;Yes\na;2;TRUE\n\nb;1;no\nb;2;0,0\n",
        CLEAN + "a,1,1\nb,3,skip\na,3,\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_result(tmp_path, text):
    assert consensus(tmp_path, text) == consensus(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN + "c,1,maybe\n", "row 6: “maybe” is not an answer"),
        (CLEAN + "a,1,0\n", "row 6: “1” gave the opposite answer on “a” in row 2"),
        (CLEAN + "c,,1\n", "row 6: the worker is missing"),
        ("item,worker,answer\n", "holds no votes"),
        ("item,answer\na,1\n", "no “worker” column"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, words):
    with pytest.raises(Refusal, match=words):
        consensus(tmp_path, text)


def test_exported_votes_import_to_the_same_grades_and_only_once(story, taste):
    campaign = campaign_of(story, 10)
    add_votes(campaign, noisy(taste))
    Annotator.objects.filter(name="annotator-1").update(name="=1+1")
    votes, grades = exchange.votes_csv(campaign), exchange.grades_csv(campaign)
    assert b",'=1+1," in votes
    Vote.objects.all().delete()
    ballots.recount(campaign)
    assert exchange.import_votes(campaign, io.BytesIO(votes), "votes.csv") == "Votes added: 50. Read as UTF-8."
    assert exchange.import_votes(campaign, io.BytesIO(votes), "votes.csv").startswith("Votes added: 0. Left")
    assert (exchange.grades_csv(campaign), Annotator.objects.count()) == (grades, 5)


def test_exported_grades_grade_a_campaign_that_has_no_votes(story, taste):
    campaign = campaign_of(story, 10)
    add_votes(campaign, noisy(taste, 0.4))
    grades, expected = exchange.grades_csv(campaign), {item.pk: item.grade for item in campaign.items.all()}
    Vote.objects.all().delete()
    ballots.recount(campaign)
    assert exchange.import_grades(campaign, io.BytesIO(grades), "grades.csv") == "Pictures graded: 10. Read as UTF-8."
    assert {item.pk: item.grade for item in campaign.items.filter(missing=0)} == expected


def test_an_unknown_picture_or_grade_stops_the_whole_import(story, taste):
    campaign = campaign_of(story, 1)
    known = campaign.items.get().picture.sha256
    with pytest.raises(Refusal, match="row 3: “cat.jpg” is not a picture of this campaign"):
        exchange.import_votes(campaign, io.BytesIO(f"item,worker,answer\n{known},w,1\ncat.jpg,w,1".encode()), "v.csv")
    with pytest.raises(Refusal, match="row 2: “9” is not a grade"):
        exchange.import_grades(campaign, io.BytesIO(f"item,grade\n{known},9".encode()), "g.csv")
    assert not Vote.objects.exists()


def test_an_outside_crowd_can_answer_by_the_exported_file_names(story):
    add_photos(story, [1])
    campaign, out = campaign_of(story, 1), io.BytesIO()
    exchange.write_pictures(campaign, out)
    picture, listing = zipfile.ZipFile(out).namelist()
    answers = f"WorkerId,Input.image_url,Answer\nw1,https://example.org/{picture},yes\n"
    exchange.import_votes(campaign, io.BytesIO(answers.encode()), "batch.csv")
    assert (listing, campaign.items.get().yes) == ("items.csv", 1)
