"""Why a picture is set aside. The keys are stored on entries, and the API gives them as `kind`."""

from typing import NamedTuple


class Reason(NamedTuple):
    label: str
    text: str


REASONS = {
    "small": Reason("Too small", "Too small: a side is under the story's limit"),
    "post_rule": Reason("Spammy posts", "Every post that carries it has too many hashtags, mentions or links"),
    # The kinds of spam that the model names.
    "captioned": Reason("Captioned", "Captioned: text is laid over the picture, as in a meme"),
    "advert": Reason("Advert", "An advert, poster or flyer"),
    "screenshot": Reason("Screenshot", "A screenshot"),
    "graphic": Reason("Illustration", "An illustration, not a photograph"),
    "collage": Reason("Collage", "A collage of several pictures"),
    "not_photo": Reason("Not a photograph", "Not a photograph"),
    "muted": Reason("Muted", "Its author is muted, or its post has an excluded word"),
    "editor": Reason("Marked as spam", "An editor marked it as spam"),
    "miscaptioned": Reason("Miscaptioned", "An editor found it miscaptioned in this story"),
    "manipulated": Reason("Manipulated", "An editor found it manipulated"),
}


def describe(kind: str) -> str:
    """Empty for a picture that is kept."""
    return REASONS[kind].text if kind else ""
