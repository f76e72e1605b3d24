"""The health check, the status page, and the page that deletes a story."""

from django import forms
from django.contrib import messages
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from newsroom.access import SignedIn, needs, public
from newsroom.api.upkeep import RetryFailuresSerializer
from newsroom.models import Role, Status, Story
from newsroom.models.upkeep import Expiry, Process
from newsroom.upkeep import deleting, failures
from newsroom.upkeep.status import status as read_status
from ranking.errors import Refusal


@public
@never_cache
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """A site without workers still serves its galleries, so a load balancer should keep it."""
    try:
        return JsonResponse({"database": True, "workers": Process.workers().exists()})
    except Error:
        return JsonResponse({"database": False, "workers": False}, status=503)


@needs(Role.ADMIN)
@never_cache
@require_safe
def status(request: SignedIn) -> HttpResponse:
    return render(request, "upkeep/status.html", {"status": read_status()})


@needs(Role.ADMIN)
@require_POST
def retry(request: SignedIn) -> HttpResponse:
    sent = RetryFailuresSerializer(data=request.POST)
    if not sent.is_valid():
        raise Refusal("That is not a kind of failure.")
    count = failures.retry(**sent.validated_data)
    messages.info(request, f"{count:,} job{pluralize(count)} will be tried again.")
    return redirect("status")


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
    return render(request, "upkeep/delete.html", context, status=400 if request.method == "POST" else 200)
