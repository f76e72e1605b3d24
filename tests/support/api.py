from annotation import ballots, campaigns, imports
from annotation.models import Annotator, Training
from newsroom.gallery.decisions import decide
from newsroom.models import Invite, Publisher
from newsroom.models.sending import Destination
from newsroom.models.sources import Mute, Source
from tests.support.pipeline import add_photos
from tests.support.trust import posted


def populate(story, user):
    """Rows for the API to serve, with each id under the word that comes before it in a path."""
    other, _ = add_photos(story, [2, 3])
    entry = posted(story)
    campaign = campaigns.create([story], 3, name="First round")
    annotator = Annotator.of(user)
    item = ballots.deal(campaign, annotator)[0]
    return {
        "stories": story.pk,
        "entries": entry.pk,
        "decisions": decide(story, user, "pick", [other.pk]).pk,
        "publishers": Publisher.objects.create(name="Example Press").pk,
        "sources": Source.objects.create(story=story, kind="bluesky").pk,
        "mutes": Mute.objects.create(story=story, author="advertiser").pk,
        "campaigns": campaign.pk,
        "voting": campaign.pk,
        "items": item.pk,
        "imports": imports.add_votes(campaign, "crowd.csv", [[item.pk, "worker-1", True]], user)[0].pk,
        "ballots": str(item.token),
        "annotators": annotator.pk,
        "invites": Invite.issue("annotator")[0].pk,
        "destinations": Destination.objects.create(name="Picture system", kind="folder", folder="/nowhere").pk,
        "trainings": Training.objects.create(state="done").pk,
    }
