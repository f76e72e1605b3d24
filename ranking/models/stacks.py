from django.db import models


class Stack(models.Model):
    """One picture and its edited copies, across all stories."""

    anchor = models.ForeignKey("Picture", models.SET_NULL, null=True, related_name="+")
    # Shared by different shots of one scene.
    scene = models.BigIntegerField(null=True)
    # Anchors of the stacks that an editor merged into this one. A copy of any of them joins it.
    vouched = models.ManyToManyField("Picture", related_name="+")


class Sketch(models.Model):
    """A stacked picture's place in the neighbour index. Written only under the stacking lock, and never changed."""

    picture = models.OneToOneField("Picture", models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    code = models.BinaryField(help_text="The embedding, as neighbours.sketch shortens it.")
    phash = models.BigIntegerField()
    layout = models.BigIntegerField()


class Separation(models.Model):
    """Two pictures that an editor has split, and that must not be joined again."""

    first = models.ForeignKey("Picture", models.CASCADE, related_name="+")
    second = models.ForeignKey("Picture", models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["first", "second"], name="one_separation_a_pair")]
