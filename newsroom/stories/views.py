"""The list of stories, and a story's pages for settings, uploads and deletion."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from newsroom.accounts.access import SignedIn, needs
from newsroom.intake import archives
from newsroom.listening import muting
from newsroom.listening.forms import StartForm
from newsroom.models import Entry, Publisher, Role, Status, Story, Verdict
from newsroom.models.operations import Expiry
from newsroom.models.services import Services
from newsroom.models.stories import Vision
from newsroom.stories import deleting, editing, links
from ranking.errors import Refusal
from ranking.vision import limits, ocr

STORIES_A_PAGE = 12
KEPT_LINKS = 20
EVENT_START = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")


class NewStoryForm(StartForm, forms.ModelForm):
    """What happened is the story's name too, until its Settings tell the two apart."""

    keywords = forms.CharField(max_length=2000, required=False)

    class Meta:
        model = Story
        fields = ["name", "event_start"]
        widgets = {"event_start": EVENT_START}

    @transaction.atomic
    def start(self) -> Story:
        self.instance.about = self.cleaned_data["name"]
        story: Story = self.save()
        if self.cleaned_data["keywords"]:
            muting.start(story, {"keywords": self.cleaned_data["keywords"]}, self.cleaned_data)
        return story


class StoryForm(forms.ModelForm):
    class Meta:
        model = Story
        fields = ["name", "about", "event_start", "publisher", "vision", *editing.FILTER_FIELDS]
        labels = {"event_start": "Event start (UTC)"}
        widgets = {"event_start": EVENT_START}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if Publisher.listed().exists():
            cast(forms.ModelChoiceField, self.fields["publisher"]).queryset = Publisher.listed()
        else:
            del self.fields["publisher"]
        self.fields["vision"].required, self.fields["vision"].show_hidden_initial = False, True
        if self.instance.vision == Vision.OFF and not Services.current().vision_key:
            del self.fields["vision"]

    def clean(self) -> dict[str, Any]:
        # A page that was opened before a colleague stopped the sending must not start it again.
        if "vision" not in self.changed_data or not self.cleaned_data.get("vision"):
            self.cleaned_data.pop("vision", None)
        return self.cleaned_data


@needs(Role.ANNOTATOR)
def home(request: SignedIn) -> HttpResponse:
    if not request.user.is_editor:
        return redirect("vote")
    form = NewStoryForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            started = form.start()
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            return redirect("gallery" if started.sources.exists() else "upload", started.pk)
    page = Paginator(Story.objects.order_by("-pk"), STORIES_A_PAGE).get_page(request.GET.get("page"))
    cards = []
    for story in page:
        kept = Entry.objects.filter(story=story, verdict=Verdict.KEPT)
        # A cover cannot be veiled and asked for, so it is never a sensitive picture.
        covers = (
            kept.filter(sensitive=False)
            .exclude(status=Status.REJECTED)
            .order_by("-overall", "pk")
            .values_list("picture__sha256", flat=True)[:3]
        )
        cards.append({"story": story, "count": kept.count(), "covers": covers})
    context = {"form": form, "page": page, "cards": cards, "publishers": Publisher.listed().exists()}
    return render(request, "stories/home.html", context)


def settings(request: SignedIn, pk: int) -> HttpResponse:
    story = get_object_or_404(Story, pk=pk)
    form = StoryForm(request.POST if request.method == "POST" else None, instance=Story.objects.get(pk=pk))
    if form.is_valid():
        editing.change(story, form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect("story-settings", pk)
    return render(request, "stories/settings.html", {"story": story, "form": form})


def upload(request: SignedIn, pk: int) -> HttpResponse:
    story, typed = get_object_or_404(Story, pk=pk), request.POST.get("link", "")
    if request.method == "POST":
        try:
            post = links.add(story, typed[:2000])
        except Refusal as refusal:
            messages.error(request, str(refusal))
        else:
            aside = "It is set aside for its muted author or an excluded word." if post.muted else ""
            messages.success(request, f"Added{f' the post by {post.author}' if post.author else ''}. {aside}")
        return redirect("upload", pk)
    context = {
        "story": story,
        "kept": links.kept(story)[:KEPT_LINKS],
        "max_bytes": limits.MAX_BYTES,
        "max_megapixels": limits.MAX_PIXELS // 10**6,
        "max_archive_bytes": archives.MAX_ARCHIVE_BYTES,
        "ocr": ocr.available(),
    }
    return render(request, "stories/upload.html", context)


class ExpiryForm(forms.ModelForm):
    class Meta:
        model = Expiry
        fields = ["days"]
        help_texts = {"days": "Leave it empty to keep the story. Reopening it stops the count."}


@needs(Role.ADMIN)
def delete_story(request: SignedIn, pk: int) -> HttpResponse:
    story = get_object_or_404(Story, pk=pk)
    confirming = "name" in request.POST
    # A text field cannot give back line breaks, and a page shows no difference between runs of spaces.
    if confirming and request.POST["name"].casefold().split() == story.name.casefold().split():
        done = deleting.delete(story, request.user.username, deleting.REQUEST_SECONDS)
        messages.success(request, f"“{story}” is {'deleted' if done else 'being deleted, and will soon be gone'}.")
        return redirect("home")
    form = ExpiryForm(request.POST if "days" in request.POST else None, instance=deleting.expiry_of(story))
    if form.is_valid():
        deleting.set_expiry(story, form.cleaned_data["days"])
        messages.success(request, "Saved.")
        return redirect("delete-story", pk)
    context = {
        "story": story,
        "form": form,
        "mistyped": confirming,
        "pictures": story.copies.count(),
        "posts": story.posts.count(),
        "picks": story.entries.filter(status=Status.PICKED).count(),
    }
    return render(request, "stories/delete.html", context, status=400 if request.method == "POST" else 200)
