from django.db import models


class Post(models.Model):
    """A post in one story. The fields are those of `PostRecord`."""

    story = models.ForeignKey("Story", models.CASCADE, related_name="posts")
    network = models.CharField(max_length=16)
    key = models.CharField(max_length=300)
    text = models.TextField(blank=True)
    author = models.TextField(blank=True)
    author_key = models.TextField(blank=True)
    url = models.TextField(blank=True)
    created_at = models.DateTimeField(null=True)
    reposts = models.BigIntegerField(null=True)
    followers = models.BigIntegerField(null=True)
    hashtags = models.IntegerField(default=0)
    mentions = models.IntegerField(default=0)
    links = models.IntegerField(default=0)
    sensitive = models.BooleanField(default=False)
    warning = models.TextField(blank=True)
    doubt = models.TextField(blank=True)
    version = models.BigIntegerField(default=0)
    source = models.ForeignKey(
        "Source", models.SET_NULL, null=True, related_name="+", db_index=False, help_text="That brought it first."
    )
    is_repost = models.BooleanField(default=False)
    muted = models.BooleanField(default=False, help_text="Its author is muted, or it has an excluded word.")
    # Its author deleted it. The emptied row stays, so that a replay cannot bring it back.
    deleted_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "network", "story"], name="one_post_a_key")]
        indexes = [
            # Bluesky announces every account that is deleted.
            models.Index(fields=["author_key"], condition=models.Q(network="bluesky"), name="post_by_account"),
            models.Index(fields=["source", "id"], condition=models.Q(source__isnull=False), name="post_by_source"),
        ]


class Attachment(models.Model):
    """A picture's place in a post."""

    post = models.ForeignKey(Post, models.CASCADE, related_name="attachments", db_index=False)
    arrival = models.ForeignKey("Arrival", models.CASCADE, related_name="attachments")
    alt = models.TextField(blank=True)
    # Its post has gone missing, or no longer has this picture.
    hidden_at = models.DateTimeField(null=True)
    missing_seconds = models.FloatField(default=0, help_text="For how long proper answers have lacked it since.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["post", "arrival"], name="one_attachment_a_pair")]


class Tally(models.Model):
    """A stored `Summary` of the posts that carry some pictures. Any may be deleted, and is then made again.

    A release that reads posts differently deletes them all in a migration.
    """

    TRANSIENT = True

    story = models.ForeignKey("Story", models.CASCADE, related_name="+")
    reached = models.BigIntegerField(null=True, help_text="While it is being made: the last post that it has.")
    pictures = models.JSONField(help_text="Each one's id, and how many posts show it.")
    facts = models.TextField()
    words = models.TextField()
    times = models.BinaryField()
