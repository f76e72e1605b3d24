"""Cropping. A crop is only four numbers on a copy, which are applied when its file goes out."""

from newsroom.models import Copy, Entry, User
from newsroom.models.gallery import Action, Decision
from newsroom.pipeline.deciding import deciding
from newsroom.pipeline.seen import Stale
from newsroom.trust.states import on_screen
from ranking.errors import Refusal
from ranking.models import Picture
from ranking.vision.box import Box

SHAPES = {"free": None, "3:2": 3 / 2, "16:9": 16 / 9, "1:1": 1.0, "4:5": 4 / 5}
MIN_SIDE = 16


def suggestions(picture: Picture) -> dict[str, Box]:
    """By shape."""
    from ranking import cropping
    from ranking.vision.decode import decode

    try:
        weights = cropping.importance(decode(picture.read("thumbnail")).rgb)
    except FileNotFoundError:
        raise Refusal("The picture's file has been deleted.") from None
    return {name: cropping.suggest(weights, picture.width, picture.height, ratio) for name, ratio in SHAPES.items()}


def crop(entry: Entry, by: User, box: Box | None = None, shape: str = "", saw: str = "") -> Decision:
    """To a box, or as suggested for a shape. With neither, the picture is whole again."""
    if shape:
        box = suggestions(entry.picture)[shape]
    with deciding(entry.story, by, Action.CROP) as edit:
        dossier = on_screen(edit, entry, saw, finish=True)
        picture = dossier.picture
        if shape and picture.pk != entry.picture_id:
            raise Stale("Another copy now stands for this picture. Look again.")
        if box == (0, 0, picture.width, picture.height):
            box = None
        if box:
            _check(box, picture)
            edit.pin(dossier.entry, dossier.copy)
        edit.update(Copy.objects.filter(pk=dossier.copy.pk), crop=str(box or ""))
        edit.decision.text = f"{box.width} × {box.height}" if box else "none"
    return edit.decision


def _check(box: Box, picture: Picture) -> None:
    if min(box.x, box.y) < 0 or box.x + box.width > picture.width or box.y + box.height > picture.height:
        raise Refusal(f"The crop must lie inside the picture, which is {picture.width} × {picture.height} pixels.")
    if min(box.width, box.height) < MIN_SIDE:
        raise Refusal(f"A crop must be at least {MIN_SIDE} pixels wide and high.")
