from django.db.models import Exists, OuterRef, Q

from newsroom.models.posts import Attachment
from ranking.models import Picture


def is_sensitive(picture: str = "") -> Q:
    """Whether an editor has marked a picture or any copy of it, or a platform has flagged one, in any story.

    `picture` is the path to it from the model that is queried, such as "picture__".
    """
    stack = OuterRef(f"{picture}stack")
    marked = Picture.objects.filter(stack=stack, sensitive=True)
    flagged = Attachment.objects.filter(arrival__picture__stack=stack, post__sensitive=True)
    return Q(**{f"{picture}sensitive": True}) | Q(Exists(marked)) | Q(Exists(flagged))
