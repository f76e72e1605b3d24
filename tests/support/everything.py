"""A small, made-up newsroom with a row in every table that is kept, made by the product's own functions."""

import io

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotation import ballots, campaigns, imports, references, retraining
from annotation.models import Annotator, Item
from newsroom.accounts import people
from newsroom.export import captions, delivery
from newsroom.gallery.decisions import decide
from newsroom.gallery.undoing import undo
from newsroom.handover import notes
from newsroom.intake import uploads
from newsroom.intake.posts import add_posts
from newsroom.listening import controls, deletion, hiding, muting
from newsroom.models import Attachment, Post, Story, Token, User
from newsroom.models.people import digest
from newsroom.models.sending import Destination, Send
from newsroom.models.services import NEVER, Desk, Labelling, Services
from newsroom.models.sources import Source, Watch
from newsroom.sending import sends
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.stories import deleting, editing
from newsroom.tables.writing import csv_bytes
from newsroom.trust import originals, states
from ranking import predicting
from ranking.models import ModelVersion, Priority
from tests.support import analytics
from tests.support.pictures import photo
from tests.support.pipeline import entry_of, upload, work
from tests.support.records import TOKEN
from tests.support.site import PASSWORD
from tests.support.videos import two_views
from tests.support.witnesses import answer, ask

# Retraining needs thirty pictures, and tiny ones keep the folder small.
TINY = {"size": (150, 100), "quality": 60}
TRAINING, HELD_OUT = 30, 4


def populate():
    admin, editor, *annotators = _people()
    flood = _flood(editor)
    _listening(flood, editor)
    _model(admin, annotators)
    _publishers(flood)
    _finishing(flood, editor)
    work()
    _unfinished(flood)


def _people():
    roles = {"admin": "admin", "editor": "editor", "annotator-1": "annotator", "annotator-2": "annotator"}
    users = [User(username=name, role=role) for name, role in roles.items()]
    for user in users:
        user.set_password(PASSWORD)
        user.save()
    Token.objects.create(user=users[0], name="Monitoring", digest=digest(TOKEN))
    people.change(User.objects.create(username="annotator-3"), {"is_active": False}, users[0])
    people.invite("editor", users[0])
    return users


def _flood(editor):
    story = Story.objects.create(name="Flood, Zürich 洪水")
    files = {f"{seed}.jpg": photo(seed, (360, 240), 60) for seed in range(1, 7)}
    files |= {
        "1-small.jpg": photo(1, (300, 200), 50),
        "2-small.jpg": photo(2, (300, 200), 50),
        "bad.jpg": b"no picture",
    }
    posts = [
        [1, "2024-05-01T10:00:00Z", "witness-1", 'The bridge is under water 🌊\n<b>\\"now"</b>', "1.jpg", 2**40, 0],
        [2, "2024-05-01T10:05:00Z", "witness-2", "Same bridge #flood", "1-small.jpg", "", 80],
        [3, "2024-05-01T10:10:00Z", "advertiser", "Umbrellas for sale", "6.jpg", 0, 5],
    ]
    header = ["id", "created_at", "author", "text", "images", "reposts", "followers"]
    upload(story, files | {"posts.csv": csv_bytes(header, posts)})

    def entry(seed):
        return entry_of(story, f"{seed}.jpg")

    decide(story, editor, "pick", [entry(1).pk])
    decide(story, editor, "note", [entry(1).pk], text="Front page")
    decide(story, editor, "split", [entry(2).pk], picture=entry(2).picture_id)
    decide(story, editor, "merge", [entry(3).pk, entry(4).pk])
    undo(decide(story, editor, "reject", [entry(3).pk]), editor)
    states.verify(entry(5), editor, "manipulated", "The sky is pasted in")
    states.clear(entry(1), editor, "granted", credit="witness-1")
    originals.attach(entry(1), editor, photo(1))
    delivery.write_zip(story, [entry(1)], io.BytesIO())
    return story


def _finishing(story, editor):
    entry = entry_of(story, "1.jpg")
    Desk.objects.create(pk=1, name="Example Press")
    answer(ask(entry, editor), contact="witness@example.org")
    states.clear(entry, editor, "granted", credit="witness-1", proof=photo(1, **TINY))
    captions.write(entry, editor, caption="The bridge is under water.")
    notes.pin(story, editor, "Lead with the bridge, @admin")
    Destination.objects.create(name="Picture system", kind="folder", folder="/nowhere")
    sends.request(story, editor, {"entry": [entry.pk], "confirm": True, "seen": [], "release": [], "again": []})
    Send.objects.get().refuse("There is no folder /nowhere.")
    chat = Destination.objects.create(name="Chat", kind="chat", address="https://chat.test", due_at=NEVER)
    chat.alerts.create(copy=entry.copies.first())


def _listening(story, editor):
    muting.set_words(story, {"keywords": "flood, #zurich", "excluded": "giveaway"})
    muting.mute(story, "advertiser")
    source = Source.objects.create(story=story, kind="bluesky", paused=True, cursor={"at": 2**50})
    key = story.arrivals.filter(name="3.jpg").get().key
    records = [PostRecord("bluesky", name, (ImageRecord("3.jpg"),), "Rising", "witness-3") for name in ("kept", "gone")]
    add_posts(story, records, Priority.LIVE, {"3.jpg": key})
    work()
    kept, gone = (Post.objects.get(key=record.key) for record in records)
    Watch.objects.create(post=kept, source=source, network="bluesky", ref="kept")
    decide(story, editor, "choose", [entry_of(story, "3.jpg").pk], picture=story.arrivals.get(key=key).picture_id)
    decide(story, editor, "pick", [entry_of(story, "3.jpg").pk])
    states.clear(entry_of(story, "3.jpg"), editor, "granted", post=gone.pk, credit="witness-3")
    hiding.hide(Attachment.objects.filter(post=gone.pk), timezone.now())
    deletion.erase(Attachment.objects.filter(post=gone.pk))
    Services.objects.create(pk=1, vision_cap=0)
    Labelling.objects.create(sha256="0" * 64, provider="made-up", labels=[["Flood", 0.9]])


def _model(admin, annotators):
    story = Story.objects.create(name="Voting", min_side=1)
    seeds = range(100, 100 + TRAINING + HELD_OUT)
    upload(story, {f"{seed}.jpg": photo(seed, **TINY) for seed in seeds})
    campaign = campaigns.create([story], len(seeds), name="Simulated", min_votes=1, max_votes=1, created_by=admin)
    voter, other = map(Annotator.of, annotators)
    for number, item in enumerate(campaign.items.order_by("picture")):
        Item.objects.filter(pk=item.pk).update(held_out=number >= TRAINING)
        ballots.cast(item, voter, "yes" if number % 2 else "no", seconds=1.5)
    references.receive(campaign, [SimpleUploadedFile("wire.jpg", photo(200, **TINY))])
    work()
    references.admit()
    retraining.request(admin)
    retraining.run_next()
    predicting.promote(ModelVersion.objects.get())
    sharpness = campaigns.create([story], 2, name="Sharpness", question="Is it sharp?")
    imports.add_votes(sharpness, "crowd.csv", [[ballots.deal(sharpness, other)[0].pk, "worker-1", True]], admin)


def _publishers(story):
    analytics.take(
        csv_bytes(["article", "views", "image"], [[1, 10, "a.jpg"]]), {"a.jpg": photo(300, **TINY)}, "Post.csv"
    )
    editing.change(story, {"publisher": analytics.trained(analytics.labelled())})
    analytics.learn()


def _unfinished(story):
    """Work that a stopped site leaves waiting, and an id that is used up."""
    deleting.set_expiry(story, 3650)
    deleting.delete(Story.objects.create(name="Deleted"), "admin")
    late = Story.objects.create(name="Late")
    sent = {
        "7.jpg": photo(7, **TINY),
        "clip.mp4": two_views(),
        "more.zip": analytics.zipped({"8.jpg": photo(8, **TINY)}),
    }
    uploads.receive(late, [(name, SimpleUploadedFile("file", data)) for name, data in sent.items()])
    controls.set_closed(late, True)
