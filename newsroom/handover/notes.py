"""A story's pinned note, which is the latest that nobody has undone."""

from newsroom.core.text import clean_text
from newsroom.gallery import decisions, mentions
from newsroom.models import Story, User
from newsroom.models.gallery import Action, Decision
from newsroom.pipeline.deciding import deciding
from newsroom.pipeline.seen import Stale
from ranking import prepared


def pinned(story: Story) -> Decision | None:
    return prepared.first(lambda: decisions.standing().filter(story=story, action=Action.HANDOVER))


def pin(story: Story, by: User, text: str, replaces: int | None = None) -> Decision:
    """An empty text takes the note down. `replaces` is the id of the one that the editor saw, or 0 for none."""
    before = pinned(story)
    text = clean_text(text).replace("\r\n", "\n").strip()
    if before and before.text == text:
        return before
    with deciding(story, by, Action.HANDOVER) as edit:
        last = decisions.standing().filter(story=story, action=Action.HANDOVER).exclude(pk=edit.decision.pk).first()
        if last and replaces not in (None, last.pk):
            raise Stale(f"{last.who} has pinned another note since you saw it: “{last.text}”")
        edit.decision.text = text
        mentions.tell(edit)
    return edit.decision
