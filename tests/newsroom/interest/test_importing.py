import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from newsroom.models import Article, Illustration, Publisher
from ranking.errors import Refusal
from tests.support.analytics import labelled, learn, take, trained, zipped
from tests.support.pictures import photo
from tests.support.webserver import WebServer

pytestmark = [pytest.mark.django_db, pytest.mark.s3]
HEADER = "article,date,views,labels\n"


def impressions():
    return dict(Article.objects.values_list("key", "impressions"))


def test_weekly_rows_add_up_and_uploading_again_never_doubles():
    weeks = HEADER + "12,2024-01-15,1000,car\n12,2024-01-22,50,car\n12,2024-01-22,50,car\nb,2024-01-22,,dog\n"
    assert (take(weeks).added, take(weeks).unchanged, take(weeks).uncounted) == (1, 1, 1)
    assert impressions() == {"12": 1050}
    take("Report\n\nLabels;Views;Date;Article\ncar;1.070;22.01.2024;12.0\n;5;29.01.2024;12\n;1.075;;Total\n")
    assert impressions() == {"12": 2075}
    assert Article.objects.values_list("labels", "day").get() == ("car", 19737)


def test_a_total_replaces_weeks_and_a_corrected_publication_date_adds_nothing():
    take("article,week,views,labels\na,1,10,car\na,2,20,car\n")
    assert Article.objects.values_list("impressions", "day").get() == (30, 7)
    take("article,published,views,labels\na,2024-01-15,35,car\n")
    take("article,published,views,labels\na,2024-01-16,40,car\n")
    assert Article.objects.values_list("impressions", "day").get() == (40, 19738)


def test_replacing_forgets_earlier_uploads_of_that_publisher_alone():
    take(HEADER + "other,2024-01-15,1,car\n", publisher="Herald")
    take(HEADER + "a,2024-01-15,10,car\nb,2024-01-15,10,car\n")
    take(HEADER + "a,2024-02-15,7,car\n", replace=True)
    assert impressions() == {"other": 1, "a": 7}


def test_an_upload_goes_to_the_chosen_publisher_whatever_the_file_calls_it(client, admin):
    (courier,) = take(HEADER + "a,2024-01-15,1,car\n", provider="Google Vision").publishers
    learn(courier)
    client.force_login(admin)

    def export(*sites):
        rows = "".join(f"{site},{site},5,car\n" for site in sites)
        return SimpleUploadedFile("export (3).csv", f"site,article,views,labels\n{rows}".encode())

    preview = client.post("/publishers/", {"file": export("courier.test"), "into": courier.pk}, follow=True).context
    confirmed = {field.name: field.value() or "" for field in preview["form"]} | {"draft": preview["draft"]}
    assert "has been deleted" in client.post("/publishers/columns/", confirmed | {"into": 999_999}).text
    assert client.post("/publishers/columns/", confirmed).url == courier.get_absolute_url()
    assert client.post("/api/analytics/", {"file": export("m.test"), "publisher_id": courier.pk}).json()["added"] == 1
    refused = client.post("/api/analytics/", {"file": export("one", "two"), "publisher_id": courier.pk})
    assert refused.status_code == 400 and "several publishers" in refused.text
    assert client.post("/api/analytics/", {"file": export("one"), "publisher_id": 10**30}).status_code == 400
    assert list(Article.objects.values_list("publisher", "provider")) == [(courier.pk, "google vision")] * 3


def test_publishers_share_a_file_whatever_the_case_of_their_names():
    take("site,id,likes,labels,images\nCourier,1,5,car,1\nCOURIER,2,6,car,9\nHerald,1,7,car,2\n")
    assert [(p.name, p.articles.count()) for p in Publisher.listed()] == [("Courier", 2), ("Herald", 1)]
    assert not Illustration.objects.exists()


@pytest.mark.parametrize(
    "cell", ["Car|Road sign", "Car;Road sign", "Car,Road sign", "['Car', 'Road sign']", "Road sign:0.4|Car:0.9"]
)
def test_labels_may_be_listed_in_the_usual_ways(cell):
    take(f'{HEADER}a,,1,"{cell}"\n')
    assert Article.objects.get().labels == "Car|Road sign"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEADER + "a,2024-01-15,1,car\nb,2024-01-15,lots,car\n", "row 3: “lots” under “views”"),
        (HEADER + "a,01/02/2024,1,car\n", "row 2: .* day or the month first"),
        (HEADER + ",2024-01-15,1,car\n", "row 2: the article is missing"),
        (HEADER + "#REF!,2024-01-15,1,car\n", "row 2: the article is missing"),
        (HEADER + "2.61E+17,2024-01-15,1,car\n", "lost digits"),
        (HEADER, "no row with impressions"),
        (HEADER + "a,,1,\n", "no row with a picture or labels"),
        ("article,views\na,1\n", "no column for labels or picture"),
    ],
)
def test_a_bad_file_is_refused_and_saves_nothing(content, cause):
    with pytest.raises(Refusal, match=cause):
        take(content)
    assert not Publisher.objects.exists()


def test_columns_of_any_name_can_be_chosen():
    take(
        "Titel;Leser;Motive;Likes\na;12;Auto;3\n",
        columns={"article": "titel", "impressions": "Leser", "labels": "Motive"},
    )
    assert impressions() == {"a": 12}


def test_pictures_come_from_a_zip_or_a_url_and_failures_keep_their_reason(monkeypatch):
    monkeypatch.setenv("PHOTODESK_FETCH_ALLOW", "127.0.0.1")
    with WebServer({"/b.jpg": photo(2)}) as server:
        export = f"id,views,image\na,1,img/a.jpg\nb,2,{server.url}/b.jpg\nc,3,../c.jpg\nd,4,{server.url}/gone.jpg\n"
        publisher = trained(export, {"folder/img/a.jpg": photo(1)})
    assert (publisher.report["used"], publisher.report["articles"], publisher.foreign) == (2, 4, False)
    reasons = dict(Article.objects.values_list("key", "illustration__reason"))
    assert "leads out" in reasons["c"]
    assert "404" in reasons["d"]

    take("id,views,image\na,9,img/a.jpg\n")
    assert Article.objects.get(key="a").illustration.picture


def test_one_zip_may_hold_the_export_and_its_pictures():
    take(zipped({"x/Herald.csv": "id,views,image\na,1,a.jpg\n", "x/a.jpg": photo(1)}), name="all.zip")
    assert Article.objects.get(publisher__name="Herald").illustration.picture


def test_a_damaged_zip_is_refused_by_name():
    with pytest.raises(Refusal, match="all.zip: It is not a ZIP"):
        take("cut short", name="all.zip")


def test_two_providers_labels_are_never_mixed():
    take(labelled(), provider="Google Vision")
    publisher = trained(HEADER + "z,2024-01-15,1,police\n", provider="Another")
    assert (publisher.provider, publisher.report["used"], publisher.report["articles"]) == ("google vision", 90, 91)
    assert publisher.subjects.get(label="police car").articles == 45


def test_a_changed_setting_retrains():
    publisher = trained(labelled())
    publisher.revise(period=20)
    assert publisher.learning
    learn(publisher)
    assert (publisher.learning, publisher.report["period"]) == (False, 20)


def command(*arguments):
    out = io.StringIO()
    call_command("interest", *arguments, stdout=out, stderr=io.StringIO())
    return out.getvalue().splitlines()


def test_the_command_prints_each_method_beside_chance(tmp_path):
    (path := tmp_path / "export.csv").write_bytes(labelled())
    assert "(0.33)" in command(path, "--labels", "auto", "--period", "all")[1]
    assert command(path, "--format", "csv")[1].startswith("Courier,labels,0.")
    assert Publisher.objects.get().label_count is None


def test_the_command_reproduces_the_reference_figures(shared):
    labels, blend = map(json.loads, command(shared / "interest/items_natgeo.csv", "--format", "jsonl"))
    assert (labels["publisher"], labels["method"], blend["method"]) == ("natgeo", "labels", "blend")
    assert labels["spearman"] == pytest.approx(0.63, abs=0.02)
    assert labels["precision_at_10_percent"] == pytest.approx(0.46, abs=0.03)

    lines = [json.loads(line) for line in command(shared / "interest/items.csv", "--format", "jsonl")]
    assert len(lines) == 2 * 67
    within = [line["spearman"] for line in lines if line["method"] == "labels" and line["tested"] >= 8]
    assert sum(within) / len(within) == pytest.approx(0.18, abs=0.03)
