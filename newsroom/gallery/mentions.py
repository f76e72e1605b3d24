"""Notes that name a colleague, as "@name"."""

import re

from newsroom.models import Role, User
from newsroom.models.deletions import Notice
from newsroom.pipeline.deciding import Edit

MENTION = re.compile(r"(?<![\w/])@([\w.@+-]+)")


def tell(edit: Edit) -> None:
    note = edit.decision
    # A name may end in a full stop, and so may the sentence.
    names = {name for typed in MENTION.findall(note.text.lower()) for name in (typed, typed.rstrip(".-"))}
    editors = User.objects.filter(is_active=True).exclude(role=Role.ANNOTATOR).exclude(pk=note.by_id or 0)
    for user in (user for user in editors if user.username.lower() in names):
        edit.add(
            Notice(user=user, story=note.story, note=note, copy=note.copies.first(), text=f"{note.who}: {note.text}")
        )
