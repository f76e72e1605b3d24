import base64
import json
import re
import time

import pytest
from django.utils import timezone

from newsroom.intake.posts import add_posts
from newsroom.listening import labelling, vision
from newsroom.models import Entry, Story
from newsroom.models.services import Labelling, Services
from newsroom.pipeline import providers
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.stories import editing
from ranking.models import Analysis, Picture
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, entry_of, work
from tests.support.services import Vision
from tests.support.webserver import WebServer

ANNOTATE, KEY, FLOOD = Vision.ANNOTATE, Vision.KEY, Vision.FLOOD


def asked(request):
    return json.loads(request.body)["requests"]


@pytest.fixture
def google(fake_vision, story):
    editing.change(story, {"vision": "all"})
    Services.objects.create(pk=1, vision_key=KEY)
    return fake_vision


def label(times=3):
    for _ in range(times):
        labelling.label_next()


def test_it_is_off_until_an_admin_gives_a_key(db):
    assert not labelling.is_due()
    Services.objects.create(pk=1, vision_key=KEY)
    assert labelling.is_due()


def test_pictures_go_sixteen_at_a_time_best_first_once_each_and_within_the_cap(story, google):
    add_photos(story, range(18))
    local = list(Analysis.objects.order_by("pk").values_list("labels", "vocabulary"))
    best = Entry.objects.order_by("-score").first().picture
    Services.objects.update(vision_cap=17)
    label()
    assert Services.current().vision_error == "This month's cap is reached."
    Services.objects.update(vision_cap=100)
    label()
    assert [len(asked(request)) for request in google.seen] == [16, 1, 1]
    assert base64.b64decode(asked(google.seen[0])[0]["image"]["content"]) == best.read("thumbnail")
    assert google.seen[0].headers["x-goog-api-key"] == KEY
    assert providers.labels_of([best.pk]) == {best.pk: ["flood"]}
    assert set(Labelling.objects.values_list("provider", flat=True)) == {"google vision"}
    # The ranker was trained on local labels, and goes on seeing those alone.
    scores = list(Entry.objects.order_by("pk").values_list("score", flat=True))
    work()
    assert list(Analysis.objects.order_by("pk").values_list("labels", "vocabulary")) == local
    assert list(Entry.objects.order_by("pk").values_list("score", flat=True)) == pytest.approx(scores)


def test_an_error_for_one_image_spares_the_rest(story, google):
    add_photos(story, range(3))
    errors = [{"error": {"code": 3, "message": "Bad image data."}}, {"error": {"code": 8, "message": "Quota"}}]
    google.routes[ANNOTATE] = {"responses": [FLOOD, *errors]}
    label(1)
    assert sorted(Labelling.objects.values_list("error", flat=True)) == ["", "Bad image data."]
    assert "quota" in Services.current().vision_error


@pytest.mark.parametrize(
    ("status", "cause"), [(429, "quota"), (400, "rejected the request: About"), (403, "billing"), (503, "503")]
)
def test_a_refused_call_rests_and_costs_nothing(story, google, status, cause):
    add_photos(story, [1])
    google.routes[ANNOTATE] = (status, {"error": {"code": status, "message": f"About {KEY}"}})
    label(1)
    error = Services.current().vision_error
    assert cause in error and KEY not in error
    assert (len(google.seen), labelling.sent_this_month(), labelling.is_due()) == (1, 0, False)


def test_a_bad_key_is_told_from_a_bad_request_which_holds_up_no_other_picture(story, google):
    with pytest.raises(vision.Fault, match="did not accept the API key"):
        vision.label([b"picture"], "wrong")
    add_photos(story, [1])
    google.routes[ANNOTATE] = google.error(400, "Request payload size exceeds the limit.")
    label()
    assert Labelling.objects.get().error == "Google rejected the request: Request payload size exceeds the limit."
    assert (len(google.seen), labelling.sent_this_month()) == (2, 0)


def test_an_admin_can_resend_what_a_server_error_left_unlabelled(story, google, client, admin):
    add_photos(story, [1, 2])
    google.routes[ANNOTATE] = google.error(500, "Internal error")
    label()
    client.force_login(admin)
    page = client.get("/services/").text
    assert "Google answered 500" in page and "Send the 2 pictures without labels again" in page
    form = {"vision_cap": 1000, "resend": re.search(r'name="resend" value="(.*?)"', page)[1]}
    for _ in range(2):  # the second time from a page that is stale by then
        client.post("/services/", form)
        label()
    assert (len(google.seen), labelling.sent_this_month()) == (2, 4)
    labelling.resend(timezone.now())
    google.routes[ANNOTATE] = google.error(429, "Quota")
    label(1)
    google.routes[ANNOTATE] = google.annotate
    label()
    assert list(Labelling.objects.values_list("labels", "error", "charges")) == [([["flood", 0.91]], "", 3)] * 2


def test_a_call_that_timed_out_is_not_repeated_but_one_that_never_connected_is(story, google, settings, monkeypatch):
    add_photos(story, [1])
    with WebServer() as stopped:
        settings.VISION_URL = stopped.url
    label(1)
    assert (Services.current().vision_error, labelling.sent_this_month()) == ("Google could not be reached.", 0)
    settings.VISION_URL = google.url
    monkeypatch.setattr(vision, "TIMEOUT_SECONDS", 0.3)
    google.routes[ANNOTATE] = lambda request: time.sleep(1)
    label()
    assert len(google.seen) == 1 and "may have charged" in Labelling.objects.get().error


def test_the_recorded_reply_is_read(shared, google):
    google.routes[ANNOTATE] = (shared / "services/vision/annotate_labels.json").read_bytes()
    assert vision.label([b"picture"], KEY)[0].labels[:2] == [("display device", 0.951), ("computer monitor", 0.947)]


def test_only_what_a_story_chooses_is_sent_and_never_a_sensitive_picture(story, google, local_services, client, editor):
    google.routes |= {f"/{seed}": photo(seed) for seed in (1, 2, 3)}
    posts = [PostRecord("bluesky", str(n), (ImageRecord(f"{google.url}/{n}"),), sensitive=n == 2) for n in (1, 2, 3)]
    add_posts(story, posts)
    (uploaded,) = add_photos(story, [4])
    add_photos(Story.objects.create(name="Another"), [5])
    posted, _, marked = (entry_of(story, post.images[0].location) for post in posts)
    Picture.objects.filter(pk=marked.picture_id).update(sensitive=True)
    client.force_login(editor)

    def sent_after(choice):
        client.patch(f"/api/stories/{story.pk}/", {"vision": choice}, content_type="application/json")
        label()
        return set(Labelling.objects.values_list("pk", flat=True))

    assert sent_after("off") == set()
    assert sent_after("posted") == {posted.picture.sha256}
    assert sent_after("all") == {posted.picture.sha256, uploaded.picture.sha256}


def test_a_settings_page_left_open_does_not_start_the_sending_again(story, google, visit, editor):
    stale, page = (visit(editor, f"/stories/{story.pk}/settings/") for _ in range(2))
    page.get_by_label("Pictures to send to Google").select_option("None")
    for each in (page, stale):
        each.get_by_role("button", name="Save").click()
        each.get_by_text("Saved.").wait_for()
    assert Story.objects.get().vision == "off"
