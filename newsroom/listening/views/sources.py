"""A story's Sources page, and its buttons."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from newsroom.accounts.access import SignedIn
from newsroom.core.validation import validated
from newsroom.intake.post_filter import PostFilter
from newsroom.listening import controls, muting
from newsroom.listening.forms import BriefForm, SourceChangeForm, SourceForm, StartForm
from newsroom.listening.networks import access_to
from newsroom.models import Story
from newsroom.models.sources import Brief, Kind
from ranking.errors import Refusal


def page(request: SignedIn, pk: int) -> HttpResponse:
    story = get_object_or_404(Story, pk=pk)
    sent = request.POST if request.method == "POST" else None
    form = BriefForm(sent, instance=Brief.objects.filter(story=story).first())
    sources = list(story.sources.order_by("pk"))
    start = None if sources or story.closed_at else StartForm(sent)
    if form.is_valid() and (not start or start.is_valid()):
        try:
            muting.start(story, form.cleaned_data, start.cleaned_data if start and "start" in request.POST else {})
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, "Saved.")
            return redirect("sources", pk)
    single = {source.kind for source in sources if source.kind not in (Kind.MASTODON, Kind.FEED)}
    unavailable = {kind for kind in (Kind.X, Kind.BLUESKY_SEARCH) if not access_to(kind).token}
    context = {
        "story": story,
        "form": form,
        "start": start,
        "sources": sources,
        "post_filter": PostFilter.of(story),
        "offers": [SourceForm(kind) for kind in SourceForm.FIELDS if kind not in single | unavailable],
        "unavailable": unavailable,
        "mutes": story.mutes.order_by("author"),
        "has_evidence": request.user.is_admin and story.evidence.exists(),
    }
    return render(request, "listening/sources.html", context)


def states(request: SignedIn, pk: int) -> HttpResponse:
    """The part of the page that its script keeps up to date."""
    story = get_object_or_404(Story, pk=pk)
    return render(request, "listening/states.html", {"story": story, "sources": story.sources.order_by("pk")})


def button(action: Callable[..., str]) -> Callable[..., HttpResponse]:
    """Make a view of a function that acts on a story and says what it did."""

    @require_POST
    @wraps(action)
    def view(request: SignedIn, pk: int, **names: Any) -> HttpResponse:
        story = get_object_or_404(Story, pk=pk)
        if "keywords" in request.POST and not _saved_words(request, story):
            return page(request, pk)  # which shows them again, with their error
        try:
            messages.success(request, action(request, story, **names))
        except Refusal as refusal:
            messages.error(request, str(refusal))
        entry = request.POST.get("entry", "")  # from a picture's panel
        return redirect("picture", entry) if entry.isascii() and entry.isdecimal() else redirect("sources", pk)

    return view


def _saved_words(request: SignedIn, story: Story) -> bool:
    """Keywords that were typed and not yet saved come with any of the page's forms."""
    try:
        muting.set_words(story, validated(BriefForm(request.POST)))
    except Refusal:
        return False
    messages.success(request, "Saved the keywords.")
    return True


def _typed(request: SignedIn, name: str) -> str:
    try:
        return forms.CharField(max_length=2000, required=False).clean(request.POST.get(name))
    except forms.ValidationError as error:
        raise Refusal(error.messages[0]) from None


@button
def add(request: SignedIn, story: Story) -> str:
    kind = request.POST.get("kind")
    if kind not in Kind.values:
        raise Refusal("Choose a kind of source.")
    return f"Added {controls.add_source(story, kind, **validated(SourceForm(Kind(kind), request.POST))).name}."


@button
def change(request: SignedIn, story: Story, source_id: int) -> str:
    source = get_object_or_404(story.sources, pk=source_id)
    if "remove" in request.POST:
        controls.remove_source(source)
        return f"Removed {source.name}. Its pictures stay."
    source = controls.change_source(source, validated(SourceChangeForm(request.POST)))
    return f"{source.name} is {'paused' if source.paused else 'on'}."


@button
def mute(request: SignedIn, story: Story) -> str:
    muted = muting.mute(story, _typed(request, "author"), _typed(request, "network")[:16])
    if posts := muting.posts_silenced(muted):
        found = f"{posts:,} post{'s' * (posts > 1)}"
        return f"Muted {muted.author}, who has {found} here. Pictures that nobody else posted are set aside."
    words = f"No post in this story is by {muted.author}, so nothing was set aside."
    messages.warning(request, f"{words} Any that come under exactly that handle will be left out.")
    return ""


@button
def unmute(request: SignedIn, story: Story, mute_id: int) -> str:
    muted = get_object_or_404(story.mutes, pk=mute_id)
    muting.unmute(muted)
    return f"{muted.author} is no longer muted."


@button
def close(request: SignedIn, story: Story) -> str:
    closed = controls.set_closed(story, "reopen" not in request.POST).closed_at
    return "The story is closed, and its sources have stopped." if closed else "The story is open again."
