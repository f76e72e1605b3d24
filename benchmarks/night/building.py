"""Building the home: by the product's own functions where that is quick, and else by bulk inserts."""

import io
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle

import numpy as np
from django.db import connection, transaction
from more_itertools import chunked
from PIL import Image

from annotation import ballots, campaigns
from annotation.models import Vote
from benchmarks import simulated
from benchmarks.bigstory import insert
from benchmarks.home import DATA
from benchmarks.night import generated
from benchmarks.night.generated import Generator
from benchmarks.night.plan import ARCHIVE, CHANNEL, DESK, JPEG, LARGE, READERS, STACKED, STORM, TIFF, Plan, address
from newsroom.gallery.decisions import decide
from newsroom.intake.posts import add_posts
from newsroom.models import Arrival, Caption, Clearance, Copy, Permission, Story, User
from newsroom.models.deletions import Notice
from newsroom.models.gallery import Decision
from newsroom.models.sending import Destination, Send
from newsroom.models.witnesses import Answer
from newsroom.operations import migrating
from newsroom.pipeline import enqueueing
from newsroom.sending import sends
from newsroom.sources.files import read_posts
from newsroom.witnesses import links
from ranking import index, predicting
from ranking.learning.model import Model
from ranking.learning.retraining.fitting import fit
from ranking.models import DeepAnalysis, ModelVersion, Picture, State
from ranking.vision import schema, weights
from tests.support import analytics, voting
from tests.support.pipeline import upload, work

TAUGHT = 4  # stories, since retraining reads only so many decisions of each


def build(plan: Plan) -> None:
    with _step("The whole home"), enqueueing.without_workers():
        with _step("Real pictures"):
            migrating.migrate()
            if connection.vendor == "sqlite":
                connection.cursor().execute("PRAGMA cache_size=-500000").execute("PRAGMA synchronous=OFF")
            weights.prepare()
            weights.prepare_deep()
            admin = User.objects.create(username="admin", role="admin")
            desk, generator = _real_pictures(plan)
        with _step("Posts"):
            storm = _storm(plan, generator)
        with _step("Other stories"):
            readers = _readers(plan, generator, admin)
            taught = [_story(f"Decided {n}", generator, plan(3000 // TAUGHT)) for n in range(TAUGHT)]
            Story.objects.create(name=CHANNEL)
            for number in range(plan(200) - Story.objects.count() - 1):
                _story(f"Earlier {number}", generator, 5)
        with _step("Deriving entries"):
            work()
        with _step("Decisions and votes"):
            _shortlist(plan, desk, admin)
            _failed_sends(plan, readers, admin)
            for story in taught:
                _choose_at_random(story, admin)
            _campaign(plan, storm)
            _other_model(storm)
            analytics.trained(analytics.labelled(count=900))
        with _step("The archive"):
            # Last, since the newest story is rescored first.
            archive = Story.objects.create(name=ARCHIVE, scored_with=predicting.live_key())
            generated.add_entries(archive, generator.pictures(plan(100_000), files=False))
        with _step("Finishing"):
            work()
            with index.current():  # which saves it, as a site that had taken these pictures in would have
                pass
            if connection.vendor == "postgresql":
                connection.cursor().execute("VACUUM ANALYZE")
    connection.close()


@contextmanager
def _step(name: str) -> Iterator[None]:
    start, spent = time.perf_counter(), time.process_time()
    yield
    print(f"{name}: {time.perf_counter() - start:.0f} s, {time.process_time() - spent:.0f} s of CPU", file=sys.stderr)


def _real_pictures(plan: Plan) -> tuple[Story, Generator]:
    desk = Story.objects.create(name=DESK)
    paths = sorted((DATA / "press" / "images").iterdir())[: max(30, plan(210))]
    upload(desk, {path.name: path.read_bytes() for path in paths})
    upload(Story.objects.create(name=LARGE), _large_files(plan, Image.open(paths[0]).convert("RGB")))
    generator = Generator(desk)
    DeepAnalysis.objects.all().delete()
    generator.deepen(np.array(Picture.objects.values_list("pk", flat=True)))
    enqueueing.mark_dirty(Copy.objects.all())
    return desk, generator


def _large_files(plan: Plan, photo: Image.Image) -> dict[str, bytes]:
    def noise(pixels: int) -> bytes:
        side, out = int(pixels**0.5), io.BytesIO()
        grain = np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8)
        Image.fromarray(grain).save(out, "JPEG", quality=100, subsampling=0)
        return out.getvalue()

    height, tiff = int((plan(50_000_000) / 1.5) ** 0.5), io.BytesIO()
    photo.resize((height * 3 // 2, height), Image.Resampling.NEAREST).save(tiff, "TIFF", compression="tiff_lzw")
    return {JPEG: noise(plan(50_000_000) * 512**2 // len(noise(512**2))), TIFF: tiff.getvalue()}


def _story(name: str, generator: Generator, count: int) -> Story:
    story = Story.objects.create(name=name)
    generated.add_copies(story, generator.pictures(count))
    return story


def _storm(plan: Plan, generator: Generator) -> Story:
    story = Story.objects.create(name=STORM, about="A storm floods the coast")
    ids = generator.pictures(plan.pictures, copies=slice(STACKED, STACKED + plan.copies))
    generated.add_copies(story, ids)
    names = [address(number) for number in range(len(ids))]
    keys = [Arrival.key_of(name) for name in names]
    with transaction.atomic():
        insert(Arrival, len(ids), story=story.pk, picture=ids, name=names, key=keys, state=State.DONE)
    for records in chunked(list(read_posts(io.BytesIO(plan.post_file()), "posts.csv")), 5000):
        add_posts(story, records)
    assert not Arrival.waiting().exists(), "A post names a picture that the story lacks."
    return story


def _readers(plan: Plan, generator: Generator, admin: User) -> Story:
    """Readers' pictures that nobody has checked, and requests for permission that nobody has answered."""
    story = _story(READERS, generator, plan(1000) + plan(200))
    links.set_readers_page(story, True, "Send us your pictures of the storm.")
    copies = list(story.copies.order_by("pk"))
    sent = {"link": links.readers_page(story), "submitted": True, "reply": "agreed", "credit": "A reader"}
    Answer.objects.bulk_create(
        Answer(copy=copy, upload_id=copy.picture_id, receipt=f"{copy.pk:064x}", caption="Our street", **sent)
        for copy in copies[: plan(1000)]
    )
    Permission.objects.bulk_create(Permission(copy=c, state=Clearance.ASKED, by=admin) for c in copies[plan(1000) :])
    return story


def _shortlist(plan: Plan, story: Story, admin: User) -> None:
    """With captions, and a long log of notes, some of which name the admin."""
    best = list(story.entries.order_by("-overall").values_list("pk", flat=True)[: plan(200)])
    copies = list(story.copies.filter(entry__in=best))
    words = {"caption": "Water covers the quay after a night of storms.", "alt": "A flooded quay", "place": "The quay"}
    Caption.objects.bulk_create(Caption(copy=copy, anonymous=False, **words) for copy in copies)
    decide(story, admin, "pick", best)
    notes = Decision.objects.bulk_create(
        Decision(story=story, by=admin, action="note", text=f"Note {n}: check the time.") for n in range(plan(2000))
    )
    about, through = list(zip(notes, cycle(copies))), Decision.copies.through
    through.objects.bulk_create(through(decision=note, copy=copy) for note, copy in about)
    Notice.objects.bulk_create(
        Notice(user=admin, story=story, text=note.text, note=note, copy=copy) for note, copy in about[::10]
    )


def _failed_sends(plan: Plan, story: Story, admin: User) -> None:
    gone = Destination.objects.create(name="Gone", kind="folder", folder="/nowhere")
    entries = list(story.entries.order_by("-pk").values_list("pk", flat=True)[: plan(200)])
    sends.request(story, admin, {"entry": entries, "confirm": True, "seen": [], "release": [], "again": []})
    Send.objects.update(state=State.REFUSED, reason=f"There is no folder {gone.folder}.")


def _choose_at_random(story: Story, admin: User) -> None:
    """There is nothing to learn, so retraining leaves the live model in place."""
    entries = list(story.entries.order_by("picture__sha256").values_list("pk", flat=True))
    decide(story, admin, "pick", entries[::2])
    decide(story, admin, "reject", entries[1::2])


def _campaign(plan: Plan, story: Story) -> None:
    """Nine pictures in ten have five votes, and the rest are left for the voters."""
    campaign = campaigns.create([story], min(plan(20_000), campaigns.MAX_SIZE), name=STORM, teaches=False)
    items = np.array(campaign.items.order_by("token").values_list("pk", flat=True))
    items, random = items[: len(items) * 9 // 10], np.random.default_rng(0)
    taste = random.normal(-0.4, 1, len(items))
    with transaction.atomic():
        for annotator in voting.team(5):
            answers = np.where(taste + random.normal(0, 0.6, len(items)) > 0, "yes", "no")
            insert(Vote, len(items), item=items, annotator=annotator.pk, answer=answers, seconds=2)
        ballots.recount(campaign)


def _other_model(story: Story) -> None:
    """Fitted to simulated votes, and not yet live."""
    ids = list(story.entries.order_by("picture").values_list("picture", flat=True)[:300])
    batch = predicting.batch_of(list(predicting.features_of(ids).values()))
    votes = simulated.vote(simulated.standard(voting.likes_bright(batch)), np.random.default_rng(0))
    model, _ = fit(Model.starter(), simulated.graded(batch, votes))
    ModelVersion.objects.create(weights=model.dumps(), analysis_version=schema.VERSION, vocabulary=schema.VOCABULARY)
